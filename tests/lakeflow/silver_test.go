package lakeflow

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/lake"
	"nowlake/connector/simulator"
	"nowlake/connector/support/render"
	"nowlake/tests/bundle"
	"nowlake/tests/rig"
	"nowlake/tests/user"
)

const applications = "cmdb_ci_business_app"

// deltaTypes is Databricks' table of the types that it lands. Any other is a string.
var deltaTypes = map[string]string{
	"boolean": "BOOLEAN", "integer": "INT", "longint": "BIGINT", "float": "FLOAT", "decimal": "DECIMAL(38,18)",
	"glide_date": "DATE", "glide_date_time": "TIMESTAMP",
}

// warehouse plays the pipeline, and reads the results.
type warehouse struct {
	t      *testing.T
	engine lake.Engine
	sim    *simulator.Instance
}

func (w warehouse) exec(statement string) {
	w.t.Helper()
	require.NoError(w.t, w.engine.Exec(w.t.Context(), statement))
}

func (w warehouse) rows(statement string) (rows []map[string]any) {
	w.t.Helper()
	var text bytes.Buffer
	require.NoError(w.t, w.engine.Query(w.t.Context(), statement, func(result *sql.Rows) error { return render.Result(&text, render.JSON, result) }))
	decoder := json.NewDecoder(&text)
	decoder.UseNumber()
	require.NoError(w.t, decoder.Decode(&rows))
	return rows
}

// landed selects every column of a table as Lakeflow types it, passwords too.
func (w warehouse) landed(table string) string {
	types := map[string]string{}
	for _, entry := range w.sim.Visible("sys_dictionary", "nameINcmdb,cmdb_ci,"+table) {
		types[entry["element"]] = entry["internal_type"]
	}
	rows := w.sim.Visible(table, "")
	var columns []string
	for _, name := range slices.Sorted(maps.Keys(rows[0])) {
		value := fmt.Sprintf("nullif(r['%s'], '')", name)
		if types[name] == "reference" {
			value = fmt.Sprintf("if(%s IS NULL, NULL, named_struct('link', 'https://example.com/' || %[1]s, 'value', %[1]s))", value)
		} else if delta := deltaTypes[types[name]]; delta != "" {
			value = fmt.Sprintf("cast(%s AS %s)", value, delta)
		}
		columns = append(columns, value+" AS "+name)
	}
	text, err := json.Marshal(rows)
	require.NoError(w.t, err)
	return fmt.Sprintf("SELECT %s FROM (SELECT explode(from_json(%s, 'array<map<string,string>>')) AS r)", strings.Join(columns, ", "), w.engine.Literal(string(text)))
}

// land uses Parquet, which is read like Delta and is far quicker to make.
func (w warehouse) land(as, query string) {
	w.exec("DROP TABLE IF EXISTS bronze_servicenow." + as)
	w.exec("CREATE TABLE bronze_servicenow." + as + " USING parquet AS " + query)
}

// One story, since each build on Spark takes long.
func TestLakeflowGivesTheSilverOfDirectMode(t *testing.T) {
	d := rig.Databricks(t)
	u, shipped := newUser(t, d)
	sim, w := u.Sim, warehouse{t, d.Open(t), u.Sim}
	ids := sim.IDs(applications)
	for name, kind := range map[string]string{
		"u_cost": "decimal", "u_ratio": "float", "u_big": "longint", "u_live": "boolean", "u_day": "glide_date",
		"u_span": "glide_duration", "u_hour": "glide_time", "u_watchers": "glide_list", "u_token": "password2",
	} {
		sim.AddColumn(applications, simulator.Column{Name: name, Type: kind})
	}
	sim.Update(applications, ids[1], simulator.Row{
		"u_cost": "1200.5", "u_ratio": "0.1", "u_big": "9007199254740993", "u_live": "true", "u_day": "2026-02-28", "u_span": "1970-01-02 03:00:00",
		"u_hour": "1970-01-01 08:30:00", "u_watchers": "a,b", "u_token": "hush", "correlation_id": "hush", "short_description": "\"it's\" \\ ${x}\n雪",
	})
	sim.Update(applications, ids[2], simulator.Row{"u_cost": "100", "u_live": "false"})
	sim.Update(applications, ids[3], simulator.Row{"u_cost": "0"})
	sim.Update("sys_user", sim.IDs("sys_user")[0], simulator.Row{"phone": "hush", "user_password": "hush"})

	direct := user.New(t, sim, rig.DuckDB(t))
	for _, either := range []*user.User{u, direct} {
		either.Write("repos.csv", "full_name,application\nexample/billing-rating\nexample/listed,HR Onboarding\n")
		either.Settings("repositories: repos.csv\ntables: [{name: cmdb_ci_business_app, exclude: [correlation_id]}]")
		either.Write("mapping.yml", "default_organization: example")
	}
	withPlugins := strings.NewReplacer("# - table:", "- table:", "#     ", "    ").Replace(shipped)
	u.Write("resources/pipeline.yml", strings.Replace(withPlugins, "destination_table: business_applications",
		"destination_table: business_applications\n                  table_configuration: {exclude_columns: [correlation_id, u_token]}", 1))
	job := bundle.Load(t, "dev_lakeflow", u.Dir).Jobs["servicenow_ingest"]
	task := func(status int, key string, parameters map[string]string) user.Result {
		t.Helper()
		return u.Exits(status, bundle.Arguments(t, job, key, 1, parameters)...)
	}
	began := time.Now().Truncate(time.Second)
	same := func(tables ...string) {
		t.Helper()
		direct.OK("run")
		for _, table := range tables {
			query := "SELECT * FROM " + table + " ORDER BY 1, 2, 3"
			if strings.HasSuffix(table, "_gaps") {
				query += ", 5"
			}
			want := direct.Rows(query)
			require.NotEmpty(t, want, table)
			got := w.rows(query)
			for _, row := range slices.Concat(want, got) {
				// The file has no times, so its link is dated by the run that first read it.
				if at, dated := row["linked_at"].(string); dated && row["link_source"] == "repository_list" {
					linked, err := time.Parse(time.RFC3339, at)
					require.NoError(t, err)
					assert.WithinRange(t, linked, began, time.Now())
					delete(row, "linked_at")
				}
			}
			assert.Equal(t, want, got, table)
		}
	}
	shared := []string{"silver.applications", "silver.teams", "silver.app_repo_mapping", "silver_servicenow.business_applications"}

	// An empty catalog: validating wants the connection, and makes the pipeline's schema.
	assert.Contains(t, task(2, "validate", nil).Stderr, "connection_name: the workspace has no connection servicenow; create it with")
	d.Workspace.AddConnection("servicenow", "SERVICENOW")
	task(0, "validate", nil)

	w.land("business_applications", "SELECT 'a' AS sys_id, 1 AS _seq")
	assert.Contains(t, task(1, "validate", nil).Stderr, "direct mode has tables in bronze_servicenow (business_applications), and a source has one mode")

	// The tables land with more columns than the pipeline asks for, and one as SCD type 2.
	w.land("business_applications", w.landed(applications))
	w.land("app_cis", w.landed("cmdb_rel_ci"))
	w.land("cmdb_ci_appl", w.landed("cmdb_ci_appl"))
	for _, table := range []string{"sys_user", "cmdb_rel_type", "cmdb_ci_service", "cmdb_ci_sdlc_component", "sn_devops_app", "sn_devops_repository", "sys_choice"} {
		w.land(table, w.landed(table))
	}
	w.land("sys_user_group", "SELECT * FROM ("+w.landed("sys_user_group")+") CROSS JOIN VALUES (NULL), (current_timestamp()) AS versions(__END_AT)")
	assert.Contains(t, task(0, "sync", nil).Stdout, "reload with hwm_reset: correlation_id, u_token")
	same(append(shared, "silver_servicenow.sys_user", "silver_servicenow.app_cis", "silver_servicenow.repository_owners", "silver_servicenow.ownership_gaps")...)
	envelopes := w.rows("SELECT * FROM bronze_servicenow.business_applications_envelope UNION ALL SELECT * FROM bronze_servicenow.sys_user_envelope")
	assert.NotContains(t, fmt.Sprint(envelopes), "hush")
	assert.ElementsMatch(t, slices.Collect(maps.Keys(direct.Rows("SELECT * FROM bronze_servicenow.sys_user_envelope")[0])), slices.Collect(maps.Keys(envelopes[0])))

	// Rows that vanish wholesale are kept until that is accepted.
	linked := direct.Rows("SELECT min(application_id) AS id FROM silver.app_repo_mapping")[0]["id"].(string)
	sim.Delete(applications, linked)
	sim.Update(applications, sim.IDs(applications)[0], simulator.Row{"name": "Renamed"})
	w.land("business_applications", w.landed(applications))
	w.land("cmdb_ci_appl", w.landed("cmdb_ci_appl")+" WHERE false")
	written := len(d.Workspace.Statements())
	assert.Contains(t, task(1, "sync", nil).Stderr, "rows have vanished from Bronze")
	assert.NotContains(t, strings.Join(d.Workspace.Statements()[written:], "\n"), "CREATE OR REPLACE")

	sim.FilterRows("cmdb_ci_appl", nil)
	direct.OK("run", "--accept-loss", "cmdb_ci_appl")
	assert.Regexp(t, `business_applications +7 +0 +1 +1 `, task(0, "sync", map[string]string{"accept_loss": "CMDB_CI_APPL"}).Stdout)
	same(shared...)
	second := strings.Join(d.Workspace.Statements()[written:], "\n")
	assert.NotContains(t, second, "CREATE OR REPLACE VIEW", "replacing a view takes its grants away")
	assert.Equal(t, 2, len(regexp.MustCompile("CREATE OR REPLACE TABLE \\S+`[^n]\\w+`\\s").FindAllString(second, -1)), "only tables that changed are written")

	assert.Contains(t, u.Exits(1, "run").Stderr, "a source has one mode. Use --mode lakeflow; or to switch")
}
