// Package callback POSTs summaries, signed as Standard Webhooks.
package callback

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"nowlake/connector/config"
	"nowlake/connector/pipeline"
	"nowlake/connector/support/wait"
)

const (
	requestTimeout = 15 * time.Second
	// stopGrace is how long a command that is being stopped still tries to say so.
	stopGrace = 5 * time.Second
)

// Command starts an event's type.
type Command string

// The commands that call back.
const (
	Run   Command = "run"
	Watch Command = "watch"
)

// Sender tells each configured URL of the tables that it is for. With none it does nothing.
type Sender struct {
	settings  *config.Config
	signer    *webhooks.Webhook
	receivers []*receiver
	kept      []*pipeline.Summary
}

// receiver is one URL.
type receiver struct {
	url string
	// wants is nil for callback.url, which hears of everything.
	wants func(table string) bool

	mu sync.Mutex
	// unsent is the news of a watch. It holds a report a table, however long the URL is away.
	unsent *pipeline.Summary
	woken  chan struct{}
	// sending is the event that a stopped watch had not yet delivered.
	sending *event
}

// New reads the signing secret, if there is a URL.
func New(ctx context.Context, settings *config.Config, secrets *config.Secrets) (*Sender, error) {
	s := &Sender{settings: settings}
	add := func(address string, wants func(string) bool) {
		if address != "" && !slices.ContainsFunc(s.receivers, func(r *receiver) bool { return r.url == address }) {
			s.receivers = append(s.receivers, &receiver{url: address, wants: wants, woken: make(chan struct{}, 1)})
		}
	}
	add(settings.Callback.URL, nil)
	for _, table := range settings.Tables {
		add(table.CallbackURL, func(as string) bool { return urlOf(settings.Tables, as) == table.CallbackURL })
	}
	if len(s.receivers) == 0 {
		return s, nil
	}
	found, err := secrets.Require(ctx, "CALLBACK_SECRET")
	if err != nil {
		return nil, err
	}
	if s.signer, err = webhooks.NewWebhook(found["CALLBACK_SECRET"]); err != nil {
		return nil, config.Invalid(errors.New("the secret CALLBACK_SECRET must be base64, with or without whsec_ before it; `openssl rand -base64 32` makes one"))
	}
	return s, nil
}

// Keep holds a run's summary for Finish.
func (s *Sender) Keep(summary *pipeline.Summary) { s.kept = append(s.kept, summary) }

// Finish delivers what is still unsent, and says how the command ended: for a watch, only if it failed.
func (s *Sender) Finish(ctx context.Context, command Command, failure error) error {
	sending, cancel := wait.WithGrace(ctx, stopGrace)
	defer cancel()
	faults := make([]error, len(s.receivers))
	var group sync.WaitGroup
	for i, r := range s.receivers {
		group.Go(func() {
			for _, e := range append([]*event{r.sending, r.take()}, s.endings(r, command, failure)...) {
				if e != nil && faults[i] == nil {
					faults[i] = s.deliver(sending, r, e, backoff.WithMaxElapsedTime(s.settings.Callback.RetryFor))
				}
			}
		})
	}
	group.Wait()
	return errors.Join(faults...)
}

// event is one message. Its id stays the same over retries, so that a receiver can tell a repeat.
type event struct {
	id        string
	Type      string            `json:"type"`
	Timestamp time.Time         `json:"timestamp"`
	Data      *pipeline.Summary `json:"data"`
}

func newEvent(command Command, summary *pipeline.Summary) *event {
	outcome := map[Command]string{Run: "completed", Watch: "changed"}[command]
	if summary.Error != "" {
		outcome = "failed"
	}
	return &event{id: "msg_" + uuid.NewString(), Type: string(command) + "." + outcome, Timestamp: time.Now().UTC(), Data: summary}
}

var client = &http.Client{
	Timeout: requestTimeout,
	// A redirected POST would arrive as a GET without its body, and look delivered.
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// host is all that is ever printed of a URL, as the rest may be a secret.
func (r *receiver) host() string {
	address, _ := url.Parse(r.url) // the settings have been checked
	return address.Host
}

func (s *Sender) deliver(ctx context.Context, r *receiver, e *event, options ...backoff.RetryOption) error {
	body, err := json.Marshal(e, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	_, err = backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, s.post(ctx, r.url, e.id, body) }, options...)
	if err != nil {
		return fmt.Errorf("the callback %s was not delivered to %s: %w", e.Type, r.host(), err)
	}
	return nil
}

func (s *Sender) post(ctx context.Context, address, id string, body []byte) error {
	now := time.Now()
	signature, err := s.signer.Sign(id, now, body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "nowlake")
	request.Header.Set(webhooks.HeaderWebhookID, id)
	request.Header.Set(webhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(webhooks.HeaderWebhookSignature, signature)
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err // without the URL
	}
	defer response.Body.Close()
	refusal := fmt.Errorf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	switch status := response.StatusCode; {
	case status/100 == 2:
		return nil
	case status >= 500, status == http.StatusRequestTimeout, status == http.StatusTooManyRequests:
		return refusal
	}
	return backoff.Permanent(refusal)
}
