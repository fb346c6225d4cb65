package inspect

import (
	"context"
	"errors"
	"slices"
	"time"

	"nowlake/connector/config"
	"nowlake/connector/extract"
	"nowlake/connector/extract/probe"
	"nowlake/connector/record"
	"nowlake/connector/servicenow"
)

const (
	// probedKeys is how many keys are asked for to see what share of the rows is hidden.
	probedKeys = 2000
	// timedValues sizes the page that a first load is estimated from: about a second of an instance's time.
	timedValues = 16000
)

// inspection is what a run would meet in a table.
type inspection struct {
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
	// Plan is what a run would start with.
	Plan extract.Plan
	// Stamped is a row to try times on, if the table can be ranged by its marker.
	Stamped *servicenow.Stamped
}

// inspect probes a table as a sync would, on a copy of the state. Where a sync stops at the first fault, it goes on to find the others.
func (c *check) inspect(ctx context.Context, table config.Table) (found inspection) {
	target, _ := probe.NewTarget(table, c.rules) // checkSettings left only filters that parse
	var meter servicenow.Meter
	ctx = servicenow.WithMeter(ctx, &meter)
	p := target.New(c.client, c.dictionary, c.state(table).Clone())
	p.Reread = true
	defer func() { found.Notes = p.Notes }()
	var complete bool
	if found.Faults, complete = p.RunPastFaults(ctx); !complete {
		return found
	}
	found.Rows, found.Columns, found.Described = p.Sample.Count, p.Policy().Columns(), p.State.Schema.Columns
	found.Plan = extract.NewPlan(p.State, extract.FactsOf(p), table, extract.DefaultLimits)
	if len(p.Sample.Rows) == 0 {
		found.Hidden = found.Rows
	} else if err := found.tryReading(ctx, p, &meter); err != nil {
		found.Faults = append(found.Faults, err)
	}
	return found
}

// tryReading tries what a run would find out only along the way.
func (found *inspection) tryReading(ctx context.Context, p *probe.Probe, meter *servicenow.Meter) error {
	began := time.Now()
	ranged, err := p.KeysRange(ctx)
	roundTrip := time.Since(began)
	if err != nil {
		return err
	}
	if !ranged {
		if err := p.CheckUnranged(servicenow.ErrNoRanges); err != nil {
			return err
		}
		p.Note("it cannot be read by key range, so every run reads all of it; unless it is a view, grant query_range and query_match on %s.sys_id", p.Settings.Name)
	}
	if err := found.tryMarker(ctx, p, ranged); err != nil {
		return err
	}

	keys, err := p.Client.Page(ctx, servicenow.Keys(p.Settings.Name, p.Filter), servicenow.Window{Limit: probedKeys, Ordered: ranged, Count: true})
	if err != nil {
		return err
	}
	if asked := min(keys.Limit, keys.Count); len(keys.Rows) < asked {
		found.Hidden = found.Rows * (asked - len(keys.Rows)) / asked
		p.Note("a read ACL hides %d of the first %d rows from the account, and hidden rows are not copied; "+
			"if they belong in the copy, give it a role that passes the read ACLs of %s", asked-len(keys.Rows), asked, p.Settings.Name)
	}
	if p.State.Loaded() || len(found.Faults) > 0 {
		return nil
	}
	return found.estimate(ctx, p, meter, roundTrip)
}

func (found *inspection) tryMarker(ctx context.Context, p *probe.Probe, ranged bool) error {
	marker := p.State.Schema.Marker
	if marker == "" && p.Settings.Marker == "" && p.State.Schema.Column(record.UpdatedColumn) == nil && p.Settings.Mode != config.ModeSnapshot {
		p.Note("it has no sys_updated_on or sys_created_on, so every run reads all of it; if a column dates its changes, name that as `marker`")
	}
	i := slices.IndexFunc(p.Sample.Rows, func(row record.Row) bool { return servicenow.Quotable(row.ID) && servicenow.Quotable(row.Stamp) })
	if marker == "" || i < 0 || !ranged {
		return nil
	}
	row := p.Sample.Rows[i].Version
	works, err := p.Client.Ranges(ctx, p.Settings.Name, marker, row.Stamp)
	if works && err == nil {
		found.Stamped = &servicenow.Stamped{Table: p.Settings.Name, Column: marker, Version: row}
	} else if err == nil {
		p.Note("the instance refuses or ignores range conditions on %s, so every run reads every key; grant query_range on %s.%[1]s", marker, p.Settings.Name)
	}
	return err
}

// estimate times one page of whole rows. roundTrip is what a request costs however few rows it serves.
func (found *inspection) estimate(ctx context.Context, p *probe.Probe, meter *servicenow.Meter, roundTrip time.Duration) error {
	limit := min(p.Settings.PageSize, max(10, timedValues/len(p.Sample.Columns)))
	began := time.Now()
	page, err := p.Client.Page(ctx, p.WholeRows(), servicenow.Window{Limit: limit})
	took := time.Since(began)
	if err != nil {
		return err
	}
	scale := float64(found.Rows) / float64(max(1, min(page.Limit, found.Rows)))
	for _, row := range page.Rows {
		found.Bytes += int64(float64(len(row.Payload)) * scale)
	}
	roundTrip = min(roundTrip, took)
	requests := int(meter.Requests.Load()) + found.Rows/p.WholeRows().Sizer.Size()
	found.Busy = time.Duration(requests)*roundTrip + time.Duration(float64(took-roundTrip)*scale)
	return nil
}

// checkDeleteLog fails if the account cannot read the log of deletions, which no run depends on.
func (c *check) checkDeleteLog(ctx context.Context) error {
	page, err := c.client.Page(ctx, servicenow.Read{Table: extract.DeleteLog, Columns: []string{"documentkey"}}, servicenow.Window{Limit: 50})
	if servicenow.Unreadable(err) || len(page.Rows) > 0 && !page.Columns["documentkey"] {
		return errors.New("the account cannot read it; removals are still found, at more cost and with no reason given; grant a read ACL on " + extract.DeleteLog + " and " + extract.DeleteLog + ".*")
	}
	return err
}
