package simulator

import (
	"slices"
	"sort"
	"strings"
)

type table struct {
	Table
	parent   *table
	children []*table
	own      []*column
	columns  []*column // inherited ones first
	byName   map[string]*column
	rows     []*row // its descendants' too, in key order
	view     *View
}

type column struct {
	Column
	owner   *table
	index   int    // in the columns of its table and of every descendant
	jsonKey string // `"name":`
}

func (s *Instance) table(name string) *table {
	t := s.tables[name]
	if t == nil {
		misuse("no table %q", name)
	}
	return t
}

func (t *table) column(name string) *column {
	c := t.byName[name]
	if c == nil {
		misuse("table %s has no column %q", t.Name, name)
	}
	return c
}

// is reports whether t is the other table or extends it.
func (t *table) is(other *table) bool {
	return t == other || t.parent != nil && t.parent.is(other)
}

// arrange works out the columns of t and its descendants.
func (t *table) arrange() {
	t.columns = slices.Clone(t.own)
	if t.parent != nil {
		t.columns = slices.Concat(t.parent.columns, t.own)
	}
	t.byName = make(map[string]*column, len(t.columns))
	for i, c := range t.columns {
		if t.byName[c.Name] != nil {
			misuse("table %s already has a column %q", t.Name, c.Name)
		}
		c.index, t.byName[c.Name] = i, c
	}
	for _, child := range t.children {
		child.arrange()
	}
}

func (t *table) root() *table {
	if t.parent == nil {
		return t
	}
	return t.parent.root()
}

func byKey(a, b *row) int { return strings.Compare(a.key, b.key) }

// seek is the position of the first row whose key is not less than key.
func seek(rows []*row, key string) int {
	return sort.Search(len(rows), func(i int) bool { return rows[i].key >= key })
}

func (s *Instance) find(t *table, id string) *row {
	rows, key := s.rowsOf(t), s.collate(id)
	if i := seek(rows, key); i < len(rows) && rows[i].key == key {
		return rows[i]
	}
	return nil
}

func (s *Instance) record(table, id string) *row {
	r := s.find(s.table(table), id)
	if r == nil {
		misuse("table %s has no record %q", table, id)
	}
	return r
}

// add puts a row in its class and in every ancestor.
func (s *Instance) add(r *row) {
	if s.find(r.class.root(), r.id) != nil {
		misuse("table %s already has a record %q", r.class.root().Name, r.id)
	}
	for t := r.class; t != nil; t = t.parent {
		t.rows = slices.Insert(t.rows, seek(t.rows, r.key), r)
	}
}

// addAll is add for the generators, whose ids are known to be new.
func (t *table) addAll(rows []*row) {
	for ; t != nil; t = t.parent {
		t.rows = append(t.rows, rows...)
		slices.SortFunc(t.rows, byKey)
	}
}

func (r *row) remove() {
	for t := r.class; t != nil; t = t.parent {
		i := seek(t.rows, r.key)
		t.rows = slices.Delete(t.rows, i, i+1)
	}
}

// stored is what the column holds after being given the value.
func (c *column) stored(value string) string {
	switch {
	case c.isJournal():
		return ""
	case value == "" && c.Type == "boolean":
		return "false"
	case value == "" && c.Type == "currency":
		return "0"
	}
	return value
}

func (c *column) isJournal() bool { return strings.HasPrefix(c.Type, "journal") }

func (c *column) isDateTime() bool { return c.Type == "glide_date_time" || c.Type == "due_date" }

func (c *column) isReference() bool { return c.Type == "reference" }

func (c *column) isNumber() bool {
	switch c.Type {
	case "integer", "longint", "decimal", "float", "currency", "price":
		return true
	}
	return false
}

// choices is the column's list for records of this class, which may be nil.
func (t *table) choices(c *column) []Choice {
	for ; t != nil; t = t.parent {
		if own, ok := t.Choices[c.Name]; ok {
			return own
		}
	}
	return c.Choices
}

func (t *table) choice(c *column, value string) (Choice, bool) {
	for _, choice := range t.choices(c) {
		if choice.Value == value {
			return choice, true
		}
	}
	return Choice{}, false
}
