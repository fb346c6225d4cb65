package extract

import (
	"context"
	"strings"

	"golang.org/x/sync/semaphore"

	"nowlake/connector/record"
	"nowlake/connector/servicenow"
)

// loader reads whole rows by key range.
type loader struct {
	*reader
	// turns is shared by the large loads of all tables.
	turns    *semaphore.Weighted
	progress func(read, total int)
}

// load reads what is left of a load, and saves its place with each batch. It reports
// whether one reply held the whole table, so that nothing can have changed meanwhile.
func (l loader) load(ctx context.Context, load *record.Load) (whole bool, err error) {
	state, query := l.State, l.Filter
	if len(load.Only) > 0 {
		query = query.And(strings.Join(load.Only, "ISNOTEMPTY^OR") + "ISNOTEMPTY")
	}
	wasEmpty := state.Rows() == 0
	scans, err := l.Split(ctx, query, load.Spans)
	if err != nil {
		return false, err
	}
	if len(scans) > l.Client.Connections() {
		if err := l.turns.Acquire(ctx, 1); err != nil {
			return false, err
		}
		defer l.turns.Release(1)
	}
	total, pages := 0, 0
	rest := make([]*record.Span, len(scans))
	for i := range scans {
		rest[i], total = &scans[i].Span, total+scans[i].Expect
	}
	err = l.storeScans(ctx, scans, wasEmpty, func(scan int, step servicenow.Step) {
		rest[scan] = &step.Rest
		if step.Last {
			rest[scan] = nil
		}
		load.Spans = nil
		for _, span := range rest {
			if span != nil {
				load.Spans = append(load.Spans, *span)
			}
		}
		if step.HasHidden {
			state.OweSweep() // only a sweep counts hidden rows exactly
		}
		pages++
		l.report(total)
	})
	if err != nil || len(load.Only) > 0 {
		return false, err
	}
	l.index.compared(load.Began)
	oneReply := pages == 1 && len(scans) == 1 && scans[0].Span == record.Span{}
	return wasEmpty && oneReply && state.Rows() == l.Sample.Count && l.isSmall() && !state.OwesSweep(), nil
}

// compareRanges reads some key ranges whole, to find edits that left no trace.
func (l loader) compareRanges(ctx context.Context, ranges []int) error {
	scans := make([]servicenow.Scan, len(ranges))
	for i, r := range ranges {
		scans[i] = servicenow.Scan{Read: l.WholeRows().Where(l.changeFilter()), Span: l.index.span(r, r+1)}
	}
	return l.storeScans(ctx, scans, false, func(scan int, step servicenow.Step) {
		if r := &l.State.Ranges[ranges[scan]]; step.Last {
			r.ComparedAt, r.Early = l.Now(), 0
		}
	})
}

// compareAll reads every row whole.
func (l loader) compareAll(ctx context.Context) error {
	scans, err := l.Split(ctx, l.changeFilter(), []record.Span{{}})
	if err == nil {
		err = l.storeScans(ctx, scans, false, func(int, servicenow.Step) { l.report(l.Sample.Count) })
	}
	if err == nil {
		l.index.compared(l.Now())
	}
	return err
}

func (l loader) report(total int) {
	if l.progress != nil {
		l.progress(l.rowsRead, total)
	}
}
