// Package watch keeps a pipeline's tables current until it is stopped. Each table, each
// consumer and the saving of the state has a loop of its own, so none waits for another.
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
	"nowlake/connector/support/wait"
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
	lease := w.newRetrier(task{stage: "lease"})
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
		lease.endAndWait(ctx, err)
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

// retrier tries a task until it succeeds.
type retrier struct {
	*Watch
	task  task
	waits *backoff.ExponentialBackOff
	// failure is the last attempt's.
	failure error
	// told is the failure that the user last heard of, or nothing.
	told   string
	toldAt time.Time
}

func (w *Watch) newRetrier(work task) *retrier {
	return &retrier{Watch: w, task: work, waits: &backoff.ExponentialBackOff{
		InitialInterval: time.Second, RandomizationFactor: 0.25, Multiplier: 2, MaxInterval: maxRetryWait,
	}}
}

// note records an attempt, and reports whether it is news: a first failure, a recovery, or now and then another cause.
func (r *retrier) note(err error) (news bool) {
	cause := ""
	if r.monitor.attempted(r.task, err); err == nil {
		r.waits.Reset()
	} else {
		cause = err.Error()
	}
	news = (err == nil) != (r.failure == nil) || cause != r.told && time.Since(r.toldAt) >= retellAfter
	if r.failure = err; news {
		r.told, r.toldAt = cause, time.Now()
	}
	return news
}

// ended notes an attempt and tells the user any news. Work that was stopped has not failed.
func (r *retrier) ended(ctx context.Context, err error) {
	if ctx.Err() != nil || !r.note(err) {
		return
	}
	name := r.task.String()
	if err == nil {
		r.Say(name + ": working again")
		return
	}
	r.Say(name + ": " + err.Error() + " (will keep trying)")
	r.Callbacks.Alarm(errors.New(name + ": " + err.Error()))
}

// endAndWait is ended, and after a failure waits before the next attempt.
func (r *retrier) endAndWait(ctx context.Context, err error) {
	if r.ended(ctx, err); err != nil {
		_ = wait.Sleep(ctx, r.waits.NextBackOff())
	}
}

// each does work after each signal, until it succeeds.
func (r *retrier) each(ctx context.Context, signal <-chan struct{}, work func() error) {
	for ctx.Err() == nil {
		if r.failure == nil {
			select {
			case <-signal:
			case <-ctx.Done():
				return
			}
		}
		r.endAndWait(ctx, work())
	}
}
