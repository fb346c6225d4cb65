package lake

import (
	"context"
	"database/sql"
	"fmt"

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

// Exec runs a statement.
func (s *Session) Exec(ctx context.Context, statement string, data any) error {
	text, err := s.Render(statement, data)
	if err != nil {
		return err
	}
	return named(statement, s.Engine.Exec(ctx, text))
}

// Each runs a query and calls visit once for each row.
func (s *Session) Each(ctx context.Context, statement string, data any, visit func(*sql.Rows) error) error {
	text, err := s.Render(statement, data)
	if err != nil {
		return err
	}
	return named(statement, s.Engine.Query(ctx, text, func(rows *sql.Rows) error {
		for rows.Next() {
			if err := visit(rows); err != nil {
				return err
			}
		}
		return nil
	}))
}

// Row runs a query that gives one row, and scans it into values.
func (s *Session) Row(ctx context.Context, statement string, data any, values ...any) error {
	return s.Each(ctx, statement, data, func(rows *sql.Rows) error { return rows.Scan(values...) })
}

// Columns lists a table's columns, in order, with the engine's names for their types.
func (s *Session) Columns(ctx context.Context, schema, table string) ([]*sql.ColumnType, error) {
	text, err := s.Render("lake/no_rows", Name{schema, table})
	if err != nil {
		return nil, err
	}
	var columns []*sql.ColumnType
	err = s.Engine.Query(ctx, text, func(rows *sql.Rows) (err error) {
		columns, err = rows.ColumnTypes()
		return err
	})
	return columns, named("lake/no_rows", err)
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

func named(statement string, err error) error {
	if err != nil {
		return fmt.Errorf("statement %s: %w", statement, err)
	}
	return nil
}
