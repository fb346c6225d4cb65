package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/pipeline"
	"nowlake/connector/simulator"
	"nowlake/tests/user"
)

// stallAt starts a run and returns once it is stuck on its nth page of whole rows.
func stallAt(u *user.User, page int32) *user.Process {
	var pages atomic.Int32
	stuck := make(chan struct{})
	u.Sim.OnRequest(func(r simulator.Request) *simulator.Fault {
		if r.Table != "u_wide" || len(r.Fields) > 0 || !strings.Contains(r.Query, "ORDERBY") {
			return nil
		}
		n := pages.Add(1)
		if n == page {
			close(stuck)
		}
		if n >= page {
			return simulator.Stall
		}
		return nil
	})
	process := u.Start("run")
	<-stuck
	u.Sim.OnRequest(nil)
	return process
}

func TestASignalStopsCleanly(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			u := oneTable(t, simulator.Options{}, 1000, "page_size: 50")
			u.Env["NOWLAKE_SERVICENOW_MAX_CONNECTIONS"] = "1"
			process := stallAt(u, 10)
			assert.Contains(t, u.Exits(1, "run").Stderr, "another run is writing this destination")
			require.NoError(t, process.Process.Signal(signal))
			result := process.Wait()
			assert.Equal(t, 1, result.Status)
			assert.Contains(t, result.Stderr, "the next run goes on from here")

			stored := u.Count("bronze_servicenow.u_wide")
			assert.GreaterOrEqual(t, stored, 400)
			assert.Equal(t, 1000-stored, run(t, u).Tables[0].Read)
			assert.Equal(t, 1000, u.Count("bronze_servicenow.u_wide"))
			u.OK("verify")
		})
	}
}

func TestAKilledLoadIsResumed(t *testing.T) {
	u := oneTable(t, simulator.Options{NoGzip: true}, 0, "page_size: 10")
	for range 600 { // 60 MB, so a batch is stored before the kill
		u.Sim.Insert("u_wide", simulator.Row{"u_name_1": strings.Repeat("x", 100_000)})
	}
	process := stallAt(u, 50)
	require.NoError(t, process.Process.Kill())
	process.Wait()

	stored := column(u, "SELECT sys_id FROM bronze_servicenow.u_wide")
	require.NotEmpty(t, stored)
	u.Sim.Update("u_wide", stored[0], simulator.Row{"u_name_1": "edited meanwhile"})
	u.Sim.Advance(time.Hour)
	assert.Equal(t, 600-len(stored)+1, run(t, u).Tables[0].Read)
	assert.Equal(t, 601, u.Count("bronze_servicenow.u_wide"))
	assert.Equal(t, 1, u.Count("silver_servicenow.u_wide WHERE u_name_1 = 'edited meanwhile'"))
	assert.Equal(t, 600, u.Count("silver_servicenow.u_wide"))
}

func TestVerify(t *testing.T) {
	u := oneTable(t, simulator.Options{}, 200, "page_size: 20")
	assert.Contains(t, u.Exits(1, "verify").Stderr, "start with `nowlake run`")
	run(t, u)
	ids := u.Sim.IDs("u_wide")

	// Ordinary changes, before it or during it, are no false alarms.
	u.Sim.Delete("u_wide", ids[5])
	var edits atomic.Int32
	u.Sim.OnRequest(func(simulator.Request) *simulator.Fault {
		u.Sim.Update("u_wide", ids[100+edits.Add(1)], simulator.Row{"u_name_1": "edited"})
		u.Sim.Insert("u_wide", simulator.Row{})
		return nil
	})
	assert.Contains(t, u.OK("verify"), "The copy matches the instance.")
	u.Sim.OnRequest(nil)
	run(t, u)

	u.Sim.UpdateSilently("u_wide", ids[0], simulator.Row{"u_name_1": "no trace", "u_count_2": ""})
	u.Sim.DeleteUnlogged("u_wide", ids[1])
	imported := u.Sim.Insert("u_wide", simulator.Row{"sys_updated_on": "2019-01-01 00:00:00"})
	u.OK("sql", "UPDATE silver_servicenow.u_wide SET u_name_1 = 'by hand' WHERE sys_id = '"+ids[2]+"'")
	bronze := u.Count("bronze_servicenow.u_wide")
	var verdict pipeline.Verdict
	require.NoError(t, json.Unmarshal([]byte(u.Exits(1, "verify", "--format", "json").Stdout), &verdict))
	assert.ElementsMatch(t, []pipeline.Difference{
		{ID: ids[0], Kind: "differing", Columns: []string{"u_count_2", "u_name_1"}}, {ID: ids[1], Kind: "extra"}, {ID: imported, Kind: "missing"},
	}, verdict.Tables[0].Differences)
	assert.Equal(t, 1, verdict.Tables[0].SilverMismatches)
	assert.Equal(t, bronze, u.Count("bronze_servicenow.u_wide"), "verify alone stores nothing")

	assert.Contains(t, u.OK("verify", "--repair"), "Repaired.")
	assert.Equal(t, bronze+3, u.Count("bronze_servicenow.u_wide"))
	assert.Contains(t, u.OK("verify"), "The copy matches the instance.")
}
