package inspect_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"nowlake/connector/commands/discover"
	"nowlake/connector/schema"
	"nowlake/connector/simulator"
	"nowlake/tests/user"
)

func TestTablesListsAndCounts(t *testing.T) {
	u := userWithNoFlags(t)
	u.Sim.Forbid("cmdb_ci_server")
	assert.Equal(t, `table,label,parent,rows
cmdb_ci_sdlc_component,SDLC Component,cmdb_ci,2
cmdb_ci_server,Server,cmdb_ci,closed
cmdb_ci_service,Service,cmdb_ci,4
cmdb_ci_service_auto,Application Service,cmdb_ci_service,4
cmdb_ci_service_discovered,Mapped Application Service,cmdb_ci_service_auto,0
`, u.OK("tables", " CMDB_CI_s* ", "--format", "csv"))
	assert.Regexp(t, `cmdb_ci_business_app +Business Application +cmdb_ci +8\n$`, u.OK("tables", "Business App"))
	assert.Contains(t, u.Exits(1, "tables", "incidnet").Stderr, "did you mean incident?")
	assert.Contains(t, u.Exits(1, "tables", "x_*").Stderr, "no table matches")
	assert.Empty(t, files(t, u.Dir))
}

func TestTablesCountsALongListOnlyIfAsked(t *testing.T) {
	u := userWithNoFlags(t)
	for i := range 200 {
		u.Sim.CreateTable(simulator.Table{Name: fmt.Sprint("u_many_", i)})
	}
	result := u.Exits(0, "tables", "--format", "json")
	assert.Len(t, decode[[]discover.Table](t, result.Stdout), len(u.Sim.IDs("sys_db_object")))
	assert.Contains(t, result.Stderr, "--count")
	assert.Equal(t, 1, u.Sim.Counters().Requests)

	for _, table := range decode[[]discover.Table](t, u.OK("tables", "--count", "--format", "json")) {
		assert.Equal(t, new(len(u.Sim.IDs(table.Name))), table.Rows, table.Name)
	}
}

func describe(t *testing.T, u *user.User, table string) (discover.Description, map[string]discover.Column) {
	t.Helper()
	description := decode[discover.Description](t, u.OK("tables", table, "--format", "json"))
	columns := map[string]discover.Column{}
	for _, column := range description.Columns {
		columns[column.Name] = column
	}
	return description, columns
}

func TestTablesDescribesOne(t *testing.T) {
	u := userWithNoFlags(t)
	for _, choice := range []simulator.Row{
		{"value": "2", "label": "Hoch", "language": "de", "sequence": "1"}, {"value": "2", "label": "High", "language": "en", "sequence": "10"},
		{"value": "1", "label": "Top", "language": "en", "sequence": "9"}, {"value": "9", "label": "Old", "language": "en", "inactive": "true"},
	} {
		choice["name"], choice["element"] = "incident", "priority"
		u.Sim.Insert("sys_choice", choice)
	}
	description, columns := describe(t, u, "Incident")
	assert.Equal(t, []string{"task"}, description.Ancestors)
	assert.Equal(t, new(len(u.Sim.IDs("incident"))), description.Rows)
	assert.Equal(t, discover.Column{Name: "caller_id", Label: "Caller", Type: "reference", SQLType: "STRING", Reference: "sys_user"}, columns["caller_id"])
	assert.Equal(t, discover.Column{Name: "opened_at", Label: "Opened", Type: "glide_date_time", SQLType: "TIMESTAMP", InheritedFrom: "task"}, columns["opened_at"])
	assert.Equal(t, []schema.Choice{{Value: "1", Label: "Top"}, {Value: "2", Label: "High"}}, columns["priority"].Choices)
	assert.Contains(t, u.OK("tables", "incident"), "state: 1 = New; 2 = In Progress")
	assert.Regexp(t, `user_password .* never copied`, u.OK("tables", "sys_user"))

	u.Sim.Forbid("incident")
	u.Sim.Forbid("sys_choice")
	description, columns = describe(t, u, "incident")
	assert.Nil(t, description.Rows)
	assert.Len(t, description.Notes, 2)
	assert.Equal(t, "sys_user", columns["caller_id"].Reference)
}

func TestTablesWithoutTheDictionary(t *testing.T) {
	u := userWithNoFlags(t)
	u.Sim.Forbid("sys_db_object")
	u.Sim.Forbid("sys_dictionary")
	description, columns := describe(t, u, "incident")
	assert.Len(t, columns, len(u.Sim.Visible("incident", "")[0]))
	assert.Contains(t, description.Notes[0], "personalize_read_dictionary")
	assert.Contains(t, u.OK("tables", "cmdb_ci_business_app,task", "--format", "csv"), "cmdb_ci_business_app,,,8\n")
	assert.Contains(t, u.Exits(1, "tables").Stderr, "name the tables")
	assert.Contains(t, u.Exits(1, "tables", "incidnet").Stderr, "no such table")
	assert.Contains(t, u.Exits(1, "diagram").Stderr, "personalize_read_dictionary")
}
