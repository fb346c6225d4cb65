package config

import (
	"cmp"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"nowlake/connector/record"
)

// Watch is how `nowlake watch` keeps time.
type Watch struct {
	Interval   time.Duration `koanf:"interval" doc:"How often each table is polled, 1s or more."`
	SyncEvery  time.Duration `koanf:"sync_every" doc:"How often the ten-minute overlap is read again and the position saved."`
	StaleAfter time.Duration `koanf:"stale_after" doc:"The health check fails when a table is this long overdue."`
	Listen     string        `koanf:"listen" doc:"Serve /metrics and /healthz here. A port alone is on 127.0.0.1. Default: no listener."`
}

// Kafka is the cluster that changes are published to, and that push reads.
type Kafka struct {
	Brokers           []string      `koanf:"brokers" doc:"host:port of one or more brokers. With these set, run and watch publish every change."`
	TopicPrefix       string        `koanf:"topic_prefix" doc:"Goes before each table's name to make its topic's. Default: the source and a dot."`
	Partitions        int           `koanf:"partitions" doc:"Of a topic that nowlake creates. Default: the broker's."`
	ReplicationFactor int           `koanf:"replication_factor" doc:"Of a topic that nowlake creates. Default: the broker's."`
	TLS               *bool         `koanf:"tls" doc:"Encrypt. Default: true, unless every broker is on loopback and no certificate is set."`
	CAFile            string        `koanf:"ca_file" doc:"A PEM file of the authorities that sign for the brokers, besides the system's."`
	ClientCertFile    string        `koanf:"client_cert_file" doc:"A PEM certificate to show the brokers."`
	ClientKeyFile     string        `koanf:"client_key_file" doc:"Its PEM key, if that is in a file of its own."`
	SASL              string        `koanf:"sasl" doc:"none, plain, scram-sha-256 or scram-sha-512. Needs SERVICENOW_KAFKA_USERNAME and SERVICENOW_KAFKA_PASSWORD."`
	Timeout           time.Duration `koanf:"timeout" doc:"How long to wait for the brokers before a run fails, or a watch tries again."`
}

// Topic is how one table is published.
type Topic struct {
	Publish bool              `koanf:"publish" doc:"false keeps the table out of Kafka."`
	Topic   string            `koanf:"topic" doc:"The topic's whole name. Default: kafka.topic_prefix and the table's name in the lake."`
	Drop    []string          `koanf:"drop" doc:"Fields to leave out of the topic."`
	Mask    []string          `koanf:"mask" doc:"Fields to publish as a keyed hash. Needs SERVICENOW_MASK_KEY."`
	Rename  map[string]string `koanf:"rename" doc:"Other names for fields in the topic, as old: new."`
}

// Push is what `nowlake push` consumes, and the one table that it writes.
type Push struct {
	Topic           string   `koanf:"topic" doc:"The topic to consume."`
	Table           string   `koanf:"table" doc:"The ServiceNow table to write."`
	AllowDeletes    bool     `koanf:"allow_deletes" doc:"Let a tombstone whose reason is deleted delete its record. Otherwise it is rejected."`
	TrustTombstones bool     `koanf:"trust_tombstones" doc:"Take a tombstone that gives no reason for a delete. Only for a producer that sends them for nothing else."`
	Unmasked        []string `koanf:"unmasked" doc:"Fields whose real values are 64 hex digits, such as a checksum. In nowlake's own topics these are otherwise taken for masks, and not written."`
	Group           string   `koanf:"group" doc:"The consumer group. Default: nowlake-push.<source>.<table>.<topic>."`
	DeadLetterTopic string   `koanf:"dead_letter_topic" doc:"Where rejected messages go. Default: <topic>.dead."`
}

// Callback is whom to tell of each run.
type Callback struct {
	URL      string        `koanf:"url" doc:"Where to POST a signed summary of each run, or poll that changed something. Needs SERVICENOW_CALLBACK_SECRET."`
	RetryFor time.Duration `koanf:"retry_for" doc:"How long a run keeps trying to deliver it. A watch tries for as long as it lasts."`
}

var topicName = regexp.MustCompile(`^[a-zA-Z0-9_-][a-zA-Z0-9._-]{0,248}$`)

func (f *faults) topic(key, name string) {
	if name != "" && !topicName.MatchString(name) {
		f.add("%s is %q, but Kafka allows only letters, digits, dots, _ and -, and 249 of them", key, name)
	}
}

func (f *faults) interval(key string, value time.Duration) {
	if value < time.Second {
		f.add("%s is %s, but must be 1s or more: the instance stamps changes in whole seconds", key, value)
	}
}

// webAddress does not echo the address, which may hold a token.
func (f *faults) webAddress(key, address string) {
	if parsed, err := url.Parse(address); address != "" && (err != nil || parsed.Host == "" || parsed.Scheme != "https" && parsed.Scheme != "http") {
		f.add("%s must be a URL that starts with https:// or http://", key)
	}
}

func (c *Config) checkStreams(f *faults) {
	c.Watch.check(f)
	c.Kafka.TopicPrefix = cmp.Or(c.Kafka.TopicPrefix, c.Source+".")
	c.Kafka.check(f)
	c.Push.check(f, c.Source)
	f.webAddress("callback.url", c.Callback.URL)
	f.positive("callback.retry_for", c.Callback.RetryFor)
}

func (w *Watch) check(f *faults) {
	f.interval("watch.interval", w.Interval)
	f.interval("watch.sync_every", w.SyncEvery)
	f.positive("watch.stale_after", w.StaleAfter)
	if w.Listen == "" {
		return
	}
	host, port, err := net.SplitHostPort(w.Listen)
	if err != nil {
		port = w.Listen
	}
	if !isPort(port) {
		f.add("watch.listen is %q, but must be a port such as 9464, or a host and port such as 0.0.0.0:9464", w.Listen)
	}
	w.Listen = net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port)
}

func isPort(text string) bool {
	_, err := strconv.ParseUint(text, 10, 16)
	return err == nil
}

func (k *Kafka) check(f *faults) {
	k.SASL = strings.ReplaceAll(k.SASL, "_", "-")
	f.oneOf("kafka.sasl", &k.SASL, "none", "plain", "scram-sha-256", "scram-sha-512")
	f.topic("kafka.topic_prefix", k.TopicPrefix)
	f.between("kafka.partitions", k.Partitions, 0, 10000)
	f.between("kafka.replication_factor", k.ReplicationFactor, 0, 100)
	if k.Timeout < time.Second || k.Timeout > 5*time.Minute {
		f.add("kafka.timeout is %s, but must be from 1s to 5m", k.Timeout)
	}
	encrypt := k.CAFile != "" || k.ClientCertFile != ""
	k.Brokers = SplitList(strings.Join(k.Brokers, ","))
	for i, broker := range k.Brokers {
		// Consoles show a broker as SASL_SSL://host:port.
		if scheme, rest, pasted := strings.Cut(broker, "://"); pasted {
			broker, encrypt = strings.TrimSuffix(rest, "/"), encrypt || strings.HasSuffix(strings.ToLower(scheme), "ssl")
		}
		if !strings.Contains(broker, ":") {
			broker += ":9092"
		}
		host, port, err := net.SplitHostPort(broker)
		if err != nil || host == "" || !isPort(port) || strings.Contains(host, "@") {
			f.add("entry %d of kafka.brokers must be a host and port, such as kafka.example.com:9092", i+1)
		}
		k.Brokers[i], encrypt = broker, encrypt || !strings.EqualFold(host, "localhost") && !net.ParseIP(host).IsLoopback()
	}
	k.TLS = cmp.Or(k.TLS, &encrypt)
}

func (p *Push) check(f *faults, source string) {
	p.Unmasked = columnList(p.Unmasked)
	if p.Table = lowerName(p.Table); p.Table != "" && !IsTableName(p.Table) {
		f.add("push.table is %q; use one table's name, such as change_request, not its label", p.Table)
	}
	if f.topic("push.topic", p.Topic); p.Topic == "" {
		return
	}
	f.topic("push.dead_letter_topic", p.DeadLetterTopic)
	p.Group = cmp.Or(p.Group, "nowlake-push."+source+"."+p.Table+"."+p.Topic)
	if p.DeadLetterTopic = cmp.Or(p.DeadLetterTopic, p.Topic+".dead"); p.DeadLetterTopic == p.Topic {
		f.add("push.dead_letter_topic must not be the topic itself, or a rejected message would come back for ever")
	}
}

func (t *Table) checkStreams(f *faults, key string) {
	if t.Interval != 0 {
		f.interval(key+"interval", t.Interval)
	}
	f.webAddress(key+"callback_url", t.CallbackURL)
	topic := &t.Kafka
	f.topic(key+"kafka.topic", topic.Topic)
	topic.Drop, topic.Mask = columnList(topic.Drop), columnList(topic.Mask)
	if slices.Contains(topic.Drop, record.KeyColumn) || slices.Contains(topic.Mask, record.KeyColumn) {
		f.add("%ssys_id cannot be dropped or masked in Kafka, as it is each record's key", key)
	}
	renamed, from := map[string]string{}, map[string]string{}
	for _, old := range slices.Sorted(maps.Keys(topic.Rename)) {
		name := topic.Rename[old]
		if other, taken := from[name]; name == "" {
			f.add("%skafka.rename gives %s no name; to leave it out, list it under kafka.drop", key, old)
		} else if taken {
			f.add("%skafka.rename gives both %s and %s the name %s", key, other, old, name)
		}
		renamed[lowerName(old)], from[name] = name, old
	}
	topic.Rename = renamed
}
