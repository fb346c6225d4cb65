package benchmark

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"nowlake/connector/config"
	"nowlake/connector/pipeline"
	"nowlake/connector/servicenow"
	"nowlake/connector/simulator"
	"nowlake/tests/rig"
	"nowlake/tests/user"
)

// change edits some rows and deletes others with no log, all at random.
func change(sim *simulator.Instance, table string, edited, deleted int) {
	ids := sim.IDs(table)
	for i, at := range rand.Perm(len(ids))[:edited+deleted] {
		if i < edited {
			sim.Update(table, ids[at], simulator.Row{"u_name_1": fmt.Sprint("edit ", rand.Int())})
		} else {
			sim.DeleteUnlogged(table, ids[at])
		}
	}
	sim.Advance(20 * time.Minute)
}

// noAudits keeps them out of a budget: they fall due by the clock, and are measured apart.
const noAudits = "table_defaults: {sweep_every: 3650d, compare_every: 36500d}\n"

func BenchmarkKeepingUp(b *testing.B) {
	u := newUser(b, instance(simulator.Capacity{}, wide(50_000)), rig.DuckDB(b), noAudits+"tables: "+table)
	report := newReport(b, "times fewer values than a load")
	load := nowlake(b, u, "run")
	add := func(name string, taken cost) { report.add(name, taken, "%.1f", ratio(load.values, taken.values)) }
	add("first load of 50,000 rows", load)
	change(u.Sim, table, 500, 20)
	add("500 changed, 20 deleted with no log", nowlake(b, u, "run"))
	add("nothing changed", nowlake(b, u, "run"))
	add("verify, which finds the copy exact", nowlake(b, u, "verify"))
	add("run --full", nowlake(b, u, "run", "--full"))
	u.Settings("cmdb: false\ntables: " + table)
	u.Sim.Advance(23 * time.Hour)
	add("a day's audits", nowlake(b, u, "run"))
}

func BenchmarkScale(b *testing.B) {
	report := newReport(b, "times that of 100,000")
	var small [2]cost
	for i, rows := range []int{100_000, 1_000_000} {
		u := newUser(b, instance(simulator.Capacity{}, wide(rows)), rig.DuckDB(b), noAudits+"tables: "+table)
		taken := [2]cost{median(func() cost {
			require.NoError(b, os.RemoveAll(u.Destination.Flags[1]))
			return nowlake(b, u, "run")
		}), median(func() cost {
			change(u.Sim, table, 1000, 0)
			return nowlake(b, u, "run")
		})}
		require.Equal(b, rows, u.Count("silver_servicenow."+table))
		if i == 0 {
			small = taken
		}
		report.add(fmt.Sprint("first load of ", rows), taken[0], "%.1f", ratio(taken[0].wall, small[0].wall))
		report.add(fmt.Sprint("1,000 changed of ", rows), taken[1], "%.1f", ratio(taken[1].wall, small[1].wall))
	}
}

func BenchmarkAfterManyBatches(b *testing.B) {
	u := newUser(b, instance(simulator.Capacity{}, wide(20_000)), rig.DuckDB(b), noAudits+"tables: "+table)
	nowlake(b, u, "run")
	incremental := func() cost {
		change(u.Sim, table, 5, 0)
		return nowlake(b, u, "run")
	}
	report, first := newReport(b, "times the first"), median(incremental)
	report.add("5 rows changed, after the first load", first, "1")
	runInProcess(b, u, 5000)
	later := median(incremental)
	report.add("the same after 5,000 such runs", later, "%.1f", ratio(later.wall, first.wall))
}

// runInProcess spares the start of a process for each of many small runs.
func runInProcess(b *testing.B, u *user.User, runs int) {
	ctx := context.Background()
	settings, err := config.Load(u.Dir+"/nowlake.yml", func(string) string { return "" }, map[string]any{"servicenow.ca_file": u.Dir + "/ca.pem"})
	require.NoError(b, err)
	client, err := servicenow.New(settings.ServiceNow, u.Server.URL, map[string]string{"USERNAME": u.Sim.Username, "PASSWORD": u.Sim.Password})
	require.NoError(b, err)
	engine := u.Destination.Open(b)
	p, err := pipeline.Open(ctx, pipeline.Options{Config: settings, Client: client, Engine: engine})
	require.NoError(b, err)
	for range runs {
		change(u.Sim, table, 5, 0)
		_, err := p.Run(ctx, pipeline.Request{})
		require.NoError(b, err)
	}
	require.NoError(b, p.Close(ctx))
	require.NoError(b, engine.Close())
}

var tableWrite = regexp.MustCompile("(MERGE INTO|CREATE|ALTER) [^\n]*`u_t")

// BenchmarkOnSpark counts what a warehouse would be sent. Its times are a local Spark's, and say nothing of one.
func BenchmarkOnSpark(b *testing.B) {
	report := newReport(b, "sent")
	for _, count := range []int{2, 8} {
		var tables []simulator.WideTable
		for i := range count {
			tables = append(tables, simulator.WideTable{Name: fmt.Sprint("u_t", i), Seed: uint64(i), Rows: 200, Columns: 10})
		}
		u := newUser(b, instance(simulator.Capacity{}, tables...), rig.Databricks(b), noAudits+"tables: u_t*")
		u.Env["NOWLAKE_LEASE_TERM"] = "30m" // renewals would count the time that Spark takes
		workspace := u.Destination.Workspace
		run := func(name string) {
			statements, uploads := len(workspace.Statements()), len(workspace.Uploads())
			taken, writes := nowlake(b, u, "run"), 0
			for _, statement := range workspace.Statements()[statements:] {
				if tableWrite.MatchString(statement) {
					writes++
				}
			}
			report.add(fmt.Sprint(count, " tables, ", name), taken, "%d statements, %d of them writes to the tables; %d uploads",
				len(workspace.Statements())-statements, writes, len(workspace.Uploads())-uploads)
		}
		run("first load")
		run("nothing changed")
		for _, wide := range tables {
			change(u.Sim, wide.Name, 5, 0)
		}
		run("all changed")
	}
}

// BenchmarkJobMemory loads into Spark, as the job loads into a warehouse.
func BenchmarkJobMemory(b *testing.B) {
	report := newReport(b, "uploads")
	for _, rows := range []int{100_000, 1_000_000} {
		u := newUser(b, instance(simulator.Capacity{}, wide(rows)), rig.Databricks(b), "tables: "+table)
		u.Env["NOWLAKE_LEASE_TERM"] = "30m" // a local Spark is too busy to renew a short one
		report.add(fmt.Sprint("first load of ", rows), nowlake(b, u, "run"), "%d", len(u.Destination.Workspace.Uploads()))
		require.Equal(b, rows, u.Count("appsec_dev.silver_servicenow."+table))
	}
}
