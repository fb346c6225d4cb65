package cmdb

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"nowlake/connector/suggest"
)

// model is what the statements in sql/cmdb are filled in with.
type model struct {
	Source, Schema string
	// From holds the typed tables by their section of the mapping.
	From map[string]typed
	// Repositories has the columns of silver.repositories, if it is there.
	Repositories map[string]bool
	// Shared lists the shared tables that a statement is about.
	Shared []shared

	Retired      []string
	NameMatch    bool
	Organization string
	Now          string
	// First is set while the history of links is empty.
	First bool
}

// typed is a table of silver_<source> as the mapping sees it.
type typed struct {
	// As is empty if the table is not copied. It then reads as having no rows.
	Schema, As string
	// Fields holds, by key of the mapping, those of its columns that the table has.
	Fields map[string][]string
	// Updated and Created are the columns that date a row, best first.
	Updated, Created []string
}

// bind fits the mapping to the tables at hand, and says what it could not find.
func (m *Mapping) bind(in Input) (bound model, notes []string) {
	bound = model{
		Source: in.Source, Schema: "silver_" + in.Source, From: map[string]typed{},
		Retired: m.retired, NameMatch: m.nameMatch, Organization: m.organization,
		Now: in.Now.UTC().Format(time.DateTime),
	}
	for _, s := range m.sections {
		table, copied := in.Tables[s.table]
		from := typed{
			Schema: bound.Schema, As: table.As, Fields: map[string][]string{},
			Updated: table.present("sys_updated_on", "sys_created_on"), Created: table.present("sys_created_on"),
		}
		var missing []string
		for _, f := range s.fields {
			from.Fields[f.key] = table.present(f.columns...)
			missing = append(missing, table.missing(f)...)
		}
		bound.From[s.key] = from

		switch {
		case copied && len(missing) > 0:
			notes = append(notes, fmt.Sprintf("%s has no readable field %s", s.table, strings.Join(missing, ", ")))
		case !copied && s.table != "" && s.lack != "":
			notes = append(notes, fmt.Sprintf("%s is not copied, so %s", s.table, s.lack))
		}
	}
	return bound, notes
}

func (t Table) present(columns ...string) []string {
	return slices.DeleteFunc(slices.Clone(columns), func(column string) bool { return !slices.Contains(t.Columns, column) })
}

// missing describes each of a field's columns that the table lacks.
func (t Table) missing(f field) (missing []string) {
	for _, column := range f.columns {
		// The platform has a column for used_by, but a stock CMDB has no such field to miss.
		if slices.Contains(t.Columns, column) || f.key == "used_by" && !f.chosen {
			continue
		}
		hint := ""
		if f.chosen { // a default is not a typing mistake
			hint = suggest.Nearest(column, t.Columns)
		}
		missing = append(missing, fmt.Sprintf("%s (for %s%s)", column, f.key, hint))
	}
	return missing
}
