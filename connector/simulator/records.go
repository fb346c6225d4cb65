package simulator

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Insert adds a record and returns its sys_id. System columns that values
// names, even as "", are stored as given; the others are filled in.
func (s *Instance) Insert(table string, values Row) string {
	defer s.change()()
	return s.insert(s.table(table), values, s.Stamp(s.Now())).id
}

// Update changes a record, stamps it and raises its sys_mod_count, unless
// values gives those columns itself. Here and below, table may be the record's
// class or any ancestor.
func (s *Instance) Update(table, id string, values Row) {
	defer s.change()()
	s.update(s.record(table, id), values, s.Stamp(s.Now()))
}

// UpdateSilently changes a record and leaves no trace in its stamps.
func (s *Instance) UpdateSilently(table, id string, values Row) {
	defer s.change()()
	s.overwrite(s.record(table, id), values)
}

// CommitLate ends a transaction that began lag ago, so its stamps are already
// that old. It updates the record values["sys_id"] if there is one, and
// otherwise inserts. It returns the sys_id.
func (s *Instance) CommitLate(table string, values Row, lag time.Duration) string {
	defer s.change()()
	return s.put(s.table(table), values, s.Stamp(s.Now().Add(-lag))).id
}

// Delete removes a record and returns it. The delete is logged under the
// record's class, unless that is a system table or has NoDeleteLog.
func (s *Instance) Delete(table, id string) Row {
	defer s.change()()
	r := s.record(table, id)
	s.delete(r)
	return r.values()
}

// DeleteUnlogged removes a record without a trace, and returns it.
func (s *Instance) DeleteUnlogged(table, id string) Row {
	defer s.change()()
	r := s.record(table, id)
	r.remove()
	return r.values()
}

// PruneDeleteLog empties sys_audit_delete.
func (s *Instance) PruneDeleteLog() {
	defer s.change()()
	s.table("sys_audit_delete").rows = nil
}

// Restore puts back a record that Delete or DeleteUnlogged returned, with its
// old stamps. Its entry in the delete log stays.
func (s *Instance) Restore(deleted Row) {
	defer s.change()()
	s.add(s.encode(s.table(deleted["sys_class_name"]), deleted))
}

// Archive moves a record to ar_<table>, which it creates if need be. No delete
// is logged.
func (s *Instance) Archive(table, id string) {
	defer s.change()()
	r := s.record(table, id)
	archive := s.tables["ar_"+table]
	if archive == nil {
		t := s.table(table)
		def := Table{Name: "ar_" + table, Label: "Archive " + t.Label, Stamps: t.root().Stamps}
		for _, c := range t.columns[len(def.Stamps.systemColumns()):] {
			def.Columns = append(def.Columns, c.Column)
		}
		archive = s.define(def)
		s.describeTable(archive, s.Stamp(s.Now()))
	}
	s.add(s.encode(archive, r.values()))
	r.remove()
}

// Reclassify moves a record to another class of its hierarchy and stamps it.
// Columns that the new class lacks are lost, and no delete is logged.
func (s *Instance) Reclassify(table, id, class string) {
	defer s.change()()
	old, to := s.record(table, id), s.table(class)
	if to.root() != old.class.root() {
		misuse("%s and %s are not in one hierarchy", old.class.Name, class)
	}
	old.remove()
	r := s.encode(to, old.values())
	s.add(r)
	s.update(r, Row{"sys_class_name": class}, s.Stamp(s.Now()))
}

// Get returns a record with all its class's columns, whatever the account may
// read, or nil if the table has no such record.
func (s *Instance) Get(table, id string) Row {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if r := s.find(s.table(table), id); r != nil {
		return r.values()
	}
	return nil
}

// IDs returns the sys_id of every record, hidden or not, in the instance's order.
func (s *Instance) IDs(table string) []string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	rows := s.rowsOf(s.table(table))
	ids := make([]string, len(rows))
	for i, r := range rows {
		ids[i] = r.id
	}
	return ids
}

func (t *table) checkWrite(values Row) {
	if t.view != nil {
		misuse("%s is a view", t.Name)
	}
	for name := range values {
		t.column(name)
	}
}

// newRow fills in the system columns that values leaves out.
func (s *Instance) newRow(t *table, values Row, stamp string) *row {
	t.checkWrite(values)
	all := Row{"sys_class_name": t.Name, "sys_created_on": stamp, "sys_updated_on": stamp, "sys_mod_count": "0"}
	maps.Copy(all, values)
	if _, given := values["sys_id"]; !given {
		all["sys_id"] = randomID(s.random)
	}
	return s.encode(t, all)
}

func (s *Instance) insert(t *table, values Row, stamp string) *row {
	r := s.newRow(t, values, stamp)
	s.add(r)
	s.journal(r, values, stamp)
	return r
}

func (s *Instance) put(t *table, values Row, stamp string) *row {
	if id, given := values["sys_id"]; given {
		if r := s.find(t, id); r != nil {
			s.update(r, values, stamp)
			return r
		}
	}
	return s.insert(t, values, stamp)
}

func (s *Instance) update(r *row, values Row, stamp string) {
	before := r.values()
	count, _ := strconv.Atoi(before["sys_mod_count"]) // an empty count is zero
	changes := Row{}
	if r.class.root().Stamps == AllStamps {
		changes = Row{"sys_updated_on": stamp, "sys_mod_count": strconv.Itoa(count + 1)}
	}
	maps.Copy(changes, values)
	s.overwrite(r, changes)
	s.journal(r, values, stamp)
	if !r.class.Audited {
		return
	}
	for _, c := range r.class.columns {
		if now := r.get(c); now != before[c.Name] && !strings.HasPrefix(c.Name, "sys_") {
			s.insert(s.table("sys_audit"), Row{
				"tablename": r.class.Name, "documentkey": r.id, "fieldname": c.Name,
				"oldvalue": before[c.Name], "newvalue": now, "record_checkpoint": strconv.Itoa(count + 1),
				"user": s.AdminUsername, "sys_created_by": s.AdminUsername,
			}, stamp)
		}
	}
}

func (s *Instance) overwrite(r *row, values Row) {
	r.class.checkWrite(values)
	all := r.values()
	maps.Copy(all, values)
	all["sys_id"] = r.id
	*r = *s.encode(r.class, all)
}

// journal files what was written to journal columns, which themselves stay empty.
func (s *Instance) journal(r *row, values Row, stamp string) {
	for _, c := range r.class.columns {
		if c.isJournal() && values[c.Name] != "" {
			s.insert(s.table("sys_journal_field"), Row{
				"name": r.class.Name, "element": c.Name, "element_id": r.id, "value": values[c.Name],
				"sys_created_by": s.AdminUsername,
			}, stamp)
		}
	}
}

// loggedSystemTables is the default of glide.ui.audit_deleted_tables, as far as
// the simulator has those tables.
var loggedSystemTables = []string{"sys_user", "sys_user_group", "sys_user_grmember"}

func (s *Instance) delete(r *row) {
	r.remove()
	class := r.class.Name
	if r.class.NoDeleteLog || strings.HasPrefix(class, "sys_") && !slices.Contains(loggedSystemTables, class) {
		return
	}
	s.insert(s.table("sys_audit_delete"), Row{"tablename": class, "documentkey": r.id}, s.Stamp(s.Now()))
}
