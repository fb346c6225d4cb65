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

// sweeper compares the keys and stamps of whole ranges with the copy. It finds the changes that no stamp shows.
type sweeper struct {
	*reader
	remover *remover
}

// sweepAll compares every key and stamp with the copy.
func (s sweeper) sweepAll(ctx context.Context) error {
	s.State.Sweep = nil
	return s.finish(ctx)
}

// finish is sweepAll, less the ranges that a recent run has got through. It
// misses what has changed there since, so the window must be read too.
func (s sweeper) finish(ctx context.Context) error {
	sweep := record.Sweep{Began: s.Now()}
	if earlier := s.State.Sweep; earlier != nil && !sweepDue(s.Settings, earlier.Began, s.Now()) {
		sweep = *earlier
	}
	saved := time.Now()
	err := s.sweep(ctx, s.index.allRanges()[sweep.Next:], sweep.Absent, func(next int, absent []string) error {
		if time.Since(saved) < s.limits.BatchAge || len(absent) > maxSavedAbsent {
			return nil
		}
		s.State.Sweep, saved = &record.Sweep{Began: sweep.Began, Next: next, Absent: absent}, time.Now()
		return s.buffer.checkpoint(ctx)
	})
	if err != nil {
		return err
	}
	// Too few rows may only mean that some were deleted meanwhile. But an instance
	// can also answer a condition that it will not run with none.
	if s.index.expected() < s.Sample.Count && s.Target.Incremental.IsEmpty() {
		visible, err := s.Client.FirstVisible(ctx, s.Settings.Name, s.Filter)
		if err == nil {
			err = s.remover.checkFound(ctx, visible.Rows)
		}
		if err != nil {
			return err
		}
	}
	s.State.SweptAt, s.State.Sweep = sweep.Began, nil
	return nil
}

// sweep compares the keys and stamps of some ranges with the copy, and mends what differs.
// absent are keys already found missing. between, if set, hears of the progress.
func (s sweeper) sweep(ctx context.Context, ranges []int, absent []string, between func(next int, absent []string) error) error {
	for len(ranges) > 0 {
		size, rows := 0, 0
		for ; size < len(ranges) && rows < s.limits.KeysAtOnce; size++ {
			rows += s.State.Ranges[ranges[size]].Rows
		}
		unserved, err := s.sweepTogether(ctx, ranges[:size])
		if err != nil {
			return err
		}
		absent, ranges = append(slices.Clip(absent), unserved...), ranges[size:]
		if between != nil && len(ranges) > 0 {
			if err := between(ranges[0], absent); err != nil {
				return err
			}
		}
	}
	return s.remover.removeByKey(ctx, absent)
}

// sweepTogether returns the keys that the copy has in these ranges and the instance did not serve.
func (s sweeper) sweepTogether(ctx context.Context, ranges []int) ([]string, error) {
	served, err := s.readKeys(ctx, ranges)
	if err != nil {
		return nil, err
	}
	bound := s.Client.Stamp(changesSince(s.State))
	// The lake is asked only about ranges whose digest is off.
	var differing []int
	var candidates []record.Version
	for i, r := range ranges {
		digest, trusted := uint64(0), true
		for _, version := range served[i] {
			digest += version.Digest()
			trusted = trusted && !s.mayHideEdit(version, bound)
		}
		if digest != s.State.Ranges[r].Digest || !trusted {
			differing, candidates = append(differing, r), append(candidates, served[i]...)
		}
	}
	stored, err := s.buffer.versions(ctx, idsOf(candidates), differing...)
	if err != nil {
		return nil, err
	}
	unserved := maps.Clone(stored)
	var stale []string
	for _, version := range candidates {
		delete(unserved, version.ID)
		if held, ok := stored[version.ID]; !ok || s.mayDiffer(version, held, bound) {
			stale = append(stale, version.ID)
		}
	}
	slices.Sort(stale)
	vanished, err := s.fetch(ctx, slices.Compact(stale), stored)
	return append(slices.Sorted(maps.Keys(unserved)), idsOf(vanished)...), err
}

// readKeys reads the keys and stamps of each range, and measures its hidden rows.
func (s sweeper) readKeys(ctx context.Context, ranges []int) ([][]record.Version, error) {
	scans := make([]servicenow.Scan, len(ranges))
	for i, r := range ranges {
		scans[i] = servicenow.Scan{Read: s.Versions(s.Filter), Span: s.index.span(r, r+1)}
		scans[i].Bulk = !s.isSmall()
		s.index.measured[r] = true
	}
	served := make([][]record.Version, len(ranges))
	tallies, err := s.scanAll(ctx, scans, func(i int, step servicenow.Step) error {
		for _, row := range step.Rows {
			served[i] = append(served[i], row.Version)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return served, s.Client.InParallel(ctx, len(ranges), func(ctx context.Context, i int) error {
		r, tally := &s.State.Ranges[ranges[i]], tallies[i]
		r.Hidden, r.Unsure = 0, false
		if !tally.HasHidden {
			return nil
		}
		// Hidden rows are the count less those served, if the count held for the whole scan.
		r.Hidden = max(0, tally.Count-tally.Served)
		if tally.Whole {
			return nil
		}
		count, err := s.Client.Count(ctx, s.Settings.Name, s.Filter.Within(scans[i].Span))
		r.Unsure = count != tally.Count
		return err
	})
}
