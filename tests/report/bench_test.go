package report

import (
	"fmt"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"nowlake/connector/report"
)

// large has 20,000 applications and 200,000 repositories, a year of trend, and every list long.
// Names have a random part and each link its own evidence, so that little repeats.
func large() *report.Report {
	r, random := sample(""), rand.New(rand.NewPCG(1, 1))
	r.Trend, r.Repositories = nil, nil
	for i := range 365 {
		r.Trend = append(r.Trend, report.Day{Day: day(i - 344), Coverage: covered(100000+100*i, 200000)})
	}
	for i := range 2000 {
		r.ByTeam = append(r.ByTeam, report.Group{Linked: true, Name: fmt.Sprint("Team ", i), Now: covered(i%80, 80)})
	}
	for i := range 200000 {
		id := random.IntN(20000)
		application := report.Application{Name: fmt.Sprint("Application ", id), Team: fmt.Sprint("Team ", id%2000), Contact: fmt.Sprintf("team%d@example.com", id%2000)}
		name := fmt.Sprintf("organisation-%d/service-%x", i%40, random.Uint32())
		if i%5 == 0 {
			r.Repositories = append(r.Repositories, report.Link{Repository: name})
			r.Unowned = append(r.Unowned, report.Unowned{Repository: name, Suggestion: &report.Suggestion{Application: application, Like: name + "-api"}})
			continue
		}
		link := report.Link{
			RepositoryID: name, Repository: name, ApplicationID: fmt.Sprint(id), Application: application.Name, Team: application.Team, Contact: application.Contact,
			Evidence: fmt.Sprintf("%s consumes the service %[1]s Production, which depends on the component %s", application.Name, name),
		}
		r.Repositories = append(r.Repositories, link)
		if i%20 == 1 {
			r.Claims = append(r.Claims, link, link)
			r.LinkChanges = append(r.LinkChanges, report.LinkChange{At: day(i % 19), Repository: name, Changed: "linked", Application: link.Application})
		}
		if i%100 == 1 {
			r.Critical = append(r.Critical, report.CriticalApplication{Name: link.Application, Gap: "no_owner", Team: link.Team})
			r.OwnerChanges = append(r.OwnerChanges, report.OwnerChange{At: day(i % 19), Application: link.Application, Changed: "team", To: link.Team})
		}
	}
	return r
}

// BenchmarkOpenTheLargeReport times from asking for the file until every list is painted.
func BenchmarkOpenTheLargeReport(b *testing.B) {
	tab, file := newBrowser(b), write(b, large())
	info, err := os.Stat(file)
	require.NoError(b, err)
	var slowest time.Duration
	for b.Loop() {
		began := time.Now()
		tab.open(file)
		slowest = max(slowest, time.Since(began))
	}
	require.Equal(b, []string{"10 of 200,000 rows"}, tab.texts("#repositories .more span"))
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
