//go:build cgo

// Package duckdb is the embedded engine, and the only package that needs cgo.
package duckdb

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"nowlake/connector/lake"
	"nowlake/connector/support/localfile"
	statements "nowlake/sql"
)

// Engine keeps the lake in one DuckDB file.
type Engine struct {
	path       string
	file       *file
	statements *statements.Statements
}

// Open prepares the engine. The file is opened, or created, by the first statement.
func Open(path string) (lake.Engine, error) {
	// The locks are named after the file, so each way to it must give the same path.
	path, err := localfile.Resolve(path)
	if err != nil {
		return nil, err
	}
	engine := &Engine{path: path}
	engine.statements = statements.For(engine)
	engine.file = &file{path: path, statements: engine.statements}
	return engine, nil
}

// Name implements lake.Engine.
func (*Engine) Name() string { return "duckdb" }

// Local implements lake.Engine.
func (*Engine) Local() bool { return true }

// Schema implements lake.Engine.
func (*Engine) Schema(name string) string { return statements.Name(name) }

// Literal implements lake.Engine. A NUL would end the statement, so it is spelt out.
func (*Engine) Literal(text string) string {
	quoted := "'" + strings.ReplaceAll(text, "'", "''") + "'"
	if strings.Contains(text, "\x00") {
		return "(" + strings.ReplaceAll(quoted, "\x00", "' || chr(0) || '") + ")"
	}
	return quoted
}

// Exec implements lake.Engine.
func (e *Engine) Exec(ctx context.Context, statement string) error {
	return e.file.use(ctx, func(db *sql.DB) error {
		_, err := db.ExecContext(ctx, statement)
		return err
	})
}

// Query implements lake.Engine.
func (e *Engine) Query(ctx context.Context, statement string, read func(*sql.Rows) error) error {
	return e.file.use(ctx, func(db *sql.DB) error {
		rows, err := db.QueryContext(ctx, statement)
		if err != nil {
			return err
		}
		defer rows.Close()
		if err := read(rows); err != nil {
			return err
		}
		return rows.Err()
	})
}

// Tables implements lake.Engine.
func (e *Engine) Tables(ctx context.Context, schema string) ([]string, error) {
	text, err := e.statements.Render("duckdb/tables", schema)
	if err != nil {
		return nil, err
	}
	var tables []string
	found := false
	err = e.Query(ctx, text, func(rows *sql.Rows) error {
		for rows.Next() {
			var table sql.NullString
			if err := rows.Scan(&table); err != nil {
				return err
			}
			found = true
			if table.Valid {
				tables = append(tables, table.String)
			}
		}
		return nil
	})
	if err == nil && !found {
		err = fmt.Errorf("%w: %s", lake.ErrNoSchema, schema)
	}
	return tables, err
}

// Close implements lake.Engine.
func (e *Engine) Close() error { return e.file.close() }
