// Package watch keeps a pipeline's tables current until it is stopped. Each table, each
// topic, the CMDB model and the bookkeeping has a loop of its own, so none waits for another.
package watch

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"nowlake/connector/callback"
	"nowlake/connector/config"
	"nowlake/connector/pipeline"
	"nowlake/connector/servicenow"
)

// Watch is what a watch is made of.
type Watch struct {
	Options   pipeline.Options
	Request   pipeline.Request
	Callbacks *callback.Sender
	// Report hears of a table's first sync, and of each step that changed it or ended otherwise than the last.
	// Say hears all else that the user should know. Both are called concurrently.
	Report func(*pipeline.TableReport)
	Say    func(string)

	monitor *monitor
}

// Run returns nil when ctx ends, and an error only if trying again could not help or could do harm.
func (w *Watch) Run(ctx context.Context) error {
	settings := w.Options.Config.Watch
	w.monitor = newMonitor(settings.StaleAfter)
	if settings.Listen != "" {
		address, stop, err := w.monitor.listen(settings.Listen)
		if err != nil {
			return err
		}
		defer stop()
		w.Say("serving /metrics and /healthz on http://" + address)
	}
	progress := w.Options.Progress
	w.Options.Progress = func(table string, read, total int) {
		w.monitor.advanced(table)
		progress(table, read, total)
	}
	w.Options.Client.KeepOneFree()

	var serving sync.WaitGroup
	defer serving.Wait()
	running, stop := context.WithCancel(ctx)
	defer stop()
	serving.Go(func() {
		w.Callbacks.Serve(running, func(err error) {
			w.monitor.failures.WithLabelValues("callback", "").Inc()
			w.Say(err.Error())
		})
	})
	return w.keepOpen(running)
}

// keepOpen opens the pipeline again whenever its lease is lost. A failure to open it the
// first time is final, as a wrong setting is then likelier than an outage.
func (w *Watch) keepOpen(ctx context.Context) error {
	lease := w.newDuty("lease", "")
	for opened := false; ; {
		p, err := pipeline.Open(ctx, w.Options)
		if err == nil {
			opened = true
			lease.ended(ctx, nil)
			err = w.follow(ctx, p)
			w.Request.AcceptLoss = nil
		}
		if ctx.Err() != nil {
			return nil
		}
		if !opened || isFinal(err) {
			return err
		}
		lease.settle(ctx, err)
	}
}

// isFinal picks what no retry can mend. Each refused sign-in brings the account nearer to being locked.
func isFinal(err error) bool {
	_, invalid := errors.AsType[config.Error](err)
	return invalid || errors.Is(err, servicenow.ErrSignIn)
}

const (
	// maxRetryWait bounds how long the end of an outage goes unnoticed.
	maxRetryWait = 30 * time.Second
	// retellAfter keeps a cause that is worded anew each time from filling the log.
	retellAfter = 5 * time.Minute
)

// duty is work that is tried until it succeeds.
type duty struct {
	*Watch
	stage, table string
	waits        *backoff.ExponentialBackOff
	// failure is the last attempt's.
	failure error
	// told is the failure that the user last heard of, or nothing.
	told   string
	toldAt time.Time
}

func (w *Watch) newDuty(stage, table string) *duty {
	return &duty{Watch: w, stage: stage, table: table, waits: &backoff.ExponentialBackOff{
		InitialInterval: time.Second, RandomizationFactor: 0.25, Multiplier: 2, MaxInterval: maxRetryWait,
	}}
}

// note records an attempt, and reports whether it is news: a first failure, a recovery, or now and then another cause.
func (d *duty) note(err error) (news bool) {
	cause := ""
	if d.monitor.attempted(d.stage, d.table, err); err == nil {
		d.waits.Reset()
	} else {
		cause = err.Error()
	}
	news = (err == nil) != (d.failure == nil) || cause != d.told && time.Since(d.toldAt) >= retellAfter
	if d.failure = err; news {
		d.told, d.toldAt = cause, time.Now()
	}
	return news
}

// ended notes an attempt and tells the user any news. Work that was stopped has not failed.
func (d *duty) ended(ctx context.Context, err error) {
	if ctx.Err() != nil || !d.note(err) {
		return
	}
	name := task{d.stage, d.table}.String()
	if err == nil {
		d.Say(name + ": working again")
		return
	}
	d.Say(name + ": " + err.Error() + " (will keep trying)")
	d.Callbacks.Alarm(errors.New(name + ": " + err.Error()))
}

// settle is ended, and after a failure waits before the next attempt.
func (d *duty) settle(ctx context.Context, err error) {
	if d.ended(ctx, err); err != nil {
		sleep(ctx, d.waits.NextBackOff())
	}
}

// each does work after each signal, until it succeeds.
func (d *duty) each(ctx context.Context, signal <-chan struct{}, work func() error) {
	for ctx.Err() == nil {
		if d.failure == nil {
			select {
			case <-signal:
			case <-ctx.Done():
				return
			}
		}
		d.settle(ctx, work())
	}
}

// sleep reports whether ctx is still alive.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
