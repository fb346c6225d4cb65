package e2e_test

import (
	"encoding/json"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/simulator"
	"nowlake/tests/rig"
	"nowlake/tests/user"
)

type logLine struct {
	Level, Msg, Table, Name, Path, Action, Reason string
	Rows, Retry                                   int
}

func parseLog(t *testing.T, text string) map[string][]logLine {
	lines := map[string][]logLine{}
	for line := range strings.Lines(text) {
		var parsed logLine
		require.NoError(t, json.Unmarshal([]byte(line), &parsed), line)
		lines[parsed.Msg] = append(lines[parsed.Msg], parsed)
	}
	return lines
}

func TestTheVerboseLogShowsEachPlanRequestAndStatement(t *testing.T) {
	u, _ := newItems(t, rig.DuckDB(t))
	u.Sim.Insert("u_item", simulator.Row{"name": "second"})
	var failed atomic.Bool
	u.Sim.OnRequest(func(simulator.Request) *simulator.Fault {
		if failed.CompareAndSwap(false, true) {
			return simulator.Status(503)
		}
		return nil
	})
	u.Sim.ResetCounters()
	lines := parseLog(t, u.Exits(0, "run", "--verbose", "--log-format", "json").Stderr)

	assert.Equal(t, []logLine{{Level: "DEBUG", Msg: "plan", Table: "u_item", Action: "sweep", Reason: "the table is small", Rows: 1}}, lines["plan"])
	assert.Len(t, lines["request"], u.Sim.Counters().Requests)
	assert.Equal(t, logLine{Level: "DEBUG", Msg: "request", Path: "/api/now/v2/table/u_item", Rows: 1, Retry: 1}, lines["request"][1])
	assert.True(t, slices.ContainsFunc(lines["statement"], func(l logLine) bool { return l.Name == "silver/merge" && l.Table == "u_item" }))
	assert.Empty(t, u.Exits(0, "run").Stderr, "without --verbose")
}

func TestAJSONLogHasTheErrorAsJSON(t *testing.T) {
	u, _ := newItems(t, rig.DuckDB(t))
	u.Sim.Forbid("u_item")
	lines := parseLog(t, u.Exits(1, "run", "--log-format", "json").Stderr)
	require.Len(t, lines, 1)
	for message, logged := range lines {
		assert.Contains(t, message, "u_item cannot be read")
		assert.Equal(t, "ERROR", logged[0].Level)
	}
	assert.Contains(t, u.Exits(2, "run", "--log-format", "xml").Stderr, "must be text or json")
}

func TestNoSecretAndNoValueIsLogged(t *testing.T) {
	sim := simulator.New(simulator.Options{})
	sim.GenerateCMDB(simulator.CMDBOptions{Seed: 1, Applications: 8})
	applications := sim.IDs("cmdb_ci_business_app")
	u := user.New(t, sim, rig.DuckDB(t))
	log := u.Exits(0, "run", "-v").Stderr
	sim.Update("cmdb_ci_business_app", applications[0], simulator.Row{"name": "A new name"})
	sim.Delete("cmdb_ci_business_app", applications[1])
	log += u.Exits(0, "run", "-v").Stderr + u.Exits(0, "verify", "-v").Stderr
	log += u.Exits(0, "erase", "sys_user", "--record", sim.Visible("sys_user", "")[0]["email"], "-v").Stderr

	require.Contains(t, log, "sys_idIN(1 values)")
	assert.NotContains(t, log, sim.Password)
	for _, table := range []string{"cmdb_ci_business_app", "sys_user", "sys_user_group"} {
		for _, row := range sim.Visible(table, "") {
			for _, column := range []string{"sys_id", "name", "email"} {
				if value := row[column]; len(value) > 5 {
					assert.NotContains(t, log, value)
				}
			}
		}
	}
}
