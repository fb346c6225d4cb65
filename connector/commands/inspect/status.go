package inspect

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"nowlake/connector/cmdb"
	"nowlake/connector/config"
	"nowlake/connector/extract"
	"nowlake/connector/lake"
	"nowlake/connector/record"
)

// Status is how a source's copy stands.
type Status struct {
	Source string        `json:"source"`
	Tables []TableStatus `json:"tables"`
	// Repositories is nil unless the CMDB model is built and a repository is listed.
	Repositories *Ownership `json:"repositories,omitempty"`
}

// Ownership counts the repositories that are not archived, and those with an owner.
type Ownership struct {
	Total int `json:"total"`
	Owned int `json:"owned"`
}

// Recovered is the outcome of a table that was synced after its last logged failure. A watch logs no quiet success.
const Recovered lake.Outcome = "recovered"

// TableStatus is one table of the settings or of the lake.
type TableStatus struct {
	Table string `json:"table"`
	Name  string `json:"name"`
	// Synced is false for a table that the settings no longer have.
	Synced bool `json:"synced"`
	Rows   int  `json:"rows"`
	Hidden int  `json:"rows_hidden"`
	// SyncedAt is the start of the last complete sync, by the instance's clock; zero until the first load is complete.
	SyncedAt   time.Time `json:"synced_at,omitzero"`
	ComparedAt time.Time `json:"compared_at,omitzero"`
	// Loading is set while a read of all rows is under way or has been cut short.
	Loading bool `json:"loading"`
	Stale   bool `json:"stale"`

	// These are of the newest entry in the run log.
	Outcome lake.Outcome `json:"last_outcome,omitempty"`
	RanAt   time.Time    `json:"last_run_at,omitzero"`
	Message string       `json:"message,omitempty"`
}

// ReadStatus needs neither the instance nor the lock. A table is stale if it is older than maxAge, unless that is 0.
func ReadStatus(ctx context.Context, settings *config.Config, engine lake.Engine, maxAge time.Duration) (*Status, error) {
	status := &Status{Source: settings.Source}
	var states map[string]*record.State
	lastRuns := map[string]lake.Entry{}
	if !neverWritten(settings) {
		l, err := lake.Open(ctx, engine, settings.Source)
		if err != nil {
			return nil, err
		}
		saved, err := l.Load(ctx)
		if states = saved.States; err != nil {
			return nil, err
		}
		if settings.CMDB {
			err = cmdb.CheckShared(ctx, l)
		}
		if err := cmp.Or(err, readLastRuns(ctx, l, lastRuns), status.countOwned(ctx, l)); err != nil {
			return nil, err
		}
	}

	entries := map[string]config.Table{}
	var names []string
	for _, entry := range settings.Tables {
		// A table for the model shows once a run has found it on the instance.
		if unseen := states[entry.As] == nil && lastRuns[entry.As].Outcome == ""; !entry.IsPattern() && (!entry.ForModel || !unseen) {
			entries[entry.As], names = entry, append(names, entry.As)
		}
	}
	others := slices.AppendSeq(slices.Collect(maps.Keys(states)), maps.Keys(lastRuns))
	slices.Sort(others)
	for _, as := range append(names, slices.DeleteFunc(slices.Compact(others), func(as string) bool { return entries[as].Name != "" })...) {
		entry, synced := entries[as]
		if !synced {
			entry, synced = byPattern(settings.Tables, as)
		}
		if state := states[as]; synced || state != nil {
			table := newTableStatus(as, entry, cmp.Or(state, &record.State{}), lastRuns[as])
			table.Synced, table.Stale = synced, synced && maxAge > 0 && table.olderThan(maxAge, entry)
			status.Tables = append(status.Tables, table)
		}
	}
	// A pattern that has given no table yet must not look fresh.
	for _, entry := range settings.Tables {
		if entry.IsPattern() && !slices.ContainsFunc(status.Tables, func(t TableStatus) bool { return matches(entry, t.Name) }) {
			status.Tables = append(status.Tables, TableStatus{Table: entry.Name, Name: entry.Name, Synced: true, Stale: maxAge > 0 && len(lastRuns) == 0})
		}
	}
	return status, nil
}

func matches(pattern config.Table, name string) bool {
	return pattern.IsPattern() && pattern.Matches(name)
}

// byPattern finds the entry that stands for a table which none names.
func byPattern(entries []config.Table, name string) (config.Table, bool) {
	i := slices.IndexFunc(entries, func(entry config.Table) bool { return matches(entry, name) })
	if i < 0 || slices.ContainsFunc(entries, func(entry config.Table) bool { return entry.Name == name }) {
		return config.Table{}, false
	}
	entry := entries[i]
	entry.Name = name
	return entry, true
}

func newTableStatus(as string, entry config.Table, state *record.State, last lake.Entry) TableStatus {
	table := TableStatus{
		Table: as, Name: cmp.Or(state.Table, entry.Name), Rows: state.Rows(), Hidden: state.Hidden(), Loading: state.Load != nil,
		Outcome: last.Outcome, RanAt: last.StartedAt, Message: last.Message,
	}
	if state.Loaded() {
		table.SyncedAt, table.ComparedAt = state.Watermark.Add(extract.Overlap), state.ComparedAt()
	} else if state.Table == "" && last.Outcome == lake.Complete { // Lakeflow mode keeps no state
		table.SyncedAt, table.Rows = last.StartedAt, last.Live
	}
	// The two times are from different clocks.
	ended := last.StartedAt.Add(time.Duration(last.Seconds * float64(time.Second)))
	if last.Outcome != lake.Complete && last.Outcome != "" && table.SyncedAt.After(ended.Add(maxSkew)) {
		table.Outcome = Recovered
	}
	return table
}

// olderThan spares a table that runs are meant to leave alone: a loaded snapshot, and an optional one that is closed.
func (t TableStatus) olderThan(maxAge time.Duration, entry config.Table) bool {
	if t.SyncedAt.IsZero() {
		return t.Outcome != lake.Skipped
	}
	return entry.Mode != config.ModeSnapshot && time.Since(t.SyncedAt) > maxAge
}

func readLastRuns(ctx context.Context, l *lake.Lake, last map[string]lake.Entry) error {
	if !l.Has(l.Bronze, lake.RunsTable) {
		return nil
	}
	return l.Each(ctx, "inspect/last_runs", l.Names, func(rows *sql.Rows) error {
		var entry lake.Entry
		err := rows.Scan(&entry.Table, &entry.StartedAt, &entry.Seconds, &entry.Live, &entry.Outcome, &entry.Message)
		last[entry.Table] = entry
		return err
	})
}

func (s *Status) countOwned(ctx context.Context, l *lake.Lake) error {
	if !l.Has(l.Silver, cmdb.Coverage) {
		return nil
	}
	var counted Ownership
	err := l.Row(ctx, "inspect/owned", l.Names, &counted.Total, &counted.Owned)
	if counted.Total > 0 {
		s.Repositories = &counted
	}
	return err
}

// Err names the stale tables, if there are any.
func (s *Status) Err(maxAge time.Duration) error {
	var stale []string
	for _, table := range s.Tables {
		if table.Stale {
			stale = append(stale, table.Table)
		}
	}
	if len(stale) == 0 {
		return nil
	}
	return fmt.Errorf("not synced within %s: %s; see whether `nowlake run` or `watch` is running, and what `nowlake check` says", Span(maxAge), strings.Join(stale, ", "))
}
