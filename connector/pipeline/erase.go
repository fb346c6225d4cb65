package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"nowlake/connector/erase"
	"nowlake/connector/lake"
)

// Erase takes records and columns out of the lake, and then tells Kafka. It asks the instance nothing.
func (p *Pipeline) Erase(ctx context.Context, request erase.Request) (*erase.Report, error) {
	r, err := p.newRun(Request{})
	if err != nil {
		return nil, err
	}
	ctx, stop := p.whileLeased(ctx)
	defer stop()
	report, err := p.eraser.Erase(ctx, request)
	if err != nil || request.DryRun {
		return report, err
	}
	if err := p.rereadAll(ctx); err != nil {
		return report, err
	}
	faults := r.catchUp(ctx)
	// The run log and the callbacks hear only of the tables that changed.
	var told []*TableReport
	var entries []lake.Entry
	for i, table := range r.chosen {
		done := r.summary.Tables[i]
		at := slices.IndexFunc(report.Changes, func(c erase.Change) bool { return c.Table == table.As && c.Records+c.Versions > 0 })
		if at >= 0 {
			done.Removed = report.Changes[at].Records
		}
		if at >= 0 || done.Outcome == lake.Failed {
			done.Outcome, done.Live, done.Hidden = cmp.Or(done.Outcome, lake.Complete), table.State().Rows(), table.State().Hidden()
			told, entries = append(told, done), append(entries, done.Entry)
		}
	}
	r.summary.Tables = told
	if err = errors.Join(append(faults, r.summary.failedTables())...); err != nil {
		err = fmt.Errorf("the lake is done, but not Kafka; the next run tells it: %w", err)
	}
	return report, r.conclude(errors.Join(err, p.Lake.Log(ctx, entries)))
}

// enforce makes what is stored obey the masks, exclusions and erasures, and notes what that took.
func (r *run) enforce(ctx context.Context) error {
	states := maps.Clone(r.unlisted)
	for _, table := range r.Tables {
		if state := table.State(); state.Table != "" {
			states[table.As] = state
		}
	}
	report, err := r.eraser.Enforce(ctx, states)
	if report == nil {
		return reason(ctx, err)
	}
	for _, change := range report.Changes {
		r.summary.Notes = append(r.summary.Notes,
			fmt.Sprintf("%s: took %s out of Bronze, Silver and the history, for a mask, exclusion or erasure", change.Table, change.Describe()))
	}
	return cmp.Or(r.rereadAll(ctx), reason(ctx, err))
}

func (p *Pipeline) rereadAll(ctx context.Context) error {
	saved, err := p.reread(ctx, p.Tables)
	if err == nil {
		p.Lake.Keeper.AdoptNotes(saved)
	}
	return err
}
