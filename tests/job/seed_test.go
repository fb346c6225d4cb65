package job

import (
	"encoding/json"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/commands/seed"
	"nowlake/connector/simulator"
	"nowlake/tests/rig"
	"nowlake/tests/user"
)

func admin(t *testing.T, applications int) *user.User {
	sim := simulator.New(simulator.Options{})
	sim.GenerateCMDB(simulator.CMDBOptions{Seed: 1, Applications: applications})
	u := user.New(t, sim, rig.DuckDB(t))
	u.Env["SERVICENOW_ADMIN_USERNAME"], u.Env["SERVICENOW_ADMIN_PASSWORD"] = sim.AdminUsername, sim.AdminPassword
	return u
}

func seeded(t *testing.T, u *user.User, args ...string) (report seed.Report) {
	require.NoError(t, json.Unmarshal([]byte(u.OK(append([]string{"seed", "--format", "json"}, args...)...)), &report))
	return report
}

func records(sim *simulator.Instance) []string {
	return append(sim.IDs("cmdb_ci"), sim.IDs("cmdb_rel_ci")...)
}

func TestSeedThenRunLinksTheDemoRepositories(t *testing.T) {
	for name, prepare := range map[string]func(*user.User){
		"through the platform's repositories": func(u *user.User) {
			u.OK("sql", "CREATE SCHEMA silver")
			u.OK("sql", "CREATE TABLE silver.repositories AS SELECT 'appsec-mvp-demo/' || name AS repository_id, repository_id AS full_name "+
				"FROM (VALUES ('BenchmarkJava'), ('BenchmarkPython'), ('juice-shop')) AS listed(name)")
		},
		"through the line that seed prints": func(u *user.User) { u.Write("mapping.yml", "default_organization: appsec-mvp-demo") },
	} {
		t.Run(name, func(t *testing.T) {
			u := admin(t, 0)
			printed := u.OK("seed")
			again := seeded(t, u)
			assert.Zero(t, again.Created)
			assert.Len(t, records(u.Sim), 8)
			frontend, backend := again.Applications["AppSec Demo Frontend"], again.Applications["AppSec Demo Backend"]
			assert.Contains(t, printed, "business_app_sysids:\n  AppSec Demo Backend: "+backend+"\n  AppSec Demo Frontend: "+frontend+"\n")
			assert.Contains(t, printed, "default_organization: appsec-mvp-demo\n")

			prepare(u)
			u.OK("run")
			assert.Equal(t, []map[string]any{
				{"application_id": frontend, "repository_id": "appsec-mvp-demo/BenchmarkJava", "link_source": "cmdb_rel_ci"},
				{"application_id": frontend, "repository_id": "appsec-mvp-demo/BenchmarkPython", "link_source": "cmdb_rel_ci"},
				{"application_id": backend, "repository_id": "appsec-mvp-demo/juice-shop", "link_source": "cmdb_rel_ci"},
			}, u.Rows("SELECT application_id, repository_id, link_source FROM silver.app_repo_mapping ORDER BY repository_id"))
		})
	}
}

func TestRemoveTakesOnlyWhatSeedMade(t *testing.T) {
	u := admin(t, 8)
	seeded(t, u, "--prefix", "appsec", "--repos", "juice-shop")
	others := records(u.Sim)

	var lost atomic.Bool
	u.Sim.OnRequest(func(r simulator.Request) *simulator.Fault {
		if r.Method == http.MethodPost && !lost.Swap(true) {
			return simulator.ReplyLost
		}
		return nil
	})
	report := seeded(t, u, "--repos", " web, mobile;api ", "--org", "acme")
	assert.Equal(t, 8, report.Created)

	parent := report.Applications["AppSec Demo Backend"]
	copied := u.Sim.Get("cmdb_ci", parent)
	delete(copied, "sys_id")
	others = append(others, u.Sim.Insert("cmdb_ci_business_app", copied), u.Sim.Insert("cmdb_rel_ci", simulator.Row{"parent": parent, "child": others[0]}))
	u.Sim.Update("cmdb_ci", parent, simulator.Row{"name": "Renamed"})
	u.Sim.IgnoreRanges("cmdb_ci", "correlation_id")

	assert.Equal(t, 8, seeded(t, u, "--remove").Removed)
	assert.ElementsMatch(t, others, records(u.Sim))
	assert.Contains(t, u.OK("seed", "--remove"), "Removed 0 records")
}

func TestSeedRefusals(t *testing.T) {
	u := admin(t, 0)
	refused := u.Exits(2, "seed", "--prefix", "a^NQactive=true", "--repos", "a^b").Stderr
	assert.Contains(t, refused, "the prefix is")
	assert.Contains(t, refused, "is no repository's name")
	assert.Contains(t, u.Exits(2, "seed", "--repos", "").Stderr, "at least one repository")

	u.Env["SERVICENOW_ADMIN_USERNAME"], u.Env["SERVICENOW_ADMIN_PASSWORD"] = u.Sim.Username, u.Sim.Password
	assert.Contains(t, u.Exits(1, "seed").Stderr, "add a record to cmdb_ci_business_app")
	u.Env["SERVICENOW_ADMIN_PASSWORD"] = ""
	assert.Contains(t, u.Exits(2, "seed").Stderr, "SERVICENOW_ADMIN_PASSWORD is not set")
	assert.Empty(t, records(u.Sim))
}
