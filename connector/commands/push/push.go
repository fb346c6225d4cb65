// Package push consumes a Kafka topic and writes its messages to one ServiceNow table.
//
// A message's offset is committed after its write, so it may be delivered again. Every
// record is therefore written under a sys_id that the message alone determines.
package push

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"nowlake/connector/config"
	"nowlake/connector/kafka"
	"nowlake/connector/servicenow"
)

const (
	// member is the same in every process: a restart takes over at once, and a second push shuts the first out.
	member = "nowlake"
	// maxRefusals in a row look like a missing right, which would send a whole topic to the dead letters.
	maxRefusals = 20
	// maxLetterBytes leaves it to the broker to say what is too large.
	maxLetterBytes = 64 << 20
	leaveGrace     = 5 * time.Second
)

var errAllRefused = fmt.Errorf("the instance refused %d messages in a row; see that the account may write the table, and the reasons in the dead-letter topic", maxRefusals)

// Push is what a push is made of.
type Push struct {
	config.Push
	Cluster *kafka.Cluster
	Client  *servicenow.Client
	// Once stops at what is now the topic's end. DryRun does too, and writes nothing anywhere.
	Once, DryRun bool
	// Report hears of each message, and Say of all else that the user should know. Both are called concurrently.
	Report func(Outcome)
	Say    func(string)

	topic   kafka.Description
	columns columns
	masks   masks
	// imagined says which records a dry run would have made or deleted.
	imagined map[string]bool
	refusals atomic.Int32
}

// Run returns when ctx ends, at the topic's end if it is to stop there, or at a failure that is not an outage.
func (p *Push) Run(ctx context.Context) error {
	admin, err := p.Cluster.Client(kgo.ProducerBatchMaxBytes(maxLetterBytes), kgo.RecordDeliveryTimeout(p.Cluster.Timeout),
		kgo.AllowIdempotentProduceCancellation())
	if err != nil {
		return err
	}
	defer admin.Close()
	if err := p.prepare(ctx, admin); err != nil {
		return err
	}
	switch {
	case p.DryRun:
		return p.rehearse(ctx, admin)
	case p.Once:
		return p.consume(ctx, admin)
	}
	waits := backoff.NewExponentialBackOff()
	waits.MaxInterval = 30 * time.Second
	_, err = backoff.Retry(ctx, func() (struct{}, error) {
		err := p.consume(ctx, admin)
		if errors.Is(err, servicenow.ErrSignIn) || errors.Is(err, errAllRefused) || errors.Is(err, kerr.FencedInstanceID) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(waits), backoff.WithMaxElapsedTime(0),
		backoff.WithNotify(func(err error, _ time.Duration) { p.Say(err.Error() + " (will keep trying)") }))
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// prepare finds a wrong name or credential before any message is touched.
func (p *Push) prepare(ctx context.Context, admin *kgo.Client) error {
	if _, err := p.Client.Count(ctx, p.Table, servicenow.Query{}); servicenow.Unreadable(err) {
		return fmt.Errorf("%s cannot be read (%w); check its name, and give the account read as well as write, so that a repeated message can be told", p.Table, err)
	} else if err != nil {
		return err
	}
	p.columns.client, p.columns.table = p.Client, p.Table
	if err := p.columns.read(ctx); err != nil {
		return err
	}
	if len(p.columns.names) == 0 {
		p.Say("note: the account cannot read the dictionary, so a misspelt field is not noticed; the role personalize_read_dictionary opens it")
	}
	p.masks.unmasked = p.Unmasked
	p.masks.replay = func(ctx context.Context, visit func(*kgo.Record) error) error {
		return p.Cluster.Replay(ctx, admin, p.Topic, visit)
	}
	if err := p.Cluster.Greet(ctx, admin); err != nil {
		return err
	}
	return p.describe(ctx, admin)
}

func (p *Push) describe(ctx context.Context, admin *kgo.Client) (err error) {
	if p.topic, err = p.Cluster.Describe(ctx, admin, p.Topic); errors.Is(err, kerr.UnknownTopicOrPartition) {
		return fmt.Errorf("there is no topic %s; check its name, or create it first", p.Topic)
	}
	return err
}

// backlog returns, by partition, the offsets from the group's position to the topic's end. Those with none are left out of ends.
func (p *Push) backlog(ctx context.Context, admin *kgo.Client) (starts, ends map[int32]int64, err error) {
	if starts, ends, err = p.Cluster.Bounds(ctx, admin, p.Topic); err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, p.Cluster.Timeout)
	defer cancel()
	committed, err := kafka.UntilKnown(ctx, func() (kadm.OffsetResponses, error) {
		committed, err := kadm.NewClient(admin).FetchOffsets(ctx, p.Group)
		return committed, cmp.Or(err, committed.Error())
	})
	if err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return nil, nil, fmt.Errorf("read the position of the group %s: %w", p.Group, err)
	}
	for partition, position := range committed[p.Topic] {
		if position.At >= 0 && position.At < starts[partition] {
			p.Say(fmt.Sprintf("note: offsets %d to %d of partition %d left the topic before they were pushed", position.At, starts[partition]-1, partition))
		}
		starts[partition] = max(starts[partition], position.At)
	}
	maps.DeleteFunc(ends, func(partition int32, end int64) bool { return starts[partition] >= end })
	return starts, ends, nil
}

func (p *Push) rehearse(ctx context.Context, admin *kgo.Client) error {
	starts, ends, err := p.backlog(ctx, admin)
	if err != nil {
		return err
	}
	p.imagined = map[string]bool{}
	return p.Cluster.Read(ctx, p.Topic, starts, ends, func(message *kgo.Record) error {
		outcome, err := p.apply(ctx, message)
		if err == nil {
			p.Report(outcome)
		}
		return err
	})
}

// consume goes on from the group's position. Partitions are written side by side, each in its own order.
func (p *Push) consume(ctx context.Context, admin *kgo.Client) (err error) {
	// The topic may have been made anew, and its offsets then name other messages.
	if err := p.describe(ctx, admin); err != nil {
		return err
	}
	_, ends, err := p.backlog(ctx, admin)
	if err != nil {
		return err
	}
	_, err = p.Cluster.Ensure(ctx, admin, p.DeadLetterTopic, 1, map[string]*string{"cleanup.policy": new("delete"), "retention.ms": new("-1")})
	if err != nil {
		return err
	}
	consumer, err := p.Cluster.Client(kgo.ConsumeTopics(p.Topic), kgo.ConsumerGroup(p.Group), kgo.InstanceID(member), kgo.DisableAutoCommit(),
		kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()), kgo.FetchMaxWait(500*time.Millisecond))
	if err != nil {
		return err
	}
	defer func() { err = p.leave(ctx, admin, consumer, err) }()

	for !p.Once || len(ends) > 0 {
		fetches, err := p.poll(ctx, consumer)
		if err != nil {
			return err
		}
		partitions := map[int32][]*kgo.Record{}
		for message := range fetches.RecordsAll() {
			partitions[message.Partition] = append(partitions[message.Partition], message)
		}
		group, ctx := errgroup.WithContext(ctx)
		for partition, messages := range partitions {
			if messages[len(messages)-1].Offset >= ends[partition]-1 {
				delete(ends, partition)
			}
			group.Go(func() (err error) {
				for i := 0; i < len(messages) && err == nil; i++ {
					err = p.deliver(ctx, admin, consumer, messages[i])
				}
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
	}
	return nil
}

func (p *Push) poll(ctx context.Context, consumer *kgo.Client) (kgo.Fetches, error) {
	if p.Once {
		return p.Cluster.Poll(ctx, consumer, p.Topic)
	}
	fetches := consumer.PollFetches(ctx)
	return fetches, fetches.Err()
}

// leave frees the group at once, so that its offsets can be reset. A push that was shut out leaves it to its successor.
func (p *Push) leave(ctx context.Context, admin, consumer *kgo.Client, failure error) error {
	consumer.Close()
	if errors.Is(failure, kerr.FencedInstanceID) {
		return fmt.Errorf("another push has taken over the group %s: %w", p.Group, failure)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaveGrace)
	defer cancel()
	_, _ = kadm.NewClient(admin).LeaveGroup(ctx, kadm.LeaveGroup(p.Group).InstanceIDs(member)) // otherwise its session times out
	return failure
}

// deliver writes one message or sets it aside, and only then moves the group past it.
func (p *Push) deliver(ctx context.Context, admin, consumer *kgo.Client, message *kgo.Record) error {
	if !message.Attrs.IsControl() {
		outcome, err := p.apply(ctx, message)
		if err == nil && outcome.Action == Rejected {
			err = p.setAside(ctx, admin, message, outcome.Reason)
		}
		if err != nil {
			return fmt.Errorf("partition %d, offset %d: %w", message.Partition, message.Offset, err)
		}
		p.Report(outcome)
	}
	// What has been written is committed even if the push is being stopped.
	committing, cancel := context.WithTimeout(context.WithoutCancel(ctx), p.Cluster.Timeout)
	defer cancel()
	if err := consumer.CommitRecords(committing, message); err != nil {
		return fmt.Errorf("save the position of the group %s: %w", p.Group, err)
	}
	if p.refusals.Load() >= maxRefusals {
		return errAllRefused
	}
	return nil
}

// setAside copies a message to the dead-letter topic, with why it was rejected and where it came from.
func (p *Push) setAside(ctx context.Context, producer *kgo.Client, message *kgo.Record, reason string) error {
	letter := func(value []byte, reason string) *kgo.Record {
		return &kgo.Record{Topic: p.DeadLetterTopic, Key: message.Key, Value: value, Headers: append(message.Headers,
			kgo.RecordHeader{Key: "nowlake.error", Value: []byte(reason)},
			kgo.RecordHeader{Key: "nowlake.topic", Value: []byte(message.Topic)},
			kgo.RecordHeader{Key: "nowlake.partition", Value: strconv.AppendInt(nil, int64(message.Partition), 10)},
			kgo.RecordHeader{Key: "nowlake.offset", Value: strconv.AppendInt(nil, message.Offset, 10)},
		)}
	}
	err := producer.ProduceSync(ctx, letter(message.Value, reason)).FirstErr()
	if errors.Is(err, kerr.MessageTooLarge) {
		err = producer.ProduceSync(ctx, letter([]byte{}, reason+"; its value is too large for this topic, so find it by its offset")).FirstErr()
	}
	if err != nil {
		return fmt.Errorf("write to the dead-letter topic %s: %w", p.DeadLetterTopic, err)
	}
	return nil
}
