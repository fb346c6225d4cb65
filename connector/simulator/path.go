package simulator

import "strings"

// A path is a column, or a dot-walk through references to one.
type path []*column

// parsePath returns nil if the table has no such column.
func (s *Instance) parsePath(t *table, dotted string) path {
	var p path
	for name := range strings.SplitSeq(dotted, ".") {
		if t == nil || t.byName[name] == nil {
			return nil
		}
		c := t.byName[name]
		p, t = append(p, c), nil
		if c.isReference() {
			t = s.tables[c.Reference]
		}
	}
	return p
}

func (p path) last() *column { return p[len(p)-1] }

func (p path) is(name string) bool { return len(p) == 1 && p[0].Name == name }

// walk returns the record that holds the path's last column, which is nil if a
// reference on the way is empty or dangling, and whether the account may read
// every step.
func (s *Instance) walk(r *row, p path, account access) (holder *row, allowed bool) {
	for _, c := range p[:len(p)-1] {
		if account.picks(hideColumn, r, c.Name) || account.forbids(s.tables[c.Reference]) {
			return nil, false
		}
		if r = s.target(c, r.get(c)); r == nil {
			return nil, true
		}
		if !account.canRead(r) {
			return nil, false
		}
	}
	return r, !account.picks(hideColumn, r, p.last().Name)
}

// value reads a path as the database does, whatever the ACLs.
func (s *Instance) value(r *row, p path) string {
	if r, _ = s.walk(r, p, nil); r == nil {
		return ""
	}
	return r.get(p.last())
}

// target is the record that a value of a reference column points to, or nil.
func (s *Instance) target(c *column, value string) *row {
	t := s.tables[c.Reference]
	if t == nil || value == "" {
		return nil
	}
	if !c.byName {
		return s.find(t, value)
	}
	name := t.column("name")
	for _, r := range t.rows {
		if r.get(name) == value {
			return r
		}
	}
	return nil
}
