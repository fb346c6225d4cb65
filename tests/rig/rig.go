// Package rig runs a test once on each engine: embedded DuckDB, and the
// Databricks engine against a stand-in workspace in front of real Spark.
package rig

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/lake"
	"nowlake/connector/lake/databricks"
	"nowlake/connector/lake/duckdb"
	"nowlake/tests/rig/workspace"
)

// LeaseTerm is how long a killed writer keeps others out of a Databricks destination.
const LeaseTerm = 15 * time.Second

// Destination is an empty lake that belongs to one test.
type Destination struct {
	// Name is the engine's: "duckdb" or "databricks".
	Name string
	// Flags and Env (NAME=value) point the binary at the lake.
	Flags, Env []string
	// Workspace is the stand-in behind a Databricks destination, and nil otherwise.
	Workspace *workspace.Workspace

	open func() (lake.Engine, error)
}

// EachEngine runs test as a subtest for each engine.
func EachEngine(t *testing.T, test func(*testing.T, Destination)) {
	t.Helper()
	t.Run("duckdb", func(t *testing.T) { test(t, DuckDB(t)) })
	t.Run("databricks", func(t *testing.T) { test(t, Databricks(t)) })
}

// DuckDB is a database file that does not exist yet.
func DuckDB(t testing.TB) Destination {
	path := filepath.Join(t.TempDir(), "lake.duckdb")
	return Destination{
		Name:  "duckdb",
		Flags: []string{"--db", path},
		open:  func() (lake.Engine, error) { return duckdb.Open(path) },
	}
}

// Databricks is an empty catalog. Without Spark the test is skipped.
func Databricks(t testing.TB) Destination {
	t.Helper()
	workspace.NeedSpark(t)
	standIn := workspace.New(t)
	return Destination{
		Name:      "databricks",
		Flags:     []string{"--catalog", workspace.Catalog, "--warehouse-id", workspace.WarehouseID},
		Env:       append(standIn.Env(), "NOWLAKE_LEASE_TERM="+LeaseTerm.String()),
		Workspace: standIn,
		open: func() (lake.Engine, error) {
			return databricks.Open(t.Context(), databricks.Options{
				Catalog: workspace.Catalog, WarehouseID: workspace.WarehouseID, LeaseTerm: LeaseTerm, Config: standIn.Config(),
			})
		},
	}
}

// Open gives a new engine on the lake, which is closed when the test ends.
func (d Destination) Open(t testing.TB) lake.Engine {
	t.Helper()
	engine, err := d.open()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, engine.Close()) })
	return engine
}
