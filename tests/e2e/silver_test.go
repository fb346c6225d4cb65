package e2e_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/lake"
	"nowlake/connector/simulator"
	"nowlake/tests/rig"
	"nowlake/tests/user"
)

func newItems(t *testing.T, d rig.Destination) (u *user.User, id string) {
	sim := simulator.New(simulator.Options{})
	sim.CreateTable(simulator.Table{Name: "u_item", Columns: []simulator.Column{{Name: "name", Label: "Name"}}})
	id = sim.Insert("u_item", simulator.Row{"name": "first"})
	sim.Advance(time.Hour)
	u = user.New(t, sim, d)
	u.Settings("cmdb: false\ntables: u_item\n")
	u.OK("run")
	return u, id
}

const rebuilt = "name=silver/rebuild"

func TestEmptyNewColumnsAndNewLabelsRebuildNothing(t *testing.T) {
	rig.EachEngine(t, func(t *testing.T, d rig.Destination) {
		u, id := newItems(t, d)
		values := simulator.Row{} // of every type but boolean, which is never empty
		for kind, value := range map[string]string{
			"string": "text", "integer": "7", "decimal": "1.5", "float": "2.5", "glide_date": "2026-01-02",
			"glide_date_time": "2026-01-02 03:04:05", "glide_time": "1970-01-01 03:04:05", "glide_duration": "1970-01-01 00:01:00", "glide_list": "a,b",
		} {
			u.Sim.AddColumn("u_item", simulator.Column{Name: "u_" + kind, Type: kind})
			values["u_"+kind] = value
		}
		u.Sim.RetypeColumn("u_item", simulator.Column{Name: "name", Label: "Item's name"})
		log := u.Exits(0, "run", "--verbose").Stderr
		assert.NotContains(t, log, rebuilt)
		assert.Contains(t, log, "name=engine/comment_columns")

		u.Sim.Update("u_item", id, values)
		assert.NotContains(t, u.Exits(0, "run", "--verbose").Stderr, rebuilt)
		assert.Equal(t, 1, u.Count("silver_servicenow.u_item_history WHERE u_integer = 7"))

		// A rebuild gives the same types and values.
		read := func() (types map[string]string, rows []map[string]any) {
			engine := d.Open(t)
			columns, err := lake.NewSession(engine).Columns(t.Context(), "silver_servicenow", "u_item")
			require.NoError(t, err)
			types = map[string]string{}
			for _, column := range columns {
				types[column.Name()] = column.DatabaseTypeName()
			}
			require.NoError(t, engine.Close())
			return types, u.Rows("SELECT * FROM silver_servicenow.u_item")
		}
		types, rows := read()
		u.OK("sql", "DROP TABLE silver_servicenow.u_item")
		assert.Contains(t, u.Exits(0, "run", "--verbose").Stderr, rebuilt)
		wantTypes, wantRows := read()
		assert.Equal(t, wantTypes, types)
		assert.Equal(t, wantRows, rows)
	})
}

func TestANewLabelBecomesTheColumnsComment(t *testing.T) {
	u, _ := newItems(t, rig.DuckDB(t))
	u.Sim.RetypeColumn("u_item", simulator.Column{Name: "name", Label: "Item's name"})
	assert.NotContains(t, u.Exits(0, "run", "--verbose").Stderr, rebuilt)
	assert.Equal(t, "[map[comment:Item's name]]", fmt.Sprint(u.Rows("SELECT comment FROM duckdb_columns() WHERE table_name = 'u_item' AND column_name = 'name'")))
}
