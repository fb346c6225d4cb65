// Package kafka publishes Bronze's changes, exactly once for a read_committed consumer.
//
// Each table's topic has a cursor into Bronze, which is written to a compacted topic in the
// same transaction as the records. A topic whose cursor cannot be trusted is compared with
// Bronze and sent only what differs. Topic.CatchUp, in topic.go, is the place to start.
package kafka

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"nowlake/connector/config"
)

// Cluster is how to reach the brokers.
type Cluster struct {
	config.Kafka
	options []kgo.Opt
}

// NewCluster reads the certificates and the credentials. It sends nothing.
func NewCluster(ctx context.Context, settings config.Kafka, secrets *config.Secrets) (*Cluster, error) {
	c := &Cluster{Kafka: settings, options: []kgo.Opt{
		kgo.SeedBrokers(settings.Brokers...), kgo.ClientID("nowlake"), kgo.DisableClientMetrics(),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(), kgo.MetadataMinAge(metadataAge),
		kgo.ProducerLinger(0),
	}}
	if *settings.TLS {
		security, err := config.LoadTLS("kafka", settings.CAFile, settings.ClientCertFile, settings.ClientKeyFile)
		if err != nil {
			return nil, config.Invalid(err)
		}
		c.options = append(c.options, kgo.DialTLSConfig(security))
	}
	if settings.SASL == "none" {
		return c, nil
	}
	found, err := secrets.Require(ctx, "KAFKA_USERNAME", "KAFKA_PASSWORD")
	user, password := found["KAFKA_USERNAME"], found["KAFKA_PASSWORD"]
	switch settings.SASL {
	case "plain":
		c.options = append(c.options, kgo.SASL(plain.Auth{User: user, Pass: password}.AsMechanism()))
	case "scram-sha-256":
		c.options = append(c.options, kgo.SASL(scram.Auth{User: user, Pass: password}.AsSha256Mechanism()))
	case "scram-sha-512":
		c.options = append(c.options, kgo.SASL(scram.Auth{User: user, Pass: password}.AsSha512Mechanism()))
	}
	return c, err
}

// Client makes a client that reads only what is committed, and the markers that end transactions.
func (c *Cluster) Client(options ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(slices.Concat(c.options, options)...)
}

// Greet checks that a broker answers and accepts the credentials, and says what to change if not.
func (c *Cluster) Greet(ctx context.Context, client *kgo.Client) error {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	err := client.Ping(ctx)
	if err == nil {
		return nil
	}
	cure := fmt.Sprintf("check kafka.brokers, kafka.tls (%t) and kafka.sasl (%s)", *c.TLS, c.SASL)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		cure = "if a private authority signs for the brokers, set kafka.ca_file"
	} else if errors.Is(err, kerr.SaslAuthenticationFailed) {
		cure = "check the secrets KAFKA_USERNAME and KAFKA_PASSWORD"
	}
	return fmt.Errorf("cannot reach Kafka at %s: %w; %s", strings.Join(c.Brokers, ", "), err, cure)
}

// Description is what nowlake needs to know of a topic.
type Description struct {
	// ID tells it from an earlier topic of the same name.
	ID         string
	Partitions int
	// Policy and MaxBytes are its cleanup.policy and max.message.bytes.
	Policy   string
	MaxBytes int
}

// Describe fails with kerr.UnknownTopicOrPartition if there is no such topic.
func (c *Cluster) Describe(ctx context.Context, client *kgo.Client, topic string) (Description, error) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	admin := kadm.NewClient(client)
	topics, err := admin.ListTopics(ctx, topic)
	if err = cmp.Or(err, topics[topic].Err); err != nil {
		return Description{}, fmt.Errorf("describe the topic %s: %w", topic, err)
	}
	found := Description{ID: topics[topic].ID.String(), Partitions: len(topics[topic].Partitions)}
	resources, err := admin.DescribeTopicConfigs(ctx, topic)
	for _, resource := range resources {
		err = cmp.Or(err, resource.Err)
		for _, setting := range resource.Configs {
			switch setting.Key {
			case "cleanup.policy":
				found.Policy = setting.MaybeValue()
			case "max.message.bytes":
				found.MaxBytes, _ = strconv.Atoi(setting.MaybeValue()) // the broker has checked it
			}
		}
	}
	if err != nil {
		return Description{}, fmt.Errorf("read the settings of the topic %s: %w", topic, err)
	}
	return found, nil
}

// Ensure describes a topic, creating it if it is absent. 0 partitions are the broker's default.
func (c *Cluster) Ensure(ctx context.Context, client *kgo.Client, topic string, partitions int, settings map[string]*string) (Description, error) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	found, err := c.Describe(ctx, client, topic)
	if !errors.Is(err, kerr.UnknownTopicOrPartition) {
		return found, err
	}
	created, err := kadm.NewClient(client).CreateTopic(ctx, int32(cmp.Or(partitions, -1)), int16(cmp.Or(c.ReplicationFactor, -1)), settings, topic)
	if err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
		return found, fmt.Errorf("create the topic %s: %w %s", topic, err, created.ErrMessage)
	}
	return UntilKnown(ctx, func() (Description, error) { return c.Describe(ctx, client, topic) })
}
