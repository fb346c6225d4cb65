package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/simulator"
	"nowlake/tests/rig"
	"nowlake/tests/user"
)

var cmdbsOnSpark = flag.Int("cmdbs-on-spark", 1, "how many of the 20 seeded CMDBs also go through Spark")

// stockCMDB is an instance as ServiceNow ships it, and a user who has a list of repositories.
func stockCMDB(t *testing.T, destination rig.Destination, options simulator.CMDBOptions) (*user.User, simulator.CMDB) {
	sim := simulator.New(simulator.Options{FrozenAt: noon})
	cmdb := sim.GenerateCMDB(options)
	u := user.New(t, sim, destination)
	u.Write("repos.csv", cmdb.RepositoryCSV())
	u.Settings("repositories: repos.csv")
	return u, cmdb
}

func TestADefaultRunFindsEveryLinkAndNoWrongOne(t *testing.T) {
	t.Parallel()
	for seed := range 24 {
		options := simulator.CMDBOptions{Seed: uint64(seed), Applications: 40, HideInactiveUsers: seed%3 == 1}
		// The last four are not stock.
		options.Customised, options.NoDevOps, options.NoSDLC = seed >= 22, seed == 20, seed == 21
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			answer := func(destination rig.Destination) (rows [][]map[string]any, truth simulator.CMDB) {
				u, truth := stockCMDB(t, destination, options)
				assert.Empty(t, run(t, u).Notes)
				for _, view := range []string{"repository_owners", "nowlake_applications", "ownership_gaps", "repositories", "unlinked"} {
					rows = append(rows, u.Rows("SELECT * FROM "+in(u, "silver_servicenow."+view)+" ORDER BY ALL"))
				}
				return rows, truth
			}
			rows, truth := answer(rig.DuckDB(t))
			var links []simulator.Link
			for _, row := range rows[0] {
				links = append(links, simulator.Link{
					Application: row["application_id"].(string), Repository: row["repository_id"].(string),
					Source: row["link_source"].(string), Confidence: row["confidence"].(string),
				})
			}
			assert.ElementsMatch(t, truth.Links, links)
			require.Len(t, rows[1], len(truth.Contacts))
			for _, row := range rows[1] {
				id := row["application_id"].(string)
				contact, _ := row["contact_email"].(string)
				assert.Equal(t, truth.Contacts[id], contact, row["name"])
				assert.Equal(t, truth.Retired[id], row["is_retired"], row["name"])
			}
			assert.Len(t, rows[3], len(truth.Repositories))
			if seed < *cmdbsOnSpark {
				t.Run("databricks", func(t *testing.T) {
					onSpark, _ := answer(rig.Databricks(t))
					assert.Equal(t, rows, onSpark)
				})
			}
		})
	}
}

func TestWithNoSettingsTheInstanceListsItsRepositories(t *testing.T) {
	t.Parallel()
	u, _ := stockCMDB(t, rig.DuckDB(t), simulator.CMDBOptions{Seed: 1, Applications: 8})
	u.Settings("")
	assert.NotContains(t, u.OK("run"), "Note")
	assert.Equal(t, []string{"example/billing-engine", "example/legacy-crm", "example/payments-gateway", "example/payments-ledger"},
		column(u, "SELECT repository_id FROM silver_servicenow.repository_owners WHERE repository_id LIKE '%-e%' OR link_source LIKE 'sn_%' ORDER BY 1"))
}

func TestAPluginThatIsNotInstalledMakesNoNoise(t *testing.T) {
	t.Parallel()
	u, _ := stockCMDB(t, rig.DuckDB(t), simulator.CMDBOptions{Seed: 1, Applications: 8, NoDevOps: true, NoSDLC: true})
	for _, command := range []string{"check", "run", "run", "status", "verify"} {
		result := u.Exits(0, command)
		assert.NotRegexp(t, "devops|sdlc|Note|warning +(table|CMDB)", result.Stdout+result.Stderr, command)
	}
	assert.Zero(t, u.Count("bronze_servicenow.nowlake_runs WHERE outcome <> 'complete'"))

	// A table that is there but closed is worth a word, and fails nothing.
	u, _ = stockCMDB(t, rig.DuckDB(t), simulator.CMDBOptions{Seed: 1, Applications: 8})
	u.Sim.Forbid("sn_devops_repository")
	u.Sim.HideColumn("sys_choice", "language", nil)
	output := u.OK("run")
	assert.Contains(t, output, "skipped: sn_devops_repository cannot be read")
	assert.Contains(t, output, "skipped: sys_choice cannot be read")
}

func TestAnOwnEntryForAModelTableIsNotNarrowed(t *testing.T) {
	t.Parallel()
	u, _ := stockCMDB(t, rig.DuckDB(t), simulator.CMDBOptions{Seed: 1, Applications: 8})
	u.Settings("repositories: repos.csv\ntables: [sys_choice, 'cmdb_ci_serv*', {name: sn_devops_app, as: pipelines}]")
	assert.Equal(t, 10, run(t, u).Model.Links)
	assert.NotZero(t, u.Count("silver_servicenow.sys_choice WHERE name = 'task' AND sequence IS NOT NULL"))
	assert.NotZero(t, u.Count("silver_servicenow.cmdb_ci_service WHERE sys_class_name IS NOT NULL"))
	u.Exits(1, "sql", "SELECT * FROM silver_servicenow.sn_devops_app")
}

func TestCheckNamesTheRuleThatHidesOwners(t *testing.T) {
	t.Parallel()
	for _, hidden := range []bool{true, false} {
		u, _ := stockCMDB(t, rig.DuckDB(t), simulator.CMDBOptions{Seed: 1, Applications: 8, HideInactiveUsers: hidden})
		assert.Equal(t, hidden, strings.Contains(strings.Join(strings.Fields(u.OK("check")), " "), `"user query"`))
		run(t, u)
		assert.Equal(t, []string{map[bool]string{true: "owner_left_or_hidden", false: "inactive_owner"}[hidden]},
			column(u, "SELECT gap FROM silver_servicenow.ownership_gaps WHERE application_name = 'Inventory Service'"))
	}
}

func TestASharedTableThatLacksAColumnIsNamed(t *testing.T) {
	t.Parallel()
	u, _ := stockCMDB(t, rig.DuckDB(t), simulator.CMDBOptions{Seed: 1, Applications: 8})
	run(t, u)
	u.OK("sql", "CREATE TABLE silver.repositories (id STRING, full_name STRING)")
	for _, command := range []string{"check", "run", "status"} {
		result := u.Exits(1, command)
		assert.Contains(t, strings.Join(strings.Fields(result.Stdout+result.Stderr), " "), "silver.repositories has no column repository_id", command)
	}
}

func TestABadListChangesNothing(t *testing.T) {
	t.Parallel()
	u, cmdb := stockCMDB(t, rig.DuckDB(t), simulator.CMDBOptions{Seed: 1, Applications: 8})
	run(t, u)
	u.Sim.Delete(applications, cmdb.Applications["Legacy CRM"])
	u.Write("repos.csv", "full_name,archived\nacme/a,no\nacme/b,perhaps\n")
	assert.Contains(t, u.Exits(2, "run").Stderr, "repos.csv, line 3, column 2 (archived)")
	assert.Contains(t, u.Exits(2, "check").Stdout, "line 3, column 2")
	assert.Equal(t, len(cmdb.Repositories), u.Count("silver_servicenow.repositories"))
	assert.Equal(t, 8, u.Count("silver_servicenow.business_applications"))
}

func TestOwners(t *testing.T) {
	t.Parallel()
	u, cmdb := stockCMDB(t, rig.DuckDB(t), simulator.CMDBOptions{Seed: 1, Applications: 8})
	assert.Contains(t, u.Exits(1, "owners").Stderr, "`nowlake run` makes it")
	assert.NoFileExists(t, u.Destination.Flags[1])
	u.Sim.Update(applications, cmdb.Applications["Billing Engine"], simulator.Row{"name": "=Billing()"})
	run(t, u)
	u.Env = map[string]string{"HOME": u.Dir}

	var answers []map[string]any
	require.NoError(t, json.Unmarshal([]byte(u.OK("owners", "--format", "json", "git@github.com:Example/Payments-Gateway.git", "4200004")), &answers))
	require.Len(t, answers, 2)
	assert.Equal(t, []any{"example/payments-gateway", "Payments Gateway", "Payments", "payments@example.com", "stated", "example/data/data-warehouse"},
		[]any{answers[0]["repository"], answers[0]["application"], answers[0]["team"], answers[0]["contact"], answers[0]["confidence"], answers[1]["repository"]})
	assert.Contains(t, answers[0]["evidence"], "has the DevOps application")

	for name, said := range map[string]string{
		"example/hr-onboarding-scripts": "no application is linked to it", "mobile-app-sdk": "2 repositories have this name", "acme/it's": "no such repository",
		"example/mobile-app": "Mobile App", " ": "no repository is named",
	} {
		result := u.Exits(1, "owners", "example/billing-engine", name)
		assert.Contains(t, result.Stdout, said)
		assert.Contains(t, result.Stdout, "payments@example.com")
		assert.Contains(t, result.Stderr, "no owner is known for "+name)
	}
	assert.Equal(t, len(cmdb.Repositories), strings.Count(u.OK("owners", "--format", "csv"), "\n"), "a header, and all but the archived one")

	u.Write("scan.csv", "\ufeffRule;Repository;Team\r\n@scope/pkg;https://token@github.com/example/billing-engine/blob/main/x.go;red\r\n\"a;b\";nowhere/x;\r\n")
	assert.Contains(t, u.Exits(0, "owners", "--findings", "scan.csv", "--output", "scan.csv").Stderr, "no owner is known for 1 of the 2 findings")
	written, err := os.ReadFile(filepath.Join(u.Dir, "scan.csv"))
	require.NoError(t, err)
	assert.Equal(t, `Rule;Repository;Team;application;cmdb_team;contact;confidence;evidence
@scope/pkg;https://token@github.com/example/billing-engine/blob/main/x.go;red;'=Billing();Payments;payments@example.com;stated;`+
		`'=Billing() has the service Billing Engine (production), below which runs the component example/billing-engine
"a;b";nowhere/x;;;;;;no such repository is listed or linked
`, string(written))
	u.Write("other.csv", "rule,source\nx,example/billing-engine\n")
	assert.Contains(t, u.Exits(2, "owners", "--findings", "other.csv").Stderr, "--column")
	assert.Contains(t, u.OK("owners", "--findings", "other.csv", "--column", "Source"), "payments@example.com")

	for scan, row := range map[string]string{
		"repo,code\nexample/payments-gateway,  x()\n":      `example/payments-gateway,"  x()",Payments Gateway,`,
		"repo, code\nexample/payments-gateway, \"a, b\"\n": `example/payments-gateway,"a, b",Payments Gateway,`,
		"repo,rule\rexample/payments-gateway,x\r":          "example/payments-gateway,x,Payments Gateway,",
		"project\nexample/payments-gateway(main):a/go.mod": ":a/go.mod,Payments Gateway,Payments,payments@example.com,stated,",
		"project\npayments-gateway":                        "payments-gateway,Payments Gateway,Payments,payments@example.com,inferred,",
	} {
		u.Write("scan.csv", scan)
		assert.Contains(t, u.OK("owners", "--findings", "scan.csv"), row)
	}
}
