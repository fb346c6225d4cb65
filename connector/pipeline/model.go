package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"nowlake/connector/cmdb"
	"nowlake/connector/lake"
	"nowlake/connector/repolist"
)

// ModelReport counts this source's rows in the CMDB tables.
type ModelReport struct {
	Applications int `json:"applications"`
	Teams        int `json:"teams"`
	Links        int `json:"links"`
	// Unlinked counts the rows of the view that says what could not be linked or stored.
	Unlinked int `json:"unlinked"`
}

// buildModel builds the CMDB tables, but never from a table that is half loaded or has just failed.
func (p *Pipeline) buildModel(ctx context.Context) (*ModelReport, []string, error) {
	if p.mapping == nil {
		return nil, nil, nil
	}
	shape := p.shape()
	tables, waiting := p.modelTables(shape)
	if _, ok := tables[p.mapping.Required()]; !ok && waiting == "" {
		waiting = p.mapping.Required()
	}
	if waiting != "" {
		return nil, []string{fmt.Sprintf("the CMDB tables were left as they were, since %s is not fully copied", waiting)}, nil
	}
	list, err := p.repositoryList()
	if err != nil {
		return nil, nil, err
	}
	model, notes, err := BuildModel(ctx, p.Lake, p.mapping, list, tables, p.instanceTime(), &shape)
	p.saving.Lock()
	defer p.saving.Unlock()
	p.modelShape = shape
	return model, notes, err
}

// repositoryList is the list that Open read. A watch reads the file again for each later build.
func (p *Pipeline) repositoryList() (*repolist.List, error) {
	if list := p.list.Swap(nil); list != nil {
		return list, nil
	}
	return repolist.Read(p.Config.Repositories)
}

func (p *Pipeline) shape() string {
	p.saving.Lock()
	defer p.saving.Unlock()
	return p.modelShape
}

// instanceTime is the instance's clock when it was last asked for changes.
func (p *Pipeline) instanceTime() (latest time.Time) {
	for _, table := range p.Tables {
		if began := table.ending().began; began.After(latest) {
			latest = began
		}
	}
	return cmp.Or(latest, time.Now())
}

// modelTables returns the model's typed tables, or the name of one that it must wait for.
func (p *Pipeline) modelTables(shape string) (tables map[string]cmdb.Table, waiting string) {
	tables = map[string]cmdb.Table{}
	for _, name := range p.mapping.Tables() {
		i := slices.IndexFunc(p.Tables, func(table *Table) bool { return table.Name == name })
		if i < 0 {
			continue
		}
		table, outcome := p.Tables[i], p.Tables[i].ending().outcome
		state := table.State()
		switch {
		case outcome == lake.Failed:
			return nil, table.As
		case state.Loaded() && state.Silver.Shape != "" && p.Lake.Has(p.Lake.Silver, table.As):
			tables[name] = cmdb.NewTable(table.As, table.extractor.Columns(state), state.Schema.Columns)
		case !outcome.PassedOver() && (!table.Optional || state.Table != "" || shape == ""):
			// Left out of this run. Only one that earlier models also did without is not waited for.
			return nil, table.As
		}
	}
	return tables, ""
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
