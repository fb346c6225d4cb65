// Package schema knows a table's columns: what the dictionary says of them, which of them the
// instance serves, and how that changes. Its subpackage policy says which of them are stored.
package schema

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"nowlake/connector/config"
	"nowlake/connector/record"
	"nowlake/connector/schema/policy"
	"nowlake/connector/servicenow"
)

// maxAge is how long the dictionary is believed when nothing says that it has changed.
const maxAge = 24 * time.Hour

// Tracker keeps State.Schema and State.Selection up to date, during one look at a table.
type Tracker struct {
	Client     *servicenow.Client
	Dictionary *Dictionary
	Settings   config.Table
	Rules      *policy.Rules
	State      *record.State
	// AcceptLoss lets a column go although that looks like a lost grant.
	AcceptLoss bool
	// Sample is a few whole rows, the count and the instance's clock. Filter is the rows that belong in the copy.
	Sample servicenow.Page
	Filter servicenow.Query

	Drift Drift
	// Notes are what the user should know although nothing failed.
	Notes []string

	// stillServed are the columns that a page lacked, but that other rows were then seen to have.
	stillServed []string
}

// Drift is what a change of columns means for the stored rows.
type Drift struct {
	// Reload says why every row must be read again, if it must.
	Reload string
	// Backfill lists new columns. Only the rows with a value there must be read again.
	Backfill []string
}

// Note tells the user something.
func (t *Tracker) Note(format string, args ...any) {
	t.Notes = append(t.Notes, fmt.Sprintf(format, args...))
}

// Policy says what happens to each field, by what is known of the table now.
func (t *Tracker) Policy() *policy.Policy { return t.Rules.For(t.Settings, t.State.Schema) }

// Names lists every column that the sample or the schema has.
func (t *Tracker) Names() []string {
	names := slices.Collect(maps.Keys(t.Sample.Columns))
	for _, column := range t.State.Schema.Columns {
		names = append(names, column.Name)
	}
	return names
}

// Refresh reads the table's dictionary entries, if they may have changed or force is set.
func (t *Tracker) Refresh(ctx context.Context, force bool) (err error) {
	if !force {
		force, err = t.mayHaveChanged(ctx)
	}
	if force {
		err = t.read(ctx)
	}
	if errors.Is(err, ErrNoDictionary) {
		return nil // what was read before still stands
	}
	return err
}

func (t *Tracker) mayHaveChanged(ctx context.Context) (bool, error) {
	known := &t.State.Schema
	age := t.Sample.Date.Sub(known.ReadAt)
	if age >= maxAge || age < 0 || t.State.Format == 1 || t.Policy().Fingerprint() != t.State.Selection {
		return true, nil
	}
	if len(t.Sample.Rows) > 0 {
		for name := range t.Sample.Columns {
			if known.Column(name) == nil {
				return true, nil
			}
		}
		if slices.ContainsFunc(known.Columns, func(c record.Column) bool { return c.Served && c.Type != "" && !t.sampled(c.Name) }) {
			return true, nil
		}
	}
	return t.Dictionary.ChangedSince(ctx, known.Lineage, known.ReadAt)
}

func (t *Tracker) sampled(name string) bool {
	_, served := t.Sample.Columns[name]
	return served
}

func (t *Tracker) read(ctx context.Context) error {
	known := &t.State.Schema
	known.ReadAt = t.Sample.Date
	columns, err := t.Dictionary.Columns(ctx, t.Settings.Name)
	if err != nil {
		return err
	}
	for _, name := range t.Settings.Columns {
		if isPath(name) {
			column, err := t.Dictionary.Follow(ctx, t.Settings.Name, name)
			if err != nil {
				return err
			}
			columns = append(columns, column)
		}
	}
	if known.Lineage, err = t.Dictionary.Lineage(ctx, t.Settings.Name); err != nil {
		return err
	}
	for _, name := range t.merge(columns) {
		t.reloadFor(name, "has changed")
	}
	return nil
}

// merge lays the dictionary's columns over those known, and returns the ones whose stored values no longer hold.
func (t *Tracker) merge(described []record.Column) (changed []string) {
	known := &t.State.Schema
	previous, wasDescribed := known.Columns, known.Described()
	known.Columns = described
	for _, old := range previous {
		switch column := known.Column(old.Name); {
		case column != nil:
			column.Served, column.Valued = old.Served, old.Valued
			if column.Type == "" && policy.IsSecret(old.Type) {
				column.Type = old.Type
			}
			// One that appeared in the middle of a run is missing from the rows read before it.
			late := wasDescribed && old.Served && old.Type == "" && column.Type != ""
			if late || t.Settings.DisplayValues && old.Valued && old.HasLabel() != column.HasLabel() {
				changed = append(changed, old.Name)
			}
		case isPath(old.Name) && old.Type != "":
			// It has left the settings. Old versions still hold it, and a later mask must know where it leads.
			old.Served, old.Valued = false, false
			known.Columns = append(known.Columns, old)
		case policy.IsSecret(old.Type):
			known.Columns = append(known.Columns, old) // its entry may only be hidden, and no sample shows it
		case old.Type != "" && !t.sampled(old.Name) && len(described) > 0 && (old.Served || len(t.Sample.Rows) > 0):
			// It is gone from the rows, and from a dictionary that still shows the others.
			if old.Valued {
				t.Note("column %s was dropped from the instance; Bronze keeps its old values", old.Name)
				changed = append(changed, old.Name)
			}
		case old.Served || old.Type != "":
			known.Columns = append(known.Columns, old)
		}
	}
	return changed
}

// reloadFor asks for every row again, for a column that has changed or gone. Its label stays only if those rows have one.
func (t *Tracker) reloadFor(name, what string) {
	if label := t.State.Schema.Column(name + record.LabelSuffix); label != nil && isLabel(label) {
		label.Served, label.Valued = false, false
	}
	t.Drift.Reload = "the column " + name + " " + what
}

func isPath(name string) bool { return strings.Contains(name, ".") }

func isLabel(column *record.Column) bool {
	return column.Type == "" && strings.HasSuffix(column.Name, record.LabelSuffix)
}
