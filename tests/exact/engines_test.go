package exact

import (
	"context"
	"database/sql"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/lake"
	"nowlake/connector/pipeline"
	"nowlake/connector/record"
	"nowlake/connector/simulator"
	"nowlake/tests/rig"
)

// The faults in which the engine matters: what values can hold, and where a run can die.
func TestOnEachEngine(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, destination rig.Destination) {
		w := worldOn(t, destination, 60)
		for i, value := range []string{
			`it's "quoted" \ \\n \u0041 ''`, "nul\x00nul", "${env:HOME} ${x}", "\r\n\t padded ", "😀 İß \u2028", "'); DROP TABLE x; --",
			strings.Repeat("three megabytes ", 200_000),
		} {
			w.sim.Insert(table, simulator.Row{"sys_id": "Odd'\\${x}" + string(rune('a'+i)), "u_name": value})
		}
		w.sync()

		// Many keys travel as one text, which must find the same rows.
		stored, err := lake.Open(t.Context(), w.engine, "servicenow")
		require.NoError(t, err)
		found, err := stored.Table(table, "").Versions(t.Context(), append(slices.Repeat([]string{"absent"}, 3000), w.ids[0], "Odd'\\${x}a"), nil)
		require.NoError(t, err)
		assert.Len(t, found, 2)

		// The run dies between Bronze and Silver, and the row that it stored is then deleted.
		passing := w.sim.Insert(table, simulator.Row{"u_name": "comes and goes"})
		w.sim.Update(table, "Odd'\\${x}a", simulator.Row{"u_name": "edited"})
		w.sim.Delete(table, w.ids[1])
		w.dieAt(1)
		require.ErrorContains(t, w.try(pipeline.Request{}), errKilled.Error())
		w.dieAt(-1)
		require.Contains(t, live(w.bronze()), passing)
		w.sim.DeleteUnlogged(table, passing)
		w.sim.DeleteUnlogged(table, "Odd'\\${x}b")
		report := w.sync()
		assert.Equal(t, []int{0, 2}, []int{report.Read, report.Removed})

		// Half a surrogate pair is kept as served, beside its nearest text.
		w.sim.Update(table, w.ids[2], simulator.Row{"u_name": "cut " + simulator.LoneSurrogate})
		require.NoError(t, w.engine.Exec(context.Background(), "DROP TABLE "+w.engine.Schema("silver_servicenow")+"."+table))
		require.NoError(t, w.try(pipeline.Request{}))
		assert.Equal(t, 1, w.summary.Tables[0].Read, "Silver is rebuilt from Bronze")
		silver := w.silver()
		assert.Len(t, silver, 65)
		assert.Equal(t, "cut \ufffd", silver[w.ids[2]])
		assert.Equal(t, `"cut \ud800"`, live(w.bronze())[w.ids[2]]["u_name"+record.ServedSuffix])
	})
}

func TestAKillAtEveryWrite(t *testing.T) {
	w := newWorld(t, 60)
	w.entry, w.limits.BatchBytes = "page_size: 20", 10000
	for round := range 2 {
		// Each attempt gets one write further than the last, so every point is met.
		for writes := 0; ; writes++ {
			w.sim.Update(table, w.ids[writes], simulator.Row{"u_name": "edited"})
			w.sim.DeleteUnlogged(table, w.sim.IDs(table)[40])
			w.dieAt(writes)
			err := w.try(pipeline.Request{})
			if requireNoDuplicates(t, w.bronze()); err == nil {
				require.Greater(t, writes, 3, "round %d", round)
				break
			}
			require.ErrorContains(t, err, errKilled.Error())
		}
		w.requireExact()
	}
}

func TestALateBatchOfAKilledRun(t *testing.T) {
	w := newWorld(t, 30)
	w.sync()
	w.sim.Update(table, w.ids[0], simulator.Row{"u_name": "edited"})
	w.sync()
	// It lands behind both cursors, with a row that the instance has since lost.
	require.NoError(t, w.engine.Exec(context.Background(), `INSERT INTO bronze_servicenow.u_item BY NAME
		SELECT 'late' AS sys_id, '{"sys_id":"late"}' AS _raw_payload, 'insert' AS _change, 'hash' AS _row_hash, 1 AS _seq`))
	assert.Equal(t, 1, w.sync().Removed)
}

func TestDroppedTablesComeBack(t *testing.T) {
	w := newWorld(t, 30)
	w.sync()
	for _, dropped := range []string{
		"VIEW bronze_servicenow.u_item_envelope", "TABLE bronze_servicenow.nowlake_state", "TABLE bronze_servicenow.u_item",
		"SCHEMA silver_servicenow CASCADE", "SCHEMA bronze_servicenow CASCADE",
	} {
		require.NoError(t, w.engine.Exec(context.Background(), "DROP "+dropped))
		w.sim.DeleteUnlogged(table, w.sim.IDs(table)[0])
		w.sync()
		assert.True(t, w.has("silver_servicenow", table+"_history"), dropped)
	}
}

func TestAValueTooLargeFailsByName(t *testing.T) {
	w := newWorld(t, 5, simulator.Options{NoGzip: true})
	w.sync()
	w.sim.Update(table, w.ids[2], simulator.Row{"u_tier": strings.Repeat("x", record.MaxValueBytes+1)})
	w.fails(table, w.ids[2], "u_tier", "16 MiB")
	w.entry = "exclude: u_tier"
	require.NoError(t, w.try(pipeline.Request{}))
}

func TestTheRunLog(t *testing.T) {
	w := newWorld(t, 30)
	w.hide(w.ids[0])
	first := w.sync()
	w.sim.Forbid(table)
	w.fails("403")
	var log [][]any
	w.each("SELECT outcome, rows_read, rows_inserted, rows_hidden, requests, message IS NOT NULL FROM bronze_servicenow.nowlake_runs ORDER BY started_at",
		func(rows *sql.Rows) error {
			var outcome string
			var read, inserted, hidden, requests int
			var message bool
			err := rows.Scan(&outcome, &read, &inserted, &hidden, &requests, &message)
			log = append(log, []any{outcome, read, inserted, hidden, requests, message})
			return err
		})
	assert.Equal(t, [][]any{{"complete", 29, 29, 1, first.Requests, false}, {"failed", 0, 0, 1, 1, true}}, log)
}

func TestAKilledSweepIsResumed(t *testing.T) {
	w := newWorld(t, 400)
	w.sync()
	w.limits.KeysAtOnce, w.limits.BatchAge, w.entry = 40, 0, "compare_every: 3650d"
	// These cancel out in the count, so only the sweep finds them.
	w.sim.DeleteUnlogged(table, w.ids[3])
	w.sim.Insert(table, simulator.Row{"sys_id": w.ids[390] + "0", "sys_updated_on": "2019-01-01 00:00:00", "sys_created_on": ""})
	w.sim.Advance(day)
	w.dieAt(7)
	require.ErrorContains(t, w.try(pipeline.Request{}), errKilled.Error())
	w.dieAt(-1)
	w.sync()
	assert.Less(t, w.sim.Counters().Tables[table].Rows, 200)
}

func TestSettingsPutBackAfterAKilledReloadRestoreTheRows(t *testing.T) {
	w := newWorld(t, 30)
	w.sync()
	for writes := range 4 {
		w.entry = "exclude: u_tier"
		w.dieAt(writes)
		require.ErrorContains(t, w.try(pipeline.Request{}), errKilled.Error())
		w.dieAt(-1)
		w.entry = ""
		w.sync()
	}
}

func TestADroppedBronzeIsLoadedAgainInEveryMode(t *testing.T) {
	for _, entry := range []string{"mode: snapshot", "incremental_query: u_state=1"} {
		t.Run(entry, func(t *testing.T) {
			w := newWorld(t, 10)
			w.entry = "page_size: 3, " + entry
			w.sync()
			w.limits.BatchBytes = 1
			for writes := range 6 {
				require.NoError(t, w.exec("DROP TABLE bronze_servicenow.u_item"))
				w.dieAt(writes)
				require.ErrorContains(t, w.try(pipeline.Request{}), errKilled.Error())
				w.dieAt(-1)
				w.sync()
			}
		})
	}
}

func TestAResumedSweepIsNotMisledByNewRows(t *testing.T) {
	w := newWorld(t, 400)
	w.sync()
	w.limits.KeysAtOnce, w.limits.BatchAge, w.filter = 40, 0, "u_tier=gold"
	w.dieAt(5)
	require.ErrorContains(t, w.try(pipeline.Request{}), errKilled.Error())
	w.dieAt(-1)
	w.sim.Insert(table, simulator.Row{"sys_id": w.ids[0] + "0", "u_tier": "gold"})
	report := w.sync()
	assert.Empty(t, report.Notes)
	assert.Equal(t, 1, report.Read)
}
