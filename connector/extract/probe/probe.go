package probe

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"nowlake/connector/config"
	"nowlake/connector/record"
	"nowlake/connector/schema"
	"nowlake/connector/servicenow"
	"nowlake/connector/support/suggest"
)

const sampleRows = 3

// Probe is one look at a table. Its Tracker has the sample, the filter and the state, which it changes in place.
type Probe struct {
	schema.Tracker
	Target Target
	// Reread has the dictionary read again. AcceptNewURL takes the instance for the one that the copy was made from.
	Reread, AcceptNewURL bool
	// OldestStamp, if set, gives the oldest marker of the stored rows. It is asked only if the state was lost.
	OldestStamp func(context.Context) (time.Time, error)

	// Moved and FilterChanged compare the instance's address and the filter with the state's.
	Moved, FilterChanged bool
	// SeesNothing says that the instance counts rows but serves none.
	SeesNothing bool
}

// New prepares a probe. It sends nothing.
func (t Target) New(client *servicenow.Client, dictionary *schema.Dictionary, state *record.State) *Probe {
	return &Probe{Target: t, Tracker: schema.Tracker{Client: client, Dictionary: dictionary, Settings: t.Settings, Rules: t.Rules, State: state}}
}

// Now is the instance's clock when the probe began.
func (p *Probe) Now() time.Time { return p.Sample.Date }

// step is one check. goOn makes the next steps possible after a fault, and reports whether they are.
type step struct {
	check func(context.Context) error
	goOn  func(context.Context, error) bool
}

func (p *Probe) steps() []step {
	return []step{
		{check: p.CheckIdentity},
		{p.takeSample, p.sampleWithoutFilter},
		{check: func(ctx context.Context) error { return p.Refresh(ctx, p.Reread) }},
		{check: p.ChooseMarker},
		{p.checkFilter, func(context.Context, error) bool {
			p.Filter = servicenow.Query{}
			return true
		}},
		{check: p.ApplySelection},
		{check: p.CheckSample},
		{check: p.explainNoRows},
	}
}

// RunProbe stops at the first fault.
func (p *Probe) RunProbe(ctx context.Context) error {
	for _, step := range p.steps() {
		if err := step.check(ctx); err != nil {
			return err
		}
	}
	return nil
}

// RunPastFaults finds as many faults as it can, and reports whether it got to the end.
func (p *Probe) RunPastFaults(ctx context.Context) (faults []error, complete bool) {
	for _, step := range p.steps() {
		err := step.check(ctx)
		if err == nil {
			continue
		}
		faults = append(faults, err)
		if errors.Is(err, ErrUnreadable) || step.goOn != nil && !step.goOn(ctx, err) {
			return faults, false
		}
	}
	return faults, true
}

// ReadCount reads only the count and the clock, for work that follows a full probe.
func (p *Probe) ReadCount(ctx context.Context) (err error) {
	p.Filter = p.RowFilter()
	p.Sample, err = p.Client.Page(ctx, servicenow.Keys(p.Settings.Name, p.Filter), servicenow.Window{Limit: 1, Count: true})
	return err
}

// CheckIdentity refuses to mix two tables, or two instances, in one copy. It sends nothing.
func (p *Probe) CheckIdentity(context.Context) error {
	state, host := p.State, p.Client.Host()
	if state.Table != "" && state.Table != p.Settings.Name {
		return fmt.Errorf("the lake's %s is a copy of %s, not of %s; give this one another name with `as`", p.Settings.As, state.Table, p.Settings.Name)
	}
	p.Moved = state.Instance != "" && state.Instance != host
	if p.Moved && !p.AcceptNewURL {
		return fmt.Errorf("this copy is of %s, but the URL now points to %s; give another instance a `source` of its own, "+
			"or run with --accept-new-url if it is the same one at a new address", state.Instance, host)
	}
	state.Instance, state.Table = host, p.Settings.Name
	return nil
}

// takeSample reads the count, the clock and a few whole rows, with no condition that needs a further right.
func (p *Probe) takeSample(ctx context.Context) (err error) {
	p.Filter = p.RowFilter()
	read := p.WholeRows()
	read.Sizer, read.Bulk = nil, false
	if p.Sample, err = p.Client.Page(ctx, read, servicenow.Window{Limit: sampleRows, Count: true}); err != nil {
		return p.ExplainRefusal(ctx, err)
	}
	p.Target.rowPages.Expect(p.Sample.Rows)
	if len(p.Sample.Rows) > 0 || p.Sample.Count == 0 {
		return nil
	}
	visible, err := p.Client.FirstVisible(ctx, p.Settings.Name, p.Filter)
	if len(visible.Rows) == 0 {
		p.SeesNothing = true
		return err
	}
	page, err := p.Client.Page(ctx, read.Where(servicenow.ByKey(visible.Rows[0].ID)), servicenow.Window{Limit: sampleRows})
	p.Sample.Rows, p.Sample.Columns = page.Rows, page.Columns
	if servicenow.CannotRange(err) {
		return nil
	}
	return err
}

func (p *Probe) sampleWithoutFilter(ctx context.Context, fault error) bool {
	p.Target.Query, p.Target.Incremental, p.Settings.Start = servicenow.Query{}, servicenow.Query{}, time.Time{}
	return servicenow.Unreadable(fault) && p.takeSample(ctx) == nil
}

// ExplainRefusal adds the cause and the cure to the instance's refusal to serve the table.
func (p *Probe) ExplainRefusal(ctx context.Context, err error) error {
	table, forbidden := p.Settings.Name, servicenow.Status(err) == http.StatusForbidden
	switch {
	case !servicenow.Unreadable(err):
		return err
	case p.Settings.ForModel && !forbidden:
		return fmt.Errorf("%s %w: %w", table, ErrUnreadable, ErrNotInstalled)
	case !p.Filter.IsEmpty() && !p.Settings.ForModel:
		if _, unfiltered := p.Client.Count(ctx, table, servicenow.Query{}); unfiltered == nil {
			return fmt.Errorf("the instance refuses the filter (%w); the account needs read, query_match and query_range on %v", err, p.Filter.Columns())
		}
	}
	if forbidden {
		return fmt.Errorf("%s %w (%w); give the account a role that reads it (cmdb_read for CMDB tables), "+
			"and see that the table allows access by web services", table, ErrUnreadable, err)
	}
	tables, _ := p.Dictionary.Tables(ctx, servicenow.Query{}) // only for the hint
	return fmt.Errorf("%s %w: the instance has no such table (%w)%s", table, ErrUnreadable, err, suggest.Nearest(table, schema.Names(tables)))
}

func (p *Probe) explainNoRows(context.Context) error {
	switch {
	case len(p.Sample.Rows) == 0 && p.State.Rows() > 0: // a sweep will say what became of them
	case p.Sample.Count == 0 && !p.Target.Query.IsEmpty():
		p.Note("the filter matched nothing; it compares raw values, not labels")
	case p.SeesNothing:
		p.Note("the instance counts %d rows but serves none: the account needs a read ACL on them", p.Sample.Count)
	}
	return nil
}

// RowFilter is the user's filter and start position.
func (p *Probe) RowFilter() servicenow.Query {
	start, marker := p.Settings.Start, p.State.Schema.Marker
	if start.IsZero() && p.Settings.Mode == config.ModeIncremental {
		start = p.State.Start
	}
	if start.IsZero() || marker == "" {
		return p.Target.Query
	}
	since, _ := servicenow.ParseQuery(marker + ">=" + p.Client.Literal(start)) // a checked name and a time
	return p.Target.Query.Both(since)
}

// checkFilter refuses a filter that the instance would silently cut down.
func (p *Probe) checkFilter(ctx context.Context) error {
	err := p.Require(ctx, "the filter", p.Target.Query.Both(p.Target.Incremental).Columns())
	if errors.As(err, new(schema.NoColumnError)) && p.Settings.ForModel {
		return fmt.Errorf("%s %w: %w", p.Settings.Name, ErrUnreadable, err)
	}
	if err == nil {
		err = p.settleStart(ctx)
	}
	if err != nil {
		return err
	}
	if filter := p.RowFilter(); filter.String() != p.Filter.String() {
		// The start position needed the marker, which needed the sample.
		p.Filter = filter
		if p.Sample.Count, err = p.Client.Count(ctx, p.Settings.Name, filter); err != nil {
			return p.ExplainRefusal(ctx, err)
		}
	}
	p.FilterChanged = p.Filter.String() != p.State.Filter
	p.State.Filter = p.Filter.String()
	if p.FilterChanged || p.State.Schema.ReadAt.Equal(p.Now()) {
		return p.Client.CheckObeyed(ctx, p.Settings.Name, p.Filter.Both(p.Target.Incremental))
	}
	return nil
}

// settleStart notes where an incremental-only table begins: never after a row that it already holds.
func (p *Probe) settleStart(ctx context.Context) error {
	state := p.State
	switch {
	case p.Settings.Mode != config.ModeIncremental:
		state.Start = time.Time{}
	case !p.Settings.Start.IsZero():
		state.Start = p.Settings.Start
	case !state.Loaded() && state.Load == nil:
		state.Start = p.Now()
		if state.Rows() > 0 && p.OldestStamp != nil {
			oldest, err := p.OldestStamp(ctx)
			if oldest.Before(state.Start) {
				state.Start = oldest
			}
			return err
		}
	}
	return nil
}
