package privacy

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"nowlake/connector/simulator"
	"nowlake/tests/rig"
)

func TestAMaskCoversLabelsAndPaths(t *testing.T) {
	w := local(t)
	w.run("{cmdb: false, tables: [{name: cmdb_ci_business_app, display_values: true, columns: [owned_by, owned_by.email], mask: [owned_by]}]}")
	w.gone("Firstly", first)
	assert.Contains(t, w.column("SELECT `owned_by.email` FROM $.cmdb_ci_business_app"), masked("Firstly@example.com"))
}

func TestLimitsAddUp(t *testing.T) {
	for name, settings := range map[string]string{
		"a pattern beside a default": "tables: [{name: 'sys_*ser', mask: [email]}, {name: incident, columns: [caller_id.email]}]",
		"defaults under an entry":    "{table_defaults: {mask: [email]}, tables: [{name: sys_user, mask: [user_name]}]}",
		"two entries":                "tables: [sys_user, {name: sys_user, as: people, mask: [email]}]",
	} {
		t.Run(name, func(t *testing.T) {
			w := local(t)
			w.run(settings)
			w.gone("@example.com")
			assert.Contains(t, w.column("SELECT owner_email FROM silver.applications"), masked("second@example.com"))
			assert.NotContains(t, w.run(settings), "took")
		})
	}
	w := local(t)
	w.run("{table_defaults: {exclude: [email]}, tables: [{name: sys_user, mask: [email, name]}, {name: incident, display_values: true}]}")
	w.gone("@example.com", masked("second@example.com"), "Second Person")
	assert.Contains(t, w.column("SELECT caller_id_display FROM $.incident"), masked("Second Person"))
	assert.Contains(t, w.column("SELECT name FROM silver.teams"), "Retail")
}

func TestAMisspeltSharedNameIsRefused(t *testing.T) {
	w := local(t)
	for _, settings := range []string{"tables: [{name: 'sys_*ser', mask: [emial]}]", "table_defaults: {exclude: [emial]}"} {
		w.Settings(settings)
		assert.Contains(t, w.Exits(2, "run").Stderr, "emial, but none of its tables has such a column; did you mean email?")
		assert.Contains(t, w.Exits(2, "check").Stdout, "emial")
	}
	w.gone("@example.com")
}

func TestAnAddedMaskCoversWhatIsStoredOnEachEngine(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, destination rig.Destination) {
		w := newWorld(t, destination)
		// A real value may look like a mask.
		hex := strings.Repeat("5e", 32)
		w.Sim.Update("incident", ticket, simulator.Row{"short_description": hex, "description": "hushed"})
		w.run("{cmdb: false, tables: [incident]}")
		w.Sim.Update("incident", newTicket, simulator.Row{"short_description": "new-words"})
		w.Sim.Delete("incident", ticket)
		w.run("{cmdb: false, tables: [incident]}")
		assert.Contains(t, w.run("{cmdb: false, tables: [{name: incident, mask: [short_description], exclude: [description]}]}"),
			"incident: took the plain text of description, short_description in 3 stored versions out of Bronze, Silver and the history")
		const texts = "SELECT short_description FROM $.incident_history"
		want := []string{masked(hex), masked("old-words"), masked("new-words")}
		assert.ElementsMatch(t, want, w.column(texts))
		if destination.Workspace != nil {
			return
		}
		w.gone("-words", hex, "hushed")

		// Taken off and put on again, it masks nothing twice.
		w.run("{cmdb: false, tables: [incident]}")
		assert.Equal(t, []string{"new-words"}, w.column("SELECT short_description FROM $.incident"))
		w.run("{cmdb: false, tables: [{name: incident, as: tickets, mask: [short_description]}]}")
		assert.ElementsMatch(t, append(want, masked("new-words")), w.column(texts))
		w.gone("-words")
	})
}

func TestAnAddedMaskReachesPathsThatTheSettingsHaveDropped(t *testing.T) {
	w := local(t)
	w.run("{cmdb: false, tables: [{name: incident, display_values: true, columns: [caller_id, caller_id.email, assigned_to.manager.email]}]}")
	w.run("{cmdb: false, tables: [{name: incident, columns: [number]}]}")
	w.run("{cmdb: false, tables: [{name: incident, columns: [number]}]}", "--full")
	w.run("{cmdb: false, tables: [{name: sys_user, columns: [name, email], mask: [name, email]}]}")
	w.gone("@example.com", "Second Person")
}

func TestAnAddedMaskReachesTheModelWhateverIsRun(t *testing.T) {
	w := local(t)
	w.run("")
	w.Sim.Update(apps, shop, simulator.Row{"u_repository_id": "acme/renamed"})
	w.run("")
	w.run("tables: [incident, {name: sys_user, mask: [email]}, {name: cmdb_ci_business_app, mask: [u_repository_id]}]", "--tables", "incident")
	w.gone("@example.com", "acme/shop", "acme/renamed")
	assert.Equal(t, []string{"acme/hushed-part", "acme/open-part"}, w.column("SELECT repository_id FROM "+history+" ORDER BY 1"))
}

func TestWhatTheInstanceCallsSecretIsWithheld(t *testing.T) {
	w := local(t)
	w.Sim.AddColumn("sys_properties", simulator.Column{Name: "type"})
	w.Sim.Insert("sys_properties", simulator.Row{"name": "a.key", "type": "password2", "value": "hushed-property"})
	w.Sim.Insert("sys_properties", simulator.Row{"name": "a.colour", "type": "string", "value": "open-property"})
	w.Sim.AddColumn("sys_user", simulator.Column{Name: "u_code", Type: "glide_encrypted"})
	w.Sim.AddColumn("incident", simulator.Column{Name: "u_pin"})
	w.Sim.Update("sys_user", first, simulator.Row{"u_code": "hushed-code"})
	w.Sim.Update("incident", ticket, simulator.Row{"u_pin": "later-secret"})
	const settings = `{cmdb: false, tables: [sys_user, sys_properties, {name: sys_properties, as: narrow, columns: [value]},
		{name: incident, columns: [u_pin, caller_id.u_code]}]}`
	w.run(settings)
	w.gone("hushed")
	assert.Subset(t, w.Holding("open-property"), []string{"silver_servicenow.sys_properties", "silver_servicenow.narrow"})
	assert.NotContains(t, w.OK("query", "sys_properties"), "hushed")

	w.Sim.RetypeColumn("incident", simulator.Column{Name: "u_pin", Type: "glide_encrypted"})
	assert.Contains(t, w.run(settings), "the plain text of u_pin")
	w.gone("later-secret")
}
