package extract

import (
	"cmp"
	"context"
	"time"

	"nowlake/connector/config"
	"nowlake/connector/record"
	"nowlake/connector/servicenow"
)

// Sync brings the copy up to date and moves the watermark.
func (t *Table) Sync(ctx context.Context, request Request) (Result, error) {
	return t.pass(ctx, request, (*pass).sync)
}

func (p *pass) sync(ctx context.Context) error {
	p.polled = window{}
	if p.snapshotTaken() && p.nothingAsked() {
		return p.checkIdentity(ctx) // a look at the table would load it again for any new column
	}
	selection, hadRows := p.State.Selection, p.State.Rows() > 0
	if err := p.prepare(ctx); err != nil || p.snapshotTaken() {
		return err
	}
	if hadRows && (selection != p.State.Selection || p.State.Rows() == 0) {
		// After a kill, no stamp would show that such a reload is half done, so here the state comes first.
		if err := p.ledger.checkpoint(ctx); err != nil {
			return err
		}
	}
	if err := p.orWhole(ctx, p.syncByKey(ctx)); err != nil {
		return err
	}
	p.State.Load = nil
	p.State.Watermark = p.result.Began.Add(-Overlap)
	return nil
}

func (p *pass) snapshotTaken() bool {
	return p.settings.Mode == config.ModeSnapshot && p.State.Loaded() && p.State.Load == nil
}

// nothingAsked reports whether the request, the settings and Bronze are as the state has them.
func (p *pass) nothingAsked() bool {
	state := p.State
	sameMarker := p.settings.Marker == "" || p.settings.Marker == cmp.Or(state.Schema.Marker, "none")
	return !p.Full && !state.Stale && sameMarker && p.selection() == state.Selection && p.rowFilter().String() == state.Filter
}

func (p *pass) syncByKey(ctx context.Context) error {
	if p.State.Rows() == 0 && (p.sample.Count == 0 || p.seesNothing && !p.described()) {
		// Rows that arrive from now on are the next run's, which will also have seen their columns.
		p.State.Ranges, p.State.SweptAt = []record.Range{{Hidden: p.sample.Count, ComparedAt: p.result.Began}}, p.result.Began
		p.State.Sweep = nil
		p.startPolling()
		return nil
	}
	since := p.State.Watermark
	if load := p.State.Load; load != nil {
		if len(load.Only) == 0 {
			since = load.Began.Add(-Overlap)
		}
		if complete, err := p.load(ctx); err != nil || complete {
			return err
		}
	}
	if err := p.ledger.recutIfLopsided(ctx); err != nil {
		return err
	}
	// A clock that was set back has stamped changes from before the watermark.
	clockWentBack := p.result.Began.Add(-Overlap).Before(since)
	// A sweep that is asked for sees every change, unless it is the rest of an earlier one.
	sweepAsked := p.State.SweptAt.IsZero()
	follow := !p.small() && !clockWentBack && (!sweepAsked || p.State.Sweep != nil)
	var err error
	if follow {
		follow, err = p.markerWorks(ctx)
	}
	switch {
	case err != nil:
	case !follow:
		err = p.sweepAll(ctx)
	case sweepAsked:
		if err = p.finishSweep(ctx); err == nil {
			err = p.followChanges(ctx, since)
		}
	default:
		err = p.followChanges(ctx, since)
	}
	if err != nil {
		return err
	}
	p.startPolling()
	return p.followReferences(ctx, since)
}

// followChanges is the whole of an ordinary run on a large table.
func (p *pass) followChanges(ctx context.Context, since time.Time) error {
	next := window{since: p.result.Began.Add(-Overlap)}
	if err := p.readWindow(ctx, window{since: since, digest: p.State.Window}, &next); err != nil {
		return err
	}
	if err := p.reconcile(ctx); err != nil {
		return err
	}
	p.State.Window = next.digest
	return nil
}

func (p *pass) small() bool { return p.State.Rows() <= p.limits.SmallTable }

// orWhole takes the one other safe way if err says that keys cannot be ranged.
func (p *pass) orWhole(ctx context.Context, err error) error {
	if !servicenow.CannotRange(err) {
		return err
	}
	p.polled = window{}
	return p.compareWhole(ctx, err)
}
