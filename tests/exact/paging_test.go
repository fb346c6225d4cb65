package exact

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/extract"
	"nowlake/connector/pipeline"
	"nowlake/connector/simulator"
)

func TestHiddenRowsEndNoScan(t *testing.T) {
	for name, hidden := range map[string]func(i int) bool{
		"every tenth":  func(i int) bool { return i%10 == 0 },
		"at the start": func(i int) bool { return i < 250 },
		"at the end":   func(i int) bool { return i >= 750 },
		"in between":   func(i int) bool { return i >= 300 && i < 650 },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 1000)
			w.entry = "page_size: 100"
			var ids []string
			for i, id := range w.ids {
				if hidden(i) {
					ids = append(ids, id)
				}
			}
			w.hide(ids...)
			assert.Equal(t, len(ids), w.sync().Hidden)

			w.sim.DeleteUnlogged(table, w.ids[701])
			report := w.sync()
			assert.Equal(t, []int{len(ids), 1}, []int{report.Hidden, report.Removed})
		})
	}
}

func TestRowsDeletedBehindAnOffsetHideNone(t *testing.T) {
	w := newWorld(t, 100)
	w.entry, w.servicenow = "page_size: 30", "max_connections: 1"
	w.hide(w.ids[:70]...)
	var once atomic.Bool
	w.sim.OnRequest(func(r simulator.Request) *simulator.Fault {
		if wholeRows(r) && r.Offset > 50 && once.CompareAndSwap(false, true) {
			for _, id := range w.ids[:40] {
				w.sim.DeleteUnlogged(table, id)
			}
		}
		return nil
	})
	w.sync()
	require.True(t, once.Load())
}

func TestCancelledPagesAreAskedForAgainSmaller(t *testing.T) {
	for _, shape := range simulator.CancelledShapes {
		t.Run(shape.String(), func(t *testing.T) {
			w := newWorld(t, 600)
			w.sim.Update(table, w.ids[0], simulator.Row{"u_name": simulator.CancelledMessage})
			w.sim.OnRequest(func(r simulator.Request) *simulator.Fault {
				if r.Table == table && r.Limit > 150 {
					return shape
				}
				return nil
			})
			assert.Positive(t, w.sync().Retries)
		})
	}
}

func TestPassingFaultsAreRiddenOut(t *testing.T) {
	w := newWorld(t, 200)
	w.entry, w.servicenow = "page_size: 10", "timeout: 2s"
	faults := append(passingFaults[:len(passingFaults):len(passingFaults)], simulator.Stall, simulator.StallMidBody, simulator.Status(500))
	var requests atomic.Int32
	w.sim.OnRequest(func(r simulator.Request) *simulator.Fault {
		if n := int(requests.Add(1)); n%2 == 0 && n/2 <= len(faults) {
			return faults[n/2-1]
		}
		return nil
	})
	w.sync()
	require.Greater(t, int(requests.Load()), 2*len(faults))
}

func TestOddKeys(t *testing.T) {
	for _, punctuationFirst := range []bool{false, true} {
		t.Run(fmt.Sprint("punctuation first ", punctuationFirst), func(t *testing.T) {
			w := newWorld(t, 0, simulator.Options{PunctuationFirst: punctuationFirst})
			w.entry = "page_size: 7"
			prefixes := []string{"global", "GLOBAL.", "a_", "a-", "a^NQ", "a,", "é", "'\"", "javascript:gs.x()", "${x}", "%41", "ffffffffffff"}
			for i := range 120 {
				w.sim.Insert(table, simulator.Row{"sys_id": fmt.Sprint(prefixes[i%len(prefixes)], i), "u_name": "odd"})
			}
			w.sim.OnRequest(func(r simulator.Request) *simulator.Fault {
				assert.NotContains(t, r.Query, "javascript:")
				assert.NotContains(t, r.Query, "^NQ")
				return nil
			})
			w.sync()
			for i, prefix := range prefixes {
				w.sim.Update(table, fmt.Sprint(prefix, i), simulator.Row{"u_name": "edited"})
				w.sim.DeleteUnlogged(table, fmt.Sprint(prefix, i+len(prefixes)))
			}
			report := w.sync()
			assert.Equal(t, []int{len(prefixes), len(prefixes)}, []int{report.Updated, report.Removed})
		})
	}
}

// The limits are the real ones here, on either side of the size that is swept in every run.
func TestAtTheRealLimits(t *testing.T) {
	for _, rows := range []int{extract.DefaultLimits.SmallTable, extract.DefaultLimits.SmallTable + 500} {
		t.Run(fmt.Sprint(rows), func(t *testing.T) {
			w := newWorld(t, rows) // all stamped in one second
			w.limits = nil
			require.NoError(t, w.try(pipeline.Request{}))
			require.NoError(t, w.try(pipeline.Request{}))
			assert.LessOrEqual(t, w.summary.Tables[0].Requests, 3)
			assert.LessOrEqual(t, w.sim.Counters().Requests, 3+2, "and one each to sign in and to ask the dictionary")

			w.sim.DeleteUnlogged(table, w.ids[17])
			w.sim.Insert(table, simulator.Row{"u_name": "imported", "sys_created_on": "2019-01-01 00:00:00", "sys_updated_on": "2019-01-01 00:00:00"})
			if rows > extract.DefaultLimits.SmallTable {
				w.sim.Advance(day - 2*time.Hour)
			}
			w.sync()
		})
	}
}

func TestAFailingRangeFailsTheRunAndLosesNothing(t *testing.T) {
	w := newWorld(t, 400)
	w.entry = "page_size: 20"
	w.sim.OnRequest(func(r simulator.Request) *simulator.Fault {
		if wholeRows(r) && strings.Contains(r.Query, "sys_id>"+w.ids[79]) {
			time.Sleep(20 * time.Millisecond)
			return simulator.Status(503)
		}
		return nil
	})
	require.ErrorContains(t, w.try(pipeline.Request{}), "503")
	assert.Empty(t, w.reasons())
	assert.False(t, w.has("silver_servicenow", table), "half a table is not shown")
	stored := live(w.bronze())
	require.NotEmpty(t, stored)

	// A stored row is edited, and an hour passes.
	for id := range stored {
		w.sim.Update(table, id, simulator.Row{"u_name": "edited meanwhile"})
		break
	}
	w.sim.Advance(time.Hour)
	w.sim.OnRequest(nil)
	assert.Equal(t, 400-len(stored)+1, w.sync().Read, "only the rest and the edit are read")
}

func TestChangesDuringALoad(t *testing.T) {
	w := newWorld(t, 300)
	w.entry = "page_size: 10"
	w.onPage(15, func() *simulator.Fault {
		for i := 0; i < 300; i += 10 {
			w.sim.Update(table, w.ids[i], simulator.Row{"u_name": "edited"})
			w.sim.DeleteUnlogged(table, w.ids[i+1])
			w.sim.Insert(table, simulator.Row{"u_name": "new"})
		}
		return nil
	})
	require.NoError(t, w.try(pipeline.Request{}))
	w.sync()
}

func TestRangesForbiddenOrIgnored(t *testing.T) {
	for name, withdraw := range map[string]func(*simulator.Instance, string, string) simulator.Undo{
		"forbidden": (*simulator.Instance).ForbidRanges, "ignored": (*simulator.Instance).IgnoreRanges,
	} {
		for _, column := range []string{"sys_id", "sys_updated_on"} {
			t.Run(name+" on "+column, func(t *testing.T) {
				w := newWorld(t, 100)
				w.entry = "page_size: 30"
				w.hide(w.ids[40:45]...)
				withdraw(w.sim, table, column)
				assert.Equal(t, 5, w.sync().Hidden)
				w.sim.Update(table, w.ids[3], simulator.Row{"u_name": "edited"})
				w.sim.Delete(table, w.ids[4])
				w.sync()
			})
		}
	}
}

func TestNoRangesOnAMovingTableIsRefused(t *testing.T) {
	w := newWorld(t, 100)
	w.entry = "page_size: 30"
	w.sync()
	w.sim.IgnoreRanges(table, "sys_id")
	var next atomic.Int32
	w.sim.OnRequest(func(r simulator.Request) *simulator.Fault {
		if r.Table == table && r.Offset > 0 && len(r.Fields) == 0 {
			w.sim.DeleteUnlogged(table, w.ids[next.Add(1)])
		}
		return nil
	})
	err := w.try(pipeline.Request{Full: true})
	require.ErrorContains(t, err, "not safe")
	require.ErrorContains(t, err, "query_range")
	assert.Empty(t, w.reasons())
}

func TestAnEndlessReplyIsRefused(t *testing.T) {
	w := newWorld(t, 5, simulator.Options{NoGzip: true})
	w.sim.OnRequest(func(simulator.Request) *simulator.Fault { return simulator.EndlessValue })
	w.fails("longer than the 64 MiB")
	assert.Equal(t, 1, w.sim.Counters().Requests)
}

func TestPagesGrowAgainAmongHiddenRows(t *testing.T) {
	w := newWorld(t, 1000)
	w.servicenow, w.entry = "max_connections: 1", "page_size: 256"
	w.hide(w.ids[:990]...)
	var pages atomic.Int32
	w.sim.OnRequest(func(r simulator.Request) *simulator.Fault {
		if wholeRows(r) && pages.Add(1) <= 7 {
			return simulator.Status(503)
		}
		return nil
	})
	w.sync()
	assert.Less(t, pages.Load(), int32(250))
}

func TestRangesAnsweredWithNoRows(t *testing.T) {
	w := newWorld(t, 100)
	w.entry = "page_size: 30"
	w.sim.OnRequest(func(r simulator.Request) *simulator.Fault {
		if r.Table == table && (strings.Contains(r.Query, "sys_id>") || strings.Contains(r.Query, "sys_id<")) {
			return simulator.NoRows
		}
		return nil
	})
	w.sync()
}
