package pipeline

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"nowlake/connector/extract"
	"nowlake/connector/lake"
	"nowlake/connector/record"
)

// maxListed is how many of a table's differences are listed. All are counted.
const maxListed = 1000

// The kinds of Difference.
const (
	Missing   = "missing"
	Extra     = "extra"
	Differing = "differing"
)

// Difference is a row in which the copy and the instance disagree.
type Difference struct {
	ID      string   `json:"sys_id"`
	Kind    string   `json:"kind"`
	Columns []string `json:"columns,omitempty"`
}

// TableVerdict is how one table compares with the instance.
type TableVerdict struct {
	Table string `json:"table"`
	// Outcome and Message say whether the comparison could be made.
	Outcome  lake.Outcome `json:"outcome"`
	Message  string       `json:"message,omitempty"`
	Compared int          `json:"rows_compared"`

	Missing   int `json:"missing"`
	Extra     int `json:"extra"`
	Differing int `json:"differing"`
	// SilverMismatches counts the rows of the typed table that are not what Bronze says.
	SilverMismatches int `json:"silver_astray"`
	// Pending counts ordinary changes since the last run. They are no fault: the next run takes them.
	Pending     int          `json:"pending"`
	Differences []Difference `json:"differences"`
}

// Differs reports whether the copy is wrong.
func (v *TableVerdict) Differs() bool { return v.Missing+v.Extra+v.Differing+v.SilverMismatches > 0 }

// Verdict is what Verify found, before any repair.
type Verdict struct {
	Tables   []*TableVerdict `json:"tables"`
	Repaired bool            `json:"repaired"`
}

// ErrDiffers is the outcome of a comparison that found a fault and was not to mend it.
var ErrDiffers = errors.New("the copy differs from the instance; `nowlake verify --repair` mends it")

// Verify compares the content of every row with the instance. Unless the pipeline
// is read-only it also mends what differs, through Bronze like any other change.
func (p *Pipeline) Verify(ctx context.Context, request Request) (*Verdict, error) {
	r, err := p.newRun(request)
	if err != nil {
		return nil, err
	}
	ctx, stop := p.whileLeased(ctx)
	defer stop()
	if err := r.enforceFirst(ctx); err != nil {
		return nil, err
	}
	verdict := &Verdict{Tables: make([]*TableVerdict, len(r.chosen))}
	r.eachTable(func(table *Table, report *TableReport) {
		found := table.verify(ctx, r, report)
		found.Outcome, found.Message, found.Compared = report.Outcome, report.Message, report.Read
		verdict.Tables[slices.Index(r.chosen, table)] = found
	})
	verdict.Tables = slices.DeleteFunc(verdict.Tables, func(v *TableVerdict) bool { return v.Outcome == lake.NotInstalled })
	if !p.ReadOnly {
		_, err = r.finish(ctx)
		verdict.Repaired = err == nil
		return verdict, err
	}
	if err = r.summary.failedTables(); slices.ContainsFunc(verdict.Tables, (*TableVerdict).Differs) {
		err = errors.Join(err, ErrDiffers)
	}
	return verdict, err
}

func (t *Table) verify(ctx context.Context, r *run, report *TableReport) *TableVerdict {
	verdict := &TableVerdict{Table: t.As}
	if t.ForModel && t.State().Table == "" {
		report.Outcome = lake.NotInstalled
		return verdict
	}
	if t.Optional && t.State().Table == "" {
		report.Outcome, report.Message = lake.Skipped, "it has never been copied"
		return verdict
	}
	stored := r.Lake.Table(t.As, r.id)
	compare := func(ctx context.Context, request extract.Request) (extract.Result, error) {
		if err := t.verifySilver(ctx, stored, request.State, verdict); err != nil {
			return extract.Result{}, err
		}
		return t.extractor.Verify(ctx, request, !r.ReadOnly, func(differences []extract.Difference) error {
			return verdict.add(ctx, stored, differences)
		})
	}
	began := time.Now()
	var result extract.Result
	var err error
	if r.ReadOnly {
		result, err = r.bounded(compare)(ctx, r.requestFor(t, t.State().Clone(), stored))
		if err == nil && verdict.Differs() {
			if err = t.checkStill(ctx); err != nil {
				verdict = &TableVerdict{Table: t.As}
			}
		}
	} else {
		result, err = r.step(ctx, t, r.bounded(compare))
	}
	report.Read, report.Requests, report.began = result.Read, result.Requests, result.Began
	report.add(result, began)
	t.ended(ctx, report, err)
	return verdict
}

// checkStill fails if a writer has added to Bronze since the state was read: its changes would look like faults.
func (t *Table) checkStill(ctx context.Context) error {
	now := t.State().Clone()
	if err := t.pipeline.Lake.Measure(ctx, map[string]*record.State{t.As: now}); err != nil || now.Bronze == t.State().Bronze {
		return err
	}
	return errors.New("a run or a watch changed the copy during the comparison, which therefore proves nothing; try again, or stop it first")
}

// verifySilver compares the typed table with Bronze, and has it rebuilt if a repair follows.
func (t *Table) verifySilver(ctx context.Context, stored *lake.Table, state *record.State, verdict *TableVerdict) (err error) {
	switch {
	case !state.Loaded():
	case !t.pipeline.Lake.Has(stored.Silver, t.As):
		verdict.SilverMismatches = state.Rows()
	case t.pipeline.Lake.Has(stored.Bronze, stored.Envelope()) && state.Load == nil:
		verdict.SilverMismatches, err = stored.CountMismatches(ctx, t.extractor.Columns(state))
	}
	if verdict.SilverMismatches > 0 {
		state.Silver = record.Cursor{}
	}
	return err
}

func (v *TableVerdict) add(ctx context.Context, stored *lake.Table, differences []extract.Difference) error {
	served := map[string][]byte{}
	first := len(v.Differences)
	for _, difference := range differences {
		kind, count := Differing, &v.Differing
		switch {
		case difference.Pending:
			v.Pending++
			continue
		case difference.Kind == record.Insert:
			kind, count = Missing, &v.Missing
		case difference.Kind == record.Delete:
			kind, count = Extra, &v.Extra
		}
		if *count++; len(v.Differences) < maxListed {
			v.Differences = append(v.Differences, Difference{ID: difference.ID, Kind: kind})
			if kind == Differing {
				served[difference.ID] = difference.Payload
			}
		}
	}
	held, err := stored.Payloads(ctx, slices.Collect(maps.Keys(served)))
	for i := first; i < len(v.Differences) && err == nil; i++ {
		if id := v.Differences[i].ID; held[id] != nil {
			v.Differences[i].Columns, err = record.DifferingColumns(held[id], served[id])
		}
	}
	return err
}
