package engine

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"nowlake/connector/lake"
	"nowlake/tests/rig"
	"nowlake/tests/rig/workspace"
)

const (
	marker    = "zz-erased-marker"
	retention = "delta.deletedFileRetentionDuration"
)

// deltaTable had the marker in a row that has been deleted.
type deltaTable struct {
	lake.Name
	t              *testing.T
	engine         lake.Engine
	quoted, folder string
}

func newDeltaTable(t *testing.T, engine lake.Engine, name, properties string) deltaTable {
	table := deltaTable{Name: lake.Name{Schema: schema, Table: name}, t: t, engine: engine, quoted: engine.Schema(schema) + "." + name}
	require.NoError(t, engine.Exec(t.Context(), "CREATE SCHEMA IF NOT EXISTS "+engine.Schema(schema)))
	table.exec("CREATE TABLE %s TBLPROPERTIES ('delta.enableDeletionVectors' = 'true'" + properties + ") AS " +
		"SELECT * FROM VALUES (1L, 'kept'), (2L, '" + marker + "') AS items(id, text)")
	table.exec("DELETE FROM %s WHERE id = 2")
	file := column[string](t, engine, "SELECT _metadata.file_path FROM "+table.quoted)[0]
	table.folder = filepath.Dir(strings.TrimPrefix(file, "file:"))
	require.Contains(t, table.texts(), marker)
	return table
}

func (d deltaTable) exec(statement string) {
	d.t.Helper()
	require.NoError(d.t, d.engine.Exec(d.t.Context(), fmt.Sprintf(statement, d.quoted)))
}

func (d deltaTable) files(pattern string) []string {
	files, _ := filepath.Glob(filepath.Join(d.folder, pattern))
	return files
}

// texts is what the data files hold, whether or not the table shows it.
func (d deltaTable) texts() (texts []string) {
	for _, file := range d.files("*.parquet") {
		rows, err := parquet.ReadFile[item](file)
		require.NoError(d.t, err)
		for _, row := range rows {
			texts = append(texts, row.Text)
		}
	}
	return texts
}

func (d deltaTable) properties() map[string]string {
	properties := map[string]string{}
	require.NoError(d.t, d.engine.Query(d.t.Context(), "SHOW TBLPROPERTIES "+d.quoted, func(rows *sql.Rows) (err error) {
		for err == nil && rows.Next() {
			var key, value string
			err = rows.Scan(&key, &value)
			properties[key] = value
		}
		return err
	}))
	return properties
}

func (d deltaTable) log() (text string) {
	for _, file := range d.files("_delta_log/*.json") {
		commit, err := os.ReadFile(file)
		require.NoError(d.t, err)
		text += string(commit)
	}
	return text
}

func TestPurgeTakesOnlyRemovedFiles(t *testing.T) {
	d := rig.Databricks(t)
	engine := d.Open(t)
	closed, open := newDeltaTable(t, engine, "closed", ""), newDeltaTable(t, engine, "open", "")
	before := open.properties()
	require.NoError(t, parquet.WriteFile(filepath.Join(open.folder, "part-uncommitted.parquet"), []item{{3, "uncommitted"}}))
	d.Workspace.FailStatements("`closed`", workspace.Always, workspace.Denied)

	err := engine.Purge(t.Context(), closed.Name, open.Name)
	assert.ErrorContains(t, err, "may not purge bronze_test.closed")
	assert.NotContains(t, err.Error(), "bronze_test.open")
	assert.ElementsMatch(t, []string{"kept", "uncommitted"}, open.texts())
	assert.Equal(t, before, open.properties())
	assert.Contains(t, open.log(), marker, "the docs say that the log keeps a file's least and greatest values")
}

func TestPurgeRestoresTheOwnersRetentionAfterAKill(t *testing.T) {
	d := rig.Databricks(t)
	engine := d.Open(t)
	table := newDeltaTable(t, engine, "items", ", '"+retention+"' = '20 DAYS'")
	before := table.properties()
	// To the table, a purge whose last statements never arrive is one that was killed.
	killAt := func(statements ...string) {
		for _, statement := range statements {
			d.Workspace.FailStatements(statement, workspace.Always, workspace.Denied)
		}
		require.Error(t, engine.Purge(t.Context(), table.Name))
		d.Workspace.Heal()
	}
	killAt("VACUUM", "UNSET", retention+"' = '20 DAYS'")
	require.NotEqual(t, before[retention], table.properties()[retention])
	require.NoError(t, engine.Purge(t.Context(), table.Name))
	assert.Equal(t, before, table.properties())
	assert.Equal(t, []string{"kept"}, table.texts())

	killAt("VACUUM", "UNSET", retention+"' = '20 DAYS'")
	table.exec("ALTER TABLE %s SET TBLPROPERTIES ('" + retention + "' = '9 days')")
	require.NoError(t, engine.Purge(t.Context(), table.Name))
	before[retention] = "9 days"
	assert.Equal(t, before, table.properties(), "the owner's newer value wins")
}

func TestPurgeOfATableWhoseLogHasExpired(t *testing.T) {
	d := rig.Databricks(t)
	engine := d.Open(t)
	table := newDeltaTable(t, engine, "items", ", 'delta.checkpointInterval' = '1'")
	before := table.properties()
	for _, file := range table.files("_delta_log/00000000000000000000.*") {
		require.NoError(t, os.Remove(file))
	}
	// Another writer makes one file now, and tries to commit it once the purge has taken it.
	late := time.Now().Add(2 * rig.LeaseTerm).UnixMilli()
	var writer errgroup.Group
	writer.Go(func() error {
		return engine.Exec(t.Context(), fmt.Sprintf("INSERT INTO %s SELECT 10 + id, java_method('java.lang.Thread', 'sleep', "+
			"id * greatest(0, %d - bigint(java_method('java.lang.System', 'currentTimeMillis')))) FROM range(0, 2, 1, 2)", table.quoted, late))
	})
	require.Eventually(t, func() bool { return len(table.files("*.parquet")) > 1 }, time.Minute, 50*time.Millisecond)

	require.NoError(t, engine.Purge(t.Context(), table.Name))
	require.NoError(t, writer.Wait())
	assert.NotContains(t, table.texts(), marker)
	assert.Equal(t, []int{1, 10, 11}, column[int](t, engine, "SELECT id FROM "+table.quoted+" ORDER BY id"))
	assert.Equal(t, before, table.properties())
	sent := strings.Join(d.Workspace.Statements(), "\n")
	assert.Contains(t, sent, " FULL")
	assert.Greater(t, strings.Count(sent, "INSERT INTO"), 1, "Delta refuses a write that began before the purge")
}
