package extract

import (
	"context"
	"time"

	"nowlake/connector/record"
)

// collector gathers scanned rows, so that the lake is asked about many at once.
type collector struct {
	buffer *buffer
	allNew bool
	rows   []record.Row
	bytes  int
	began  time.Time
}

func (b *buffer) newCollector(allNew bool) *collector {
	return &collector{buffer: b, allNew: allNew, began: time.Now()}
}

func (c *collector) add(rows []record.Row) {
	c.rows = append(c.rows, rows...)
	for _, row := range rows {
		c.bytes += len(row.Payload) + rowOverhead
	}
}

func (c *collector) isDue() bool {
	limits := c.buffer.limits
	return c.bytes >= limits.BatchBytes || time.Since(c.began) >= limits.BatchAge
}

// put moves the rows into the buffer.
func (c *collector) put(ctx context.Context) (err error) {
	var stored map[string]record.Version
	if !c.allNew {
		ids := make([]string, len(c.rows))
		for i, row := range c.rows {
			ids[i] = row.ID
		}
		if stored, err = c.buffer.versions(ctx, ids); err != nil {
			return err
		}
	}
	c.buffer.put(c.rows, stored)
	c.rows, c.bytes, c.began = nil, 0, time.Now()
	return nil
}

func (c *collector) checkpoint(ctx context.Context) error {
	if err := c.put(ctx); err != nil {
		return err
	}
	return c.buffer.checkpoint(ctx)
}
