package engine

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/lake"
	"nowlake/connector/lake/databricks"
	"nowlake/tests/rig"
	"nowlake/tests/rig/workspace"
)

// openWithTerm opens a Databricks engine whose lease has the given term.
func openWithTerm(t *testing.T, d rig.Destination, term time.Duration) lake.Engine {
	t.Helper()
	engine, err := databricks.Open(t.Context(), databricks.Options{
		Catalog: workspace.Catalog, WarehouseID: workspace.WarehouseID, JobRun: "4711", LeaseTerm: term, Config: d.Workspace.Config(),
	})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, engine.Close()) })
	return engine
}

// setLease edits the lease's row, to let time pass on the warehouse's clock or to play another writer.
func setLease(t *testing.T, d rig.Destination, assignment string) {
	t.Helper()
	require.NoError(t, d.Open(t).Exec(t.Context(), "UPDATE "+schema+"._nowlake_lease SET "+assignment))
}

func count(statements []string, text string) (n int) {
	for _, statement := range statements {
		if strings.Contains(statement, text) {
			n++
		}
	}
	return n
}

func TestASecondWriterIsToldWhoTheFirstIs(t *testing.T) {
	t.Parallel() // it mostly waits
	rig.EachEngine(t, func(t *testing.T, d rig.Destination) {
		first, second := d.Open(t), d.Open(t)
		if d.Workspace != nil {
			first = openWithTerm(t, d, time.Minute) // a busy Spark can take the rig's whole term over one renewal
		}
		held := lock(t, first)
		assert.Zero(t, held.Epoch())

		_, err := second.Lock(t.Context(), schema) // waits a whole term, so the first must renew
		require.ErrorIs(t, err, lake.ErrLocked)
		assert.ErrorContains(t, err, fmt.Sprint("process ", os.Getpid()))

		other, err := second.Lock(t.Context(), "bronze_other")
		require.NoError(t, err, "another source is free")
		require.NoError(t, other.Release(t.Context()))

		require.NoError(t, first.Exec(t.Context(), "SELECT 1"))
		require.NoError(t, held.Release(t.Context()))
		held = lock(t, second)
		assert.Zero(t, held.Epoch())
		require.NoError(t, held.Release(t.Context()))
	})
}

func TestOneOfTwoFirstWritersWins(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, d rig.Destination) {
		errs := make(chan error)
		for range 2 {
			engine := d.Open(t)
			go func() {
				held, err := engine.Lock(t.Context(), schema)
				if err == nil {
					t.Cleanup(func() { assert.NoError(t, held.Release(context.Background())) })
				}
				errs <- err
			}()
		}
		one, another := <-errs, <-errs
		if one != nil {
			one, another = another, one
		}
		require.NoError(t, one)
		require.ErrorIs(t, another, lake.ErrLocked)
	})
}

func TestAKilledWriterIsTakenOverAndClearedUpAfter(t *testing.T) {
	d := rig.Databricks(t)
	killed := openWithTerm(t, d, time.Hour)
	lock(t, killed)
	_, _, err := killed.Stage(t.Context(), schema, items(item{1, "a"}))
	require.NoError(t, err)
	require.NoError(t, killed.Close())
	require.NotEmpty(t, d.Workspace.Staged())
	setLease(t, d, "expires_at = current_timestamp + INTERVAL 3 SECONDS")

	assert.EqualValues(t, 1, lock(t, openWithTerm(t, d, time.Hour)).Epoch())
	assert.Empty(t, d.Workspace.Staged())
	assert.Contains(t, column[string](t, d.Open(t), "SELECT holder FROM "+schema+"._nowlake_lease")[0], "(job run 4711)")
}

func TestAWriterThatWasTakenOverStops(t *testing.T) {
	d := rig.Databricks(t)
	engine := openWithTerm(t, d, 6*time.Second)
	held := lock(t, engine)
	setLease(t, d, "token = 'theirs', epoch = 1")

	<-held.Lost()
	require.ErrorIs(t, engine.Exec(t.Context(), "SELECT 'too late'"), lake.ErrLocked)
	assert.Zero(t, count(d.Workspace.Statements(), "too late"))
	require.NoError(t, held.Release(t.Context()))
	assert.Equal(t, []string{"theirs"}, column[string](t, engine, "SELECT token FROM "+schema+"._nowlake_lease"))
}

func TestAWriteAfterTheTermWaitsForARenewal(t *testing.T) {
	d := rig.Databricks(t)
	engine := openWithTerm(t, d, time.Millisecond) // always over by the time that a renewal returns
	held := lock(t, engine)
	require.NoError(t, engine.Exec(t.Context(), "SELECT 1"), "a slow warehouse alone costs no lease")

	d.Workspace.FailStatements("_nowlake_lease", workspace.Always, workspace.Denied)
	<-held.Lost()
	assert.ErrorContains(t, engine.Exec(t.Context(), "SELECT 1"), "ran out")
}

func TestTheEpochRisesOnlyAfterAWriteOfUnknownOutcome(t *testing.T) {
	d := rig.Databricks(t)
	engine := openWithTerm(t, d, time.Hour)
	held := lock(t, engine)
	for _, test := range []struct {
		name  string
		fault workspace.Fault
		rise  int64
	}{
		{"a refusal", workspace.Denied, 0},
		{"a lost reply", workspace.LostReply, 1},
		{"a resend", workspace.Resend, 1},
		{"a conflict", workspace.Conflict, 0},
	} {
		before := held.Epoch()
		d.Workspace.FailStatements("'write'", 1, test.fault)
		err := engine.Exec(t.Context(), "SELECT 'write'")
		require.Equal(t, test.fault == workspace.Denied, err != nil, "%s: %v", test.name, err)
		require.NoError(t, held.Release(t.Context()))
		held = lock(t, engine)
		assert.Equal(t, test.rise, held.Epoch()-before, test.name)
	}
}

func TestTheLeaseSurvivesEachOfItsStatementsBeingSentTwice(t *testing.T) {
	d := rig.Databricks(t)
	engine := openWithTerm(t, d, time.Hour)
	d.Workspace.FailStatements("CREATE TABLE", 1, workspace.Resend)
	require.NoError(t, lock(t, engine).Release(t.Context()))

	d.Workspace.FailStatements("WHERE token IS NULL", 1, workspace.Resend)
	d.Workspace.FailStatements("token = NULL", 1, workspace.Resend)
	held := lock(t, engine)
	assert.Zero(t, held.Epoch())
	require.NoError(t, held.Release(t.Context()))
	assert.Zero(t, d.Workspace.Heal())
	assert.Equal(t, []int{0}, column[int](t, engine, "SELECT epoch FROM "+schema+"._nowlake_lease WHERE token IS NULL"))
}

func TestAnOrdinaryRunCostsThreeStatementsAndCreatesNoSchema(t *testing.T) {
	d := rig.Databricks(t)
	engine := openWithTerm(t, d, time.Hour)
	require.NoError(t, engine.Exec(t.Context(), "CREATE SCHEMA "+engine.Schema(schema)))
	d.Workspace.FailStatements("CREATE SCHEMA", workspace.Always, workspace.Denied)
	require.NoError(t, lock(t, engine).Release(t.Context()))

	before := len(d.Workspace.Statements())
	require.NoError(t, lock(t, engine).Release(t.Context()))
	assert.Len(t, d.Workspace.Statements()[before:], 3)

	_, err := engine.Lock(t.Context(), "bronze_absent")
	assert.ErrorContains(t, err, "ask the owner of catalog appsec_dev")
}
