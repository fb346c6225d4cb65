package servicenow

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/config"
	"nowlake/connector/record"
	"nowlake/connector/simulator"
)

func settings() config.ServiceNow {
	return config.ServiceNow{Auth: "basic", MaxConnections: 4, Timeout: time.Minute, RetryWait: time.Second, Zone: time.UTC}
}

// inProcess serves without a socket, so that synctest can stand in for the clock.
type inProcess struct{ http.Handler }

func (h inProcess) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	h.ServeHTTP(recorder, r)
	return recorder.Result(), nil
}

func clientOf(t *testing.T, handler http.Handler, settings config.ServiceNow, credentials map[string]string) *Client {
	client, err := New(settings, "http://127.0.0.1", credentials)
	require.NoError(t, err)
	client.http.Transport = inProcess{handler}
	return client
}

func credentialsOf(sim *simulator.Instance) map[string]string {
	return map[string]string{"USERNAME": sim.Username, "PASSWORD": sim.Password, "CLIENT_ID": sim.ClientID, "CLIENT_SECRET": sim.ClientSecret}
}

func countMany(client *Client, n int) []error {
	errs := make([]error, n)
	var group sync.WaitGroup
	for i := range errs {
		group.Go(func() { _, errs[i] = client.Count(context.Background(), "sys_user", Query{}) })
	}
	group.Wait()
	return errs
}

func TestRetryAfterHoldsBackEveryWorker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sim := simulator.New(simulator.Options{})
		began := time.Now()
		sim.OnRequest(func(r simulator.Request) *simulator.Fault {
			if r.Sequence == 1 {
				return simulator.RateLimited(90 * time.Second)
			}
			assert.GreaterOrEqual(t, time.Since(began), 90*time.Second)
			return nil
		})
		client := clientOf(t, sim, settings(), credentialsOf(sim))
		assert.Equal(t, make([]error, 8), countMany(client, 8))
		assert.EqualValues(t, 1, client.Meter().Retries.Load())
	})
}

func TestALongRetryAfterIsRefusedAtOnce(t *testing.T) {
	sim := simulator.New(simulator.Options{})
	sim.OnRequest(func(simulator.Request) *simulator.Fault { return simulator.RateLimited(time.Hour) })
	assert.ErrorContains(t, countMany(clientOf(t, sim, settings(), credentialsOf(sim)), 1)[0], "max_requests_per_hour")
}

func TestBackOffDoublesWithJitterAndEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sim := simulator.New(simulator.Options{})
		var times []time.Time
		sim.OnRequest(func(simulator.Request) *simulator.Fault {
			times = append(times, time.Now())
			return simulator.Status(503)
		})
		require.ErrorContains(t, countMany(clientOf(t, sim, settings(), credentialsOf(sim)), 1)[0], "tried 8 times")
		require.Len(t, times, 8)
		for i := range 7 {
			wait, middle := times[i+1].Sub(times[i]), time.Second<<i
			assert.InDelta(t, float64(middle), float64(wait), float64(middle/2)+1)
			assert.NotEqual(t, middle, wait)
		}
	})
}

func TestTheHourlyCapCoversRetriesToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sim := simulator.New(simulator.Options{})
		began := time.Now()
		var inFirstHour atomic.Int32
		sim.OnRequest(func(r simulator.Request) *simulator.Fault {
			if time.Since(began) < time.Hour-time.Second {
				inFirstHour.Add(1)
			}
			if r.Sequence%3 == 0 && r.Sequence < 20 {
				return simulator.Status(502)
			}
			return nil
		})
		capped := settings()
		capped.MaxRequestsPerHour = 100
		assert.Equal(t, make([]error, 150), countMany(clientOf(t, sim, capped, credentialsOf(sim)), 150))
		assert.EqualValues(t, 100, inFirstHour.Load())
	})
}

func TestWrongCredentialsAreTriedOnce(t *testing.T) {
	for _, auth := range []string{"basic", "password", "client_credentials", "refresh_token", "api_key"} {
		sim := simulator.New(simulator.Options{})
		with := settings()
		with.Auth = auth
		client := clientOf(t, sim, with, map[string]string{"USERNAME": sim.Username, "PASSWORD": "hunter2", "CLIENT_SECRET": "hunter2", "REFRESH_TOKEN": "hunter2", "API_KEY": "hunter2"})
		for _, err := range countMany(client, 10) {
			require.ErrorIs(t, err, ErrSignIn, auth)
			assert.NotContains(t, err.Error(), "hunter2")
		}
		assert.Equal(t, 1, sim.Counters().Requests, auth)
	}
}

func TestALapsedTokenIsRenewedOnceForAllWorkers(t *testing.T) {
	for _, auth := range []string{"password", "client_credentials"} {
		sim := simulator.New(simulator.Options{})
		with := settings()
		with.Auth = auth
		client := clientOf(t, sim, with, credentialsOf(sim))
		for round, lapse := range []func(){func() {}, sim.RevokeAccessToken, func() { sim.Advance(time.Hour) }} {
			lapse()
			assert.Equal(t, make([]error, 20), countMany(client, 20))
			assert.Equal(t, round+1, sim.Counters().TokensIssued)
		}
	}
}

func TestAServerThatCapsPagesLosesNoRow(t *testing.T) {
	sim := simulator.New(simulator.Options{})
	sim.GenerateTable(simulator.WideTable{Name: "u_wide", Rows: 80, Columns: 6})
	capped := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		query.Set("sysparm_limit", "25")
		r.URL.RawQuery = query.Encode()
		sim.ServeHTTP(w, r)
	})
	records, err := clientOf(t, capped, settings(), credentialsOf(sim)).Records(context.Background(), "u_wide", Query{})
	require.NoError(t, err)
	var ids []string
	for _, r := range records {
		ids = append(ids, r[record.KeyColumn])
	}
	assert.Equal(t, sim.IDs("u_wide"), ids)
}

func TestAddressesAsPeopleTypeThem(t *testing.T) {
	for _, typed := range []string{
		"dev12345", " DEV12345\n", "dev12345.service-now.com", "https://dev12345.service-now.com/", `"https://dev12345.service-now.com:443"`,
		"https://dev12345.service-now.com/now/nav/ui/classic/params/target/incident_list.do%3Fsysparm_query%3D100%", "dev12345.service-now.com/nav_to.do?uri=https://x",
	} {
		address, err := ParseAddress(typed, false)
		require.NoError(t, err, typed)
		assert.Equal(t, "https://dev12345.service-now.com", address.String(), typed)
	}
	for typed, cause := range map[string]string{
		"": "must look like", "ftp://acme": "must look like", "my instance": "must look like",
		"http://acme.service-now.com": "allow_http", "https://admin:hunter2@acme.service-now.com": "must not hold credentials",
	} {
		_, err := ParseAddress(typed, false)
		require.ErrorContains(t, err, cause, typed)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
