package extract

import (
	"context"
	"errors"
	"slices"
	"time"

	"nowlake/connector/config"
	"nowlake/connector/record"
	"nowlake/connector/servicenow"
)

const (
	// probedKeys is how many keys are asked for to see what share of the rows is hidden.
	probedKeys = 2000
	// timedValues sizes the page that a first load is estimated from: about a second of an instance's time.
	timedValues = 16000
)

// Inspection is what a run would meet in a table.
type Inspection struct {
	// Faults would each stop the table's sync, and Notes would not.
	Faults []error
	Notes  []string
	// Columns are those that would be stored; nil if the table cannot be read.
	Columns []record.Column
	// Described are all that the instance has.
	Described []record.Column
	// Rows is what the instance counts. Hidden is how many of them it does not serve, estimated for a large table.
	Rows, Hidden int
	// Bytes and Busy estimate a first load: its JSON, and how long it would take over one connection.
	Bytes int64
	Busy  time.Duration
	// Stamped is a row to try times on, if the table can be ranged by its marker.
	Stamped *servicenow.Stamped
}

// Inspect prepares the table as a sync would, on a copy of the state, and stores
// nothing. Where a sync stops at the first fault, it goes on to find the others.
func (t *Table) Inspect(ctx context.Context, state *record.State, dictionary *servicenow.Dictionary) Inspection {
	var found Inspection
	result, err := t.look(ctx, state, dictionary, func(p *pass, ctx context.Context) error {
		if err := p.prepare(ctx); err != nil {
			found.Faults = []error{err}
			if errors.Is(err, ErrUnreadable) || !p.findFaults(ctx, state, &found) {
				return nil
			}
		}
		found.Rows, found.Columns, found.Described = p.sample.Count, p.Columns(p.State), p.State.Schema.Columns
		if len(p.sample.Rows) == 0 {
			found.Hidden = found.Rows
			return nil
		}
		return p.probe(ctx, &found, !state.Loaded())
	})
	if err != nil {
		found.Faults = append(found.Faults, err)
	}
	found.Notes = result.Notes
	return found
}

// look is a pass that stores nothing, over copies of the table and its state.
func (t *Table) look(ctx context.Context, state *record.State, dictionary *servicenow.Dictionary, steps func(*pass, context.Context) error) (Result, error) {
	table := *t
	return table.pass(ctx, Request{State: forLooking(state, t.settings.Name), Dictionary: dictionary}, steps)
}

func forLooking(state *record.State, table string) *record.State {
	state = state.Clone()
	state.Stale, state.Schema.ReadAt = false, time.Time{}
	if len(state.Schema.Lineage) == 0 {
		state.Schema.Lineage = []string{table} // an unreadable dictionary is the instance's news, not each table's
	}
	return state
}

// findFaults takes each of prepare's steps whatever became of the last. It reports whether the table could be sampled.
func (p *pass) findFaults(ctx context.Context, saved *record.State, found *Inspection) bool {
	*p.State, p.result.Notes = *forLooking(saved, p.settings.Name), nil
	var faults []error
	passes := func(step func(context.Context) error) bool {
		err := step(ctx)
		if err != nil {
			faults = append(faults, err)
		}
		return err == nil
	}
	withoutFilter := func() { p.query, p.incremental, p.settings.Start = servicenow.Query{}, servicenow.Query{}, time.Time{} }

	passes(p.checkIdentity)
	if !passes(p.takeSample) {
		if withoutFilter(); !servicenow.Unreadable(faults[len(faults)-1]) || p.takeSample(ctx) != nil {
			found.Faults = faults
			return false
		}
	}
	passes(p.readSchema)
	if !passes(p.chooseMarker) {
		p.State.Schema.Marker = ""
	}
	if !passes(p.checkFilter) {
		p.filter = servicenow.Query{}
	}
	if all := p.settings; p.checkSelection(ctx) != nil {
		for _, lists := range []config.Table{{Columns: all.Columns}, {Exclude: all.Exclude}, {Mask: all.Mask}} {
			p.settings.Columns, p.settings.Exclude, p.settings.Mask = lists.Columns, lists.Exclude, lists.Mask
			passes(p.checkSelection)
		}
		p.settings = all
	}
	passes(func(ctx context.Context) error { return p.noticeColumns(ctx, p.sample, true) })
	if len(faults) > 0 {
		found.Faults = faults
	}
	return true
}

// probe tries what a run would find out only along the way.
func (p *pass) probe(ctx context.Context, found *Inspection, estimate bool) error {
	began := time.Now()
	ranged, err := p.keysRange(ctx)
	roundTrip := time.Since(began)
	if err != nil {
		return err
	}
	if !ranged && found.Rows > maxUnranged {
		return p.compareWhole(ctx, servicenow.ErrNoRanges) // which refuses before it reads
	}
	if !ranged {
		p.note("it cannot be read by key range, so every run reads all of it; unless it is a view, grant query_range and query_match on %s.sys_id", p.settings.Name)
	}
	if err := p.probeMarker(ctx, found, ranged); err != nil {
		return err
	}

	keys, err := p.client.Page(ctx, p.keys().Where(p.filter), servicenow.Window{Limit: probedKeys, Ordered: ranged, Count: true})
	if err != nil {
		return err
	}
	if asked := min(keys.Limit, keys.Count); len(keys.Rows) < asked {
		found.Hidden = found.Rows * (asked - len(keys.Rows)) / asked
		p.note("a read ACL hides %d of the first %d rows from the account, and hidden rows are not copied; "+
			"if they belong in the copy, give it a role that passes the read ACLs of %s", asked-len(keys.Rows), asked, p.settings.Name)
	}
	if !estimate || len(found.Faults) > 0 {
		return nil
	}
	return p.estimate(ctx, found, roundTrip)
}

// keysRange reports whether the table can be read a span of keys at a time.
func (p *pass) keysRange(ctx context.Context) (bool, error) {
	i := slices.IndexFunc(p.sample.Rows, func(row record.Row) bool { return servicenow.Quotable(row.ID) })
	if i < 0 {
		return false, nil
	}
	return p.client.Ranges(ctx, p.settings.Name, record.KeyColumn, p.sample.Rows[i].ID)
}

func (p *pass) probeMarker(ctx context.Context, found *Inspection, ranged bool) error {
	marker := p.State.Schema.Marker
	if marker == "" && p.settings.Marker == "" && p.State.Schema.Column(record.UpdatedColumn) == nil && p.settings.Mode != config.ModeSnapshot {
		p.note("it has no sys_updated_on or sys_created_on, so every run reads all of it; if a column dates its changes, name that as `marker`")
	}
	i := slices.IndexFunc(p.sample.Rows, func(row record.Row) bool { return servicenow.Quotable(row.ID) && servicenow.Quotable(row.Stamp) })
	if marker == "" || i < 0 || !ranged {
		return nil
	}
	row := p.sample.Rows[i].Version
	works, err := p.client.Ranges(ctx, p.settings.Name, marker, row.Stamp)
	if works && err == nil {
		found.Stamped = &servicenow.Stamped{Table: p.settings.Name, Column: marker, Version: row}
	} else if err == nil {
		p.note("the instance refuses or ignores range conditions on %s, so every run reads every key; grant query_range on %s.%[1]s", marker, p.settings.Name)
	}
	return err
}

// estimate times one page of whole rows. roundTrip is what a request costs however few rows it serves.
func (p *pass) estimate(ctx context.Context, found *Inspection, roundTrip time.Duration) error {
	limit := min(p.settings.PageSize, max(10, timedValues/len(p.sample.Columns)))
	began := time.Now()
	page, err := p.client.Page(ctx, p.wholeRows().Where(p.filter), servicenow.Window{Limit: limit})
	took := time.Since(began)
	if err != nil {
		return err
	}
	scale := float64(found.Rows) / float64(max(1, min(page.Limit, found.Rows)))
	for _, row := range page.Rows {
		found.Bytes += int64(float64(len(row.Payload)) * scale)
	}
	roundTrip = min(roundTrip, took)
	requests := int(p.client.Meter().Requests.Load()) + found.Rows/p.rowPages.Size()
	found.Busy = time.Duration(requests)*roundTrip + time.Duration(float64(took-roundTrip)*scale)
	return nil
}

// CheckDeleteLog fails if the account cannot read the log of deletions, which no run depends on.
func (s *Source) CheckDeleteLog(ctx context.Context) error {
	page, err := s.Client.Page(ctx, servicenow.Read{Table: deleteLog, Columns: []string{"documentkey"}}, servicenow.Window{Limit: 50})
	if servicenow.Unreadable(err) || len(page.Rows) > 0 && !page.Columns["documentkey"] {
		return errors.New("the account cannot read it; removals are still found, at more cost and with no reason given; grant a read ACL on " + deleteLog + " and " + deleteLog + ".*")
	}
	return err
}
