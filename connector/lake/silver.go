package lake

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"nowlake/connector/record"
)

// CatchUp brings the typed table up to Bronze. One that is missing, or whose
// columns have changed, is rebuilt from Bronze.
func (t *Table) CatchUp(ctx context.Context, columns []record.Column, state *record.State) (err error) {
	if err := t.ensureBronze(ctx); err != nil {
		return err
	}
	table := t.typed(columns)
	shape := fmt.Sprintf("%016x", xxh3.Hash(fmt.Append(nil, table.Columns)))
	rebuild := shape != state.Silver.Shape || !t.lake.Has(t.Silver, t.As)
	switch {
	case rebuild && state.Silver.Shape != "":
		// Should the run die after the rebuild, no state may vouch for the old shape.
		state.Silver = record.Cursor{}
		if err = t.Save(ctx, state); err == nil {
			err = t.Rebuild(ctx, columns)
		}
	case rebuild:
		err = t.Rebuild(ctx, columns)
	case state.Silver.Seq < state.Bronze.Seq:
		table.From, table.Since, table.Carried = "silver/latest", state.Silver.Seq, []carried{{Name: "_change"}}
		err = t.lake.Write(ctx, "silver/merge", table)
	}
	if err == nil && (rebuild || !t.lake.Has(t.Silver, t.History())) {
		err = t.createHistory(ctx, columns)
	}
	if err == nil && (rebuild || state.Silver.Seq < state.Bronze.Seq) {
		state.Silver = record.Cursor{Seq: state.Bronze.Seq, Shape: shape}
	}
	return err
}

// Rebuild replaces the typed table with the live rows of the envelope view.
func (t *Table) Rebuild(ctx context.Context, columns []record.Column) error {
	table := t.typed(columns)
	if err := t.lake.Create(ctx, t.Silver, t.As, "silver/rebuild", table); err != nil || len(table.Labelled()) == 0 {
		return err
	}
	return t.lake.Write(ctx, "engine/comment_columns", table)
}

func (t *Table) createHistory(ctx context.Context, columns []record.Column) error {
	table := t.typed(columns)
	table.From, table.Carried = "silver/periods", []carried{{"_from", "valid_from"}, {"_to", "valid_to"}, {Name: "_seq"}}
	// A table's own column of either name gives way, so that every history is queried alike.
	for i, column := range table.Columns {
		if column.Name == "valid_from" || column.Name == "valid_to" {
			table.Columns[i].Renamed = "source_" + column.Name
		}
	}
	return t.lake.Create(ctx, t.Silver, t.History(), "silver/create_history", table)
}

// Astray counts the rows in which the typed table is not what Bronze makes of it.
func (t *Table) Astray(ctx context.Context, columns []record.Column) (rows int, err error) {
	err = t.lake.Row(ctx, "silver/astray", t.typed(columns), &rows)
	return rows, err
}

// CountUnfit notes in each state how many values of its typed table do not fit their type.
func (l *Lake) CountUnfit(ctx context.Context, states map[string]*record.State) error {
	var tables []*Table
	counts := map[string]map[string]int{}
	for _, as := range slices.Sorted(maps.Keys(states)) {
		tables, counts[as] = append(tables, l.Table(as, "")), map[string]int{}
	}
	if len(tables) == 0 {
		return nil
	}
	err := l.Each(ctx, "silver/unfit", tables, func(rows *sql.Rows) error {
		var as, columns string
		var count int
		if err := rows.Scan(&as, &columns, &count); err != nil {
			return err
		}
		for column := range strings.SplitSeq(columns, ",") {
			counts[as][column] += count
		}
		return nil
	})
	if err == nil {
		for as, state := range states {
			state.Silver.Unfit = counts[as]
		}
	}
	return err
}
