package lake

import (
	"context"
	"database/sql"
	"io"
	"math"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go"

	"nowlake/connector/record"
)

// This file has the only statements that change what Bronze has stored.

// partBytes is about how much of Bronze is rewritten in one statement.
const partBytes = 64 << 20

// StoredVersion is a row of Bronze that has a payload. The tags are for staging it.
type StoredVersion struct {
	Seq     int64  `parquet:"seq,plain"`
	ID      string `parquet:"sys_id,plain"`
	Payload []byte `parquet:"payload,string,plain"`
	Hash    string `parquet:"row_hash,plain"`
}

// Part is the versions of some batches that meet one of some searches.
type Part struct {
	*Table
	Suspects    []record.Search
	First, Last int64
	// Limit, if it is not 0, is the most versions to read.
	Limit int
	// Staged is for the statement that replaces them.
	Staged string
}

// Sample is a part with up to limit versions, from any batch.
func (t *Table) Sample(suspects []record.Search, limit int) Part {
	return Part{Table: t, Suspects: suspects, Last: math.MaxInt64, Limit: limit}
}

// Parts cuts the versions that meet one of some searches into parts that fit in memory, oldest first.
func (t *Table) Parts(ctx context.Context, suspects []record.Search) (parts []Part, err error) {
	var size int64
	err = t.lake.Each(ctx, "erase/batches", Part{Table: t, Suspects: suspects}, func(rows *sql.Rows) error {
		var seq, bytes int64
		err := rows.Scan(&seq, &bytes)
		if size += bytes; len(parts) == 0 || size > partBytes {
			parts, size = append(parts, Part{Table: t, Suspects: suspects, First: seq}), bytes
		}
		parts[len(parts)-1].Last = seq
		return err
	})
	return parts, err
}

// Read visits the part's versions.
func (p Part) Read(ctx context.Context, visit func(StoredVersion) error) error {
	return p.lake.Each(ctx, "erase/payloads", p, func(rows *sql.Rows) error {
		var version StoredVersion
		if err := rows.Scan(&version.Seq, &version.ID, &version.Payload, &version.Hash); err != nil {
			return err
		}
		return visit(version)
	})
}

// Replace gives some of the part's versions new payloads, all or none.
func (p Part) Replace(ctx context.Context, versions []StoredVersion) error {
	write := func(w io.Writer) error { return parquet.Write(w, versions, p.parquetOptions()...) }
	return p.withStaged(ctx, write, func(staged string) error {
		p.Staged = staged
		return p.lake.Write(ctx, "erase/rewrite", p)
	})
}

// HasHash reports whether a version is stored with that hash.
func (t *Table) HasHash(ctx context.Context, version StoredVersion) (bool, error) {
	var found int
	err := t.lake.Row(ctx, "erase/has_hash", map[string]any{"Bronze": t.Bronze, "As": t.As, "Seq": version.Seq, "ID": version.ID, "Hash": version.Hash}, &found)
	return found > 0, err
}

// EachVersionOf visits every version of some records, whose keys are in lower case. A removal has no payload.
func (t *Table) EachVersionOf(ctx context.Context, ids []string, visit func(id string, payload []byte) error) error {
	for some := range slices.Chunk(ids, idsPerQuery) {
		err := t.lake.Each(ctx, "erase/versions", keyQuery{Bronze: t.Bronze, As: t.As, IDs: some}, func(rows *sql.Rows) error {
			var id string
			var payload []byte
			if err := rows.Scan(&id, &payload); err != nil {
				return err
			}
			return visit(id, payload)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// EraseRecords replaces every version of some stored records by one removal, which tells whoever follows Bronze.
func (t *Table) EraseRecords(ctx context.Context, ids []string, state *record.State) error {
	for some := range slices.Chunk(ids, idsPerQuery) {
		removals := make([]record.Change, len(some))
		for i, id := range some {
			removals[i] = record.Change{Kind: record.Delete, Reason: record.ErasedOnRequest}
			removals[i].ID = id
		}
		if err := t.Append(ctx, removals, time.Now(), state); err != nil {
			return err
		}
		if err := t.lake.Write(ctx, "erase/records", keyQuery{Bronze: t.Bronze, As: t.As, IDs: record.LowerKeys(some)}); err != nil {
			return err
		}
	}
	return nil
}

// DropSilver drops the typed table and its history. A run builds them again.
func (t *Table) DropSilver(ctx context.Context) error {
	for _, object := range [][2]string{{"VIEW", t.History()}, {"TABLE", t.As}} {
		if err := t.lake.Write(ctx, "erase/drop", map[string]string{"Kind": object[0], "Schema": t.Silver, "Table": object[1]}); err != nil {
			return err
		}
	}
	return t.lake.Refresh(ctx)
}
