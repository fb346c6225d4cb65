package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"nowlake/connector/cmdb"
	"nowlake/connector/config"
	"nowlake/connector/extract"
	"nowlake/connector/lake"
	"nowlake/connector/record"
	"nowlake/connector/suggest"
)

// Erasure is what Erase took out of one table.
type Erasure struct {
	Table string `json:"table"`
	// Records counts those that were stored, and Versions the stored versions that lost a column.
	Records  int `json:"records"`
	Versions int `json:"versions"`
}

// Erase takes records and columns out of everything stored for a table, and keeps
// them from coming back. If it is interrupted, calling it again finishes it.
func (p *Pipeline) Erase(ctx context.Context, name string, erased record.Erased) ([]Erasure, error) {
	r, err := p.newRun(Request{Tables: []string{name}})
	if err != nil {
		return nil, err
	}
	ctx, stop := p.whileLeased(ctx)
	defer stop()
	for _, table := range r.chosen {
		if err := table.checkErasure(ctx, erased); err != nil {
			return nil, err
		}
		spellings, err := p.Lake.Table(table.As, "").Spellings(ctx, erased.Records)
		if err != nil {
			return nil, err
		}
		erased.Records = slices.Concat(erased.Records, spellings)
	}
	erasures := make([]Erasure, len(r.chosen))
	var stored []lake.Name
	for i, table := range r.chosen {
		erasures[i].Table, stored = table.As, append(stored, lake.Name{Schema: p.Lake.Bronze, Table: table.As}, lake.Name{Schema: p.Lake.Silver, Table: table.As})
		table.take(ctx, r, r.summary.Tables[i], func(ctx context.Context, request extract.Request) (extract.Result, error) {
			return table.erase(ctx, r, request, erased, &erasures[i])
		})
	}
	began := time.Now()
	if _, err := r.finish(ctx); err != nil {
		return nil, fmt.Errorf("%w\nThe erasure is not complete; run the same command again", err)
	}
	if p.mapping != nil && slices.Contains(p.mapping.Tables(), r.chosen[0].Name) && slices.Contains(p.Lake.Present(p.Lake.Silver), cmdb.History) {
		if r.summary.Model == nil {
			return nil, errors.New("the CMDB tables could not be rebuilt and may still hold it; complete a `nowlake run`, then erase again")
		}
		if err := p.mapping.Forget(ctx, p.Lake, r.chosen[0].Name, erased, began); err != nil {
			return nil, err
		}
		stored = append(stored, lake.Name{Schema: p.Lake.Silver, Table: cmdb.History})
	}
	if err := p.Engine.Purge(ctx, stored...); err != nil {
		return nil, fmt.Errorf("no query shows it any more, but old files may still hold it; run the same command again: %w", err)
	}
	return erasures, nil
}

// checkErasure refuses a misspelt column, which would leave the real one stored.
func (t *Table) checkErasure(ctx context.Context, erased record.Erased) error {
	state := t.State()
	if !state.Loaded() {
		return config.Invalid(fmt.Errorf("%s is not fully copied yet; finish with `nowlake run`, or drop its Bronze table", t.As))
	}
	var known []string
	for _, column := range state.Schema.Columns {
		known = append(known, column.Name)
	}
	for _, column := range erased.Columns {
		if record.Bookkeeping(column) || column == state.Schema.Marker {
			return config.Invalid(fmt.Errorf("%s cannot be erased, as the copy is kept exact by it", column))
		}
		if slices.Contains(known, column) || slices.Contains(state.Erased.Columns, column) {
			continue
		}
		// One that the instance has dropped lives on in old versions.
		if mentioned, err := t.pipeline.Lake.Table(t.As, "").Mentions(ctx, column); err != nil {
			return err
		} else if !mentioned {
			return config.Invalid(fmt.Errorf("%s has no column %s%s", t.As, column, suggest.Nearest(column, known)))
		}
	}
	return nil
}

func (t *Table) erase(ctx context.Context, r *run, request extract.Request, erased record.Erased, erasure *Erasure) (result extract.Result, err error) {
	state, stored := request.State, r.Lake.Table(t.As, r.id)
	// The state comes first here: whatever happens next, it is not stored again, and Silver is rebuilt.
	extract.Bar(state, erased)
	state.Silver, state.Stale = record.Cursor{}, true
	if err := request.Store.Save(ctx, state); err != nil {
		return result, err
	}
	if erasure.Records, err = stored.EraseRecords(ctx, erased.Records, state); err != nil {
		return result, err
	}
	if len(erased.Columns) > 0 {
		if erasure.Versions, err = stored.Reshape(ctx, extract.Without(state, erased.Columns)); err != nil {
			return result, err
		}
	}
	if err := r.Lake.Measure(ctx, map[string]*record.State{t.As: state}); err != nil {
		return result, err
	}
	result, err = t.extractor.Recount(ctx, request)
	result.Removed = erasure.Records
	return result, err
}
