package report

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"nowlake/connector/simulator"
	"nowlake/tests/rig"
	"nowlake/tests/user"
)

// writeLarge copies 20,000 applications and 200,000 repositories, and writes their report.
func writeLarge(b *testing.B) (file string, took time.Duration) {
	sim := simulator.New(simulator.Options{})
	cmdb := sim.GenerateCMDB(simulator.CMDBOptions{Seed: 1, Applications: 20000, Repositories: 200000})
	u := user.New(b, sim, rig.DuckDB(b))
	u.Settings("repositories: list.csv")
	u.Write("list.csv", cmdb.RepositoryCSV())
	u.OK("run")
	began := time.Now()
	b.Log(u.OK("report", "--output", "large.html"))
	return filepath.Join(u.Dir, "large.html"), time.Since(began)
}

// BenchmarkOpenTheLargeReport times from asking for the file until every list is painted.
func BenchmarkOpenTheLargeReport(b *testing.B) {
	findBrowser(b)
	file, writing := writeLarge(b)
	tab := newBrowser(b)
	info, err := os.Stat(file)
	require.NoError(b, err)
	var slowest time.Duration
	for b.Loop() {
		began := time.Now()
		tab.open(file)
		slowest = max(slowest, time.Since(began))
	}
	require.Regexp(b, `^10 of 2\d\d,\d{3} rows$`, tab.texts("#repositories .more span")[0])
	b.ReportMetric(writing.Seconds(), "write-s")
	b.ReportMetric(slowest.Seconds(), "slowest-s")
	b.ReportMetric(float64(info.Size())/1e6, "MB")

	began := time.Now()
	tab.search("7") // the first search also puts every text in lower case
	tab.awaitPaint()
	b.ReportMetric(time.Since(began).Seconds(), "search-s")
	began = time.Now()
	tab.press("#repositories th.long button")
	tab.awaitPaint()
	b.ReportMetric(time.Since(began).Seconds(), "sort-s")
}
