// Package logs carries a slog.Logger in a context. No secret and no value of a row may be logged.
package logs

import (
	"context"
	"log/slog"
	"time"
)

type key struct{}

var silent = slog.New(slog.DiscardHandler)

// Into returns a context that has a logger.
func Into(ctx context.Context, logger *slog.Logger) context.Context {
	return context.WithValue(ctx, key{}, logger)
}

// From returns the context's logger, or one that is silent.
func From(ctx context.Context) *slog.Logger {
	if logger, ok := ctx.Value(key{}).(*slog.Logger); ok {
		return logger
	}
	return silent
}

// WithTable names a table in all that is logged with the new context.
func WithTable(ctx context.Context, table string) context.Context {
	return Into(ctx, From(ctx).With("table", table))
}

// Seconds is how a duration is logged, to the millisecond.
func Seconds(duration time.Duration) float64 { return float64(duration.Milliseconds()) / 1000 }
