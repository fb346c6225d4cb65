package extract

import (
	"context"
	"errors"
	"time"

	"nowlake/connector/config"
	"nowlake/connector/record"
	"nowlake/connector/servicenow"
)

// pollOverlap covers the whole second that stamps and the Date header are cut to.
const pollOverlap = 2 * time.Second

// errNeedsSync means that a poll met something that only a Sync deals with.
var errNeedsSync = errors.New("the table's columns have changed")

// Poll takes the changes since the last Sync or Poll, in two small requests if
// there are none. It leaves the watermark where it is: late commits wait for the
// next Sync. A table with no marker or no usable key is left to Sync altogether.
func (t *Table) Poll(ctx context.Context, request Request) (Result, error) {
	if t.polled.since.IsZero() {
		return Result{}, nil
	}
	return t.pass(ctx, request, func(p *pass, ctx context.Context) error {
		p.polling = true
		err := p.poll(ctx)
		if errors.Is(err, errNeedsSync) || servicenow.CannotRange(err) {
			p.polling = false
			p.Dictionary = servicenow.NewDictionary(t.source.Client)
			return p.sync(ctx)
		}
		return err
	})
}

func (p *pass) poll(ctx context.Context) error {
	if err := p.takeCount(ctx); err != nil {
		return err
	}
	next := window{since: p.result.Began.Add(-pollOverlap)}
	if err := p.readWindow(ctx, p.polled, &next); err != nil {
		return err
	}
	p.polled = next
	return p.reconcile(ctx)
}

// takeCount starts a pass that follows a Sync, and so needs no look at the columns.
func (p *pass) takeCount(ctx context.Context) (err error) {
	p.filter = p.rowFilter()
	p.sample, err = p.client.Page(ctx, servicenow.Read{Table: p.settings.Name, Query: p.filter, Columns: []string{record.KeyColumn}},
		servicenow.Window{Limit: 1, Count: true})
	p.result.Began = p.sample.Date
	return err
}

func (p *pass) startPolling() {
	if p.State.Schema.Marker != "" && p.settings.Mode != config.ModeSnapshot {
		p.polled = window{since: p.result.Began.Add(-pollOverlap)}
	}
}
