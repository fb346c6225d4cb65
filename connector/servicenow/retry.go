package servicenow

import (
	"context"
	"errors"
	"fmt"
	"time"

	"nowlake/connector/support/wait"

	"github.com/cenkalti/backoff/v5"
)

const (
	maxAttempts = 8
	// firstContactAttempts is lower: before any reply, a wrong address is likelier than an outage.
	firstContactAttempts = 3
	// A 429 is no fault of the request, so it is put up with for longer.
	maxThrottles = 20
	maxWait      = 15 * time.Minute
)

// retry calls attempt until it succeeds, fails for good or has had its tries.
// shrink divides the page and reports whether it got smaller; it is nil for a write.
func (c *Client) retry(ctx context.Context, attempt func(retry int) error, shrink func(divisor int) bool) error {
	waits := &backoff.ExponentialBackOff{
		InitialInterval: c.retryWait, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: 64 * c.retryWait,
	}
	failures, throttles := 0, 0
	for retry := 0; ; retry++ {
		for _, meter := range c.meters(ctx) {
			meter.Retries.Add(int64(min(retry, 1)))
		}
		err := attempt(retry)
		failure, ok := errors.AsType[*transientError](err)
		if !ok {
			return err
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if shrank := failure.shrink > 1 && shrink != nil && shrink(failure.shrink); shrank && failure.cancelled {
			continue
		}
		if failure.throttled {
			throttles++
		} else {
			failures++
		}
		switch {
		case errors.Is(err, errTooLarge):
			return errTooLarge
		case failure.wait > maxWait:
			return fmt.Errorf("%w, and asks to wait %s; set servicenow.max_requests_per_hour below the account's rate limit", err, failure.wait)
		case failures == maxAttempts, throttles == maxThrottles,
			failures == firstContactAttempts && errors.Is(err, ErrUnreachable) && !c.gate.signedIn.Load():
			return fmt.Errorf("%w (tried %d times)", failure.error, failures+throttles)
		}
		pause := max(failure.wait, waits.NextBackOff())
		if failure.throttled {
			c.gate.pause(pause)
		} else if err := wait.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}
