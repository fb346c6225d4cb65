package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"
	"time"

	"nowlake/connector/cmdb"
	"nowlake/connector/cmdb/repolist"
	"nowlake/connector/config"
	"nowlake/connector/erase"
	"nowlake/connector/lake"
	"nowlake/connector/schema/policy"
)

// ModelReport counts this source's rows in the CMDB tables.
type ModelReport struct {
	Applications int `json:"applications"`
	Teams        int `json:"teams"`
	Links        int `json:"links"`
	// Unlinked counts the rows of the view that says what could not be linked or stored.
	Unlinked int `json:"unlinked"`
}

// model is the consumer that builds the CMDB tables from the typed ones.
type model struct {
	*Pipeline
	mapping *cmdb.Mapping
	// list is the one that Open read. A watch reads the file again for each later build.
	list *repolist.List

	mu       sync.Mutex
	outcomes map[*Table]lake.Outcome
	// now is the instance's clock when it was last asked for changes.
	now time.Time
}

func (p *Pipeline) newModel() (m *model, err error) {
	m = &model{Pipeline: p, outcomes: map[*Table]lake.Outcome{}}
	if m.mapping, err = cmdb.LoadMapping(p.Config.Mapping); err != nil {
		return nil, err
	}
	if err := erase.CheckModelKeeps(m.mapping, policy.FromSettings(p.Config, nil)); err != nil {
		return nil, err
	}
	m.list, err = repolist.Read(p.Config.Repositories)
	return m, config.Invalid(err)
}

func (m *model) Notice(event Event) bool {
	report := event.Report
	if report == nil {
		return false
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if report.began.After(m.now) {
		m.now = report.began
	}
	news := report.Changed() || report.Outcome != m.outcomes[event.Table]
	m.outcomes[event.Table] = report.Outcome
	return news && slices.Contains(m.mapping.Tables(), event.Table.Name)
}

// CatchUp never builds from a table that is half loaded or has just failed.
func (m *model) CatchUp(ctx context.Context) (work Work, err error) {
	m.mu.Lock()
	outcomes, now := maps.Clone(m.outcomes), cmp.Or(m.now, time.Now())
	m.mu.Unlock()
	before := m.Lake.Keeper.Note(cmdb.Note)
	tables, waiting := m.inputs(outcomes, before == "")
	if waiting != "" {
		return Work{Waiting: []string{fmt.Sprintf("the CMDB tables were left as they were, since %s is not fully copied", waiting)}}, nil
	}
	list, shape := m.list, before
	if m.list = nil; list == nil {
		if list, err = repolist.Read(m.Config.Repositories); err != nil {
			return work, err
		}
	}
	if work.Model, work.Notes, err = BuildModel(ctx, m.Lake, m.mapping, list, tables, now, &shape); err != nil || shape == before {
		return work, err
	}
	// The refresh lets the next build find this one's tables and views.
	return work, errors.Join(m.Lake.Keeper.SaveNote(ctx, cmdb.Note, shape), m.Lake.Refresh(ctx))
}

// inputs returns the model's typed tables, or the name of one that it must wait for.
func (m *model) inputs(outcomes map[*Table]lake.Outcome, first bool) (tables map[string]cmdb.Table, waiting string) {
	tables = map[string]cmdb.Table{}
	for name, table := range ModelInputs(m.mapping, m.Tables, (*Table).settings) {
		state := table.State()
		switch outcome := outcomes[table]; {
		case outcome == lake.Failed:
			return nil, table.As
		case state.Loaded() && state.Silver.Fingerprint != "" && m.Lake.Has(m.Lake.Silver, table.As):
			tables[name] = cmdb.NewTable(table.As, table.extractor.Columns(state), state.Schema.Columns)
		case !outcome.PassedOver() && (!table.Optional || state.Table != "" || first):
			// Left out of this run. Only one that earlier models also did without is not waited for.
			return nil, table.As
		}
	}
	if _, ok := tables[m.mapping.Required()]; !ok {
		return nil, m.mapping.Required()
	}
	return tables, ""
}

// ModelInputs pairs each table that the model reads with its first copy, in either mode.
func ModelInputs[T any](mapping *cmdb.Mapping, copies []T, settings func(T) config.Table) iter.Seq2[string, T] {
	return func(yield func(string, T) bool) {
		for _, name := range mapping.Tables() {
			i := slices.IndexFunc(copies, func(table T) bool { return settings(table).Name == name })
			if i >= 0 && !yield(name, copies[i]) {
				return
			}
		}
	}
}

// BuildModel builds the CMDB tables from typed ones, in either mode. shape is the last build's, and becomes this one's.
func BuildModel(ctx context.Context, l *lake.Lake, mapping *cmdb.Mapping, list *repolist.List, tables map[string]cmdb.Table, now time.Time, shape *string) (*ModelReport, []string, error) {
	err := errors.Join(l.EnsureSchema(ctx, lake.SharedSchema), l.EnsureSchema(ctx, l.Silver))
	var report cmdb.Report
	if err == nil {
		report, err = cmdb.Build(ctx, l.Session, mapping, cmdb.Input{
			Source: l.Source, Tables: tables, List: list, Existing: l.Present(l.Silver), Shape: *shape, Now: now,
		})
	}
	if err != nil {
		return nil, nil, fmt.Errorf("build the CMDB tables: %w", err)
	}
	*shape = report.Shape
	return &ModelReport{Applications: report.Applications, Teams: report.Teams, Links: report.Links, Unlinked: report.Unlinked}, report.Notes, nil
}
