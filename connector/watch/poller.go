package watch

import (
	"cmp"
	"context"
	"time"

	"nowlake/connector/lake"
	"nowlake/connector/pipeline"
	"nowlake/connector/support/wait"
)

// skippedRest is how long an optional table that cannot be read is left alone.
const skippedRest = time.Hour

// poller keeps one table current.
type poller struct {
	*session
	table        *pipeline.Table
	retrier      *retrier
	polls, syncs clock
	last         *pipeline.TableReport
}

// clock ticks at a fixed period. Tables' clocks are spread over it, so that their requests do not come at once.
type clock struct {
	start  time.Time
	period time.Duration
}

// next is the first tick after a moment. Ticks that were missed are not made up.
func (c clock) next(after time.Time) time.Time {
	return c.start.Add((after.Sub(c.start)/c.period + 1) * c.period)
}

// newPoller takes the table's share, from 0 to 1, of the way round each period.
func (s *session) newPoller(table *pipeline.Table, phase float64) *poller {
	settings := s.Options.Config.Watch
	spread := func(period time.Duration) clock {
		return clock{s.began.Add(-time.Duration(phase * float64(period))), period}
	}
	interval := cmp.Or(table.Interval, settings.Interval)
	s.monitor.expect(table.As, interval)
	return &poller{session: s, table: table, retrier: s.newRetrier(task{copyStage, table.As}), polls: spread(interval), syncs: spread(settings.SyncEvery)}
}

// keepPolling calls tried after the first attempt.
func (p *poller) keepPolling(ctx context.Context, tried func()) {
	var syncAt time.Time
	for {
		began, step := time.Now(), p.steps.Poll
		if !began.Before(syncAt) {
			step, syncAt = p.steps.Sync, p.syncs.next(began)
		}
		first := p.last == nil
		p.announce(ctx, step(ctx, p.table))
		if first {
			tried()
		}
		rest := time.Until(p.polls.next(began))
		switch p.last.Outcome {
		case lake.Failed:
			rest, syncAt = p.retrier.waits.NextBackOff(), time.Time{}
		case lake.Skipped, lake.NotInstalled:
			rest, syncAt = skippedRest, time.Time{}
			p.monitor.forget(p.table.As)
		}
		if wait.Sleep(ctx, rest) != nil {
			return
		}
	}
}

// announce tells the user, the run log and the callbacks of a step, if it is news.
func (p *poller) announce(ctx context.Context, report *pipeline.TableReport) {
	last := p.last
	p.last = report
	if report.Outcome == lake.NotInstalled {
		p.retrier.note(nil)
		return
	}
	if isFinal(report.Err()) {
		p.end(report.Err())
	} else if report.Outcome == lake.Failed && ctx.Err() != nil {
		return
	}
	news := p.retrier.note(report.Err())
	p.monitor.stepped(report)
	for _, note := range report.Notes {
		p.sayOnce(report.Table + ": " + note)
	}
	if !news && last != nil && last.Outcome == report.Outcome && !report.Changed() {
		return
	}
	p.mu.Lock()
	merge(p.unlogged, report.Table, report)
	p.mu.Unlock()
	if isFinal(report.Err()) {
		return // the watch ends with it, and says so once
	}
	p.Report(report)
	if report.Changed() || report.Outcome == lake.Failed || last != nil {
		p.Callbacks.Tell(*report)
	}
}
