package kafka

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/semaphore"

	"nowlake/connector/lake"
	"nowlake/connector/record"
	"nowlake/connector/schema/policy"
	"nowlake/connector/support/wait"
)

// Publisher is one source's producer. Its topics may catch up at once; their transactions take turns.
type Publisher struct {
	cluster *Cluster
	lake    *lake.Lake
	zone    *time.Location
	policy  *policy.Rules
	// memory bounds the bytes of Bronze that are held for all backlogs together.
	memory *semaphore.Weighted

	mu      sync.Mutex
	session *session
	// Tables that find the brokers away within a moment of each other share one wait.
	failure  error
	failedAt time.Time
}

// NewPublisher sends nothing yet. zone is that of the instance's raw times.
func NewPublisher(cluster *Cluster, l *lake.Lake, zone *time.Location, rules *policy.Rules) *Publisher {
	return &Publisher{cluster: cluster, lake: l, zone: zone, policy: rules, memory: semaphore.NewWeighted(4 * pieceBytes)}
}

// Close drops the connections.
func (p *Publisher) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.session != nil {
		p.session.end()
	}
}

// cursor is how far a topic has followed Bronze, and what it was made from.
type cursor struct {
	Format     int    `json:"format"`
	Instance   string `json:"instance"`
	Table      string `json:"table"`
	TopicID    string `json:"topic_id"`
	Partitions int    `json:"partitions"`
	// Rules stands for what is dropped, masked, renamed and erased.
	Rules string `json:"rules"`
	// Filled is false until the topic holds every live row.
	Filled bool `json:"filled"`

	// Seq is the last batch published. If Key is set, only its keys up to that one are.
	Seq int64  `json:"seq"`
	Key string `json:"key,omitempty"`
	mark
}

// session is one life of the transactional producer. It ends at the first failure,
// since only the brokers then know what was committed.
type session struct {
	*Cluster
	client *kgo.Client
	alive  context.Context
	end    func()

	turn sync.Mutex
	// cursors are as committed, and limits are max.message.bytes; both by topic.
	cursors, limits sync.Map
}

func (p *Publisher) connect(ctx context.Context) (*session, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.session != nil && p.session.alive.Err() == nil {
		return p.session, nil
	}
	if p.failure == nil || time.Since(p.failedAt) > metadataAge {
		p.session, p.failure = newSession(ctx, p.cluster)
		p.failedAt = time.Now()
	}
	return p.session, p.failure
}

func newSession(ctx context.Context, cluster *Cluster) (_ *session, err error) {
	s := &session{Cluster: cluster}
	s.client, err = cluster.Client(
		kgo.TransactionalID(s.cursorTopic()), kgo.TransactionTimeout(2*cluster.Timeout), kgo.MaxBufferedRecords(1<<20),
		kgo.ProducerBatchMaxBytesFn(func(topic string) int32 {
			limit, _ := s.limits.LoadOrStore(topic, 1<<19)
			return int32(limit.(int))
		}))
	if err != nil {
		return nil, err
	}
	alive, cancel := context.WithCancel(context.Background())
	s.alive, s.end = alive, sync.OnceFunc(func() {
		cancel()
		s.client.Close()
	})
	if err := s.start(ctx); err != nil {
		s.end()
		return nil, err
	}
	return s, nil
}

// cursorTopic also names the producer. No table's name can start with nowlake_.
func (s *session) cursorTopic() string { return s.TopicPrefix + "nowlake_cursors" }

func (s *session) start(ctx context.Context) error {
	if err := s.Greet(ctx, s.client); err != nil {
		return err
	}
	// Only closed segments are compacted, and each start reads the whole topic.
	if _, err := s.compacted(ctx, s.cursorTopic(), 1, map[string]*string{"segment.ms": new("14400000")}); err != nil {
		return err
	}
	// This ends whatever an earlier producer left open, and shuts it out. Only then are the cursors final.
	err := s.within(ctx, func(ctx context.Context) error {
		_, _, err := s.client.ProducerID(ctx)
		return err
	})
	if err != nil {
		return fmt.Errorf("start the transactional producer %s: %w", s.cursorTopic(), err)
	}
	return s.Replay(ctx, s.client, s.cursorTopic(), func(message *kgo.Record) error {
		var saved cursor
		err := json.Unmarshal(message.Value, &saved)
		if saved.Format > record.Format {
			return newerFormat(s.cursorTopic())
		}
		if err != nil {
			saved = cursor{} // its topic is compared with Bronze
		}
		s.cursors.Store(string(message.Key), saved)
		return nil
	})
}

func newerFormat(topic string) error {
	return fmt.Errorf("the topic %s was written by a newer nowlake (this one knows format %d); upgrade nowlake", topic, record.Format)
}

// compacted describes a topic that keeps each key's last record for ever, creating it if need be.
func (s *session) compacted(ctx context.Context, topic string, partitions int, settings map[string]*string) (Description, error) {
	settings["cleanup.policy"] = new("compact")
	found, err := s.Ensure(ctx, s.client, topic, partitions, settings)
	if err == nil && found.Policy != "compact" {
		err = fmt.Errorf("the topic %s has cleanup.policy=%s, so rows would expire from it; set it to compact, or delete the topic for nowlake to create", topic, found.Policy)
	}
	return found, err
}

// within ends the session if work outlasts the timeout: a request in flight heeds no context.
func (s *session) within(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, s.Timeout, fmt.Errorf("the brokers did not answer within %s (kafka.timeout)", s.Timeout))
	defer cancel()
	defer context.AfterFunc(ctx, s.end)()
	err := work(ctx)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (s *session) cursor(topic string) cursor {
	saved, _ := s.cursors.LoadOrStore(topic, cursor{})
	return saved.(cursor)
}

// errSessionEnded is met by a table when another's failure has ended the session.
var errSessionEnded = errors.New("the connection to Kafka was dropped")

// commit publishes messages and the cursor that follows them, all or nothing.
func (s *session) commit(ctx context.Context, topic string, messages []*kgo.Record, next cursor) error {
	saved, err := json.Marshal(next)
	if err != nil {
		return err
	}
	messages = append(messages, &kgo.Record{Topic: s.cursorTopic(), Key: []byte(topic), Value: saved})
	s.turn.Lock()
	defer s.turn.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	if s.alive.Err() != nil {
		return errSessionEnded
	}
	// A stop lets the transaction end: one left open holds consumers up until it times out.
	ending, cancel := wait.WithGrace(ctx, commitGrace)
	defer cancel()
	err = s.within(ending, func(ctx context.Context) error {
		if err := s.client.BeginTransaction(); err != nil {
			return err
		}
		if err := s.client.ProduceSync(ctx, messages...).FirstErr(); err != nil {
			_ = s.client.EndTransaction(ctx, kgo.TryAbort) // failing that, the next session aborts it
			return err
		}
		return s.client.EndTransaction(ctx, kgo.TryCommit)
	})
	if err != nil {
		s.end()
		return fmt.Errorf("%w: %w", errSessionEnded, err)
	}
	s.cursors.Store(topic, next)
	return nil
}

const commitGrace = 5 * time.Second
