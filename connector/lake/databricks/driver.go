package databricks

import (
	"cmp"
	"context"
	"database/sql"
	"io"
	"net"
	"net/http"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	dbsql "github.com/databricks/databricks-sql-go"
)

// connect prepares the pool of sessions. It has no limit, so that a lease's
// renewal never waits for a session.
func connect(options Options) (*sql.DB, error) {
	settings := options.Config
	host, err := url.Parse(settings.CanonicalHostName())
	if err != nil {
		return nil, err
	}
	port, err := net.LookupPort("tcp", cmp.Or(host.Port(), host.Scheme))
	if err != nil {
		return nil, err
	}
	path := "/sql/1.0/warehouses/" + options.WarehouseID
	if settings.WorkspaceID != "" { // one host may serve several workspaces
		path += "?o=" + url.QueryEscape(settings.WorkspaceID)
	}
	connector, err := dbsql.NewConnector(
		dbsql.WithServerHostname(host.Scheme+"://"+strings.TrimSuffix(host.Host, ":"+strconv.Itoa(port))),
		dbsql.WithPort(port),
		dbsql.WithHTTPPath(path),
		dbsql.WithAuthenticator(settings),
		dbsql.WithTransport(transport{cmp.Or(settings.HTTPTransport, http.DefaultTransport)}),
		dbsql.WithUserAgentEntry("nowlake"),
		dbsql.WithInitialNamespace(options.Catalog, ""),
		dbsql.WithSessionParams(map[string]string{"timezone": "UTC", "ansi_mode": "true"}),
		// Results come through the workspace, so no firewall need allow its storage.
		dbsql.WithCloudFetch(false),
		// Enough for a blip. Longer waits are send's, which can tell a cold warehouse from a wrong host.
		dbsql.WithRetries(4, 100*time.Millisecond, 2*time.Second),
		withPollInterval(250*time.Millisecond),
	)
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(connector)
	db.SetMaxIdleConns(16)
	db.SetConnMaxIdleTime(time.Minute) // a session does not survive the warehouse's auto-stop
	return db, nil
}

// withPollInterval sets how often the driver asks after a statement that outlasts
// its first reply. The default is a second. The field is exported, but has no option.
func withPollInterval(interval time.Duration) dbsql.ConnOption {
	return reflect.MakeFunc(reflect.TypeFor[dbsql.ConnOption](), func(args []reflect.Value) []reflect.Value {
		args[0].Elem().FieldByName("PollInterval").SetInt(int64(interval))
		return nil
	}).Interface().(dbsql.ConnOption)
}

// trace is what the transport saw of one attempt at a statement, which the
// driver's errors do not tell and its own retries hide.
type trace struct {
	status   atomic.Int64 // of the latest reply; 0 if none came
	troubled atomic.Bool  // some request may have been acted on without our learning of it
}

type traceKey struct{}

func traced(ctx context.Context) (context.Context, *trace) {
	seen := new(trace)
	return context.WithValue(ctx, traceKey{}, seen), seen
}

// transport carries the driver's requests.
type transport struct{ next http.RoundTripper }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	// The driver sends telemetry if this endpoint tells it to, and has no other switch.
	if strings.HasPrefix(request.URL.Path, "/api/2.0/connector-service/feature-flags/") {
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(`{"flags":[]}`))}, nil
	}
	response, err := t.next.RoundTrip(request)
	if seen, ok := request.Context().Value(traceKey{}).(*trace); ok {
		status := 0
		if err == nil {
			status = response.StatusCode
		}
		seen.status.Store(int64(status))
		if status == 0 || status >= http.StatusInternalServerError {
			seen.troubled.Store(true)
		}
	}
	return response, err
}
