package pipeline

import (
	"context"
	"errors"
	"slices"
	"time"

	"nowlake/connector/erase"
	"nowlake/connector/lake"
	"nowlake/connector/servicenow"
)

// Steps is Run taken apart, for a caller that keeps each table to a clock of its own.
// Different tables may be stepped at once, beside one goroutine in BuildModel and one in Record.
type Steps struct {
	// Tables are those that the request chose.
	Tables []*Table
	run    *run
}

// Steps returns a context that ends with lake.ErrLeaseLost if the right to write is lost, and that stop releases.
func (p *Pipeline) Steps(ctx context.Context, request Request) (_ *Steps, _ context.Context, stop func(), _ error) {
	r, err := p.newRun(request)
	ctx, stop = p.whileLeased(ctx)
	if err == nil {
		var notes []string
		// What is unfinished may need a table that the watch loads.
		if notes, err = p.enforce(ctx); errors.Is(err, erase.ErrUnfinished) {
			notes, err = append(notes, err.Error()+"; the next start tries again"), nil
		}
		r.summary.Notes = append(r.summary.Notes, notes...)
	}
	return &Steps{Tables: r.chosen, run: r}, ctx, stop, err
}

// Notes concern no one table.
func (s *Steps) Notes() []string { return s.run.summary.Notes }

// begin starts a step. It has a dictionary of its own, as an older one would hide a new column.
func (s *Steps) begin(table *Table) (*run, *TableReport) {
	r := *s.run
	r.dictionary = servicenow.NewDictionary(r.Client)
	if table.synced {
		// Consent was for the loss that the user had seen, not for whatever comes.
		r.mayLose = nil
	}
	return &r, r.newReport(table, time.Now())
}

// Sync does to one table what Run does: its changes, then the audits that are due.
func (s *Steps) Sync(ctx context.Context, table *Table) *TableReport {
	r, report := s.begin(table)
	table.sync(ctx, r, report)
	table.audit(ctx, r, report)
	table.synced = table.synced || report.Outcome == lake.Complete
	return report
}

// Poll takes the changes since the last step, which must have succeeded. If there are none it writes nothing.
func (s *Steps) Poll(ctx context.Context, table *Table) *TableReport {
	r, report := s.begin(table)
	table.take(ctx, r, report, table.extractor.Poll)
	return report
}

// Feeds reports whether the CMDB tables are built from a table.
func (s *Steps) Feeds(table *Table) bool {
	return s.run.mapping != nil && slices.Contains(s.run.mapping.Tables(), table.Name)
}

// BuildModel brings the CMDB tables up to date. The report is nil if they have to wait for a table.
func (s *Steps) BuildModel(ctx context.Context) (*ModelReport, []string, error) {
	shape := s.run.shape()
	model, notes, err := s.run.buildModel(ctx)
	if err == nil && shape != s.run.shape() {
		err = s.run.Lake.Refresh(ctx) // so that the next build finds its tables and views
	}
	return model, notes, err
}

// Record saves every table's position, adds entries to the run log, and looks for dropped tables.
func (s *Steps) Record(ctx context.Context, entries []lake.Entry) error {
	if err := s.run.Lake.Refresh(ctx); err != nil {
		return err
	}
	if err := s.run.save(ctx); err != nil {
		return err
	}
	return s.run.log(ctx, entries)
}
