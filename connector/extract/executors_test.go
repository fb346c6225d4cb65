package extract

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/config"
	"nowlake/connector/record"
	"nowlake/connector/schema"
	"nowlake/connector/schema/policy"
	"nowlake/connector/servicenow"
	"nowlake/connector/simulator"
)

const item = "u_item"

// fixture is a table of 200 rows, which its limits make a large one, and a Store in memory.
type fixture struct {
	t     *testing.T
	sim   *simulator.Instance
	ids   []string
	table *Table

	rows  map[string]record.Change
	state *record.State
	// appendsLeft fails an Append when it reaches zero.
	appendsLeft int
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, sim: simulator.New(simulator.Options{}), rows: map[string]record.Change{}, state: &record.State{}}
	f.sim.CreateTable(simulator.Table{Name: item, Columns: []simulator.Column{{Name: "name"}}})
	for i := range 200 {
		f.ids = append(f.ids, f.sim.Insert(item, simulator.Row{"name": fmt.Sprint(i)}))
	}
	f.sim.Advance(time.Hour)
	server, err := f.sim.Start()
	require.NoError(t, err)
	t.Cleanup(func() { server.Close() })
	settings := config.ServiceNow{Auth: "basic", AllowHTTP: true, MaxConnections: 2, Timeout: time.Minute, RetryWait: time.Microsecond, Zone: time.UTC}
	client, err := servicenow.New(settings, server.URL, map[string]string{"USERNAME": f.sim.Username, "PASSWORD": f.sim.Password})
	require.NoError(t, err)
	table := config.Table{Name: item, As: item, PageSize: 20, SweepEvery: 24 * time.Hour, CompareEvery: 7 * 24 * time.Hour}
	source := NewSource(client, policy.NewRules(nil, table))
	source.Limits = Limits{SmallTable: 20, RangeRows: 10, KeysAtOnce: 50, BatchBytes: 4000, BatchAge: time.Hour}
	f.table, err = source.Table(table)
	require.NoError(t, err)
	return f
}

func loaded(t *testing.T) *fixture {
	f := newFixture(t)
	f.must(f.table.Sync)
	f.sim.Advance(time.Hour)
	return f
}

func (f *fixture) try(work func(context.Context, Request) (Result, error)) (Result, error) {
	state := f.state.Clone()
	state.Stale = state.Rows() != len(f.rows)
	result, err := work(f.t.Context(), Request{State: state, Store: f, Dictionary: schema.NewDictionary(f.table.source.Client)})
	if err == nil {
		f.state = state
	}
	return result, err
}

func (f *fixture) must(work func(context.Context, Request) (Result, error)) Result {
	f.t.Helper()
	result, err := f.try(work)
	require.NoError(f.t, err)
	want, got := map[string]string{}, map[string]string{}
	for _, row := range f.sim.Visible(item, "") {
		want[row["sys_id"]] = row["name"]
	}
	for id, row := range f.rows {
		values, _ := record.Values(row.Payload)
		got[id] = values["name"]
	}
	require.Equal(f.t, want, got)
	return result
}

func (f *fixture) Versions(_ context.Context, ids []string, spans []record.Span) (map[string]record.Version, error) {
	found := map[string]record.Version{}
	for id, row := range f.rows {
		if slices.Contains(ids, id) || slices.ContainsFunc(spans, func(s record.Span) bool { return id > s.After && (s.UpTo == "" || id <= s.UpTo) }) {
			found[id] = row.Version
		}
	}
	return found, nil
}

func (f *fixture) Each(_ context.Context, visit func(record.Version)) error {
	for _, id := range slices.Sorted(maps.Keys(f.rows)) {
		visit(f.rows[id].Version)
	}
	return nil
}

func (f *fixture) Append(_ context.Context, changes []record.Change, _ time.Time, state *record.State) error {
	if f.appendsLeft--; f.appendsLeft == 0 {
		return errors.New("the disk is full")
	}
	state.Bronze.Rows += int64(len(changes))
	for _, change := range changes {
		if f.rows[change.ID] = change; change.Kind == record.Delete {
			delete(f.rows, change.ID)
		}
	}
	return nil
}

func (f *fixture) Save(_ context.Context, state *record.State) error {
	f.state = state.Clone()
	return nil
}

func TestALoadGoesOnWhereItFailed(t *testing.T) {
	f := newFixture(t)
	f.appendsLeft = 4
	_, err := f.try(f.table.Sync)
	require.ErrorContains(t, err, "the disk is full")
	stored := len(f.rows)
	require.Positive(t, stored)
	assert.False(t, f.state.Loaded())
	assert.Equal(t, 200-stored, f.must(f.table.Sync).Read)
}

func TestAWindowReadsOnlyWhatChanged(t *testing.T) {
	f := loaded(t)
	f.sim.Update(item, f.ids[0], simulator.Row{"name": "changed"})
	f.sim.Insert(item, simulator.Row{"name": "new"})
	result := f.must(f.table.Sync)
	assert.Equal(t, []int{2, 1, 1}, []int{result.Read, result.Inserted, result.Updated})
	assert.Zero(t, f.must(f.table.Sync).Read, "the overlap is not read whole again")
}

func TestAWindowOverlapsTheLastForLateCommits(t *testing.T) {
	f := loaded(t)
	f.must(f.table.Sync)
	f.sim.CommitLate(item, simulator.Row{"name": "late"}, Overlap-time.Minute)
	f.sim.DeleteUnlogged(item, f.ids[0]) // so that the count shows nothing
	assert.Equal(t, 1, f.must(f.table.Sync).Inserted)
}

func TestTheCountFindsADeleteThatWasNotLogged(t *testing.T) {
	f := loaded(t)
	f.sim.DeleteUnlogged(item, f.ids[7])
	f.sim.ResetCounters()
	assert.Equal(t, 1, f.must(f.table.Sync).Removed)
	assert.Less(t, f.sim.Counters().Values, 3*200, "it does not read every key and stamp")
}

func TestTheSweepFindsChangesThatCancelOutInTheCount(t *testing.T) {
	f := loaded(t)
	f.sim.DeleteUnlogged(item, f.ids[0])
	f.sim.CommitLate(item, simulator.Row{"name": "imported"}, 48*time.Hour)
	f.sim.Advance(24 * time.Hour)
	require.True(t, f.table.AuditDue(f.state, f.sim.Now()))
	result := f.must(f.table.Audit)
	assert.Equal(t, []int{1, 1}, []int{result.Inserted, result.Removed})
}

func TestTheWeeklyComparisonFindsAnEditWithNoStamp(t *testing.T) {
	f := loaded(t)
	f.sim.UpdateSilently(item, f.ids[3], simulator.Row{"name": "silent"})
	f.sim.Advance(7 * 24 * time.Hour)
	assert.Equal(t, 1, f.must(f.table.Audit).Updated)
}

func TestAMassDeleteWithNoLogRemovesNothing(t *testing.T) {
	f := loaded(t)
	for _, id := range f.ids[:60] {
		f.sim.DeleteUnlogged(item, id)
	}
	_, err := f.try(f.table.Sync)
	require.ErrorContains(t, err, "--accept-loss")
	assert.Len(t, f.rows, 200)
}

func TestWithoutKeyRangesTheTableIsReadByOffset(t *testing.T) {
	f := loaded(t)
	f.sim.ForbidRanges(item, record.KeyColumn)
	f.sim.DeleteUnlogged(item, f.ids[0])
	assert.Equal(t, 1, f.must(f.table.Sync).Removed)
}

func TestAPollLeavesTheWatermark(t *testing.T) {
	f := loaded(t)
	watermark := f.state.Watermark
	f.sim.Update(item, f.ids[0], simulator.Row{"name": "changed"})
	assert.Equal(t, 1, f.must(f.table.Poll).Updated)
	assert.Equal(t, watermark, f.state.Watermark)
}
