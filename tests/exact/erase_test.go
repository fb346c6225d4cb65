package exact

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/erase"
	"nowlake/connector/pipeline"
	"nowlake/connector/record"
	"nowlake/connector/simulator"
	"nowlake/tests/rig"
)

// killAtEveryWrite lets attempt die at its first write, then at its second, and so on, each time in a new world, until it survives.
func killAtEveryWrite(t *testing.T, prepare func(*world), attempt func(*world) error, check func(*world)) {
	t.Parallel()
	for writes, survived := 0, false; !survived; writes++ {
		w := worldOn(t, rig.DuckDB(t), 4)
		prepare(w)
		w.dieAt(writes)
		err := attempt(w)
		w.dieAt(-1)
		if survived = err == nil; !survived {
			require.ErrorContains(t, err, errKilled.Error())
		}
		require.True(t, !survived || writes > 5, "it hardly wrote")
		check(w)
		require.False(t, t.Failed(), "after a kill at write %d", writes)
	}
}

func TestAKilledMaskingMasksEachValueOnce(t *testing.T) {
	looksMasked := strings.Repeat("ab", 32)
	killAtEveryWrite(t, func(w *world) {
		w.sim.Update(table, w.ids[0], simulator.Row{"u_name": looksMasked})
		w.sync()
		w.sim.Update(table, w.ids[0], simulator.Row{"u_name": "edited"})
		w.sync()
		w.entry = "mask: [u_name]"
	}, func(w *world) error { return w.try(pipeline.Request{}) }, func(w *world) {
		w.succeeds()
		var want, got []string
		for _, name := range append([]string{looksMasked}, valuesOf(w.sim.Visible(table, ""), "u_name")...) {
			want = append(want, record.Mask([]byte("key"), []byte(name)))
		}
		for _, v := range w.bronze() {
			got = append(got, v.values["u_name"])
		}
		assert.ElementsMatch(t, want, got)
		assert.Equal(t, record.Mask([]byte("key"), []byte("edited")), w.silver()[w.ids[0]])
	})
}

func TestAKilledErasureIsFinishedByTheNextRun(t *testing.T) {
	killAtEveryWrite(t, func(w *world) {
		w.sim.Update(table, w.ids[0], simulator.Row{"u_name": "private"})
		w.sync()
	}, func(w *world) error {
		ctx := context.Background()
		p, err := w.open(ctx, loadSettings(t, w.yaml()), nil, false)
		require.NoError(t, err)
		_, err = p.Erase(ctx, erase.Request{Table: table, Records: w.ids[:1], Columns: []string{"u_tier"}})
		return errors.Join(err, p.Close(ctx))
	}, func(w *world) {
		w.succeeds()
		stored := fmt.Sprint(w.bronze(), w.silver())
		// Killed before it was saved, the erasure has not happened at all.
		happened := !strings.Contains(stored, "private")
		assert.Equal(t, happened, !strings.Contains(stored, "gold"))
		assert.Len(t, w.silver(), map[bool]int{true: 3, false: 4}[happened])
		assert.False(t, w.succeeds(pipeline.Request{Full: true}).Changed())
	})
}

func valuesOf(rows []simulator.Row, column string) (values []string) {
	for _, row := range rows {
		values = append(values, row[column])
	}
	return values
}
