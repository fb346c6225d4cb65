package extract

import (
	"context"
	"time"

	"nowlake/connector/record"
)

// batch gathers scanned rows, so that the lake is asked about many at once.
type batch struct {
	buffer *buffer
	allNew bool
	rows   []record.Row
	bytes  int
	began  time.Time
}

func (b *buffer) newBatch(allNew bool) *batch {
	return &batch{buffer: b, allNew: allNew, began: time.Now()}
}

func (b *batch) add(rows []record.Row) {
	b.rows = append(b.rows, rows...)
	for _, row := range rows {
		b.bytes += len(row.Payload) + rowOverhead
	}
}

func (b *batch) isDue() bool {
	limits := b.buffer.limits
	return b.bytes >= limits.BatchBytes || time.Since(b.began) >= limits.BatchAge
}

// put moves the rows into the buffer.
func (b *batch) put(ctx context.Context) (err error) {
	var stored map[string]record.Version
	if !b.allNew {
		ids := make([]string, len(b.rows))
		for i, row := range b.rows {
			ids[i] = row.ID
		}
		if stored, err = b.buffer.versions(ctx, ids); err != nil {
			return err
		}
	}
	b.buffer.put(b.rows, stored)
	b.rows, b.bytes, b.began = nil, 0, time.Now()
	return nil
}

func (b *batch) checkpoint(ctx context.Context) error {
	if err := b.put(ctx); err != nil {
		return err
	}
	return b.buffer.checkpoint(ctx)
}
