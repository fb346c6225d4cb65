package extract

import (
	"context"
	"errors"

	"nowlake/connector/record"
	"nowlake/connector/servicenow"
)

// Difference is a row in which the copy and the instance disagree, as the change that would mend it.
type Difference struct {
	record.Change
	// Pending is set if the row was changed in the ordinary way since the last run, which the next will see.
	Pending bool
}

// Verify compares the content of every row with the instance, and hands each batch
// of differences to report before any is stored. They are stored only if repair is set.
func (t *Table) Verify(ctx context.Context, request Request, repair bool, report func([]Difference) error) (Result, error) {
	return t.pass(ctx, request, func(p *pass, ctx context.Context) error {
		if !p.State.Loaded() {
			return errors.New("it has not been copied yet; start with `nowlake run`")
		}
		bound := p.client.Stamp(p.State.Watermark)
		p.ledger.dry = !repair
		p.ledger.observe = func(entries []*entry) error {
			differences := make([]Difference, len(entries))
			for i, e := range entries {
				stamped := e.before == nil || e.change.Kind == record.Delete || !e.change.SameStamps(*e.before)
				differences[i] = Difference{Change: e.change, Pending: stamped && e.change.Stamp >= bound}
			}
			return report(differences)
		}
		if err := p.prepare(ctx); err != nil {
			return err
		}
		return p.orWhole(ctx, p.verify(ctx))
	})
}

// verify sweeps first, which is quick, so that few rows are deleted before it gets to them.
func (p *pass) verify(ctx context.Context) error {
	if err := p.sweepAll(ctx); err != nil {
		return err
	}
	scans, err := p.split(ctx, p.filter.Both(p.incremental), []record.Span{{}})
	if err != nil {
		return err
	}
	err = p.readRows(ctx, scans, false, func(int, servicenow.Step) {
		if p.Progress != nil {
			p.Progress(p.result.Read, p.sample.Count)
		}
	})
	if err == nil {
		p.ledger.compared(p.result.Began)
	}
	return err
}
