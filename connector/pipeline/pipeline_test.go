package pipeline

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/config"
	"nowlake/connector/extract/probe"
	"nowlake/connector/lake"
	"nowlake/connector/lake/duckdb"
	"nowlake/connector/record"
	"nowlake/connector/servicenow"
	"nowlake/connector/simulator"
)

// fixture is an open pipeline from the simulator to DuckDB, for tables u_0, u_1 and so on of three rows each.
type fixture struct {
	*Pipeline
	sim *simulator.Instance
	// failing is the text of the queries that fail, if any do.
	failing string
}

type failingEngine struct {
	lake.Engine
	*fixture
}

func (e failingEngine) Close() error { return e.Engine.Close() }

func (e failingEngine) Query(ctx context.Context, statement string, read func(*sql.Rows) error) error {
	if e.failing != "" && strings.Contains(statement, e.failing) {
		return errors.New("the warehouse is busy")
	}
	return e.Engine.Query(ctx, statement, read)
}

func newFixture(t *testing.T, tables int) *fixture {
	f := &fixture{sim: simulator.New(simulator.Options{})}
	var names []string
	for i := range tables {
		names = append(names, fmt.Sprint("u_", i))
		f.sim.CreateTable(simulator.Table{Name: names[i], Columns: []simulator.Column{{Name: "name"}}})
		for range 3 {
			f.sim.Insert(names[i], simulator.Row{"name": "row"})
		}
	}
	server, err := f.sim.Start()
	require.NoError(t, err)
	t.Cleanup(func() { server.Close() })
	file := filepath.Join(t.TempDir(), config.DefaultFile)
	require.NoError(t, os.WriteFile(file, []byte("cmdb: false\ntables: ["+strings.Join(names, ", ")+"]\n"), 0o600))
	settings, err := config.Load(file, func(string) string { return "" }, nil)
	require.NoError(t, err)
	client, err := servicenow.New(settings.ServiceNow, server.URL, map[string]string{"USERNAME": f.sim.Username, "PASSWORD": f.sim.Password})
	require.NoError(t, err)
	engine, err := duckdb.Open(settings.DB)
	require.NoError(t, err)
	f.Pipeline, err = Open(t.Context(), Options{Config: settings, Client: client, Engine: failingEngine{engine, f}})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, errors.Join(f.Close(t.Context()), engine.Close())) })
	return f
}

func (f *fixture) saved(t *testing.T) map[string]*record.State {
	saved, err := f.Lake.Load(t.Context())
	require.NoError(t, err)
	return saved.States
}

func TestAFailedTableStopsNoOtherAndKeepsItsErrorsType(t *testing.T) {
	f := newFixture(t, 2)
	f.sim.Forbid("u_0")
	summary, err := f.Run(t.Context(), Request{})
	require.ErrorIs(t, err, probe.ErrUnreadable)
	assert.Equal(t, []lake.Outcome{lake.Failed, lake.Complete}, []lake.Outcome{summary.Tables[0].Outcome, summary.Tables[1].Outcome})
	assert.NotContains(t, f.saved(t), "u_0")
	assert.True(t, f.saved(t)["u_1"].Loaded())
}

func TestTheSummaryCountsEveryRequest(t *testing.T) {
	f := newFixture(t, 5)
	for range 2 {
		summary, err := f.Run(t.Context(), Request{})
		require.NoError(t, err)
		assert.EqualValues(t, f.sim.Counters().Requests, summary.Requests)
		ofTables := 0
		for _, table := range summary.Tables {
			ofTables += table.Requests
		}
		assert.Equal(t, summary.Requests-1, ofTables, "all but the sign-in, or the one look for changes of the dictionary")
		f.sim.ResetCounters()
	}
}

func TestAFailedCountOfUnfitValuesBlocksNoSave(t *testing.T) {
	f := newFixture(t, 2)
	f.failing = "_unfit IS NOT NULL"
	summary, err := f.Run(t.Context(), Request{})
	require.NoError(t, err)
	assert.Contains(t, strings.Join(summary.Notes, "\n"), "the warehouse is busy")
	assert.True(t, f.saved(t)["u_0"].Loaded())
	assert.Nil(t, f.saved(t)["u_0"].Silver.Unfit)

	f.failing = ""
	_, err = f.Run(t.Context(), Request{})
	require.NoError(t, err)
	assert.NotNil(t, f.saved(t)["u_0"].Silver.Unfit)
}

// listener is a consumer that notes how far Bronze has reached.
type listener struct {
	seq     int64
	catchUp func() error
}

func (l *listener) Notice(event Event) bool {
	if event.Whole {
		l.seq = event.State.Bronze.Seq
	}
	return event.Whole
}

func (l *listener) CatchUp(context.Context) (Work, error) { return Work{Published: 1}, l.catchUp() }

func TestAConsumerFollowsTheSavedStateAndFailsOnlyItsTable(t *testing.T) {
	f, outage := newFixture(t, 2), errors.New("an outage")
	consumer := &listener{}
	consumer.catchUp = func() error {
		assert.Equal(t, f.saved(t)["u_0"].Bronze.Seq, consumer.seq)
		return outage
	}
	f.followers = []*Follower{{Consumer: consumer, Table: f.Tables[0], due: make(chan struct{}, 1)}}
	summary, err := f.Run(t.Context(), Request{})
	require.ErrorIs(t, err, outage)
	assert.Len(t, f.followers[0].Due(), 1)
	assert.Equal(t, []int{1, 0}, []int{summary.Tables[0].Published, summary.Tables[1].Published})
	assert.Equal(t, lake.Complete, summary.Tables[1].Outcome)
}

func TestAWatchLoadsNoMoreTablesAtOnceThanARun(t *testing.T) {
	f := newFixture(t, 2)
	steps, ctx, stop, err := f.Steps(t.Context(), Request{})
	require.NoError(t, err)
	defer stop()
	require.Equal(t, lake.Complete, steps.Sync(ctx, f.Tables[0]).Outcome)

	require.True(t, f.reading.TryAcquire(int64(f.tablesAtOnce())), "as many loads are under way")
	var first sync.WaitGroup
	first.Go(func() { assert.Equal(t, lake.Complete, steps.Sync(ctx, f.Tables[1]).Outcome) })
	f.sim.Advance(48 * time.Hour)
	f.sim.OnRequest(func(r simulator.Request) *simulator.Fault {
		assert.NotEqual(t, "u_1", r.Table, "its first sync must wait")
		return nil
	})
	for range 5 {
		assert.Equal(t, lake.Complete, steps.Sync(ctx, f.Tables[0]).Outcome, "a table that is loaded does not wait")
	}
	assert.False(t, f.Tables[1].State().Loaded())
	f.sim.OnRequest(func(simulator.Request) *simulator.Fault { return nil })
	f.reading.Release(1)
	first.Wait()
}
