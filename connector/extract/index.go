package extract

import (
	"context"
	"slices"
	"sort"
	"strings"
	"time"

	"nowlake/connector/record"
	"nowlake/connector/servicenow"
)

// maxRanges keeps a table's state small, however many rows it has.
const maxRanges = 512

// index sums up the copy by key range, in State.Ranges: the live rows, a digest of their
// stamps, and how many more rows the instance counts than it serves.
type index struct {
	state                      *record.State
	rowsAtStart, hiddenAtStart int
	// measured are the ranges whose hidden rows this job has counted.
	measured map[int]bool
}

func newIndex(state *record.State) *index {
	if len(state.Ranges) == 0 {
		state.Ranges = []record.Range{{}}
	}
	return &index{state: state, rowsAtStart: state.Rows(), hiddenAtStart: state.Hidden(), measured: map[int]bool{}}
}

// expected is what the instance counts if the copy is exact.
func (x *index) expected() int { return x.state.Rows() + x.state.Hidden() }

// reset describes an empty copy that is known to be exact.
func (x *index) reset(hidden int, now time.Time) {
	x.state.Ranges, x.state.SweptAt, x.state.Sweep = []record.Range{{Hidden: hidden, ComparedAt: now}}, now, nil
}

// rangeOf finds a key's range in the lake's order. The instance may sort
// punctuation otherwise, which costs a sweep some requests and loses nothing.
func rangeOf(ranges []record.Range, id string) int {
	key := strings.ToLower(id)
	return sort.Search(len(ranges)-1, func(i int) bool { return key <= ranges[i+1].After })
}

// span is the keys of the ranges from from up to, not including, to.
func (x *index) span(from, to int) record.Span {
	span := record.Span{After: x.state.Ranges[from].After}
	if to < len(x.state.Ranges) {
		span.UpTo = x.state.Ranges[to].After
	}
	return span
}

// spans joins neighbours among sorted ranges.
func (x *index) spans(ranges []int) (spans []record.Span) {
	for from := 0; from < len(ranges); {
		to := from + 1
		for to < len(ranges) && ranges[to] == ranges[to-1]+1 {
			to++
		}
		spans, from = append(spans, x.span(ranges[from], ranges[to-1]+1)), to
	}
	return spans
}

func (x *index) allRanges() []int {
	all := make([]int, len(x.state.Ranges))
	for i := range all {
		all[i] = i
	}
	return all
}

// addVersion adds a version to its range, or with a sign of -1 takes it out.
func addVersion(ranges []record.Range, version record.Version, sign int) {
	r := &ranges[rangeOf(ranges, version.ID)]
	r.Rows += sign
	r.Digest += uint64(sign) * version.Digest() // wraps around, so -1 takes it out again
}

// markUnsure has the hidden rows counted again wherever the instance may sort a key. A
// row that appears may have been one of them, and a row that vanishes may now be.
func (x *index) markUnsure(id string, vanished bool) {
	for i := range x.state.Ranges {
		if r := &x.state.Ranges[i]; (vanished || r.Hidden > 0) && !r.Unsure && !x.measured[i] {
			span := x.span(i, i+1)
			r.Unsure = !servicenow.Before(id, span.After) && (span.UpTo == "" || !servicenow.Before(span.UpTo, id))
		}
	}
}

// unsure lists the ranges that are unsure, and that this job has not yet counted.
func (x *index) unsure() []int {
	return slices.DeleteFunc(x.allRanges(), func(i int) bool { return !x.state.Ranges[i].Unsure || x.measured[i] })
}

// compared notes that every row has been read whole since a moment.
func (x *index) compared(since time.Time) {
	for i := range x.state.Ranges {
		x.state.Ranges[i].ComparedAt, x.state.Ranges[i].Early = since, 1000*i/len(x.state.Ranges)
	}
}

// recountIfStale sums up Bronze again after a run that stored rows and died before its state.
func (x *index) recountIfStale(ctx context.Context, store Store) error {
	if !x.state.Stale {
		return nil
	}
	for i := range x.state.Ranges {
		r := &x.state.Ranges[i]
		r.Rows, r.Digest, r.Unsure = 0, 0, r.Unsure || r.Hidden > 0
	}
	err := store.Each(ctx, func(version record.Version) { addVersion(x.state.Ranges, version, +1) })
	x.state.Stale, x.state.Window, x.rowsAtStart = false, 0, x.state.Rows()
	return err
}

// needsRecut reports whether the table has outgrown its ranges, and how many rows each should have. A small table has one range.
func (x *index) needsRecut(limits Limits) (size int, due bool) {
	rows := x.state.Rows()
	if rows <= limits.SmallTable {
		return rows + 1, len(x.state.Ranges) > 1
	}
	size = max(limits.RangeRows, rows/maxRanges)
	return size, slices.ContainsFunc(x.state.Ranges, func(r record.Range) bool { return r.Rows > 4*size })
}

// recut cuts the ranges anew from what the store holds.
func (x *index) recut(ctx context.Context, store Store, size int) error {
	state := x.state
	ranges := []record.Range{{}}
	highest := ""
	err := store.Each(ctx, func(version record.Version) {
		key := strings.ToLower(version.ID)
		// Bounds that every collation orders alike make ranges that do not overlap on the instance.
		if last := ranges[len(ranges)-1]; last.Rows >= size && key > highest && servicenow.Quotable(highest) && servicenow.Before(last.After, highest) {
			ranges = append(ranges, record.Range{After: highest})
		}
		highest = max(highest, key)
		addVersion(ranges, version, +1)
	})
	if err != nil {
		return err
	}
	if state.Hidden() > 0 || slices.ContainsFunc(state.Ranges, func(r record.Range) bool { return r.Unsure }) {
		state.OweSweep() // hidden rows must be counted again for the new ranges
	}
	comparedAt := state.ComparedAt()
	state.Ranges, state.Sweep = ranges, nil
	clear(x.measured)
	x.compared(comparedAt)
	return nil
}
