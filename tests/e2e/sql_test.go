package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"nowlake/connector/simulator"
	"nowlake/tests/rig"
	"nowlake/tests/rig/workspace"
	"nowlake/tests/user"
)

func TestSQLFormats(t *testing.T) {
	t.Parallel()
	u := user.New(t, simulator.New(simulator.Options{}), rig.DuckDB(t))
	const query = `SELECT 1.50 AS n, true AS b, NULL AS none, TIMESTAMP '2026-07-01 12:00:00' AS at, '=1+1' || chr(27) AS text,
		TIMESTAMP '2026-07-03 00:00:01.5' - TIMESTAMP '2026-07-01' AS took`
	assert.JSONEq(t, `[{"n":1.5,"b":true,"none":null,"at":"2026-07-01T12:00:00Z","text":"=1+1\u001b","took":"P0M2DT1.5S"}]`, u.OK("sql", "--format", "json", query))
	assert.Equal(t, "n,b,none,at,text,took\n1.5,true,,2026-07-01T12:00:00Z,'=1+1\\x1b,P0M2DT1.5S\n", u.OK("sql", "--format", "csv", query))
	assert.NotContains(t, u.OK("sql", query), "\x1b")
	assert.Equal(t, "[]\n", u.OK("sql", "--format", "json", "SELECT 1 WHERE false"))
	assert.Contains(t, u.Exits(2, "sql", "SELECT", "1").Stderr, "in quotes")
}

func TestAUsersStatementIsNeverSentTwice(t *testing.T) {
	t.Parallel()
	u := user.New(t, simulator.New(simulator.Options{}), rig.Databricks(t))
	for _, fault := range []workspace.Fault{workspace.Resend, workspace.LostReply} {
		before := len(u.Destination.Workspace.Statements())
		u.Destination.Workspace.FailStatements("SELECT 42", 1, fault)
		assert.Contains(t, u.Exits(1, "sql", "SELECT 42").Stderr, "may have run")
		assert.Len(t, u.Destination.Workspace.Statements(), before+1)
	}
}
