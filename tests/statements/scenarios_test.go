package statements_test

import (
	"context"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"nowlake/connector/commands/inspect"
	"nowlake/connector/commands/owners"
	"nowlake/connector/commands/report"
	"nowlake/connector/config"
	"nowlake/connector/erase"
	"nowlake/connector/lake/databricks"
	"nowlake/connector/pipeline"
	"nowlake/connector/servicenow"
	"nowlake/connector/simulator"
	statements "nowlake/sql"
	"nowlake/tests/rig"
	"nowlake/tests/user"
)

// with opens a pipeline under some settings for one piece of work.
func with(t *testing.T, ctx context.Context, u *user.User, engine recorder, settings string, work func(*pipeline.Pipeline) error) {
	t.Helper()
	u.Settings(settings)
	loaded, err := config.Load(filepath.Join(u.Dir, config.DefaultFile), func(name string) string { return u.Env[name] }, map[string]any{"db": u.Destination.Flags[1]})
	require.NoError(t, err)
	client, err := servicenow.New(loaded.ServiceNow, u.Server.URL, map[string]string{"USERNAME": u.Sim.Username, "PASSWORD": u.Sim.Password})
	require.NoError(t, err)
	p, err := pipeline.Open(ctx, pipeline.Options{Config: loaded, Client: client, Engine: engine, MaskKey: []byte("key")})
	require.NoError(t, err)
	require.NoError(t, work(p))
	require.NoError(t, p.Close(ctx))
}

func second[T any](_ T, err error) error { return err }

func copyOneTable(t *testing.T, ctx context.Context, into *recorded) {
	sim := simulator.New(simulator.Options{})
	sim.CreateTable(simulator.Table{Name: "u_item", Columns: []simulator.Column{{Name: "name"}, {Name: "email"}, {Name: "size", Type: "integer"}}})
	ids := []string{sim.Insert("u_item", simulator.Row{"name": "the first", "email": "ann@example.test"}), sim.Insert("u_item", simulator.Row{"name": "the second"})}
	sim.Advance(time.Hour)
	u := user.New(t, sim, rig.DuckDB(t))
	engine := recorder{u.Destination.Open(t), into, regexp.MustCompile(`.`)}
	const settings = "cmdb: false\ntables: [u_item]"
	run := func(p *pipeline.Pipeline) error { return second(p.Run(ctx, pipeline.Request{})) }
	with(t, ctx, u, engine, settings, run)
	sim.Update("u_item", ids[0], simulator.Row{"size": "3"})
	sim.AddColumn("u_item", simulator.Column{Name: "tags", Type: "glide_list"})
	with(t, ctx, u, engine, settings, run)
	sim.UpdateSilently("u_item", ids[0], simulator.Row{"size": "4"})
	with(t, ctx, u, engine, settings, func(p *pipeline.Pipeline) error { return second(p.Verify(ctx, pipeline.Request{})) })
	with(t, ctx, u, engine, settings, func(p *pipeline.Pipeline) error {
		return second(p.Erase(ctx, erase.Request{Table: "u_item", Records: ids[1:], Columns: []string{"email"}}))
	})
}

func buildTheModel(t *testing.T, ctx context.Context, into *recorded) {
	sim := simulator.New(simulator.Options{})
	sim.GenerateCMDB(simulator.CMDBOptions{Seed: 1, Applications: 8})
	u := user.New(t, sim, rig.DuckDB(t))
	engine := recorder{u.Destination.Open(t), into, regexp.MustCompile(`^(cmdb|owners|report|inspect)/|hwm`)}
	require.NoError(t, engine.Engine.Exec(ctx, "CREATE SCHEMA silver; CREATE TABLE silver.repositories AS SELECT 'example/web' AS repository_id, 'example/web' AS full_name"))
	u.Write("repositories.txt", "example/billing-engine\n")
	with(t, ctx, u, engine, "repositories: repositories.txt", func(p *pipeline.Pipeline) error {
		require.NoError(t, second(p.Run(ctx, pipeline.Request{})))
		require.NoError(t, second(inspect.ReadStatus(ctx, p.Config, engine, 0)))
		period, err := report.ParsePeriod("30d")
		require.NoError(t, err)
		require.NoError(t, second(report.Read(ctx, p.Lake, period)))
		finder := owners.Finder{Lake: p.Lake}
		require.NoError(t, finder.All(ctx, func(owners.Answer) error { return nil }))
		require.NoError(t, second(finder.Find(ctx, []string{"example/web"})))
		require.NoError(t, second(p.Erase(ctx, erase.Request{Table: "cmdb_ci_business_app", Records: sim.IDs("cmdb_ci_business_app")[:1]})))
		return second(p.Erase(ctx, erase.Request{Table: "sys_user", Columns: []string{"email"}}))
	})
}

// warehouse quotes as the Databricks engine does, in the catalog main.
type warehouse struct{ *databricks.Engine }

func (warehouse) Schema(name string) string { return "`main`." + statements.Name(name) }

// renderTheRest has the statements that no scenario on DuckDB sends, as Databricks gets them.
func renderTheRest(t *testing.T, into *recorded) {
	type data = map[string]any
	column := func(name, kind string) data { return data{"Name": name, "Type": kind, "Label": "A label"} }
	table := data{
		"Source": "servicenow", "Schema": "bronze_servicenow", "Bronze": "bronze_servicenow", "Silver": "silver_servicenow",
		"Table": "u_item", "As": "u_item", "Envelope": "u_item_envelope", "History": "u_item_history", "Columns": []data{column("size", "BIGINT")},
		"After": 1, "UpTo": 3, "AsOf": 2,
		"Versioned": true, "Built": true, "Stamp": "sys_updated_on",
		"Landed": []data{column("name", "STRING"), column("owner", "STRUCT"), column("cost", "DECIMAL"), column("sys_updated_on", "TIMESTAMP")},

		"Kind": "TABLE", "Seq": 2, "ID": "a1", "Hash": "b2", "Column": "email", "Values": []string{"ann@example.test"},
		"Mode": "LITE", "Properties": map[string]string{"key": "value"}, "Keys": []string{"key"},
	}
	table["Name"] = data{"Schema": "silver", "Table": "teams"}
	lease := data{"Schema": "bronze_servicenow", "Table": "_nowlake_lease", "Token": "token", "Holder": "process 1 on host", "Term": time.Minute, "Unsure": false}
	rendered := statements.For(warehouse{})
	for _, group := range []struct {
		data  any
		names []string
	}{
		{table, []string{
			"bundle/count", "kafka/batches", "kafka/changes", "kafka/mark", "lakeflow/create_envelope", "databricks/add_columns", "databricks/comment_columns",
			"cmdb/add_source_records", "erase/drop", "erase/has_hash", "erase/holders",
			"databricks/properties", "databricks/purge_files", "databricks/purge_rows", "databricks/set_properties", "databricks/unset_properties",
		}},
		{data{"Schema": "silver", "Table": "teams", "Columns": []string{"name"}, "Pattern": "ann", "Limit": 100}, []string{"erase/search"}},
		{data{
			"Schema": "silver_servicenow", "History": "application_owner_history", "Column": "owner_id", "Like": "%@%",
			"From": []data{{"As": "business_applications", "Columns": []string{"owned_by"}}},
		}, []string{"cmdb/forget_values"}},
		{[]data{table}, []string{"lakeflow/compare"}},
		{lease, []string{"databricks/lease_create", "databricks/lease_read", "databricks/lease_release", "databricks/lease_renew", "databricks/lease_take"}},
		{"silver", []string{"databricks/tables", "duckdb/tables"}},
		{"nowlake.duckdb", []string{"duckdb/attach", "duckdb/copy_file", "duckdb/macros", "duckdb/session", "demo/gaps", "demo/mark", "demo/owners"}},
	} {
		for _, name := range group.names {
			text, err := rendered.Render(name, group.data)
			require.NoError(t, err)
			into.add(name, text)
		}
	}
}
