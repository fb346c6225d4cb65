// Package workspace is a stand-in for a Databricks workspace, on loopback. It
// answers the REST calls itself, and passes the warehouse's statements to real
// Spark with Delta Lake (scripts/spark.sh). Any number of stand-ins can share
// one Spark: each has schemas of its own there.
package workspace

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/databricks/databricks-sdk-go/config"
	"github.com/stretchr/testify/require"
)

// What every stand-in has.
const (
	Catalog     = "appsec_dev"
	WarehouseID = "0123456789abcdef"
	User        = "tester@example.com"
)

const sparkVariable = "NOWLAKE_TEST_SPARK"

// NeedSpark skips a test that sends statements, unless Spark is running.
func NeedSpark(t testing.TB) {
	t.Helper()
	if os.Getenv(sparkVariable) == "" {
		t.Skip(`needs Spark: eval "$(scripts/spark.sh start)"`)
	}
}

// Workspace is one stand-in. Its methods are safe for concurrent use.
type Workspace struct {
	URL   string
	Token string

	t      testing.TB
	routes *http.ServeMux
	root   string // holds the folder Volumes
	prefix string // of this workspace's schemas in Spark

	mu          sync.Mutex
	schemas     map[string]bool
	scopes      map[string]map[string]string
	connections map[string]object
	pipelines   []object
	sessions    map[string]*session // by the id of a session, or of a statement in it
	faults      []*fault
	statements  []string
	uploads     []string
	requests    []string
}

// New starts a workspace with an empty catalog, and removes it when the test ends.
// Only its warehouse needs Spark.
func New(t testing.TB) *Workspace {
	t.Helper()
	// Spark would read parts of a test's name, which t.TempDir includes, as a pattern.
	root, err := os.MkdirTemp("", "workspace")
	require.NoError(t, err)
	w := &Workspace{
		Token:       "dapi" + rand.Text(),
		t:           t,
		routes:      http.NewServeMux(),
		root:        root,
		prefix:      "w" + strings.ToLower(rand.Text()[:10]) + "_",
		schemas:     map[string]bool{},
		scopes:      map[string]map[string]string{},
		connections: map[string]object{},
		sessions:    map[string]*session{},
	}
	w.routeFiles()
	w.routeREST()
	w.routes.HandleFunc("POST /sql/1.0/warehouses/"+WarehouseID, w.serveWarehouse)
	server := httptest.NewServer(http.HandlerFunc(w.serve))
	w.URL = server.URL
	t.Cleanup(func() {
		server.Close()
		w.leaveSpark()
		require.NoError(t, os.RemoveAll(root))
	})
	return w
}

func (w *Workspace) serve(out http.ResponseWriter, request *http.Request) {
	line := request.Method + " " + request.URL.Path
	w.record(&w.requests, line)
	if request.Header.Get("Authorization") != "Bearer "+w.Token && !strings.HasPrefix(request.URL.Path, "/.well-known/") {
		refuse(out, http.StatusUnauthorized, "UNAUTHENTICATED", "Credential was not sent or was of an unsupported type for this API.")
		return
	}
	if fault := w.nextFault(false, line); fault != nil {
		fault.spoil(out, func() { w.routes.ServeHTTP(httptest.NewRecorder(), request) })
		return
	}
	w.routes.ServeHTTP(out, request)
}

// Handle adds an endpoint, in the pattern syntax of http.ServeMux.
func (w *Workspace) Handle(pattern string, handler http.HandlerFunc) {
	w.routes.HandleFunc(pattern, handler)
}

// Env is the environment (NAME=value) that signs a program in.
func (w *Workspace) Env() []string {
	return []string{
		"DATABRICKS_HOST=" + w.URL,
		"DATABRICKS_TOKEN=" + w.Token,
		"DATABRICKS_AUTH_TYPE=pat",
		"DATABRICKS_CONFIG_PROFILE=",
		"DATABRICKS_RATE_LIMIT=1000",
	}
}

// Config signs a client in this process in. It reads neither the environment
// nor a profile, and a request to any other address fails the test.
func (w *Workspace) Config() *config.Config {
	return &config.Config{
		Host: w.URL, Token: w.Token, AuthType: "pat",
		RateLimitPerSecond: 1000, RetryTimeoutSeconds: 10,
		Loaders:       []config.Loader{confined{w}},
		HTTPTransport: confined{w},
	}
}

// confined is a loader that loads nothing, and a transport that reaches only the workspace.
type confined struct{ *Workspace }

func (confined) Name() string                   { return "stand-in" }
func (confined) Configure(*config.Config) error { return nil }

func (c confined) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme+"://"+request.URL.Host != c.URL {
		err := fmt.Errorf("a request left the stand-in: %s", request.URL)
		c.t.Error(err)
		return nil, err
	}
	return http.DefaultTransport.RoundTrip(request)
}

// Statements lists the statements received, as they were sent.
func (w *Workspace) Statements() []string { return w.recorded(&w.statements) }

// Uploads lists the paths that files were written to.
func (w *Workspace) Uploads() []string { return w.recorded(&w.uploads) }

// Requests lists the HTTP requests received, as "METHOD /path".
func (w *Workspace) Requests() []string { return w.recorded(&w.requests) }

func (w *Workspace) record(list *[]string, item string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	*list = append(*list, item)
}

func (w *Workspace) recorded(list *[]string) []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(*list)
}
