package e2e

import (
	"flag"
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

func TestModes(t *testing.T) {
	u := oneTable(t, simulator.Options{FrozenAt: noon}, 20, "")
	u.Sim.AddColumn("u_wide", simulator.Column{Name: "u_seen", Type: "glide_date_time"})
	ids := u.Sim.IDs("u_wide")
	u.Sim.Update("u_wide", ids[0], simulator.Row{"sys_updated_on": "2026-07-01 11:00:00"})
	u.Settings(`
cmdb: false
tables:
  - {name: u_wide, as: once, mode: snapshot}
  - {name: u_wide, as: from_now, mode: incremental}
  - {name: u_wide, as: from_then, start: "2026-07-01T12:30:00+02:00"}
  - {name: u_wide, as: some_changes, incremental_query: u_name_1=wanted}
  - {name: u_wide, as: unmarked, marker: none}
  - {name: u_wide, as: own_marker, marker: u_seen}`)
	// Each table's rows, and how many of them show the change that leaves no stamp.
	rows := func(flags ...string) map[string]string {
		got := map[string]string{}
		for _, table := range run(t, u, flags...).Tables {
			got[table.Table] = fmt.Sprint(table.Live, " rows, ", table.Updated, " changed")
		}
		return got
	}
	rows()
	u.Sim.Update("u_wide", ids[1], simulator.Row{"u_name_1": "wanted"})
	u.Sim.Update("u_wide", ids[2], simulator.Row{"u_name_1": "other"})
	u.Sim.Insert("u_wide", simulator.Row{"u_name_1": "other"})
	u.Sim.UpdateSilently("u_wide", ids[3], simulator.Row{"u_seen": u.Sim.Stamp(u.Sim.Now())})
	u.Sim.UpdateSilently("u_wide", ids[4], simulator.Row{"u_name_1": "no trace"})
	u.Sim.Delete("u_wide", ids[5])
	u.Sim.Delete("u_wide", ids[6])
	assert.Equal(t, map[string]string{
		"once": "20 rows, 0 changed", "from_now": "3 rows, 0 changed", "from_then": "4 rows, 0 changed",
		"some_changes": "18 rows, 1 changed", "unmarked": "19 rows, 4 changed", "own_marker": "19 rows, 3 changed",
	}, rows())
	assert.Equal(t, map[string]string{"once": "19 rows, 4 changed"}, rows("--full", "--tables", "once"))

	// After a snapshot, following changes keeps what it loaded.
	u.Settings("{cmdb: false, tables: [{name: u_wide, as: once, mode: incremental}]}")
	u.Sim.Insert("u_wide", simulator.Row{})
	assert.Equal(t, map[string]string{"once": "20 rows, 0 changed"}, rows())

	u.Settings("{cmdb: false, tables: [{name: u_wide, marker: u_name_1}]}")
	assert.Contains(t, u.Exits(1, "run").Stderr, "no date and time")
}

func TestTablesThatOthersRefuse(t *testing.T) {
	t.Parallel()
	u, _ := newCMDB(t, rig.DuckDB(t))
	u.Sim.CreateView(simulator.View{
		Name:  "u_owned_apps",
		Left:  simulator.ViewSide{Table: applications, Prefix: "app", On: "owned_by"},
		Right: simulator.ViewSide{Table: "sys_user", Prefix: "owner", On: "sys_id"},
	})
	u.Settings("{cmdb: false, table_defaults: {page_size: 3}, tables: [sys_audit, sys_audit_relation, sys_history_line, sys_journal_field, u_owned_apps]}")
	for round := range 2 {
		for _, table := range []string{"sys_audit", "sys_audit_relation", "sys_history_line", "sys_journal_field"} {
			for range 5 {
				u.Sim.Insert(table, simulator.Row{})
			}
		}
		owned := u.Sim.Visible(applications, "owned_byISNOTEMPTY")
		u.Sim.Update(applications, owned[0]["sys_id"], simulator.Row{"name": fmt.Sprint("round ", round)})
		u.Sim.Delete(applications, owned[1]["sys_id"])
		for _, table := range run(t, u).Tables {
			assert.ElementsMatch(t, u.Sim.IDs(table.Table), unquoted(column(u, "SELECT sys_id FROM silver_servicenow."+table.Table)), table.Table)
		}
		assert.Equal(t, 1, u.Count(fmt.Sprintf("silver_servicenow.u_owned_apps WHERE app_name = 'round %d'", round)))
	}
	u.OK("verify")
}

var manyOnSpark = flag.Int("tables-on-spark", 0, "how many tables to run on Spark, where each takes seconds")

func TestManyTablesByPattern(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, destination rig.Destination) {
		tables := 250
		if destination.Workspace != nil {
			if tables = *manyOnSpark; tables == 0 {
				t.Skip("give -tables-on-spark")
			}
		}
		sim := simulator.New(simulator.Options{FrozenAt: noon})
		for i := range tables {
			sim.GenerateTable(simulator.WideTable{Name: fmt.Sprintf("u_many_%03d", i), Seed: uint64(i), Rows: 3, Columns: 8})
		}
		sim.CreateTable(simulator.Table{Name: "u_many_closed"})
		sim.Forbid("u_many_closed")
		sim.Advance(time.Hour)
		u := user.New(t, sim, destination)
		u.Settings("{cmdb: false, tables: [U_Many_*]}")
		first := run(t, u)
		require.Len(t, first.Tables, tables+1)
		for _, table := range first.Tables[:tables] {
			assert.Equal(t, 3, table.Inserted)
		}
		assert.Equal(t, lake.Skipped, first.Tables[tables].Outcome)
		assert.Equal(t, 3, u.Count(in(u, "silver_servicenow."+first.Tables[tables-1].Table)))

		sim.ResetCounters()
		var statements int
		if destination.Workspace != nil {
			statements = len(destination.Workspace.Statements())
		}
		run(t, u)
		assert.LessOrEqual(t, sim.Counters().Requests, 3*tables+7)
		if destination.Workspace != nil {
			t.Logf("statements: %d in the first run, %d in a quiet one", statements, len(destination.Workspace.Statements())-statements)
		}
	})
}
