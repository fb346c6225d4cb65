package record

import (
	"regexp"
	"slices"
	"strings"
)

// Erasure is what must never be stored again. It belongs to the lake, and holds for every copy of its table.
type Erasure struct {
	// Table is the ServiceNow table, and Lineage that table and its ancestors, if the dictionary gave them.
	Table   string   `json:"table"`
	Lineage []string `json:"lineage,omitempty"`
	// Records are sys_ids, in lower case.
	Records []string `json:"records,omitempty"`
	Columns []string `json:"columns,omitempty"`
	// Classes are the table's known subclasses. In a copy of an ancestor, their rows and the table's own lose Columns.
	Classes []string `json:"classes,omitempty"`
}

var generatedID = regexp.MustCompile(`^[0-9a-f]{32}$`)

// IsGeneratedID reports whether a key in lower case is one that the instance drew at random, and so names one record in any table.
func IsGeneratedID(id string) bool { return generatedID.MatchString(id) }

// RecordsIn lists the erased records that a table can hold: the same table, its archive, or another class of its family.
// Where a family is not known, a generated id is taken to be the same record.
func (e Erasure) RecordsIn(table string, lineage []string) []string {
	family := func(name string, lineage []string) (names []string) {
		for _, member := range append([]string{name}, lineage...) {
			names = append(names, strings.TrimPrefix(member, "ar_"))
		}
		return names
	}
	own := family(e.Table, e.Lineage)
	if slices.ContainsFunc(family(table, lineage), func(name string) bool { return slices.Contains(own, name) }) {
		return e.Records
	}
	if len(lineage) > 0 && len(e.Lineage) > 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(e.Records), func(id string) bool { return !IsGeneratedID(id) })
}

// LowerKeys sorts keys in lower case, as the instance compares them, once each.
func LowerKeys(ids []string) []string {
	lower := make([]string, len(ids))
	for i, id := range ids {
		lower[i] = strings.ToLower(id)
	}
	slices.Sort(lower)
	return slices.Compact(lower)
}
