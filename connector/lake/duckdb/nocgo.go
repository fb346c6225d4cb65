//go:build !cgo

// Package duckdb is the embedded engine, and the only package that needs cgo.
package duckdb

import (
	"errors"

	"nowlake/connector/lake"
)

// Open refuses: this binary was built without DuckDB.
func Open(string) (lake.Engine, error) {
	return nil, errors.New("this binary was built without DuckDB (CGO_ENABLED=0): " +
		"give --catalog and --warehouse-id to use Databricks, or build with a C compiler and CGO_ENABLED=1")
}
