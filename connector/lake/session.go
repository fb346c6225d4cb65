package lake

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"nowlake/connector/support/logs"
	statements "nowlake/sql"
)

// Session runs the statements of package sql, by name, on an engine.
type Session struct {
	Engine     Engine
	statements *statements.Statements
}

// NewSession prepares the statements for an engine.
func NewSession(engine Engine) *Session {
	return &Session{Engine: engine, statements: statements.For(engine)}
}

// Render fills in a statement without running it.
func (s *Session) Render(statement string, data any) (string, error) {
	return s.statements.Render(statement, data)
}

// run renders a statement, sends it, and logs its name. Its text may hold values, so that is never logged.
func (s *Session) run(ctx context.Context, statement string, data any, send func(context.Context, string) error) error {
	text, err := s.Render(statement, data)
	if err != nil {
		return err
	}
	began, logger := time.Now(), logs.From(ctx).With("name", statement)
	err = send(logs.Into(ctx, logger), text)
	logger.Debug("statement", "ok", err == nil, "seconds", logs.Seconds(time.Since(began)))
	if err != nil {
		return fmt.Errorf("statement %s: %w", statement, err)
	}
	return nil
}

// Exec runs a statement.
func (s *Session) Exec(ctx context.Context, statement string, data any) error {
	return s.run(ctx, statement, data, s.Engine.Exec)
}

func (s *Session) query(ctx context.Context, statement string, data any, read func(*sql.Rows) error) error {
	return s.run(ctx, statement, data, func(ctx context.Context, text string) error { return s.Engine.Query(ctx, text, read) })
}

// Each runs a query and calls visit once for each row.
func (s *Session) Each(ctx context.Context, statement string, data any, visit func(*sql.Rows) error) error {
	return s.query(ctx, statement, data, func(rows *sql.Rows) error {
		for rows.Next() {
			if err := visit(rows); err != nil {
				return err
			}
		}
		return nil
	})
}

// Row runs a query that gives one row, and scans it into values.
func (s *Session) Row(ctx context.Context, statement string, data any, values ...any) error {
	return s.Each(ctx, statement, data, func(rows *sql.Rows) error { return rows.Scan(values...) })
}

// Columns lists a table's columns, in order, with the engine's names for their types.
func (s *Session) Columns(ctx context.Context, schema, table string) (columns []*sql.ColumnType, err error) {
	err = s.query(ctx, "lake/no_rows", Name{schema, table}, func(rows *sql.Rows) (err error) {
		columns, err = rows.ColumnTypes()
		return err
	})
	return columns, err
}

// TextColumns lists the columns of a table that are text.
func (s *Session) TextColumns(ctx context.Context, schema, table string) (names []string, err error) {
	columns, err := s.Columns(ctx, schema, table)
	for _, column := range columns {
		if kind := column.DatabaseTypeName(); kind == "STRING" || kind == "VARCHAR" {
			names = append(names, column.Name())
		}
	}
	return names, err
}
