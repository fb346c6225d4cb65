package simulator_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"nowlake/connector/simulator"
)

func TestThePortfolioIsTheSameForEverySeed(t *testing.T) {
	for seed := range uint64(5) {
		_, cmdb := generateCMDB(simulator.CMDBOptions{Seed: seed, Applications: 8 + 10*int(seed)})
		names := map[string]string{}
		for _, name := range []string{
			"Payments Gateway", "Customer Portal", "Billing Engine", "Inventory Service", "Data Warehouse", "Mobile App", "Legacy CRM", "HR Onboarding",
		} {
			names[cmdb.Applications[name]] = name
		}
		var links []string
		for _, link := range cmdb.Links {
			if name := names[link.Application]; name != "" {
				links = append(links, fmt.Sprint(name, ": ", link.Repository, " ", link.Source, " ", link.Confidence))
			}
		}
		assert.Equal(t, []string{
			"Payments Gateway: example/payments-gateway sn_devops_repository stated",
			"Payments Gateway: example/payments-ledger sn_devops_repository stated",
			"Customer Portal: example/customer-portal-web cmdb_rel_ci stated",
			"Customer Portal: example/customer-portal-api cmdb_rel_ci inferred",
			"Billing Engine: example/billing-engine cmdb_rel_ci stated",
			"Billing Engine: example/billing-rating cmdb_rel_ci stated",
			"Inventory Service: example/inventory-service cmdb_rel_ci stated",
			"Data Warehouse: 4200004 cmdb_rel_ci stated",
			"Mobile App: example/mobile-app cmdb_rel_ci stated",
			"Legacy CRM: example/legacy-crm sn_devops_repository stated",
		}, links)
	}
}

func TestThePortfolioHasItsDirt(t *testing.T) {
	sim, cmdb := generateCMDB(simulator.CMDBOptions{Seed: 1, Applications: 8, Customised: true})
	apps := func(query string) []string { return valuesOf(sim.Visible(businessApps, query), "name") }

	assert.Len(t, apps(""), 8)
	assert.Equal(t, []string{"Mobile App"}, apps("owned_byISEMPTY^it_application_ownerISEMPTY^support_groupISEMPTY"))
	assert.Equal(t, []string{"Data Warehouse"}, apps("owned_byISEMPTY^it_application_ownerISNOTEMPTY"))
	assert.Equal(t, []string{"Inventory Service"}, apps("owned_by.active=false"))
	assert.Equal(t, []string{"Legacy CRM"}, apps("life_cycle_stage=End of Life"))
	assert.Equal(t, map[string]bool{cmdb.Applications["Legacy CRM"]: true}, cmdb.Retired)
	assert.Equal(t, "payments@example.com", cmdb.Contacts[cmdb.Applications["Billing Engine"]])
	assert.Empty(t, cmdb.Contacts[cmdb.Applications["Mobile App"]])
	assert.Contains(t, cmdb.Repositories, simulator.Repository{
		ID: "example/hr-onboarding-scripts", FullName: "example/hr-onboarding-scripts",
		URL: "https://github.com/example/hr-onboarding-scripts", Owner: cmdb.Applications["HR Onboarding"],
	})
	assert.Len(t, sim.Visible("cmdb_ci_appl", "nameINnginx,mobile-app-sdk,hr-onboarding-forms"), 3)

	assert.Equal(t, []string{"Data Warehouse"}, apps("u_repository_id=4200004^u_app_idSTARTSWITHAPP-"))
	assert.Equal(t, []string{"Billing Engine"}, apps("u_app_id=36255"))
	assert.Contains(t, cmdb.Links, simulator.Link{
		Application: cmdb.Applications["Billing Engine"], Repository: "example/billing-engine-36255", Source: "name_match", Confidence: "inferred",
	})
}
