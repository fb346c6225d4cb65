package kafka

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"time"

	"nowlake/connector/record"
)

// pieceBytes is about how much of Bronze is read at once. A batch is never split.
const pieceBytes = 16 << 20

// Bronze is what a table's writer says of it.
type Bronze struct {
	// Seq is the newest batch. No earlier one is still being written.
	Seq int64
	// Whole is false while a load may not have reached some rows, whose absence then means nothing.
	Whole bool
	// Reading changes whenever batches may have come or gone unseen.
	Reading int

	Instance string
	Schema   record.Schema
	// Rewrites counts the times that stored versions were changed, for a mask, an exclusion or an erasure.
	Rewrites int
}

// change is a row of Bronze.
type change struct {
	record.Change
	seq    int64
	seenAt time.Time
	run    string
}

// mark is sql/kafka/mark.sql's answer.
type mark struct {
	Rows int64  `json:"rows"`
	Run  string `json:"run"`
}

// span is the batches above After, up to and including UpTo.
type span struct {
	Schema, As        string
	After, UpTo, AsOf int64
	bytes             int64
}

func (t *Topic) span(after, upTo int64) span {
	return span{Schema: t.lake.Bronze, As: t.table.As, After: after, UpTo: upTo}
}

func (t *Topic) mark(ctx context.Context, upTo int64) (found mark, err error) {
	if t.lake.Has(t.lake.Bronze, t.table.As) {
		err = t.lake.Row(ctx, "kafka/mark", t.span(0, upTo), &found.Rows, &found.Run)
	}
	return found, err
}

// read hands over a span's rows a piece at a time, in order of batch and key. No query is open meanwhile.
func (t *Topic) read(ctx context.Context, whole span, visit func([]change) error) error {
	pieces, err := t.cut(ctx, whole)
	for i := 0; i < len(pieces) && err == nil; i++ {
		err = t.readPiece(ctx, pieces[i], visit)
	}
	return err
}

func (t *Topic) cut(ctx context.Context, whole span) (pieces []span, err error) {
	switch {
	case whole.UpTo <= whole.After:
		return nil, nil
	case whole.UpTo == whole.After+1:
		return []span{whole}, nil
	}
	piece := whole
	err = t.lake.Each(ctx, "kafka/batches", whole, func(rows *sql.Rows) error {
		var bytes int64
		err := rows.Scan(&piece.UpTo, &bytes)
		if piece.bytes += bytes; piece.bytes >= pieceBytes {
			pieces = append(pieces, piece)
			piece.After, piece.bytes = piece.UpTo, 0
		}
		return err
	})
	if piece.bytes > 0 {
		pieces = append(pieces, piece)
	}
	return pieces, err
}

func (t *Topic) readPiece(ctx context.Context, piece span, visit func([]change) error) error {
	if weight := min(piece.bytes, 2*pieceBytes); weight > transactionBytes {
		if err := t.memory.Acquire(ctx, weight); err != nil {
			return err
		}
		defer t.memory.Release(weight)
	}
	var changes []change
	err := t.lake.Each(ctx, "kafka/changes", piece, func(rows *sql.Rows) error {
		var c change
		err := rows.Scan(&c.seq, &c.ID, &c.Payload, &c.Kind, &c.Reason, &c.Stamp, &c.seenAt, &c.run)
		changes = append(changes, c)
		return err
	})
	if err != nil {
		return err
	}
	slices.SortFunc(changes, func(a, b change) int { return cmp.Or(cmp.Compare(a.seq, b.seq), cmp.Compare(a.ID, b.ID)) })
	return visit(changes)
}
