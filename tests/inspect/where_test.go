package inspect_test

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"nowlake/connector/commands/live"
	"nowlake/connector/config"
	"nowlake/connector/servicenow"
	"nowlake/connector/simulator"
	"nowlake/connector/support/render"
	"nowlake/tests/rig"
	"nowlake/tests/user"
)

// keys collects a result's first column.
type keys []string

func (k *keys) Add(values ...any) error {
	*k = append(*k, render.Text(values[0]))
	return nil
}

func (*keys) Close() error { return nil }

func newClient(t testing.TB, u *user.User) *servicenow.Client {
	client, err := servicenow.New(config.ServiceNow{Auth: "basic", MaxConnections: 4, Timeout: time.Minute, RetryWait: time.Millisecond, Zone: time.UTC},
		u.Server.URL, map[string]string{"USERNAME": u.Sim.Username, "PASSWORD": u.Sim.Password})
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}

// DuckDB, on a copy of the table, says what each WHERE means.
func TestAWhereMeansOnTheInstanceWhatItMeansInSQL(t *testing.T) {
	u := user.New(t, simulator.New(simulator.Options{}), rig.DuckDB(t))
	u.Sim.CreateTable(simulator.Table{Name: "u_t", Columns: []simulator.Column{{Name: "n", Type: "integer"}, {Name: "s"}}})
	for _, n := range []string{"", "-1", "2", "10"} {
		for _, s := range []string{"", "ab", "ba", "b", "o'c"} {
			u.Sim.Insert("u_t", simulator.Row{"n": n, "s": s})
		}
	}
	u.Settings("{cmdb: false, tables: u_t}")
	u.OK("run")
	engine, client := u.Destination.Open(t), newClient(t, u)

	atoms := []string{
		"n = 2", "n <> 2", "n < 2", "n <= 2", "n > -1", "n >= 10", "n BETWEEN -1 AND 2", "n NOT BETWEEN 2 AND 9", "n IN (2, 10)", "n NOT IN (-1)",
		"n IS NULL", "s IS NOT NULL", "s = 'o''c'", "s != 'b'", "s LIKE '%a%'", "s NOT LIKE '%b%'", "s LIKE 'b'",
	}
	random := rand.New(rand.NewPCG(1, 2))
	var condition func(depth int) string
	condition = func(depth int) string {
		if depth == 0 {
			return atoms[random.IntN(len(atoms))]
		}
		return fmt.Sprintf([]string{"%s AND %s", "%s OR %s", "(%s) AND (%s)", "NOT (%s OR %s)", "NOT %s AND %s"}[random.IntN(5)],
			condition(random.IntN(depth)), condition(random.IntN(depth)))
	}
	conditions := append([]string{"s LIKE 'b%'", "s LIKE '%b'"}, atoms...)
	for range 200 {
		conditions = append(conditions, condition(3))
	}
	for _, where := range conditions {
		var wanted, got keys
		require.NoError(t, engine.Query(t.Context(), "SELECT sys_id FROM silver_servicenow.u_t WHERE "+where, func(rows *sql.Rows) (err error) {
			for id := ""; err == nil && rows.Next(); wanted = append(wanted, id) {
				err = rows.Scan(&id)
			}
			return err
		}))
		query, err := live.ParseSelect("SELECT sys_id FROM u_t WHERE " + where)
		require.NoError(t, err, where)
		_, err = live.Run(t.Context(), client, query, live.Output{Open: func([]string) render.Rows { return &got }, Progress: func(int, int) {}})
		require.NoError(t, err, where)
		require.ElementsMatch(t, wanted, got, where)
	}
}
