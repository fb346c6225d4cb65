// Package databricks is the engine for a Databricks SQL warehouse. Statements go
// through the SQL driver, and rows through a Unity Catalog volume.
package databricks

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/databricks/databricks-sdk-go/client"
	"github.com/databricks/databricks-sdk-go/config"
	sdklog "github.com/databricks/databricks-sdk-go/logger"
	"github.com/databricks/databricks-sdk-go/service/files"
	driverlog "github.com/databricks/databricks-sql-go/logger"

	"nowlake/connector/lake"
	statements "nowlake/sql"
)

// Both libraries log what must stay private: the SDK secrets, the driver statements.
func init() {
	sdklog.DefaultLogger = &sdklog.SimpleLogger{Level: sdklog.LevelError + 1}
	driverlog.SetLogOutput(io.Discard)
}

// Options says where the lake is.
type Options struct {
	Catalog     string
	WarehouseID string
	// JobRun is the job run that this process belongs to, if any. A writer that
	// is locked out is told of it.
	JobRun string
	// LeaseTerm is how long a killed writer keeps others out. The default is
	// NOWLAKE_LEASE_TERM, or a minute.
	LeaseTerm time.Duration
	// Config names the workspace and the credentials. The default is Databricks'
	// unified authentication: the environment, then the profile.
	Config *config.Config
}

// Engine keeps the lake in one catalog.
type Engine struct {
	options Options
	client  *client.DatabricksClient
	files   *files.FilesAPI
	db      *sql.DB
	session *lake.Session

	mu     sync.Mutex
	leases []*lease
}

var _ lake.Engine = (*Engine)(nil)

// Open finds the credentials. It sends no statement, so it starts no warehouse.
func Open(ctx context.Context, options Options) (*Engine, error) {
	if err := options.complete(); err != nil {
		return nil, err
	}
	workspace, err := signIn(ctx, options.Config)
	if err != nil {
		return nil, err
	}
	db, err := connect(options)
	if err != nil {
		return nil, fmt.Errorf("connect to warehouse %s: %w", options.WarehouseID, err)
	}
	engine := &Engine{options: options, client: workspace, files: files.NewFiles(workspace), db: db}
	engine.session = lake.NewSession(engine)
	return engine, nil
}

// plainName matches what can stand in a URL and in a volume's path as it is.
var plainName = regexp.MustCompile(`^[\pL\pN_-]+$`)

func (o *Options) complete() error {
	o.Catalog = strings.ToLower(strings.Trim(strings.TrimSpace(o.Catalog), "`"))
	if !plainName.MatchString(o.Catalog) {
		return fmt.Errorf("catalog %q: give one catalog's name, of letters, digits, _ and -", o.Catalog)
	}
	// The warehouse's page offers its whole HTTP path for copying.
	id := path.Base(strings.TrimSpace(o.WarehouseID))
	if !plainName.MatchString(id) {
		return fmt.Errorf("warehouse id %q: give the end of the HTTP path under the warehouse's Connection details", o.WarehouseID)
	}
	o.WarehouseID = id
	if o.Config == nil {
		// The default of five minutes is too long to learn of a wrong host.
		o.Config = &config.Config{RetryTimeoutSeconds: 30}
	}
	if o.LeaseTerm != 0 {
		return nil
	}
	o.LeaseTerm = time.Minute
	if text := os.Getenv("NOWLAKE_LEASE_TERM"); text != "" {
		term, err := time.ParseDuration(text)
		if err != nil || term < time.Second {
			return fmt.Errorf("NOWLAKE_LEASE_TERM is %q: give a second or more, such as 5s", text)
		}
		o.LeaseTerm = term
	}
	return nil
}

// signIn works in the background because the SDK takes no context for it.
func signIn(ctx context.Context, settings *config.Config) (*client.DatabricksClient, error) {
	var workspace *client.DatabricksClient
	done := make(chan error, 1)
	go func() {
		var err error
		if workspace, err = client.New(settings); err == nil && settings.Host == "" {
			err = errors.New("no workspace is named")
		}
		if err == nil {
			err = settings.Authenticate((&http.Request{Header: http.Header{}}).WithContext(ctx))
		}
		done <- err
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-done:
		if err != nil {
			return nil, fmt.Errorf("sign in to Databricks: %w; %s", err, credentialsCure)
		}
		return workspace, nil
	}
}

// Client is the workspace's REST client. Each service of the SDK is built on
// it, as in catalog.NewConnections(engine.Client()).
func (e *Engine) Client() *client.DatabricksClient { return e.client }

// Name implements lake.Engine.
func (*Engine) Name() string { return "databricks" }

// Local implements lake.Engine.
func (*Engine) Local() bool { return false }

// Schema implements lake.Engine.
func (e *Engine) Schema(name string) string {
	return statements.Name(e.options.Catalog) + "." + statements.Name(name)
}

// A doubled quote is not an escape in every Databricks version, and ${name} is
// replaced before the statement is parsed, inside quotes too.
var escapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\x00", `\u0000`, "${", `$\u007B`)

// Literal implements lake.Engine.
func (*Engine) Literal(text string) string { return "'" + escapes.Replace(text) + "'" }

// Tables implements lake.Engine. The lease's table is the engine's own, and is left out.
func (e *Engine) Tables(ctx context.Context, schema string) ([]string, error) {
	var tables []string
	err := e.session.Each(ctx, "databricks/tables", schema, func(rows *sql.Rows) error {
		var namespace, table string
		var temporary bool
		if err := rows.Scan(&namespace, &table, &temporary); err != nil {
			return err
		}
		if !temporary && table != leaseTable {
			tables = append(tables, strings.ToLower(table))
		}
		return nil
	})
	if hasClass(err, "SCHEMA_NOT_FOUND") {
		return nil, fmt.Errorf("%w: %s.%s", lake.ErrNoSchema, e.options.Catalog, schema)
	}
	return tables, err
}

// Close implements lake.Engine. A lease that was not released is left to run out.
func (e *Engine) Close() error {
	for _, held := range e.held() {
		held.abandon()
	}
	// Only ending the sessions can fail, and the warehouse ends idle ones itself.
	_ = e.db.Close()
	return nil
}
