package databricks

import (
	"context"
	"database/sql"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	// patience is how long a statement waits out a cold or busy warehouse, or other
	// writers. The driver gives a request 15 minutes.
	patience = 10 * time.Minute
	// attempts is how often a statement or an upload is tried when the request itself breaks.
	attempts = 4
)

// Exec implements lake.Engine. While the engine holds a lease, no statement is
// sent unless that lease is known to be good.
func (e *Engine) Exec(ctx context.Context, statement string) error {
	leases := e.held()
	return e.send(ctx, func(ctx context.Context, seen *watch) error {
		for _, held := range leases {
			if err := held.confirm(ctx); err != nil {
				return err
			}
		}
		for _, held := range leases {
			held.unsettled.Add(1)
		}
		_, err := e.db.ExecContext(ctx, statement)
		if !seen.troubled.Load() && (err == nil || sqlState(err) != "") {
			for _, held := range leases {
				held.unsettled.Add(-1)
			}
		}
		return err
	})
}

// Query implements lake.Engine. Once read has been called, nothing is tried again.
func (e *Engine) Query(ctx context.Context, statement string, read func(*sql.Rows) error) error {
	var rows *sql.Rows
	err := e.send(ctx, func(ctx context.Context, _ *watch) (err error) {
		rows, err = e.db.QueryContext(ctx, statement)
		return err
	})
	if err != nil {
		return err
	}
	defer rows.Close()
	if err := read(rows); err != nil {
		return err
	}
	return e.explain(rows.Err())
}

// send repeats a statement for as long as other writers' commits get in first.
func (e *Engine) send(ctx context.Context, attempt func(context.Context, *watch) error) error {
	return retry(ctx, func() error {
		err := attempt(watched(ctx))
		if err != nil && sqlState(err) != writeConflict {
			return backoff.Permanent(e.explain(err))
		}
		return e.explain(err)
	})
}

// retry calls attempt, with growing pauses, until it succeeds or fails for good.
func retry(ctx context.Context, attempt func() error, options ...backoff.RetryOption) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = 200*time.Millisecond, 10*time.Second
	_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, attempt() },
		append(options, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(patience))...)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
