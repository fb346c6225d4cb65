package simulator

import "slices"

// View defines a database view: the inner join of two tables. Its columns are
// named <prefix>_<column>. It is in neither sys_db_object nor sys_dictionary.
// Its sys_id is synthetic but stable, and ranges and order on it are ignored.
type View struct {
	Name        string
	Left, Right ViewSide
}

// ViewSide is one table of a view, joined where its column On equals the other's.
type ViewSide struct{ Table, Prefix, On string }

// CreateView adds a view with the columns that its tables have now. Its rows
// follow theirs.
func (s *Instance) CreateView(def View) {
	defer s.change()()
	columns := []Column{{Name: "sys_id", Type: "GUID"}}
	for _, side := range []ViewSide{def.Left, def.Right} {
		base := s.table(side.Table)
		base.column(side.On)
		for _, c := range base.columns {
			prefixed := c.Column
			prefixed.Name = side.Prefix + "_" + c.Name
			columns = append(columns, prefixed)
		}
	}
	t := s.define(Table{Name: def.Name})
	t.view, t.own = &def, nil
	for _, c := range columns {
		t.own = append(t.own, newColumn(t, c))
	}
	t.arrange()
}

// rowsOf is the rows of a table or a view, in key order.
func (s *Instance) rowsOf(t *table) []*row {
	if t.view == nil {
		return t.rows
	}
	left, right := s.table(t.view.Left.Table), s.table(t.view.Right.Table)
	partners := map[string][]*row{}
	for _, r := range right.rows {
		if on := r.get(right.column(t.view.Right.On)); on != "" {
			partners[s.collate(on)] = append(partners[s.collate(on)], r)
		}
	}
	var rows []*row
	for _, l := range left.rows {
		for _, r := range partners[s.collate(l.get(left.column(t.view.Left.On)))] {
			values := Row{"sys_id": s.derivedID(t.Name, l.id, r.id)}
			for _, c := range left.columns {
				values[t.view.Left.Prefix+"_"+c.Name] = l.get(c)
			}
			for _, c := range right.columns {
				values[t.view.Right.Prefix+"_"+c.Name] = r.get(c)
			}
			rows = append(rows, s.encode(t, values))
		}
	}
	slices.SortFunc(rows, byKey)
	return rows
}
