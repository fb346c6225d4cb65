package simulator

import "slices"

// A Predicate picks records; nil picks all. It runs with the instance locked,
// so it must not call the instance, and several requests may call it at once.
type Predicate func(Row) bool

// Undo withdraws an access rule. Rules bind only the integration account and,
// Forbid apart, reach a table's descendants too.
type Undo func()

// HideRows is a row ACL: the records are counted and use up the page's limit,
// but are not served.
func (s *Instance) HideRows(table string, which Predicate) Undo {
	return s.addRule(hideRows, table, "", which)
}

// FilterRows is a security data filter: the records are neither counted nor served.
func (s *Instance) FilterRows(table string, which Predicate) Undo {
	return s.addRule(filterRows, table, "", which)
}

// Forbid answers every request for the table with 403.
func (s *Instance) Forbid(table string) Undo { return s.addRule(forbidTable, table, "", nil) }

// HideColumn leaves a column out of the records picked. If which is nil, a query
// that names the column gets 403 as well.
func (s *Instance) HideColumn(table, column string, which Predicate) Undo {
	return s.addRule(hideColumn, table, column, which)
}

// ForbidRanges answers 403 to sorting on the column, and to any condition on it
// but =, !=, lists and tests of emptiness.
func (s *Instance) ForbidRanges(table, column string) Undo {
	return s.addRule(forbidRanges, table, column, nil)
}

// IgnoreRanges silently drops what ForbidRanges would refuse.
func (s *Instance) IgnoreRanges(table, column string) Undo {
	return s.addRule(ignoreRanges, table, column, nil)
}

// AllowWrites lets the integration account, which otherwise only reads, create,
// update and delete the table's records.
func (s *Instance) AllowWrites(table string) Undo { return s.addRule(allowWrites, table, "", nil) }

// Visible is the oracle for tests: the records that match an encoded query and
// that the integration account can read, with the table's readable columns as
// raw values, in sys_id order unless the query gives one. It honours every term
// whatever the rules on ranges, and panics at an invalid one.
func (s *Instance) Visible(table, encodedQuery string) []Row {
	s.mu.RLock()
	defer s.mu.RUnlock()
	t, account := s.table(table), access(s.rules)
	q := s.parseQuery(t, encodedQuery)
	if len(q.invalid) > 0 {
		misuse("invalid terms %q in a query on %s", q.invalid, table)
	}
	visible := []Row{}
	if account.forbids(t) {
		return visible
	}
	if len(q.order) == 0 {
		q.order = []ordering{{path: path{t.column("sys_id")}}}
	}
	found := s.run(q, account)
	for _, r := range account.readable(found.page(0, len(found.rows))) {
		values := make(Row, len(t.columns))
		for _, c := range t.columns {
			if !account.picks(hideColumn, r, c.Name) {
				values[c.Name] = r.get(c)
			}
		}
		visible = append(visible, values)
	}
	return visible
}

type effect int

const (
	hideRows effect = iota
	filterRows
	forbidTable
	hideColumn
	forbidRanges
	ignoreRanges
	allowWrites
)

type rule struct {
	effect effect
	table  *table
	column string
	which  Predicate
}

func (s *Instance) addRule(e effect, table, column string, which Predicate) Undo {
	defer s.change()()
	added := &rule{e, s.table(table), column, which}
	if column != "" {
		added.table.column(column)
	}
	s.rules = append(s.rules, added)
	return func() {
		defer s.change()()
		s.rules = slices.DeleteFunc(s.rules, func(r *rule) bool { return r == added })
	}
}

// access is the rules that bind an account. The administrator's is empty.
type access []*rule

func (a access) forbids(t *table) bool {
	return slices.ContainsFunc(a, func(r *rule) bool { return r.effect == forbidTable && r.table == t })
}

// covers reports whether a rule applies to the whole of a table.
func (a access) covers(e effect, t *table, column string) bool {
	return slices.ContainsFunc(a, func(r *rule) bool {
		return r.effect == e && r.column == column && r.which == nil && t.is(r.table)
	})
}

// touches reports whether a rule may apply to any row of a table.
func (a access) touches(e effect, t *table) bool {
	return slices.ContainsFunc(a, func(r *rule) bool { return r.effect == e && (t.is(r.table) || r.table.is(t)) })
}

// picks reports whether a rule applies to one record.
func (a access) picks(e effect, record *row, column string) bool {
	for _, r := range a {
		if r.effect == e && r.column == column && record.class.is(r.table) && (r.which == nil || r.which(record.values())) {
			return true
		}
	}
	return false
}

func (a access) canRead(r *row) bool {
	return !a.picks(hideRows, r, "") && !a.picks(filterRows, r, "")
}

// readable thins a page, in place, as row ACLs do.
func (a access) readable(page []*row) []*row {
	return slices.DeleteFunc(page, func(r *row) bool { return a.picks(hideRows, r, "") })
}
