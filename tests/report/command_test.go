package report

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/lake"
	"nowlake/connector/simulator"
	"nowlake/tests/rig"
	"nowlake/tests/user"
)

func read(t *testing.T, path ...string) string {
	text, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(text)
}

func TestBeforeTheFirstRunItSaysWhatToDo(t *testing.T) {
	u := user.New(t, simulator.New(simulator.Options{}), rig.DuckDB(t))
	assert.Contains(t, u.Exits(1, "report", "-o", "r.html").Stderr, "`nowlake run`")
	assert.NoFileExists(t, u.Destination.Flags[1])

	require.NoError(t, u.Destination.Open(t).Exec(t.Context(), "CREATE TABLE other (n INT)"))
	assert.Contains(t, u.Exits(1, "report", "-o", "r.html").Stderr, "`nowlake run`")
	u.Settings("cmdb: false\ntables: [sys_user]")
	assert.Contains(t, u.Exits(2, "report", "-o", "r.html").Stderr, "cmdb: false")
	assert.NoFileExists(t, filepath.Join(u.Dir, "r.html"))
}

func TestWrongUsageIsRefused(t *testing.T) {
	u := user.New(t, simulator.New(simulator.Options{}), rig.DuckDB(t))
	assert.Contains(t, u.Exits(2, "report").Stderr, "output")
	assert.Contains(t, u.Exits(2, "report", "-o", "nowlake.duckdb").Stderr, "web page")
	assert.Contains(t, u.Exits(2, "report", "-o", "r.html", "--since", "30").Stderr, "such as 30d")
}

func TestAnEmptyCMDBGivesAPageThatSaysSo(t *testing.T) {
	sim := simulator.New(simulator.Options{})
	sim.GenerateCMDB(simulator.CMDBOptions{})
	u := user.New(t, sim, rig.DuckDB(t))
	u.OK("run")
	assert.Contains(t, u.Exits(0, "report", "-o", "r.html").Stderr, "`repositories`")
	assert.Contains(t, read(t, u.Dir, "r.html"), "No repository is known yet")
}

func TestItOnlyReads(t *testing.T) {
	u := threeRuns(t, rig.DuckDB(t))
	lease, err := u.Destination.Open(t).Lock(t.Context(), lake.NamesFor("servicenow").Bronze)
	require.NoError(t, err)
	defer func() { assert.NoError(t, lease.Release(t.Context())) }()
	u.Env = map[string]string{"HOME": u.Dir} // no credentials
	u.Sim.ResetCounters()

	assert.Equal(t, "Wrote r.html. Repositories with an owner: 4 of 7 (57%).\n", u.OK("report", "-o", "r.html"))
	stored, page := read(t, u.Destination.Flags[1]), read(t, u.Dir, "r.html")
	assert.Contains(t, u.Exits(2, "report", "-o", "r.html", "--since", "2027-01-01").Stderr, "the newest data is of 2026-08-20")
	assert.Contains(t, u.Exits(2, "report", "-o", "absent/r.html").Stderr, "cannot be written")
	assert.True(t, page == read(t, u.Dir, "r.html"), "a failure has changed the page")
	assert.True(t, stored == read(t, u.Destination.Flags[1]), "the lake has changed")
	assert.Zero(t, u.Sim.Counters().Requests)
}

func TestFromTheInstanceToTheBrowser(t *testing.T) {
	b, u := newBrowser(t), threeRuns(t, rig.DuckDB(t))
	u.OK("report", "-o", "r.html", "--since", "2026-07-01")
	b.open(filepath.Join(u.Dir, "r.html"))
	assert.Equal(t, []string{"57% of repositories have an owner", "Up from 42% on 1 July 2026"}, b.texts("h1, .movement"))
	assert.Equal(t, []string{"acme/ledger-ui No application Perhaps Ledger Similar name Books books@example.com"}, b.texts("#unowned tbody tr:first-child"))
	assert.Equal(t, []string{hostileName}, b.texts("#critical td.name span"))
	assert.Empty(t, b.texts("img"))
}
