package simulator

import (
	"cmp"
	"slices"
	"strings"
)

// Table defines a table. A root table also gets the system columns sys_id,
// sys_class_name and those that Stamps selects; a child inherits them.
type Table struct {
	Name    string
	Label   string // made from Name by default
	Parent  string
	Columns []Column
	Stamps  Stamps
	// Choices holds the class's own lists for inherited columns, by column. Each
	// replaces the parent's list in records of this class and its descendants.
	Choices map[string][]Choice
	// Display is the column that labels references to the table; the default is
	// name, or else number.
	Display string
	// Audited records each update's old and new values in sys_audit.
	Audited bool
	// NoDeleteLog keeps the table's deletes out of sys_audit_delete.
	NoDeleteLog bool
}

// Stamps says which of the time-keeping system columns a table has.
type Stamps int

// The sets of stamps.
const (
	AllStamps   Stamps = iota // sys_created_on, sys_updated_on and sys_mod_count
	CreatedOnly               // sys_created_on
	NoStamps
)

// Column defines a column.
type Column struct {
	Name  string
	Label string // made from Name by default
	// Type is the dictionary's internal_type: by default reference if Reference
	// is set, and otherwise string.
	Type      string
	Reference string // the table that a reference or glide_list points to
	Choices   []Choice
	MaxLength int  // reported in the dictionary, never enforced
	Mandatory bool // a POST without it is refused

	byName bool // the reference holds its target's name, not its sys_id
}

// Choice is one of a column's listed values.
type Choice struct{ Value, Label string }

// CreateTable adds a table, and its rows in sys_db_object, sys_dictionary and
// sys_choice, stamped now.
func (s *Instance) CreateTable(def Table) {
	defer s.change()()
	s.describeTable(s.define(def), s.Stamp(s.Now()))
}

// AddColumn adds a column, empty in every record. No record is stamped.
func (s *Instance) AddColumn(table string, def Column) {
	defer s.change()()
	t := s.table(table)
	c := newColumn(t, def)
	s.alter(t, append(slices.Clone(t.own), c))
	s.describeColumn(c, s.Stamp(s.Now()))
}

// DropColumn removes a column and its values from the table that defines it.
// As on a real instance, the dictionary row goes without a logged delete.
func (s *Instance) DropColumn(table, name string) {
	defer s.change()()
	c := s.table(table).column(name)
	s.alter(c.owner, slices.DeleteFunc(slices.Clone(c.owner.own), func(o *column) bool { return o == c }))
	s.forgetChoices(c)
	s.record("sys_dictionary", s.dictionaryID(c)).remove()
}

// RetypeColumn gives the column def.Name a new definition. Its values stay,
// whether or not they fit.
func (s *Instance) RetypeColumn(table string, def Column) {
	defer s.change()()
	c := s.table(table).column(def.Name)
	s.forgetChoices(c)
	c.Column = newColumn(c.owner, def).Column
	s.describeColumn(c, s.Stamp(s.Now()))
}

func (s *Instance) define(def Table) *table {
	if s.tables[def.Name] != nil {
		misuse("table %s already exists", def.Name)
	}
	def.Label = cmp.Or(def.Label, labelFor(def.Name))
	t := &table{Table: def}
	columns := def.Columns
	if def.Parent == "" {
		columns = append(def.Stamps.systemColumns(), columns...)
	} else {
		t.parent = s.table(def.Parent)
		t.parent.children = append(t.parent.children, t)
		t.Display = cmp.Or(t.Display, t.parent.Display)
		t.Audited = t.Audited || t.parent.Audited
	}
	for _, c := range columns {
		t.own = append(t.own, newColumn(t, c))
	}
	t.arrange()
	s.tables[def.Name] = t
	return t
}

func (stamps Stamps) systemColumns() []Column {
	columns := []Column{
		{Name: "sys_id", Label: "Sys ID", Type: "GUID", MaxLength: 32},
		{Name: "sys_class_name", Label: "Class", Type: "sys_class_name", MaxLength: 80},
	}
	if stamps != NoStamps {
		columns = append(columns, Column{Name: "sys_created_on", Label: "Created", Type: "glide_date_time"})
	}
	if stamps == AllStamps {
		columns = append(columns,
			Column{Name: "sys_updated_on", Label: "Updated", Type: "glide_date_time"},
			Column{Name: "sys_mod_count", Label: "Updates", Type: "integer"})
	}
	return columns
}

func newColumn(t *table, def Column) *column {
	if def.Type == "" && def.Reference != "" {
		def.Type = "reference"
	}
	def.Type = cmp.Or(def.Type, "string")
	def.Label = cmp.Or(def.Label, labelFor(def.Name))
	def.MaxLength = cmp.Or(def.MaxLength, 40)
	return &column{Column: def, owner: t, jsonKey: jsonKey(def.Name)}
}

func jsonKey(name string) string { return string(appendQuoted(nil, name)) + ":" }

func labelFor(name string) string {
	words := strings.ReplaceAll(strings.TrimPrefix(name, "u_"), "_", " ")
	if words == "" {
		misuse("%q is not a usable name", name)
	}
	return strings.ToUpper(words[:1]) + words[1:]
}

// alter replaces a table's own columns, and encodes its rows to match.
func (s *Instance) alter(t *table, own []*column) {
	// Until a row is encoded again, only its class's old layout can read it.
	before := map[*table]*table{}
	for _, class := range s.tables {
		if class.is(t) {
			before[class] = &table{}
			for _, c := range class.columns {
				before[class].columns = append(before[class].columns, new(*c))
			}
		}
	}
	t.own = own
	t.arrange()
	for _, r := range t.rows {
		old := row{class: before[r.class], json: r.json, ends: r.ends}
		*r = *s.encode(r.class, old.values())
	}
}
