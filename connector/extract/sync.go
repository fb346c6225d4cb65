package extract

import (
	"context"
	"errors"
	"time"

	"nowlake/connector/config"
	"nowlake/connector/record"
	"nowlake/connector/schema"
	"nowlake/connector/servicenow"
	"nowlake/connector/support/logs"
)

// Sync brings the copy up to date and moves the watermark.
func (t *Table) Sync(ctx context.Context, request Request) (Result, error) {
	return t.do(ctx, request, t.sync)
}

func (t *Table) sync(ctx context.Context, j *job) error {
	t.nextPoll = window{}
	state := j.State
	if needsNoProbe(j.Probe, j.request.Full) {
		return j.CheckIdentity(ctx)
	}
	selection := state.Selection
	facts, err := j.look(ctx)
	if err != nil {
		return err
	}
	plan := j.plan(ctx, facts)
	if plan.Action == Nothing {
		return nil
	}
	if facts.BronzeLost || state.Rows() > 0 && selection != state.Selection {
		// After a kill, no stamp would show that such a reload is half done, so here the state comes first.
		if err := j.buffer.checkpoint(ctx); err != nil {
			return err
		}
	}
	err = j.execute(ctx, plan, facts)
	if servicenow.CannotRange(err) {
		err = j.offsets.compareAll(ctx, err)
	} else if state.Schema.Marker != "" && j.Settings.Mode != config.ModeSnapshot {
		t.nextPoll = window{since: j.Now().Add(-pollOverlap)}
	}
	if err == nil {
		state.Load, state.Watermark = nil, j.Now().Add(-Overlap)
	}
	return err
}

// look brings the index in line with Bronze, and probes the table.
func (j *job) look(ctx context.Context) (Facts, error) {
	state, store := j.State, j.request.Store
	hadRows := state.Rows() > 0
	if err := j.index.recountIfStale(ctx, store); err != nil {
		return Facts{}, err
	}
	j.OldestStamp = func(ctx context.Context) (time.Time, error) {
		oldest := j.Now()
		err := store.Each(ctx, func(version record.Version) {
			if stamp := j.Client.Moment(version.Stamp); stamp.Before(oldest) {
				oldest = stamp
			}
		})
		return oldest, err
	}
	if err := j.RunProbe(ctx); err != nil {
		return Facts{}, err
	}
	if len(state.Schema.Lineage) == 0 && !state.Loaded() {
		j.Note("the account cannot read sys_db_object and sys_dictionary, so columns are text; the role personalize_read_dictionary opens them")
	}
	j.buffer.now = j.Now()
	facts := FactsOf(j.Probe)
	facts.Full, facts.BronzeLost = j.request.Full, hadRows && state.Rows() == 0
	if state.Load != nil || j.buffer.dry {
		return facts, nil
	}
	return facts, j.recut(ctx)
}

// plan makes a plan, logs it, and commits the state to it.
func (j *job) plan(ctx context.Context, facts Facts) Plan {
	plan := NewPlan(j.State, facts, j.Settings, j.limits)
	plan.begin(j.State)
	logs.From(ctx).Debug("plan", "action", plan.Action, "reason", plan.Reason, "rows", j.State.Rows(), "counted", facts.Count)
	return plan
}

// execute carries a plan out. It plans again whenever a step has changed the facts.
func (j *job) execute(ctx context.Context, plan Plan, facts Facts) error {
	if plan.Action == Count {
		// Rows that arrive from now on are the next run's, which will also have seen their columns.
		j.index.reset(facts.Count, facts.Now)
		return nil
	}
	if plan.Action == Load {
		if whole, err := j.loader.load(ctx, plan.Load); err != nil || whole {
			return err
		}
		if err := j.recut(ctx); err != nil {
			return err
		}
		facts.Replanning = true
		plan = j.plan(ctx, facts)
	}
	if plan.Action == Window {
		works, err := j.MarkerWorks(ctx)
		if err != nil {
			return err
		}
		if !works {
			facts.Replanning, facts.MarkerFails = true, true
			plan = j.plan(ctx, facts)
		}
	}
	if err := j.followChanges(ctx, plan); err != nil {
		return err
	}
	if load := j.State.Load; load != nil && len(load.Only) == 0 && load.Began.Equal(j.Now()) {
		return nil // all rows were just read; the next run's overlap covers the meantime
	}
	return j.windows.followReferences(ctx, plan.Since)
}

// followChanges executes a Sweep or a Window.
func (j *job) followChanges(ctx context.Context, plan Plan) error {
	if plan.Action == Sweep {
		return j.sweeper.sweepAll(ctx)
	}
	if plan.FinishSweep {
		if err := j.sweeper.finish(ctx); err != nil {
			return err
		}
	}
	next, err := j.windows.read(ctx, window{plan.Since, j.State.Window}, j.Now().Add(-Overlap))
	if err == nil {
		err = j.reconciler.reconcile(ctx, j.State.Watermark)
	}
	j.State.Window = next.digest
	return err
}

// recut cuts the key ranges anew if the table has outgrown them.
func (j *job) recut(ctx context.Context) error {
	size, due := j.index.needsRecut(j.limits)
	if !due {
		return nil
	}
	if err := j.buffer.flush(ctx); err != nil {
		return err
	}
	return j.index.recut(ctx, j.request.Store, size)
}

// pollOverlap covers the whole second that stamps and the Date header are cut to.
const pollOverlap = 2 * time.Second

// Poll takes the changes since the last Sync or Poll, in two small requests if
// there are none. It leaves the watermark where it is: late commits wait for the
// next Sync. A table with no marker or no usable key is left to Sync altogether.
func (t *Table) Poll(ctx context.Context, request Request) (Result, error) {
	if t.nextPoll.since.IsZero() {
		return Result{}, nil
	}
	return t.do(ctx, request, func(ctx context.Context, j *job) error {
		j.stopAtDrift = true
		err := j.glance(ctx)
		if err == nil {
			t.nextPoll, err = j.windows.read(ctx, t.nextPoll, j.Now().Add(-pollOverlap))
		}
		if err == nil {
			err = j.reconciler.reconcile(ctx, time.Time{})
		}
		if !errors.Is(err, errDrift) && !servicenow.CannotRange(err) {
			return err
		}
		j.stopAtDrift, j.Dictionary = false, schema.NewDictionary(j.Client)
		return t.sync(ctx, j)
	})
}

// glance starts a job that follows a Sync, and so needs no look at the columns.
func (j *job) glance(ctx context.Context) error {
	err := j.ReadCount(ctx)
	j.buffer.now = j.Now()
	return err
}

// AuditDue reports whether Audit has anything to do at a time on the instance's clock.
func (t *Table) AuditDue(state *record.State, now time.Time) bool {
	return !NewAuditPlan(state, t.target.Settings, now).IsEmpty()
}

// Audit follows a Sync with the checks that fall due by the clock: the sweep of
// all keys, and the ranges whose turn it is to be read whole.
func (t *Table) Audit(ctx context.Context, request Request) (Result, error) {
	return t.do(ctx, request, func(ctx context.Context, j *job) error {
		if err := j.glance(ctx); err != nil {
			return err
		}
		plan := NewAuditPlan(j.State, j.Settings, j.Now())
		logs.From(ctx).Debug("plan", "action", "audit", "reason", "it is due by the clock", "sweep", plan.Sweep, "ranges", len(plan.Ranges))
		var err error
		if plan.Sweep {
			err = j.sweeper.finish(ctx)
		}
		if err == nil {
			err = j.loader.compareRanges(ctx, plan.Ranges)
		}
		return t.orByOffset(ctx, j, err)
	})
}

// Difference is a row in which the copy and the instance disagree, as the change that would mend it.
type Difference struct {
	record.Change
	// Pending is set if the row was changed in the ordinary way since the last run, which the next will see.
	Pending bool
}

// Verify compares the content of every row with the instance, and hands each batch
// of differences to report before any is stored. They are stored only if repair is set.
func (t *Table) Verify(ctx context.Context, request Request, repair bool, report func([]Difference) error) (Result, error) {
	if !request.State.Loaded() {
		return Result{}, errors.New("it has not been copied yet; start with `nowlake run`")
	}
	return t.do(ctx, request, func(ctx context.Context, j *job) error {
		watermark := j.Client.Stamp(j.State.Watermark)
		j.buffer.dry = !repair
		j.buffer.observe = func(entries []*entry) error {
			differences := make([]Difference, len(entries))
			for i, e := range entries {
				stamped := e.before == nil || e.change.Kind == record.Delete || !e.change.SameStamps(*e.before)
				differences[i] = Difference{Change: e.change, Pending: stamped && e.change.Stamp >= watermark}
			}
			return report(differences)
		}
		facts, err := j.look(ctx)
		if err != nil {
			return err
		}
		// What the probe has found is in the state now, so the load that it calls for must be too.
		NewPlan(j.State, facts, j.Settings, j.limits).begin(j.State)
		// The sweep is quick, and comes first so that few rows are deleted before it gets to them.
		if err = j.sweeper.sweepAll(ctx); err == nil {
			err = j.loader.compareAll(ctx)
		}
		return t.orByOffset(ctx, j, err)
	})
}

// orByOffset takes the one other safe way if err says that keys cannot be ranged.
func (t *Table) orByOffset(ctx context.Context, j *job, err error) error {
	if !servicenow.CannotRange(err) {
		return err
	}
	t.nextPoll = window{}
	return j.offsets.compareAll(ctx, err)
}
