package extract

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"nowlake/connector/record"
	"nowlake/connector/servicenow"
)

// reconciler finds the inserts and removals that no stamp shows, by the count that they move.
type reconciler struct {
	*reader
	remover *remover
	sweeper sweeper
}

// reconcile sweeps only the ranges whose count is off. It reads the delete log from a moment, or if that is zero from a short while ago.
func (c reconciler) reconcile(ctx context.Context, since time.Time) error {
	if !c.Target.Incremental.IsEmpty() {
		return nil // the copy leaves rows out on purpose, so only a sweep can tell
	}
	// One round's removals can make the hidden rows of more ranges unsure.
	recounted := false
	for unsure := c.index.unsure(); len(unsure) > 0; unsure = c.index.unsure() {
		if err := c.sweeper.sweep(ctx, unsure, nil, nil); err != nil {
			return err
		}
		recounted = true
	}
	count := c.Sample.Count
	// A row that this job saw come or go may have done so after the count was taken, and balance it by chance.
	if count == c.index.expected() && !c.buffer.rowsCameOrWent && !recounted {
		return nil
	}
	if count < c.index.expected() && !c.isSmall() {
		if err := c.remover.followDeleteLog(ctx, cmp.Or(since, c.Now().Add(-Overlap))); err != nil {
			return err
		}
	}
	// A row that arrives meanwhile would hide a removal, so only those that were there before are counted.
	query, newKeys := c.Filter, []string(nil)
	if created := c.State.Schema.Column(record.CreatedColumn); created != nil && created.Served {
		from, to := c.jobPeriod()
		query, newKeys = query.And(fmt.Sprintf("%[1]s<%[2]s^OR%[1]s>%[3]s^OR%[1]sISEMPTY", created.Name, from, to)), slices.Collect(maps.Keys(c.createdDuringJob))
	}
	uncounted, err := c.buffer.versions(ctx, newKeys)
	if err == nil {
		err = c.narrow(ctx, query, uncounted)
	}
	if servicenow.CannotRange(err) {
		err = c.narrow(ctx, c.Filter, nil)
	}
	if err != nil {
		return err
	}
	// That misses a new row with no stamp to be seen by, and a key that the instance sorts otherwise than the lake.
	for _, search := range []func() error{
		func() error { return c.narrow(ctx, c.Filter, nil) },
		func() error { return c.sweeper.sweepAll(ctx) },
	} {
		if count == c.index.expected() {
			return nil
		}
		// A count that has moved on says no more than that the table is in use.
		if unchanged, err := c.countIsUnchanged(ctx); !unchanged {
			return err
		}
		if err := search(); err != nil {
			return err
		}
	}
	return nil
}

func (c reconciler) countIsUnchanged(ctx context.Context) (bool, error) {
	count, err := c.Client.Count(ctx, c.Settings.Name, c.Filter)
	return err == nil && count == c.Sample.Count, err
}

// narrow halves the ranges until it has those whose count is off, and sweeps them.
// uncounted are the stored rows that the query leaves out.
func (c reconciler) narrow(ctx context.Context, query servicenow.Query, uncounted map[string]record.Version) error {
	expected := make([]int, len(c.State.Ranges))
	for i, r := range c.State.Ranges {
		expected[i] = r.Rows + r.Hidden
	}
	for id := range uncounted {
		expected[rangeOf(c.State.Ranges, id)]--
	}
	type part struct{ from, to, off int }
	var suspects []int
	for parts := []part{{to: len(expected)}}; len(parts) > 0; {
		err := c.Client.InParallel(ctx, len(parts), func(ctx context.Context, i int) (err error) {
			parts[i].off, err = c.Client.Count(ctx, c.Settings.Name, query.Within(c.index.span(parts[i].from, parts[i].to)))
			for _, rows := range expected[parts[i].from:parts[i].to] {
				parts[i].off -= rows
			}
			return err
		})
		if err != nil {
			return err
		}
		var halves []part
		for _, at := range parts {
			switch size := at.to - at.from; {
			case at.off == 0:
			case max(at.off, -at.off) >= size: // most of its ranges will be off
				for i := at.from; i < at.to; i++ {
					suspects = append(suspects, i)
				}
			default:
				halves = append(halves, part{from: at.from, to: at.from + size/2}, part{from: at.from + size/2, to: at.to})
			}
		}
		parts = halves
	}
	slices.Sort(suspects)
	return c.sweeper.sweep(ctx, suspects, nil, nil)
}
