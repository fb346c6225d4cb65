package stream_test

import (
	"context"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/config"
	"nowlake/connector/extract"
	"nowlake/connector/lake"
	"nowlake/connector/pipeline"
	"nowlake/connector/servicenow"
	"nowlake/connector/simulator"
)

func TestASaveLeavesALoadsCheckpointAlone(t *testing.T) {
	t.Parallel()
	u, ctx := newUser(t, 2, "u_a"), t.Context()
	u.Settings("cmdb: false\ntables: [{name: u_a, page_size: 10}]\n")
	settings, err := config.Load(filepath.Join(u.Dir, config.DefaultFile), func(name string) string { return u.Env[name] }, nil)
	require.NoError(t, err)
	client, err := servicenow.New(settings.ServiceNow, u.Server.URL, map[string]string{"USERNAME": u.Sim.Username, "PASSWORD": u.Sim.Password})
	require.NoError(t, err)
	limits := extract.DefaultLimits
	limits.SmallTable, limits.BatchBytes = 10, 1
	p, err := pipeline.Open(ctx, pipeline.Options{Config: settings, Client: client, Engine: u.Destination.Open(t), Limits: &limits})
	require.NoError(t, err)
	defer p.Close(ctx)
	steps, _, release, err := p.Steps(ctx, pipeline.Request{})
	require.NoError(t, err)
	defer release()

	// The first sync's state is still unsaved when a flood of rows starts a load.
	require.Equal(t, lake.Complete, steps.Sync(ctx, steps.Tables[0]).Outcome)
	for range 200 {
		u.Sim.Insert("u_a", simulator.Row{"name": "flood"})
	}
	var pages atomic.Int32
	u.Sim.OnRequest(func(r simulator.Request) *simulator.Fault {
		if r.Table == "u_a" && len(r.Fields) == 0 && pages.Add(1) > 3 {
			return simulator.Stall
		}
		return nil
	})
	loading, stop := context.WithCancel(ctx)
	ended := make(chan *pipeline.TableReport)
	go func() { ended <- steps.Sync(loading, steps.Tables[0]) }()
	checkpointed := func() bool {
		saved, err := p.Lake.Load(ctx)
		require.NoError(t, err)
		return saved.States["u_a"].Loaded() && saved.States["u_a"].Load != nil
	}
	eventually(t, "the load has a checkpoint", checkpointed)
	stop()
	assert.Equal(t, lake.Failed, (<-ended).Outcome)
	require.NoError(t, steps.Record(ctx, nil))
	assert.True(t, checkpointed())
}
