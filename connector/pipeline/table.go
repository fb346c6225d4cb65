package pipeline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"nowlake/connector/config"
	"nowlake/connector/extract"
	"nowlake/connector/lake"
	"nowlake/connector/record"
)

// Table is one table of a pipeline. One goroutine at a time may work on it.
type Table struct {
	config.Table
	pipeline  *Pipeline
	extractor *extract.Table

	// state is that of the last step that succeeded. It is replaced, never changed, so others may read it.
	state atomic.Pointer[record.State]
	// saved is the state that the destination has. It is guarded by the pipeline's saving.
	saved *record.State
	// shaken says that a step failed, after which only the destination knows what was stored.
	shaken bool
}

// State returns the table's state, to be read only.
func (t *Table) State() *record.State { return t.state.Load() }

// extraction is one of extract.Table's passes.
type extraction func(context.Context, extract.Request) (extract.Result, error)

// step takes one extraction's changes through Bronze to typed Silver.
func (t *Table) step(ctx context.Context, run *run, pass extraction) (extract.Result, error) {
	if t.shaken {
		if err := t.pipeline.readStates(ctx, []*Table{t}); err != nil {
			return extract.Result{}, err
		}
	}
	state, stored := t.State().Clone(), t.pipeline.Lake.Table(t.As, run.id)
	t.shaken = true
	result, err := pass(ctx, run.requestFor(t, state, stored))
	if err != nil {
		return result, err
	}
	if err := stored.CatchUp(ctx, t.extractor.Columns(state), state); err != nil {
		return result, fmt.Errorf("build %s.%s: %w", stored.Silver, t.As, err)
	}
	t.shaken = false
	t.state.Store(state)
	return result, nil
}

// sync takes the table's changes.
func (t *Table) sync(ctx context.Context, run *run, report *TableReport) {
	began := time.Now()
	result, err := t.step(ctx, run, t.extractor.Sync)
	report.Read, report.Requests, report.began = result.Read, result.Requests, result.Began
	report.add(ctx, t, result, began, err)
	if errors.Is(err, extract.ErrUnreadable) && t.Optional && !t.State().Loaded() {
		report.Outcome, t.shaken = lake.Skipped, false
	}
}

// audit makes the checks that are due by the instance's clock.
func (t *Table) audit(ctx context.Context, run *run, report *TableReport) {
	if report.Outcome != lake.Complete || !t.extractor.AuditDue(t.State(), report.began) {
		return
	}
	began := time.Now()
	result, err := t.step(ctx, run, t.extractor.Audit)
	report.AuditRows, report.AuditRequests = result.Read, result.Requests
	report.add(ctx, t, result, began, err)
}

// TableReport is what a run did to one table.
type TableReport struct {
	lake.Entry
	// Notes are what the user should know although nothing failed.
	Notes []string `json:"notes,omitempty"`
	// Unfit counts, by column, the values that are NULL in Silver because they do not fit their type.
	Unfit map[string]int `json:"unfit,omitempty"`

	// began is the instance's time at the start.
	began time.Time
}

func (r *TableReport) add(ctx context.Context, t *Table, result extract.Result, began time.Time, err error) {
	r.Seconds += time.Since(began).Seconds()
	r.Inserted += result.Inserted
	r.Updated += result.Updated
	r.Removed += result.Removed
	r.Retries += result.Retries
	r.Live, r.Hidden = t.State().Rows(), t.State().Hidden()
	for _, note := range result.Notes {
		if !slices.Contains(r.Notes, note) {
			r.Notes = append(r.Notes, note)
		}
	}
	if r.Outcome = lake.Complete; err != nil {
		r.Outcome, r.Message = lake.Failed, reason(ctx, err).Error()
	}
}

// UnfitColumns lists the keys of Unfit in order.
func (r *TableReport) UnfitColumns() []string { return slices.Sorted(maps.Keys(r.Unfit)) }

// reason replaces the many errors of work that was stopped by why it was.
func reason(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("stopped (%w); the next run goes on from here", context.Cause(ctx))
	}
	return err
}
