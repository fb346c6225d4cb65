package extract

import (
	"context"
	"slices"
	"strings"

	"nowlake/connector/record"
)

// Bar notes in the state what must never be stored again.
func Bar(state *record.State, erased record.Erased) {
	merge := func(old, more []string) []string {
		return slices.Compact(slices.Sorted(slices.Values(slices.Concat(old, more))))
	}
	state.Erased = record.Erased{Records: merge(state.Erased.Records, erased.Records), Columns: merge(state.Erased.Columns, erased.Columns)}
	if len(erased.Records) > 0 {
		state.SweepNow() // they count as hidden from now on
	}
}

// Without is the shape that takes columns out of stored rows, with their labels and spellings.
func Without(state *record.State, columns []string) record.Shape {
	return record.Shape{Rule: func(name string) record.Rule {
		name = strings.TrimSuffix(name, record.ServedSuffix)
		base, labelled := strings.CutSuffix(name, record.LabelSuffix)
		if labelled {
			if column := state.Schema.Column(name); column != nil && !isLabel(column) {
				base = name // a column of its own, only named like a label
			}
		}
		return record.Rule{Drop: slices.Contains(columns, name) || slices.Contains(columns, base)}
	}}
}

// Recount sums up Bronze again if the state says that it is stale. It asks the instance nothing.
func (t *Table) Recount(ctx context.Context, request Request) (Result, error) {
	return t.pass(ctx, request, func(p *pass, ctx context.Context) error { return p.ledger.recountIfStale(ctx) })
}
