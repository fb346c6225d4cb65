package schema

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"nowlake/connector/record"
	"nowlake/connector/servicenow"
)

// Choice is one of a column's listed values.
type Choice struct {
	Value string `json:"value"`
	Label string `json:"label"`
}

// Choices lists the active choices of a table's columns, in the order of a form, and in English
// where there are several languages. A table's own list for a column replaces its ancestors'.
func (d *Dictionary) Choices(ctx context.Context, table string) (map[string][]Choice, error) {
	lineage, err := d.Lineage(ctx, table)
	if err != nil {
		return nil, err
	}
	entries, err := d.readFor(ctx, "sys_choice", servicenow.Query{}, lineage, "element", "value", "label", "language", "sequence", "inactive")
	entries = slices.DeleteFunc(entries, func(entry map[string]string) bool { return entry["inactive"] == "true" })
	distance := func(entry map[string]string) int {
		steps := 2 * slices.Index(lineage, entry["name"])
		if entry["language"] != "en" {
			steps++
		}
		return steps
	}
	slices.SortFunc(entries, func(a, b map[string]string) int {
		first, _ := strconv.Atoi(a["sequence"]) // an empty one comes first
		second, _ := strconv.Atoi(b["sequence"])
		return cmp.Or(distance(a)-distance(b), first-second, cmp.Compare(a["value"], b["value"]))
	})
	choices, owners, listed := map[string][]Choice{}, map[string]string{}, map[[2]string]bool{}
	for _, entry := range entries {
		column := entry["element"]
		owners[column] = cmp.Or(owners[column], entry["name"])
		if key := [2]string{column, entry["value"]}; owners[column] == entry["name"] && !listed[key] {
			choices[column], listed[key] = append(choices[column], Choice{entry["value"], entry["label"]}), true
		}
	}
	return choices, err
}

// References lists the reference columns that each of some tables defines itself, by name.
func (d *Dictionary) References(ctx context.Context, tables []string) (map[string][]record.Column, error) {
	entries, err := d.readFor(ctx, "sys_dictionary", servicenow.Query{}.And("referenceISNOTEMPTY"), tables, "element", "reference")
	slices.SortFunc(entries, func(a, b map[string]string) int { return cmp.Compare(a["element"], b["element"]) })
	references := map[string][]record.Column{}
	for _, entry := range entries {
		if entry["element"] != "" && entry["reference"] != "" {
			references[entry["name"]] = append(references[entry["name"]], record.Column{Name: entry["element"], Reference: entry["reference"]})
		}
	}
	return references, err
}

// readFor reads the entries about some tables, many tables to a request.
func (d *Dictionary) readFor(ctx context.Context, table string, query servicenow.Query, about []string, columns ...string) (entries []map[string]string, err error) {
	for _, lookup := range query.Lookups("name", about, 200) {
		records, err := d.read(ctx, table, lookup.Query, append(columns, "name")...)
		if err != nil {
			return nil, err
		}
		for _, entry := range records {
			if slices.Contains(lookup.Values, entry["name"]) {
				entries = append(entries, entry)
			}
		}
	}
	return entries, nil
}
