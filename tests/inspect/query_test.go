package inspect_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/simulator"
	"nowlake/tests/user"
)

// query returns the rows, in which null is empty.
func query(t *testing.T, u *user.User, args ...string) []simulator.Row {
	t.Helper()
	return decode[[]simulator.Row](t, u.OK(append([]string{"query", "--format", "json"}, args...)...))
}

func byKey(rows []simulator.Row) []simulator.Row {
	slices.SortFunc(rows, func(a, b simulator.Row) int { return strings.Compare(a["sys_id"], b["sys_id"]) })
	return rows
}

func column(rows []simulator.Row, name string) (values []string) {
	for _, row := range rows {
		values = append(values, row[name])
	}
	return values
}

func TestQueryReadsALargeTableWholeAndInParallel(t *testing.T) {
	u := newUser(t, simulator.Options{Capacity: simulator.Capacity{PerRequest: 10 * time.Millisecond}})
	u.Sim.GenerateTable(simulator.WideTable{Name: "u_wide", Rows: 7000, Columns: 30})
	u.Sim.HideRows("u_wide", func(row simulator.Row) bool { return row["sys_id"] < "4" || row["sys_id"][31] == '0' })
	visible := u.Sim.Visible("u_wide", "")

	result := u.Exits(0, "query", "u_wide", "--format", "json")
	require.True(t, assert.ObjectsAreEqual(visible, byKey(decode[[]simulator.Row](t, result.Stdout))), "the rows differ")
	assert.Contains(t, result.Stderr, fmt.Sprintf("counted %d more", 7000-len(visible)))
	assert.Greater(t, u.Sim.Counters().PeakConcurrency, 1)

	u.OK("query", "u_wide", "--output", "rows.parquet")
	stored := decode[[]simulator.Row](t, u.OK("sql", "--format", "json", "SELECT * FROM read_parquet('"+filepath.Join(u.Dir, "rows.parquet")+"')"))
	require.True(t, assert.ObjectsAreEqual(visible, byKey(stored)), "the rows differ")

	// More than a page of hidden rows comes first.
	for _, limit := range []int{0, 1, 30, 1500} {
		assert.Equal(t, column(visible[:limit], "sys_id"), column(query(t, u, "u_wide", "--columns", "sys_id", "--limit", fmt.Sprint(limit)), "sys_id"))
	}
	const order = "u_count_2>0^ORDERBYDESCu_name_1"
	assert.Equal(t, column(u.Sim.Visible("u_wide", order+"^ORDERBYsys_id"), "sys_id"), column(query(t, u, "u_wide", "--filter", order), "sys_id"))

	// A table that cannot be ranged is read by offset.
	u.Sim.IgnoreRanges("u_wide", "sys_id")
	assert.Equal(t, column(visible, "sys_id"), column(byKey(query(t, u, "u_wide", "--columns", "sys_id")), "sys_id"))
}

func TestQueryNeverPassesAPartForTheWhole(t *testing.T) {
	u := userWithNoFlags(t)
	u.Sim.GenerateTable(simulator.WideTable{Name: "u_wide", Rows: 2500, Columns: 8})
	u.Write("rows.csv", "earlier")
	u.Sim.OnRequest(func(r simulator.Request) *simulator.Fault {
		if r.Offset >= 1000 {
			u.Sim.Insert("u_wide", simulator.Row{"u_name_1": "A"})
		}
		return nil
	})
	assert.Contains(t, u.Exits(1, "query", "u_wide", "--filter", "ORDERBYu_name_1", "-o", "rows.csv").Stderr, "not whole")
	assert.Equal(t, "earlier", read(t, u, "rows.csv"))
	assert.Equal(t, []string{"rows.csv"}, files(t, u.Dir))
}

func TestQueryFormats(t *testing.T) {
	u := userWithNoFlags(t)
	caller := u.Sim.Insert("sys_user", simulator.Row{"name": "Caller Ü", "email": "caller@example.com"})
	u.Sim.Insert("incident", simulator.Row{"number": "X1", "state": "2", "caller_id": caller, "short_description": "=cmd|'x'", "description": "a\x1b[2J\n\"b\"\u009b"})
	args := []string{"query", " Incident ", "--filter", "number=X1", "--columns", "State; caller_id.email,short_description", "--columns", "description,category"}
	printed := func(more ...string) string { return u.OK(slices.Concat(args, more)...) }

	assert.Equal(t, "state,caller_id.email,short_description,description,category\n2,caller@example.com,'=cmd|'x',\"a\\x1b[2J\n\"\"b\"\"\\u009b\",\n", printed("--format", "csv"))
	assert.Equal(t, `{"state":"2","caller_id.email":"caller@example.com","short_description":"=cmd|'x'","description":"a\u001b[2J\n\"b\"\u009b","category":null}`+"\n", printed("--format", "jsonl"))
	assert.Contains(t, printed(), `a\x1b[2J\n"b"\u009b`)
	assert.Regexp(t, `^state +2\nstate_display +In Progress\ncaller_id.email +caller@example.com\n`, printed("--first", "--labels"))
	printed("-o", "row.parquet")
	assert.Regexp(t, `^state,caller_id.email,short_description,description,category\n`, u.OK("sql", "--format", "csv", "FROM 'row.parquet'"))

	assert.Equal(t, "Caller Ü", query(t, u, "incident", "--filter", "number=X1", "--labels")[0]["caller_id_display"])
	assert.Equal(t, []simulator.Row{{"caller_id_display": "Caller Ü"}}, query(t, u, "incident", "--filter", "number=X1", "--columns", "caller_id_display"))
	assert.Contains(t, u.Exits(1, "query", "incident", "--filter", "number=X2", "--first").Stderr, "no row")

	addView(u.Sim)
	assert.ElementsMatch(t, column(u.Sim.Visible("u_view", ""), "i_number"), column(query(t, u, "u_view"), "i_number"))
	assert.Len(t, query(t, u, "u_view", "--limit", "2"), 2)
}

func TestQueryOnATerminalShowsAGlance(t *testing.T) {
	u := userWithNoFlags(t)
	for range 60 {
		u.Sim.Insert("incident", simulator.Row{"number": "INC"})
	}
	screen := onTerminal(t, u, "query", "incident").exits(0)
	assert.Equal(t, 50, strings.Count(screen, "INC"))
	assert.Contains(t, screen, "these are 50 of")
	assert.Contains(t, screen, "--columns")
	assert.Equal(t, len(u.Sim.IDs("incident")), strings.Count(u.OK("query", "incident"), "INC"))
	assert.Contains(t, onTerminal(t, u, "query", "incident", "--format", "parquet").exits(2), "--output")
}

func TestQueryNeverPrintsAPassword(t *testing.T) {
	u := userWithNoFlags(t)
	id := u.Sim.Insert("sys_user", simulator.Row{"user_name": "someone", "user_password": "s3cret-hash"})
	u.Sim.Insert("incident", simulator.Row{"caller_id": id})
	for range 2 {
		for _, args := range [][]string{{"sys_user"}, {"sys_user", "--labels"}, {"SELECT * FROM Display.sys_user"}} {
			out := u.OK(append([]string{"query", "--format", "csv"}, args...)...)
			assert.Contains(t, out, "someone")
			assert.NotContains(t, out, "s3cret")
		}
		for _, args := range [][]string{
			{"sys_user", "--columns", "user_password"}, {"incident", "--columns", "caller_id.user_password"},
			{"SELECT user_password_display_value AS name FROM Display.sys_user"},
		} {
			result := u.Exits(2, append([]string{"query"}, args...)...)
			assert.Contains(t, result.Stderr, "never prints")
			assert.Empty(t, result.Stdout)
		}
		u.Sim.Forbid("sys_dictionary") // the second time, only the name tells
	}
}

func TestQueryRefusesWhatTheInstanceWouldDrop(t *testing.T) {
	u := userWithNoFlags(t)
	u.Sim.IgnoreRanges("incident", "priority")
	u.Sim.HideColumn("incident", "category", nil)
	for cause, args := range map[string][]string{
		"did you mean active?":             {"incident", "--filter", "activ=true"},
		"did you mean state?":              {"SELECT * FROM Actual.incident WHERE stat_value = 1"},
		"did you mean number?":             {"incident", "--columns", "numbr"},
		"did you mean opened_at?":          {"incident", "--filter", "ORDERBYopend_at"},
		"did you mean incident?":           {"incidnet"},
		"query_range on incident.priority": {"incident", "--filter", "priority<2"},
		"will not sort by priority":        {"SELECT number FROM incident ORDER BY priority LIMIT 1"},
		"read ACL on incident.category":    {"incident", "--columns", "number,category"},
	} {
		result := u.Exits(1, append([]string{"query", "--format", "csv"}, args...)...)
		assert.Contains(t, result.Stderr, cause)
		assert.Empty(t, result.Stdout)
	}
	assert.Contains(t, u.Exits(0, "query", "incident").Stderr, "cannot read them: category")
}

func TestQueryTakesDataFactorysForm(t *testing.T) {
	u := userWithNoFlags(t)
	u.Sim.AddColumn("incident", simulator.Column{Name: "u_old_value"})
	u.Sim.Insert("incident", simulator.Row{"number": "O'1", "state": "7", "u_old_value": "old", "opened_at": "2031-01-01 10:00:00"})
	u.Sim.OnRequest(func(r simulator.Request) *simulator.Fault {
		if r.Table == "incident" && slices.Contains(r.Fields, "state") {
			assert.Contains(t, r.Query, "number=O'1", "the filter is pushed down")
		}
		return nil
	})
	assert.Equal(t, []simulator.Row{{"state_value": "7", "u_old_value": "old", "u_old_value_value": "old"}},
		query(t, u, "SELECT state_value, u_old_value, u_old_value_value FROM Actual.incident WHERE number_value = 'O''1';"))
	u.Sim.OnRequest(nil)

	assert.Equal(t, []simulator.Row{{"state_display_value": "Closed", "n": "O'1"}},
		query(t, u, "select top 1 state_display_value, number_display_value as n from display.incident order by opened_at_value desc"))
	assert.Len(t, query(t, u, "SELECT number FROM incident WHERE opened_at = '2031-01-01T12:00:00+02:00'"), 1)

	const byLabel = "SELECT number_display_value FROM Display.incident WHERE state_display_value IN ('closed', 'New') AND priority_value > 1"
	wanted := column(u.Sim.Visible("incident", "stateIN1,7^priority>1"), "number")
	require.Greater(t, len(wanted), 1)
	assert.ElementsMatch(t, wanted, column(query(t, u, byLabel), "number_display_value"))
	assert.Len(t, query(t, u, byLabel+" LIMIT 1"), 1)
	assert.Empty(t, query(t, u, byLabel+" LIMIT 0"))
}

func TestQueryRefusesWhatItCannotHonour(t *testing.T) {
	u := userWithNoFlags(t)
	const where = "SELECT number FROM incident WHERE "
	for statement, cause := range map[string]string{
		"SELECT count(*) FROM incident":                                     "count(*) is not supported",
		"SELECT DISTINCT state FROM incident":                               "DISTINCT",
		"SELECT state FROM incident GROUP BY state":                         "GROUP BY",
		"SELECT number FROM incident LIMIT 1 OFFSET 1":                      "OFFSET",
		"SELECT number FROM incident UNION ALL SELECT number FROM task":     "UNION",
		"SELECT number FROM incident JOIN sys_user ON caller_id = sys_id":   "dot-walked",
		"SELECT number FROM other.incident":                                 "no schema other",
		"DELETE FROM incident WHERE active":                                 "a live query is SELECT",
		"SELECT number FROM incident; SELECT 1":                             "one statement",
		`SELECT "number^NQx" FROM incident`:                                 "no column's name",
		"SELECT * FROM Display.incident WHERE state_display_value > 'a'":    "raw value",
		"SELECT * FROM Display.incident ORDER BY state_display_value":       "cannot sort by the label",
		where + "number = 'x^NQactive=true'":                                "cannot be sent",
		where + "number = 'JavaScript:gs.getUserID()'":                      "cannot be sent",
		where + "number IN ('a,b')":                                         "comma",
		where + "priority < '=3'":                                           "change the operator",
		where + "number = NULL":                                             "IS NULL",
		where + "number = category":                                         "not a plain value",
		where + "number LIKE 'I%1'":                                         "only before and after",
		where + "number NOT LIKE 'I%'":                                      "cannot be negated",
		where + "opened_at > 'yesterday'":                                   "holds times",
		where + strings.Repeat("(state = 1 AND active) OR ", 30) + "active": "multiplied out",
		where + strings.Repeat("(", 40000) + "active":                       "longer than",
		where + strings.Repeat("(", 30000) + "active":                       "cannot be read",
	} {
		assert.Contains(t, u.Exits(2, "query", statement).Stderr, cause)
	}
	assert.Zero(t, u.Sim.Counters().Tables["incident"].Requests)
	// Percent-encoding is no way around the rule on ^.
	assert.Empty(t, query(t, u, where+"number IN ('x%5ENQactive%3Dtrue')"))
}
