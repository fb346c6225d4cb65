package extract

import (
	"context"
	"time"

	"nowlake/connector/config"
	"nowlake/connector/record"
	"nowlake/connector/servicenow"
)

// AuditDue reports whether Audit has anything to do at a time on the instance's clock.
func (t *Table) AuditDue(state *record.State, now time.Time) bool {
	return t.settings.Mode != config.ModeSnapshot && state.Rows() > 0 && (t.sweepDue(state.SweptAt, now) || len(t.rangesDue(state, now)) > 0)
}

// Audit follows a Sync with the checks that fall due by the clock: the sweep of
// all keys, and the ranges whose turn it is to be read whole.
func (t *Table) Audit(ctx context.Context, request Request) (Result, error) {
	return t.pass(ctx, request, func(p *pass, ctx context.Context) error {
		if err := p.takeCount(ctx); err != nil {
			return err
		}
		return p.orWhole(ctx, p.audit(ctx))
	})
}

func (p *pass) audit(ctx context.Context) error {
	now := p.result.Began
	if p.sweepDue(p.State.SweptAt, now) {
		if err := p.finishSweep(ctx); err != nil {
			return err
		}
	}
	due := p.rangesDue(p.State, now)
	scans := make([]servicenow.Scan, len(due))
	for i, r := range due {
		scans[i] = servicenow.Scan{Read: p.wholeRows().Where(p.filter.Both(p.incremental)), Span: p.ledger.span(r, r+1)}
	}
	return p.readRows(ctx, scans, false, func(scan int, step servicenow.Step) {
		if r := &p.State.Ranges[due[scan]]; step.Last {
			r.ComparedAt, r.Early = now, 0
		}
	})
}

// sweepDue is a little early, so that a daily schedule does not miss it by a second and wait another day.
func (t *Table) sweepDue(last, now time.Time) bool {
	age := now.Sub(last)
	return age >= t.settings.SweepEvery-t.settings.SweepEvery/20 || age < 0
}

// rangesDue keeps a seventh of the period in hand, so that daily runs still meet it.
func (t *Table) rangesDue(state *record.State, now time.Time) (due []int) {
	period := t.settings.CompareEvery / 7 * 6
	for i, r := range state.Ranges {
		if age := now.Sub(r.ComparedAt); age >= period-period/1000*time.Duration(r.Early) || age < 0 {
			due = append(due, i)
		}
	}
	return due
}
