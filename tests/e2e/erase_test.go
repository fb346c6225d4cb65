package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"nowlake/connector/simulator"
	"nowlake/tests/rig"
	"nowlake/tests/user"
)

func TestEraseOnEachEngine(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, destination rig.Destination) {
		sim := simulator.New(simulator.Options{FrozenAt: noon})
		sim.CreateTable(simulator.Table{Name: "u_note", Columns: []simulator.Column{{Name: "u_title"}, {Name: "u_text"}}})
		sim.Insert("u_note", simulator.Row{"sys_id": "a", "u_title": "private title", "u_text": "private one"})
		sim.Insert("u_note", simulator.Row{"sys_id": "b", "u_title": "kept", "u_text": "private two " + simulator.LoneSurrogate})
		u := user.New(t, sim, destination)
		u.Settings("{cmdb: false, tables: u_note}")
		run(t, u)

		assert.Contains(t, u.OK("erase", "u_note", "--record", "A, ", "--column", "U_Text"), "u_note: erased 1 record, and the plain text of u_text in 1 stored version.\n")
		sim.Update("u_note", "a", simulator.Row{"u_title": "private again"})
		report := run(t, u, "--full").Tables[0]
		assert.False(t, report.Changed(), "neither comes back, and the rewritten row is known for the same")
		assert.Equal(t, []string{"a,erased,false", "b,,false"}, column(u,
			"SELECT sys_id, _reason, coalesce(contains(_raw_payload, 'private'), false) FROM "+in(u, "bronze_servicenow.u_note")+" ORDER BY 1"))
		if destination.Workspace == nil {
			u.Write("marker.yml", "{cmdb: false, tables: [{name: u_note, marker: u_text}]}")
			assert.Contains(t, u.Exits(1, "run", "--config", "marker.yml").Stderr, "has been erased")
		}
		history := u.Rows("SELECT * FROM " + in(u, "silver_servicenow.u_note_history"))
		assert.Len(t, history, 1)
		assert.NotContains(t, history[0], "u_text")
		if destination.Workspace == nil {
			requireNotInFile(t, u, "private")
		} else {
			u.Exits(1, "sql", "SELECT _raw_payload FROM "+in(u, "bronze_servicenow.u_note")+" VERSION AS OF 1")
		}
	})
}

func TestEraseReachesTheModel(t *testing.T) {
	t.Parallel()
	u, cmdb := newCMDB(t, rig.DuckDB(t))
	addRepositories(u, cmdb)
	id := cmdb.Applications["Payments Gateway"]
	run(t, u)
	u.Sim.Update(applications, cmdb.Applications["Legacy CRM"], simulator.Row{"u_repository_id": ""})
	run(t, u)

	assert.Contains(t, u.Exits(2, "erase", "sys_user", "--column", "emial").Stderr, "did you mean email?")
	u.OK("erase", "sys_user", "--column", "email")
	assert.Zero(t, u.Count("silver.applications WHERE owner_email IS NOT NULL"))
	u.OK("erase", applications, "--record", id)
	assert.Zero(t, u.Count("silver_servicenow.app_repo_mapping_history WHERE application_id = '"+id+"'"))
	assert.Equal(t, 1, u.Count("silver_servicenow.app_repo_mapping_history WHERE valid_to IS NOT NULL"), "other history stays")
	requireNotInFile(t, u, "Takes card and bank payments")
	requireNotInFile(t, u, "owner03@example.com")

	assert.Equal(t, 7, run(t, u).Model.Applications)
	u.OK("verify")
	assert.Contains(t, u.OK("sql", "SELECT comment FROM duckdb_columns()"), "Description")
}
