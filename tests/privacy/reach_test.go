package privacy

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"nowlake/connector/simulator"
)

func TestAnErasedColumnStaysOutOfASubclassThatIsAddedLater(t *testing.T) {
	w := local(t)
	w.Sim.Update("cmdb_ci_appl", part, simulator.Row{"short_description": "secret-words"})
	w.run("{cmdb: false, tables: [cmdb_ci]}")
	w.OK("erase", "cmdb_ci", "--column", "short_description")
	w.Sim.CreateTable(simulator.Table{Name: "u_new_class", Parent: "cmdb_ci"})
	w.Sim.Insert("u_new_class", simulator.Row{"short_description": "secret-words"})
	for range 2 {
		w.run("{cmdb: false, tables: [cmdb_ci_appl, u_new_class]}")
		w.gone("secret-words")
	}
}

func TestAColumnErasedFromAParentLeavesTheAuditOfItsSubclasses(t *testing.T) {
	w := local(t)
	w.Sim.Update("incident", ticket, simulator.Row{"description": "secret-words"})
	const settings = "{cmdb: false, tables: [task, sys_audit]}"
	w.run(settings)
	w.OK("erase", "task", "--column", "description")
	w.gone("secret-words")
	w.run(settings, "--full")
	w.gone("secret-words")
}

func TestAMaskedAddressWithCapitalsNamesItsUser(t *testing.T) {
	w := local(t)
	w.run("{cmdb: false, tables: [{name: sys_user, mask: [email]}]}")
	delete(w.Env, "SERVICENOW_MASK_KEY")
	assert.Contains(t, w.Exits(1, "erase", "sys_user", "--record", "Firstly@example.com").Stderr, "SERVICENOW_MASK_KEY")
	w.Env["SERVICENOW_MASK_KEY"] = maskKey
	w.OK("erase", "sys_user", "--record", "Firstly@example.com")
	w.gone("Firstly")
}

func TestAPathToAnotherTableKeepsAnEqualValue(t *testing.T) {
	w := local(t)
	w.Sim.Update("sys_user_group", team, simulator.Row{"name": "Firstly Person"})
	w.Sim.Update("incident", ticket, simulator.Row{"assignment_group": team})
	w.run("{cmdb: false, tables: [sys_user, {name: incident, columns: [assignment_group.name]}]}")
	w.OK("erase", "sys_user", "--record", first)
	assert.Contains(t, w.column("SELECT `assignment_group.name` FROM $.incident"), "Firstly Person")
	w.OK("verify")
}

func TestTheAuditIsReadAgainWhenAMaskIsLifted(t *testing.T) {
	w := local(t)
	w.Sim.Update("incident", ticket, simulator.Row{"description": "some-words"})
	w.Sim.Advance(time.Hour)
	w.run("{cmdb: false, tables: [{name: incident, mask: [description]}, sys_audit]}")
	w.run("{cmdb: false, tables: [{name: incident, mask: [description]}, sys_audit]}")
	w.gone("some-words")
	w.run("{cmdb: false, tables: [incident, sys_audit]}")
	assert.Contains(t, w.column("SELECT newvalue FROM $.sys_audit"), "some-words")
	w.OK("verify")
}

func TestALinkThatAnotherRecordSupportsKeepsItsPast(t *testing.T) {
	w := local(t)
	w.Sim.Update("cmdb_ci_appl", part, simulator.Row{"name": "https://github.com/acme/open-part"})
	w.run("")
	w.run("")
	const periods = "SELECT application_id, repository_id, valid_from, valid_to FROM " + history + " ORDER BY ALL"
	before := w.column(periods)
	w.OK("erase", "cmdb_ci_appl", "--record", part)
	assert.Equal(t, before, w.column(periods))
}

func TestAnErasureHoldsWithoutADictionaryOrAState(t *testing.T) {
	w := local(t)
	w.Sim.Forbid("sys_dictionary")
	w.Sim.Forbid("sys_db_object")
	const settings = "{cmdb: false, tables: [sys_user, {name: incident, display_values: true, columns: [caller_id, watch_list, assigned_to.manager.email]}]}"
	w.run(settings)
	w.OK("sql", "DELETE FROM bronze_servicenow.nowlake_state WHERE name = 'incident'")
	w.OK("erase", "sys_user", "--record", "firstly.person")
	w.gone("Firstly")
	w.run(settings)
	w.OK("verify", "--repair")
	w.gone("Firstly")
}

func TestAMaskCoversAPathWithoutADictionary(t *testing.T) {
	w := local(t)
	w.Sim.Forbid("sys_dictionary")
	w.run("{cmdb: false, tables: [{name: sys_user, mask: [email, name]}, {name: incident, columns: [caller_id, caller_id.email]}]}")
	w.gone("@example.com")
}

func TestManyPeopleWhoAreOnlyLabels(t *testing.T) {
	w := local(t)
	ids := []string{first}
	for range 10 {
		id := w.Sim.Insert("sys_user", simulator.Row{"name": "Secret Name"})
		w.Sim.Insert("incident", simulator.Row{"watch_list": second + "," + id})
		ids = append(ids, id)
	}
	w.run("{cmdb: false, tables: [{name: incident, display_values: true}]}")
	unknown := strings.Repeat("c", 32)
	assert.Contains(t, w.Exits(1, "erase", "sys_user", "--record", strings.Join(ids, ",")+","+unknown).Stderr, unknown)
	w.OK("erase", "sys_user", "--record", strings.Join(ids, ","))
	w.gone("Firstly", "Secret Name")
}

func TestAMaskOfAReferenceIsNotAppliedTwiceToItsPaths(t *testing.T) {
	w := local(t)
	const paths = "{name: incident, display_values: true, columns: [caller_id, caller_id.email]"
	w.run("{cmdb: false, tables: [sys_user, " + paths + "}]}")
	for _, settings := range []string{
		"[{name: sys_user, mask: [email, name]}, " + paths + "}]",
		"[sys_user, " + paths + ", mask: [caller_id]}]",
		"[sys_user]",
		"[{name: sys_user, mask: [email, name]}]",
		"[{name: sys_user, mask: [email, name]}, " + paths + ", mask: [caller_id]}]",
	} {
		w.run("{cmdb: false, tables: " + settings + "}")
		assert.ElementsMatch(t, []string{masked("Firstly@example.com"), masked("second@example.com")},
			w.column("SELECT DISTINCT `caller_id.email` FROM $.incident_history"), settings)
	}
}

func TestAMaskThatGoesAndComesBackReachesTablesThatAreNotRun(t *testing.T) {
	w := local(t)
	const incident = "{name: incident, display_values: true, columns: [caller_id, caller_id.email]}"
	w.run("{cmdb: false, tables: [{name: sys_user, mask: [email, name]}, " + incident + "]}")
	w.run("{cmdb: false, tables: [{name: sys_user, mask: [title]}, "+incident+"]}", "--tables", "incident")
	w.run("{cmdb: false, tables: [{name: sys_user, mask: [email, name]}, "+incident+"]}", "--tables", "sys_user")
	w.gone("@example.com", "Second Person", masked(masked("second@example.com")), masked(masked("Second Person")))
}

func TestEraseNamesWhatItCannotTrace(t *testing.T) {
	w := local(t)
	w.Sim.Update("incident", ticket, simulator.Row{"description": "some-words"})
	w.run("{cmdb: false, tables: [sys_user, {name: incident, columns: [caller_id.title, assigned_to, assigned_to.title]}, {name: sys_audit, columns: [newvalue]}]}")
	said := w.OK("erase", "sys_user", "--record", first)
	assert.Contains(t, said, "what incident may still show of it in caller_id.title, since")
	assert.Contains(t, said, "what sys_audit may still show of it in newvalue, since")
}

func TestOddKeysAreErased(t *testing.T) {
	w := local(t)
	for _, id := range []string{"Mixed_Case", "o'neil", "é/1"} {
		w.Sim.Insert("sys_user", simulator.Row{"sys_id": id, "name": "Secret Name", "email": `a\b'c@example.com`})
		w.Sim.Insert("incident", simulator.Row{"caller_id": id, "watch_list": second + "," + id})
	}
	const settings = "{cmdb: false, tables: [sys_user, {name: incident, display_values: true}]}"
	w.run(settings)
	w.OK("erase", "sys_user", "--record", "mixed_case,o'neil,é/1")
	w.gone("Secret Name")
	w.run(settings, "--full")
	w.gone("Secret Name")
	w.OK("verify")
}

func TestAnArchivedRecordIsErased(t *testing.T) {
	w := local(t)
	w.Sim.Update("incident", ticket, simulator.Row{"description": "secret-words"})
	w.Sim.Update("incident", newTicket, simulator.Row{"short_description": "secret-title"})
	w.run("{cmdb: false, tables: [incident]}")
	w.OK("erase", "incident", "--record", ticket, "--column", "short_description")
	w.Sim.Archive("incident", ticket)
	w.Sim.Archive("incident", newTicket)
	w.run("{cmdb: false, tables: [ar_incident, task]}")
	w.gone("secret-words", "secret-title")
}
