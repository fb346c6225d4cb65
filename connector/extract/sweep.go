package extract

import (
	"context"
	"maps"
	"slices"
	"time"

	"nowlake/connector/record"
	"nowlake/connector/servicenow"
)

// maxSavedAbsent bounds the keys that an unfinished sweep keeps in the state.
const maxSavedAbsent = 5000

// sweepAll compares every key and stamp with the copy.
func (p *pass) sweepAll(ctx context.Context) error {
	p.State.Sweep = nil
	return p.finishSweep(ctx)
}

// finishSweep is sweepAll, less the ranges that a recent run has got through. It
// misses what has changed there since, so it serves only beside followChanges.
func (p *pass) finishSweep(ctx context.Context) error {
	sweep := record.Sweep{Began: p.result.Began}
	if earlier := p.State.Sweep; earlier != nil && !p.sweepDue(earlier.Began, p.result.Began) {
		sweep = *earlier
	}
	saved := time.Now()
	err := p.sweep(ctx, p.ledger.allRanges()[sweep.Next:], sweep.Absent, func(next int, absent []string) error {
		if time.Since(saved) < p.limits.BatchAge || len(absent) > maxSavedAbsent {
			return nil
		}
		p.State.Sweep, saved = &record.Sweep{Began: sweep.Began, Next: next, Absent: absent}, time.Now()
		return p.ledger.checkpoint(ctx)
	})
	if err != nil {
		return err
	}
	// Too few rows may only mean that some were deleted meanwhile. But an instance
	// can also answer a condition that it will not run with none.
	if p.expected() < p.sample.Count && p.incremental.IsEmpty() {
		visible, err := p.firstVisible(ctx, p.filter)
		if err == nil {
			err = p.checkFound(ctx, visible.Rows)
		}
		if err != nil {
			return err
		}
	}
	p.State.SweptAt, p.State.Sweep = sweep.Began, nil
	return nil
}

// sweep compares the keys and stamps of some ranges with the copy, and mends what differs.
// absent are keys already found missing. between, if set, hears of the progress.
func (p *pass) sweep(ctx context.Context, ranges []int, absent []string, between func(next int, absent []string) error) error {
	for len(ranges) > 0 {
		size, rows := 0, 0
		for ; size < len(ranges) && rows < p.limits.KeysAtOnce; size++ {
			rows += p.State.Ranges[ranges[size]].Rows
		}
		unserved, err := p.sweepTogether(ctx, ranges[:size])
		if err != nil {
			return err
		}
		if absent, ranges = append(slices.Clip(absent), unserved...), ranges[size:]; between != nil && len(ranges) > 0 {
			if err := between(ranges[0], absent); err != nil {
				return err
			}
		}
	}
	return p.removeByKey(ctx, absent)
}

// sweepTogether returns the keys that the copy has in these ranges and the instance did not serve.
func (p *pass) sweepTogether(ctx context.Context, ranges []int) ([]string, error) {
	served, err := p.readKeys(ctx, ranges)
	if err != nil {
		return nil, err
	}
	bound := p.client.Stamp(p.State.Watermark)
	if load := p.State.Load; load != nil && len(load.Only) == 0 {
		bound = p.client.Stamp(load.Began.Add(-Overlap))
	}
	// The lake is asked only about ranges whose digest is off.
	var differing []int
	var candidates []record.Version
	for i, r := range ranges {
		digest, settled := uint64(0), true
		for _, version := range served[i] {
			digest += version.Digest()
			settled = settled && !p.unsettled(version, bound)
		}
		if digest != p.State.Ranges[r].Digest || !settled {
			differing, candidates = append(differing, r), append(candidates, served[i]...)
		}
	}
	stored, err := p.ledger.versions(ctx, idsOf(candidates), differing...)
	if err != nil {
		return nil, err
	}
	unserved := maps.Clone(stored)
	var stale []string
	for _, version := range candidates {
		delete(unserved, version.ID)
		if held, ok := stored[version.ID]; !ok || p.differs(version, held, bound) {
			stale = append(stale, version.ID)
		}
	}
	slices.Sort(stale)
	vanished, err := p.fetch(ctx, slices.Compact(stale), stored)
	return append(slices.Sorted(maps.Keys(unserved)), idsOf(vanished)...), err
}

// readKeys reads the keys and stamps of each range, and measures its hidden rows.
func (p *pass) readKeys(ctx context.Context, ranges []int) ([][]record.Version, error) {
	scans := make([]servicenow.Scan, len(ranges))
	for i, r := range ranges {
		scans[i] = servicenow.Scan{Read: p.keys().Where(p.filter), Span: p.ledger.span(r, r+1)}
		scans[i].Bulk = !p.small()
	}
	for _, r := range ranges {
		p.ledger.measured[r] = true
	}
	served := make([][]record.Version, len(ranges))
	tallies, err := p.scanAll(ctx, scans, func(i int, step servicenow.Step) error {
		for _, row := range step.Rows {
			served[i] = append(served[i], row.Version)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return served, p.inParallel(ctx, len(ranges), func(ctx context.Context, i int) error {
		r, tally := &p.State.Ranges[ranges[i]], tallies[i]
		if r.Hidden, r.Unsure = 0, false; !tally.Thinned {
			return nil
		}
		// Hidden rows are the count less those served, if the count held for the whole scan.
		if r.Hidden = max(0, tally.Count-tally.Served); tally.Whole {
			return nil
		}
		count, err := p.client.Count(ctx, p.settings.Name, p.filter.Within(scans[i].Span))
		r.Unsure = count != tally.Count
		return err
	})
}
