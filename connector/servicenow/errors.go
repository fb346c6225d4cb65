package servicenow

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

// What a request can fail with; match them with errors.Is.
var (
	// ErrSignIn is final: the client sends nothing more.
	ErrSignIn = errors.New("the instance refused to sign in (401)")
	// ErrNotTheAPI is a web page or a redirect in place of a reply.
	ErrNotTheAPI = errors.New("the instance did not answer as the Table API")
	// ErrUnreachable means that no reply came at all.
	ErrUnreachable = errors.New("the instance cannot be reached")
	// ErrNoRanges means that the instance did not keep to a condition or an order on sys_id.
	ErrNoRanges = errors.New("the instance ignores conditions or ordering on sys_id")
)

const wakeIt = "wake the instance at developer.servicenow.com"

// StatusError is a reply that sending the request again would not change.
type StatusError struct {
	Status int
	// Text is the instance's own message and detail.
	Text string
}

func (r *StatusError) Error() string {
	if r.Text == "" {
		return fmt.Sprintf("the instance answered %d %s", r.Status, http.StatusText(r.Status))
	}
	return fmt.Sprintf("the instance answered %d: %s", r.Status, r.Text)
}

// Status returns the status of the StatusError in err, or 0.
func Status(err error) int {
	if refusal, ok := errors.AsType[*StatusError](err); ok {
		return refusal.Status
	}
	return 0
}

// Unreadable reports whether err says that the table is forbidden or does not exist.
func Unreadable(err error) bool {
	status := Status(err)
	return status == http.StatusForbidden || status == http.StatusBadRequest || status == http.StatusNotFound
}

// transientError is a failure that another attempt may not meet.
type transientError struct {
	error
	// shrink divides the page's size for the next attempt, if above 1.
	shrink int
	// cancelled is set if the instance is well and only the page was too large.
	cancelled bool
	// throttled is set for a 429, with the wait that the instance asked for, if any.
	throttled bool
	wait      time.Duration
}

func (p *transientError) Unwrap() error { return p.error }

func cancelled(format string, args ...any) *transientError {
	return &transientError{error: fmt.Errorf(format, args...), shrink: 2, cancelled: true}
}

// failureText takes the message out of an error body. It is quoted, as it will be printed.
func failureText(body []byte) string {
	var failure struct {
		Error struct {
			Message string `json:"message"`
			Detail  string `json:"detail"`
		} `json:"error"`
	}
	_ = json.Unmarshal(body, &failure) // a body of another shape has no message
	text := strings.Trim(failure.Error.Message+"; "+failure.Error.Detail, "; ")
	if text == "" {
		return ""
	}
	return fmt.Sprintf("%.300q", text)
}

func isHTML(header http.Header, body []byte) bool {
	return strings.Contains(header.Get("Content-Type"), "html") || bytes.HasPrefix(bytes.TrimSpace(body), []byte("<"))
}

func isAsleep(body []byte) bool { return bytes.Contains(body, []byte("instance-hibernating-page")) }

func notTheAPI(header http.Header, body []byte) error {
	target, err := url.Parse(header.Get("Location"))
	switch {
	case isAsleep(body) || err == nil && target.Host == "developer.servicenow.com":
		return fmt.Errorf("%w: it is asleep; %s", ErrNotTheAPI, wakeIt)
	case err == nil && target.String() != "":
		return fmt.Errorf("%w: it redirects to %q, and credentials never follow a redirect; "+
			"use the instance's own address, and an account that signs in without single sign-on", ErrNotTheAPI, target.Host+target.Path)
	}
	return fmt.Errorf("%w: it sent a web page, probably to sign in on; check the address, "+
		"and that no proxy or single sign-on stands in front of /api", ErrNotTheAPI)
}
