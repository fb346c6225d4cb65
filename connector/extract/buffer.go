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

// buffer is the copy as a job sees it: the store, plus the changes not yet appended to it. It keeps the index in step with both.
type buffer struct {
	store  Store
	index  *index
	state  *record.State
	limits Limits
	// now is the instance's clock at the latest page.
	now time.Time
	// stored counts the changes that have been appended.
	stored map[record.Kind]int

	pending map[string]*entry
	// unflushed is pending, in order, less what a dry buffer has already reported.
	unflushed []*entry
	bytes     int
	oldest    time.Time

	rowsCameOrWent bool
	// lastCounted is the stamp up to which a new row may have been counted as hidden before.
	lastCounted string

	// observe sees each batch first. A dry buffer then stores nothing.
	observe func([]*entry) error
	dry     bool
}

// entry is a pending change, and the version in the store that it replaces.
type entry struct {
	change record.Change
	before *record.Version
}

func newBuffer(store Store, index *index, limits Limits, lastCounted string) *buffer {
	return &buffer{store: store, index: index, state: index.state, limits: limits, lastCounted: lastCounted, pending: map[string]*entry{}, stored: map[record.Kind]int{}}
}

// versions returns the live rows among ids, and all those of some sorted ranges.
func (b *buffer) versions(ctx context.Context, ids []string, ranges ...int) (map[string]record.Version, error) {
	inside := func(id string) bool {
		_, found := slices.BinarySearch(ranges, rangeOf(b.state.Ranges, id))
		return found
	}
	versions := map[string]record.Version{}
	others := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return b.pending[id] != nil || inside(id) })
	if len(others)+len(ranges) > 0 && b.state.Bronze.Rows > 0 {
		var err error
		if versions, err = b.store.Versions(ctx, others, b.index.spans(ranges)); err != nil {
			return nil, err
		}
	}
	for _, id := range ids {
		b.overlay(versions, id)
	}
	if len(ranges) > 0 {
		for id := range b.pending {
			if inside(id) {
				b.overlay(versions, id)
			}
		}
	}
	return versions, nil
}

func (b *buffer) overlay(versions map[string]record.Version, id string) {
	switch e := b.pending[id]; {
	case e == nil:
	case e.change.Kind == record.Delete:
		delete(versions, id)
	default:
		versions[id] = e.change.Version
	}
}

// put records the rows that differ from their version in stored.
func (b *buffer) put(rows []record.Row, stored map[string]record.Version) {
	for _, row := range rows {
		var current *record.Version
		if version, held := stored[row.ID]; held {
			current = &version
		}
		if b.record(record.Change{Row: row}, current) && len(stored) > len(rows)/2 {
			// Few rows of this page may be kept, and one would hold all of it in memory.
			b.pending[row.ID].change.Payload = bytes.Clone(row.Payload)
		}
	}
}

func (b *buffer) remove(ctx context.Context, removals []removal) error {
	for _, gone := range removals {
		change := record.Change{Kind: record.Delete, Reason: gone.reason}
		change.ID, change.Stamp = gone.stored.ID, gone.stamp
		if b.record(change, &gone.stored) && gone.reason == record.Gone {
			b.index.markUnsure(change.ID, true)
		}
		if err := b.flushIfDue(ctx); err != nil {
			return err
		}
	}
	return nil
}

// record notes a row's new state, given its current one, and reports whether they differ.
func (b *buffer) record(change record.Change, current *record.Version) bool {
	e := b.pending[change.ID]
	if e == nil {
		e = &entry{before: current}
	} else if e.change.Kind == record.Delete {
		current = nil
	} else {
		current = &e.change.Version
	}
	removed := change.Kind == record.Delete
	if removed && current == nil || !removed && current != nil && *current == change.Version {
		return false
	}
	b.rowsCameOrWent = b.rowsCameOrWent || removed || current == nil
	if current != nil {
		addVersion(b.state.Ranges, *current, -1)
	} else if change.Created <= b.lastCounted {
		b.index.markUnsure(change.ID, false)
	}
	if !removed {
		addVersion(b.state.Ranges, change.Version, +1)
		change.Kind = record.Update
		if e.before == nil {
			change.Kind = record.Insert
		}
	}
	if b.pending[change.ID] == nil {
		if len(b.unflushed) == 0 {
			b.oldest = time.Now()
		}
		b.pending[change.ID], b.unflushed = e, append(b.unflushed, e)
	}
	e.change, b.bytes = change, b.bytes+len(change.Payload)+rowOverhead
	b.state.Window = 0
	return true
}

func (b *buffer) flushIfDue(ctx context.Context) error {
	if b.bytes < b.limits.BatchBytes && (len(b.unflushed) == 0 || time.Since(b.oldest) < b.limits.BatchAge) {
		return nil
	}
	return b.flush(ctx)
}

// checkpoint stores the pending changes and then the state, from which a later run can go on.
func (b *buffer) checkpoint(ctx context.Context) error {
	if err := b.flush(ctx); err != nil || b.dry {
		return err
	}
	return b.store.Save(ctx, b.state)
}

// flush appends the pending changes to Bronze.
func (b *buffer) flush(ctx context.Context) error {
	// A row that came and went, or went and came, within one batch has not changed.
	entries := slices.DeleteFunc(b.unflushed, func(e *entry) bool {
		return e.before == nil && e.change.Kind == record.Delete || e.before != nil && *e.before == e.change.Version
	})
	b.unflushed, b.bytes = nil, 0
	if b.observe != nil && len(entries) > 0 {
		if err := b.observe(entries); err != nil {
			return err
		}
	}
	if b.dry {
		for _, e := range entries {
			e.change.Payload = nil
		}
		return nil
	}
	clear(b.pending)
	if len(entries) == 0 {
		return nil
	}
	changes := make([]record.Change, len(entries))
	for i, e := range entries {
		changes[i] = e.change
	}
	if err := b.store.Append(ctx, changes, b.now, b.state); err != nil {
		return err
	}
	for _, change := range changes {
		b.stored[change.Kind]++
	}
	return nil
}
