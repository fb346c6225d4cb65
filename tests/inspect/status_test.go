package inspect_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/commands/inspect"
	"nowlake/connector/lake"
	"nowlake/connector/simulator"
	"nowlake/tests/rig"
	"nowlake/tests/rig/workspace"
	"nowlake/tests/user"
)

func status(t *testing.T, u *user.User, exit int, flags ...string) (inspect.Status, map[string]inspect.TableStatus) {
	t.Helper()
	result := u.Exits(exit, append([]string{"status", "--format", "json"}, flags...)...)
	require.NotEmpty(t, result.Stdout, result.Stderr)
	s := decode[inspect.Status](t, result.Stdout)
	tables := map[string]inspect.TableStatus{}
	for _, table := range s.Tables {
		tables[table.Table] = table
	}
	return s, tables
}

func TestStatusOfADestinationNeverWritten(t *testing.T) {
	u := userWithNoFlags(t)
	u.Env = map[string]string{}
	assert.Contains(t, u.OK("status"), "No run has been recorded")
	assert.Contains(t, u.Exits(1, "status", "--max-age", "1d").Stderr, "business_applications")
	u.Settings("{cmdb: false, tables: cmdb_ci_*}")
	u.Exits(1, "status", "--max-age", "1d")
	assert.Contains(t, u.Exits(2, "status", "--max-age", "90").Stderr, "a unit")
	assert.Equal(t, []string{"nowlake.yml"}, files(t, u.Dir))
}

func TestStatusFollowsEachTable(t *testing.T) {
	began := time.Now().Add(-3 * time.Hour).Truncate(time.Second)
	u := newUser(t, simulator.Options{FrozenAt: began})
	u.Settings("tables: [incident, cmdb_ci_serv*, sys_user_grmember, {name: task, mode: snapshot}]")
	u.Sim.Forbid("sys_user_group")
	u.OK("run")

	u.Sim.Advance(3 * time.Hour)
	u.Settings("tables: [incident, cmdb_ci_serv*, {name: task, mode: snapshot}]")
	reopen := u.Sim.Forbid("incident")
	u.Exits(1, "run")
	u.Sim.ResetCounters()

	_, tables := status(t, u, 1, "--max-age", "2h")
	incident := tables["incident"]
	assert.Equal(t, len(u.Sim.IDs("incident")), incident.Rows)
	assert.WithinDuration(t, began, incident.SyncedAt, 0)
	assert.WithinDuration(t, began, incident.ComparedAt, 0)
	assert.Equal(t, lake.Failed, incident.Outcome)
	assert.Equal(t, lake.Skipped, tables["sys_user_group"].Outcome)
	assert.Len(t, tables, 17)
	for name, table := range tables {
		assert.Equal(t, name == "incident", table.Stale, name)
		assert.Equal(t, name != "sys_user_grmember", table.Synced, name)
	}
	assert.Regexp(t, `(?s)incident .* 3h(\dm)? ago .*no longer synced.*incident failed .* cannot be read`, u.OK("status", "--max-age", "4h"))
	assert.Zero(t, u.Sim.Counters().Requests)

	// A quiet watch syncs without logging.
	reopen()
	u.Sim.Advance(time.Hour)
	u.OK("run")
	u.OK("sql", "DELETE FROM bronze_servicenow.nowlake_runs WHERE table_name = 'incident' AND outcome = 'complete'")
	_, tables = status(t, u, 0, "--max-age", "2h")
	assert.Equal(t, inspect.Recovered, tables["incident"].Outcome)

	// Lakeflow mode leaves only the run log.
	u.OK("sql", "DELETE FROM bronze_servicenow.nowlake_state")
	_, tables = status(t, u, 1, "--max-age", "2h")
	assert.Equal(t, 8, tables["business_applications"].Rows)
	assert.False(t, tables["business_applications"].Stale)
}

func TestStatusCountsOwnedRepositories(t *testing.T) {
	u := newUser(t, simulator.Options{})
	owner := u.Sim.Insert("sys_user", simulator.Row{"email": "owner@example.com", "active": "true"})
	u.Sim.Insert("cmdb_ci_business_app", simulator.Row{"name": "Owned", "owned_by": owner, "u_repository_id": "r1"})
	u.Sim.Insert("cmdb_ci_business_app", simulator.Row{"name": "Owned too", "owned_by": owner, "u_repository_id": "r1"})
	u.Sim.Insert("cmdb_ci_business_app", simulator.Row{"name": "Orphan", "u_repository_id": "r2"})
	u.OK("sql", "CREATE SCHEMA silver; CREATE TABLE silver.repositories AS "+
		"SELECT id AS repository_id, id AS full_name FROM (VALUES ('r1'), ('r1'), ('r2'), ('r3'), ('r4')) AS t(id)")
	u.OK("run")
	// The instance lists three more, each with an owner.
	assert.Contains(t, u.OK("status"), "Repositories with an owner: 4 of 7 (57%)")
}

func TestStatusWorksBesideARun(t *testing.T) {
	u := newUser(t, simulator.Options{})
	u.Settings("{cmdb: false, tables: incident}")
	u.OK("run")
	u.Sim.ResetCounters()
	held, release := make(chan struct{}), make(chan struct{})
	u.Sim.OnRequest(func(r simulator.Request) *simulator.Fault {
		if r.Table == "sys_dictionary" {
			u.Sim.OnRequest(nil)
			close(held)
			<-release
		}
		return nil
	})
	run := u.Start("run")
	<-held
	_, tables := status(t, u, 0, "--max-age", "1h")
	close(release)
	assert.Equal(t, lake.Complete, tables["incident"].Outcome)
	assert.Zero(t, run.Wait().Status)
}

func TestCheckAndStatusOnDatabricks(t *testing.T) {
	destination := rig.Databricks(t)
	u := newUser(t, simulator.Options{})
	u.Destination = destination
	standIn := destination.Workspace
	standIn.ServeGrants(nil)
	for _, name := range []string{"URL", "USERNAME", "PASSWORD"} {
		standIn.PutSecret("mvp-connectors", "servicenow_"+strings.ToLower(name), u.Env["SERVICENOW_"+name])
		delete(u.Env, "SERVICENOW_"+name)
	}
	u.Settings("{cmdb: false, tables: cmdb_rel_type}")

	r := check(t, u, 0)
	r.has(inspect.OK, "volume", "the first run creates it")
	assert.Zero(t, r.Count(inspect.Warning), r.Findings)
	status(t, u, 1, "--max-age", "1h")
	for _, statement := range standIn.Statements() {
		require.Regexp(t, `^(SHOW|SET|USE)`, statement)
	}
	for _, request := range standIn.Requests() {
		require.Regexp(t, "^GET|^"+workspace.Warehouse, request)
	}

	u.OK("run")
	// A view stands in for the model, which takes Spark a minute to build.
	engine := destination.Open(t)
	require.NoError(t, engine.Exec(t.Context(), "CREATE VIEW silver_servicenow.nowlake_coverage AS SELECT * FROM (VALUES (true), (false)) AS t(is_owned)"))
	s, tables := status(t, u, 0, "--max-age", "1h")
	assert.Equal(t, len(u.Sim.IDs("cmdb_rel_type")), tables["cmdb_rel_type"].Rows)
	assert.Equal(t, lake.Complete, tables["cmdb_rel_type"].Outcome)
	assert.WithinDuration(t, time.Now(), tables["cmdb_rel_type"].RanAt, time.Hour)
	assert.Equal(t, &inspect.Ownership{Total: 2, Owned: 1}, s.Repositories)
	r = check(t, u, 0)
	r.has(inspect.OK, "volume", "usable")
	assert.Nil(t, r.FirstLoad)
}
