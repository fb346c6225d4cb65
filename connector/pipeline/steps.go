package pipeline

import (
	"context"
	"slices"
	"time"

	"nowlake/connector/lake"
	"nowlake/connector/schema"
	"nowlake/connector/support/logs"
)

// Steps is Run taken apart, for a caller that keeps each table to a clock of its own.
// Different tables may be stepped at once, beside one goroutine for each follower and one in Record.
type Steps struct {
	// Tables are those that the request chose.
	Tables []*Table
	// Followers are the consumers of those tables.
	Followers []*Follower
	run       *run
}

// Steps returns a context that ends with lake.ErrLeaseLost if the right to write is lost, and that stop releases.
func (p *Pipeline) Steps(ctx context.Context, request Request) (_ *Steps, _ context.Context, stop func(), _ error) {
	r, err := p.newRun(request)
	ctx, stop = p.whileLeased(ctx)
	if err == nil {
		err = r.enforceFirst(ctx)
	}
	if r.unfinished != nil {
		r.summary.Notes = append(r.summary.Notes, r.unfinished.Error()+"; the next start tries again")
	}
	followers := slices.DeleteFunc(slices.Clone(p.followers), func(f *Follower) bool { return f.Table != nil && !slices.Contains(r.chosen, f.Table) })
	return &Steps{Tables: r.chosen, Followers: followers, run: r}, ctx, stop, err
}

// Notes concern no one table.
func (s *Steps) Notes() []string { return s.run.summary.Notes }

// begin starts a step. It has a dictionary of its own, as an older one would hide a new column.
func (s *Steps) begin(table *Table) (*run, *TableReport) {
	r := *s.run
	r.dictionary = schema.NewDictionary(r.Client)
	if table.synced {
		// Consent was for the loss that the user had seen, not for whatever comes.
		r.mayLose = nil
	}
	return &r, r.newReport(table, time.Now())
}

// Sync does to one table what Run does: its changes, then the audits that are due.
func (s *Steps) Sync(ctx context.Context, table *Table) *TableReport {
	r, report := s.begin(table)
	// A load or an audit holds many rows. But a loaded table's polls must never wait for another table,
	// so an audit that finds no room is left to the next sync, unless the user's consent would then be gone.
	changes := table.extractor.Sync
	if state := table.State(); !state.Loaded() || state.Load != nil {
		changes = r.bounded(changes)
	}
	r.take(ctx, table, report, changes)
	if slices.Contains(r.mayLose, table) {
		r.audit(ctx, table, report, table.extractor.Audit)
	} else if r.reading.TryAcquire(1) {
		r.audit(ctx, table, report, table.extractor.Audit)
		r.reading.Release(1)
	}
	table.synced = table.synced || report.Outcome == lake.Complete
	return report
}

// Poll takes the changes since the last step, which must have succeeded. If there are none it writes nothing.
func (s *Steps) Poll(ctx context.Context, table *Table) *TableReport {
	r, report := s.begin(table)
	r.take(ctx, table, report, table.extractor.Poll)
	return report
}

// Record saves every table's position, adds entries to the run log, and looks for dropped tables.
func (s *Steps) Record(ctx context.Context, entries []lake.Entry) error {
	if err := s.run.Lake.Refresh(ctx); err != nil {
		return err
	}
	uncounted, err := s.run.Lake.Keeper.Flush(ctx)
	if err != nil {
		return err
	}
	if uncounted != nil {
		logs.From(ctx).Warn(uncounted.Error())
	}
	return s.run.log(ctx, entries)
}
