package stream_test

import (
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/simulator"
	"nowlake/tests/rig"
	"nowlake/tests/rig/workspace"
	"nowlake/tests/user"
)

func TestWatchFollowsChangesBesideSQL(t *testing.T) {
	t.Parallel()
	u := newUser(t, 5, "u_a", "u_slow")
	u.Settings("cmdb: false\ntables: [u_a, {name: u_slow, interval: 1h}]\n")
	watch := startWatch(t, u, "--format", "json")
	watch.await(`"table":"u_a"`)
	watch.await(`"table":"u_slow"`)
	slowRequests := u.Sim.Counters().Tables["u_slow"].Requests

	ids := u.Sim.IDs("u_a")
	u.Sim.Update("u_a", ids[0], simulator.Row{"note": "changed"})
	u.Sim.DeleteUnlogged("u_a", ids[1])
	u.Sim.Insert("u_a", simulator.Row{"name": "new", "note": "changed"})
	eventually(t, "Silver has the changes", func() bool {
		return u.Count("silver_servicenow.u_a WHERE note = 'changed'") == 2 && u.Count("silver_servicenow.u_a") == 5
	})
	assert.Contains(t, u.Exits(1, "run").Stderr, "another run is writing")
	eventually(t, "the metrics have them", func() bool { return watch.metric("nowlake_changes_total") == 13 })
	assert.Equal(t, slowRequests, u.Sim.Counters().Tables["u_slow"].Requests, "a table keeps to its own interval")

	removed := 0.0
	for line := range strings.Lines(watch.stop().Stdout) {
		var report map[string]any
		require.NoError(t, json.Unmarshal([]byte(line), &report))
		removed += report["rows_removed"].(float64)
	}
	assert.EqualValues(t, 1, removed)
	assert.Equal(t, json.Number("13"), u.Rows("SELECT cast(sum(rows_inserted + rows_updated + rows_removed) AS INT) AS n FROM bronze_servicenow.nowlake_runs")[0]["n"])
	u.OK("verify")
}

func TestAQuietPollCostsTwoRequestsAndWritesNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t, 5, "u_a")
	u.Settings("cmdb: false\ntables: u_a\nwatch: {sync_every: 1h}\n")
	watch := startWatch(t, u)
	watch.awaitSteps(2)
	eventually(t, "the load is logged", func() bool { return u.Count("information_schema.tables WHERE table_name = 'nowlake_runs'") == 1 })
	eventually(t, "it has its row", func() bool { return u.Count("bronze_servicenow.nowlake_runs") == 1 })
	// Without the file, any statement would make a new one.
	file := u.Destination.Flags[1]
	require.NoError(t, os.Rename(file, file+".aside"))

	steps := watch.metric("nowlake_step_duration_seconds_count")
	u.Sim.ResetCounters()
	watch.awaitSteps(3)
	traffic := u.Sim.Counters()
	polls := watch.metric("nowlake_step_duration_seconds_count") - steps + 1
	assert.LessOrEqual(t, float64(traffic.Requests), 2*polls)
	assert.LessOrEqual(t, float64(traffic.Values), polls, "one key a poll")
	assert.NoFileExists(t, file)
	assert.Zero(t, watch.failures())
}

func TestEachSyncMovesThePositionAndAddsNoRows(t *testing.T) {
	t.Parallel()
	u := newUser(t, 5, "u_a")
	u.Settings("cmdb: false\ntables: u_a\nwatch: {sync_every: 1s}\n")
	u.OK("run")
	position := func() any {
		return u.Rows("SELECT get_json_object(state, '$.watermark') AS w FROM bronze_servicenow.nowlake_state WHERE name = 'u_a'")[0]["w"]
	}
	watch := startWatch(t, u)
	for range 3 {
		last := position()
		eventually(t, "the position moves", func() bool { return position() != last })
	}
	assert.Equal(t, 2, u.Count("bronze_servicenow.nowlake_runs"), "the run, and the watch's start")
	assert.Equal(t, 5, u.Count("bronze_servicenow.u_a"))

	u.Sim.CommitLate("u_a", simulator.Row{"sys_id": u.Sim.IDs("u_a")[0], "note": "late"}, 5*time.Minute)
	eventually(t, "a late commit arrives", func() bool { return u.Count("silver_servicenow.u_a WHERE note = 'late'") == 1 })
	u.Sim.AddColumn("u_a", simulator.Column{Name: "u_size", Type: "integer"})
	eventually(t, "a new column arrives with its type", func() bool {
		return u.Count("information_schema.columns WHERE table_name = 'u_a' AND column_name = 'u_size' AND data_type <> 'VARCHAR'") == 1
	})
	u.OK("sql", "DROP TABLE bronze_servicenow.u_a")
	eventually(t, "a dropped Bronze is loaded again", func() bool { return watch.metric(`nowlake_changes_total{change="insert"`) == 5 })
	watch.stop()
	u.OK("verify")
}

func TestALoadHoldsUpNoPollAndIsTakenUpAgain(t *testing.T) {
	t.Parallel()
	u := newUser(t, 5, "u_small")
	u.Sim.GenerateTable(simulator.WideTable{Name: "u_large", Rows: 3000, Columns: 8})
	u.Settings("cmdb: false\ntables: [{name: u_large, page_size: 100}, u_small]\nwatch: {sync_every: 1s}\n")
	u.OK("run", "--tables", "u_small")
	var pages atomic.Int32
	u.Sim.OnRequest(func(r simulator.Request) *simulator.Fault {
		if r.Table == "u_large" && len(r.Fields) == 0 && r.Limit > 10 && pages.Add(1) > 10 {
			return simulator.Stall
		}
		return nil
	})
	watch := startWatch(t, u)
	eventually(t, "the load has stalled", func() bool { return pages.Load() >= 13 })
	watch.await("u_small: 5 rows")
	u.Sim.Delete("u_small", u.Sim.IDs("u_small")[0])
	watch.await("u_small: 4 rows")
	u.Sim.Insert("u_small", simulator.Row{"name": "meanwhile"})
	watch.await("u_small: 5 rows; 1 new")
	watch.stop()

	u.Sim.OnRequest(nil)
	stored := u.Count("bronze_servicenow.u_large")
	require.Positive(t, stored)
	assert.Equal(t, 1, u.Count("bronze_servicenow.nowlake_state WHERE name = 'u_large' AND state LIKE '%\"spans\"%'"))
	u.OK("run")
	assert.Equal(t, 3000, u.Count("bronze_servicenow.u_large"))
}

func TestWatchRidesOutAnOutageButNotARefusedSignIn(t *testing.T) {
	t.Parallel()
	u := newUser(t, 5, "u_a", "u_b")
	hook := newReceiver(t, u)
	u.Settings("cmdb: false\ntables: u_a, u_b\nwatch: {stale_after: 1s}\ncallback: {url: " + hook.URL + "}\n")
	watch := startWatch(t, u)
	health := func(want int) (body string) {
		eventually(t, "the health is "+http.StatusText(want), func() bool {
			status, text := watch.get("/healthz")
			body = text
			return status == want
		})
		return body
	}
	watch.awaitSteps(3)
	health(http.StatusOK)

	u.Sim.OnRequest(func(r simulator.Request) *simulator.Fault {
		return map[string]*simulator.Fault{"u_a": simulator.Reset}[r.Table]
	})
	u.Sim.Insert("u_a", simulator.Row{"name": "during the outage"})
	watch.await("u_a: failed: the instance cannot be reached")
	eventually(t, "the health names the table", func() bool { return strings.Contains(health(http.StatusServiceUnavailable), "stale: u_a copy") })
	assert.Contains(t, hook.await("watch.failed").Data.Error, "u_a: the instance cannot be reached")
	u.Sim.OnRequest(nil)
	watch.await("u_a: 6 rows")
	health(http.StatusOK)

	var refused atomic.Int32
	u.Sim.OnRequest(func(simulator.Request) *simulator.Fault {
		refused.Add(1)
		return simulator.Status(http.StatusUnauthorized)
	})
	result := watch.Wait()
	assert.Equal(t, 1, result.Status)
	assert.Contains(t, result.Stderr, "refused to sign in")
	assert.LessOrEqual(t, refused.Load(), int32(2), "no more than were in flight")
	events := hook.events()
	assert.Contains(t, events[len(events)-1].Data.Error, "refused to sign in")
	assert.Equal(t, 1, u.Count("bronze_servicenow.nowlake_runs WHERE table_name = 'u_a' AND rows_live = 6"))
}

func TestWatchRidesOutAFailingDestination(t *testing.T) {
	t.Parallel()
	u := newUser(t, 5, "u_a")
	u.Settings("cmdb: false\ntables: u_a\n")
	watch := startWatch(t, u)
	watch.awaitSteps(2)
	staging := u.Destination.Flags[1] + ".bronze_servicenow.staging"
	require.NoError(t, os.Rename(staging, staging+".aside"))
	u.Sim.Insert("u_a", simulator.Row{"name": "during the outage"})
	watch.await("u_a: failed: stage a batch")
	require.NoError(t, os.Rename(staging+".aside", staging))
	watch.await("u_a: 6 rows; 1 new")
	watch.stop()
	assert.Equal(t, 6, u.Count("bronze_servicenow.u_a"))
}

func TestVerifyGivesUpOnATableThatAWatchChanges(t *testing.T) {
	t.Parallel()
	u := newUser(t, 5, "u_a")
	u.Settings("cmdb: false\ntables: u_a\n")
	u.OK("run")
	u.Sim.UpdateSilently("u_a", u.Sim.IDs("u_a")[0], simulator.Row{"note": "silent"})
	var held atomic.Bool
	reading, resume := make(chan struct{}), make(chan struct{})
	u.Sim.OnRequest(func(r simulator.Request) *simulator.Fault {
		if r.Table == "u_a" && len(r.Fields) == 0 && held.CompareAndSwap(false, true) {
			close(reading)
			<-resume
		}
		return nil
	})
	verify := u.Start("verify")
	<-reading
	u.Sim.Insert("u_a", simulator.Row{"name": "meanwhile"})
	startWatch(t, u).await("u_a: 6 rows")
	close(resume)
	assert.Contains(t, verify.Wait().Stderr, "changed the copy during the comparison")
	assert.Contains(t, u.Exits(1, "verify").Stderr, "the copy differs")
}

func TestTheModelFollowsAWatch(t *testing.T) {
	t.Parallel()
	sim := simulator.New(simulator.Options{})
	cmdb := sim.GenerateCMDB(simulator.CMDBOptions{Seed: 1, Applications: 8, NoDevOps: true})
	sim.Forbid("sys_user_group")
	u := user.New(t, sim, rig.DuckDB(t))
	u.Settings("watch: {sync_every: 1h}\n")
	watch := startWatch(t, u)
	watch.await("sys_user_group: skipped")
	watch.await("note: no repository is listed")
	for _, id := range cmdb.Applications {
		sim.Update("cmdb_ci_business_app", id, simulator.Row{"name": "Renamed"})
	}
	eventually(t, "the model has the change", func() bool { return u.Count("silver.applications WHERE name = 'Renamed'") == len(cmdb.Applications) })
	assert.Zero(t, watch.failures())
}

func TestAWatchFollowsTheRepositoryList(t *testing.T) {
	t.Parallel()
	sim := simulator.New(simulator.Options{})
	sim.GenerateCMDB(simulator.CMDBOptions{Seed: 1, Applications: 8})
	u := user.New(t, sim, rig.DuckDB(t))
	u.Settings("{repositories: repos.csv, watch: {sync_every: 1s}}")
	u.Write("repos.csv", "full_name,application\nacme/a,Mobile App\n")
	u.OK("run")
	linked := func(id string) bool { return u.Count("silver.app_repo_mapping WHERE repository_id = '"+id+"'") == 1 }
	watch := startWatch(t, u)
	watch.await("serving /metrics")

	u.Write("repos.csv", "full_name,archived\nacme/b,perhaps\n")
	watch.await("repos.csv, line 2, column 2")
	assert.True(t, linked("acme/a"), "a bad file changes nothing")

	u.Write("repos.csv", "full_name,application\nacme/b,Mobile App\n")
	eventually(t, "the model has the new list", func() bool { return linked("acme/b") && !linked("acme/a") })
}

func TestSQLGetsInBesideAWatchThatIsNeverIdle(t *testing.T) {
	t.Parallel()
	destination := rig.DuckDB(t)
	u, engine := user.New(t, simulator.New(simulator.Options{}), destination), destination.Open(t)
	require.NoError(t, engine.Exec(t.Context(), "CREATE TABLE busy (n INT)"))
	reader, writes := u.Start("sql", "--format", "csv", "SELECT count(*) >= 0 AS got_in FROM busy"), 0
	done := make(chan user.Result)
	go func() { done <- reader.Wait() }()
	for {
		select {
		case result := <-done:
			assert.Contains(t, result.Stdout, "true", result.Stderr)
			assert.Equal(t, writes, u.Count("busy"))
			return
		case <-time.After(20 * time.Millisecond):
			require.NoError(t, engine.Exec(t.Context(), "INSERT INTO busy VALUES (1)"))
			writes++
		}
	}
}

func TestWrongSettingsAreRefusedAtOnce(t *testing.T) {
	t.Parallel()
	u := newUser(t, 1, "u_a", "u_b")
	u.Settings(`cmdb: false
tables:
  - {name: u_a, interval: 10ms, callback_url: hooks.example.test/s3cret, kafka: {drop: sys_id, rename: {name: x, note: x}, topic: "a b"}}
watch: {listen: everywhere}
kafka: {brokers: "user:s3cret@localhost:9092", sasl: scram, password: s3cret}
push: {topic: a, dead_letter_topic: a}
`)
	stderr := u.Exits(2, "watch", "--interval", "500ms").Stderr
	for _, fault := range []string{
		"watch.interval is 500ms", "u_a: interval is 10ms", "callback_url must be a URL", "sys_id cannot be dropped", "gives both name and note",
		`kafka.topic is "a b"`, "watch.listen", "entry 1 of kafka.brokers", "kafka.sasl", "kafka.password: credentials never go in a file", "dead_letter_topic",
	} {
		assert.Contains(t, stderr, fault)
	}
	assert.NotContains(t, stderr, "s3cret")

	u.Settings("cmdb: false\ntables: u_a, u_b\ntable_defaults: {kafka: {topic: one}}\nkafka: {brokers: " + strings.TrimPrefix(u.Server.URL, "http://") + "}\n")
	assert.Contains(t, u.Exits(2, "watch").Stderr, "would both be published to one")
	u.Settings("cmdb: false\ntables: u_a\n")
	assert.Contains(t, u.Exits(2, "watch", "--tables", "u_c").Stderr, "u_c is not among")
	assert.Contains(t, u.Exits(2, "push", "--topic", "a").Stderr, "needs a topic and a table")
	assert.Contains(t, u.Exits(2, "push", "--topic", "a", "--table", "u_a").Stderr, "set kafka.brokers")
}

// One test covers what differs on Databricks: the statements that feed a topic, and a lease that can be lost.
func TestWatchOnDatabricks(t *testing.T) {
	t.Parallel()
	kafka := needBroker(t)
	u := user.New(t, newInstance(simulator.Options{}, 3, "u_a"), rig.Databricks(t))
	u.Settings("cmdb: false\ntables: u_a\nwatch: {sync_every: 1h}\n" + kafka.section())
	standIn, watch := u.Destination.Workspace, startWatch(t, u)
	statements := func(part string) (n int) {
		for _, statement := range standIn.Statements() {
			if strings.Contains(statement, part) && !strings.Contains(statement, "_nowlake_lease") {
				n++
			}
		}
		return n
	}
	eventually(t, "the load is logged and published", func() bool {
		return statements("AS logged(") == 1 && watch.metric("nowlake_kafka_records_total") == 3
	})
	before := statements("")
	watch.awaitSteps(2)
	assert.Equal(t, before, statements(""), "a quiet poll sends no statement")

	standIn.FailStatements("_nowlake_lease", workspace.Always, workspace.Denied)
	watch.await("could not keep its lease")
	u.Sim.Delete("u_a", u.Sim.IDs("u_a")[0])
	standIn.Heal()
	watch.await("u_a: 2 rows")
	eventually(t, "the removal is published", func() bool { return watch.metric("nowlake_kafka_records_total") == 4 })
	assert.Equal(t, visible(u.Sim, "u_a"), kafka.replay("u_a"))
}

func TestAFailureIsCountedUnderItsStageAndTable(t *testing.T) {
	t.Parallel()
	u := newUser(t, 3, "u_a", "u_b")
	u.Settings("cmdb: false\ntables: [u_a, u_b]\n")
	watch := startWatch(t, u)
	watch.awaitSteps(2)
	require.Zero(t, watch.failures())
	u.Sim.Forbid("u_a")
	eventually(t, "the counter rises", func() bool { return watch.metric(`nowlake_failures_total{stage="copy",table="u_a"}`) > 0 })
	assert.Zero(t, watch.metric(`nowlake_failures_total{stage="copy",table="u_b"}`))
}
