package schema

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"nowlake/connector/record"
	"nowlake/connector/schema/policy"
	"nowlake/connector/servicenow"
)

// This file compares the columns of served rows with those known, before the rows are stored.

// storableName is what both engines take as a column, and what stays a name in a query.
var storableName = regexp.MustCompile(`^[\w$]+(\.[\w$]+)*$`)

// mostBackfilled is the most new columns that a query can ask about. With more, every row is read again.
const mostBackfilled = 20

// CheckSample notes the sample's columns. A new column, or a new grant, gives old rows values without stamping them.
func (t *Tracker) CheckSample(ctx context.Context) error {
	lost, err := t.findLost(ctx, t.Sample)
	if err != nil {
		return err
	}
	for _, column := range lost {
		if !t.AcceptLoss {
			return t.lossError(column.Name)
		}
		column.Served, column.Valued = false, false
		t.reloadFor(column.Name, "is no longer served")
	}
	added := t.added(t.Sample)
	switch valued := slices.IndexFunc(added, func(name string) bool { return t.Sample.Columns[name] }); {
	case len(added) == 0 || t.State.Rows() == 0:
	case valued >= 0 || len(added) > mostBackfilled:
		t.Drift.Reload = "the column " + added[max(0, valued)] + " is new"
	default:
		t.Drift.Backfill = added
	}
	return t.noteServed(ctx, t.Sample, false) // the sample's labels were chosen before the dictionary was read
}

// CheckPage notes the columns of a later page. It is too late by then to let one go.
func (t *Tracker) CheckPage(ctx context.Context, page servicenow.Page) error {
	lost, err := t.findLost(ctx, page)
	if err != nil {
		return err
	}
	if len(lost) > 0 {
		return t.lossError(lost[0].Name)
	}
	return t.noteServed(ctx, page, true)
}

// Differs reports whether a page has a new column, or lacks one that has had values.
func (t *Tracker) Differs(page servicenow.Page) bool {
	return len(t.added(page))+len(t.missing(page)) > 0
}

// added lists a page's columns that no stored row has had, labels aside.
func (t *Tracker) added(page servicenow.Page) (names []string) {
	known := t.byName()
	for name := range page.Columns {
		column := known[name]
		if column == nil {
			column = &record.Column{Name: name}
		}
		if !column.Served && !isLabel(column) && len(page.Rows) > 0 {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (t *Tracker) missing(page servicenow.Page) (columns []*record.Column) {
	for i := range t.State.Schema.Columns {
		column := &t.State.Schema.Columns[i]
		if _, served := page.Columns[column.Name]; !served && column.Valued && !isLabel(column) && len(page.Rows) > 0 && !slices.Contains(t.stillServed, column.Name) {
			columns = append(columns, column)
		}
	}
	return columns
}

// findLost lists the columns that had values and are now served for no row. One page cannot show that, as an ACL may hide a column in some rows only.
func (t *Tracker) findLost(ctx context.Context, page servicenow.Page) (lost []*record.Column, err error) {
	for _, column := range t.missing(page) {
		has := func(page servicenow.Page) bool {
			_, served := page.Columns[column.Name]
			return served
		}
		found, err := t.Client.Search(ctx, t.Settings.Name, t.Filter, []string{column.Name}, has)
		switch {
		case err != nil:
			return nil, err
		case has(found):
			t.stillServed = append(t.stillServed, column.Name)
		case !t.AcceptLoss:
			return []*record.Column{column}, nil // one is enough to stop
		default:
			lost = append(lost, column)
		}
	}
	return lost, nil
}

func (t *Tracker) lossError(column string) error {
	return fmt.Errorf("column %s had values and is no longer served, so nothing was changed; the account has probably lost its read ACL on %s.%[1]s. "+
		"Restore it, or let the column go with --accept-loss %[3]s", column, t.Settings.Name, t.Settings.As)
}

func (t *Tracker) byName() map[string]*record.Column {
	columns := t.State.Schema.Columns
	known := make(map[string]*record.Column, len(columns))
	for i := range columns {
		known[columns[i].Name] = &columns[i]
	}
	return known
}

func (t *Tracker) noteServed(ctx context.Context, page servicenow.Page, withLabels bool) error {
	if len(page.Rows) == 0 {
		return nil
	}
	known := t.byName()
	var unknown []record.Column
	for name, valued := range page.Columns {
		column := known[name]
		if column == nil {
			column = &record.Column{Name: name}
		}
		if !storableName.MatchString(name) {
			return fmt.Errorf("row %q: column %q has a name that cannot be stored; list the others under `columns`", page.Rows[0].ID, name)
		}
		if withLabels || !isLabel(column) {
			column.Served, column.Valued = true, column.Valued || valued
			if known[name] == nil {
				unknown = append(unknown, *column)
			}
		}
	}
	if err := t.refuseNewSecrets(ctx, unknown); err != nil {
		return err
	}
	t.State.Schema.Columns = append(t.State.Schema.Columns, unknown...)
	return nil
}

// refuseNewSecrets asks the dictionary again, about columns that it did not have when it was read.
func (t *Tracker) refuseNewSecrets(ctx context.Context, unknown []record.Column) error {
	if !slices.ContainsFunc(unknown, func(c record.Column) bool { return !isLabel(&c) }) || !t.State.Schema.Described() {
		return nil
	}
	columns, err := NewDictionary(t.Client).Columns(ctx, t.Settings.Name)
	if errors.Is(err, ErrNoDictionary) {
		return nil
	}
	for _, column := range columns {
		if policy.IsSecret(column.Type) && slices.ContainsFunc(unknown, func(c record.Column) bool { return c.Name == column.Name }) {
			return fmt.Errorf("the password column %s was added during the run, and must not be stored; run again", column.Name)
		}
	}
	return err
}
