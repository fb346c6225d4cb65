package lake

import (
	"context"
	"slices"
	"time"
)

// RunsTable is the run log, beside Bronze.
const RunsTable = "nowlake_runs"

// Outcome is how a run ended for one table.
type Outcome string

// The values of the run log's outcome.
const (
	Complete Outcome = "complete"
	Skipped  Outcome = "skipped"
	Failed   Outcome = "failed"
	// NotInstalled is for a table that only the model would read, and that the instance does not have. It is never logged.
	NotInstalled Outcome = "not installed"
)

// PassedOver reports whether a run did without the table, and rightly so.
func (o Outcome) PassedOver() bool { return o == Skipped || o == NotInstalled }

// Entry is one row of the run log.
type Entry struct {
	Run       string    `json:"run_id"`
	Table     string    `json:"table"`
	StartedAt time.Time `json:"started_at"`
	Seconds   float64   `json:"seconds"`
	Outcome   Outcome   `json:"outcome"`
	// Message says why the table failed or was skipped.
	Message string `json:"message,omitempty"`

	Read     int `json:"rows_read"`
	Inserted int `json:"rows_inserted"`
	Updated  int `json:"rows_updated"`
	Removed  int `json:"rows_removed"`
	// Live and Hidden describe the table after the run.
	Live   int `json:"rows_live"`
	Hidden int `json:"rows_hidden"`

	Requests int `json:"requests"`
	Retries  int `json:"retries"`
	// The audits' cost is not part of Read and Requests.
	AuditRows     int `json:"audit_rows"`
	AuditRequests int `json:"audit_requests"`
}

// Changed reports whether anything was stored.
func (e Entry) Changed() bool { return e.Inserted+e.Updated+e.Removed > 0 }

// Log adds entries to the run log.
func (l *Lake) Log(ctx context.Context, entries []Entry) error {
	entries = slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return e.Outcome == NotInstalled })
	if len(entries) == 0 {
		return nil
	}
	if err := l.Ensure(ctx, l.Bronze, RunsTable, "lake/create_runs", l.Names); err != nil {
		return err
	}
	return l.Write(ctx, "lake/log_run", map[string]any{"Bronze": l.Bronze, "Entries": entries})
}
