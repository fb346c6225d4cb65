package simulator_test

import (
	"encoding/csv"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/simulator"
)

const businessApps = "cmdb_ci_business_app"

func generateCMDB(o simulator.CMDBOptions) (*simulator.Instance, simulator.CMDB) {
	sim := simulator.New(simulator.Options{FrozenAt: noon})
	return sim, sim.GenerateCMDB(o)
}

func TestACMDBIsOldAndMadeUp(t *testing.T) {
	sim, _ := generateCMDB(simulator.CMDBOptions{Seed: 1, Applications: 40})
	assert.Empty(t, sim.Visible("sys_user", "emailLIKE@^emailNOT LIKE@example.com"))
	assert.Empty(t, sim.Visible(businessApps, "numberNOT LIKEAPM"))
	for _, table := range []string{
		"cmdb_ci", "cmdb_rel_ci", "sn_devops_repository", "incident", "sys_user_grmember", "sys_audit", "sys_journal_field", "sys_dictionary",
	} {
		assert.NotEmpty(t, sim.IDs(table), table)
		assert.Empty(t, sim.Visible(table, "sys_created_on>2026-06-30 12:00:00"), table)
	}
}

func TestTheTruthIsConsistent(t *testing.T) {
	const field, devOps, relationship, code = "u_repository_id", "sn_devops_repository", "cmdb_rel_ci", "name_match"
	shapes := map[string]bool{}
	for seed := range uint64(20) {
		o := simulator.CMDBOptions{Seed: seed, Applications: 40, Customised: seed%2 == 1, NoDevOps: seed%5 == 3, NoSDLC: seed%7 == 4}
		sim, cmdb := generateCMDB(o)
		require.Len(t, cmdb.Contacts, 40)
		shapes[fmt.Sprint(len(cmdb.Repositories), len(cmdb.Links), len(sim.IDs("cmdb_rel_ci")))] = true

		claims, sources := map[string][]string{}, map[string]bool{}
		for _, link := range cmdb.Links {
			require.NotContains(t, claims[link.Repository], link.Application)
			claims[link.Repository] = append(claims[link.Repository], link.Application)
			sources[link.Source] = true
		}
		want := map[string]bool{relationship: true, devOps: !o.NoDevOps, field: o.Customised, code: o.Customised}
		maps.DeleteFunc(want, func(_ string, expected bool) bool { return !expected })
		assert.Equal(t, want, sources, "seed %d", seed)

		seen, contested := map[string]bool{}, 0
		for _, r := range cmdb.Repositories {
			require.False(t, seen[r.ID] || seen[strings.ToLower(r.FullName)], "%s is listed twice", r.FullName)
			seen[r.ID], seen[strings.ToLower(r.FullName)] = true, true
			if r.Contested {
				contested++
				assert.Len(t, claims[r.ID], 2, r.FullName)
				assert.Contains(t, claims[r.ID], r.Owner, r.FullName)
			} else if claims[r.ID] != nil {
				assert.Equal(t, []string{r.Owner}, claims[r.ID], r.FullName)
			}
			delete(claims, r.ID)
		}
		assert.Empty(t, claims, "every linked repository is listed")
		assert.NotZero(t, contested)
	}
	assert.Len(t, shapes, 20, "seeds differ in structure")
}

func TestFillingChangesNoEarlierAnswer(t *testing.T) {
	_, plain := generateCMDB(simulator.CMDBOptions{Seed: 3, Applications: 40})
	sim, filled := generateCMDB(simulator.CMDBOptions{Seed: 3, Applications: 40, Repositories: 400, Relationships: 2000})
	assert.Len(t, filled.Repositories, 400)
	assert.Equal(t, plain.Links, filled.Links[:len(plain.Links)])
	assert.Len(t, sim.IDs("cmdb_rel_ci"), 2000)
	assert.Greater(t, len(sim.Visible("cmdb_rel_ci", "parent.discovery_sourceINServiceNow,ServiceWatch,SG-AWS")), 1000)
}

func TestEverySmallSizeGenerates(t *testing.T) {
	for n := range 12 {
		_, cmdb := generateCMDB(simulator.CMDBOptions{Applications: n, Repositories: 60, Relationships: 200, Customised: true})
		assert.Len(t, cmdb.Applications, n)
	}
}

func TestInactiveUsersCanBeHidden(t *testing.T) {
	sim, cmdb := generateCMDB(simulator.CMDBOptions{Applications: 8, HideInactiveUsers: true})
	departed := sim.Get(businessApps, cmdb.Applications["Inventory Service"])["owned_by"]
	assert.Equal(t, slices.DeleteFunc(sim.IDs("sys_user"), func(id string) bool { return id == departed }),
		valuesOf(sim.Visible("sys_user", ""), "sys_id"))
}

func TestRepositoryCSV(t *testing.T) {
	_, cmdb := generateCMDB(simulator.CMDBOptions{Applications: 20})
	want := [][]string{{"id", "full_name", "url", "archived"}}
	for _, r := range cmdb.Repositories {
		want = append(want, []string{r.ID, r.FullName, r.URL, strconv.FormatBool(r.Archived)})
	}
	records, err := csv.NewReader(strings.NewReader(cmdb.RepositoryCSV())).ReadAll()
	require.NoError(t, err)
	assert.Equal(t, want, records)
}

func BenchmarkGenerateCMDB(b *testing.B) {
	for b.Loop() {
		generateCMDB(simulator.CMDBOptions{Applications: 20_000, Repositories: 200_000, Relationships: 1_000_000})
	}
}
