package databricks

import (
	"context"
	"database/sql"
	"errors"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"
	driver "github.com/databricks/databricks-sql-go/errors"
)

const (
	// patience is how long a statement waits out a cold or busy warehouse, or other writers.
	patience = 15 * time.Minute
	// attempts is how often a statement or an upload is tried when the request itself breaks.
	attempts = 4
)

// Exec implements lake.Engine. While the engine holds a lease, no statement is
// sent unless that lease is known to be good.
func (e *Engine) Exec(ctx context.Context, statement string) error {
	leases := e.held()
	return e.send(ctx, func(ctx context.Context, seen *trace) error {
		for _, held := range leases {
			if err := held.confirm(ctx); err != nil {
				return backoff.Permanent(err)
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
	err := e.send(ctx, func(ctx context.Context, _ *trace) (err error) {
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
	return shorten(rows.Err())
}

// send repeats an attempt at a statement for as long as that may help.
func (e *Engine) send(ctx context.Context, attempt func(context.Context, *trace) error) error {
	broken := 0
	return retry(ctx, func() error {
		ctx, seen := traced(ctx)
		err := attempt(ctx, seen)
		if _, final := errors.AsType[*backoff.PermanentError](err); final || err == nil {
			return err
		}
		status := int(seen.status.Load())
		explained := e.explainStatement(err, status)
		switch {
		case sqlState(err) == writeConflict, status == http.StatusTooManyRequests, status == http.StatusServiceUnavailable:
			return explained
		case errors.Is(err, driver.RequestError) && status/100 != 4:
			if broken++; broken < attempts {
				return explained
			}
		}
		return backoff.Permanent(explained)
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
