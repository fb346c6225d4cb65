package databricks_test

// These tests need no Spark. Those that do are in tests/engine.

import (
	"context"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/lake/databricks"
	"nowlake/tests/rig/workspace"
)

func open(t *testing.T, w *workspace.Workspace, change func(*databricks.Options)) *databricks.Engine {
	t.Helper()
	options := databricks.Options{Catalog: workspace.Catalog, WarehouseID: workspace.WarehouseID, Config: w.Config()}
	change(&options)
	engine, err := databricks.Open(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, engine.Close()) })
	return engine
}

func asItIs(*databricks.Options) {}

func TestOpenReadsTheEnvironmentAndStartsNoWarehouse(t *testing.T) {
	w := workspace.New(t)
	for _, variable := range w.Env() {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	w.PutSecret("scope", "key", "value")
	engine := open(t, w, func(o *databricks.Options) { o.Config = nil })
	value, _, err := engine.Secret(t.Context(), "scope", "key")
	require.NoError(t, err)
	assert.Equal(t, "value", value)
	assert.Equal(t, []string{"GET /.well-known/databricks-config", "GET /api/2.0/secrets/get"}, w.Requests())
}

func TestOpenNamesWhatIsWrong(t *testing.T) {
	for _, name := range []string{"DATABRICKS_HOST", "DATABRICKS_TOKEN", "DATABRICKS_CONFIG_PROFILE"} {
		t.Setenv(name, "")
	}
	t.Setenv("DATABRICKS_AUTH_TYPE", "pat")
	t.Setenv("DATABRICKS_CONFIG_FILE", filepath.Join(t.TempDir(), "absent"))
	for want, options := range map[string]databricks.Options{
		`catalog "main.silver"`: {Catalog: "main.silver", WarehouseID: "abc"},
		`catalog ""`:            {WarehouseID: "abc"},
		`warehouse id ""`:       {Catalog: "main"},
		`warehouse id "My SQL"`: {Catalog: "main", WarehouseID: "My SQL"},
		"set DATABRICKS_HOST":   {Catalog: "main", WarehouseID: "abc"},
	} {
		_, err := databricks.Open(t.Context(), options)
		assert.ErrorContains(t, err, want)
	}
	t.Setenv("NOWLAKE_LEASE_TERM", "5")
	_, err := databricks.Open(t.Context(), databricks.Options{Catalog: "main", WarehouseID: "abc"})
	assert.ErrorContains(t, err, "such as 5s")
}

func TestNamesMayBeGivenAsTheyAreCopied(t *testing.T) {
	w := workspace.New(t)
	w.FailRequests(workspace.Warehouse+workspace.WarehouseID, 1, workspace.Forbidden)
	engine := open(t, w, func(o *databricks.Options) {
		o.Catalog, o.WarehouseID = " `AppSec_Dev` ", "/sql/1.0/warehouses/"+workspace.WarehouseID+"\n"
	})
	assert.Equal(t, "`appsec_dev`.`silver`", engine.Schema("silver"))
	assert.ErrorContains(t, engine.Exec(t.Context(), "SELECT 1"), "warehouse "+workspace.WarehouseID+": HTTP 403")
}

func TestARefusedSessionNamesTheCureAtOnce(t *testing.T) {
	for want, change := range map[string]func(*databricks.Options){
		"DATABRICKS_TOKEN":          func(o *databricks.Options) { o.Config.Token = "dapi-expired" },
		"has this warehouse":        func(o *databricks.Options) { o.WarehouseID = "absent" },
		"'elsewhere' was not found": func(o *databricks.Options) { o.Catalog = "elsewhere" },
	} {
		w := workspace.New(t)
		err := open(t, w, change).Exec(t.Context(), "SELECT 1")
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "dapi")
		assert.Len(t, w.Requests(), 2, "the host's metadata, and one attempt")
		t.Log(err)
	}
}

func TestAWaitForTheWarehouseEndsWithItsContext(t *testing.T) {
	w := workspace.New(t)
	ctx, cancel := context.WithCancel(t.Context())
	w.Handle(workspace.Warehouse+"cold", func(out http.ResponseWriter, _ *http.Request) {
		cancel()
		out.WriteHeader(http.StatusServiceUnavailable)
	})
	engine := open(t, w, func(o *databricks.Options) { o.WarehouseID = "cold" })
	assert.ErrorIs(t, engine.Exec(ctx, "SELECT 1"), context.Canceled)
}

func TestSecret(t *testing.T) {
	w := workspace.New(t)
	engine := open(t, w, asItIs)
	w.PutSecret("scope", "password", "pä$$ 'word'\n")

	value, found, err := engine.Secret(t.Context(), "scope", "password")
	require.NoError(t, err)
	assert.True(t, found)
	assert.Equal(t, "pä$$ 'word'\n", value)

	for _, absent := range [][2]string{{"scope", "absent"}, {"absent", "password"}} {
		_, found, err = engine.Secret(t.Context(), absent[0], absent[1])
		require.NoError(t, err)
		assert.False(t, found)
	}
	for status, cure := range map[int]string{400: "in the environment", 401: "DATABRICKS_TOKEN", 403: "put-acl scope"} {
		w.FailRequests("secrets/get", 1, workspace.Fault{Status: status})
		_, _, err = engine.Secret(t.Context(), "scope", "password")
		assert.ErrorContains(t, err, cure)
	}
}
