package databricks

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/databricks/databricks-sdk-go/config"

	"nowlake/connector/lake"
)

const (
	// A warehouse answers within seconds even while a statement runs on.
	replyTimeout = 3 * time.Minute
	// tidyTimeout is for closing a statement or a session, which nobody should wait for.
	tidyTimeout = 10 * time.Second
)

// watch follows one statement through the driver, which polls without its
// context and does not tell what became of its requests.
type watch struct {
	ctx      context.Context
	troubled atomic.Bool // a request may have been acted on without our learning of it
}

type watchKey struct{}

func watched(ctx context.Context) (context.Context, *watch) {
	statement := &watch{ctx: ctx}
	return context.WithValue(ctx, watchKey{}, statement), statement
}

// requestError is a request that got no Thrift reply.
type requestError struct {
	status     int // 0 if there was no reply at all
	retryAfter int // in seconds
	cause      error
}

func (e *requestError) Error() string { return e.cause.Error() }
func (e *requestError) Unwrap() error { return e.cause }

// transport carries the driver's requests. It repeats them in the driver's place,
// whose one count of retries is too small for a cold warehouse or too large for a wrong host.
type transport struct{ settings *config.Config }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	// The driver sends telemetry if this endpoint tells it to, and has no other switch.
	if strings.HasPrefix(request.URL.Path, "/api/2.0/connector-service/feature-flags/") {
		return reply([]byte(`{"flags":[]}`)), nil
	}
	call, err := io.ReadAll(request.Body)
	if err := errors.Join(err, request.Body.Close()); err != nil {
		return nil, err
	}
	statement, ok := request.Context().Value(watchKey{}).(*watch)
	if !ok || statement.ctx.Err() != nil {
		answer, failed := t.post(request.Context(), tidyTimeout, request, call)
		if failed != nil {
			return nil, failed
		}
		return reply(answer), nil
	}
	var answer []byte
	broken := 0
	err = retry(statement.ctx, func() error {
		var failed *requestError
		if answer, failed = t.post(statement.ctx, replyTimeout, request, call); failed == nil {
			return nil
		}
		if failed.status/100 != 4 {
			statement.troubled.Store(true)
			if lake.IsOnce(statement.ctx) && isExecute(call) {
				failed.cause = fmt.Errorf("%w; the statement may have run, and was not sent again", failed.cause)
				return backoff.Permanent(failed)
			}
		}
		if failed.status == http.StatusTooManyRequests || failed.status == http.StatusServiceUnavailable {
			if failed.retryAfter > 0 {
				return errors.Join(failed, backoff.RetryAfter(failed.retryAfter))
			}
			return failed
		}
		if broken++; broken == attempts || failed.status/100 == 4 {
			return backoff.Permanent(failed)
		}
		return failed
	})
	if err != nil {
		return nil, err
	}
	return reply(answer), nil
}

// isExecute reads the method's name, which follows a Thrift call's version and the name's length.
func isExecute(call []byte) bool {
	return len(call) > 8 && bytes.HasPrefix(call[8:], []byte("ExecuteStatement"))
}

// post sends a call once, and reads its whole reply.
func (t transport) post(ctx context.Context, timeout time.Duration, original *http.Request, call []byte) ([]byte, *requestError) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request := original.Clone(ctx)
	request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(call)), int64(len(call))
	if err := t.settings.Authenticate(request); err != nil {
		return nil, &requestError{cause: err}
	}
	response, err := cmp.Or(t.settings.HTTPTransport, http.DefaultTransport).RoundTrip(request)
	if err != nil {
		return nil, &requestError{cause: err}
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, &requestError{cause: err}
	}
	if response.StatusCode == http.StatusOK {
		return answer, nil
	}
	cause := fmt.Errorf("HTTP %s", response.Status)
	if reason := cmp.Or(response.Header.Get("X-Databricks-Reason-Phrase"), response.Header.Get("X-Thriftserver-Error-Message")); reason != "" {
		cause = fmt.Errorf("%w: %s", cause, reason)
	}
	retryAfter, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	return nil, &requestError{status: response.StatusCode, retryAfter: retryAfter, cause: cause}
}

func reply(body []byte) *http.Response {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(body)), ContentLength: int64(len(body))}
}
