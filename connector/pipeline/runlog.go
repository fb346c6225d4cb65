package pipeline

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"nowlake/connector/lake"
	"nowlake/connector/record"
)

func (r *run) logAll(ctx context.Context) error {
	var entries []lake.Entry
	for i, report := range r.summary.Tables {
		report.Unfit, entries = r.chosen[i].State().Silver.Unfit, append(entries, report.Entry)
	}
	return r.log(ctx, entries)
}

// log tells others of the run: the platform's watermarks, and the run log.
func (r *run) log(ctx context.Context, entries []lake.Entry) error {
	states := map[string]*record.State{}
	for _, table := range r.chosen {
		states[table.As] = table.State()
	}
	var group errgroup.Group
	if r.Config.CMDB || r.Lake.Has(lake.SharedSchema, "hwm") {
		group.Go(func() error { return r.Lake.MirrorWatermarks(ctx, states, time.Now()) })
	}
	group.Go(func() error { return r.Lake.Log(ctx, entries) })
	if err := group.Wait(); err != nil {
		return fmt.Errorf("record the run: %w", err)
	}
	return nil
}
