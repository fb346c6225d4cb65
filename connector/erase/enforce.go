package erase

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"nowlake/connector/cmdb"
	"nowlake/connector/extract"
	"nowlake/connector/lake"
	"nowlake/connector/record"
	"nowlake/connector/schema/policy"
)

// ErrUnfinished marks a failure after Bronze and Silver were done. Rows may be stored again; the next Enforce does the rest.
var ErrUnfinished = errors.New("Bronze and Silver are done, but not yet the CMDB tables and the old files") //nolint:staticcheck // Bronze is a name

// enforce does what is due: in Bronze, then in all that is made from it, then on the disk.
func (w *work) enforce(ctx context.Context) (*Report, error) {
	model, err := w.openModel()
	if err != nil {
		return nil, err
	}
	w.noteMaskChanges()
	if err := w.saveLog(ctx); err != nil {
		return nil, err
	}
	// The records go last: until then, their values show which paths lead to them.
	changes, err := w.rewriteAll(ctx, 0, true)
	if err != nil {
		return nil, err
	}
	if err := model.trace(ctx); err != nil {
		return nil, err
	}
	for i, c := range w.copies {
		if changes[i].Records, err = w.eraseRecords(ctx, c); err != nil {
			return nil, fmt.Errorf("%s: %w", c.As, err)
		}
	}
	var changed []lake.Name
	for _, c := range w.copies {
		if c.log.Dirty {
			if err := w.rebuildSilver(ctx, c); err != nil {
				return nil, fmt.Errorf("build %s.%s: %w", c.Silver, c.As, err)
			}
			changed = append(changed, lake.Name{Schema: c.Bronze, Table: c.As}, lake.Name{Schema: c.Silver, Table: c.As})
		}
	}
	if err := w.saveLog(ctx); err != nil {
		return nil, err
	}

	report := &Report{Changes: withoutEmpty(changes), Model: model.isAffected()}
	if report.Model {
		if err := model.rebuild(ctx); err != nil {
			return report, fmt.Errorf("%w: %w", ErrUnfinished, err)
		}
		changed = append(changed, cmdb.StoredTables(w.lake)...)
	}
	if changed = slices.DeleteFunc(changed, func(n lake.Name) bool { return !w.lake.Has(n.Schema, n.Table) }); len(changed) > 0 {
		if err := w.lake.Engine.Purge(ctx, changed...); err != nil {
			return report, fmt.Errorf("%w: %w", ErrUnfinished, err)
		}
	}
	for _, c := range w.copies {
		w.cover(c)
		c.log.Dirty, c.log.Reload = false, false
	}
	return report, w.saveLog(ctx)
}

// preview counts what enforce would change, in at most limit versions of each copy unless that is 0.
func (w *work) preview(ctx context.Context, limit int) (*Report, error) {
	model, err := w.openModel()
	if err != nil {
		return nil, err
	}
	changes, err := w.rewriteAll(ctx, limit, false)
	for i := 0; i < len(changes) && err == nil; i++ {
		var ids []string
		ids, err = w.copies[i].heldRecords(ctx)
		changes[i].Records = len(ids)
		w.copies[i].log.Dirty = changes[i].Records+changes[i].Versions > 0
	}
	return &Report{Changes: withoutEmpty(changes), Model: model.isAffected()}, err
}

// withoutEmpty leaves out the tables in which nothing changed.
func withoutEmpty(changes []Change) []Change {
	return slices.DeleteFunc(changes, func(c Change) bool { return c.Records+c.Versions == 0 })
}

// dueRecords lists the erased keys that a copy may still hold.
func (c *stored) dueRecords() (ids []string) {
	for _, r := range c.due {
		if r.Erasure != nil {
			ids = append(ids, r.Erasure.RecordsIn(c.settings.Name, c.state.Schema.Lineage)...)
		}
	}
	return record.LowerKeys(ids)
}

// heldRecords lists those that it does hold, as it spells them.
func (c *stored) heldRecords(ctx context.Context) (ids []string, err error) {
	err = c.EachVersionOf(ctx, c.dueRecords(), func(id string, _ []byte) error {
		ids = append(ids, id)
		return nil
	})
	slices.Sort(ids)
	return slices.Compact(ids), err
}

func (w *work) eraseRecords(ctx context.Context, c *stored) (int, error) {
	ids, err := c.heldRecords(ctx)
	if err != nil || len(ids) == 0 {
		return 0, err
	}
	if err := w.markDirty(ctx, c); err != nil {
		return 0, err
	}
	if err := c.EraseRecords(ctx, ids, c.state); err != nil {
		return 0, err
	}
	// Measure notices the missing rows and asks for a sweep, since the instance still counts them.
	return len(ids), w.lake.Measure(ctx, map[string]*record.State{c.As: c.state})
}

// markDirty comes before any change to a copy's Bronze.
func (w *work) markDirty(ctx context.Context, c *stored) error {
	c.log.Dirty = true
	c.log.Rewrites++
	return w.saveLog(ctx)
}

// rebuildSilver also brings the copy's state in line with its Bronze.
func (w *work) rebuildSilver(ctx context.Context, c *stored) error {
	hasSilver := w.lake.Has(c.Silver, c.As)
	if c.state.Table == "" {
		if hasSilver {
			return c.DropSilver(ctx) // with no state, its columns are not known
		}
		return nil
	}
	for i := range c.state.Schema.Columns {
		if column := &c.state.Schema.Columns[i]; c.policy.Of(column.Name) == policy.Drop {
			column.Served, column.Valued = false, false // so the table need not be read again
		}
	}
	c.state.Silver = record.Cursor{}
	if c.log.Reload {
		c.state.Selection = ""
	}
	if hasSilver {
		columns, err := w.silverColumns(ctx, c)
		if err != nil {
			return err
		}
		if err := c.CatchUp(ctx, columns, c.state); err != nil {
			return err
		}
	}
	if err := extract.Recount(ctx, c.state, c.Table); err != nil {
		return err
	}
	return c.Save(ctx, c.state)
}

// silverColumns keeps, for a copy that the settings no longer list, the columns that were masked as text.
func (w *work) silverColumns(ctx context.Context, c *stored) ([]record.Column, error) {
	columns := c.policy.Columns()
	if c.listed {
		return columns, nil
	}
	text, err := w.lake.TextColumns(ctx, c.Silver, c.As)
	for i, column := range columns {
		if slices.Contains(text, column.Name) && lake.SQLType(column) != "STRING" {
			columns[i].Type = "string"
		}
	}
	return columns, err
}
