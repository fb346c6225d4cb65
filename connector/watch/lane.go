package watch

import (
	"cmp"
	"context"
	"time"

	"nowlake/connector/lake"
	"nowlake/connector/pipeline"
)

// skippedRest is how long an optional table that cannot be read is left alone.
const skippedRest = time.Hour

// lane keeps one table current.
type lane struct {
	*shift
	table        *pipeline.Table
	duty         *duty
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

// newLane takes the table's share, from 0 to 1, of the way round each period.
func (s *shift) newLane(table *pipeline.Table, phase float64) *lane {
	settings := s.Options.Config.Watch
	spread := func(period time.Duration) clock {
		return clock{s.began.Add(-time.Duration(phase * float64(period))), period}
	}
	interval := cmp.Or(table.Interval, settings.Interval)
	s.monitor.expect(table.As, interval)
	return &lane{shift: s, table: table, duty: s.newDuty(copyStage, table.As), polls: spread(interval), syncs: spread(settings.SyncEvery)}
}

// keepPolling calls tried after the first attempt.
func (l *lane) keepPolling(ctx context.Context, tried func()) {
	var syncAt time.Time
	for {
		began, step := time.Now(), l.steps.Poll
		if !began.Before(syncAt) {
			step, syncAt = l.steps.Sync, l.syncs.next(began)
		}
		first := l.last == nil
		l.heard(ctx, step(ctx, l.table))
		if first {
			tried()
		}
		wait := time.Until(l.polls.next(began))
		switch l.last.Outcome {
		case lake.Failed:
			wait, syncAt = l.duty.waits.NextBackOff(), time.Time{}
		case lake.Skipped, lake.NotInstalled:
			wait, syncAt = skippedRest, time.Time{}
			l.monitor.forget(l.table.As)
		}
		if !sleep(ctx, wait) {
			return
		}
	}
}

// heard passes a step's report on, if it is news.
func (l *lane) heard(ctx context.Context, report *pipeline.TableReport) {
	last := l.last
	l.last = report
	if report.Outcome == lake.NotInstalled {
		l.duty.note(nil)
		signal(l.modelDue) // it may have waited for this table
		return
	}
	if isFinal(report.Err()) {
		l.end(report.Err())
	} else if report.Outcome == lake.Failed && ctx.Err() != nil {
		return
	}
	news := l.duty.note(report.Err())
	l.monitor.stepped(report)
	for _, note := range report.Notes {
		l.sayOnce(report.Table + ": " + note)
	}
	if !news && last != nil && last.Outcome == report.Outcome && !report.Changed() {
		return
	}
	l.mu.Lock()
	merge(l.unlogged, report.Table, report)
	l.mu.Unlock()
	if l.steps.Feeds(l.table) {
		signal(l.modelDue)
	}
	if isFinal(report.Err()) {
		return // the watch ends with it, and says so once
	}
	l.Report(report)
	if report.Changed() || report.Outcome == lake.Failed || last != nil {
		l.Callbacks.Tell(*report)
	}
}
