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

// rangeOf finds a key's range in the lake's order. The instance may sort
// punctuation otherwise, which costs a sweep some requests and loses nothing.
func rangeOf(ranges []record.Range, id string) int {
	key := strings.ToLower(id)
	return sort.Search(len(ranges)-1, func(i int) bool { return key <= ranges[i+1].After })
}

// span is the keys of the ranges from from up to, not including, to.
func (l *ledger) span(from, to int) record.Span {
	span := record.Span{After: l.state.Ranges[from].After}
	if to < len(l.state.Ranges) {
		span.UpTo = l.state.Ranges[to].After
	}
	return span
}

// spans joins neighbours among sorted ranges.
func (l *ledger) spans(ranges []int) (spans []record.Span) {
	for from := 0; from < len(ranges); {
		to := from + 1
		for to < len(ranges) && ranges[to] == ranges[to-1]+1 {
			to++
		}
		spans, from = append(spans, l.span(ranges[from], ranges[to-1]+1)), to
	}
	return spans
}

func (l *ledger) allRanges() []int {
	all := make([]int, len(l.state.Ranges))
	for i := range all {
		all[i] = i
	}
	return all
}

func tally(ranges []record.Range, version record.Version, sign int) {
	r := &ranges[rangeOf(ranges, version.ID)]
	r.Rows += sign
	r.Digest += uint64(sign) * version.Digest() // wraps around, so -1 takes it out again
}

// doubtHidden has the hidden rows counted again wherever the instance may sort a key. A
// row that appears may have been one of them, and a row that vanishes may now be.
func (l *ledger) doubtHidden(id string, vanished bool) {
	for i := range l.state.Ranges {
		if r := &l.state.Ranges[i]; (vanished || r.Hidden > 0) && !r.Unsure && !l.measured[i] {
			span := l.span(i, i+1)
			r.Unsure = !servicenow.Before(id, span.After) && (span.UpTo == "" || !servicenow.Before(span.UpTo, id))
		}
	}
}

// unsure lists the ranges in doubt that this pass has not yet counted.
func (l *ledger) unsure() []int {
	return slices.DeleteFunc(l.allRanges(), func(i int) bool { return !l.state.Ranges[i].Unsure || l.measured[i] })
}

// compared notes that every row has been read whole since a moment.
func (l *ledger) compared(since time.Time) {
	for i := range l.state.Ranges {
		l.state.Ranges[i].ComparedAt, l.state.Ranges[i].Early = since, 1000*i/len(l.state.Ranges)
	}
}

// recountIfStale sums up Bronze again after a run that stored rows and died before its state.
func (l *ledger) recountIfStale(ctx context.Context) error {
	if !l.state.Stale {
		return nil
	}
	for i := range l.state.Ranges {
		r := &l.state.Ranges[i]
		r.Rows, r.Digest, r.Unsure = 0, 0, r.Unsure || r.Hidden > 0
	}
	err := l.store.Each(ctx, func(version record.Version) { tally(l.state.Ranges, version, +1) })
	l.state.Stale, l.state.Window, l.rowsAtStart = false, 0, l.state.Rows()
	return err
}

// recutIfLopsided cuts the ranges anew when the table has outgrown them. A small table has just one.
func (l *ledger) recutIfLopsided(ctx context.Context) error {
	state := l.state
	size := max(l.limits.RangeRows, state.Rows()/maxRanges)
	lopsided := slices.ContainsFunc(state.Ranges, func(r record.Range) bool { return r.Rows > 4*size })
	if state.Rows() <= l.limits.SmallTable {
		size, lopsided = state.Rows()+1, len(state.Ranges) > 1
	}
	if !lopsided {
		return nil
	}
	if err := l.flush(ctx); err != nil {
		return err
	}
	ranges := []record.Range{{}}
	highest := ""
	err := l.store.Each(ctx, func(version record.Version) {
		key := strings.ToLower(version.ID)
		// Bounds that every collation orders alike make ranges that do not overlap on the instance.
		if last := ranges[len(ranges)-1]; last.Rows >= size && key > highest && servicenow.Quotable(highest) && servicenow.Before(last.After, highest) {
			ranges = append(ranges, record.Range{After: highest})
		}
		highest = max(highest, key)
		tally(ranges, version, +1)
	})
	if err != nil {
		return err
	}
	if state.Hidden() > 0 || slices.ContainsFunc(state.Ranges, func(r record.Range) bool { return r.Unsure }) {
		state.SweepNow() // hidden rows must be counted again for the new ranges
	}
	comparedAt := state.ComparedAt()
	state.Ranges, state.Sweep = ranges, nil
	clear(l.measured)
	l.compared(comparedAt)
	return nil
}
