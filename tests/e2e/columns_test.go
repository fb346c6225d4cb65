package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/simulator"
	"nowlake/tests/rig"
	"nowlake/tests/user"
)

type row = map[string]any

func TestEveryTypeOnEachEngine(t *testing.T) {
	t.Parallel()
	types := []struct {
		name, dictionary, served string
		typed                    any
		unfit                    string
	}{
		{"select", "string", " padded ", " padded ", ""},
		{"order", "integer", "-7", json.Number("-7"), "1.5"},
		{"u_long", "longint", "9007199254740993", json.Number("9007199254740993"), "9223372036854775808"},
		{"u_flag", "boolean", "true", true, " true"},
		{"u_decimal", "decimal", "-1234567890123456789.56", json.Number("-1234567890123456789.56"), "1_000"},
		{"u_price", "currency", "0.0000001", json.Number("0.0000001"), "0.00000000001"},
		{"u_float", "float", "0.25", json.Number("0.25"), "NaN"},
		{"u_date", "glide_date", "2024-02-29", "2024-02-29", "2023-02-29"},
		{"u_moment", "glide_date_time", "2024-02-29 23:59:59", "2024-02-29T23:59:59Z", "2024-02-29 23:59:59+02:00"},
		{"u_time", "glide_time", "1970-01-01 12:34:56", "12:34:56", "noon"},
		{"u_duration", "glide_duration", "1971-01-03 04:00:05", json.Number("31723205"), "2 days"},
		{"u_list", "glide_list", "a,b", []any{"a", "b"}, ""},
	}
	rig.EachEngine(t, func(t *testing.T, destination rig.Destination) {
		sim := simulator.New(simulator.Options{FrozenAt: noon})
		table := simulator.Table{Name: "u_typed", Columns: []simulator.Column{{Name: "u_key", Type: "password2"}, {Name: "valid_to"}}}
		fitting, unfit := simulator.Row{"sys_id": "1", "u_key": "hunter2"}, simulator.Row{"sys_id": "2"}
		want, unfitColumns := row{}, map[string]int{}
		for _, c := range types {
			table.Columns = append(table.Columns, simulator.Column{Name: c.name, Type: c.dictionary, Label: "It's " + c.name})
			if fitting[c.name], unfit[c.name], want[c.name] = c.served, c.unfit, c.typed; c.unfit != "" {
				unfitColumns[c.name] = 1
			}
		}
		sim.CreateTable(table)
		sim.Insert("u_typed", fitting)
		sim.Insert("u_typed", unfit)
		sim.GenerateTable(simulator.WideTable{Name: "u_wide", Rows: 20, Columns: 400})
		sim.Advance(time.Hour)
		u := user.New(t, sim, destination)
		u.Settings("cmdb: false\ntables: u_typed, u_wide")

		assert.Equal(t, unfitColumns, run(t, u).Tables[0].Unfit)
		rows := u.Rows("SELECT * FROM " + in(u, "silver_servicenow.u_typed") + " ORDER BY sys_id")
		assert.Subset(t, rows[0], want)
		assert.NotContains(t, rows[0], "u_key")
		for name := range want {
			assert.Nil(t, rows[1][name], name)
		}
		bronze := u.OK("sql", "SELECT _raw_payload FROM "+in(u, "bronze_servicenow.u_typed"))
		assert.Contains(t, bronze, "9223372036854775808")
		assert.NotContains(t, bronze, "hunter2")
		describe := map[string]string{"duckdb": "SELECT comment FROM duckdb_columns()", "databricks": "DESCRIBE " + in(u, "silver_servicenow.u_typed")}
		assert.Contains(t, u.OK("sql", describe[destination.Name]), "It's u_float")

		sim.Update("u_typed", "1", simulator.Row{"order": "8"})
		sim.Update("u_wide", sim.IDs("u_wide")[0], simulator.Row{"u_name_1": "edited"})
		sim.Advance(time.Hour)
		sim.Delete("u_typed", "2")
		sim.Advance(time.Hour)
		assert.Empty(t, run(t, u).Tables[0].Unfit)
		assert.Len(t, u.Rows("SELECT * FROM " + in(u, "silver_servicenow.u_wide") + " WHERE u_name_1 = 'edited'")[0], 400+1)
		assert.Equal(t, []string{
			"1,-7,2026-07-01T12:00:00Z,2026-07-01T14:00:00Z", "1,8,2026-07-01T14:00:00Z,", "2,,2026-07-01T12:00:00Z,2026-07-01T15:00:00Z",
		}, column(u, "SELECT sys_id, `order`, valid_from, valid_to FROM "+in(u, "silver_servicenow.u_typed_history")+" ORDER BY 1, 3"))
		u.OK("verify", "--tables", "u_typed")
	})
}

func TestColumnsComeAndGo(t *testing.T) {
	u := oneTable(t, simulator.Options{FrozenAt: noon}, 300, "")
	ids := u.Sim.IDs("u_wide")
	run(t, u)

	// A script fills a new column in one row, leaving no stamp.
	u.Sim.AddColumn("u_wide", simulator.Column{Name: "u_new"})
	u.Sim.UpdateSilently("u_wide", ids[7], simulator.Row{"u_new": "42"})
	assert.Equal(t, 1, run(t, u).Tables[0].Read)
	const query = "SELECT u_new FROM silver_servicenow.u_wide WHERE u_new IS NOT NULL"
	assert.Equal(t, []row{{"u_new": "42"}}, u.Rows(query))

	u.Sim.RetypeColumn("u_wide", simulator.Column{Name: "u_new", Type: "integer"})
	assert.Zero(t, run(t, u).Tables[0].Read)
	assert.Equal(t, []row{{"u_new": json.Number("42")}}, u.Rows(query))

	u.Sim.DropColumn("u_wide", "u_new")
	assert.Equal(t, 1, run(t, u).Tables[0].Updated)
	u.Exits(1, "sql", query)
	u.OK("verify")
}

func TestChosenColumns(t *testing.T) {
	t.Parallel()
	u, cmdb := newCMDB(t, rig.DuckDB(t))
	settings := func(entry string) {
		u.Settings("cmdb: false\ntables: [{name: " + applications + ", as: apps, " + entry + "}]")
	}
	const query = "SELECT * EXCEPT (sys_id, sys_created_on, sys_updated_on, sys_mod_count, _unfit) FROM silver_servicenow.apps WHERE name = 'Billing Engine'"

	settings("columns: [name, ownd_by]")
	assert.Contains(t, u.Exits(1, "run").Stderr, "did you mean owned_by?")
	settings("columns: [name, owned_by.user_password]")
	run(t, u)
	assert.Equal(t, []row{{"name": "Billing Engine"}}, u.Rows(query))

	settings("columns: [name, owned_by.email, owned_by.active, managed_by_group, operational_status], display_values: true")
	run(t, u)
	want := row{
		"name": "Billing Engine", "owned_by.email": "owner03@example.com", "owned_by.active": true,
		"managed_by_group": cmdb.Groups["Payments"], "managed_by_group_display": "Payments",
		"operational_status": json.Number("1"), "operational_status_display": "Operational",
	}
	assert.Equal(t, []row{want}, u.Rows(query))

	// Neither change stamps the application.
	u.Sim.Update("sys_user_group", cmdb.Groups["Payments"], simulator.Row{"name": "Treasury"})
	u.Sim.Update("sys_user", u.Sim.Get(applications, cmdb.Applications["Billing Engine"])["owned_by"], simulator.Row{"email": "new@example.com"})
	assert.Equal(t, 1, run(t, u).Tables[0].Read)
	want["managed_by_group_display"], want["owned_by.email"] = "Treasury", "new@example.com"
	assert.Equal(t, []row{want}, u.Rows(query))

	settings("columns: [name, managed_by_group]")
	run(t, u)
	assert.Equal(t, []row{{"name": "Billing Engine", "managed_by_group": cmdb.Groups["Payments"]}}, u.Rows(query))
}

func TestWhatIsExcludedOrMaskedIsNeverStored(t *testing.T) {
	for _, dictionary := range []bool{true, false} {
		t.Run(fmt.Sprint("dictionary ", dictionary), func(t *testing.T) {
			t.Parallel()
			sim := simulator.New(simulator.Options{})
			sim.CreateTable(simulator.Table{Name: "u_contact", Columns: []simulator.Column{{Name: "u_mail"}, {Name: "u_user", Reference: "sys_user"}}})
			id := sim.Insert("sys_user", simulator.Row{"name": "private name", "email": "private@example.com", "user_password": "private password"})
			sim.Insert("u_contact", simulator.Row{"u_mail": "private@example.com", "u_user": id})
			if !dictionary {
				sim.Forbid("sys_dictionary")
			}
			u := user.New(t, sim, rig.DuckDB(t))
			u.Settings(`{cmdb: false, tables: [{name: sys_user, exclude: naem}]}`)
			assert.Contains(t, u.Exits(1, "run").Stderr, "did you mean name?")
			u.Settings(`{cmdb: false, tables: [{name: sys_user, exclude: name, mask: email}, {name: u_contact, mask: "u_mail, u_user", display_values: true}]}`)
			assert.Contains(t, u.Exits(2, "run").Stderr, "SERVICENOW_MASK_KEY")
			u.Env["SERVICENOW_MASK_KEY"] = "a long random key"
			run(t, u)
			assert.Equal(t, 1, u.Count("silver_servicenow.sys_user JOIN silver_servicenow.u_contact ON email = u_mail"))
			assert.NotContains(t, u.OK("sql", "FROM bronze_servicenow.sys_user UNION ALL FROM bronze_servicenow.u_contact"), "private")
			requireNotInFile(t, u, "private")
		})
	}
}

func requireNotInFile(t *testing.T, u *user.User, text string) {
	t.Helper()
	file, err := os.ReadFile(u.Destination.Flags[1])
	require.NoError(t, err)
	require.False(t, bytes.Contains(file, []byte(text)), "the database file holds %q", text)
}
