// Package benchmark measures nowlake beside its peers. scripts/benchmark.sh runs it.
package benchmark

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"nowlake/connector/simulator"
	"nowlake/connector/support/render"
	"nowlake/tests/rig"
	"nowlake/tests/user"
)

const table = "u_wide"

// cost is what one process took, of the machine and of the instance.
type cost struct {
	wall, cpu        time.Duration
	peakMiB          int
	requests, values int
}

var peakLine = regexp.MustCompile(`VmHWM:\s+([0-9]+) kB`)

// measure times a process from start to exit.
func measure(sim *simulator.Instance, start func() *exec.Cmd, wait func()) cost {
	sim.ResetCounters()
	began := time.Now()
	command := start()
	// The kernel's own peak for a child includes its parent's, which here holds the instance.
	done, peak := make(chan struct{}), make(chan int)
	go func() {
		for kB := 0; ; {
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", command.Process.Pid))
			if match := peakLine.FindSubmatch(status); match != nil {
				kB, _ = strconv.Atoi(string(match[1]))
			}
			select {
			case <-done:
				peak <- kB >> 10
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
	}()
	wait()
	wall := time.Since(began)
	close(done)
	counters := sim.Counters()
	return cost{wall, command.ProcessState.UserTime() + command.ProcessState.SystemTime(), <-peak, counters.Requests, counters.Values}
}

// nowlake measures a command, and then lets an hour pass on the instance.
func nowlake(b *testing.B, u *user.User, args ...string) cost {
	user.Binary(b)
	var process *user.Process
	defer u.Sim.Advance(time.Hour)
	return measure(u.Sim, func() *exec.Cmd {
		process = u.Start(args...)
		return process.Cmd
	}, func() {
		result := process.Wait()
		require.Zero(b, result.Status, result.Stdout+result.Stderr)
	})
}

// instance serves HTTPS without compression, which would make the simulator the thing that is timed.
func instance(capacity simulator.Capacity, tables ...simulator.WideTable) *simulator.Instance {
	sim := simulator.New(simulator.Options{TLS: true, NoGzip: true, Capacity: capacity})
	for _, wide := range tables {
		sim.GenerateTable(wide)
	}
	sim.Advance(time.Hour)
	return sim
}

func wide(rows int) simulator.WideTable {
	return simulator.WideTable{Name: table, Seed: uint64(time.Now().UnixNano()), Rows: rows, Columns: 100}
}

// newUser has default settings but for those given.
func newUser(b *testing.B, sim *simulator.Instance, destination rig.Destination, settings string) *user.User {
	u := user.New(b, sim, destination)
	u.Write("ca.pem", string(u.Server.CA))
	u.Env["NOWLAKE_SERVICENOW_CA_FILE"], u.Env["NOWLAKE_SERVICENOW_RETRY_WAIT"] = "ca.pem", ""
	u.Settings("cmdb: false\n" + settings)
	return u
}

// report is a table of costs, printed when the benchmark ends.
type report struct {
	b    *testing.B
	rows render.Rows
}

func newReport(b *testing.B, last string) *report {
	r := &report{b, render.NewRows(os.Stdout, render.Table, b.Name(), "seconds", "CPU seconds", "peak MiB", "requests", "values served", last)}
	b.Cleanup(func() {
		fmt.Println()
		require.NoError(b, r.rows.Close())
		fmt.Println()
	})
	return r
}

func (r *report) add(name string, c cost, format string, args ...any) {
	seconds := func(d time.Duration) render.Number { return render.Number(fmt.Sprintf("%.2f", d.Seconds())) }
	require.NoError(r.b, r.rows.Add(name, seconds(c.wall), seconds(c.cpu), c.peakMiB, c.requests, c.values, fmt.Sprintf(format, args...)))
}

func ratio[T int | time.Duration](a, b T) float64 { return float64(a) / float64(b) }

// median runs three times and keeps the middle one.
func median(run func() cost) cost {
	costs := []cost{run(), run(), run()}
	slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.wall, b.wall) })
	return costs[1]
}
