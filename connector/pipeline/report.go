package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"nowlake/connector/extract"
	"nowlake/connector/lake"
)

// Summary is what a run did.
type Summary struct {
	Run     string  `json:"run_id"`
	Source  string  `json:"source"`
	Seconds float64 `json:"seconds"`
	// Requests counts all that were sent, those that concern no one table included.
	Requests int            `json:"requests"`
	Tables   []*TableReport `json:"tables"`
	// Model is nil if the CMDB tables were not built.
	Model *ModelReport `json:"model,omitempty"`
	Notes []string     `json:"notes,omitempty"`
	// Error is why the run is not complete, if it is not.
	Error string `json:"error,omitempty"`
}

// DropNotInstalled leaves out the tables that nobody asked for and that the instance does not have.
func (s *Summary) DropNotInstalled() {
	s.Tables = slices.DeleteFunc(s.Tables, func(report *TableReport) bool { return report.Outcome == lake.NotInstalled })
}

func (s *Summary) add(work Work) {
	s.Model, s.Notes = cmp.Or(work.Model, s.Model), slices.Concat(s.Notes, work.Notes, work.Waiting)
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

// UnfitColumns lists the keys of Unfit in order.
func (r *TableReport) UnfitColumns() []string { return slices.Sorted(maps.Keys(r.Unfit)) }

// reason replaces the many errors of work that was stopped by why it was.
func reason(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("stopped (%w); the next run goes on from here", context.Cause(ctx))
	}
	return err
}

// add counts a step that began at a moment.
func (r *TableReport) add(result extract.Result, began time.Time) {
	r.Seconds += time.Since(began).Seconds()
	r.Inserted += result.Inserted
	r.Updated += result.Updated
	r.Removed += result.Removed
	r.Retries += result.Retries
	for _, note := range result.Notes {
		if !slices.Contains(r.Notes, note) {
			r.Notes = append(r.Notes, note)
		}
	}
}

// failedTables names each cause once, with the tables that it stopped.
func (s *Summary) failedTables() error {
	var first []*TableReport
	tables := map[string][]string{}
	for _, report := range s.Tables {
		if report.Outcome == lake.Failed {
			if tables[report.Message] == nil {
				first = append(first, report)
			}
			tables[report.Message] = append(tables[report.Message], report.Table)
		}
	}
	var faults []error
	for _, report := range first {
		faults = append(faults, fmt.Errorf("%s: %w", strings.Join(tables[report.Message], ", "), report.err))
	}
	return errors.Join(faults...)
}
