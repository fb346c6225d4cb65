package exact

import (
	"database/sql"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/pipeline"
	"nowlake/connector/simulator"
)

func zone(t *testing.T, name string) *time.Location {
	location, err := time.LoadLocation(name)
	require.NoError(t, err)
	return location
}

func TestTheWatermarkIsTheServersClockLessTheOverlap(t *testing.T) {
	w := newWorld(t, 100, simulator.Options{UserZone: zone(t, "Asia/Hong_Kong")})
	// Were the newest stamp the mark, this row would hide every later change.
	w.sim.Insert(table, simulator.Row{"u_name": "future", "sys_updated_on": "2031-01-01 00:00:00"})
	w.sim.Insert(table, simulator.Row{"u_name": "unstamped", "sys_updated_on": "", "sys_created_on": ""})
	w.sync()

	w.sim.Advance(-time.Hour) // back to the moment of that run
	w.sim.CommitLate(table, simulator.Row{"sys_id": w.ids[0], "u_name": "late"}, 9*time.Minute)
	w.sim.Update(table, w.ids[1], simulator.Row{"u_name": "first in this second"})
	var bound atomic.Value
	w.sim.OnRequest(func(r simulator.Request) *simulator.Fault {
		if r.Table == table && strings.HasPrefix(r.Query, "sys_updated_on>=") {
			bound.Store(r.Query)
		}
		return nil
	})
	assert.Equal(t, 2, w.sync().Read, "only the changes are read whole")
	assert.Equal(t, "sys_updated_on>=2026-07-01 12:50:00^ORDERBYsys_id", bound.Load())

	w.sim.Advance(-time.Hour)
	w.sim.Update(table, w.ids[1], simulator.Row{"u_name": "second in this second"})
	assert.Equal(t, 1, w.sync().Read)
	assert.Zero(t, w.sync().Read)
}

func TestASecondEditInOneSecondWithoutAModCount(t *testing.T) {
	w := newWorld(t, 50)
	w.sim.HideColumn(table, "sys_mod_count", nil)
	w.sim.Update(table, w.ids[0], simulator.Row{"u_name": "first"})
	w.sync()
	w.sim.Advance(-time.Hour)
	w.sim.Update(table, w.ids[0], simulator.Row{"u_name": "second"})
	w.sync()
}

func TestAClockThatIsSetBack(t *testing.T) {
	w := newWorld(t, 50)
	w.sync()
	w.sim.Advance(-5 * time.Hour)
	w.sim.Update(table, w.ids[0], simulator.Row{"u_name": "edited"})
	w.sim.Advance(time.Hour)
	w.sync()
}

func TestTimesInAQueryReadInTheAccountsZone(t *testing.T) {
	w := newWorld(t, 50, simulator.Options{UserZone: zone(t, "America/Los_Angeles"), LiteralsInUserZone: true})
	w.sync()
	w.sim.Update(table, w.ids[0], simulator.Row{"u_name": "edited"})
	assert.Contains(t, fmt.Sprint(w.sync().Notes), "time zone")
}

func TestASourceThatServesLocalTime(t *testing.T) {
	// The first run is at 02:45 summer time. Twenty minutes later it is 02:05 winter time.
	w := newWorld(t, 50, simulator.Options{RawZone: zone(t, "Europe/Berlin"), FrozenAt: time.Date(2026, 10, 24, 23, 45, 0, 0, time.UTC)})
	w.servicenow = "timezone: Europe/Berlin"
	w.sync()
	w.sim.Advance(-40 * time.Minute)
	w.sim.Update(table, w.ids[0], simulator.Row{"u_name": "in the repeated hour"})
	require.Equal(t, "2026-10-25 02:05:00", w.sim.Get(table, w.ids[0])["sys_updated_on"])
	w.sim.Advance(time.Hour)
	w.sim.Update(table, w.ids[1], simulator.Row{"u_name": "in winter"})
	assert.Equal(t, 2, w.sync().Read)

	w.each("SELECT sys_created_on, sys_updated_on FROM silver_servicenow.u_item WHERE u_name = 'in winter'", func(rows *sql.Rows) error {
		var created, updated time.Time
		err := rows.Scan(&created, &updated)
		assert.Equal(t, "2026-10-24T23:45:00Z 2026-10-25T02:05:00Z", created.Format(time.RFC3339)+" "+updated.Format(time.RFC3339))
		return err
	})
}

func TestEachRemovalHasItsReason(t *testing.T) {
	for name, logged := range map[string]string{"log readable": "deleted", "log forbidden": "gone", "log pruned": "gone"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 100)
			w.filter = "u_tier=gold"
			part := w.sim.Insert("u_part", simulator.Row{"u_name": "of a subclass", "u_tier": "gold"})
			w.sync()

			deleted := w.sim.Delete(table, w.ids[10])
			w.sim.Delete("u_part", part)
			w.sim.DeleteUnlogged(table, w.ids[30])
			w.sim.Archive(table, w.ids[50])
			w.sim.Update(table, w.ids[70], simulator.Row{"u_tier": "tin"})
			for range 5 { // as many arrive as go
				w.sim.Insert(table, simulator.Row{"u_name": "new", "u_tier": "gold"})
			}
			switch name {
			case "log forbidden":
				w.sim.Forbid("sys_audit_delete")
			case "log pruned":
				w.sim.PruneDeleteLog()
			}
			w.sync()
			assert.Equal(t, map[string]string{
				w.ids[10]: logged, part: logged, w.ids[30]: "gone", w.ids[50]: "archived", w.ids[70]: "left_filter",
			}, w.reasons())

			w.sim.Restore(deleted)
			assert.Equal(t, 1, w.sync().Inserted)
		})
	}
}

func TestRowsArrivingDuringARunHideNoRemoval(t *testing.T) {
	w := newWorld(t, 100)
	w.sync()
	w.sim.DeleteUnlogged(table, w.ids[5])
	w.sim.OnRequest(func(r simulator.Request) *simulator.Fault {
		if r.Table == table { // one more beside the deleted row, before every request
			w.sim.Insert(table, simulator.Row{"sys_id": fmt.Sprint(w.ids[5], r.Sequence)})
		}
		return nil
	})
	require.NoError(t, w.try(pipeline.Request{}))
	assert.Contains(t, w.reasons(), w.ids[5])
}

func TestAnEditWithNoTraceArrivesWithinSevenDays(t *testing.T) {
	w := newWorld(t, 400)
	w.sync()
	for i := 0; i < 400; i += 7 {
		w.sim.UpdateSilently(table, w.ids[i], simulator.Row{"u_name": "edited"})
	}
	for range 7 {
		w.sim.Advance(day - time.Hour)
		require.NoError(t, w.try(pipeline.Request{}))
		assert.LessOrEqual(t, w.summary.Tables[0].AuditRows, 100, "the comparison is spread over the days")
	}
	w.requireExact()
}

func TestFullStoresOnlyWhatDiffers(t *testing.T) {
	w := newWorld(t, 30)
	w.sync()
	original := w.sim.Get(table, w.ids[0])["u_name"]
	for _, name := range []string{"other", original} {
		w.sim.UpdateSilently(table, w.ids[0], simulator.Row{"u_name": name})
		assert.Equal(t, 30, w.sync(pipeline.Request{Full: true}).Read)
	}
	assert.Len(t, w.bronze(), 32)
}

func TestFiltersAsCopiedFromAList(t *testing.T) {
	w := newWorld(t, 120)
	w.entry = "page_size: 10"
	w.sim.OnRequest(func(r simulator.Request) *simulator.Fault {
		// The instance ignores whatever follows ^EQ, and the list's order would break paging by key.
		assert.NotRegexp(t, `\^EQ|ORDERBYu_name`, r.Params.Get("sysparm_query"))
		return nil
	})
	for i, filter := range []string{"u_state=1^NQu_state=2^EQ", "u_state=0^ORu_state=1^u_tier=gold^EQ^ORDERBYu_name", "", "u_state>1"} {
		w.filter = filter
		w.sync()
		for j := range 3 {
			w.sim.Update(table, w.ids[10*i+j], simulator.Row{"u_state": fmt.Sprint(j)})
		}
		w.sync()
	}
	for _, reason := range w.reasons() {
		assert.Equal(t, "left_filter", reason)
	}
}

func TestAFilterThatMatchesNothingSaysSo(t *testing.T) {
	w := newWorld(t, 5)
	w.filter = "sys_class_name=Business Service"
	assert.Contains(t, fmt.Sprint(w.sync().Notes), "the filter matched nothing")
}

func TestADeleteLogThatTimesOutIsDoneWithout(t *testing.T) {
	w := newWorld(t, 100)
	w.sync()
	w.sim.Delete(table, w.ids[0])
	w.sim.OnRequest(func(r simulator.Request) *simulator.Fault {
		if r.Table == "sys_audit_delete" {
			return simulator.CancelledShapes[0]
		}
		return nil
	})
	assert.Contains(t, fmt.Sprint(w.sync().Notes), "sys_audit_delete")
	assert.Equal(t, map[string]string{w.ids[0]: "gone"}, w.reasons())
}

func TestASnapshotStandsWhateverBecomesOfTheColumns(t *testing.T) {
	w := newWorld(t, 5)
	w.entry = "mode: snapshot"
	w.sync()
	w.sim.Delete(table, w.ids[0])
	w.sim.AddColumn(table, simulator.Column{Name: "u_new"})
	assert.False(t, w.succeeds().Changed())
	w.sim.DropColumn(table, "u_tier")
	w.sim.HideColumn(table, "u_state", nil)
	assert.False(t, w.succeeds().Changed())
}

func TestAnIncrementalTableKeepsItsRows(t *testing.T) {
	w := newWorld(t, 10)
	w.entry = "mode: incremental"
	w.succeeds()
	w.sim.Update(table, w.ids[0], simulator.Row{"u_name": "edited"})
	w.sim.Advance(day)
	assert.Equal(t, 1, w.succeeds().Live)

	require.NoError(t, w.exec("DELETE FROM bronze_servicenow.nowlake_state"))
	assert.Equal(t, 1, w.succeeds().Live, "without its state")

	w.entry = ""
	w.sync()
	w.entry = "mode: incremental"
	assert.Equal(t, 10, w.succeeds().Live, "after a load in between")
}

func TestEditsArriveWhenTheUpdateStampIsUnreadable(t *testing.T) {
	w := newWorld(t, 50)
	w.sim.HideColumn(table, "sys_updated_on", nil)
	w.sync()
	w.sim.Update(table, w.ids[0], simulator.Row{"u_name": "edited"})
	assert.Contains(t, fmt.Sprint(w.sync().Notes), "cannot read sys_updated_on")
}
