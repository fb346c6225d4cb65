// Package stream_test drives watch, the Kafka source, push and callbacks through the binary.
// The tests that need a broker run on the one that scripts/kafka.sh starts, and are skipped without it.
package stream_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"nowlake/tests/user"
)

// broker is a running Kafka, and the part of it that belongs to one test.
type broker struct {
	t      testing.TB
	folder string
	// prefix starts the name of each of the test's topics.
	prefix string
	client *kgo.Client
	admin  *kadm.Client
}

func needBroker(t testing.TB) *broker {
	t.Helper()
	folder := os.Getenv("NOWLAKE_TEST_KAFKA")
	if folder == "" {
		t.Skip(`needs Kafka: eval "$(scripts/kafka.sh start)"`)
	}
	return brokerIn(t, folder)
}

func brokerIn(t testing.TB, folder string) *broker {
	b := &broker{t: t, folder: folder, prefix: "t" + strings.ToLower(rand.Text()[:8]) + "."}
	b.client = b.newClient(kgo.ProducerBatchMaxBytes(4 << 20))
	b.admin = kadm.NewClient(b.client)
	return b
}

func (b *broker) newClient(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(b.address("plain")), kgo.MetadataMinAge(50*time.Millisecond),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxWait(200*time.Millisecond))...)
	require.NoError(b.t, err)
	b.t.Cleanup(client.Close)
	return client
}

func (b *broker) address(listener string) string {
	text, err := os.ReadFile(filepath.Join(b.folder, listener))
	require.NoError(b.t, err)
	return strings.TrimSpace(string(text))
}

// section is the settings that point at the broker. More keys of the section may follow it.
func (b *broker) section() string {
	return "kafka:\n  brokers: " + b.address("plain") + "\n  topic_prefix: " + b.prefix + "\n"
}

func script(t testing.TB, verb, folder string) {
	t.Helper()
	output, err := exec.Command(filepath.Join(user.Root(), "scripts", "kafka.sh"), verb, folder).CombinedOutput()
	require.NoError(t, err, "%s", output)
}

// create makes a topic, with settings given as name, value, name, value.
func (b *broker) create(topic string, partitions int32, settings ...string) {
	b.t.Helper()
	configs := map[string]*string{}
	for i := 0; i < len(settings); i += 2 {
		configs[settings[i]] = &settings[i+1]
	}
	_, err := b.admin.CreateTopic(b.t.Context(), partitions, 1, configs, b.prefix+topic)
	require.NoError(b.t, err)
	eventually(b.t, "the topic has leaders", func() bool { return b.ends(topic) != nil })
}

// allow sets a topic's max.message.bytes.
func (b *broker) allow(topic, bytes string) {
	b.t.Helper()
	_, err := b.admin.AlterTopicConfigs(b.t.Context(), []kadm.AlterConfig{{Name: "max.message.bytes", Value: &bytes}}, b.prefix+topic)
	require.NoError(b.t, err)
}

func (b *broker) delete(topic string) {
	b.t.Helper()
	_, err := b.admin.DeleteTopic(b.t.Context(), b.prefix+topic)
	require.NoError(b.t, err)
	eventually(b.t, "the topic is gone", func() bool { return b.ends(topic) == nil })
}

func (b *broker) produce(topic string, records ...*kgo.Record) {
	b.t.Helper()
	for _, record := range records {
		record.Topic = b.prefix + topic
	}
	require.NoError(b.t, b.client.ProduceSync(b.t.Context(), records...).FirstErr())
}

// ends is nil for a topic that does not exist.
func (b *broker) ends(topic string) map[int32]kadm.ListedOffset {
	listed, err := b.admin.ListCommittedOffsets(b.t.Context(), b.prefix+topic)
	if err != nil || listed.Error() != nil {
		return nil
	}
	return listed[b.prefix+topic]
}

// records is all that a read_committed consumer gets of a topic, once the transactions that are open have ended.
func (b *broker) records(topic string) (records []*kgo.Record) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.t.Context(), patience)
	defer cancel()
	if b.ends(topic) == nil {
		return nil
	}
	listed, err := b.admin.ListEndOffsets(ctx, b.prefix+topic)
	require.NoError(b.t, err)
	unread := map[int32]int64{}
	listed.Each(func(end kadm.ListedOffset) {
		if end.Offset > 0 {
			unread[end.Partition] = end.Offset - 1
		}
	})
	consumer := b.newClient(kgo.ConsumeTopics(b.prefix+topic), kgo.KeepControlRecords())
	defer consumer.Close()
	for len(unread) > 0 {
		fetches := consumer.PollFetches(ctx)
		require.NoError(b.t, fetches.Err())
		for record := range fetches.RecordsAll() {
			if !record.Attrs.IsControl() {
				records = append(records, record)
			}
			if record.Offset >= unread[record.Partition] {
				delete(unread, record.Partition)
			}
		}
	}
	return records
}

// replay is the rows that a consumer ends up with, by key.
func (b *broker) replay(topic string) map[string]map[string]string {
	b.t.Helper()
	rows := map[string]map[string]string{}
	for _, record := range b.records(topic) {
		if delete(rows, string(record.Key)); record.Value != nil {
			rows[string(record.Key)] = fields(b.t, record.Value)
		}
	}
	return rows
}

func fields(t testing.TB, payload []byte) (row map[string]string) {
	t.Helper()
	require.NoError(t, json.Unmarshal(payload, &row))
	return row
}

func headers(record *kgo.Record) map[string]string {
	found := map[string]string{}
	for _, header := range record.Headers {
		found[header.Key] = string(header.Value)
	}
	return found
}
