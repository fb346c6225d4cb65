package kafka

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/zeebo/xxh3"

	"nowlake/connector/record"
)

// fill makes the topic hold Bronze's live rows, sending only those that it does not hold
// already. So it serves a new topic, one that is half filled, and one whose cursor is of no use. Older versions are left out.
func (t *Topic) fill(ctx context.Context, out *outbox, bronze Bronze) error {
	rules := t.rules.fingerprint()
	if rules != out.next.Rules {
		if err := t.rules.check(bronze.Schema.Columns); err != nil {
			return err
		}
	}
	held, err := t.holdings(ctx, out.session)
	if err != nil {
		return err
	}
	end, err := t.mark(ctx, bronze.Seq)
	if err != nil {
		return err
	}
	out.next = cursor{Instance: bronze.Instance, Table: t.table.Name, TopicID: t.described.ID, Partitions: t.described.Partitions, Rules: rules}

	newest := t.span(0, bronze.Seq)
	newest.AsOf = bronze.Seq
	removals := map[string]change{}
	err = t.read(ctx, newest, func(changes []change) error {
		for _, c := range changes {
			hash, isHeld := held[c.ID]
			if c.Kind == record.Delete {
				if isHeld {
					removals[c.ID] = c // it may have come back since
				}
				continue
			}
			message, err := t.message(c, t.rules)
			if message != nil {
				if delete(held, c.ID); !isHeld || hash != xxh3.Hash128(message.Value) {
					err = out.add(ctx, message)
				}
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for id := range held {
		removal, logged := removals[id]
		if !logged {
			removal = change{Change: record.Change{Kind: record.Delete, Reason: record.Gone}, seq: bronze.Seq, seenAt: time.Now()}
			removal.ID = id
		}
		tombstone, _ := t.message(removal, t.rules) // only a payload can fail
		if err := out.add(ctx, tombstone); err != nil {
			return err
		}
	}
	out.next.Filled, out.next.Seq, out.next.mark = true, bronze.Seq, end
	return out.commit(ctx)
}

// holdings hashes the value of each live key of the topic. It refuses a topic that holds another writer's records.
func (t *Topic) holdings(ctx context.Context, s *session) (map[string]xxh3.Uint128, error) {
	held := map[string]xxh3.Uint128{}
	return held, s.Replay(ctx, s.client, t.Name, func(message *kgo.Record) error {
		switch format, _ := strconv.Atoi(Header(message, FormatHeader)); {
		case format > record.Format:
			return newerFormat(t.Name)
		case Header(message, tableHeader) != t.table.Name:
			return fmt.Errorf("the topic %s holds records that are not nowlake's copy of %s; set another kafka.topic_prefix or the table's kafka.topic, or delete the topic",
				t.Name, t.table.Name)
		case message.Value == nil:
			delete(held, string(message.Key))
		default:
			held[string(message.Key)] = xxh3.Hash128(message.Value)
		}
		return nil
	})
}
