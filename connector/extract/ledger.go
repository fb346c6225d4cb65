package extract

import (
	"bytes"
	"context"
	"slices"
	"time"

	"nowlake/connector/record"
)

// rowOverhead is about the bytes that a pending row takes besides its payload.
const rowOverhead = 300

// ledger is the copy as a pass sees it: the store, plus the changes not yet
// appended to it. It keeps State.Ranges in step with both.
type ledger struct {
	store  Store
	state  *record.State
	limits Limits
	result *Result
	// now is the instance's clock at the latest page.
	now time.Time

	pending map[string]*entry
	// unflushed is pending, in order, less what a dry ledger has already reported.
	unflushed []*entry
	bytes     int
	oldest    time.Time

	rowsAtStart, hiddenAtStart int
	// moved says that a row has come or gone.
	moved bool
	// lastCounted is the stamp up to which a new row may have been counted as hidden before.
	lastCounted string
	// measured are the ranges whose hidden rows this pass has counted.
	measured map[int]bool

	// observe sees each batch first. A dry ledger then stores nothing.
	observe func([]*entry) error
	dry     bool
}

// entry is a pending change, and the version in the store that it replaces.
type entry struct {
	change record.Change
	before *record.Version
}

func newLedger(request Request, limits Limits, result *Result) *ledger {
	return &ledger{
		store: request.Store, state: request.State, limits: limits, result: result, pending: map[string]*entry{}, measured: map[int]bool{},
		rowsAtStart: request.State.Rows(), hiddenAtStart: request.State.Hidden(),
	}
}

// versions returns the live rows among ids, and all those of some sorted ranges.
func (l *ledger) versions(ctx context.Context, ids []string, ranges ...int) (map[string]record.Version, error) {
	inside := func(id string) bool {
		_, found := slices.BinarySearch(ranges, rangeOf(l.state.Ranges, id))
		return found
	}
	versions := map[string]record.Version{}
	others := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return l.pending[id] != nil || inside(id) })
	if len(others)+len(ranges) > 0 && l.state.Bronze.Rows > 0 {
		var err error
		if versions, err = l.store.Versions(ctx, others, l.spans(ranges)); err != nil {
			return nil, err
		}
	}
	for _, id := range ids {
		l.overlay(versions, id)
	}
	if len(ranges) > 0 {
		for id := range l.pending {
			if inside(id) {
				l.overlay(versions, id)
			}
		}
	}
	return versions, nil
}

func (l *ledger) overlay(versions map[string]record.Version, id string) {
	switch e := l.pending[id]; {
	case e == nil:
	case e.change.Kind == record.Delete:
		delete(versions, id)
	default:
		versions[id] = e.change.Version
	}
}

// put records the rows that differ from their version in stored.
func (l *ledger) put(rows []record.Row, stored map[string]record.Version) {
	for _, row := range rows {
		var current *record.Version
		if version, held := stored[row.ID]; held {
			current = &version
		}
		if l.record(record.Change{Row: row}, current) && len(stored) > len(rows)/2 {
			// Few rows of this page may be kept, and one would hold all of it in memory.
			l.pending[row.ID].change.Payload = bytes.Clone(row.Payload)
		}
	}
}

func (l *ledger) remove(ctx context.Context, removals []removal) error {
	for _, gone := range removals {
		change := record.Change{Kind: record.Delete, Reason: gone.reason}
		change.ID, change.Stamp = gone.stored.ID, gone.stamp
		if l.record(change, &gone.stored) && gone.reason == record.Gone {
			l.doubtHidden(change.ID, true)
		}
		if err := l.flushIfDue(ctx); err != nil {
			return err
		}
	}
	return nil
}

// record notes a row's new state, given its current one, and reports whether they differ.
func (l *ledger) record(change record.Change, current *record.Version) bool {
	e := l.pending[change.ID]
	if e == nil {
		e = &entry{before: current}
	} else if current = &e.change.Version; e.change.Kind == record.Delete {
		current = nil
	}
	removed := change.Kind == record.Delete
	if removed && current == nil || !removed && current != nil && *current == change.Version {
		return false
	}
	l.moved = l.moved || removed || current == nil
	if current != nil {
		tally(l.state.Ranges, *current, -1)
	} else if change.Created <= l.lastCounted {
		l.doubtHidden(change.ID, false)
	}
	if !removed {
		tally(l.state.Ranges, change.Version, +1)
		if change.Kind = record.Update; e.before == nil {
			change.Kind = record.Insert
		}
	}
	if l.pending[change.ID] == nil {
		if l.pending[change.ID] = e; len(l.unflushed) == 0 {
			l.oldest = time.Now()
		}
		l.unflushed = append(l.unflushed, e)
	}
	e.change, l.bytes = change, l.bytes+len(change.Payload)+rowOverhead
	l.state.Window = 0
	return true
}

func (l *ledger) flushIfDue(ctx context.Context) error {
	if l.bytes < l.limits.BatchBytes && (len(l.unflushed) == 0 || time.Since(l.oldest) < l.limits.BatchAge) {
		return nil
	}
	return l.flush(ctx)
}

// checkpoint stores the pending changes and then the state, from which a later run can go on.
func (l *ledger) checkpoint(ctx context.Context) error {
	if err := l.flush(ctx); err != nil || l.dry {
		return err
	}
	return l.store.Save(ctx, l.state)
}

// flush appends the pending changes to Bronze.
func (l *ledger) flush(ctx context.Context) error {
	// A row that came and went, or went and came, within one batch has not changed.
	entries := slices.DeleteFunc(l.unflushed, func(e *entry) bool {
		return e.before == nil && e.change.Kind == record.Delete || e.before != nil && *e.before == e.change.Version
	})
	l.unflushed, l.bytes = nil, 0
	if l.observe != nil && len(entries) > 0 {
		if err := l.observe(entries); err != nil {
			return err
		}
	}
	if l.dry {
		for _, e := range entries {
			e.change.Payload = nil
		}
		return nil
	}
	clear(l.pending)
	if len(entries) == 0 {
		return nil
	}
	changes := make([]record.Change, len(entries))
	kinds := map[record.Kind]int{}
	for i, e := range entries {
		changes[i] = e.change
		kinds[e.change.Kind]++
	}
	now := l.result.Began
	if l.now.After(now) {
		now = l.now
	}
	if err := l.store.Append(ctx, changes, now, l.state); err != nil {
		return err
	}
	l.result.Inserted += kinds[record.Insert]
	l.result.Updated += kinds[record.Update]
	l.result.Removed += kinds[record.Delete]
	return nil
}
