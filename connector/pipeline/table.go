package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	"nowlake/connector/config"
	"nowlake/connector/extract"
	"nowlake/connector/kafka"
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
	// synced says that Steps.Sync has succeeded once.
	synced bool
	// readings counts the times that the state was read from the destination.
	readings int
	// last is how the latest step ended, for the model to go by.
	last atomic.Pointer[ending]

	// topic is nil unless the table is published. It follows bronze, whose changes grown tells of.
	topic  *kafka.Topic
	bronze atomic.Pointer[kafka.Bronze]
	grown  chan struct{}
}

// ending is the outcome of a step, and the instance's time when it began.
type ending struct {
	outcome lake.Outcome
	began   time.Time
}

// State returns the table's state, to be read only.
func (t *Table) State() *record.State { return t.state.Load() }

// extraction is one of extract.Table's passes.
type extraction func(context.Context, extract.Request) (extract.Result, error)

// step takes one extraction's changes through Bronze to typed Silver.
func (t *Table) step(ctx context.Context, run *run, pass extraction) (extract.Result, error) {
	if err := t.recover(ctx); err != nil {
		return extract.Result{}, err
	}
	state, stored := t.State().Clone(), t.pipeline.Lake.Table(t.As, run.id)
	t.shaken = true
	result, err := run.extract(ctx, pass, run.requestFor(t, state, store{stored, t}))
	if err != nil {
		return result, err
	}
	t.announce(state, true)
	columns := t.extractor.Columns(state)
	if !reflect.DeepEqual(columns, t.extractor.Columns(t.State())) {
		t.supersede() // a rebuild saves the state first
	}
	if err := stored.CatchUp(ctx, columns, state); err != nil {
		return result, fmt.Errorf("build %s.%s: %w", stored.Silver, t.As, err)
	}
	t.shaken = false
	t.state.Store(state)
	return result, nil
}

// recover takes the table up from the destination again, if a step failed or its Bronze was dropped.
func (t *Table) recover(ctx context.Context) error {
	l := t.pipeline.Lake
	if dropped := t.State().Bronze.Rows > 0 && !l.Has(l.Bronze, t.As); !t.shaken && !dropped {
		return nil
	}
	if err := l.Refresh(ctx); err != nil {
		return err
	}
	return t.pipeline.readStates(ctx, []*Table{t})
}

// store is a table's Bronze, with the pipeline told of what a pass writes there.
type store struct {
	*lake.Table
	owner *Table
}

func (s store) Append(ctx context.Context, changes []record.Change, now time.Time, state *record.State) error {
	err := s.Table.Append(ctx, changes, now, state)
	if err == nil {
		s.owner.announce(state, false)
	}
	return err
}

func (s store) Save(ctx context.Context, state *record.State) error {
	s.owner.supersede()
	s.owner.announce(state, false) // an erasure holds from here, even if the rest of it fails
	return s.Table.Save(ctx, state)
}

// sync takes the table's changes, and moves its watermark.
func (t *Table) sync(ctx context.Context, run *run, report *TableReport) {
	t.take(ctx, run, report, t.extractor.Sync)
}

func (t *Table) take(ctx context.Context, run *run, report *TableReport, pass extraction) {
	began := time.Now()
	result, err := t.step(ctx, run, pass)
	report.Read, report.Requests, report.began = result.Read, result.Requests, result.Began
	report.add(ctx, t, result, began, err)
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
	// Published counts the records that were sent to Kafka.
	Published int `json:"kafka_records,omitempty"`

	// began is the instance's time at the start.
	began time.Time
	err   error
}

// Err is why the table failed, or nil.
func (r *TableReport) Err() error { return r.err }

// Merge adds a later report on the same table.
func (r *TableReport) Merge(later *TableReport) {
	sum := *later
	sum.StartedAt = r.StartedAt
	sum.Seconds += r.Seconds
	sum.Read += r.Read
	sum.Inserted += r.Inserted
	sum.Updated += r.Updated
	sum.Removed += r.Removed
	sum.Requests += r.Requests
	sum.Retries += r.Retries
	sum.AuditRows += r.AuditRows
	sum.AuditRequests += r.AuditRequests
	*r = sum
}

func (r *TableReport) fail(ctx context.Context, err error) {
	r.err = reason(ctx, err)
	r.Outcome, r.Message = lake.Failed, r.err.Error()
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
	switch {
	case errors.Is(err, extract.ErrNotInstalled) && !t.State().Loaded():
		r.Outcome, t.shaken = lake.NotInstalled, false
	case errors.Is(err, extract.ErrUnreadable) && t.Optional && !t.State().Loaded():
		r.Outcome, r.Message, t.shaken = lake.Skipped, err.Error(), false
	case err != nil:
		r.fail(ctx, err)
	default:
		r.Outcome = lake.Complete
	}
	t.last.Store(&ending{r.Outcome, cmp.Or(r.began, t.ending().began)})
}

func (t *Table) ending() ending {
	return *cmp.Or(t.last.Load(), &ending{})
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
