package lake

import (
	"context"
	"database/sql"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"

	"nowlake/connector/record"
)

// Spellings returns the stored keys that equal one of ids but for case, as the instance compares them.
func (t *Table) Spellings(ctx context.Context, ids []string) (stored []string, err error) {
	for some := range slices.Chunk(ids, idsPerAsk) {
		asked := ask{Bronze: t.Bronze, As: t.As}
		for _, id := range some {
			asked.IDs = append(asked.IDs, strings.ToLower(id))
		}
		err := t.lake.Each(ctx, "erase/spellings", asked, func(rows *sql.Rows) error {
			stored = append(stored, "")
			return rows.Scan(&stored[len(stored)-1])
		})
		if err != nil {
			return nil, err
		}
	}
	return stored, nil
}

// EraseRecords replaces every version of some records by one removal, which tells
// whoever follows Bronze. It returns how many of them were stored.
func (t *Table) EraseRecords(ctx context.Context, ids []string, state *record.State) (found int, err error) {
	for some := range slices.Chunk(ids, idsPerAsk) {
		asked := ask{Bronze: t.Bronze, As: t.As, IDs: some}
		var removals []record.Change
		err := t.lake.Each(ctx, "erase/stored", asked, func(rows *sql.Rows) error {
			removal := record.Change{Kind: record.Delete, Reason: record.ErasedOnRequest}
			err := rows.Scan(&removal.ID)
			removals = append(removals, removal)
			return err
		})
		if err == nil && len(removals) > 0 {
			if err = t.Append(ctx, removals, time.Now(), state); err == nil {
				err = t.lake.Write(ctx, "erase/records", asked)
			}
		}
		if found += len(removals); err != nil {
			return found, err
		}
	}
	return found, nil
}

// rewrittenRow is a stored version with a new payload.
type rewrittenRow struct {
	Seq     int64  `parquet:"seq,plain"`
	ID      string `parquet:"sys_id,plain"`
	Payload []byte `parquet:"payload,string,plain"`
	Hash    string `parquet:"row_hash,plain"`
}

// rewriteBytes is about how much of Bronze is rewritten in one statement.
const rewriteBytes = 64 << 20

// Reshape runs every stored version through a shape, and returns how many it changed.
func (t *Table) Reshape(ctx context.Context, shape record.Shape) (changed int, err error) {
	type batches struct {
		*Table
		First, Last, bytes int64
		Staged             string
	}
	var parts []batches
	err = t.lake.Each(ctx, "erase/batches", t, func(rows *sql.Rows) error {
		var seq, bytes int64
		err := rows.Scan(&seq, &bytes)
		if len(parts) == 0 || parts[len(parts)-1].bytes+bytes > rewriteBytes {
			parts = append(parts, batches{Table: t, First: seq})
		}
		last := &parts[len(parts)-1]
		last.Last, last.bytes = seq, last.bytes+bytes
		return err
	})
	for i := 0; i < len(parts) && err == nil; i++ {
		var rewritten []rewrittenRow
		builder := record.NewBuilder(shape)
		err = t.lake.Each(ctx, "erase/payloads", parts[i], func(rows *sql.Rows) error {
			var stored rewrittenRow
			if err := rows.Scan(&stored.Seq, &stored.ID, &stored.Payload); err != nil {
				return err
			}
			row, err := record.NewParser(stored.Payload, builder).Row()
			if err == nil && len(row.Payload) != len(stored.Payload) {
				rewritten = append(rewritten, rewrittenRow{stored.Seq, stored.ID, row.Payload, row.Hash})
			}
			return err
		})
		if err == nil && len(rewritten) > 0 {
			write := func(w io.Writer) error { return parquet.Write(w, rewritten, t.parquetOptions()...) }
			err = t.withStaged(ctx, write, func(staged string) error {
				parts[i].Staged = staged
				return t.lake.Write(ctx, "erase/rewrite", parts[i])
			})
			changed += len(rewritten)
		}
	}
	return changed, err
}

// Mentions reports whether any stored version may have a column.
func (t *Table) Mentions(ctx context.Context, column string) (bool, error) {
	var versions int
	err := t.lake.Row(ctx, "erase/mentions", map[string]string{"Bronze": t.Bronze, "As": t.As, "Key": `"` + column + `"`}, &versions)
	return versions > 0, err
}
