package simulator_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"nowlake/connector/simulator"
)

func TestOptionsDecideTheSchema(t *testing.T) {
	const custom, plugins = "elementSTARTSWITHu_", "nameSTARTSWITHsn_devops^ORname=cmdb_ci_sdlc_component"
	stock, _ := generateCMDB(simulator.CMDBOptions{})
	assert.Empty(t, stock.Visible("sys_dictionary", custom))
	assert.Len(t, stock.Visible("sys_db_object", plugins), 3)

	other, _ := generateCMDB(simulator.CMDBOptions{Applications: 40, Customised: true, NoDevOps: true, NoSDLC: true})
	assert.ElementsMatch(t, []string{"u_app_id", "u_repository_id"}, valuesOf(other.Visible("sys_dictionary", custom), "element"))
	assert.Empty(t, other.Visible("sys_db_object", plugins))
}

func TestApplicationsHaveTheirOwnStatuses(t *testing.T) {
	retiredValues := map[string]bool{}
	for seed := range uint64(5) {
		r := start(t, simulator.Options{})
		cmdb := r.GenerateCMDB(simulator.CMDBOptions{Seed: seed, Applications: 8})
		label := func(table, value string) []string {
			return valuesOf(r.Visible("sys_choice", "element=install_status^name="+table+"^value="+value), "label")
		}
		id := cmdb.Applications["Legacy CRM"]
		retired := r.Get(businessApps, id)["install_status"]
		retiredValues[retired] = true
		assert.Equal(t, []string{"Retired"}, label(businessApps, retired))
		assert.Equal(t, []string{"Retired"}, label("cmdb_ci", "7"))
		assert.Subset(t, []string{"Implementing", "In Production", "Pilot"}, label(businessApps, "7"))
		assert.Equal(t, []object{{"install_status": "Retired", "life_cycle_stage": "End of Life"}}, r.rows("/api/now/table/cmdb_ci",
			"query", "sys_id="+id, "fields", "install_status,life_cycle_stage", "display_value", "true", "exclude_reference_link", "true"))
	}
	assert.Greater(t, len(retiredValues), 1)
}
