package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// metadataAge is how soon the client may ask again where a topic is. Its own five seconds would delay each new topic.
const metadataAge = 100 * time.Millisecond

// UntilKnown repeats a question while the brokers are learning of a topic, or choosing who leads it or a group.
func UntilKnown[T any](ctx context.Context, ask func() (T, error)) (T, error) {
	var last error
	answer, err := backoff.Retry(ctx, func() (answer T, _ error) {
		if answer, last = ask(); last != nil && !kerr.IsRetriable(last) {
			return answer, backoff.Permanent(last)
		}
		return answer, last
	}, backoff.WithBackOff(backoff.NewConstantBackOff(metadataAge)))
	return answer, cmp.Or(last, err)
}

// Bounds returns, for each partition that holds anything, its first offset and the one after its last.
func (c *Cluster) Bounds(ctx context.Context, client *kgo.Client, topic string) (starts, ends map[int32]int64, err error) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	list := func(ask func(context.Context, ...string) (kadm.ListedOffsets, error)) (kadm.ListedOffsets, error) {
		return UntilKnown(ctx, func() (kadm.ListedOffsets, error) {
			listed, err := ask(ctx, topic)
			return listed, cmp.Or(err, listed.Error())
		})
	}
	admin := kadm.NewClient(client)
	first, errFirst := list(admin.ListStartOffsets)
	last, errLast := list(admin.ListEndOffsets)
	if err := cmp.Or(errFirst, errLast); err != nil {
		return nil, nil, fmt.Errorf("find the end of the topic %s: %w", topic, err)
	}
	starts, ends = map[int32]int64{}, map[int32]int64{}
	for partition, end := range last[topic] {
		if start := first[topic][partition].Offset; start < end.Offset {
			starts[partition], ends[partition] = start, end.Offset
		}
	}
	return starts, ends, nil
}

// Read visits the committed records from starts up to ends, in each partition's order. It waits for open transactions to end.
func (c *Cluster) Read(ctx context.Context, topic string, starts, ends map[int32]int64, visit func(*kgo.Record) error) error {
	unread := map[int32]kgo.Offset{}
	for partition, start := range starts {
		if start < ends[partition] {
			unread[partition] = kgo.NewOffset().At(start)
		}
	}
	if len(unread) == 0 {
		return nil
	}
	client, err := c.Client(kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{topic: unread}), kgo.FetchMaxWait(metadataAge))
	if err != nil {
		return err
	}
	defer client.Close()
	for done := map[int32]bool{}; len(done) < len(unread); {
		fetches, err := c.Poll(ctx, client, topic)
		if err != nil {
			return err
		}
		for message := range fetches.RecordsAll() {
			end := ends[message.Partition]
			if message.Offset < end && !message.Attrs.IsControl() {
				if err := visit(message); err != nil {
					return err
				}
			}
			if message.Offset >= end-1 {
				done[message.Partition] = true
			}
		}
	}
	return nil
}

// Poll fetches records that are known to be there, so it does not wait for ever.
func (c *Cluster) Poll(ctx context.Context, client *kgo.Client, topic string) (kgo.Fetches, error) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	fetches := client.PollFetches(ctx)
	switch err := fetches.Err(); {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, fmt.Errorf("read the topic %s: nothing came for %s; the brokers are away, or another producer's transaction is still open", topic, c.Timeout)
	case err != nil:
		return nil, fmt.Errorf("read the topic %s: %w", topic, err)
	}
	return fetches, nil
}

// Replay visits all that a topic holds now.
func (c *Cluster) Replay(ctx context.Context, client *kgo.Client, topic string, visit func(*kgo.Record) error) error {
	starts, ends, err := c.Bounds(ctx, client, topic)
	if err != nil {
		return err
	}
	return c.Read(ctx, topic, starts, ends, visit)
}
