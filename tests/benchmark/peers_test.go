package benchmark

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"nowlake/connector/simulator"
	"nowlake/tests/rig"
	"nowlake/tests/user"
)

var tune = flag.Bool("tune", false, "try each peer with every page size and number of workers")

type peer struct {
	name              string
	pageSize, workers int
}

func (p peer) String() string {
	return fmt.Sprintf("%s (pages of %d, %d at once)", p.name, p.pageSize, p.workers)
}

// best is what -tune found for an instance that answers at once.
var best = []peer{{"dlt", 250, 4}, {"snowloader", 5000, 4}, {"pysnc", 10000, 1}}

func peers() (all []peer) {
	if !*tune {
		return best
	}
	for _, pageSize := range []int{250, 1000, 5000, 10000} {
		all = append(all, peer{"pysnc", pageSize, 1})
		for _, workers := range []int{4, 8, 16} {
			all = append(all, peer{"dlt", pageSize, workers}, peer{"snowloader", pageSize, workers})
		}
	}
	return all
}

// copies measures a peer's copy of the table, and checks that it is complete.
func (p peer) copies(b *testing.B, sim *simulator.Instance, rows int) cost {
	python := os.Getenv("NOWLAKE_PEERS_PYTHON")
	if python == "" {
		b.Skip("scripts/benchmark.sh installs the peers")
	}
	u := newUser(b, sim, rig.DuckDB(b), "")
	defer os.RemoveAll(filepath.Dir(u.Destination.Flags[1]))
	var output bytes.Buffer
	command := exec.Command(python, filepath.Join(user.Root(), "tests", "benchmark", "peers.py"),
		p.name, table, u.Destination.Flags[1], fmt.Sprint(p.pageSize), fmt.Sprint(p.workers))
	command.Dir, command.Stdout, command.Stderr = u.Dir, &output, &output
	command.Env = []string{
		fmt.Sprint("SERVICENOW_URL=https://sim.localhost:", u.Server.Port), "SERVICENOW_USERNAME=" + sim.Username, "SERVICENOW_PASSWORD=" + sim.Password,
		"REQUESTS_CA_BUNDLE=ca.pem", "HOME=" + u.Dir,
	}
	taken := measure(sim, func() *exec.Cmd {
		require.NoError(b, command.Start())
		return command
	}, func() { require.NoError(b, command.Wait(), "%s", &output) })
	require.Equal(b, rows, u.Count("(SELECT DISTINCT sys_id FROM peer.copied)"))
	return taken
}

// firstLoad measures nowlake's, into Bronze and typed Silver, and checks that both are complete.
func firstLoad(b *testing.B, sim *simulator.Instance, settings string, rows int) cost {
	u := newUser(b, sim, rig.DuckDB(b), settings)
	defer os.RemoveAll(filepath.Dir(u.Destination.Flags[1]))
	taken := nowlake(b, u, "run")
	require.Equal(b, rows, u.Count("(SELECT DISTINCT sys_id FROM silver_servicenow."+table+" JOIN bronze_servicenow."+table+" USING (sys_id))"))
	return taken
}

func BenchmarkFirstLoad(b *testing.B) {
	const rows = 100_000
	sim := instance(simulator.Capacity{}, wide(rows))
	report := newReport(b, "times nowlake's time")
	ours := median(func() cost { return firstLoad(b, sim, "tables: "+table, rows) })
	report.add("nowlake", ours, "1")
	for _, p := range peers() {
		taken := p.copies(b, sim, rows)
		if p == best[0] && !*tune { // the one to beat gets the same three runs
			taken = median(func() cost { return p.copies(b, sim, rows) })
		}
		report.add(p.String(), taken, "%.1f", ratio(taken.wall, ours.wall))
	}
}

func BenchmarkAtTheInstancesLimit(b *testing.B) {
	const rows, small, smallRows = 40_000, 50, 100
	capacity := simulator.Capacity{Workers: 8, PerRequest: 50 * time.Millisecond, PerValue: 60 * time.Microsecond}
	const settings = "servicenow: {max_connections: 8}\ntables: u_*"
	report := newReport(b, "of the limit")
	// The limit is the time that the values alone take.
	add := func(name string, rows int, taken cost) {
		report.add(name, taken, "%.1f%%", 100*ratio(time.Duration(rows*100)*capacity.PerValue/time.Duration(capacity.Workers), taken.wall))
	}
	sim := instance(capacity, wide(rows))
	add("nowlake", rows, firstLoad(b, sim, settings, rows))

	crowded := wide(rows)
	crowded.IDPrefix = "abcdef012345"
	add("nowlake, ids in one prefix", rows, firstLoad(b, instance(capacity, crowded), settings, rows))

	tables := []simulator.WideTable{wide(rows)}
	for i := range small {
		tables = append(tables, simulator.WideTable{Name: fmt.Sprint("u_small_", i), Seed: uint64(i), Rows: smallRows, Columns: 100})
	}
	add("nowlake, with 50 small tables", rows+small*smallRows, firstLoad(b, instance(capacity, tables...), settings, rows))

	dlt := peer{"dlt", 1000, 8}
	add(dlt.String(), rows, dlt.copies(b, sim, rows))
}
