package live

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"nowlake/connector/config"
	"nowlake/connector/extract/probe"
	"nowlake/connector/record"
	"nowlake/connector/servicenow"
)

// errEnough ends a read without fault.
var errEnough = errors.New("enough rows have been read")

// browser reads rows as a run would store them, and stores nothing.
type browser struct {
	*probe.Probe
	// order is that of the rows. With none they come in any order, which is the key's if only some are wanted.
	order []servicenow.Sort
	// want is how many rows visit is likely to take. It gets one page at a time, until it returns errEnough.
	want  int
	visit func(servicenow.Page) error
}

func (b browser) read(ctx context.Context) error {
	// A run lets a listed column be unreadable. Here it would look empty.
	if err := b.Require(ctx, "the list of columns", b.Settings.Columns); err != nil || len(b.Sample.Rows) == 0 || b.want == 0 {
		return err
	}
	if len(b.order) > 0 {
		return b.readSorted(ctx)
	}
	return b.readByKey(ctx)
}

func (b browser) readByKey(ctx context.Context) error {
	read := b.WholeRows()
	if served, err := b.readOnePage(ctx, read); served || err != nil {
		return err
	}
	// Rows that have been passed on cannot be taken back, so the way to read is settled first.
	ranged, err := b.KeysRange(ctx)
	if err != nil {
		return err
	}
	if !ranged {
		return b.readByOffset(ctx, read)
	}
	scans := []servicenow.Scan{{Read: read, Expect: b.Sample.Count}}
	if b.want >= b.Sample.Count {
		if scans, err = b.Split(ctx, b.Filter, []record.Span{{}}); err != nil {
			return err
		}
	}
	_, err = b.Client.ScanAll(ctx, scans, func(_ int, step servicenow.Step) error { return b.visit(step.Page) })
	return err
}

// readOnePage serves a few rows with one small request, unless hidden ones leave it short.
func (b browser) readOnePage(ctx context.Context, read servicenow.Read) (served bool, err error) {
	if b.want >= min(read.Sizer.Size(), b.Sample.Count) {
		return false, nil
	}
	page, err := b.Client.Page(ctx, read, servicenow.Window{Limit: b.want, Ordered: len(b.order) == 0})
	if servicenow.CannotRange(err) {
		return false, nil
	}
	if err != nil || len(page.Rows) < b.want {
		return false, err
	}
	return true, b.visit(page)
}

func (b browser) readSorted(ctx context.Context) error {
	for _, sort := range b.order {
		if !config.IsColumnName(sort.Column) {
			return fmt.Errorf("the order names %q, which is no column's name", sort.Column)
		}
		if err := b.Require(ctx, "the order", []string{sort.Column}); err != nil {
			return err
		}
		if err := b.Client.CheckSorts(ctx, b.Settings.Name, sort.Column); err != nil {
			return err
		}
	}
	read := b.WholeRows().Where(b.Filter.Sorted(b.order))
	if served, err := b.readOnePage(ctx, read); served || err != nil {
		return err
	}
	return b.readByOffset(ctx, read)
}

// readByOffset fails if rows move meanwhile: one that comes twice has pushed another out.
func (b browser) readByOffset(ctx context.Context, read servicenow.Read) error {
	if min(b.want, b.Sample.Count) > probe.MaxUnranged {
		return fmt.Errorf("more than %d rows cannot be read in an order, or from a view; narrow the filter, or leave out the order", probe.MaxUnranged)
	}
	seen := map[string]bool{}
	_, err := b.Client.ScanByOffset(ctx, read, func(page servicenow.Page) error {
		if slices.ContainsFunc(page.Rows, func(row record.Row) bool { return seen[row.ID] }) {
			return servicenow.ErrUnsteady
		}
		for _, row := range page.Rows {
			seen[row.ID] = row.ID != ""
		}
		return b.visit(page)
	})
	if errors.Is(err, servicenow.ErrUnsteady) {
		return fmt.Errorf("%w, so the result is not whole: in an order, or from a view, they can be read only by offset; try again, or leave out the order", err)
	}
	return err
}
