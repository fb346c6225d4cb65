package extract

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"nowlake/connector/record"
	"nowlake/connector/servicenow"
)

// reconcile finds the inserts and removals that no stamp shows, by the count that they move.
func (p *pass) reconcile(ctx context.Context) error {
	if !p.incremental.IsEmpty() {
		return nil // the copy leaves rows out on purpose, so only a sweep can tell
	}
	// One round's removals can put more ranges in doubt.
	recounted := false
	for unsure := p.ledger.unsure(); len(unsure) > 0; unsure = p.ledger.unsure() {
		if err := p.sweep(ctx, unsure, nil, nil); err != nil {
			return err
		}
		recounted = true
	}
	count := p.sample.Count
	// A row that this pass saw come or go may have done so after the count was taken, and balance it by chance.
	if count == p.expected() && !p.ledger.moved && !recounted {
		return nil
	}
	if count < p.expected() && !p.small() {
		if err := p.followDeleteLog(ctx); err != nil {
			return err
		}
	}
	// A row that arrives meanwhile would hide a removal, so only those that were there before are counted.
	query, young := p.filter, []string(nil)
	if created := p.State.Schema.Column(record.CreatedColumn); created != nil && created.Served {
		from, to := p.youth()
		query, young = query.And(fmt.Sprintf("%[1]s<%[2]s^OR%[1]s>%[3]s^OR%[1]sISEMPTY", created.Name, from, to)), slices.Collect(maps.Keys(p.young))
	}
	uncounted, err := p.ledger.versions(ctx, young)
	if err == nil {
		err = p.narrow(ctx, query, uncounted)
	}
	if servicenow.CannotRange(err) {
		err = p.narrow(ctx, p.filter, nil)
	}
	if err != nil {
		return err
	}
	// That misses a new row with no stamp to be seen by, and a key that the instance sorts otherwise than the lake.
	for _, search := range []func() error{
		func() error { return p.narrow(ctx, p.filter, nil) },
		func() error { return p.sweepAll(ctx) },
	} {
		if count == p.expected() {
			return nil
		}
		// A count that has moved on says no more than that the table is in use.
		if still, err := p.countIsStill(ctx); !still {
			return err
		}
		if err := search(); err != nil {
			return err
		}
	}
	return nil
}

// expected is what the instance counts if the copy is exact.
func (p *pass) expected() int { return p.State.Rows() + p.State.Hidden() }

func (p *pass) countIsStill(ctx context.Context) (bool, error) {
	count, err := p.client.Count(ctx, p.settings.Name, p.filter)
	return err == nil && count == p.sample.Count, err
}

// youth is the creation times of the rows that arrive during the pass. Later ones are made up.
func (p *pass) youth() (from, to string) {
	return p.client.Literal(p.result.Began), p.client.Literal(p.result.Began.Add(24 * time.Hour))
}

func (p *pass) noteYoung(rows []record.Row) {
	from, to := p.youth()
	for _, row := range rows {
		if from <= row.Created && row.Created <= to {
			p.young[row.ID] = true
		}
	}
}

// narrow halves the ranges until it has those whose count is off, and sweeps them.
// uncounted are the stored rows that the query leaves out.
func (p *pass) narrow(ctx context.Context, query servicenow.Query, uncounted map[string]record.Version) error {
	expected := make([]int, len(p.State.Ranges))
	for i, r := range p.State.Ranges {
		expected[i] = r.Rows + r.Hidden
	}
	for id := range uncounted {
		expected[rangeOf(p.State.Ranges, id)]--
	}
	type part struct{ from, to, off int }
	var suspects []int
	for parts := []part{{to: len(expected)}}; len(parts) > 0; {
		err := p.inParallel(ctx, len(parts), func(ctx context.Context, i int) (err error) {
			parts[i].off, err = p.client.Count(ctx, p.settings.Name, query.Within(p.ledger.span(parts[i].from, parts[i].to)))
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
	return p.sweep(ctx, suspects, nil, nil)
}
