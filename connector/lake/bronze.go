package lake

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go"

	"nowlake/connector/record"
)

// epochBatches is the room that each epoch has for batch numbers. A killed run's
// late batch therefore ranks below every batch of its successor.
const epochBatches = 1_000_000_000

// Table is one copied table: its Bronze, its views and its typed Silver.
type Table struct {
	lake *Lake
	Names
	// As is its name in the lake.
	As string
	// Run goes into the _batch_id of what is appended.
	Run string
}

// Table names one of the lake's tables, which need not exist yet.
func (l *Lake) Table(as, run string) *Table { return &Table{lake: l, Names: l.Names, As: as, Run: run} }

// Envelope is the view of Bronze that Silver reads.
func (t *Table) Envelope() string { return t.As + "_envelope" }

// History is the view of every version.
func (t *Table) History() string { return t.As + "_history" }

// MadeElsewhere reports whether something else than a direct run has made a table under this one's name in Bronze.
func (t *Table) MadeElsewhere(ctx context.Context) (bool, error) {
	if !t.lake.Has(t.Bronze, t.As) {
		return false, nil
	}
	columns, err := t.lake.Columns(ctx, t.Bronze, t.As)
	return err == nil && !slices.ContainsFunc(columns, func(c *sql.ColumnType) bool { return c.Name() == "_seq" }), err
}

func (t *Table) ensureBronze(ctx context.Context) error {
	if t.lake.Has(t.Bronze, t.As) {
		return t.lake.Ensure(ctx, t.Bronze, t.Envelope(), "lake/create_envelope", t)
	}
	if err := t.lake.Create(ctx, t.Bronze, t.As, "lake/create_bronze", t); err != nil {
		return err
	}
	// A view left from before may be Lakeflow mode's.
	return t.lake.Create(ctx, t.Bronze, t.Envelope(), "lake/create_envelope", t)
}

// Append stores one batch, in which no key is twice, and notes Bronze's new extent in state.
func (t *Table) Append(ctx context.Context, changes []record.Change, now time.Time, state *record.State) error {
	if err := t.ensureBronze(ctx); err != nil {
		return err
	}
	seq := t.lake.nextSeq(t.As, state.Bronze.Seq)
	err := t.withStaged(ctx, func(w io.Writer) error { return t.writeBatch(w, changes) }, func(staged string) error {
		return t.lake.Write(ctx, "lake/append", struct {
			*Table
			Staged, Now string
			Seq         int64
		}{t, staged, timestamp(now), seq})
	})
	if err == nil {
		state.Bronze = record.Extent{Seq: seq, Rows: state.Bronze.Rows + int64(len(changes))}
	}
	return err
}

func (t *Table) withStaged(ctx context.Context, write func(io.Writer) error, use func(staged string) error) error {
	staged, remove, err := t.lake.Engine.Stage(ctx, t.Bronze, write)
	if err != nil {
		return fmt.Errorf("stage a batch: %w", err)
	}
	defer remove()
	return use(staged)
}

// Save stores this table's state at once, in the middle of a step.
func (t *Table) Save(ctx context.Context, state *record.State) error {
	return t.lake.Keeper.checkpoint(ctx, t.As, state)
}

// nextSeq never gives a number twice: a batch that seemed to fail may yet land.
func (l *Lake) nextSeq(as string, stored int64) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lastSeq[as] = max(l.lastSeq[as], stored, l.lease.Epoch()*epochBatches) + 1
	return l.lastSeq[as]
}

// stagedRow is a change as it travels. Plain encoding is the one that every reader knows.
type stagedRow struct {
	ID       string `parquet:"sys_id,plain"`
	Payload  []byte `parquet:"payload,string,plain"`
	Stamp    string `parquet:"stamp,plain"`
	ModCount string `parquet:"mod_count,plain"`
	Hash     string `parquet:"row_hash,plain"`
	Change   string `parquet:"change,plain"`
	Reason   string `parquet:"reason,plain"`
}

func (t *Table) parquetOptions() []parquet.WriterOption {
	options := []parquet.WriterOption{parquet.DataPageVersion(1), parquet.SkipPageBounds("payload"), parquet.MaxRowsPerRowGroup(4096)}
	if !t.lake.Engine.Local() {
		options = append(options, parquet.Compression(&parquet.Snappy))
	}
	return options
}

func (t *Table) writeBatch(w io.Writer, changes []record.Change) error {
	rows := make([]stagedRow, len(changes))
	for i, c := range changes {
		rows[i] = stagedRow{c.ID, c.Payload, c.Stamp, c.ModCount, c.Hash, string(c.Kind), string(c.Reason)}
	}
	return parquet.Write(w, rows, t.parquetOptions()...)
}
