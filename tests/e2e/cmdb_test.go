// Package e2e drives the binary through its main job, as a user would.
package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/pipeline"
	"nowlake/connector/simulator"
	"nowlake/tests/rig"
	"nowlake/tests/user"
)

const applications = "cmdb_ci_business_app"

var noon = time.Date(2026, 7, 1, 12, 0, 0, 0, time.UTC)

func newCMDB(t *testing.T, destination rig.Destination) (*user.User, simulator.CMDB) {
	sim := simulator.New(simulator.Options{FrozenAt: noon})
	cmdb := sim.GenerateCMDB(simulator.CMDBOptions{Seed: 1, Applications: 8, Customised: true})
	return user.New(t, sim, destination), cmdb
}

// in qualifies a table for the user's destination.
func in(u *user.User, table string) string {
	if u.Destination.Workspace != nil {
		return "appsec_dev." + table
	}
	return table
}

func addRepositories(u *user.User, cmdb simulator.CMDB) {
	var rows []string
	for _, repository := range cmdb.Repositories {
		rows = append(rows, fmt.Sprintf("('%s', '%s')", repository.ID, repository.FullName))
	}
	u.OK("sql", "CREATE SCHEMA "+in(u, "silver"))
	u.OK("sql", "CREATE TABLE "+in(u, "silver.repositories")+" AS SELECT *, TIMESTAMP '2026-01-01 00:00:00' AS updated_at FROM (VALUES "+
		strings.Join(rows, ", ")+") AS listed(repository_id, full_name)")
}

// run syncs, lets an hour pass, and returns the summary.
func run(t *testing.T, u *user.User, flags ...string) pipeline.Summary {
	t.Helper()
	var summary pipeline.Summary
	require.NoError(t, json.Unmarshal([]byte(u.OK(append([]string{"run", "--format", "json"}, flags...)...)), &summary))
	u.Sim.Advance(time.Hour)
	return summary
}

// column lists the first column of a query's rows.
func column(u *user.User, statement string) []string {
	return strings.Split(strings.TrimSuffix(u.OK("sql", "--format", "csv", statement), "\n"), "\n")[1:]
}

func TestBothEnginesBuildTheSameSilver(t *testing.T) {
	t.Parallel()
	silver := map[string][]any{}
	rig.EachEngine(t, func(t *testing.T, destination rig.Destination) {
		u, cmdb := newCMDB(t, destination)
		addRepositories(u, cmdb)
		if workspace := destination.Workspace; workspace != nil {
			for _, name := range []string{"SERVICENOW_URL", "SERVICENOW_USERNAME", "SERVICENOW_PASSWORD"} {
				workspace.PutSecret("mvp-connectors", strings.ToLower(name), u.Env[name])
				u.Env[name] = ""
			}
		}
		snapshot := func() {
			for _, table := range []string{
				"silver.applications", "silver.teams", "silver.app_repo_mapping", "silver_servicenow.business_applications", "silver_servicenow.sys_user",
			} {
				silver[destination.Name] = append(silver[destination.Name], u.Rows("SELECT * FROM "+in(u, table)+" ORDER BY 1, 2"))
			}
		}
		assert.Equal(t, &pipeline.ModelReport{Applications: 8, Teams: 5, Links: 11, Unlinked: 3}, run(t, u).Model)
		snapshot()

		u.Sim.Update(applications, cmdb.Applications["Mobile App"], simulator.Row{"name": "Phone App", "u_repository_id": "example/it's"})
		u.Sim.Delete(applications, cmdb.Applications["Legacy CRM"])
		u.Sim.Advance(time.Minute)
		assert.Equal(t, &pipeline.ModelReport{Applications: 7, Teams: 5, Links: 11, Unlinked: 3}, run(t, u).Model)
		snapshot()

		var uploads, statements int
		if workspace := destination.Workspace; workspace != nil {
			uploads, statements = len(workspace.Uploads()), len(workspace.Statements())
		}
		for _, table := range run(t, u).Tables {
			assert.False(t, table.Changed(), table.Table)
		}
		if workspace := destination.Workspace; workspace != nil {
			assert.Len(t, workspace.Uploads(), uploads, "a quiet run uploads nothing")
			assert.Empty(t, workspace.Staged())
			for _, statement := range workspace.Statements()[statements:] {
				assert.LessOrEqual(t, strings.Count(statement, "`app_cis`"), strings.Count(statement, "`sys_user_group`")+strings.Count(statement, "`cmdb_ci_appl`"),
					"a quiet run sends no statement for one table alone: %s", statement)
			}
		}
		assert.Equal(t, 8+2, u.Count(in(u, "bronze_servicenow.business_applications_envelope")))
		assert.Equal(t, []string{"2026-07-01T13:51:00+00:00"}, column(u, "SELECT DISTINCT `value` FROM "+in(u, "silver.hwm")+" WHERE `key` = 'servicenow'"))
	})
	if onSpark, ran := silver["databricks"]; ran {
		assert.Equal(t, silver["duckdb"], onSpark)
	}
}

func TestTheModelOfAnAccountWithFewGrants(t *testing.T) {
	t.Parallel()
	u, cmdb := newCMDB(t, rig.DuckDB(t))
	for _, table := range []string{"sys_dictionary", "sys_db_object", "sys_audit_delete", "sys_user", "cmdb_rel_ci"} {
		u.Sim.Forbid(table)
	}
	u.Sim.HideColumn(applications, "u_app_id", nil)
	for range 2 {
		output := u.OK("run")
		for _, said := range []string{"skipped: sys_user cannot be read", "skipped: cmdb_rel_ci cannot be read"} {
			assert.Contains(t, output, said)
		}
	}
	assert.Equal(t, []map[string]any{{"team_id": cmdb.Groups["Payments"], "owner_email": nil, "app_code": nil}},
		u.Rows("SELECT team_id, owner_email, app_code FROM silver.applications WHERE name = 'Billing Engine'"))
	assert.Equal(t, 3, u.Count("silver.app_repo_mapping"))
}

func TestOneFailingTableStopsOnlyTheModel(t *testing.T) {
	t.Parallel()
	u, _ := newCMDB(t, rig.DuckDB(t))
	u.Sim.OnRequest(func(r simulator.Request) *simulator.Fault {
		if r.Table == "cmdb_rel_ci" {
			return simulator.Status(500)
		}
		return nil
	})
	result := u.Exits(1, "run")
	assert.Contains(t, result.Stderr, "app_cis: the instance answered 500")
	assert.Contains(t, result.Stdout, "since app_cis is not fully copied")
	assert.Equal(t, 8, u.Count("silver_servicenow.business_applications"))
	u.Exits(1, "sql", "SELECT * FROM silver.applications")
	assert.Nil(t, run(t, u, "--tables", "SYS_USER; business_applications").Model, "nor does leaving it out of a run")

	u.Sim.OnRequest(nil)
	assert.Equal(t, 8, run(t, u, "--tables", "cmdb_rel_ci").Model.Applications)
}

func TestAnOwnMappingNeedsNoReload(t *testing.T) {
	t.Parallel()
	u, _ := newCMDB(t, rig.DuckDB(t))
	run(t, u)
	u.Write("mapping.yml", "applications:\n  repository: number\n")
	for _, table := range run(t, u).Tables {
		assert.Zero(t, table.Read)
	}
	assert.Equal(t, 8, u.Count("silver.app_repo_mapping WHERE repository_id LIKE 'APM%'"))
}

func TestTwoInstancesShareADestination(t *testing.T) {
	t.Parallel()
	destination := rig.DuckDB(t)
	first, cmdb := newCMDB(t, destination)
	second, _ := newCMDB(t, destination)
	id := cmdb.Applications["Mobile App"]
	second.Sim.Update(applications, id, simulator.Row{"name": "Same id, other instance"})
	run(t, first)
	assert.Contains(t, second.Exits(1, "run").Stderr, "a `source` of its own")
	second.Settings("source: other")
	run(t, second)
	assert.Equal(t, []string{"Mobile App", "Same id, other instance"}, unquoted(column(first, fmt.Sprintf(`
		SELECT name FROM silver_servicenow.business_applications WHERE sys_id = '%s' UNION ALL
		SELECT name FROM silver_other.business_applications WHERE sys_id = '%[1]s' ORDER BY 1`, id))))
	assert.Equal(t, 8, first.Count("bronze_other.business_applications"))
	assert.Equal(t, 8, first.Count("silver.applications"))
}

func unquoted(cells []string) []string {
	for i := range cells {
		cells[i] = strings.Trim(cells[i], `"`)
	}
	return cells
}
