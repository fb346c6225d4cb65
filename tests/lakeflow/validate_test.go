// Package lakeflow tests Lakeflow mode through the binary. No real pipeline runs:
// Bronze is filled here, in the shape that Databricks documents.
package lakeflow

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/simulator"
	"nowlake/tests/rig"
	"nowlake/tests/rig/workspace"
	"nowlake/tests/user"
)

var validate = []string{"run", "--mode", "lakeflow"}

// newUser has the bundle's own pipeline.yml.
func newUser(t *testing.T, d rig.Destination) (u *user.User, shipped string) {
	sim := simulator.New(simulator.Options{})
	sim.GenerateCMDB(simulator.CMDBOptions{Seed: 1, Applications: 8, Customised: true})
	u = user.New(t, sim, d)
	text, err := os.ReadFile(filepath.Join(user.Root(), "resources", "pipeline.yml"))
	require.NoError(t, err)
	require.NoError(t, os.Mkdir(filepath.Join(u.Dir, "resources"), 0o750))
	u.Write("resources/pipeline.yml", string(text))
	return u, string(text)
}

func TestTheBundlesPipelineFitsTheDefaultsAndNothingIsIngested(t *testing.T) {
	u, _ := newUser(t, rig.Destination{})
	output := u.OK(validate...)
	assert.Contains(t, output, "business_applications, app_cis, cmdb_ci_appl, sys_user_group, sys_user")
	assert.Contains(t, output, "Not checked: the connection servicenow")
	assert.NoFileExists(t, filepath.Join(u.Dir, "nowlake.duckdb"))
	assert.NotContains(t, u.Sim.Counters().Tables, "sys_user")
	assert.Contains(t, u.OK(append(validate, "--format", "json")...), `"workspace_checked": false`)
}

func TestFaultsNameFileKeyAndCure(t *testing.T) {
	const at = "resources/pipeline.yml: targets.dev_lakeflow.resources.pipelines.servicenow_pipeline"
	const users = "include_columns: [sys_id, sys_created_on, sys_updated_on, sys_mod_count, user_name, name, first_name, last_name, email, active]"
	u, shipped := newUser(t, rig.Destination{})
	for _, test := range []struct{ old, new, settings, want string }{
		{"ingestion_definition:", "ingestion:", "", at + ": there is no ingestion_definition; add one"},
		{"connection_name: ${var.connection}", "", "", at + `.ingestion_definition.connection_name: is ""; write`},
		{"${var.connection}", "${var.mine}", "", `connection_name: is "${var.mine}"`},
		{"source_table: cmdb_rel_ci", "source_table: cmdb_rel_cis", "", "objects[1].table.source_table: is \"cmdb_rel_cis\", which is not among the settings' `tables`: add it there, or remove it here; did you mean cmdb_rel_ci?"},
		{"source_table: cmdb_ci_appl", "source_table: sys_user_group", "", "objects[3].table: lists sys_user_group a second time"},
		{"source_table: cmdb_ci_appl", "source_table: sys_user_group", "", "objects: lacks cmdb_ci_appl; add `- table:"},
		{"", "", "tables: [incident]", "objects: lacks incident"},
		{"- table:", "- schema:", "", "objects[0].table: is missing; list tables one by one"},
		{"destination_table: app_cis", "", "", `objects[1].table.destination_table: is "cmdb_rel_ci", but the settings store cmdb_rel_ci as app_cis`},
		{"destination_catalog: ${var.catalog}", "", "", `objects[0].table.destination_catalog: is ""`},
		{"", "", "source: itsm", `objects[4].table.destination_schema: is "bronze_servicenow", but the source itsm is read from bronze_itsm`},
		{users, "scd_type: APPEND_ONLY", "", "scd_type: is APPEND_ONLY"},
		{users, "", "", "include_columns: is missing, but the settings store only some columns of sys_user; write [sys_id, "},
		{"email, active]", "email, active, phone]", "", "include_columns: would land columns of sys_user that are passwords or that the settings leave out (phone); take them out"},
		{"email, active]", "active]", "", "include_columns: leaves out columns of sys_user that the settings store (email); add them"},
		{users, "", "tables: [{name: sys_user, columns: []}]", "exclude_columns: would land columns of sys_user that are passwords or that the settings leave out (user_password); add them"},
		{"", "", "tables: [{name: sys_user_group, exclude: [email]}]", "objects[3].table.table_configuration.exclude_columns: would land columns of sys_user_group"},
		{"", "", "tables: [{name: sys_user_group, exclude: [emial]}]", "exclude names emial, which it does not have; did you mean email?"},
		{"objects:", "objects: 3\n            others:", "", "resources/pipeline.yml: "},
		{"  dev_lakeflow:", "\tdev_lakeflow:", "", "resources/pipeline.yml must be YAML"},
	} {
		u.Write("resources/pipeline.yml", strings.Replace(shipped, test.old, test.new, 1))
		u.Settings(test.settings)
		assert.Equal(t, 1, strings.Count(u.Exits(2, validate...).Stderr, test.want), "%s\n%s", test.want, u.Exits(2, validate...).Stderr)
	}
	assert.Contains(t, u.Exits(2, append(validate, "--pipeline", "other.yml")...).Stderr, "other.yml is not there")
	assert.Contains(t, u.Exits(2, append(validate, "--full")...).Stderr, "--full goes with --mode direct")
}

func TestAPipelineOutsideTargetsMayLackWhatTheAccountCannotRead(t *testing.T) {
	u, _ := newUser(t, rig.Destination{})
	u.Write("resources/pipeline.yml", `resources: {pipelines: {mine: {ingestion_definition: {connection_name: own, objects: [{table:
  {source_table: cmdb_ci_business_app, destination_catalog: main, destination_schema: bronze_servicenow, destination_table: Business_Applications}}]}}}}`)
	for _, table := range []string{"cmdb_rel_ci", "cmdb_ci_appl", "sys_user_group", "sys_user"} {
		u.Sim.Forbid(table)
	}
	assert.Contains(t, u.OK(validate...), "Note: cmdb_rel_ci is skipped")

	u.Sim.Forbid("sys_dictionary")
	assert.Contains(t, u.Exits(1, validate...).Stderr, "grant read on sys_db_object and sys_dictionary")
	u.Env["SERVICENOW_PASSWORD"] = "wrong"
	assert.Contains(t, u.Start(validate...).Wait().Stderr, "refused to sign in")
}

func TestSettingsThatLakeflowCannotHonourAreRefused(t *testing.T) {
	u, _ := newUser(t, rig.Destination{})
	u.Settings(`servicenow: {timezone: Europe/Berlin}
kafka: {brokers: ["127.0.0.1:1"]}
tables:
  - {name: incident, query: active=true, mode: snapshot, start: 2026-01-01, mask: [description], display_values: true}
  - {name: task, columns: [assigned_to.email], marker: opened_at, incremental_query: active=true}
  - u_*`)
	refused := u.Exits(2, validate...).Stderr
	for _, setting := range []string{"timezone", "kafka.brokers", ": query", "mode snapshot", "start", "mask", "display_values", "a dot-walked column", "marker", "incremental_query", "a pattern"} {
		assert.Contains(t, refused, setting+" needs direct mode; ")
	}
	assert.Zero(t, u.Sim.Counters().Requests)
}

func TestConnect(t *testing.T) {
	w := workspace.New(t)
	u, _ := newUser(t, rig.Destination{Env: w.Env(), Flags: []string{"--catalog", workspace.Catalog, "--warehouse-id", workspace.WarehouseID}})
	u.Env["SERVICENOW_PASSWORD"] = `a "quoted\ password`
	assert.Contains(t, u.Exits(2, "lakeflow", "connect").Stderr, "SERVICENOW_CLIENT_ID is not set")

	w.PutSecret("mvp-connectors", "servicenow_client_id", "id")
	w.PutSecret("mvp-connectors", "servicenow_client_secret", "secret")
	assert.Equal(t, "OK: connection servicenow created\n", u.OK("lakeflow", "connect"))
	want := map[string]any{
		"instance_url": strings.TrimPrefix(u.Server.URL, "http://"), "oauth_scope": "useraccount",
		"client_id": "id", "client_secret": "secret", "user": u.Sim.Username, "password": u.Env["SERVICENOW_PASSWORD"],
	}
	assert.Equal(t, map[string]any{"name": "servicenow", "connection_type": "SERVICENOW", "options": want}, w.Connection("servicenow"))

	u.Env["SERVICENOW_PASSWORD"] = "new"
	assert.Contains(t, u.OK("lakeflow", "connect"), "left as it was")
	assert.Equal(t, want, w.Connection("servicenow")["options"])
	u.OK("lakeflow", "connect", "--update")
	want["password"] = "new"
	assert.Equal(t, want, w.Connection("servicenow")["options"])

	w.AddConnection("sales", "SALESFORCE")
	assert.Contains(t, u.Exits(1, "lakeflow", "connect", "--connection", "sales", "--update").Stderr, "is to SALESFORCE")
	assert.Contains(t, u.Exits(2, "lakeflow", "connect", "--connection", "../catalogs/main").Stderr, "is no connection's name")
	assert.Empty(t, w.Statements())
}
