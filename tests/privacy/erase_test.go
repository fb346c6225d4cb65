package privacy

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/erase"
	"nowlake/connector/simulator"
	"nowlake/tests/rig"
)

func TestAnErasureHoldsUnderAnyName(t *testing.T) {
	w := local(t)
	w.run("")
	w.run("tables: [{name: sys_user, as: people}]")
	assert.Regexp(t, "people: erased 1 record.\n(?s:.*)sys_user: erased 1 record", w.OK("erase", "people", "--record", first))
	w.gone("Firstly")

	for _, settings := range []string{"tables: [{name: sys_user, as: staff, columns: []}]", "{cmdb: false, tables: ['sys_use*']}", ""} {
		w.run(settings, "--full")
		w.gone("Firstly")
		w.OK("verify")
	}
	assert.Equal(t, []string{"second@example.com"}, w.column("SELECT email FROM $.staff"))
}

func TestErasingNeedsNeitherInstanceNorSettings(t *testing.T) {
	w := local(t)
	w.run("tables: [{name: sys_user, mask: [last_name]}]")
	w.Settings("{cmdb: false, tables: [{name: sys_user, as: other, mask: [last_name]}]}")
	w.Env = map[string]string{"HOME": w.Dir}
	before := w.Dump()
	assert.Contains(t, w.OK("erase", "sys_user", "--record", "firstly@EXAMPLE.com", "--dry-run"), "sys_user: would erase 1 record.\nThe CMDB tables would be rebuilt")
	for _, unknown := range []string{"nobody@example.com", strings.Repeat("c", 32), first + ",nobody"} {
		assert.Contains(t, w.Exits(1, "erase", "sys_user", "--record", unknown).Stderr, "nothing was erased")
	}
	assert.Contains(t, w.Exits(2, "erase", "sys_usr", "--record", first).Stderr, "did you mean sys_user?")
	after := w.Dump()
	delete(before, "bronze_servicenow.nowlake_state")
	delete(after, "bronze_servicenow.nowlake_state")
	assert.Equal(t, before, after)

	assert.Contains(t, w.OK("erase", "sys_user", "--record", " firstly.person"), "finds none in the lake")
	w.gone("Firstly")
	assert.Equal(t, []string{"Shop,", "Till,second@example.com"}, w.column("SELECT name, owner_email FROM silver.applications ORDER BY 1"))
	assert.Len(t, w.column("SELECT * FROM $.repository_owners"), 4)
	w.OK("erase", "sys_user", "--record", first)
}

func TestAnAddressThatTwoHaveHadIsNotGuessed(t *testing.T) {
	w := local(t)
	w.run("")
	w.Sim.Update("sys_user", second, simulator.Row{"email": "firstly@example.com"})
	w.run("")
	assert.Contains(t, w.Exits(1, "erase", "sys_user", "--record", "firstly@example.com").Stderr, first+", "+second)
}

func TestAnErasureReachesEveryClass(t *testing.T) {
	w := local(t)
	w.Sim.CreateTable(simulator.Table{Name: "u_unrelated", Columns: []simulator.Column{{Name: "u_text"}}})
	w.Sim.Insert("u_unrelated", simulator.Row{"sys_id": part, "u_text": "the same key by chance"})
	w.Sim.Update("cmdb_ci_appl", otherPart, simulator.Row{"short_description": "hushed-words"})
	w.Sim.Update(apps, shop, simulator.Row{"short_description": "open-words"})
	const settings = "tables: [cmdb_ci, u_unrelated]"
	w.run(settings)
	w.OK("erase", "cmdb_ci_appl", "--record", part, "--column", "short_description")
	for range 2 {
		w.gone("hushed")
		assert.Equal(t, []string{"open-words"}, w.column("SELECT short_description FROM $.cmdb_ci WHERE short_description IS NOT NULL"))
		assert.Len(t, w.column("SELECT * FROM $.u_unrelated"), 1)
		w.OK("verify")
		w.run(settings, "--full")
	}
}

func TestLabelsAndPathsGoOnEachEngine(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, destination rig.Destination) {
		w := newWorld(t, destination)
		w.Sim.Update("incident", newTicket, simulator.Row{"short_description": "Call FIRSTLY@example.com, an Engineer; not Firstly Personal"})
		// Nothing says where the last two paths lead, since assigned_to is not stored.
		const settings = `{cmdb: false, tables: [{name: sys_user, columns: [name, email, title]}, {name: incident, display_values: true,
			columns: [short_description, caller_id, watch_list, caller_id.email, assigned_to.manager.email, assigned_to.manager.title]}]}`
		w.run(settings)
		var changes []erase.Change
		require.NoError(t, json.Unmarshal([]byte(w.OK("erase", "sys_user", "--record", "firstly@example.com", "--format", "json")), &changes))
		assert.Equal(t, []erase.Change{{Table: "sys_user", Records: 1}, {
			Table: "incident", Versions: 1,
			Columns:   []string{"assigned_to.manager.email", "assigned_to.manager.title", "caller_id.email", "caller_id_display", "watch_list_display"},
			Remaining: []erase.Place{{Column: "short_description", Rows: 1, Keys: []string{newTicket}}},
		}}, changes)
		const shown = "SELECT caller_id, caller_id_display, `caller_id.email`, `assigned_to.manager.email` FROM $.incident_history ORDER BY 1"
		want := []string{first + ",,,", second + ",Second Person,second@example.com,"}
		assert.Equal(t, want, w.column(shown))
		assert.Contains(t, w.run(settings, "--full"), "Complete")
		assert.Equal(t, want, w.column(shown), "nothing comes back, and the rewritten version is known for the same")
	})
}

func TestAPersonWhoIsOnlyALabel(t *testing.T) {
	w := local(t)
	const settings = "{cmdb: false, tables: [{name: incident, display_values: true}, sys_audit]}"
	w.Sim.CreateTable(simulator.Table{Name: "u_note", Audited: true, Columns: []simulator.Column{{Name: "u_text"}}})
	w.Sim.Update("incident", ticket, simulator.Row{"description": "hushed-before"})
	w.Sim.Update("incident", ticket, simulator.Row{"description": "hushed-after"})
	w.run(settings)
	w.OK("erase", "sys_user", "--record", first)
	w.gone("Firstly")
	require.Contains(t, w.Holding("hushed-before"), "silver_servicenow.sys_audit")
	w.OK("erase", "incident", "--record", ticket)
	w.run(settings, "--full")
	w.gone("Firstly", "hushed")
}

func TestAColumnIsErasedWhereverItShows(t *testing.T) {
	w := local(t)
	const settings = "tables: [{name: incident, display_values: true, columns: [number, caller_id, caller_id.email, assigned_to, assigned_to.title]}]"
	w.run(settings)
	w.OK("erase", "sys_user", "--column", "email, name")
	w.OK("erase", "incident", "--column", "assigned_to")
	for range 2 {
		w.gone("@example.com", "Second Person", "Engineer")
		assert.Contains(t, w.run(settings), "Complete")
	}
	assert.Equal(t, []string{first, second}, w.column("SELECT caller_id FROM $.incident_history ORDER BY 1"))
}

func TestOnlyTheHistoryThatCameFromItGoes(t *testing.T) {
	w := local(t)
	w.OK("sql", "CREATE SCHEMA silver; CREATE TABLE silver.repositories AS SELECT '1' AS repository_id, 'acme/listed-12345' AS full_name")
	w.Sim.Update(apps, till, simulator.Row{"u_app_id": "12345"})
	w.run("")
	w.Sim.Update(apps, till, simulator.Row{"u_repository_id": "acme/next"})
	w.Sim.Update("cmdb_ci_appl", part, simulator.Row{"name": "git@github.com:acme/hushed-too.git"})
	w.run("")
	const periods = "SELECT * FROM " + history + " ORDER BY ALL"
	before := w.column(periods)
	require.Len(t, before, 7)

	w.OK("sql", "DELETE FROM silver.repositories")
	w.OK("erase", "sys_user", "--column", "email")
	assert.Equal(t, before, w.column(periods))

	// The build fails, a run mends it, and erase is repeated.
	w.OK("sql", "ALTER TABLE silver.teams RENAME team_id TO id; INSERT INTO silver.repositories VALUES ('1', 'acme/listed-12345')")
	assert.Contains(t, w.Exits(1, "erase", "cmdb_ci_appl", "--record", part).Stderr, "run the same command again")
	w.OK("sql", "ALTER TABLE silver.teams RENAME id TO team_id")
	w.run("")
	w.gone("hushed")
	w.OK("erase", "cmdb_ci_appl", "--record", part)
	assert.Len(t, w.column(periods), 5)
	assert.Subset(t, before, w.column(periods))

	w.OK("erase", apps, "--column", "u_repository_id,owned_by,business_criticality")
	w.gone("acme/till", "acme/next", "owner_id="+first, "criticality=high")
	assert.Equal(t, []string{"1", "acme/open-part"}, w.column("SELECT repository_id FROM "+history+" ORDER BY 1"))
}

func TestTheModelIsErasedOnEachEngine(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, destination rig.Destination) {
		w := newWorld(t, destination)
		for _, table := range []string{"sys_choice", "cmdb_rel_type", "cmdb_ci_service", "cmdb_ci_sdlc_component", "sn_devops_app", "sn_devops_repository", "sys_user_group"} {
			w.Sim.Forbid(table) // each table costs Spark seconds
		}
		w.Write("mapping.yml", "ownership: {table: cmdb_ci_appl, application: correlation_id, repository: version}")
		w.run("")
		w.OK("erase", apps, "--record", till, "--column", "u_repository_id,owned_by")
		assert.Equal(t, []string{"acme/hushed-part", "acme/open-part"}, w.column("SELECT repository_id FROM $.app_repo_mapping_history ORDER BY 1"))
		assert.Equal(t, []string{shop + ","}, w.column("SELECT DISTINCT application_id, owner_id FROM $.application_owner_history"))
		if destination.Workspace != nil {
			w.Exits(1, "sql", "SELECT name FROM appsec_dev.silver.applications VERSION AS OF 1")
		}
	})
}

func TestWhatTheModelNeedsIsRefusedFirst(t *testing.T) {
	w := local(t)
	w.run("")
	before := w.Dump()
	assert.Contains(t, w.Exits(2, "erase", "sys_user_group", "--column", "name").Stderr, "cannot be built without it")
	assert.Contains(t, w.Exits(2, "erase", "cmdb_ci", "--column", "name").Stderr, "cannot be built without it")
	w.Settings("tables: [{name: 'sys_user_g*', exclude: [name]}]")
	assert.Contains(t, w.Exits(2, "run").Stderr, "cannot be built without it")
	assert.Equal(t, before, w.Dump())
	w.run("")
}
