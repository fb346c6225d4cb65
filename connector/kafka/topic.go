package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"nowlake/connector/config"
	"nowlake/connector/record"
)

// transactionBytes keeps a large table's turn short, as the others wait for it.
const transactionBytes = 2 << 20

// Topic follows one table's Bronze. One goroutine at a time may use it.
type Topic struct {
	*Publisher
	Name  string
	table config.Table

	// The topic was last described, and its cursor checked, in this session and at this reading of Bronze.
	checkedIn *session
	checkedAt Bronze
	described Description
	rules     *rules
}

// TopicName is where a table is published.
func (c *Cluster) TopicName(table config.Table) string {
	return cmp.Or(table.Kafka.Topic, c.TopicPrefix+table.As)
}

// Topic prepares to publish a table.
func (p *Publisher) Topic(table config.Table) *Topic {
	return &Topic{Publisher: p, Name: p.cluster.TopicName(table), table: table}
}

// CatchUp publishes what Bronze has and the topic lacks, and returns how many records that took.
func (t *Topic) CatchUp(ctx context.Context, bronze Bronze) (published int, err error) {
	// A second session tells a lasting fault from a lost connection, or from another table's fault.
	for range 2 {
		out := &outbox{Topic: t}
		err = t.catchUp(ctx, out, bronze)
		if published += out.published; err != nil {
			t.checkedIn = nil
		}
		if !errors.Is(err, errSessionEnded) {
			break
		}
	}
	if err != nil {
		return published, fmt.Errorf("publish to Kafka: %w", err)
	}
	return published, nil
}

func (t *Topic) catchUp(ctx context.Context, out *outbox, bronze Bronze) (err error) {
	if out.session, err = t.connect(ctx); err != nil {
		return err
	}
	out.next = out.session.cursor(t.Name)
	t.rules = newRules(t.table, t.policy, bronze)
	if t.checkedIn != out.session || t.checkedAt.Reading != bronze.Reading {
		trusted, err := t.check(ctx, out.session, out.next, bronze)
		if err == nil && trusted && out.next.Rules != t.rules.fingerprint() {
			// The backlog goes out under the new rules, and then the rows that they change.
			if trusted, err = false, t.rules.check(bronze.Schema.Columns); err == nil && bronze.Whole {
				err = t.follow(ctx, out, bronze)
			}
		}
		if err == nil && !trusted && bronze.Whole {
			trusted, err = true, t.fill(ctx, out, bronze)
		}
		if err != nil || !trusted {
			return err
		}
		t.checkedIn, t.checkedAt = out.session, bronze
	}
	return t.follow(ctx, out, bronze)
}

// check reports whether a cursor describes this topic and this Bronze.
func (t *Topic) check(ctx context.Context, s *session, at cursor, bronze Bronze) (trusted bool, err error) {
	if t.described, err = s.compacted(ctx, t.Name, s.Partitions, map[string]*string{}); err != nil {
		if s.alive.Err() != nil {
			err = errSessionEnded
		}
		return false, err
	}
	if limit, known := s.limits.Swap(t.Name, t.described.MaxBytes); known && limit != t.described.MaxBytes {
		s.end() // a client keeps the limit that it first learnt
		return false, errSessionEnded
	}
	if at.TopicID != t.described.ID {
		return false, nil
	}
	if at.Partitions != t.described.Partitions {
		return false, fmt.Errorf("the topic %s had %d partitions and now has %d, so a key's records would be out of order; delete it, and it is filled again from Bronze",
			t.Name, at.Partitions, t.described.Partitions)
	}
	now, err := t.mark(ctx, at.Seq)
	if err != nil {
		return false, err
	}
	sameBronze := now == at.mark && at.Seq <= bronze.Seq
	if sameInstance := at.Instance == bronze.Instance || sameBronze && now.Run != ""; bronze.Whole && (at.Table != t.table.Name || !sameInstance) {
		return false, fmt.Errorf("the topic %s is a copy of %s on %s; give this one another `source` or kafka.topic_prefix, or delete the topic",
			t.Name, at.Table, at.Instance)
	}
	return at.Filled && sameBronze, nil
}

// follow publishes every change after the cursor.
func (t *Topic) follow(ctx context.Context, out *outbox, bronze Bronze) error {
	from := out.next
	out.next.Instance = bronze.Instance
	backlog := t.span(from.Seq, bronze.Seq)
	if from.Key != "" {
		backlog.After--
	}
	err := t.read(ctx, backlog, func(changes []change) error {
		rows := map[int64]int64{}
		for _, c := range changes {
			rows[c.seq]++
		}
		for _, c := range changes {
			if c.seq == from.Seq && c.ID <= from.Key {
				continue
			}
			message, err := t.message(c, t.rules)
			if err == nil {
				err = out.add(ctx, message)
			}
			if err != nil {
				return err
			}
			if c.seq != out.next.Seq {
				out.next.Seq, out.next.mark = c.seq, mark{Rows: out.next.Rows + rows[c.seq], Run: c.run}
			}
			out.next.Key = c.ID
		}
		out.next.Key = ""
		return nil
	})
	if err != nil {
		return err
	}
	return out.commit(ctx)
}

// outbox gathers records into transactions. next is the cursor that goes with those it has been given.
type outbox struct {
	*Topic
	session   *session
	next      cursor
	messages  []*kgo.Record
	bytes     int
	published int
}

// add takes a record, or nil. Before one that the broker would refuse, it commits those that came earlier.
func (o *outbox) add(ctx context.Context, message *kgo.Record) error {
	if message == nil {
		return nil
	}
	bytes := size(message)
	if o.bytes+bytes > transactionBytes || bytes > o.described.MaxBytes {
		if err := o.commit(ctx); err != nil {
			return err
		}
	}
	if bytes > o.described.MaxBytes {
		return fmt.Errorf("record %q takes %d bytes, but the topic %s accepts %d; raise its max.message.bytes, or list the large field under the table's kafka.drop",
			message.Key, bytes, o.Name, o.described.MaxBytes)
	}
	o.messages, o.bytes = append(o.messages, message), o.bytes+bytes
	return nil
}

func (o *outbox) commit(ctx context.Context) error {
	o.next.Format = record.Format
	if len(o.messages) == 0 && o.next == o.session.cursor(o.Name) {
		return nil
	}
	if err := o.session.commit(ctx, o.Name, o.messages, o.next); err != nil {
		return fmt.Errorf("topic %s: %w", o.Name, err)
	}
	o.published += len(o.messages)
	o.messages, o.bytes = nil, 0
	return nil
}
