package exact

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"nowlake/connector/pipeline"
	"nowlake/connector/simulator"
	"nowlake/tests/rig"
)

// world is an instance with one table, and a lake to copy it to.
type world struct {
	*lakeCopier
	t   *testing.T
	sim *simulator.Instance
	url string
	// ids are the rows that the table began with, in the instance's order.
	ids []string
	// servicenow and entry are more settings, in YAML's flow style.
	servicenow, entry, filter string
}

// newWorld has the tiny limits, so that a table of over 20 rows is a large one.
func newWorld(t *testing.T, rows int, options ...simulator.Options) *world {
	t.Parallel()
	return worldOn(t, rig.DuckDB(t), rows, options...)
}

func worldOn(t *testing.T, destination rig.Destination, rows int, options ...simulator.Options) *world {
	o := append(options, simulator.Options{})[0]
	if o.FrozenAt.IsZero() {
		o.FrozenAt = time.Date(2026, 7, 1, 12, 0, 0, 0, time.UTC)
	}
	limits := tiny
	limits.BatchBytes, limits.KeysAtOnce, limits.RangeRows = 1<<20, 1000, 20
	w := &world{t: t, sim: simulator.New(o), lakeCopier: &lakeCopier{t: t, engine: destination.Open(t), limits: &limits}}
	w.sim.CreateTable(simulator.Table{Name: table, Columns: []simulator.Column{{Name: "u_name"}, {Name: "u_tier"}, {Name: "u_state", Type: "integer"}}})
	w.sim.CreateTable(simulator.Table{Name: "u_part", Parent: table})
	for i := range rows {
		w.sim.Insert(table, simulator.Row{"u_name": fmt.Sprint("row ", i), "u_tier": "gold", "u_state": fmt.Sprint(i % 3)})
	}
	w.ids = w.sim.IDs(table)
	w.sim.Advance(time.Hour)
	server, err := w.sim.Start()
	require.NoError(t, err)
	t.Cleanup(server.Close)
	w.url = server.URL
	return w
}

func (w *world) yaml() string {
	return fmt.Sprintf("cmdb: false\nservicenow: {%s}\ntables: [{name: %s, query: %q, %s}]", w.servicenow, table, w.filter, w.entry)
}

// try runs once, and then lets an hour pass.
func (w *world) try(request pipeline.Request) error {
	settings := loadSettings(w.t, w.yaml())
	client := connect(w.t, settings, w.sim, w.url)
	defer client.Close()
	defer w.sim.Advance(time.Hour)
	w.sim.ResetCounters()
	return w.run(context.Background(), settings, client, request)
}

func (w *world) succeeds(request ...pipeline.Request) *pipeline.TableReport {
	w.t.Helper()
	require.NoError(w.t, w.try(append(request, pipeline.Request{})[0]))
	return w.summary.Tables[0]
}

// sync requires a run to succeed and to leave an exact copy.
func (w *world) sync(request ...pipeline.Request) *pipeline.TableReport {
	w.t.Helper()
	report := w.succeeds(request...)
	w.requireExact()
	return report
}

func (w *world) exec(statement string) error { return w.engine.Exec(context.Background(), statement) }

func (w *world) requireExact() {
	w.t.Helper()
	visible, names := map[string]simulator.Row{}, map[string]string{}
	for _, row := range w.sim.Visible(table, w.filter) {
		visible[row["sys_id"]], names[row["sys_id"]] = row, row["u_name"]
	}
	bronze := w.bronze()
	requireNoDuplicates(w.t, bronze)
	require.Equal(w.t, withoutEmpty(visible), withoutEmpty(live(bronze)))
	require.Equal(w.t, names, w.silver())
}

func withoutEmpty(rows map[string]simulator.Row) map[string]simulator.Row {
	for _, row := range rows {
		for column, value := range row {
			if value == "" {
				delete(row, column)
			}
		}
	}
	return rows
}

// fails requires a run to fail with these words, and to store nothing.
func (w *world) fails(words ...string) {
	w.t.Helper()
	before := w.bronze()
	err := w.try(pipeline.Request{})
	for _, word := range words {
		require.ErrorContains(w.t, err, word)
	}
	require.ElementsMatch(w.t, before, w.bronze())
}

func (w *world) reasons() map[string]string {
	reasons := map[string]string{}
	for _, v := range w.bronze() {
		if v.change == "delete" {
			reasons[v.id] = v.reason
		}
	}
	return reasons
}

func (w *world) hide(ids ...string) {
	hidden := map[string]bool{}
	for _, id := range ids {
		hidden[id] = true
	}
	w.sim.HideRows(table, func(row simulator.Row) bool { return hidden[row["sys_id"]] })
}

// wholeRows picks the requests for pages of whole rows in key order.
func wholeRows(r simulator.Request) bool {
	return r.Table == table && len(r.Fields) == 0 && strings.Contains(r.Query, "ORDERBY")
}

// onPage calls do when the nth such page is asked for, and answers that and all later ones with what it returns.
func (w *world) onPage(n int32, do func() *simulator.Fault) {
	var pages atomic.Int32
	var fault atomic.Pointer[simulator.Fault]
	w.sim.OnRequest(func(r simulator.Request) *simulator.Fault {
		if wholeRows(r) && pages.Add(1) == n {
			fault.Store(do())
		}
		return fault.Load()
	})
}
