package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"nowlake/connector/cmdb"
	"nowlake/connector/lake"
)

// modelNote is where the model's shape is kept among the states.
const modelNote = "cmdb"

// ModelReport counts this source's rows in the CMDB tables.
type ModelReport struct {
	Applications int `json:"applications"`
	Teams        int `json:"teams"`
	Links        int `json:"links"`
	// Unlinked counts the rows of the view that says what could not be linked or stored.
	Unlinked int `json:"unlinked"`
}

// buildModel builds the CMDB tables, but never from a table that is half loaded or has just failed.
func (r *run) buildModel(ctx context.Context) error {
	if r.mapping == nil {
		return nil
	}
	tables, waiting := r.modelTables()
	if _, ok := tables[r.mapping.Required()]; !ok && waiting == "" {
		waiting = r.mapping.Required()
	}
	if waiting != "" {
		r.summary.Notes = append(r.summary.Notes, fmt.Sprintf("the CMDB tables were left as they were, since %s is not fully copied", waiting))
		return nil
	}
	now := time.Now()
	if i := slices.IndexFunc(r.summary.Tables, func(report *TableReport) bool { return !report.began.IsZero() }); i >= 0 {
		now = r.summary.Tables[i].began
	}
	r.saving.Lock()
	defer r.saving.Unlock()
	model, notes, err := BuildModel(ctx, r.Lake, r.mapping, tables, now, &r.modelShape)
	r.summary.Model, r.summary.Notes = model, append(r.summary.Notes, notes...)
	return err
}

// modelTables returns the model's typed tables, or the name of one that it must wait for.
func (r *run) modelTables() (tables map[string]cmdb.Table, waiting string) {
	tables = map[string]cmdb.Table{}
	for _, name := range r.mapping.Tables() {
		i := slices.IndexFunc(r.Tables, func(table *Table) bool { return table.Name == name })
		if i < 0 {
			continue
		}
		table, outcome := r.Tables[i], lake.Outcome("")
		if j := slices.Index(r.chosen, table); j >= 0 {
			outcome = r.summary.Tables[j].Outcome
		}
		state := table.State()
		switch {
		case outcome == lake.Failed:
			return nil, table.As
		case state.Loaded() && state.Silver.Shape != "" && r.Lake.Has(r.Lake.Silver, table.As):
			var columns []string
			for _, column := range table.extractor.Columns(state) {
				columns = append(columns, column.Name)
			}
			tables[name] = cmdb.Table{As: table.As, Columns: columns}
		case outcome != lake.Skipped && (!table.Optional || state.Table != "" || r.modelShape == ""):
			// Left out of this run. Only one that earlier models also did without is not waited for.
			return nil, table.As
		}
	}
	return tables, ""
}

// BuildModel builds the CMDB tables from typed ones, in either mode. shape is the last build's, and becomes this one's.
func BuildModel(ctx context.Context, l *lake.Lake, mapping *cmdb.Mapping, tables map[string]cmdb.Table, now time.Time, shape *string) (*ModelReport, []string, error) {
	err := errors.Join(l.EnsureSchema(ctx, lake.SharedSchema), l.EnsureSchema(ctx, l.Silver))
	var report cmdb.Report
	if err == nil {
		report, err = cmdb.Build(ctx, l.Session, mapping, cmdb.Input{
			Source: l.Source, Tables: tables, Existing: l.Present(l.Silver), Shape: *shape, Now: now,
		})
	}
	if err != nil {
		return nil, nil, fmt.Errorf("build the CMDB tables: %w", err)
	}
	*shape = report.Shape
	return &ModelReport{Applications: report.Applications, Teams: report.Teams, Links: report.Links, Unlinked: report.Unlinked}, report.Notes, nil
}
