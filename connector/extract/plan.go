package extract

import (
	"cmp"
	"strings"
	"time"

	"nowlake/connector/config"
	"nowlake/connector/extract/probe"
	"nowlake/connector/record"
	"nowlake/connector/schema"
)

// Action is what a sync does next.
type Action string

// The actions.
const (
	// Nothing leaves the copy and its watermark alone.
	Nothing Action = "nothing"
	// Count only notes how many rows the instance hides, as neither side has any to compare.
	Count Action = "count"
	// Load reads whole rows. Another plan follows it, for what changed meanwhile.
	Load Action = "load"
	// Window reads the rows stamped since a moment, and then finds by the count what no stamp shows.
	Window Action = "window"
	// Sweep compares every key and stamp with the copy.
	Sweep Action = "sweep"
)

// Plan says what a sync will read, and why.
type Plan struct {
	Action Action
	Reason string
	// Load is what an action Load reads. NewLoad is false if it is the rest of an earlier run's.
	Load    *record.Load
	NewLoad bool
	// Since is where a Window starts. FinishSweep has it finish an earlier run's sweep first.
	Since       time.Time
	FinishSweep bool
	// OweSweep says that every key must be compared: by this run, or by the next if this one dies.
	OweSweep bool
}

// Facts are what a plan goes by, beside the state and the settings.
type Facts struct {
	// Now is the instance's clock, and Count its count of the rows, hidden ones included.
	Now   time.Time
	Count int
	// SampleEmpty says that the probe was served no row, and SeesNothing that the instance counts some all the same.
	SampleEmpty, SeesNothing bool
	Moved, FilterChanged     bool
	Drift                    schema.Drift

	// Full says that the user asked for every row. BronzeLost says that the state had rows which Bronze no longer has.
	Full, BronzeLost bool
	// Replanning says that this sync is past its load, if it had one, and MarkerFails that it has tried the marker in vain.
	Replanning, MarkerFails bool
}

// FactsOf takes the facts that a probe has found.
func FactsOf(p *probe.Probe) Facts {
	return Facts{
		Now: p.Now(), Count: p.Sample.Count, SampleEmpty: len(p.Sample.Rows) == 0, SeesNothing: p.SeesNothing,
		Moved: p.Moved, FilterChanged: p.FilterChanged, Drift: p.Drift,
	}
}

// NewPlan decides what to read. It does no I/O and changes nothing.
func NewPlan(state *record.State, facts Facts, settings config.Table, limits Limits) Plan {
	plan := Plan{Since: changesSince(state)}
	sweepReason := ""
	if !facts.Replanning {
		sweepReason = reasonToSweep(state, facts)
		plan.OweSweep = sweepReason != ""
		plan.Load, plan.NewLoad, plan.Reason = planLoad(state, facts, settings, limits)
	}
	switch rows := state.Rows(); {
	case plan.Load == nil && isTakenSnapshot(state, settings):
		plan.Action, plan.Reason = Nothing, "it is a snapshot, and has been loaded"
	case rows == 0 && (facts.Count == 0 || facts.SeesNothing && !state.Schema.Described()):
		plan.Action, plan.Reason = Count, "neither the copy nor the instance has a row"
	case plan.Load != nil:
		plan.Action = Load
	case sweepReason != "":
		plan.Action, plan.Reason = Sweep, sweepReason
	case rows <= limits.SmallTable:
		plan.Action, plan.Reason = Sweep, "the table is small"
	case state.Schema.Marker == "" || facts.MarkerFails:
		plan.Action, plan.Reason = Sweep, "no column can be asked for the rows that have changed"
	case facts.Now.Add(-Overlap).Before(plan.Since):
		plan.Action, plan.Reason = Sweep, "the instance's clock has gone back, so changes may be stamped before the watermark"
	case state.OwesSweep() && state.Sweep == nil:
		plan.Action, plan.Reason = Sweep, "a load, an erasure or a stopped run has left a sweep to do"
	default:
		// The rest of a sweep misses what has changed in the ranges that are done, so it needs the window too.
		plan.Action, plan.Reason, plan.FinishSweep = Window, "the copy is exact up to its watermark", state.OwesSweep()
	}
	return plan
}

func reasonToSweep(state *record.State, facts Facts) string {
	switch {
	case facts.Moved:
		return "the instance has a new address"
	case facts.FilterChanged:
		return "the filter has changed"
	case facts.SampleEmpty && state.Rows() > 0:
		return "the instance serves no row, which its count cannot explain"
	}
	return ""
}

func planLoad(state *record.State, facts Facts, settings config.Table, limits Limits) (load *record.Load, isNew bool, reason string) {
	following, unfinished := settings.Mode != config.ModeSnapshot, state.Load != nil
	load = &record.Load{Began: facts.Now, Spans: []record.Span{{}}}
	switch {
	case !state.Loaded() && !unfinished:
		return load, true, "it has not been loaded yet"
	case facts.Full:
		return load, true, "every row was asked for"
	case facts.BronzeLost:
		return load, true, "its Bronze was dropped"
	case facts.Drift.Reload != "":
		return load, true, facts.Drift.Reload
	case following && state.Schema.Marker == "":
		return load, true, "no column dates its changes"
	case facts.FilterChanged && (unfinished || !following):
		return load, true, "the filter has changed"
	case unfinished && len(facts.Drift.Backfill) > 0:
		return load, true, "a column was added during its load"
	case unfinished:
		return state.Load, false, "an earlier load is not finished"
	case following && settings.IncrementalQuery == "" && facts.Count-state.Hidden() > 2*state.Rows()+limits.SmallTable:
		return load, true, "so many rows are new that a load is cheaper than fetching them by key"
	case len(facts.Drift.Backfill) > 0:
		load.Only = facts.Drift.Backfill
		return load, true, "old rows may have values in the new columns " + strings.Join(load.Only, ", ")
	}
	return nil, false, ""
}

// begin records in the state what the plan commits the table to, so that a later run can go on if this one dies.
func (p Plan) begin(state *record.State) {
	if p.OweSweep {
		state.OweSweep()
	}
	if !p.NewLoad {
		return
	}
	state.Load = p.Load
	switch {
	case len(p.Load.Only) > 0:
	case state.Rows() == 0: // with nothing stored, no row can have been removed
		state.SweptAt, state.Sweep, state.Ranges = p.Load.Began, nil, []record.Range{{}}
	default:
		state.OweSweep()
	}
}

// changesSince is the moment up to which the copy has every change: the watermark, or the start of a full load.
func changesSince(state *record.State) time.Time {
	if load := state.Load; load != nil && len(load.Only) == 0 {
		return load.Began.Add(-Overlap)
	}
	return state.Watermark
}

func isTakenSnapshot(state *record.State, settings config.Table) bool {
	return settings.Mode == config.ModeSnapshot && state.Loaded() && state.Load == nil
}

// needsNoProbe reports whether a table is a loaded snapshot whose settings and Bronze are as the state has them.
// A probe would have it loaded again for any new column.
func needsNoProbe(p *probe.Probe, full bool) bool {
	state, marker := p.State, p.Settings.Marker
	sameMarker := marker == "" || marker == cmp.Or(state.Schema.Marker, "none")
	return isTakenSnapshot(state, p.Settings) && !full && !state.Stale && sameMarker &&
		p.Policy().Fingerprint() == state.Selection && p.RowFilter().String() == state.Filter
}

// AuditPlan says which checks have fallen due by the clock.
type AuditPlan struct {
	Sweep bool
	// Ranges are those whose turn it is to be read whole.
	Ranges []int
}

// IsEmpty reports whether nothing is due.
func (a AuditPlan) IsEmpty() bool { return !a.Sweep && len(a.Ranges) == 0 }

// NewAuditPlan takes now from the instance's clock. It does no I/O and changes nothing.
func NewAuditPlan(state *record.State, settings config.Table, now time.Time) (plan AuditPlan) {
	if settings.Mode == config.ModeSnapshot || state.Rows() == 0 {
		return plan
	}
	plan.Sweep = sweepDue(settings, state.SweptAt, now)
	period := settings.CompareEvery / 7 * 6 // a seventh is kept in hand, so that daily runs still meet it
	for i, r := range state.Ranges {
		if age := now.Sub(r.ComparedAt); age >= period-period/1000*time.Duration(r.Early) || age < 0 {
			plan.Ranges = append(plan.Ranges, i)
		}
	}
	return plan
}

// sweepDue is a little early, so that a daily schedule does not miss it by a second and wait another day.
func sweepDue(settings config.Table, last, now time.Time) bool {
	age := now.Sub(last)
	return age >= settings.SweepEvery-settings.SweepEvery/20 || age < 0
}
