package pipeline

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"nowlake/connector/cmdb"
	"nowlake/connector/lake"
	"nowlake/connector/record"
)

// saveEvery bounds how much finished work a killed run has to do again.
const saveEvery = 15 * time.Second

// keepSaving saves finished tables while others are still being read.
func (p *Pipeline) keepSaving(ctx context.Context) (stop func()) {
	done := make(chan struct{})
	var saver sync.WaitGroup
	saver.Go(func() {
		for ticks := time.Tick(saveEvery); ; {
			select {
			case <-ticks:
				_ = p.save(ctx) // what fails here is tried again, and reported, at the end
			case <-done:
				return
			}
		}
	})
	return func() {
		close(done)
		saver.Wait()
	}
}

// save writes the state of every table that has moved on, in one statement.
func (p *Pipeline) save(ctx context.Context) error {
	p.saving.Lock()
	defer p.saving.Unlock()
	saved := lake.Saved{States: map[string]*record.State{}}
	if p.modelShape != p.savedShape {
		saved.Notes = map[string]string{cmdb.Note: p.modelShape}
	}
	recount := map[string]*record.State{}
	taken := map[*Table]*record.State{}
	for _, table := range p.Tables {
		if state := table.State(); state != table.saved {
			taken[table], saved.States[table.As] = state, state.Clone()
			if state.Silver.Unfit == nil && state.Silver.Shape != "" {
				recount[table.As] = saved.States[table.As]
			}
		}
	}
	if err := p.Lake.CountUnfit(ctx, recount); err != nil {
		return fmt.Errorf("count the values that do not fit: %w", err)
	}
	if err := p.Lake.Save(ctx, saved); err != nil {
		return fmt.Errorf("save the state: %w", err)
	}
	p.savedShape = p.modelShape
	for table, state := range taken {
		table.saved = saved.States[table.As]
		table.state.CompareAndSwap(state, table.saved) // unless it has moved on again
	}
	return nil
}

// supersede keeps save from putting the last step's state over one that the step in hand is about to write.
func (t *Table) supersede() {
	t.pipeline.saving.Lock()
	defer t.pipeline.saving.Unlock()
	t.saved = t.State()
}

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
