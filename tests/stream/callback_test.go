package stream_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/pipeline"
	"nowlake/connector/simulator"
	"nowlake/tests/user"
)

const signingSecret = "whsec_dGVzdC1vbmx5LXRlc3Qtb25seS10ZXN0LW9ubHk="

type event struct {
	Type string
	Data pipeline.Summary
	id   string
}

// receiver keeps the events that it accepts, and checks the signature of every attempt.
type receiver struct {
	*httptest.Server
	t testing.TB
	// status is the answer, unless it is 0.
	status atomic.Int32

	mu                sync.Mutex
	accepted, refused []event
}

func newReceiver(t testing.TB, u *user.User) *receiver {
	u.Env["SERVICENOW_CALLBACK_SECRET"] = signingSecret
	verifier, err := webhooks.NewWebhook(signingSecret)
	require.NoError(t, err)
	r := &receiver{t: t}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		assert.NoError(t, verifier.Verify(body, request.Header))
		e := event{id: request.Header.Get("webhook-id")}
		assert.NoError(t, json.Unmarshal(body, &e))
		r.mu.Lock()
		defer r.mu.Unlock()
		if status := int(r.status.Load()); status != 0 {
			r.refused = append(r.refused, e)
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
		} else {
			r.accepted = append(r.accepted, e)
		}
	}))
	t.Cleanup(r.Close)
	return r
}

func (r *receiver) events() []event {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.accepted)
}

func (r *receiver) refusals() []event {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.refused)
}

func (r *receiver) await(kind string) event {
	r.t.Helper()
	is := func(e event) bool { return e.Type == kind }
	eventually(r.t, kind+" arrives", func() bool { return slices.ContainsFunc(r.events(), is) })
	return r.events()[slices.IndexFunc(r.events(), is)]
}

func TestARunCallsBackHoweverItEnds(t *testing.T) {
	t.Parallel()
	u := newUser(t, 3, "u_a", "u_b")
	all, own := newReceiver(t, u), newReceiver(t, u)
	u.Settings("cmdb: false\ntables: [u_a, {name: u_b*, callback_url: " + own.URL + "}]\ncallback: {url: " + all.URL + "}\n")
	last := func(r *receiver, count int) event {
		require.Len(t, r.events(), count)
		return r.events()[count-1]
	}
	u.OK("run")
	assert.Equal(t, "run.completed", last(all, 1).Type)
	assert.Len(t, last(all, 1).Data.Tables, 2)
	require.Len(t, last(own, 1).Data.Tables, 1)
	assert.Equal(t, "u_b", last(own, 1).Data.Tables[0].Table)
	assert.Equal(t, 3, last(own, 1).Data.Tables[0].Inserted)

	u.OK("verify")
	u.OK("verify", "--repair", "--tables", "u_a")
	assert.Equal(t, "run.completed", last(all, 2).Type)

	u.Sim.Forbid("u_a")
	u.Exits(1, "run")
	assert.Equal(t, "run.failed", last(all, 3).Type)
	assert.Contains(t, last(all, 3).Data.Error, "u_a cannot be read")
	assert.Equal(t, "run.completed", last(own, 2).Type, "its own table did not fail")

	u.Env["SERVICENOW_PASSWORD"] = "wrong"
	u.Exits(1, "run")
	assert.Contains(t, last(all, 4).Data.Error, "refused to sign in")
	assert.Equal(t, "run.failed", last(own, 3).Type)

	u.Env["SERVICENOW_URL"] = ""
	u.Exits(2, "run")
	assert.Contains(t, last(all, 5).Data.Error, "SERVICENOW_URL is not set")
}

func TestACallbackIsRetriedAndNeverLostSilently(t *testing.T) {
	t.Parallel()
	u := newUser(t, 3, "u_a")
	hook := newReceiver(t, u)
	u.Settings("cmdb: false\ntables: u_a\ncallback: {url: " + hook.URL + "/s3cret}\n")
	hook.status.Store(http.StatusServiceUnavailable)
	run := start(t, u, "run")
	eventually(t, "it is tried twice", func() bool { return len(hook.refusals()) >= 2 })
	hook.status.Store(0)
	require.Equal(t, 0, run.Wait().Status)
	assert.Equal(t, hook.refusals()[0].id, hook.await("run.completed").id)

	for _, status := range []int32{http.StatusFound, http.StatusForbidden} {
		hook.status.Store(status)
		tried := len(hook.refusals())
		stderr := u.Exits(1, "run").Stderr
		assert.Contains(t, stderr, http.StatusText(int(status)))
		assert.NotContains(t, stderr, "s3cret")
		assert.Len(t, hook.refusals(), tried+1, "another try could not help")
	}
	u.Env["SERVICENOW_CALLBACK_SECRET"] = "not base64!"
	assert.Contains(t, u.Exits(2, "run").Stderr, "must be base64")
	u.Env["SERVICENOW_CALLBACK_SECRET"] = ""
	assert.Contains(t, u.Exits(2, "run").Stderr, "SERVICENOW_CALLBACK_SECRET is not set")
}

func TestAWatchGathersItsNewsWhileTheReceiverIsAway(t *testing.T) {
	t.Parallel()
	u := newUser(t, 3, "u_a")
	hook := newReceiver(t, u)
	u.Settings("cmdb: false\ntables: u_a\ncallback: {url: " + hook.URL + "}\n")
	hook.status.Store(http.StatusBadGateway)
	watch := startWatch(t, u)
	watch.await("will be tried again")
	for _, rows := range []string{"u_a: 4 rows", "u_a: 5 rows"} {
		u.Sim.Insert("u_a", simulator.Row{"name": "more"})
		watch.await(rows)
	}
	watch.awaitSteps(1)
	hook.status.Store(0)
	eventually(t, "the news arrives", func() bool { return len(hook.events()) == 2 })
	watch.awaitSteps(2)
	watch.stop()

	events := hook.events()
	require.Len(t, events, 2, "neither a quiet poll nor a stop is news")
	assert.Equal(t, "watch.changed", events[1].Type)
	assert.Equal(t, []int{3, 2}, []int{events[0].Data.Tables[0].Inserted, events[1].Data.Tables[0].Inserted})
}
