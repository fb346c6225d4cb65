package extract

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"nowlake/connector/config"
	"nowlake/connector/record"
	"nowlake/connector/servicenow"
	"nowlake/connector/suggest"
)

const sampleRows = 3

// prepare looks at the table before a row lands, and decides whether it must be loaded.
func (p *pass) prepare(ctx context.Context) error {
	hadRows := p.State.Rows() > 0
	for _, step := range []func(context.Context) error{
		p.checkIdentity, p.ledger.recountIfStale, p.takeSample, p.readSchema, p.chooseMarker, p.checkFilter, p.checkSelection,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	if err := p.noticeColumns(ctx, p.sample, true); err != nil {
		return err
	}
	// So many new rows are cheaper to load than to fetch by key.
	flood := p.sample.Count-p.State.Hidden() > 2*p.State.Rows()+p.limits.SmallTable && p.incremental.IsEmpty()
	// With no marker nothing says what changed behind an unfinished load, so it starts over too.
	unmarked := p.State.Schema.Marker == ""
	following := p.settings.Mode != config.ModeSnapshot
	// Bronze was dropped, and in some modes no sweep would fill it again.
	emptied := hadRows && p.State.Rows() == 0
	if p.Full || emptied || following && unmarked || p.State.Load == nil && (!p.State.Loaded() || following && flood) {
		p.startLoad(nil)
	}
	switch {
	case len(p.sample.Rows) == 0 && p.State.Rows() > 0:
		p.State.SweepNow() // the count cannot show that the account sees nothing any more
	case p.sample.Count == 0 && !p.query.IsEmpty():
		p.note("the filter matched nothing; it compares raw values, not labels")
	case p.seesNothing:
		p.note("the instance counts %d rows but serves none: the account needs a read ACL on them", p.sample.Count)
	}
	return nil
}

func (p *pass) checkIdentity(context.Context) error {
	state, host := p.State, p.client.Host()
	if state.Table != "" && state.Table != p.settings.Name {
		return fmt.Errorf("the lake's %s is a copy of %s, not of %s; give this one another name with `as`", p.settings.As, state.Table, p.settings.Name)
	}
	if state.Instance != "" && state.Instance != host {
		if !p.AcceptNewURL {
			return fmt.Errorf("this copy is of %s, but the URL now points to %s; give another instance a `source` of its own, "+
				"or run with --accept-new-url if it is the same one at a new address", state.Instance, host)
		}
		state.SweepNow()
	}
	state.Instance, state.Table = host, p.settings.Name
	return nil
}

// rowFilter is the user's filter and start position.
func (p *pass) rowFilter() servicenow.Query {
	start := p.settings.Start
	if start.IsZero() && p.settings.Mode == config.ModeIncremental {
		start = p.State.Start
	}
	if start.IsZero() || p.State.Schema.Marker == "" {
		return p.query
	}
	since, _ := servicenow.ParseQuery(p.State.Schema.Marker + ">=" + p.client.Literal(start)) // a checked name and a time
	return p.query.Both(since)
}

// takeSample reads the count, the clock and a few whole rows, with no condition that needs a further right.
func (p *pass) takeSample(ctx context.Context) (err error) {
	p.filter = p.rowFilter()
	read := p.wholeRows().Where(p.filter)
	read.Sizer, read.Bulk = nil, false
	if p.sample, err = p.client.Page(ctx, read, servicenow.Window{Limit: sampleRows, Count: true}); err != nil {
		return p.explainRefusal(ctx, err)
	}
	p.result.Began = p.sample.Date
	p.rowPages.Expect(p.sample.Rows)
	if len(p.sample.Rows) > 0 || p.sample.Count == 0 {
		return nil
	}
	visible, err := p.firstVisible(ctx, p.filter)
	if p.seesNothing = len(visible.Rows) == 0; p.seesNothing {
		return err
	}
	page, err := p.client.Page(ctx, read.Where(byKey(visible.Rows[0].ID)), servicenow.Window{Limit: sampleRows})
	p.sample.Rows, p.sample.Columns = page.Rows, page.Columns
	if servicenow.CannotRange(err) {
		return nil
	}
	return err
}

// firstVisible returns the first page of a query that has a row the account can read, or an empty one.
func (p *pass) firstVisible(ctx context.Context, query servicenow.Query, columns ...string) (servicenow.Page, error) {
	return p.search(ctx, query, columns, func(page servicenow.Page) bool { return len(page.Rows) > 0 })
}

// search returns the first page of a query that will do, or the last. It has the key and
// the names, not the values, of columns. It needs no right to sort, and rows may move meanwhile.
func (p *pass) search(ctx context.Context, query servicenow.Query, columns []string, willDo func(servicenow.Page) bool) (servicenow.Page, error) {
	read := servicenow.Read{Table: p.settings.Name, Query: query, Columns: append([]string{record.KeyColumn}, columns...)}
	read.Shape, read.Sizer = namesOnly, servicenow.NewSizer(servicenow.NarrowPage)
	for window := (servicenow.Window{Limit: 50, Count: true}); ; {
		page, err := p.client.Page(ctx, read, window)
		if window.Offset += page.Limit; err != nil || willDo(page) || window.Offset >= page.Count {
			return page, err
		}
		window.Limit = min(page.Limit*10, read.Sizer.Size())
	}
}

func (p *pass) explainRefusal(ctx context.Context, err error) error {
	if !servicenow.Unreadable(err) {
		return err
	}
	table := p.settings.Name
	if p.settings.ForModel && servicenow.Status(err) != http.StatusForbidden {
		return fmt.Errorf("%s %w: %w", table, ErrUnreadable, ErrNotInstalled)
	}
	if !p.filter.IsEmpty() && !p.settings.ForModel {
		if _, unfiltered := p.client.Count(ctx, table, servicenow.Query{}); unfiltered == nil {
			return fmt.Errorf("the instance refuses the filter (%w); the account needs read, query_match and query_range on %v", err, p.filter.Columns())
		}
	}
	if servicenow.Status(err) == http.StatusForbidden {
		return fmt.Errorf("%s %w (%w); give the account a role that reads it (cmdb_read for CMDB tables), "+
			"and see that the table allows access by web services", table, ErrUnreadable, err)
	}
	tables, _ := p.Dictionary.Tables(ctx, servicenow.Query{}) // only for the hint
	names := make([]string, len(tables))
	for i, known := range tables {
		names[i] = known.Name
	}
	return fmt.Errorf("%s %w: the instance has no such table (%w)%s", table, ErrUnreadable, err, suggest.Nearest(table, names))
}

// checkFilter refuses a filter that the instance would silently cut down, and makes a changed one converge.
func (p *pass) checkFilter(ctx context.Context) error {
	both := p.query.Both(p.incremental)
	if err := p.requireColumns(ctx, "the filter", both.Columns()); errors.As(err, new(noColumn)) && p.settings.ForModel {
		return fmt.Errorf("%s %w: %w", p.settings.Name, ErrUnreadable, err)
	} else if err != nil {
		return err
	}
	if err := p.settleStart(ctx); err != nil {
		return err
	}
	if filter := p.rowFilter(); filter.String() != p.filter.String() {
		// The start position needed the marker, which needed the sample.
		count, err := p.client.Count(ctx, p.settings.Name, filter)
		if p.filter, p.sample.Count = filter, count; err != nil {
			return p.explainRefusal(ctx, err)
		}
	}
	p.filterChanged = p.filter.String() != p.State.Filter
	if p.filterChanged || p.State.Schema.ReadAt.Equal(p.result.Began) {
		if err := p.client.CheckObeyed(ctx, p.settings.Name, p.filter.Both(p.incremental)); err != nil {
			return err
		}
	}
	if p.filterChanged {
		p.State.Filter = p.filter.String()
		p.State.SweepNow()
		if p.State.Load != nil || p.settings.Mode == config.ModeSnapshot {
			p.startLoad(nil)
		}
	}
	return nil
}

// settleStart notes where an incremental-only table begins: never after a row that it already holds.
func (p *pass) settleStart(ctx context.Context) error {
	state := p.State
	switch {
	case p.settings.Mode != config.ModeIncremental:
		state.Start = time.Time{}
	case !p.settings.Start.IsZero():
		state.Start = p.settings.Start
	case !state.Loaded() && state.Load == nil:
		if state.Start = p.result.Began; state.Rows() > 0 { // the state was lost
			return p.Store.Each(ctx, func(version record.Version) {
				if stamp := p.client.Moment(version.Stamp); stamp.Before(state.Start) {
					state.Start = stamp
				}
			})
		}
	}
	return nil
}

// requireColumns fails on a name that the instance does not serve. In the
// dictionary is not enough: a condition on an unreadable column may be dropped too.
func (p *pass) requireColumns(ctx context.Context, where string, names []string) error {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, served := p.sample.Columns[name]
		return served
	})
	if len(names) == 0 {
		return nil
	}
	page, err := p.firstVisible(ctx, servicenow.Query{}, names...)
	if err != nil {
		return err
	}
	var faults []error
	for _, name := range names {
		_, served := page.Columns[name]
		column := p.State.Schema.Column(name)
		described := column != nil && column.Type != ""
		switch {
		case served, len(page.Rows) == 0 && (described || !p.described() || isDotWalk(name)):
		case described:
			faults = append(faults, fmt.Errorf("%s names %s, which the account cannot read; it needs a read ACL on %s.%[2]s", where, name, p.settings.Name))
		default:
			faults = append(faults, fmt.Errorf("%s names %s, but the instance serves no such column of %s%s",
				where, name, p.settings.Name, suggest.Nearest(name, p.columnNames())))
		}
	}
	if len(faults) > 0 {
		return noColumn{errors.Join(faults...)}
	}
	return nil
}

// noColumn is the error of requireColumns for names that the instance does not serve.
type noColumn struct{ error }
