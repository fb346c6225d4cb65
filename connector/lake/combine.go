package lake

import (
	"context"
	"sync"
)

// combiner sends many tables' work in one statement, as each costs a warehouse
// about a second: whatever arrives while one is running goes together in the next.
type combiner[T any] struct {
	// run must be safe to repeat for an item.
	run func(context.Context, []T) error
	// limit bounds the weight of one statement.
	limit int

	turn    sync.Mutex
	mu      sync.Mutex
	waiting []*waiter[T]
}

type waiter[T any] struct {
	item   T
	weight int
	// taken and done are guarded by turn.
	taken, done bool
}

// do returns when all the items have been run.
func (c *combiner[T]) do(ctx context.Context, weight func(T) int, items ...T) error {
	mine := make([]*waiter[T], len(items))
	for i, item := range items {
		mine[i] = &waiter[T]{item: item, weight: weight(item)}
	}
	c.mu.Lock()
	c.waiting = append(c.waiting, mine...)
	c.mu.Unlock()

	c.turn.Lock()
	defer c.turn.Unlock()
	var failed error
	for _, w := range mine {
		for !w.taken {
			batch, items := c.take()
			if failed != nil {
				continue // the others in it try again by themselves
			}
			err := c.run(ctx, items)
			for _, member := range batch {
				member.done = err == nil
			}
			if len(batch) == 1 && batch[0] == w {
				failed = err
			}
		}
		// Another table's fault, or its cancelled context, must not fail this one.
		if !w.done && failed == nil {
			failed = c.run(ctx, []T{w.item})
		}
	}
	return failed
}

func (c *combiner[T]) take() (batch []*waiter[T], items []T) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for weight := 0; len(c.waiting) > 0 && weight < c.limit; c.waiting = c.waiting[1:] {
		next := c.waiting[0]
		next.taken, weight = true, weight+next.weight
		batch, items = append(batch, next), append(items, next.item)
	}
	return batch, items
}
