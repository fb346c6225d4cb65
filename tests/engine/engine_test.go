// Package engine holds what every lake.Engine must do, and runs it on each.
package engine

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"nowlake/connector/lake"
	"nowlake/tests/rig"
)

const schema = "bronze_test"

type item struct {
	ID   int64  `parquet:"id"`
	Text string `parquet:"text"`
}

func items(rows ...item) func(io.Writer) error {
	return func(out io.Writer) error { return parquet.Write(out, rows) }
}

// column runs a query and gives its only column.
func column[T any](t testing.TB, engine lake.Engine, statement string) (values []T) {
	t.Helper()
	require.NoError(t, engine.Query(t.Context(), statement, func(rows *sql.Rows) error {
		for rows.Next() {
			var value T
			if err := rows.Scan(&value); err != nil {
				return err
			}
			values = append(values, value)
		}
		return nil
	}), statement)
	return values
}

func lock(t testing.TB, engine lake.Engine) lake.Lease {
	t.Helper()
	lease, err := engine.Lock(t.Context(), schema)
	require.NoError(t, err)
	return lease
}

func createItems(t testing.TB, engine lake.Engine) (table string) {
	t.Helper()
	table = engine.Schema(schema) + ".items"
	require.NoError(t, engine.Exec(t.Context(), "CREATE SCHEMA IF NOT EXISTS "+engine.Schema(schema)))
	require.NoError(t, engine.Exec(t.Context(), "CREATE TABLE "+table+" (id BIGINT, text STRING)"))
	return table
}

// load stages rows and merges them into a table, as a run does.
func load(ctx context.Context, engine lake.Engine, table string, rows ...item) error {
	from, remove, err := engine.Stage(ctx, schema, items(rows...))
	if err != nil {
		return err
	}
	defer remove()
	return engine.Exec(ctx, "MERGE INTO "+table+" AS t USING (SELECT * FROM "+from+") AS s ON t.id = s.id "+
		"WHEN NOT MATCHED THEN INSERT (id, text) VALUES (s.id, s.text)")
}

func TestValuesArriveTypedAndInUTC(t *testing.T) {
	rig.EachEngine(t, func(t *testing.T, d rig.Destination) {
		engine := d.Open(t)
		noon := "cast('2026-07-01 12:00:00.123456' AS TIMESTAMP)"
		assert.Equal(t, []any{int64(1) << 62}, column[any](t, engine, "SELECT cast(4611686018427387904 AS BIGINT)"))
		assert.Equal(t, []any{true}, column[any](t, engine, "SELECT true"))
		assert.Equal(t, []any{nil}, column[any](t, engine, "SELECT cast(NULL AS STRING)"))
		assert.Equal(t, []time.Time{time.Date(2026, 7, 1, 12, 0, 0, 123456000, time.UTC)}, column[time.Time](t, engine, "SELECT "+noon))
		assert.Equal(t, []int64{1782907200}, column[int64](t, engine, "SELECT unix_timestamp("+noon+")"))
		assert.Empty(t, column[int64](t, engine, "SELECT 1 WHERE false"))
	})
}

func TestFailuresAreShortAndNameTheCause(t *testing.T) {
	rig.EachEngine(t, func(t *testing.T, d rig.Destination) {
		engine := d.Open(t)
		for cause, statement := range map[string]string{
			"twelve":      "SELECT cast('twelve' AS INT)", // NULL, were ANSI mode off
			"absent":      "SELECT * FROM " + engine.Schema(schema) + ".absent",
			"no_such":     "SELECT no_such FROM range(3)",
			"SELEKT":      "SELEKT 1",
			"in a task 1": "SELECT cast('in a task ' || cast(n AS STRING) AS INT) FROM range(1, 2) AS r(n)",
		} {
			for _, err := range []error{
				engine.Exec(t.Context(), statement),
				engine.Query(t.Context(), statement, func(rows *sql.Rows) error { rows.Next(); return nil }),
			} {
				require.ErrorContains(t, err, cause)
				assert.Less(t, len(err.Error()), 500, err.Error())
				assert.NotContains(t, err.Error(), "org.apache")
				t.Log(err)
			}
		}
		mine := errors.New("the reader's own")
		assert.Equal(t, mine, engine.Query(t.Context(), "SELECT 1", func(*sql.Rows) error { return mine }))

		ended, cancel := context.WithCancel(t.Context())
		cancel()
		assert.ErrorIs(t, engine.Exec(ended, "SELECT 1"), context.Canceled)
	})
}

func TestALargeResultArrivesWhole(t *testing.T) {
	rig.EachEngine(t, func(t *testing.T, d rig.Destination) {
		engine := d.Open(t)
		for _, count := range []int{200_000, 250_001} { // the driver's page is 100,000 rows
			numbers := column[int](t, engine, fmt.Sprintf("SELECT n FROM range(%d) AS r(n) ORDER BY n", count))
			require.Len(t, numbers, count)
			for i, number := range numbers {
				require.Equal(t, i, number)
			}
		}
	})
}

func TestTables(t *testing.T) {
	rig.EachEngine(t, func(t *testing.T, d rig.Destination) {
		engine := d.Open(t)
		_, err := engine.Tables(t.Context(), schema)
		require.ErrorIs(t, err, lake.ErrNoSchema)

		lease := lock(t, engine)
		tables, err := engine.Tables(t.Context(), schema)
		require.NoError(t, err)
		assert.Empty(t, tables)

		table := createItems(t, engine)
		require.NoError(t, engine.Exec(t.Context(), "CREATE VIEW "+engine.Schema(schema)+".Seen AS SELECT id FROM "+table))
		tables, err = engine.Tables(t.Context(), schema)
		require.NoError(t, err)
		assert.ElementsMatch(t, []string{"items", "seen"}, tables)
		assert.Equal(t, []int{0}, column[int](t, engine, "SELECT count(*) FROM "+schema+".seen"), "a name needs no catalog")
		require.NoError(t, lease.Release(t.Context()))
	})
}

func TestStagedRowsArriveExactlyAndLeaveNothing(t *testing.T) {
	rig.EachEngine(t, func(t *testing.T, d rig.Destination) {
		engine := d.Open(t)
		lease := lock(t, engine)
		table := createItems(t, engine)
		texts := append([]string{strings.Repeat("é", 2<<20)}, awkward...)
		rows := make([]item, len(texts))
		for i, text := range texts {
			rows[i] = item{int64(i), text}
		}
		require.NoError(t, load(t.Context(), engine, table, rows...))
		assert.True(t, assert.ObjectsAreEqual(texts, column[string](t, engine, "SELECT text FROM "+table+" ORDER BY id")))

		ctx, cancel := context.WithCancel(t.Context())
		from, remove, err := engine.Stage(ctx, schema, items(item{1, "a"}))
		require.NoError(t, err)
		cancel()
		remove()
		require.Error(t, engine.Exec(t.Context(), "SELECT * FROM "+from))

		broken := errors.New("the writer's own")
		_, _, err = engine.Stage(t.Context(), schema, func(io.Writer) error { return broken })
		require.ErrorIs(t, err, broken)
		if d.Workspace != nil {
			assert.Empty(t, d.Workspace.Staged())
		}
		require.NoError(t, lease.Release(t.Context()))
	})
}

func TestGoroutinesWriteOneTableAtOnce(t *testing.T) {
	rig.EachEngine(t, func(t *testing.T, d rig.Destination) {
		engine := d.Open(t)
		table := createItems(t, engine)
		require.NoError(t, engine.Exec(t.Context(), "INSERT INTO "+table+" VALUES (0, 'old'), (1, 'old'), (2, 'old')"))
		var writers errgroup.Group
		for id := range 3 { // Delta keeps these rows in one file, so the writers really conflict
			writers.Go(func() error {
				return engine.Exec(t.Context(), fmt.Sprintf("UPDATE %s SET text = 'new' WHERE id = %d", table, id))
			})
		}
		require.NoError(t, writers.Wait())
		assert.Equal(t, []string{"new", "new", "new"}, column[string](t, engine, "SELECT text FROM "+table))
	})
}

// BenchmarkLoad stages and merges one row, then reads the table: what a statement costs a test.
func BenchmarkLoad(b *testing.B) {
	for name, destination := range map[string]func(testing.TB) rig.Destination{"duckdb": rig.DuckDB, "databricks": rig.Databricks} {
		b.Run(name, func(b *testing.B) {
			engine := destination(b).Open(b)
			lease := lock(b, engine)
			table := createItems(b, engine)
			for id := int64(1); b.Loop(); id++ {
				require.NoError(b, load(b.Context(), engine, table, item{id, "a"}))
				require.Equal(b, []int64{id}, column[int64](b, engine, "SELECT max(id) FROM "+table+" WHERE text = 'a'"))
			}
			require.NoError(b, lease.Release(b.Context()))
		})
	}
}

// DuckDB streams such a result out of order if it is told not to preserve insertion order.
func TestALargeResultKeepsItsOrder(t *testing.T) {
	engine := rig.DuckDB(t).Open(t)
	require.NoError(t, engine.Exec(t.Context(), "CREATE TABLE hashes AS SELECT md5(i::STRING) AS hash FROM range(1000000) AS numbers(i)"))
	assert.True(t, slices.IsSorted(column[string](t, engine, "SELECT hash FROM hashes ORDER BY lower(hash)")))
}
