package servicenow

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"nowlake/connector/record"
)

// Scan is a walk over one span of keys, in the instance's order. Every read of
// more than a page is one: it loses nothing to hidden rows or to changes meanwhile.
type Scan struct {
	Read
	Span record.Span
	// Expect is about how many rows there are, if that is known. It saves counting them on every page.
	Expect int
	// Taper, if set, shrinks the last pages toward this size, so that parallel scans end together.
	Taper int
}

// Step is one page of a scan.
type Step struct {
	Page
	// Rest is what is left to read, unless Last.
	Rest record.Span
	Last bool
	// HasHidden is set once a page has had fewer rows than it should: some are hidden.
	HasHidden bool
}

// Tally sums up a scan.
type Tally struct {
	// Count is the first page's, if it had one.
	Count     int
	Served    int
	HasHidden bool
	// Whole is set if the first page reached the end, so that Count and Served are of one moment.
	Whole bool
}

// Scan calls visit for each page, in order.
func (c *Client) Scan(ctx context.Context, scan Scan, visit func(Step) error) (Tally, error) {
	if scan.Sizer == nil {
		scan.Sizer = NewSizer(NarrowPage)
	}
	walk := walk{Scan: scan, previousCount: -1}
	for {
		window := walk.window()
		page, err := c.Page(ctx, scan.Where(scan.Query.Within(walk.Span)), window)
		if err == nil {
			err = checkPage(page, walk.Span)
		}
		if err != nil {
			return walk.tally, err
		}
		step := walk.advance(page)
		step.HasHidden = walk.tally.HasHidden
		if err := visit(step); err != nil || step.Last {
			return walk.tally, err
		}
	}
}

// Within narrows a query to a span of keys.
func (q Query) Within(span record.Span) Query {
	if span.After != "" {
		q = q.And(record.KeyColumn + ">" + span.After)
	}
	if span.UpTo != "" {
		q = q.And(record.KeyColumn + "<=" + span.UpTo)
	}
	return q
}

// walk is a scan's position: a key, and an offset past it where no key can be had.
type walk struct {
	Scan
	offset        int
	previousCount int
	// past holds the rows already served beyond the key: those whose ids a query cannot name.
	past  map[string]bool
	pages int
	tally Tally
}

func (w *walk) window() Window {
	limit := w.Sizer.Size()
	if w.Taper > 0 && w.Expect > 0 {
		if tapered := max(w.Taper, w.Expect*2/3); w.Expect < 3*w.Taper {
			limit = min(limit, 4*w.Taper) // the last page, with room to spare
		} else {
			limit = min(limit, tapered)
		}
	}
	return Window{Limit: limit, Offset: w.offset, Ordered: true, Count: w.Expect <= limit}
}

func (w *walk) advance(page Page) Step {
	counted := page.Count >= 0
	reach := w.offset + page.Limit
	due := page.Limit
	if counted {
		due = min(due, page.Count-w.offset)
		w.Expect = page.Count
	}
	if w.pages++; w.pages == 1 {
		w.tally.Count, w.tally.Whole = page.Count, counted && page.Count <= reach
	}
	full := len(page.Rows) == due
	w.tally.HasHidden = w.tally.HasHidden || len(page.Rows) < due && (counted || len(page.Rows) > 0)

	// Rows that vanished before the offset have moved unread ones into their place.
	slipped := 0
	if w.offset > 0 && counted {
		slipped = max(0, w.previousCount-page.Count)
	}
	w.previousCount = page.Count
	if slipped > 0 {
		w.offset = max(0, w.offset-slipped)
		page.Rows = nil
		return Step{Page: page, Rest: w.Span}
	}

	key := lastQuotable(page.Rows)
	served := page.Rows
	if len(w.past) > 0 {
		page.Rows = slices.DeleteFunc(slices.Clone(served), func(row record.Row) bool { return w.past[row.ID] })
	}
	w.tally.Served += len(page.Rows)
	// Only the count, or the span's last key, ends a scan. Where rows are missing, one more page shows that they are hidden, not cut off.
	atBound := key >= 0 && strings.EqualFold(served[key].ID, w.Span.UpTo)
	if counted && page.Count <= reach && (full || len(page.Rows) == 0) || atBound {
		return Step{Page: page, Last: true}
	}

	for _, row := range served[key+1:] {
		if w.past == nil {
			w.past = map[string]bool{}
		}
		w.past[row.ID] = true
	}
	switch {
	case key >= 0:
		w.Span.After, w.offset = served[key].ID, 0
		if w.Expect -= reach; len(served) < page.Limit && !counted {
			w.Expect = 0 // this may be the end
		}
	case counted && page.Count > reach:
		w.offset, w.Expect = reach-page.Limit/10, 0
	default:
		w.Expect = 0
	}
	return Step{Page: page, Rest: w.Span}
}

func lastQuotable(rows []record.Row) int {
	for i, row := range slices.Backward(rows) {
		if Quotable(row.ID) {
			return i
		}
	}
	return -1
}

// checkPage catches an instance that dropped the bounds or the order, which it does without a word.
func checkPage(page Page, span record.Span) error {
	previous := span.After
	for _, row := range page.Rows {
		if row.ID == "" {
			return fmt.Errorf("%w: it serves a row with no sys_id", ErrNoRanges)
		}
		inOrder := previous == "" || !strings.EqualFold(row.ID, previous) && !Before(row.ID, previous) || len(page.Rows) == page.Count
		outside := span.After != "" && (strings.EqualFold(row.ID, span.After) || Before(row.ID, span.After)) || span.UpTo != "" && Before(span.UpTo, row.ID)
		if !inOrder || outside {
			return fmt.Errorf("%w: it served %q out of turn", ErrNoRanges, row.ID)
		}
		previous = row.ID
	}
	return nil
}

// Before reports whether every collation puts key a before key b. Only the
// instance knows where it sorts punctuation, so then neither is before the other.
func Before(a, b string) bool {
	for i := range min(len(a), len(b)) {
		if x, y := fold(a[i]), fold(b[i]); x != y {
			return isPlain(x) && isPlain(y) && x < y
		}
	}
	return len(a) < len(b) && isPlain(fold(b[len(a)]))
}

func fold(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}

func isPlain(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' }

// ErrUnsteady means that rows came or went while they were read by offset.
var ErrUnsteady = errors.New("rows moved between pages")

// ScanByOffset reads a table whose keys cannot be ranged. It fails with
// ErrUnsteady if it can tell that rows moved; the caller must still read twice to be sure.
func (c *Client) ScanByOffset(ctx context.Context, read Read, visit func(Page) error) (Tally, error) {
	if read.Sizer == nil {
		read.Sizer = NewSizer(NarrowPage)
	}
	var tally Tally
	for offset := 0; offset == 0 || offset < tally.Count; {
		page, err := c.Page(ctx, read, Window{Limit: read.Sizer.Size(), Offset: offset, Count: true})
		if err != nil {
			return tally, err
		}
		if offset == 0 {
			tally.Count, tally.Whole = page.Count, page.Count <= page.Limit
		} else if page.Count != tally.Count {
			return tally, ErrUnsteady
		}
		tally.Served += len(page.Rows)
		offset += page.Limit
		if err := visit(page); err != nil {
			return tally, err
		}
	}
	tally.HasHidden = tally.Served < tally.Count
	return tally, nil
}

// CannotRange reports whether err is the instance forbidding or ignoring a range or an order.
// The caller must know that the table itself is readable.
func CannotRange(err error) bool {
	return errors.Is(err, ErrNoRanges) || Status(err) == http.StatusForbidden
}

// Records reads a small table's matching rows as text by column.
func (c *Client) Records(ctx context.Context, table string, query Query, columns ...string) ([]map[string]string, error) {
	read := Read{Table: table, Query: query, Columns: append([]string{record.KeyColumn}, columns...)}
	var records []map[string]string
	collect := func(page Page) error {
		for _, row := range page.Rows {
			values, err := record.Values(row.Payload)
			if err != nil {
				return err
			}
			records = append(records, values)
		}
		return nil
	}
	_, err := c.Scan(ctx, Scan{Read: read}, func(step Step) error { return collect(step.Page) })
	if CannotRange(err) {
		records = nil
		_, err = c.ScanByOffset(ctx, read, collect)
	}
	return records, err
}
