package servicenow

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"nowlake/connector/record"
)

// taperValues is the size that a split read's last pages shrink to: about half a second of an instance's time.
const taperValues = 8000

// workers is twice the connections, so that none is idle while a page is parsed or stored.
func (c *Client) workers() int { return 2 * c.Connections() }

// InParallel calls work for 0 to n-1, and stops at the first error. If it returns nil, every call was made.
func (c *Client) InParallel(parent context.Context, n int, work func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(parent)
	group.SetLimit(c.workers())
	for i := 0; i < n && ctx.Err() == nil; i++ {
		group.Go(func() error { return work(ctx, i) })
	}
	return cmp.Or(group.Wait(), parent.Err())
}

// ScanAll runs scans in parallel, and hands their pages to visit one at a time.
func (c *Client) ScanAll(ctx context.Context, scans []Scan, visit func(scan int, step Step) error) ([]Tally, error) {
	tallies := make([]Tally, len(scans))
	var turn sync.Mutex
	var failed error
	return tallies, c.InParallel(ctx, len(scans), func(ctx context.Context, i int) (err error) {
		tallies[i], err = c.Scan(ctx, scans[i], func(step Step) error {
			turn.Lock()
			defer turn.Unlock()
			if failed == nil {
				failed = visit(i, step)
			}
			return failed
		})
		return err
	})
}

// Size is what is known of a read before it is split.
type Size struct {
	// Rows is the count of the whole read, or -1 if it is not known.
	Rows, Columns, PageRows int
}

// Split cuts spans into scans of equal length, enough to fill the connections. The
// instance itself names the keys to cut at, so it does not matter how they are spread.
func (c *Client) Split(ctx context.Context, read Read, spans []record.Span, size Size) ([]Scan, error) {
	counts := make([]int, len(spans))
	err := c.InParallel(ctx, len(spans), func(ctx context.Context, i int) (err error) {
		counts[i] = size.Rows
		if size.Rows < 0 || spans[i] != (record.Span{}) {
			counts[i], err = c.Count(ctx, read.Table, read.Query.Within(spans[i]))
		}
		return err
	})
	total := 0
	for _, count := range counts {
		total += count
	}
	taper := max(10, taperValues/max(1, size.Columns))
	share := max(4*min(taper, size.PageRows), total/c.workers())
	var scans []Scan
	for i := 0; i < len(spans) && err == nil; i++ {
		var cuts []string
		cuts, err = c.cuts(ctx, read.Table, read.Query.Within(spans[i]), counts[i], counts[i]/share)
		bounds := slices.Concat([]string{spans[i].After}, cuts, []string{spans[i].UpTo})
		for j := range len(cuts) + 1 {
			scan := Scan{Read: read, Span: record.Span{After: bounds[j], UpTo: bounds[j+1]}, Expect: counts[i] / (len(cuts) + 1)}
			if total >= 2*share {
				scan.Taper = taper
			}
			scans = append(scans, scan)
		}
	}
	return scans, err
}

// cuts finds up to parts-1 keys that divide a query's rows evenly. Rows may
// move between the requests, so a key counts only if it surely follows the last.
func (c *Client) cuts(ctx context.Context, table string, query Query, count, parts int) ([]string, error) {
	found := make([]string, max(0, parts-1))
	err := c.InParallel(ctx, len(found), func(ctx context.Context, i int) error {
		page, err := c.Page(ctx, Keys(table, query), Window{Limit: 10, Offset: (i+1)*count/parts - 1, Ordered: true})
		if j := slices.IndexFunc(page.Rows, func(row record.Row) bool { return Quotable(row.ID) }); j >= 0 {
			found[i] = page.Rows[j].ID
		}
		return err
	})
	var cuts []string
	for _, key := range found {
		if key != "" && (len(cuts) == 0 || Before(cuts[len(cuts)-1], key)) {
			cuts = append(cuts, key)
		}
	}
	return cuts, err
}
