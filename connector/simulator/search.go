package simulator

import (
	"cmp"
	"slices"
	"strings"
)

// result is the rows that a query found, before row ACLs. It may share memory
// with the table, so that a range of keys costs nothing until it is paged.
type result struct {
	rows     []*row
	backward bool
}

// page returns a slice of its own.
func (r result) page(offset, limit int) []*row {
	from := min(offset, len(r.rows))
	to := from + min(limit, len(r.rows)-from)
	if !r.backward {
		return slices.Clone(r.rows[from:to])
	}
	page := slices.Clone(r.rows[len(r.rows)-to : len(r.rows)-from])
	slices.Reverse(page)
	return page
}

// run finds a query's rows. An instance promises no order unless asked, so the
// simulator breaks ties by falling sys_id: a client that forgets to ask notices.
func (s *Instance) run(q *query, account access) result {
	if len(q.invalid) > 0 && s.InvalidQueryMatchesNothing {
		return result{}
	}
	rows := s.rowsOf(q.table)
	found := s.search(rows, q.branches[0])
	if len(q.branches) > 1 {
		found = slices.Clone(found)
		for _, b := range q.branches[1:] {
			found = append(found, s.search(rows, b)...)
		}
		slices.SortFunc(found, byKey)
		found = slices.Compact(found)
	}
	if account.touches(filterRows, q.table) {
		found = keep(found, func(r *row) bool { return !account.picks(filterRows, r, "") })
	}
	switch {
	case len(q.order) == 0:
		return result{found, true}
	case q.order[0].path.is("sys_id"):
		return result{found, q.order[0].descending}
	}
	return result{rows: s.sort(found, q.order)}
}

func keep(rows []*row, wanted func(*row) bool) []*row {
	var kept []*row
	for _, r := range rows {
		if wanted(r) {
			kept = append(kept, r)
		}
	}
	return kept
}

// search narrows rows by the branch's conditions on sys_id, then scans for the rest.
func (s *Instance) search(rows []*row, b branch) []*row {
	var rest branch
	for _, c := range b {
		if narrowed, ok := narrow(rows, c); ok {
			rows = narrowed
		} else {
			rest = append(rest, c)
		}
	}
	for _, c := range rest {
		rows = keep(rows, func(r *row) bool {
			return slices.ContainsFunc(c, func(t *term) bool { return s.matches(t, r) })
		})
	}
	return rows
}

// narrow answers a clause by binary search, if it can.
func narrow(rows []*row, c clause) (narrowed []*row, ok bool) {
	t := c[0]
	if len(c) > 1 || !t.path.is("sys_id") {
		return nil, false
	}
	if t.isRange() {
		rows = rows[seek(rows, "\x00"):] // ranges skip an empty id
	}
	at := func(i int) int { return seek(rows, t.operands[i].text) }
	past := func(i int) int { return seek(rows, t.operands[i].text+"\x00") }
	switch t.operator {
	case ">":
		return rows[past(0):], true
	case ">=":
		return rows[at(0):], true
	case "<":
		return rows[:at(0)], true
	case "<=":
		return rows[:past(0)], true
	case "BETWEEN":
		return rows[at(0):max(at(0), past(1))], true
	case "STARTSWITH":
		return rows[at(0):seek(rows, t.operands[0].text+"\xff")], true
	case "=", "IN":
		for i := range t.operands {
			narrowed = append(narrowed, rows[at(i):past(i)]...)
		}
		slices.SortFunc(narrowed, byKey)
		return slices.Compact(narrowed), true
	}
	return nil, false
}

func (s *Instance) matches(t *term, r *row) bool {
	if t.stamp != 0 && r.updated != 0 {
		return satisfies(cmp.Compare(r.updated, t.stamp), t.operator)
	}
	value := s.operand(t.path.last(), s.value(r, t.path))
	if value.text == "" && t.isRange() && t.operator != "NOT LIKE" {
		return false
	}
	first := t.operands[0]
	switch t.operator {
	case "ANYTHING":
		return true
	case "ISEMPTY", "ISNOTEMPTY":
		return (value.text == "") == (t.operator == "ISEMPTY")
	case "IN", "NOT IN":
		return slices.ContainsFunc(t.operands, func(o operand) bool { return value.compare(o) == 0 }) == (t.operator == "IN")
	case "LIKE", "NOT LIKE":
		return strings.Contains(value.text, first.text) == (t.operator == "LIKE")
	case "STARTSWITH":
		return strings.HasPrefix(value.text, first.text)
	case "ENDSWITH":
		return strings.HasSuffix(value.text, first.text)
	case "BETWEEN":
		return value.compare(first) >= 0 && value.compare(t.operands[1]) <= 0
	}
	return satisfies(value.compare(first), t.operator)
}

func satisfies(comparison int, operator string) bool {
	switch operator {
	case ">":
		return comparison > 0
	case ">=":
		return comparison >= 0
	case "<":
		return comparison < 0
	case "<=":
		return comparison <= 0
	case "!=":
		return comparison != 0
	}
	return comparison == 0
}

// sortedRows is the last sort since anything changed. It spares a client that
// pages by offset the cost of sorting again for every page.
type sortedRows struct {
	order   []ordering
	in, out []*row
}

func (s *Instance) sort(rows []*row, order []ordering) []*row {
	same := func(a, b ordering) bool { return a.descending == b.descending && slices.Equal(a.path, b.path) }
	if last := s.sorted.Load(); last != nil && slices.EqualFunc(last.order, order, same) && slices.Equal(last.in, rows) {
		return last.out
	}
	type keyed struct {
		row  *row
		keys []operand
	}
	items := make([]keyed, len(rows))
	for i, r := range rows {
		items[i] = keyed{r, make([]operand, len(order))}
		for j, o := range order {
			items[i].keys[j] = s.operand(o.path.last(), s.value(r, o.path))
		}
	}
	slices.SortFunc(items, func(a, b keyed) int {
		for j, o := range order {
			if c := a.keys[j].compare(b.keys[j]); c != 0 && o.descending {
				return -c
			} else if c != 0 {
				return c
			}
		}
		return byKey(b.row, a.row)
	})
	out := make([]*row, len(rows))
	for i, item := range items {
		out[i] = item.row
	}
	s.sorted.Store(&sortedRows{order, rows, out})
	return out
}
