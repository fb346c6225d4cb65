package inspect_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/commands/inspect"
	"nowlake/connector/simulator"
	"nowlake/tests/rig"
	"nowlake/tests/rig/workspace"
	"nowlake/tests/user"
)

type report struct {
	inspect.Report
	t *testing.T
}

func check(t *testing.T, u *user.User, status int) report {
	t.Helper()
	r := report{decode[inspect.Report](t, u.Exits(status, "check", "--format", "json").Stdout), t}
	assert.Equal(t, status == 0, r.Ready)
	return r
}

func (r report) has(level inspect.Level, subject, text string) {
	r.t.Helper()
	assert.True(r.t, slices.ContainsFunc(r.Findings, func(f inspect.Finding) bool {
		return f.Level == level && strings.HasPrefix(f.Subject, subject) && strings.Contains(f.Message, text)
	}), "no %s about %s says %q in\n%+v", level, subject, text, r.Findings)
}

func TestCheckOfASoundSetupChangesNothing(t *testing.T) {
	u := userWithNoFlags(t)
	out := u.OK("check")
	assert.Contains(t, out, "Ready to run: 0 blockers, 0 warnings.")
	assert.Contains(t, out, "every mapped field is readable")
	assert.Empty(t, files(t, u.Dir))

	before := check(t, u, 0)
	u.OK("run")
	assert.Equal(t, u.Count("silver_servicenow.business_applications"), before.Tables[0].FirstLoad.Rows)
	stored, err := os.ReadFile(filepath.Join(u.Dir, "nowlake.duckdb"))
	require.NoError(t, err)
	assert.Nil(t, check(t, u, 0).FirstLoad)
	after, err := os.ReadFile(filepath.Join(u.Dir, "nowlake.duckdb"))
	require.NoError(t, err)
	assert.True(t, slices.Equal(stored, after), "the database was written")
	assert.Zero(t, u.Sim.Counters().Writes)
}

func TestCheckListsEveryProblemAtOnce(t *testing.T) {
	u := newUser(t, simulator.Options{})
	u.Settings(`
tabels: incident
callback: {url: "` + u.Server.URL + `/hook"}
kafka: {brokers: "` + strings.TrimPrefix(u.Server.URL, "http://") + `", sasl: plain}
servicenow: {max_connections: 500}
tables:
  - {name: incident, query: activ=true^priority<3, exclude: descrption, mask: [nmber]}
  - {name: task, query: priority<3, columns: numbr}
  - {name: cmdb_ci_server, query: cpu_count>2}
  - {name: cmdb_rel_type, query: nonsense}
  - incidnet
  - sys_user_grmember
  - u_none_*
`)
	u.Write("mapping.yml", "applications: {owner: owned_bi}")
	u.Sim.ForbidRanges("task", "priority")
	u.Sim.IgnoreRanges("cmdb_ci_server", "cpu_count")
	u.Sim.Forbid("sys_user_grmember")

	r := check(t, u, 2)
	r.has(inspect.Blocker, "settings", "did you mean tables?")
	r.has(inspect.Blocker, "settings", "max_connections is 500")
	r.has(inspect.Blocker, "settings", `"nonsense" is not a condition`)
	r.has(inspect.Blocker, "callbacks", "CALLBACK_SECRET is not set")
	r.has(inspect.Blocker, "Kafka", "KAFKA_PASSWORD is not set")
	r.has(inspect.Blocker, "mask key", "SERVICENOW_MASK_KEY is not set")
	r.has(inspect.Blocker, "table incident", "did you mean description?")
	r.has(inspect.Blocker, "table incident", "mask names nmber")
	r.has(inspect.Blocker, "table task", "query_range on [priority]")
	r.has(inspect.Blocker, "table task", "did you mean number?")
	r.has(inspect.Blocker, "table cmdb_ci_server", "query_range on cmdb_ci_server.cpu_count")
	r.has(inspect.Blocker, "table incidnet", "did you mean incident?")
	r.has(inspect.Blocker, "table sys_user_grmember", "give the account a role")
	r.has(inspect.Warning, "tables", "u_none_* matches no table")
	r.has(inspect.Warning, "CMDB model", "did you mean owned_by?")
}

func TestWhatCheckCallsOptionalDoesNotStopARun(t *testing.T) {
	u := newUser(t, simulator.Options{})
	u.Settings("tables: incident, u_view, sys_history_line")
	addView(u.Sim)
	for _, table := range []string{"sys_dictionary", "sys_audit_delete", "sys_user_group"} {
		u.Sim.Forbid(table)
	}
	u.Sim.ForbidRanges("cmdb_rel_ci", "sys_id")
	u.Sim.IgnoreRanges("incident", "sys_updated_on")
	hidden := u.Sim.IDs("cmdb_ci_business_app")[:2]
	u.Sim.HideRows("cmdb_ci_business_app", func(row simulator.Row) bool { return slices.Contains(hidden, row["sys_id"]) })

	r := check(t, u, 0)
	r.has(inspect.Warning, "dictionary", "personalize_read_dictionary")
	r.has(inspect.Warning, "delete log", "read ACL on sys_audit_delete")
	r.has(inspect.Warning, "table sys_user_group", "it will be skipped")
	r.has(inspect.Warning, "CMDB model", "there are no teams")
	r.has(inspect.Warning, "table app_cis", "query_range and query_match on cmdb_rel_ci.sys_id")
	r.has(inspect.Warning, "table u_view", "cannot be read by key range")
	r.has(inspect.Warning, "table incident", "query_range on incident.sys_updated_on")
	r.has(inspect.Warning, "table sys_history_line", "`marker`")
	r.has(inspect.Warning, "table business_applications", "hides 2 of the first 8")
	assert.Equal(t, 2, r.Tables[0].Hidden)

	// Once loaded, an optional table that closes does stop a run.
	u.OK("run")
	u.Sim.Forbid("sys_user")
	u.Sim.HideColumn("incident", "number", nil)
	r = check(t, u, 1)
	r.has(inspect.Blocker, "table sys_user", "cannot be read")
	r.has(inspect.Blocker, "table incident", "read ACL on incident.number")
	u.Exits(1, "run")
}

func TestCheckTriesTheCredentialsOnce(t *testing.T) {
	u := userWithNoFlags(t)
	u.Env["SERVICENOW_PASSWORD"] = "not-the-password"
	u.Write("taken", "")
	u.Settings("db: taken/lake.duckdb")
	r := check(t, u, 1)
	r.has(inspect.Blocker, "sign-in", "snc_basic_auth_api_access")
	r.has(inspect.Blocker, "file", "nothing can be written")
	assert.Equal(t, 1, u.Sim.Counters().Requests)

	u.Env["SERVICENOW_PASSWORD"], u.Env["SERVICENOW_USERNAME"] = "", ""
	r = check(t, u, 2)
	r.has(inspect.Blocker, "sign-in", "SERVICENOW_USERNAME is not set")
	r.has(inspect.Blocker, "sign-in", "SERVICENOW_PASSWORD is not set")
}

func TestCheckGuessesNoWayToSignIn(t *testing.T) {
	u := newUser(t, simulator.Options{})
	for _, settings := range []string{"servicenow: {auth: api_kee}", "tables: [incident"} {
		u.Settings(settings)
		check(t, u, 2).has(inspect.Warning, "all else", "not checked")
	}
	assert.Zero(t, u.Sim.Counters().Requests)
}

func TestCheckOfTime(t *testing.T) {
	zone := func(name string) *time.Location {
		location, err := time.LoadLocation(name)
		require.NoError(t, err)
		return location
	}
	for name, c := range map[string]struct {
		options          simulator.Options
		settings         string
		level            inspect.Level
		subject, message string
	}{
		"raw times ahead":  {simulator.Options{RawZone: zone("Asia/Kolkata")}, "", inspect.Warning, "time zone", "5h30m ahead of UTC"},
		"raw times behind": {simulator.Options{RawZone: zone("America/Phoenix")}, "", inspect.Warning, "time zone", "7h behind UTC"},
		"zone set":         {simulator.Options{RawZone: zone("Europe/Berlin")}, "servicenow: {timezone: Europe/Berlin}", inspect.OK, "time zone", "Berlin"},
		"labels only":      {simulator.Options{UserZone: zone("Asia/Tokyo")}, "", inspect.OK, "time zone", "UTC"},
		"literals":         {simulator.Options{UserZone: zone("Asia/Tokyo"), LiteralsInUserZone: true}, "", inspect.Warning, "time zone", "sys_user.time_zone"},
		"clock":            {simulator.Options{FrozenAt: time.Now().Add(-3 * time.Hour)}, "", inspect.Warning, "clock", "3h"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, c.options)
			u.Settings(c.settings)
			check(t, u, 0).has(c.level, c.subject, c.message)
		})
	}
}

func TestCheckEstimatesFromASample(t *testing.T) {
	u := newUser(t, simulator.Options{})
	u.Sim.GenerateTable(simulator.WideTable{Name: "u_wide", Rows: 8000, Columns: 40})
	u.Sim.HideRows("u_wide", func(row simulator.Row) bool { return row["sys_id"][31] < '4' })
	u.Settings("{cmdb: false, tables: u_wide}")
	estimate := check(t, u, 0).FirstLoad
	assert.Less(t, u.Sim.Counters().Tables["u_wide"].Values, 8000*40/10)

	u.OK("run")
	assert.InEpsilon(t, u.Count("bronze_servicenow.u_wide"), estimate.Rows, 0.1)
	bytes := decode[[]map[string]int](t, u.OK("sql", "--format", "json", "SELECT cast(sum(strlen(_raw_payload)) AS BIGINT) AS n FROM bronze_servicenow.u_wide"))
	assert.InEpsilon(t, bytes[0]["n"], estimate.Bytes, 0.15)
	assert.Positive(t, estimate.Seconds)
}

// The warehouse is closed here, so no Spark is needed.
func TestCheckNamesEachMissingGrant(t *testing.T) {
	standIn := workspace.New(t)
	standIn.FailRequests(workspace.Warehouse, workspace.Always, workspace.Forbidden)
	held := func(principal string, privileges ...string) workspace.Securable {
		return workspace.Securable{Owner: "platform", Privileges: map[string][]string{principal: privileges}}
	}
	standIn.ServeGrants(map[string]workspace.Securable{
		"appsec_dev":                                 held("account users", "USE_CATALOG"),
		"appsec_dev.bronze_servicenow":               held(workspace.User, "USE_SCHEMA", "CREATE_TABLE"),
		"appsec_dev.bronze_servicenow.nowlake_state": held(workspace.User, "SELECT"),
		"appsec_dev.silver":                          {Closed: true},
		"appsec_dev.silver.teams":                    held(workspace.User, "ALL_PRIVILEGES"),
		"appsec_dev.silver.repositories":             held(workspace.User),
	})
	u := newUser(t, simulator.Options{})
	u.Destination = rig.Destination{Flags: []string{"--catalog", workspace.Catalog, "--warehouse-id", workspace.WarehouseID}, Env: standIn.Env()}

	r := check(t, u, 1)
	const to = " TO `" + workspace.User + "`"
	r.has(inspect.Blocker, "catalog", "GRANT CREATE SCHEMA ON CATALOG `appsec_dev`"+to)
	r.has(inspect.Blocker, "schema", "GRANT CREATE VOLUME ON SCHEMA `appsec_dev`.`bronze_servicenow`"+to)
	r.has(inspect.Blocker, "schema", "GRANT USE SCHEMA, CREATE TABLE ON SCHEMA `appsec_dev`.`silver`"+to)
	r.has(inspect.Blocker, "table", "GRANT MODIFY ON SCHEMA `appsec_dev`.`bronze_servicenow`"+to)
	r.has(inspect.Blocker, "table", "GRANT SELECT ON TABLE `appsec_dev`.`silver`.`repositories`"+to)
	r.has(inspect.Blocker, "warehouse", "CAN USE")
	assert.Equal(t, 6, r.Count(inspect.Blocker))
	r.has(inspect.Warning, "secret scope", "create-scope mvp-connectors")
	r.has(inspect.OK, "sign-in", "basic")

	u.Destination.Flags[1] = "elsewhere"
	check(t, u, 1).has(inspect.Blocker, "catalog elsewhere", "does not exist")

	// With no workspace at all, the instance is still checked.
	u.Destination.Flags[1] = "not a name"
	r = check(t, u, 1)
	r.has(inspect.Blocker, "destination", "catalog")
	r.has(inspect.OK, "sign-in", "basic")
}
