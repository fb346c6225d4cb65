package servicenow

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"time"
)

// MaxReplyBytes is the most that is read of one reply, unpacked.
const MaxReplyBytes = 64 << 20

// request is one call of the API.
type request struct {
	method string
	path   []string
	query  url.Values
	body   []byte
	bulk   bool
	// sizeHint is about how long the reply will be.
	sizeHint int
}

// reply is a whole answer.
type reply struct {
	status int
	header http.Header
	body   []byte
	took   time.Duration
}

// send makes one attempt, and one more if a fresh token might help.
func (c *Client) send(ctx context.Context, r request) (reply, error) {
	leave, err := c.gate.enter(ctx, r.bulk)
	if err != nil {
		return reply{}, err
	}
	defer leave()
	answer, credential, err := c.exchange(ctx, r)
	if Status(err) == http.StatusUnauthorized && c.signIn.renew(credential) {
		if err = c.gate.wait(ctx); err == nil {
			answer, _, err = c.exchange(ctx, r)
		}
	}
	if Status(err) == http.StatusUnauthorized {
		err = fmt.Errorf("%w: %s", ErrSignIn, c.signIn.causes())
	}
	if errors.Is(err, ErrSignIn) {
		c.gate.shut(err)
	} else if err == nil || Status(err) != 0 {
		c.gate.signedIn.Store(true)
	}
	return answer, err
}

func (c *Client) exchange(parent context.Context, r request) (answer reply, credential string, err error) {
	ctx, cancel := context.WithTimeout(parent, c.timeout)
	defer cancel()
	header, credential, err := c.signIn.header(ctx)
	if err != nil {
		return reply{}, "", c.networkFailure(parent, err)
	}
	address := c.base.String() + "/api/now/v2/table"
	for _, segment := range r.path {
		address += "/" + url.PathEscape(segment)
	}
	call, err := http.NewRequestWithContext(ctx, r.method, address+"?"+r.query.Encode(), bytes.NewReader(r.body))
	if err != nil {
		return reply{}, "", err
	}
	call.Header.Set(header, credential)
	call.Header.Set("Accept", "application/json")
	call.Header.Set("User-Agent", "nowlake")
	if r.body != nil {
		call.Header.Set("Content-Type", "application/json")
	}

	for _, meter := range c.meters(ctx) {
		meter.Requests.Add(1)
	}
	began := time.Now()
	response, err := c.http.Do(call)
	if err != nil {
		return reply{}, "", c.networkFailure(parent, err)
	}
	defer response.Body.Close()
	body := bytes.NewBuffer(make([]byte, 0, min(max(r.sizeHint, int(response.ContentLength)), MaxReplyBytes)+bytes.MinRead))
	if _, err := body.ReadFrom(io.LimitReader(response.Body, MaxReplyBytes+1)); err != nil {
		return reply{}, "", &transientError{error: fmt.Errorf("the reply broke off: %w", err), shrink: 2}
	}
	c.heedSemaphore(response.Header)
	answer = reply{status: response.StatusCode, header: response.Header, body: body.Bytes(), took: time.Since(began)}
	return answer, credential, judge(answer)
}

// errTooLarge is final once a page is down to one row.
var errTooLarge = fmt.Errorf("a reply is longer than the %d MiB that nowlake reads, or has no end; "+
	"if one row is that large, list the other columns under `columns`", MaxReplyBytes>>20)

func judge(answer reply) error {
	status := answer.status
	refusal := &StatusError{Status: status}
	if status >= 400 {
		refusal.Text = failureText(answer.body)
	}
	switch {
	case len(answer.body) > MaxReplyBytes:
		return &transientError{error: errTooLarge, shrink: 16, cancelled: true}
	case status == http.StatusTooManyRequests:
		return &transientError{error: errors.New(refusal.Error()), throttled: true, wait: retryAfter(answer.header)}
	case status == http.StatusAccepted:
		return &transientError{error: errors.New("the instance dropped the request (202)")}
	case status/100 == 3, status/100 == 2 && isHTML(answer.header, answer.body), status >= 400 && isAsleep(answer.body):
		return notTheAPI(answer.header, answer.body)
	case status >= 500 || status == http.StatusRequestTimeout:
		// The time quota can surface as any 5xx, so the page shrinks in case.
		return &transientError{error: errors.New(refusal.Error()), shrink: 2, wait: retryAfter(answer.header)}
	case status == http.StatusNotFound && isHTML(answer.header, answer.body):
		return notTheAPI(answer.header, answer.body)
	case status >= 400:
		return refusal
	}
	return nil
}

func (c *Client) networkFailure(ctx context.Context, err error) error {
	failure, ok := errors.AsType[*url.Error](err)
	if !ok {
		return err
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	cause := fmt.Errorf("%w at %s: %w", ErrUnreachable, c.Host(), failure.Err) // without the long URL
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return fmt.Errorf("%w; if a private authority signs for it, set servicenow.ca_file", cause)
	}
	if failure.Timeout() {
		return &transientError{error: fmt.Errorf("%w (servicenow.timeout is %s)", cause, c.timeout), shrink: 2}
	}
	if name, ok := errors.AsType[*net.DNSError](err); ok && name.IsNotFound && !c.gate.signedIn.Load() {
		return fmt.Errorf("%w; check the address, and HTTPS_PROXY if this network needs one", cause)
	}
	return &transientError{error: cause}
}

// retryAfter reads the header's two forms. A date is on the instance's clock, so it is measured against that.
func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseInt(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	until, errUntil := http.ParseTime(value)
	now, errNow := http.ParseTime(header.Get("Date"))
	if errUntil != nil || errNow != nil {
		return 0
	}
	return until.Sub(now)
}

var semaphoreWait = regexp.MustCompile(`sem_wait;dur=([0-9]{4,9})`)

// heedSemaphore steps back when a request queued for over a second: the instance's other integrations share that queue.
func (c *Client) heedSemaphore(header http.Header) {
	if match := semaphoreWait.FindStringSubmatch(header.Get("Server-Timing")); match != nil {
		milliseconds, _ := strconv.Atoi(match[1])
		c.gate.pause(min(time.Duration(milliseconds)*time.Millisecond/4, 10*time.Second))
	}
}
