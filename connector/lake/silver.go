package lake

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"strings"

	"nowlake/connector/record"
)

// CatchUp brings the typed table up to Bronze. It is rebuilt only if it is missing or its values would change.
func (t *Table) CatchUp(ctx context.Context, columns []record.Column, state *record.State) error {
	if err := t.ensureBronze(ctx); err != nil {
		return err
	}
	table, cursor := t.typed(columns), state.Silver
	rebuild, added, err := t.compareColumns(ctx, columns, cursor)
	if err != nil {
		return err
	}
	relabel := cursor.Labels != table.labels() && cursor.Labels != "" // format 1 rebuilt for a label, so it has none
	if (rebuild || len(added) > 0) && cursor.Fingerprint != "" {
		// If the run dies after the change, the saved state must not describe the old columns.
		state.Silver = record.Cursor{}
		err = t.Save(ctx, state)
	}
	if err == nil && rebuild {
		err = t.Rebuild(ctx, columns)
	}
	if err == nil && len(added) > 0 {
		err = t.lake.Write(Once(ctx), "engine/add_columns", t.typed(added))
	}
	if err == nil && !rebuild && relabel && len(table.Columns) > 0 {
		err = t.lake.Write(ctx, "engine/comment_columns", table)
	}
	behind := cursor.Seq < state.Bronze.Seq
	if err == nil && !rebuild && behind {
		table.From, table.Since, table.Carried = "silver/latest", cursor.Seq, []carried{{Name: "_change"}}
		err = t.lake.Write(ctx, "silver/merge", table)
	}
	if err == nil && (rebuild || len(added) > 0 || !t.lake.Has(t.Silver, t.History())) {
		err = t.createHistory(ctx, columns)
	}
	if err != nil {
		return err
	}
	if rebuild || behind {
		cursor.Unfit = nil
	}
	state.Silver = record.Cursor{Seq: state.Bronze.Seq, Fingerprint: table.fingerprint(), Labels: table.labels(), Unfit: cursor.Unfit}
	return nil
}

// compareColumns says whether the typed table must be rebuilt, or only lacks some columns that are still empty.
func (t *Table) compareColumns(ctx context.Context, columns []record.Column, cursor record.Cursor) (rebuild bool, added []record.Column, err error) {
	switch table := t.typed(columns); {
	case cursor.Fingerprint == "" || !t.lake.Has(t.Silver, t.As):
		return true, nil, nil
	case cursor.Fingerprint == table.fingerprint(), cursor.Fingerprint == table.fingerprintOfFormat1():
		return false, nil, nil
	}
	present, err := t.lake.Columns(ctx, t.Silver, t.As)
	var kept []record.Column
	for _, column := range columns {
		if column.Valued || slices.ContainsFunc(present, func(c *sql.ColumnType) bool { return c.Name() == column.Name }) {
			kept = append(kept, column)
		} else {
			added = append(added, column)
		}
	}
	if t.typed(kept).fingerprint() != cursor.Fingerprint {
		return true, nil, err
	}
	return false, added, err
}

// Rebuild replaces the typed table with the live rows of the envelope view.
func (t *Table) Rebuild(ctx context.Context, columns []record.Column) error {
	table := t.typed(columns)
	err := t.lake.Create(ctx, t.Silver, t.As, "silver/rebuild", table)
	if table.Columns = slices.DeleteFunc(table.Columns, func(c typedColumn) bool { return c.Label == "" }); err != nil || len(table.Columns) == 0 {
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

// CountMismatches counts the rows in which the typed table is not what Bronze makes of it.
func (t *Table) CountMismatches(ctx context.Context, columns []record.Column) (rows int, err error) {
	err = t.lake.Row(ctx, "silver/mismatches", t.typed(columns), &rows)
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
