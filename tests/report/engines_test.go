package report

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/lake"
	"nowlake/tests/rig"
)

const silver = "silver_servicenow"

// Runs take minutes on Spark, and tests/model holds the model to the same rows there. So only the report's queries run on each engine.
func TestEachEngineGivesTheSameReport(t *testing.T) {
	built := threeRuns(t, rig.DuckDB(t)).Destination.Open(t)
	want := readSince(t, built, "2026-07-05")
	rig.EachEngine(t, func(t *testing.T, d rig.Destination) {
		engine := d.Open(t)
		require.NoError(t, engine.Exec(t.Context(), "CREATE SCHEMA "+engine.Schema(silver)))
		for _, name := range []string{"nowlake_coverage", "nowlake_applications", "nowlake_names", "repositories", "repository_owners", "ownership_gaps"} {
			copyRows(t, built, engine, "VIEW", name)
		}
		for _, name := range []string{"coverage_history", "application_owner_history", "app_repo_mapping_history"} {
			copyRows(t, built, engine, "TABLE", name)
		}
		assert.Equal(t, want, readSince(t, engine, "2026-07-05"))
	})
}

// copyRows spells out what DuckDB holds in a view or a table. The kind matters: Delta answers some queries from a table's statistics.
func copyRows(t *testing.T, from, to lake.Engine, kind, name string) {
	columns, err := lake.NewSession(from).Columns(t.Context(), silver, name)
	require.NoError(t, err)
	var names, casts, values []string
	for _, column := range columns {
		names = append(names, column.Name())
		casts = append(casts, fmt.Sprintf("cast(%s AS %s) AS %[1]s", column.Name(), strings.Replace(column.DatabaseTypeName(), "VARCHAR", "STRING", 1)))
	}
	require.NoError(t, from.Query(t.Context(), "SELECT cast(COLUMNS(*) AS VARCHAR) FROM "+silver+"."+name, func(rows *sql.Rows) error {
		for rows.Next() {
			cells, literals := make([]any, len(columns)), make([]string, len(columns))
			for i := range cells {
				cells[i] = new(sql.NullString)
			}
			require.NoError(t, rows.Scan(cells...))
			for i, cell := range cells {
				literals[i] = "NULL"
				if text := cell.(*sql.NullString); text.Valid {
					literals[i] = to.Literal(text.String)
				}
			}
			values = append(values, "("+strings.Join(literals, ", ")+")")
		}
		return nil
	}))
	require.NoError(t, to.Exec(t.Context(), fmt.Sprintf("CREATE %s %s.%s AS SELECT %s FROM (VALUES %s) AS copied(%s)",
		kind, to.Schema(silver), name, strings.Join(casts, ", "), strings.Join(values, ", "), strings.Join(names, ", "))))
}
