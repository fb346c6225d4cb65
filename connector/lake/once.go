package lake

import "context"

type onceKey struct{}

// Once marks a statement that may not be idempotent, such as a user's own. An
// engine that cannot tell whether it ran then fails, rather than send it again.
func Once(ctx context.Context) context.Context { return context.WithValue(ctx, onceKey{}, true) }

// IsOnce reports whether Once has marked ctx.
func IsOnce(ctx context.Context) bool { return ctx.Value(onceKey{}) != nil }
