package stream_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"nowlake/connector/simulator"
	"nowlake/tests/rig"
	"nowlake/tests/user"
)

// patience only ends a test that has failed; none depends on how fast things go.
const patience = 2 * time.Minute

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(50 * time.Millisecond) {
		require.Less(t, time.Since(began), patience, "waited in vain until %s", what)
	}
}

// newInstance has tables of a few rows, an hour old, each with a name, a note and an e-mail address.
func newInstance(options simulator.Options, rows int, tables ...string) *simulator.Instance {
	sim := simulator.New(options)
	for _, table := range tables {
		sim.CreateTable(simulator.Table{Name: table, Columns: []simulator.Column{{Name: "name", Mandatory: true}, {Name: "note"}, {Name: "email"}}})
		for i := range rows {
			sim.Insert(table, simulator.Row{"name": fmt.Sprint("row ", i), "email": fmt.Sprintf("user%d@example.test", i)})
		}
	}
	sim.Advance(time.Hour)
	return sim
}

func newUser(t testing.TB, rows int, tables ...string) *user.User {
	return user.New(t, newInstance(simulator.Options{}, rows, tables...), rig.DuckDB(t))
}

// visible is what an exact copy of a table holds, by key.
func visible(sim *simulator.Instance, table string) map[string]map[string]string {
	rows := map[string]map[string]string{}
	for _, row := range sim.Visible(table, "") {
		rows[row["sys_id"]] = row
	}
	return rows
}

// running is a command that goes on until it is stopped.
type running struct {
	*user.Process
	t testing.TB
}

func start(t testing.TB, u *user.User, args ...string) running {
	p := running{u.Start(args...), t}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(p.printed())
		}
	})
	return p
}

func startWatch(t testing.TB, u *user.User, args ...string) running {
	return start(t, u, append([]string{"watch", "--interval", "1s", "--listen", "0"}, args...)...)
}

func (p running) printed() string {
	stdout, stderr := p.Output()
	return stdout + stderr
}

func (p running) await(text string) {
	p.t.Helper()
	eventually(p.t, "it prints "+text, func() bool { return strings.Contains(p.printed(), text) })
}

func (p running) stop() user.Result {
	p.t.Helper()
	require.NoError(p.t, p.Process.Process.Signal(os.Interrupt))
	result := p.Wait()
	require.Equal(p.t, 0, result.Status, result.Stderr)
	return result
}

func (p running) kill() {
	require.NoError(p.t, p.Process.Process.Kill())
	p.Wait()
}

func (p running) get(path string) (status int, body string) {
	p.t.Helper()
	p.await("/healthz on ")
	response, err := http.Get(regexp.MustCompile(`/healthz on (\S+)`).FindStringSubmatch(p.printed())[1] + path)
	require.NoError(p.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(p.t, err)
	return response.StatusCode, string(text)
}

// metric adds up the series whose name and labels start with prefix.
func (p running) metric(prefix string) (sum float64) {
	p.t.Helper()
	_, body := p.get("/metrics")
	for line := range strings.Lines(body) {
		if strings.HasPrefix(line, prefix) {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64)
			require.NoError(p.t, err)
			sum += value
		}
	}
	return sum
}

// failures fails the test if the counter is absent, which metric would take for zero.
func (p running) failures() float64 {
	p.t.Helper()
	_, body := p.get("/metrics")
	require.Contains(p.t, body, "\nnowlake_failures_total{")
	return p.metric("nowlake_failures_total")
}

// awaitSteps waits for so many more polls or syncs to succeed.
func (p running) awaitSteps(steps float64) {
	p.t.Helper()
	const name = "nowlake_step_duration_seconds_count"
	target := p.metric(name) + steps
	eventually(p.t, "more steps succeed", func() bool { return p.metric(name) >= target })
}
