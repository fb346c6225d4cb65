package databricks

import (
	"cmp"
	"database/sql"
	"net"
	"net/url"
	"reflect"
	"strconv"
	"strings"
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
		dbsql.WithTransport(transport{settings}),
		dbsql.WithRetries(-1, 0, 0), // the transport signs requests, and repeats them
		dbsql.WithUserAgentEntry("nowlake"),
		dbsql.WithInitialNamespace(options.Catalog, ""),
		dbsql.WithSessionParams(map[string]string{"timezone": "UTC", "ansi_mode": "true"}),
		// Results come through the workspace, so no firewall need allow its storage.
		dbsql.WithCloudFetch(false),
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
