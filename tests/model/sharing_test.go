package model

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	shortHeader = "sys_id|name|u_app_id|u_repository_id|sys_updated_on"
	appRows     = "SELECT application_id, name FROM silver.applications"
)

func (w *world) foreignApplication(id string) {
	w.exec("INSERT INTO silver.applications (application_id, name, updated_at) VALUES ('" + id + "', 'Theirs', TIMESTAMP '2025-01-01 00:00:00')")
}

// linker does what the platform's name linker does.
func (w *world) linker(application, repository string) {
	w.exec(fmt.Sprintf(`MERGE INTO silver.app_repo_mapping t
		USING (SELECT '%s' AS a, '%s' AS r, TIMESTAMP '2026-08-01 00:00:00' AS moment) s
		ON t.application_id = s.a AND t.repository_id = s.r AND t.link_source = 'name_match'
		WHEN MATCHED THEN UPDATE SET linked_at = s.moment
		WHEN NOT MATCHED THEN INSERT (application_id, repository_id, link_source, linked_at) VALUES (s.a, s.r, 'name_match', s.moment)`,
		application, repository))
}

func TestOtherWritersRowsAreLeftAlone(t *testing.T) {
	w := newWorld(t)
	w.table(apps, shortHeader)
	w.build()
	w.foreignApplication("a")
	w.foreignApplication("z")
	w.linker("a", "1")
	w.linker("z", "1")

	w.table(apps, shortHeader, "a|Ours||1", "b|Ours||1")
	report := w.settle()
	w.expect(appRows, "a|Theirs", "b|Ours", "z|Theirs")
	w.expect(linkRows, "a|1|name_match", "b|1|u_repository_id", "z|1|name_match")
	w.expect("SELECT * FROM $.unlinked",
		"application|a|Ours||another writer holds it in silver.applications", "link|a|Ours|1|another writer holds it in silver.app_repo_mapping")
	assert.Equal(t, []int{1, 1, 2}, []int{report.Applications, report.Links, report.Unlinked})
	assert.Contains(t, report.Notes, "another writer holds 1 of this source's keys in silver.applications; silver_servicenow.unlinked lists them")

	w.table(apps, shortHeader)
	w.settle()
	w.expect(appRows, "a|Theirs", "z|Theirs")
	w.expect(linkRows, "a|1|name_match", "z|1|name_match")
	w.expect(keyRows)
}

func TestOneRowAPairBesideTheLinker(t *testing.T) {
	w := newWorld(t)
	w.table(apps, shortHeader, "a|App|12345|1|2026-02-01")
	w.repositories("1|acme/one-12345", "2|acme/two-12345")
	w.build()
	w.linker("a", "1")
	w.linker("a", "2")
	w.settle()
	w.expect(datedLinks, "a|1|name_match|2026-08-01", "a|2|name_match|2026-08-01")

	// The linker added the first row, and only refreshed the second.
	w.repositories()
	w.settle()
	w.expect(linkRows, "a|1|name_match")

	w.exec("DELETE FROM silver.app_repo_mapping")
	w.settle()
	w.expect(datedLinks, "a|1|u_repository_id|2026-02-01")
}

func TestTwoSourcesWithTheSameIDs(t *testing.T) {
	first := newWorld(t)
	second := worldOn(t, first.engine.Engine, "clone")
	first.table(apps, shortHeader, "a|First||1")
	second.table(apps, shortHeader, "a|Second||1", "b|Second")

	// The second runs between the first's recording its keys and writing them.
	first.crashAt("Step 2")
	second.settle()
	first.settle()
	second.settle()
	first.expect(appRows, "a|First", "b|Second")
	first.expect(linkRows, "a|1|u_repository_id")
	second.expect("SELECT reason FROM $.unlinked",
		"source servicenow holds it in silver.applications", "source servicenow holds it in silver.app_repo_mapping")

	first.table(apps, shortHeader)
	first.settle()
	second.settle()
	first.expect(appRows, "a|Second", "b|Second")
	first.expect(linkRows, "a|1|u_repository_id")
}

func TestOlderInstall(t *testing.T) {
	w := newWorld(t)
	w.exec("CREATE TABLE silver.applications (application_id STRING NOT NULL, name STRING NOT NULL, owner_email STRING, criticality STRING, updated_at TIMESTAMP NOT NULL, theirs STRING)",
		"CREATE TABLE silver.app_repo_mapping (application_id STRING NOT NULL, repository_id STRING NOT NULL, linked_at TIMESTAMP NOT NULL)",
		"CREATE TABLE silver.teams (name STRING, team_id STRING)")
	w.table(apps, shortHeader, "a|App|12345|1|2026-02-01", "b|Gone||2", "c|Shared||3")
	w.table("sys_user_group", "sys_id|name|email", "g|Team|team@example.com")
	w.settle()
	w.exec("UPDATE silver.applications SET theirs = 'kept'", "INSERT INTO silver.app_repo_mapping VALUES ('c', '3', '2025-01-01')")
	w.table(apps, shortHeader, "a|Renamed|12345|1|2026-02-02", "c|Shared||3")
	w.settle()
	w.expect("SELECT * FROM silver.applications", "a|Renamed|||2026-02-02|kept", "c|Shared|||1970-01-01|kept")
	w.expect("SELECT * FROM silver.app_repo_mapping", "a|1|2026-02-01", "c|3|2025-01-01")
	w.expect("SELECT * FROM silver.teams", "Team|g")

	w.exec("ALTER TABLE silver.applications ADD COLUMN app_code STRING", "ALTER TABLE silver.app_repo_mapping ADD COLUMN link_source STRING")
	w.settle()
	w.expect("SELECT application_id, app_code FROM silver.applications", "a|12345", "c|")
	w.expect(datedLinks, "a|1|u_repository_id|2026-02-01", "c|3||2025-01-01")
}

func TestSharedTableWithoutItsKeyIsRefused(t *testing.T) {
	w := newWorld(t)
	w.table(apps, shortHeader, "a|App")
	w.create("silver.teams", "id|name", "1|Theirs")
	_, err := w.try()
	require.ErrorContains(t, err, "silver.teams has no column team_id")
	w.expect("SELECT * FROM silver.teams", "1|Theirs")
}

func TestDamageIsMended(t *testing.T) {
	for _, damage := range []string{
		"DROP TABLE silver.applications", "DROP TABLE silver.teams", "DROP TABLE silver.app_repo_mapping",
		"DROP TABLE $.app_repo_mapping_history", "DROP VIEW $.unlinked", "DROP VIEW $.team_members",
		"DROP VIEW $.repository_owners", "DROP VIEW $.ownership_gaps", "DELETE FROM silver.app_repo_mapping",
		"UPDATE silver.applications SET name = 'Edited', updated_at = '2030-01-01'",
		"UPDATE silver.applications SET name = owner_email, owner_email = name WHERE application_id = 'a2'",
		"INSERT INTO silver.app_repo_mapping SELECT * FROM silver.app_repo_mapping",
	} {
		t.Run(damage, func(t *testing.T) {
			w := newWorld(t)
			w.fill()
			w.build()
			w.exec(damage)
			firstBuild(w)
			assert.Len(t, w.rows(historyRows), 3)
		})
	}
}

func TestAKeyTakenAfterACrashIsNotOurs(t *testing.T) {
	w := newWorld(t)
	w.table(apps, shortHeader, "old|Ours")
	w.build()

	w.table(apps, shortHeader, "new|Ours")
	w.crashAt("Step 2")
	w.foreignApplication("new")
	w.crashAt("Step 3")
	w.foreignApplication("old")
	w.settle()
	w.expect(appRows, "new|Theirs", "old|Theirs")
	w.expect(keyRows)
}

func TestAKeyTakenDuringARunIsNotOurs(t *testing.T) {
	w := newWorld(t)
	w.table(apps, shortHeader, "a|Ours")
	w.engine.before = func(statement string) error {
		if strings.Contains(statement, "Step 2") {
			w.foreignApplication("a")
		}
		return nil
	}
	w.build()
	w.expect(appRows, "a|Theirs")
	w.expect(keyRows)
}

// Whatever came before, a run that ends leaves exactly the rows that the CMDB gives, beside the other writer's.
func TestCrashesAndRepeatsAreHarmless(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	w := newWorld(t)
	w.table(apps, shortHeader)
	w.repositories("r|acme/r-12345")
	w.build()
	w.foreignApplication("a0")
	w.linker("a0", "r")
	w.engine.twice = true
	crashes := 0
	for round := range 24 {
		var rows []string
		wantApps, wantLinks, wantHistory := []string{"a0|Theirs"}, []string{"a0|r|name_match"}, []string{}
		rules := []int{random.IntN(4), random.IntN(4), random.IntN(4), random.IntN(4)}
		for i, rule := range rules {
			name := fmt.Sprint("App", random.IntN(2))
			if rule == 3 {
				continue
			}
			linked := rule == 2 || rule == 1 && !slices.Contains(rules, 2) // a code in a name yields to a stated link
			rows = append(rows, fmt.Sprintf("a%d|%s|%s|2026-06-%02d", i, name, []string{"|", "12345|", "12345|r"}[rule], 1+round%28))
			link := fmt.Sprintf("a%d|r|%s", i, []string{"", "name_match", "u_repository_id"}[rule])
			if linked {
				wantHistory = append(wantHistory, link)
			}
			if i > 0 {
				wantApps = append(wantApps, fmt.Sprintf("a%d|%s", i, name))
			}
			if i > 0 && linked {
				wantLinks = append(wantLinks, link)
			}
		}
		w.table(apps, shortHeader, rows...)
		survived := random.IntN(14)
		w.engine.before = func(string) error {
			if survived--; survived < 0 {
				return errCrash
			}
			return nil
		}
		if _, err := w.try(); err != nil {
			require.ErrorIs(t, err, errCrash)
			crashes++
			continue
		}
		w.expect(appRows, wantApps...)
		w.expect(linkRows, wantLinks...)
		w.expect("SELECT application_id, repository_id, link_source FROM $.app_repo_mapping_history WHERE valid_to IS NULL", wantHistory...)
		assert.Len(t, w.rows(keyRows), len(wantApps)+len(wantLinks)-2)
	}
	assert.InDelta(t, 12, crashes, 8, "rounds of both kinds")
}
