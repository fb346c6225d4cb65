package extract

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"nowlake/connector/config"
	"nowlake/connector/policy"
	"nowlake/connector/record"
	"nowlake/connector/servicenow"
)

// Outline is a table as the dictionary and a few of its rows show it.
type Outline struct {
	// Rows counts those that match the filter, hidden ones included.
	Rows int
	// Columns are all that are known, by name. Withheld names those of them that are never read.
	Columns  []record.Column
	Withheld []string
}

func (p *pass) outline() Outline {
	outline, rule := Outline{Rows: p.sample.Count, Columns: slices.Clone(p.State.Schema.Columns)}, p.policy(p.State).Rule
	slices.SortFunc(outline.Columns, func(a, b record.Column) int { return strings.Compare(a.Name, b.Name) })
	for _, name := range slices.Concat(p.columnNames(), p.settings.Columns) {
		if rule(name).Drop {
			outline.Withheld = append(outline.Withheld, name)
		}
	}
	return outline
}

// Describe outlines a table, with or without a dictionary, whatever the settings say of it.
func Describe(ctx context.Context, client *servicenow.Client, dictionary *servicenow.Dictionary, name string) (outline Outline, err error) {
	t, err := NewSource(client, policy.NewRules(nil)).Table(config.Table{Name: name, As: name, PageSize: 1})
	if err != nil {
		return outline, err
	}
	_, err = t.look(ctx, &record.State{}, dictionary, func(p *pass, ctx context.Context) error {
		err := p.prepare(ctx)
		outline = p.outline()
		return err
	})
	return outline, err
}

// Browse is a read of a table's rows that stores nothing.
type Browse struct {
	// Order is that of the rows. With none they come in any order, which is the key's if only some are wanted.
	Order []servicenow.Sort
	// Want is how many rows Visit is likely to take.
	Want int
	// Begin is called once the table has been looked at. Visit then gets one page at a time, until it returns ErrEnough.
	Begin func(Outline) error
	Visit func(servicenow.Page) error
}

// ErrEnough ends a Browse without fault.
var ErrEnough = errors.New("enough rows have been read")

// Browse reads rows as a run would store them, after the same checks. It returns what the user should know.
func (t *Table) Browse(ctx context.Context, dictionary *servicenow.Dictionary, browse Browse) ([]string, error) {
	result, err := t.look(ctx, &record.State{}, dictionary, func(p *pass, ctx context.Context) error {
		if err := p.prepare(ctx); err != nil {
			return err
		}
		outline := p.outline()
		if err := browse.Begin(outline); err != nil {
			return err
		}
		// A run lets a listed column be unreadable. Here it would pass for empty.
		if err := p.requireColumns(ctx, "the list of columns", p.settings.Columns); err != nil || len(p.sample.Rows) == 0 || browse.Want == 0 {
			return err
		}
		if len(browse.Order) > 0 {
			return p.browseSorted(ctx, browse)
		}
		return p.browse(ctx, browse)
	})
	if errors.Is(err, ErrEnough) {
		err = nil
	}
	return result.Notes, err
}

func (p *pass) browse(ctx context.Context, browse Browse) error {
	read := p.wholeRows().Where(p.filter)
	if served, err := p.browseOnePage(ctx, read, browse); served || err != nil {
		return err
	}
	// Rows that have been passed on cannot be taken back, so the way to read is settled first.
	ranged, err := p.keysRange(ctx)
	if err != nil {
		return err
	}
	if !ranged {
		return p.browseByOffset(ctx, read, browse)
	}
	scans := []servicenow.Scan{{Read: read, Expect: p.sample.Count}}
	if browse.Want >= p.sample.Count {
		if scans, err = p.split(ctx, p.filter, []record.Span{{}}); err != nil {
			return err
		}
	}
	_, err = p.scanAll(ctx, scans, func(_ int, step servicenow.Step) error { return browse.Visit(step.Page) })
	return err
}

// browseOnePage serves a few rows with one small request, unless hidden ones leave it short.
func (p *pass) browseOnePage(ctx context.Context, read servicenow.Read, browse Browse) (served bool, err error) {
	if browse.Want >= min(p.rowPages.Size(), p.sample.Count) {
		return false, nil
	}
	page, err := p.client.Page(ctx, read, servicenow.Window{Limit: browse.Want, Ordered: len(browse.Order) == 0})
	if servicenow.CannotRange(err) {
		return false, nil
	}
	if err != nil || len(page.Rows) < browse.Want {
		return false, err
	}
	return true, browse.Visit(page)
}

func (p *pass) browseSorted(ctx context.Context, browse Browse) error {
	for _, sort := range browse.Order {
		if !storableName.MatchString(sort.Column) {
			return fmt.Errorf("the order names %q, which is no column's name", sort.Column)
		}
		if err := p.requireColumns(ctx, "the order", []string{sort.Column}); err != nil {
			return err
		}
		if err := p.client.CheckSorts(ctx, p.settings.Name, sort.Column); err != nil {
			return err
		}
	}
	read := p.wholeRows().Where(p.filter.Sorted(browse.Order))
	if served, err := p.browseOnePage(ctx, read, browse); served || err != nil {
		return err
	}
	return p.browseByOffset(ctx, read, browse)
}

// browseByOffset fails if rows move meanwhile: one that comes twice has pushed another out.
func (p *pass) browseByOffset(ctx context.Context, read servicenow.Read, browse Browse) error {
	if min(browse.Want, p.sample.Count) > maxUnranged {
		return fmt.Errorf("more than %d rows cannot be read in an order, or from a view; narrow the filter, or leave out the order", maxUnranged)
	}
	seen := map[string]bool{}
	_, err := p.client.ScanByOffset(ctx, read, func(page servicenow.Page) error {
		if slices.ContainsFunc(page.Rows, func(row record.Row) bool { return seen[row.ID] }) {
			return servicenow.ErrUnsteady
		}
		for _, row := range page.Rows {
			seen[row.ID] = row.ID != ""
		}
		return browse.Visit(page)
	})
	if errors.Is(err, servicenow.ErrUnsteady) {
		return fmt.Errorf("%w, so the result is not whole: in an order, or from a view, they can be read only by offset; try again, or leave out the order", err)
	}
	return err
}
