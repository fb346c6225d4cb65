package engine

import (
	"context"
	"path"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/tests/rig"
	"nowlake/tests/rig/workspace"
)

func TestFaultsEndInTheRightRowsWithNothingStaged(t *testing.T) {
	d := rig.Databricks(t)
	w, engine := d.Workspace, openWithTerm(t, d, time.Hour)
	w.FailRequests(workspace.Warehouse, 5, workspace.Unavailable) // a cold start, which outlasts the attempts that a broken request gets
	lock(t, engine)
	table := createItems(t, engine)

	var want []string
	for _, test := range []struct {
		name   string
		inject func()
	}{
		{"resent statement", func() { w.FailStatements("MERGE", 1, workspace.Resend) }},
		{"lost reply", func() { w.FailStatements("MERGE", 1, workspace.LostReply) }},
		{"write conflict", func() { w.FailStatements("MERGE", 2, workspace.Conflict) }},
		{"rate limit", func() { w.FailStatements("MERGE", 2, workspace.Throttled) }},
		{"restarted warehouse", w.EndSessions},
		{"upload sent again", func() { w.FailRequests(workspace.Upload, 1, workspace.Resend) }},
		{"failed upload", func() { w.FailRequests(workspace.Upload, 2, workspace.Broken) }},
		{"cut upload", func() { w.FailRequests(workspace.Upload, 1, workspace.LostReply) }},
		{"failed removal", func() { w.FailRequests("DELETE", 1, workspace.Fault{Status: 502}) }},
	} {
		test.inject()
		want = append(want, test.name)
		require.NoError(t, load(t.Context(), engine, table, item{int64(len(want)), test.name}), test.name)
		assert.Zero(t, w.Heal(), test.name)
		assert.Empty(t, w.Staged(), test.name)
	}
	assert.Equal(t, want, column[string](t, engine, "SELECT text FROM "+table+" ORDER BY id"))
}

func TestAnUploadThatKeepsFailingGivesUpAndLeavesNothing(t *testing.T) {
	d := rig.Databricks(t)
	w, engine := d.Workspace, openWithTerm(t, d, time.Hour)
	lock(t, engine)

	w.FailRequests(workspace.Upload, workspace.Always, workspace.Broken)
	_, _, err := engine.Stage(t.Context(), schema, items(item{1, "a"}))
	require.ErrorContains(t, err, "upload to /Volumes/appsec_dev/bronze_test/nowlake_staging")
	folders := map[string]bool{}
	for _, upload := range w.Uploads() {
		folders[path.Dir(upload)] = true
	}
	assert.Len(t, folders, 4, "each attempt has a folder of its own")
	assert.Empty(t, w.Staged())

	w.Heal()
	w.FailRequests(workspace.Upload, 1, workspace.Forbidden)
	_, _, err = engine.Stage(t.Context(), schema, items(item{1, "a"}))
	assert.ErrorContains(t, err, "WRITE VOLUME")
}

func TestALockThatCannotPrepareTheVolumeIsReleased(t *testing.T) {
	d := rig.Databricks(t)
	engine := openWithTerm(t, d, time.Hour)
	d.Workspace.FailRequests("unity-catalog/volumes", 1, workspace.Forbidden)
	_, err := engine.Lock(t.Context(), schema)
	require.ErrorContains(t, err, "CREATE VOLUME")
	assert.Zero(t, lock(t, engine).Epoch())
}

func TestALongStatementIsAwaitedOrAbandoned(t *testing.T) {
	t.Parallel() // it mostly waits
	d := rig.Databricks(t)
	engine := openWithTerm(t, d, time.Hour)
	held := lock(t, engine)
	const slow = "SELECT java_method('java.lang.Thread', 'sleep', 6000L)" // the first reply waits five seconds
	require.NoError(t, engine.Exec(t.Context(), slow))

	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	require.ErrorIs(t, engine.Exec(ctx, slow), context.DeadlineExceeded)
	require.NoError(t, held.Release(t.Context()))
	assert.EqualValues(t, 1, lock(t, engine).Epoch(), "the statement may still be running")
}
