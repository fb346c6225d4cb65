// Package policy says what happens to each field: whether it is stored, masked or left out.
// Extraction, Silver, Kafka and erase all ask it, and have no such rule of their own.
//
// Rules holds what applies to a whole lake, and Policy is what that means for one table.
package policy

import (
	"maps"
	"slices"
	"strings"

	"nowlake/connector/config"
	"nowlake/connector/record"
)

// Treatment is what happens to a field. A stricter one is greater.
type Treatment int

// The treatments.
const (
	Keep Treatment = iota
	Mask
	Drop
)

// Limit is the mask and exclude lists of one entry of the settings.
type Limit struct {
	// Tables is a table's name, or a pattern.
	Tables  string   `json:"tables"`
	Mask    []string `json:"mask,omitempty"`
	Exclude []string `json:"exclude,omitempty"`
}

func (l Limit) matches(table string) bool { return (&config.Table{Name: l.Tables}).Matches(table) }

func (l Limit) of(column string) Treatment {
	switch {
	case slices.Contains(l.Exclude, column):
		return Drop
	case slices.Contains(l.Mask, column):
		return Mask
	}
	return Keep
}

// Rules is every limit and erasure of a lake. They add up, and the strictest wins.
// It must not be changed while a table is being read.
type Rules struct {
	// Key keys the hash of masked columns.
	Key      []byte
	Limits   []Limit
	Erasures []record.Erasure

	// lineages and labels hold, by table, its ancestors and the column that a reference to it shows.
	lineages map[string][]string
	labels   map[string]string
}

// NewRules takes the limits of some entries of the settings.
func NewRules(key []byte, entries ...config.Table) *Rules {
	r := &Rules{Key: key, lineages: map[string][]string{}, labels: map[string]string{}}
	for _, entry := range entries {
		if len(entry.Mask)+len(entry.Exclude) > 0 {
			r.Limits = append(r.Limits, Limit{entry.Name, sortedSet(entry.Mask), sortedSet(entry.Exclude)})
		}
	}
	return r
}

// FromSettings takes the limits of every entry, and of table_defaults.
func FromSettings(settings *config.Config, key []byte) *Rules {
	defaults := settings.TableDefaults
	defaults.Name = "*"
	return NewRules(key, append([]config.Table{defaults}, settings.Tables...)...)
}

// Learn notes what a schema says of its table, for the labels and paths that lead there from other tables.
func (r *Rules) Learn(table string, schema record.Schema) {
	if len(schema.Lineage) > 0 {
		r.lineages[table] = schema.Lineage
	}
	if i := slices.IndexFunc(schema.Columns, func(c record.Column) bool { return c.Display }); i >= 0 {
		r.labels[table] = schema.Columns[i].Name
	}
}

// knowing returns rules that know a table's ancestors. On its first load, Learn has not seen them yet.
func (r *Rules) knowing(table string, lineage []string) *Rules {
	if len(lineage) == 0 || slices.Equal(r.lineages[table], lineage) {
		return r
	}
	other := *r
	other.lineages = map[string][]string{}
	maps.Copy(other.lineages, r.lineages)
	other.lineages[table] = lineage
	return &other
}

// Limited reports whether any column of a table is masked or excluded.
func (r *Rules) Limited(table string) bool {
	return slices.ContainsFunc(r.Limits, func(l Limit) bool { return l.matches(table) })
}

// Listed is what the settings and the erasures say of exactly this name. An erased column is gone from subclasses too.
func (r *Rules) Listed(table, column string) (treatment Treatment) {
	for _, limit := range r.Limits {
		if stricter := limit.of(column); stricter > treatment && limit.matches(table) {
			treatment = stricter
		}
	}
	if slices.Contains(r.erasedColumns(table), column) {
		return Drop
	}
	return treatment
}

// lists adds up the limits on a table.
func (r *Rules) lists(table string) (mask, exclude []string) {
	for _, limit := range r.Limits {
		if limit.matches(table) {
			mask, exclude = append(mask, limit.Mask...), append(exclude, limit.Exclude...)
		}
	}
	return sortedSet(mask), sortedSet(exclude)
}

func (r *Rules) erasedColumns(table string) (columns []string) {
	for _, erasure := range r.Erasures {
		if len(erasure.Columns) > 0 && r.isErasedClass(table, erasure) {
			columns = append(columns, erasure.Columns...)
		}
	}
	return columns
}

// isErasedClass reports whether an erasure of columns applies to every row of a table.
func (r *Rules) isErasedClass(table string, erasure record.Erasure) bool {
	return r.isA(table, erasure.Table) || slices.Contains(erasure.Classes, table)
}

// listedAnywhere is the strictest treatment of a column of that name, in any table.
func (r *Rules) listedAnywhere(column string) (treatment Treatment) {
	for _, limit := range r.Limits {
		treatment = max(treatment, limit.of(column))
	}
	if slices.ContainsFunc(r.Erasures, func(e record.Erasure) bool { return slices.Contains(e.Columns, column) }) {
		return Drop
	}
	return treatment
}

// Lifts reports whether the rules no longer mask or exclude a column that some earlier limits did.
func (r *Rules) Lifts(earlier []Limit) bool {
	for _, old := range earlier {
		for _, column := range slices.Concat(old.Mask, old.Exclude) {
			if !slices.ContainsFunc(r.Limits, func(l Limit) bool { return (l.Tables == old.Tables || l.Tables == "*") && l.of(column) != Keep }) {
				return true
			}
		}
	}
	return false
}

// isA reports whether every row of a table is a record of another: it is that table, its archive or a subclass.
func (r *Rules) isA(table, other string) bool {
	table = strings.TrimPrefix(table, "ar_")
	return table == strings.TrimPrefix(other, "ar_") || slices.Contains(r.lineages[table], other)
}

// shown is the treatment of what a reference to a table shows. Unless the dictionary says otherwise, that is its name or number.
func (r *Rules) shown(table string) Treatment {
	if column, known := r.labels[table]; known {
		return r.Listed(table, column)
	}
	return max(r.Listed(table, "name"), r.Listed(table, "u_name"), r.Listed(table, "number"))
}

// WithLimits returns the same rules under other limits.
func (r *Rules) WithLimits(limits []Limit) *Rules {
	other := *r
	other.Limits = limits
	return &other
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
