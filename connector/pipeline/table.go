package pipeline

import (
	"context"
	"errors"
	"fmt"
	"time"

	"nowlake/connector/config"
	"nowlake/connector/extract"
	"nowlake/connector/extract/probe"
	"nowlake/connector/lake"
	"nowlake/connector/record"
	"nowlake/connector/support/logs"
)

// Table is one table of a pipeline. One goroutine at a time may work on it.
type Table struct {
	config.Table
	pipeline  *Pipeline
	extractor *extract.Table

	// failed says that the last step failed, after which only the destination knows what was stored.
	failed bool
	// synced says that Steps.Sync has succeeded once.
	synced bool
}

// State returns the table's state, to be read only.
func (t *Table) State() *record.State { return t.pipeline.Lake.Keeper.State(t.As) }

func (t *Table) settings() config.Table { return t.Table }

// extraction is Sync, Poll, Audit or Verify of extract.Table.
type extraction func(context.Context, extract.Request) (extract.Result, error)

// take makes a step for a table's changes.
func (r *run) take(ctx context.Context, table *Table, report *TableReport, changes extraction) {
	began := time.Now()
	result, err := r.step(ctx, table, changes)
	report.Read, report.Requests, report.began = result.Read, result.Requests, result.Began
	report.add(result, began)
	table.ended(ctx, report, err)
}

// audit makes a step for the checks that are due by the instance's clock.
func (r *run) audit(ctx context.Context, table *Table, report *TableReport, checks extraction) {
	if report.Outcome != lake.Complete || !table.extractor.AuditDue(table.State(), report.began) {
		return
	}
	began := time.Now()
	result, err := r.step(ctx, table, checks)
	report.AuditRows, report.AuditRequests = result.Read, result.Requests
	report.add(result, began)
	table.ended(ctx, report, err)
}

// step takes one extraction's changes through Bronze to typed Silver. Silver is built here,
// and not by a Consumer, because its cursor is part of the state that the step commits.
func (r *run) step(ctx context.Context, table *Table, changes extraction) (extract.Result, error) {
	ctx = logs.WithTable(ctx, table.As)
	if err := table.rereadIfNeeded(ctx); err != nil {
		return extract.Result{}, err
	}
	state, stored := table.State().Clone(), r.Lake.Table(table.As, r.id)
	table.failed = true
	result, err := changes(ctx, r.requestFor(table, state, store{stored, table}))
	if err != nil {
		return result, err
	}
	r.tell(Event{Table: table, State: state, Whole: true})
	if err := stored.CatchUp(ctx, table.extractor.Columns(state), state); err != nil {
		return result, fmt.Errorf("build %s.%s: %w", stored.Silver, table.As, err)
	}
	table.failed = false
	r.Lake.Keeper.Commit(table.As, state)
	return result, nil
}

// rereadIfNeeded reads the state from the destination again, if a step failed or Bronze was dropped.
func (t *Table) rereadIfNeeded(ctx context.Context) error {
	l := t.pipeline.Lake
	if dropped := t.State().Bronze.Rows > 0 && !l.Has(l.Bronze, t.As); !t.failed && !dropped {
		return nil
	}
	if err := l.Refresh(ctx); err != nil {
		return err
	}
	_, err := t.pipeline.reread(ctx, []*Table{t})
	return err
}

// ended gives the report a step's outcome, and tells the consumers.
func (t *Table) ended(ctx context.Context, report *TableReport, err error) {
	state := t.State()
	report.Live, report.Hidden = state.Rows(), state.Hidden()
	switch {
	case errors.Is(err, probe.ErrNotInstalled) && !state.Loaded():
		report.Outcome, t.failed = lake.NotInstalled, false
	case errors.Is(err, probe.ErrUnreadable) && t.Optional && !state.Loaded():
		report.Outcome, report.Message, t.failed = lake.Skipped, err.Error(), false
	case err != nil:
		report.fail(ctx, err)
	default:
		report.Outcome = lake.Complete
	}
	t.pipeline.tell(Event{Table: t, Report: report})
}

// store is a table's Bronze, with the consumers told of each write.
type store struct {
	*lake.Table
	owner *Table
}

func (s store) Append(ctx context.Context, changes []record.Change, now time.Time, state *record.State) error {
	err := s.Table.Append(ctx, changes, now, state)
	if err == nil {
		s.owner.pipeline.tell(Event{Table: s.owner, State: state})
	}
	return err
}

func (s store) Save(ctx context.Context, state *record.State) error {
	s.owner.pipeline.tell(Event{Table: s.owner, State: state})
	return s.Table.Save(ctx, state)
}
