package push

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/twmb/franz-go/pkg/kgo"

	"nowlake/connector/kafka"
	"nowlake/connector/record"
)

// masks tells which fields of a message are masked. It goes by the topic alone, as the publisher's settings are not known here.
type masks struct {
	// unmasked are fields whose real values look like masks.
	unmasked []string
	// replay visits every message of the topic.
	replay func(context.Context, func(*kgo.Record) error) error

	mu sync.Mutex
	// inTopic is nil until the topic has been read for it.
	inTopic map[string]bool
}

// of lists a message's masked fields, in order.
func (m *masks) of(ctx context.Context, message *kgo.Record, values map[string]string) (masked []string, err error) {
	var named []string
	header := kafka.Header(message, kafka.MaskedHeader)
	if header != "" && json.Unmarshal([]byte(header), &named) != nil {
		return nil, reject("its header %s must be a JSON list of the masked fields", kafka.MaskedHeader)
	}
	for i := range named {
		named[i] = fieldName(named[i])
	}
	ours := formatOf(message) > 0
	var inTopic map[string]bool
	if ours && header == "" && slices.Contains(slices.Collect(maps.Values(values)), "") {
		// The first release wrote no header, and the mask of an empty value is empty. Only other messages give it away.
		if inTopic, err = m.searchTopic(ctx); err != nil {
			return nil, err
		}
	}
	for name, value := range values {
		// The shape counts even beside a header: Bronze may hold masks from settings that have changed since.
		if slices.Contains(named, name) || ours && m.looksMasked(name, value) || value == "" && inTopic[name] {
			masked = append(masked, name)
		}
	}
	slices.Sort(masked)
	return masked, nil
}

func (m *masks) looksMasked(name, value string) bool {
	return record.IsMask([]byte(value)) && !slices.Contains(m.unmasked, name)
}

// searchTopic finds, once, the fields that look masked in any of nowlake's messages.
func (m *masks) searchTopic(ctx context.Context) (map[string]bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.inTopic != nil {
		return m.inTopic, nil
	}
	found := map[string]bool{}
	err := m.replay(ctx, func(message *kgo.Record) error {
		if formatOf(message) > 0 {
			values, _ := parseFields(message.Value) // a malformed one is rejected in its turn
			for name, value := range values {
				found[name] = found[name] || m.looksMasked(name, value)
			}
		}
		return nil
	})
	if err == nil {
		m.inTopic = found
	}
	return found, err
}

// formatOf is 0 unless nowlake published the message.
func formatOf(message *kgo.Record) int {
	format, _ := strconv.Atoi(kafka.Header(message, kafka.FormatHeader))
	return format
}
