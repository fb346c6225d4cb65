package exact

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/pipeline"
	"nowlake/connector/simulator"
)

var acceptLoss = pipeline.Request{AcceptLoss: []string{table}}

func TestAFilterOnNoRealColumnIsRefused(t *testing.T) {
	for _, noRows := range []bool{false, true} {
		for _, dictionary := range []bool{false, true} {
			t.Run(fmt.Sprintf("invalid matches nothing %t, dictionary %t", noRows, dictionary), func(t *testing.T) {
				w := newWorld(t, 5, simulator.Options{InvalidQueryMatchesNothing: noRows})
				if !dictionary {
					w.sim.Forbid("sys_dictionary")
				}
				w.filter = "u_teir=gold"
				w.fails("u_teir", "no such column")
				if dictionary || !noRows {
					w.fails("did you mean u_tier?")
				}
				w.filter = "u_tier=gold^u_name.nothing=1"
				w.fails("u_name.nothing")
			})
		}
	}
}

func TestAFilterThatTheInstanceWillNotRunIsRefused(t *testing.T) {
	w := newWorld(t, 5)
	w.filter = "u_state>1"
	undo := w.sim.IgnoreRanges(table, "u_state")
	w.fails("ignores range conditions on u_state")
	undo()
	undo = w.sim.ForbidRanges(table, "u_state")
	w.fails("refuses the filter", "query_range")
	undo()
	w.sync()
}

func TestWholesaleLossIsRefused(t *testing.T) {
	for _, rows := range []int{1, 15, 200} {
		t.Run(fmt.Sprint(rows, " rows hidden but counted"), func(t *testing.T) {
			w := newWorld(t, rows)
			w.sync()
			undo := w.sim.HideRows(table, nil)
			w.fails("lost a role", "--accept-loss u_item")
			w.fails("lost a role")
			undo()
			assert.False(t, w.sync().Changed())
		})
	}
	t.Run("half filtered out of the count", func(t *testing.T) {
		w := newWorld(t, 200)
		w.sync()
		w.sim.FilterRows(table, func(row simulator.Row) bool { return row["sys_id"] < w.ids[100] })
		w.fails("vanished", "--accept-loss u_item")
		assert.Equal(t, 100, w.sync(acceptLoss).Removed)
	})
	t.Run("the table closed", func(t *testing.T) {
		w := newWorld(t, 5)
		w.entry = "optional: true"
		w.sync()
		w.sim.Forbid(table)
		w.fails("cannot be read", "403")
	})
	t.Run("but a logged mass delete is none", func(t *testing.T) {
		w := newWorld(t, 200)
		w.sync()
		for _, id := range w.ids {
			w.sim.Delete(table, id)
		}
		assert.Equal(t, 200, w.sync().Removed)
	})
}

func TestAColumnThatStopsBeingServedIsRefused(t *testing.T) {
	w := newWorld(t, 50)
	w.sync()
	undo := w.sim.HideColumn(table, "u_tier", nil)
	w.sim.Update(table, w.ids[0], simulator.Row{"u_name": "edited"})
	w.fails("column u_tier", "--accept-loss u_item")
	w.sync(acceptLoss)

	// With the grant back, the values return although no row is stamped.
	undo()
	assert.Equal(t, 50, w.sync().Updated)
}

func TestAColumnLostInTheMiddleOfARun(t *testing.T) {
	w := newWorld(t, 50)
	w.sync()
	w.sim.Update(table, w.ids[0], simulator.Row{"u_name": "edited"})
	w.onPage(1, func() *simulator.Fault {
		w.sim.HideColumn(table, "u_tier", nil)
		return nil
	})
	w.fails("column u_tier")
}

func TestAColumnHiddenInSomeRowsIsNotLost(t *testing.T) {
	w := newWorld(t, 50)
	w.sim.HideColumn(table, "u_tier", func(row simulator.Row) bool { return !slices.Contains(w.ids[20:22], row["sys_id"]) })
	w.sync()
	w.sim.Update(table, w.ids[0], simulator.Row{"u_name": "edited"})
	w.sync()
}

func TestAnotherInstanceIsRefused(t *testing.T) {
	w := newWorld(t, 5)
	w.sync()
	moved, err := w.sim.Start()
	require.NoError(t, err)
	defer moved.Close()
	w.url = moved.URL
	w.fails("now points to", "`source`", "--accept-new-url")
	assert.False(t, w.sync(pipeline.Request{AcceptNewURL: true}).Changed())
	w.sync()
}

func TestTheOtherModesTableIsRefusedDespiteAState(t *testing.T) {
	w := newWorld(t, 5)
	w.sync()
	require.NoError(t, w.engine.Exec(context.Background(), "CREATE OR REPLACE TABLE bronze_servicenow.u_item (sys_id STRING)"))
	require.ErrorContains(t, w.try(pipeline.Request{}), "a source has one mode")
}

func TestANewerFormatIsRefused(t *testing.T) {
	w := newWorld(t, 5)
	w.sync()
	require.NoError(t, w.engine.Exec(context.Background(), `UPDATE bronze_servicenow.nowlake_state SET state = '{"format":99,"ranges":"other"}'`))
	w.fails("newer nowlake", "upgrade")
}

func TestAColumnHiddenInMostRowsOfABusyTableIsNotLost(t *testing.T) {
	w := newWorld(t, 1100)
	w.sim.HideColumn(table, "u_tier", func(row simulator.Row) bool { return row["u_name"] != "row 1099" })
	w.sync()
	w.sim.OnRequest(func(r simulator.Request) *simulator.Fault {
		if slices.Contains(r.Fields, "u_tier") {
			w.sim.Insert(table, simulator.Row{})
		}
		return nil
	})
	w.succeeds()
}
