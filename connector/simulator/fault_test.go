package simulator_test

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/simulator"
)

func (r *rig) always(fault *simulator.Fault) {
	r.OnRequest(func(simulator.Request) *simulator.Fault { return fault })
}

func TestTheHookSeesRequestsAndMayChangeTheInstance(t *testing.T) {
	r := start(t, simulator.Options{})
	seen := make(chan simulator.Request, 1)
	r.OnRequest(func(req simulator.Request) *simulator.Fault {
		r.insertIDs("a", "b")
		seen <- req
		return nil
	})
	assert.Equal(t, "b", r.ids("ORDERBYsys_id", "limit", "5", "offset", "1", "fields", "sys_id,name"))
	req := <-seen
	assert.Equal(t, []any{1, "GET", "u_item", "ORDERBYsys_id", 5, 1, []string{"sys_id", "name"}},
		[]any{req.Sequence, req.Method, req.Table, req.Query, req.Limit, req.Offset, req.Fields})

	traffic := simulator.Traffic{Requests: 1, Rows: 1, Values: 2}
	assert.Equal(t, simulator.Counters{Traffic: traffic, Tables: map[string]simulator.Traffic{"u_item": traffic}, PeakConcurrency: 1}, r.Counters())
	r.ResetCounters()
	assert.Zero(t, r.Counters())
}

func TestFaultyReplies(t *testing.T) {
	r := start(t, simulator.Options{})
	r.insertIDs("aaa", "bbb", "ccc", "ddd")
	const (
		two     = `{"result":[{"sys_id":"aaa"},{"sys_id":"bbb"}`
		cut     = `{"result":[{"sys_id":"aaa"},{"sys_id":"bb`
		message = `"error":{"message":"` + simulator.CancelledMessage + `","detail":"maximum execution time exceeded"},"status":"failure"}`
	)
	for fault, want := range map[*simulator.Fault]response{
		simulator.CancelledWithError:         {status: 200, body: two + `],` + message},
		simulator.CancelledWithString:        {status: 200, body: two + `,""],` + message},
		simulator.CancelledMidRow:            {status: 200, body: cut},
		simulator.CancelledMidRowWithMessage: {status: 200, body: cut + `{` + message},
		simulator.CancelledBetweenRows:       {status: 200, body: two},
		simulator.CancelledAs500:             {status: 500, body: `{` + message},
		simulator.Null:                       {status: 200, body: `null`},
		simulator.EmptyArray:                 {status: 200, body: `[]`},
		simulator.EmptyBody:                  {status: 200},
		simulator.Dropped:                    {status: 202},
		simulator.Status(502):                {status: 502, body: `{"error":{"detail":null,"message":"Bad Gateway"},"status":"failure"}`},
	} {
		r.always(fault)
		got := r.get(items, "fields", "sys_id", "query", "ORDERBYsys_id")
		assert.Equal(t, want, response{status: got.status, body: got.body}, fault)
	}
	assert.Zero(t, r.Counters().Values)

	for _, fault := range simulator.CancelledShapes {
		r.always(fault)
		body := r.get(items, "query", "sys_id=none").body
		assert.True(t, !json.Valid([]byte(body)) || strings.Contains(body, simulator.CancelledMessage), body)
	}
	r.always(simulator.RateLimited(1500 * time.Millisecond))
	assert.Equal(t, "2", r.get(items).header.Get("Retry-After"))
	r.always(simulator.QueueFull)
	assert.NotContains(t, r.get(items).header, "Retry-After")
	r.always(simulator.Hibernating)
	assert.Contains(t, r.get(items).body, "instance-hibernating-page")
	r.always(simulator.LoginPage)
	assert.Contains(t, r.get(items).header.Get("Content-Type"), "text/html")
	for _, fault := range []*simulator.Fault{simulator.EndlessRows, simulator.EndlessValue} {
		r.always(fault)
		assert.Equal(t, 8<<20, len(r.get(items).body), fault)
	}
}

func TestBrokenConnections(t *testing.T) {
	for fault, applied := range map[*simulator.Fault]int{
		simulator.Reset: 0, simulator.ReplyLost: 1, simulator.ResetMidBody: 1,
	} {
		r := start(t, simulator.Options{}).admin()
		r.always(fault)
		_, err := r.try(http.MethodPost, items, `{}`)
		require.Error(t, err, fault)
		assert.Len(t, r.IDs("u_item"), applied, fault)
	}
	for _, fault := range []*simulator.Fault{simulator.Stall, simulator.StallMidBody, simulator.Delay(time.Hour)} {
		r := start(t, simulator.Options{})
		r.always(fault)
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
		r.ctx = ctx
		_, err := r.try(http.MethodGet, items, "")
		cancel()
		assert.ErrorIs(t, err, context.DeadlineExceeded, fault)
	}
}

// firstOf sends n requests at once to an instance that finishes none, and
// returns the status of the one that is turned away.
func (r *rig) firstOf(n int) int {
	statuses := make(chan int, n)
	var requests sync.WaitGroup
	for range n {
		requests.Go(func() {
			got, _ := r.try(http.MethodGet, items, "")
			statuses <- got.status
		})
	}
	first := <-statuses
	assert.Equal(r.t, n, r.Counters().PeakConcurrency)
	r.server.Close()
	requests.Wait()
	return first
}

func TestQueues(t *testing.T) {
	r := start(t, simulator.Options{Capacity: simulator.Capacity{Workers: 2, PerRequest: time.Hour}})
	assert.Equal(t, 429, r.firstOf(2+50+1))

	r = start(t, simulator.Options{Capacity: simulator.Capacity{PerValue: time.Hour}})
	r.insertIDs("a")
	assert.Equal(t, 202, r.signedBy(func(req *http.Request) {
		r.sign(req)
		req.AddCookie(&http.Cookie{Name: "JSESSIONID", Value: "shared"})
	}).firstOf(1+10+1))
}

func TestRateRule(t *testing.T) {
	r := start(t, simulator.Options{RequestsPerHour: 1})
	r.Advance(59 * time.Minute)
	assert.Equal(t, "1", r.get(items).header.Get("X-RateLimit-Limit"))
	refused := r.get(items)
	assert.Equal(t, 429, refused.status)
	assert.Equal(t, "60", refused.header.Get("Retry-After"))
	r.Advance(time.Minute)
	assert.Equal(t, 200, r.get(items).status)
}

func TestReadsAndChangesAtOnce(t *testing.T) {
	r := start(t, simulator.Options{})
	r.insertIDs("kept")
	var writers sync.WaitGroup
	for range 3 {
		writers.Go(func() {
			for range 200 {
				id := r.Insert("u_gadget", Row{"size": "1"})
				r.Update("u_item", "kept", Row{"name": id})
				r.Visible("u_item", "ORDERBYsize")
				r.Delete("u_item", id)
			}
		})
	}
	for range 30 {
		assert.Contains(t, r.ids("ORDERBYsize"), "kept")
	}
	writers.Wait()
	assert.Equal(t, "600", r.Get("u_item", "kept")["sys_mod_count"])
}
