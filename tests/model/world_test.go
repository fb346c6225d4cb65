// Package model tests the CMDB model on real engines, from typed tables to silver rows.
package model

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/cmdb"
	"nowlake/connector/cmdb/repolist"
	"nowlake/connector/lake"
	"nowlake/tests/rig"
)

const (
	apps        = "cmdb_ci_business_app"
	linkRows    = "SELECT application_id, repository_id, link_source FROM silver.app_repo_mapping"
	datedLinks  = "SELECT application_id, repository_id, link_source, linked_at FROM silver.app_repo_mapping"
	historyRows = "SELECT application_id, repository_id, link_source, linked_at, valid_from, valid_to FROM $.app_repo_mapping_history"
	keyRows     = "SELECT source_name, table_name, id, second_id FROM silver.nowlake_keys"
)

// world is one source in a lake. It plays the pipeline's part around cmdb.Build.
type world struct {
	t       testing.TB
	engine  *spy
	mapping *cmdb.Mapping
	in      cmdb.Input
}

func newWorld(t testing.TB) *world { return worldOn(t, rig.DuckDB(t).Open(t), "servicenow") }

func worldOn(t testing.TB, engine lake.Engine, source string) *world {
	w := &world{t: t, engine: &spy{Engine: engine}}
	w.in = cmdb.Input{Source: source, Tables: map[string]cmdb.Table{}, Now: time.Date(2026, 7, 1, 0, 0, 0, 0, time.UTC)}
	w.exec("CREATE SCHEMA IF NOT EXISTS "+engine.Schema("silver"), "CREATE SCHEMA "+engine.Schema("silver_"+source))
	w.remap("")
	return w
}

func (w *world) remap(text string) {
	var err error
	w.mapping, err = cmdb.LoadMapping(mappingFile(w.t, text))
	require.NoError(w.t, err)
}

// list gives the model a file of repositories. Staging it needs the source's lock.
func (w *world) list(text string) {
	w.t.Helper()
	if w.in.List == nil {
		lease, err := w.engine.Lock(w.t.Context(), "bronze_"+w.in.Source)
		require.NoError(w.t, err)
		w.t.Cleanup(func() { assert.NoError(w.t, lease.Release(context.Background())) })
	}
	var err error
	w.in.List, err = repolist.Read(mappingFile(w.t, text))
	require.NoError(w.t, err)
}

func mappingFile(t testing.TB, text string) string {
	file := filepath.Join(t.TempDir(), "mapping.yml")
	require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
	return file
}

// table replaces a typed table, which keeps its ServiceNow name.
func (w *world) table(name, header string, rows ...string) {
	w.t.Helper()
	w.in.Tables[name] = cmdb.Table{As: name, Columns: w.create("$."+name, header, rows...)}
}

// create replaces any input of the model, with a view, which costs Spark far less than a table.
// The header is "a|b:BIGINT", a row "x|1", and an empty cell NULL.
func (w *world) create(table, header string, rows ...string) (columns []string) {
	w.t.Helper()
	var types []string
	for column := range strings.SplitSeq(header, "|") {
		column, kind, typed := strings.Cut(column, ":")
		switch {
		case strings.HasSuffix(column, "_on"), strings.HasSuffix(column, "ed_at"):
			kind = "TIMESTAMP"
		case !typed:
			kind = "STRING"
		}
		columns, types = append(columns, column), append(types, kind)
	}
	selects := make([]string, len(rows)+1)
	for i, row := range append(rows, "") {
		cells := append(strings.Split(row, "|"), make([]string, len(columns))...)[:len(columns)]
		for j, cell := range cells {
			cells[j] = fmt.Sprintf("cast(nullif(%s, '') AS %s) AS `%s`", w.engine.Literal(cell), types[j], columns[j])
		}
		selects[i] = "SELECT " + strings.Join(cells, ", ")
	}
	w.exec("CREATE OR REPLACE VIEW " + table + " AS " + strings.Join(selects, " UNION ALL ") + " WHERE false")
	return columns
}

func (w *world) repositories(rows ...string) {
	w.create("silver.repositories", "repository_id|full_name|updated_at", rows...)
}

var schemaName = regexp.MustCompile(` (silver|\$)\.`)

// qualify spells out the schemas of a test's statement: $ is the source's own.
func (w *world) qualify(statement string) string {
	return schemaName.ReplaceAllStringFunc(statement, func(name string) string {
		return " " + w.engine.Schema(strings.Replace(strings.Trim(name, " ."), "$", "silver_"+w.in.Source, 1)) + "."
	})
}

func (w *world) exec(statements ...string) {
	w.t.Helper()
	for _, statement := range statements {
		require.NoError(w.t, w.engine.Engine.Exec(w.t.Context(), w.qualify(statement)))
	}
}

// rows gives a query's rows, sorted, in the form that create takes.
func (w *world) rows(query string) (lines []string) {
	w.t.Helper()
	require.NoError(w.t, w.engine.Engine.Query(w.t.Context(), w.qualify(query), func(rows *sql.Rows) error {
		columns, err := rows.Columns()
		for err == nil && rows.Next() {
			cells := make([]any, len(columns))
			for i := range cells {
				cells[i] = new(any)
			}
			err = rows.Scan(cells...)
			texts := make([]string, len(cells))
			for i, cell := range cells {
				texts[i] = text(*cell.(*any))
			}
			lines = append(lines, strings.Join(texts, "|"))
		}
		return err
	}))
	slices.Sort(lines)
	return lines
}

func text(cell any) string {
	switch value := cell.(type) {
	case nil:
		return ""
	case time.Time:
		return strings.TrimSuffix(value.UTC().Format(time.DateTime), " 00:00:00")
	}
	if cell == "" {
		return `""`
	}
	return fmt.Sprint(cell)
}

func (w *world) expect(query string, rows ...string) {
	w.t.Helper()
	assert.Equal(w.t, slices.Sorted(slices.Values(rows)), w.rows(query), query)
}

// try runs the model. Each run is a day after the last, from 1 July 2026.
func (w *world) try() (cmdb.Report, error) {
	var err error
	w.in.Existing, err = w.engine.Tables(w.t.Context(), "silver_"+w.in.Source)
	require.NoError(w.t, err)
	w.engine.reads, w.engine.writes = 0, 0
	report, err := cmdb.Build(w.t.Context(), lake.NewSession(w.engine), w.mapping, w.in)
	if err == nil {
		w.in.Shape = report.Shape
	}
	w.in.Now = w.in.Now.AddDate(0, 0, 1)
	return report, err
}

func (w *world) build() cmdb.Report {
	w.t.Helper()
	report, err := w.try()
	require.NoError(w.t, err)
	return report
}

// settle builds, then shows that another build on that day has nothing to write and reports the same.
func (w *world) settle() cmdb.Report {
	w.t.Helper()
	now := w.in.Now
	report := w.build()
	w.in.Now = now
	assert.Equal(w.t, report, w.build())
	assert.Zero(w.t, w.engine.writes, "writes of a run with nothing changed")
	return report
}

var errCrash = errors.New("crashed")

// spy counts statements, and lets a test come between two writes.
type spy struct {
	lake.Engine
	mu            sync.Mutex
	reads, writes int
	// before is called ahead of each write. An error stops that write.
	before func(statement string) error
	twice  bool
}

func (s *spy) Exec(ctx context.Context, statement string) error {
	s.mu.Lock()
	s.writes++
	var err error
	if s.before != nil {
		err = s.before(statement)
	}
	s.mu.Unlock()
	if err == nil && s.twice {
		err = s.Engine.Exec(ctx, statement)
	}
	if err != nil {
		return err
	}
	return s.Engine.Exec(ctx, statement)
}

func (s *spy) Query(ctx context.Context, statement string, read func(*sql.Rows) error) error {
	s.mu.Lock()
	s.reads++
	s.mu.Unlock()
	return s.Engine.Query(ctx, statement, read)
}

// crashAt runs the model until its first write that contains a text.
func (w *world) crashAt(step string) {
	w.t.Helper()
	w.engine.before = func(statement string) error {
		if strings.Contains(statement, step) {
			return errCrash
		}
		return nil
	}
	_, err := w.try()
	require.ErrorIs(w.t, err, errCrash)
	w.engine.before = nil
}
