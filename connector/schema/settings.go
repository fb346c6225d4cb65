package schema

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"nowlake/connector/config"
	"nowlake/connector/record"
	"nowlake/connector/servicenow"
	"nowlake/connector/support/suggest"
)

// This file checks that the instance has the columns that the settings name.

// NoColumnError says that the instance does not serve a column which the settings name.
type NoColumnError struct{ error }

// Require fails on a name that the instance does not serve. It is not enough that the
// dictionary has it: the instance may silently drop a condition on an unreadable column too.
func (t *Tracker) Require(ctx context.Context, where string, names []string) error {
	names = slices.DeleteFunc(slices.Clone(names), t.sampled)
	if len(names) == 0 {
		return nil
	}
	table := t.Settings.Name
	page, err := t.Client.FirstVisible(ctx, table, servicenow.Query{}, names...)
	if err != nil {
		return err
	}
	var faults []error
	for _, name := range names {
		_, served := page.Columns[name]
		switch described := t.isDescribed(name); {
		case served, len(page.Rows) == 0 && (described || !t.State.Schema.Described() || isPath(name)):
		case described:
			faults = append(faults, NoColumnError{fmt.Errorf("%s names %s, which the account cannot read; it needs a read ACL on %s.%[2]s", where, name, table)})
		default:
			faults = append(faults, NoColumnError{fmt.Errorf("%s names %s, but the instance serves no such column of %s%s", where, name, table, suggest.Nearest(name, t.Names()))})
		}
	}
	return errors.Join(faults...)
}

func (t *Tracker) isDescribed(name string) bool {
	column := t.State.Schema.Column(name)
	return column != nil && column.Type != ""
}

// ChooseMarker picks the column that dates a change, and stamps the sample's rows by it.
func (t *Tracker) ChooseMarker(ctx context.Context) error {
	known, marker := &t.State.Schema, t.Settings.Marker
	has := func(name string) bool {
		column := known.Column(name)
		if t.sampled(name) || column != nil && column.Served {
			return true
		}
		return len(t.Sample.Rows) == 0 && t.State.Rows() == 0 && (column != nil || !known.Described())
	}
	starts := !t.Settings.Start.IsZero() || t.Settings.Mode == config.ModeIncremental
	known.Marker = ""
	switch {
	case marker == "none":
		marker = ""
	case slices.Contains(t.Policy().ErasedColumns(), marker):
		return fmt.Errorf("marker %s has been erased, and a marker is always stored; name another", marker)
	case marker != "":
		if err := t.Require(ctx, "marker", []string{marker}); err != nil {
			return err
		}
	case has(record.UpdatedColumn):
		marker = record.UpdatedColumn
	case known.Column(record.UpdatedColumn) != nil && !starts:
		// Its rows are edited, which sys_created_on would not show.
		t.Note("the account cannot read sys_updated_on, so every run compares all rows; grant a read ACL on %s.sys_updated_on", t.Settings.Name)
	case has(record.CreatedColumn):
		marker = record.CreatedColumn
	}
	if marker == "" && starts {
		return errors.New("a start position needs a date-time column, and the table has no sys_updated_on or sys_created_on; name one as `marker`")
	}
	for i, row := range t.Sample.Rows {
		values, err := record.Values(row.Payload)
		if err != nil {
			return err
		}
		t.Sample.Rows[i].Stamp = values[marker]
		if _, err := time.Parse(record.TimeLayout, cmp.Or(values[marker], record.TimeLayout)); err != nil && t.Settings.Marker != "" {
			return fmt.Errorf("marker %s holds a value that is no date and time; name a date-time column, or none", marker)
		}
	}
	known.Marker = marker
	return nil
}

// ApplySelection notes which columns the settings now store, and asks for a reload if that has changed.
func (t *Tracker) ApplySelection(ctx context.Context) (err error) {
	rules, columns := t.Policy(), t.State.Schema.Columns
	changed := rules.Fingerprint() != t.State.Selection
	// The lists are checked only when they are new and at the first row, so that dropping a column later breaks nothing.
	if changed || len(t.Sample.Rows) > 0 && !slices.ContainsFunc(columns, func(c record.Column) bool { return c.Served }) {
		err = t.checkLists(ctx)
	}
	if changed {
		t.State.Selection, t.Drift.Reload = rules.Fingerprint(), "the settings store its columns differently"
	}
	for i := range columns {
		column := &columns[i]
		unasked := isLabel(column) && !t.Settings.DisplayValues || isPath(column.Name) && !slices.Contains(t.Settings.Columns, column.Name)
		if column.Served && (rules.Rule(column.Name).Drop || changed && unasked) {
			if column.Valued {
				t.Drift.Reload = "the column " + column.Name + " is no longer stored"
			}
			column.Served, column.Valued = false, false
		}
	}
	maps.DeleteFunc(t.Sample.Columns, func(name string, _ bool) bool { return rules.Rule(name).Drop })
	return err
}

// checkLists refuses a misspelt name. In exclude or mask, it would leak the column that was meant.
func (t *Tracker) checkLists(ctx context.Context) error {
	unknown := func(names []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return t.isDescribed(strings.TrimSuffix(name, record.LabelSuffix)) })
	}
	s := t.Settings
	err := errors.Join(t.Require(ctx, "exclude", unknown(s.Own(s.Exclude))), t.Require(ctx, "mask", unknown(s.Own(s.Mask))))
	if s.Optional {
		return err
	}
	return errors.Join(err, t.Require(ctx, "columns", unknown(s.Columns)))
}
