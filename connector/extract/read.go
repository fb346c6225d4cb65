package extract

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"nowlake/connector/record"
	"nowlake/connector/servicenow"
)

// workers is twice the connections, so that none idles while a page is parsed or stored.
func (p *pass) workers() int { return 2 * p.client.Connections() }

// inParallel calls work for 0 to n-1, and stops at the first error.
func (p *pass) inParallel(ctx context.Context, n int, work func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(p.workers())
	for i := 0; i < n && ctx.Err() == nil; i++ {
		group.Go(func() error { return work(ctx, i) })
	}
	return group.Wait()
}

// scanAll runs scans in parallel and hands their pages to visit one at a time. Erased rows count as hidden.
func (p *pass) scanAll(ctx context.Context, scans []servicenow.Scan, visit func(scan int, step servicenow.Step) error) ([]servicenow.Tally, error) {
	tallies := make([]servicenow.Tally, len(scans))
	var turn sync.Mutex
	var failed error
	err := p.inParallel(ctx, len(scans), func(ctx context.Context, i int) (err error) {
		erased := 0
		tallies[i], err = p.client.Scan(ctx, scans[i], func(step servicenow.Step) error {
			turn.Lock()
			defer turn.Unlock()
			if failed == nil {
				erased += p.dropErased(&step.Page)
				step.Thinned = step.Thinned || erased > 0
				failed = visit(i, step)
			}
			return failed
		})
		tallies[i].Served -= erased
		tallies[i].Thinned = tallies[i].Thinned || erased > 0
		return err
	})
	if err == nil {
		err = ctx.Err() // scans that never started have not found their spans empty
	}
	return tallies, err
}

func (p *pass) dropErased(page *servicenow.Page) int {
	before := len(page.Rows)
	if len(p.source.Rules.Erasures) == 0 {
		return 0
	}
	if erased := p.policy(p.State).ErasedRecords(); len(erased) > 0 {
		page.Rows = slices.DeleteFunc(page.Rows, func(row record.Row) bool {
			_, found := slices.BinarySearch(erased, strings.ToLower(row.ID))
			return found
		})
	}
	return before - len(page.Rows)
}

// lookUp reads the rows that have these keys, and returns the keys that it did not find.
func (p *pass) lookUp(ctx context.Context, read servicenow.Read, ids []string, visit func(servicenow.Page) error) ([]string, error) {
	lookups := read.Query.Lookups(record.KeyColumn, ids, len(strings.Join(read.Columns, "%2C")))
	scans := make([]servicenow.Scan, len(lookups))
	for i, lookup := range lookups {
		scans[i].Read = read.Where(lookup.Query)
	}
	found := make(map[string]bool, len(ids))
	_, err := p.scanAll(ctx, scans, func(i int, step servicenow.Step) error {
		asked := lookups[i].Values
		var rows []record.Row
		for _, row := range step.Rows {
			// The instance ignores case, so a row whose key changed case answers for its old self too.
			if slices.Contains(asked, row.ID) {
				found[row.ID], rows = true, append(rows, row)
			} else if !lookups[i].Loose && !slices.ContainsFunc(asked, func(id string) bool { return strings.EqualFold(id, row.ID) }) {
				return fmt.Errorf("%w: it served %q unasked", servicenow.ErrNoRanges, row.ID)
			}
		}
		step.Rows = rows
		return visit(step.Page)
	})
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return found[id] }), err
}

// fewRows make a small request, which a poll must not have to queue behind a load for.
const fewRows = 100

// fetch stores the rows that have these keys and belong in the copy. stored must
// hold the copy's version of each. It returns the stored ones that it did not find.
func (p *pass) fetch(ctx context.Context, ids []string, stored map[string]record.Version) ([]record.Version, error) {
	read := p.wholeRows().Where(p.filter.Both(p.incremental))
	read.Bulk = len(ids) > fewRows
	missing, err := p.lookUp(ctx, read, ids, func(page servicenow.Page) error {
		if err := p.take(ctx, page); err != nil {
			return err
		}
		p.ledger.put(page.Rows, stored)
		return p.ledger.flushIfDue(ctx)
	})
	var absent []record.Version
	for _, id := range missing {
		if version, held := stored[id]; held {
			absent = append(absent, version)
		}
	}
	return absent, err
}

// take accounts for a page of whole rows that is about to be stored.
func (p *pass) take(ctx context.Context, page servicenow.Page) error {
	p.result.Read += len(page.Rows)
	p.ledger.now = page.Date
	p.noteYoung(page.Rows)
	return p.noticeColumns(ctx, page, false)
}

// byKey matches a row, and perhaps others if its key cannot be named.
func byKey(id string) servicenow.Query {
	return servicenow.Query{}.Lookups(record.KeyColumn, []string{id}, 0)[0].Query
}

func idsOf(versions []record.Version) []string {
	ids := make([]string, len(versions))
	for i, version := range versions {
		ids[i] = version.ID
	}
	return ids
}
