package report

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/commands/report"
	"nowlake/connector/lake"
	"nowlake/connector/simulator"
	"nowlake/tests/rig"
	"nowlake/tests/user"
)

const (
	applications = "cmdb_ci_business_app"
	hostileName  = `</script><img src=x onerror=alert(1)> O'Attic\`
)

type row = simulator.Row

// threeRuns copies a small CMDB at noon on 1 July, 11 July and 20 August 2026, with changes in between.
func threeRuns(t *testing.T, d rig.Destination) *user.User {
	sim := simulator.New(simulator.Options{FrozenAt: day(1).Add(11 * time.Hour)})
	sim.GenerateCMDB(simulator.CMDBOptions{})
	owner := sim.Insert("sys_user", row{"name": "Owner 1", "email": "owner1@example.com", "active": "true"})
	books := sim.Insert("sys_user_group", row{"name": "Books", "email": "books@example.com", "active": "true"})
	aisles := sim.Insert("sys_user_group", row{"name": "Aisles", "email": "aisles@example.com", "active": "true"})
	ledger := sim.Insert(applications, row{"name": "Ledger", "business_criticality": "high", "support_group": books})
	shop := sim.Insert(applications, row{"name": "Shop", "business_criticality": "low", "support_group": books, "owned_by": owner})
	wiki := sim.Insert(applications, row{"name": "Wiki", "business_criticality": "medium", "owned_by": owner})
	sim.Insert(applications, row{"name": "Fax", "business_criticality": "high", "operational_status": "6"}) // retired
	attic := sim.Insert(applications, row{"name": hostileName, "number": "APM5", "business_criticality": "high"})
	link := func(application, repository string) string {
		app := sim.Insert("sn_devops_app", row{"name": repository, "business_app": application})
		return sim.Insert("sn_devops_repository", row{"name": repository, "repository_url": "https://github.com/acme/" + repository, "app": app})
	}
	link(ledger, "ledger")
	link(attic, "attic")
	till := link(shop, "till")

	u := user.New(t, sim, d)
	u.Settings("repositories: list.csv")
	runAfter := func(days time.Duration, listed string) {
		u.Write("list.csv", "full_name,archived,application\nacme/ledger-ui,,\nacme/attic,,\nacme/till,,\nacme/shop,,\nacme/fax-api,,\nacme/old,true,\n"+listed)
		sim.Advance(days * 24 * time.Hour)
		u.OK("run")
	}
	sim.Advance(time.Hour)
	runAfter(0, "acme/ledger,,\nacme/wiki,,Wiki\n")

	sim.Update(applications, shop, row{"support_group": aisles})
	sim.Delete("sn_devops_repository", till)
	link(shop, "shop")
	link(wiki, "wiki") // the same link, from another source
	runAfter(10, "acme/ledger,,\nacme/wiki,,\n")

	sim.Update(applications, ledger, row{"owned_by": owner})
	link(shop, "till")
	runAfter(40, "acme/ledger,,Shop\nacme/wiki,,\n")
	return u
}

func readSince(t *testing.T, engine lake.Engine, since string) *report.Report {
	period, err := report.ParsePeriod(since)
	require.NoError(t, err)
	l, err := lake.Open(t.Context(), engine, "servicenow")
	require.NoError(t, err)
	r, err := report.Read(t.Context(), l, period)
	require.NoError(t, err)
	return r
}

func TestWhatTheReportSays(t *testing.T) {
	engine := threeRuns(t, rig.DuckDB(t)).Destination.Open(t)
	july, august := day(11).Add(12*time.Hour), day(51).Add(12*time.Hour)

	r := readSince(t, engine, "2020-01-01")
	assert.Equal(t, []report.Day{
		{Day: day(1), Coverage: covered(3, 7)}, {Day: day(11), Coverage: covered(3, 7)}, {Day: day(51), Coverage: covered(4, 7)},
	}, r.Trend)
	assert.Equal(t, []report.Group{
		{Linked: true, Name: "High", Now: covered(1, 2), Before: covered(1, 2)},
		{Linked: true, Name: "Medium", Now: covered(1, 1), Before: covered(1, 1)},
		{Linked: true, Name: "Low", Now: covered(2, 2), Before: covered(1, 1)},
		{Now: covered(0, 2)},
	}, r.ByCriticality)
	assert.Equal(t, []report.Group{
		{Now: covered(0, 2)},
		{Linked: true, Now: covered(1, 2)},
		{Linked: true, Name: "Aisles", Now: covered(2, 2)},
		{Linked: true, Name: "Books", Now: covered(1, 1), Before: covered(2, 2)},
	}, r.ByTeam)
	assert.Equal(t, []report.CriticalApplication{{Name: hostileName, Number: "APM5", Criticality: "High", Gap: "no_owner", Repositories: 1}}, r.Critical)

	require.Len(t, r.Unowned, 3)
	assert.Equal(t, report.Unowned{Repository: "acme/attic", Linked: true, Application: hostileName}, r.Unowned[0])
	assert.Equal(t, report.Unowned{Repository: "acme/fax-api"}, r.Unowned[1], "a retired application is not suggested")
	require.NotNil(t, r.Unowned[2].Suggestion)
	assert.Equal(t, "Ledger", r.Unowned[2].Suggestion.Name)

	assert.Equal(t, []string{"acme/ledger Ledger books@example.com", "acme/ledger Shop aisles@example.com"}, inShort(r.Claims))
	assert.Equal(t, []string{
		"acme/attic " + hostileName, "acme/fax-api", "acme/ledger Ledger books@example.com", "acme/ledger Shop aisles@example.com", "acme/ledger-ui",
		"acme/old", "acme/shop Shop aisles@example.com", "acme/till Shop aisles@example.com", "acme/wiki Wiki owner1@example.com",
	}, inShort(r.Repositories))
	assert.True(t, r.Repositories[5].Archived)
	assert.NotEmpty(t, r.Repositories[0].Evidence)

	// Neither what the first run found nor a link's change of source is a change.
	owners := []report.OwnerChange{
		{At: august, Application: "Ledger", Changed: "owner", To: "Owner 1"},
		{At: july, Application: "Shop", Changed: "team", From: "Books", To: "Aisles"},
	}
	links := []report.LinkChange{
		{At: august, Repository: "acme/ledger", Changed: "linked", Application: "Shop", Team: "Aisles"},
		{At: august, Repository: "acme/till", Changed: "linked", Application: "Shop", Team: "Aisles"},
		{At: july, Repository: "acme/shop", Changed: "linked", Application: "Shop", Team: "Aisles"},
		{At: july, Repository: "acme/till", Changed: "unlinked", Application: "Shop", Team: "Aisles"},
	}
	assert.Equal(t, owners, r.OwnerChanges)
	assert.Equal(t, links, r.LinkChanges)

	r = readSince(t, engine, "30d")
	assert.Equal(t, day(21), r.Since)
	assert.Equal(t, day(11), r.Baseline().Day)
	assert.Contains(t, r.ByTeam, report.Group{Linked: true, Name: "Aisles", Now: covered(2, 2), Before: covered(1, 1)})
	assert.Equal(t, owners[:1], r.OwnerChanges)
	assert.Equal(t, links[:2], r.LinkChanges)
}

func inShort(links []report.Link) (lines []string) {
	for _, link := range links {
		lines = append(lines, strings.TrimSpace(link.Repository+" "+link.Application+" "+link.Contact))
	}
	return lines
}

// The generator knows each repository's true owner, also where the CMDB holds no path to it.
func TestSuggestionsOnAGeneratedCMDB(t *testing.T) {
	sim := simulator.New(simulator.Options{})
	truth := sim.GenerateCMDB(simulator.CMDBOptions{Seed: 1, Applications: 300})
	u := user.New(t, sim, rig.DuckDB(t))
	u.Settings("repositories: list.csv")
	u.Write("list.csv", truth.RepositoryCSV())
	u.OK("run")
	owners := map[string]string{}
	for _, repository := range truth.Repositories {
		owners[strings.ToLower(repository.FullName)] = repository.Owner
	}
	var right, wrong, missed, ownerless, ownerlessSuggested int
	for _, unowned := range readSince(t, u.Destination.Open(t), "30d").Unowned {
		switch owner := owners[strings.ToLower(unowned.Repository)]; {
		case unowned.Linked:
		case owner == "" || truth.Retired[owner]:
			// Many of these, such as forks, are named after an application that does not own them. No name can tell.
			ownerless++
			if unowned.Suggestion != nil {
				ownerlessSuggested++
				assert.False(t, truth.Retired[unowned.Suggestion.ID])
			}
		case unowned.Suggestion == nil:
			missed++
		case unowned.Suggestion.ID == owner:
			right++
		default:
			wrong++
		}
	}
	t.Logf("with a true owner in use: %d right, %d wrong, %d none; without: %d of %d get a suggestion", right, wrong, missed, ownerlessSuggested, ownerless)
	assert.Zero(t, wrong)
	assert.Greater(t, right, 2*missed)
}
