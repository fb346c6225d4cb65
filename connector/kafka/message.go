package kafka

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/twmb/franz-go/pkg/kgo"

	"nowlake/connector/record"
)

// The headers that nowlake reads back.
const (
	ReasonHeader = "nowlake.reason"
	FormatHeader = "nowlake.format"
	// MaskedHeader is a JSON list of the value's masked fields, under the names that they have there.
	MaskedHeader = "nowlake.masked"
	tableHeader  = "nowlake.table"
)

// message makes a record of a change. It is nil for a version of an erased record.
func (t *Topic) message(c change, rules *rules) (_ *kgo.Record, err error) {
	message := &kgo.Record{Topic: t.Name, Key: []byte(c.ID)}
	var maskedList []byte
	if c.Kind != record.Delete {
		if _, erased := slices.BinarySearch(rules.erasedRecords, strings.ToLower(c.ID)); erased {
			return nil, nil
		}
		var masked []string
		if message.Value, masked, err = rules.apply(c.Payload); err != nil {
			return nil, fmt.Errorf("record %q: %w", c.ID, err)
		}
		maskedList, _ = json.Marshal(masked) // apply has quoted the same names
	}
	changedAt, err := time.ParseInLocation(record.TimeLayout, c.Stamp, t.zone)
	if err != nil {
		changedAt = c.seenAt // the instance did not date it
	}
	for _, header := range [][2]string{
		{FormatHeader, strconv.Itoa(record.Format)},
		{tableHeader, t.table.Name},
		{"nowlake.change", string(c.Kind)},
		{ReasonHeader, string(c.Reason)},
		{MaskedHeader, string(maskedList)},
		{"nowlake.changed_at", changedAt.UTC().Format(time.RFC3339)},
		{"nowlake.seq", strconv.FormatInt(c.seq, 10)},
	} {
		if header[1] != "" {
			message.Headers = append(message.Headers, kgo.RecordHeader{Key: header[0], Value: []byte(header[1])})
		}
	}
	return message, nil
}

// size is no less than what a record takes of max.message.bytes, before compression.
func size(message *kgo.Record) int {
	total := 100 + len(message.Key) + len(message.Value)
	for _, header := range message.Headers {
		total += 4 + len(header.Key) + len(header.Value)
	}
	return total
}

// Header returns the value of a record's header, or nothing.
func Header(message *kgo.Record, key string) string {
	if i := slices.IndexFunc(message.Headers, func(h kgo.RecordHeader) bool { return h.Key == key }); i >= 0 {
		return string(message.Headers[i].Value)
	}
	return ""
}
