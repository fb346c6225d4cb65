// Package servicenow speaks the Table API: signing in, pacing, retries, encoded
// queries and whole pages. It decides nothing about what to copy.
package servicenow

import (
	"context"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"nowlake/connector/config"
)

// Client reaches one instance. It is safe for concurrent use.
type Client struct {
	base      *url.URL
	http      *http.Client
	signIn    signIn
	gate      *gate
	timeout   time.Duration
	retryWait time.Duration
	zone      *time.Location
	meter     Meter
}

// Meter counts requests, and those of them that were sent again.
type Meter struct {
	Requests, Retries atomic.Int64
}

// Connect reads the address and the credentials. It sends nothing.
func Connect(ctx context.Context, settings config.ServiceNow, secrets *config.Secrets) (*Client, error) {
	address, credentials, err := readSecrets(ctx, settings, secrets)
	if err != nil {
		return nil, err
	}
	return New(settings, address, credentials)
}

// New makes a client from an address, as people type it, and credentials by the names of their secrets.
func New(settings config.ServiceNow, address string, credentials map[string]string) (*Client, error) {
	base, err := ParseAddress(address, settings.AllowHTTP)
	if err != nil {
		return nil, config.Invalid(err)
	}
	client, err := newHTTPClient(settings)
	if err != nil {
		return nil, config.Invalid(err)
	}
	return &Client{
		base:      base,
		http:      client,
		signIn:    newSignIn(settings, base, client, credentials),
		gate:      newGate(settings.MaxConnections, settings.MaxRequestsPerHour),
		timeout:   settings.Timeout,
		retryWait: settings.RetryWait,
		zone:      settings.Zone,
	}, nil
}

// Meter counts all of this client's requests.
func (c *Client) Meter() *Meter { return &c.meter }

type meterKey struct{}

// WithMeter returns a context whose requests are counted on a meter too.
func WithMeter(ctx context.Context, meter *Meter) context.Context {
	return context.WithValue(ctx, meterKey{}, meter)
}

func (c *Client) meters(ctx context.Context) []*Meter {
	if meter, ok := ctx.Value(meterKey{}).(*Meter); ok {
		return []*Meter{&c.meter, meter}
	}
	return []*Meter{&c.meter}
}

// Host names the instance.
func (c *Client) Host() string { return c.base.Host }

// Connections is how many requests may be in flight at once.
func (c *Client) Connections() int { return c.gate.connections }

// KeepOneFree keeps reads of whole rows off the last connection, so that small
// requests never wait for a long one. Call it before the first request.
func (c *Client) KeepOneFree() { c.gate.keepOneFree() }

// Close drops idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }
