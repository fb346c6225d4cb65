package extract

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"nowlake/connector/record"
	"nowlake/connector/servicenow"
)

const (
	// taperValues is the size that a load's last pages shrink to: about half a second of an instance's time.
	taperValues = 8000
	// saveGrace is how long a stopped load may take to store what it has read.
	saveGrace = 20 * time.Second
)

// startLoad asks for every row to be read, or only those with a value in some new columns.
func (p *pass) startLoad(only []string) {
	if p.State.Load != nil {
		only = nil // whatever the unfinished one was for, all rows cover it
	}
	p.State.Load = &record.Load{Began: p.result.Began, Only: only, Spans: []record.Span{{}}}
	if p.State.Rows() == 0 && only == nil {
		p.State.SweptAt = p.result.Began // with nothing stored, nothing can be absent
		p.State.Ranges, p.State.Sweep = []record.Range{{}}, nil
	} else if only == nil {
		p.State.SweepNow()
	}
}

// load reads what is left of State.Load, saving its place with each batch. It is
// complete if one reply held the whole table, so that there is nothing to catch up on.
func (p *pass) load(ctx context.Context) (complete bool, err error) {
	load := p.State.Load
	query := p.filter
	if len(load.Only) > 0 {
		query = query.And(strings.Join(load.Only, "ISNOTEMPTY^OR") + "ISNOTEMPTY")
	}
	wasEmpty := p.State.Rows() == 0
	scans, err := p.split(ctx, query, load.Spans)
	if err != nil {
		return false, err
	}
	if len(scans) > p.client.Connections() {
		if err := p.source.loads.Acquire(ctx, 1); err != nil {
			return false, err
		}
		defer p.source.loads.Release(1)
	}
	total := 0
	rest := make([]*record.Span, len(scans))
	for i := range scans {
		rest[i], total = &scans[i].Span, total+scans[i].Expect
	}
	pages := 0
	err = p.readRows(ctx, scans, wasEmpty, func(scan int, step servicenow.Step) {
		if rest[scan] = &step.Rest; step.Last {
			rest[scan] = nil
		}
		load.Spans = nil
		for _, span := range rest {
			if span != nil {
				load.Spans = append(load.Spans, *span)
			}
		}
		if step.Thinned {
			p.State.SweepNow() // only a sweep counts hidden rows exactly
		}
		if pages++; p.Progress != nil {
			p.Progress(p.result.Read, total)
		}
	})
	if err != nil {
		return false, err
	}
	if len(load.Only) == 0 {
		p.ledger.compared(load.Began)
	}
	complete = wasEmpty && pages == 1 && len(scans) == 1 && scans[0].Span == record.Span{} &&
		len(load.Only) == 0 && p.State.Rows() == p.sample.Count && p.small() && !p.State.SweptAt.IsZero()
	if complete {
		p.startPolling()
	}
	return complete, nil
}

// split cuts spans into scans of equal length, enough to fill the connections. The
// instance itself names the keys to cut at, so it does not matter how they are spread.
func (p *pass) split(ctx context.Context, query servicenow.Query, spans []record.Span) ([]servicenow.Scan, error) {
	counts := make([]int, len(spans))
	err := p.inParallel(ctx, len(spans), func(ctx context.Context, i int) (err error) {
		counts[i] = p.sample.Count
		if within := query.Within(spans[i]); within.String() != p.filter.String() {
			counts[i], err = p.client.Count(ctx, p.settings.Name, within)
		}
		return err
	})
	total := 0
	for _, count := range counts {
		total += count
	}
	taper := max(10, taperValues/max(1, len(p.sample.Columns)))
	share := max(4*min(taper, p.settings.PageSize), total/p.workers())
	var scans []servicenow.Scan
	for i := 0; i < len(spans) && err == nil; i++ {
		var cuts []string
		cuts, err = p.cuts(ctx, query.Within(spans[i]), counts[i], counts[i]/share)
		bounds := slices.Concat([]string{spans[i].After}, cuts, []string{spans[i].UpTo})
		for j := range len(cuts) + 1 {
			scan := servicenow.Scan{Read: p.wholeRows().Where(query), Span: record.Span{After: bounds[j], UpTo: bounds[j+1]}}
			if scan.Expect = counts[i] / (len(cuts) + 1); total >= 2*share {
				scan.Taper = taper
			}
			scans = append(scans, scan)
		}
	}
	return scans, err
}

// cuts finds up to parts-1 keys that divide a query's rows evenly. Rows may
// move between the requests, so a key counts only if it surely follows the last.
func (p *pass) cuts(ctx context.Context, query servicenow.Query, count, parts int) ([]string, error) {
	found := make([]string, max(0, parts-1))
	err := p.inParallel(ctx, len(found), func(ctx context.Context, i int) error {
		read := servicenow.Read{Table: p.settings.Name, Query: query, Columns: []string{record.KeyColumn}}
		page, err := p.client.Page(ctx, read, servicenow.Window{Limit: 10, Offset: (i+1)*count/parts - 1, Ordered: true})
		if j := slices.IndexFunc(page.Rows, func(row record.Row) bool { return servicenow.Quotable(row.ID) }); j >= 0 {
			found[i] = page.Rows[j].ID
		}
		return err
	})
	var cuts []string
	for _, key := range found {
		if key != "" && (len(cuts) == 0 || servicenow.Before(cuts[len(cuts)-1], key)) {
			cuts = append(cuts, key)
		}
	}
	return cuts, err
}

// readRows stores the whole rows of scans. advance notes a page's progress in the
// state, which is saved only once the page is stored. allNew spares the look-ups.
func (p *pass) readRows(ctx context.Context, scans []servicenow.Scan, allNew bool, advance func(scan int, step servicenow.Step)) error {
	batch := p.ledger.newBatch(allNew)
	// A page that has been read is stored even if the run is being stopped.
	storing, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(saveGrace, cancel) })()
	var storeFailed error
	_, err := p.scanAll(ctx, scans, func(scan int, step servicenow.Step) error {
		if err := p.take(ctx, step.Page); err != nil {
			return err
		}
		advance(scan, step)
		if batch.add(step.Rows); batch.due() {
			storeFailed = batch.checkpoint(storing)
		}
		return storeFailed
	})
	switch {
	case err == nil:
		return batch.put(ctx)
	case storeFailed == nil && len(batch.rows) > 0 && !servicenow.CannotRange(err):
		return errors.Join(err, batch.checkpoint(storing))
	}
	return err
}
