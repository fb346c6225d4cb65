package kafka

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/zeebo/xxh3"

	"nowlake/connector/config"
	"nowlake/connector/record"
	"nowlake/connector/suggest"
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
		if rules.erased[strings.ToLower(c.ID)] {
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

// rules say what happens to a row on its way to the topic.
type rules struct {
	config.Topic
	maskedInBronze []string
	maskKey        []byte
	erased         map[string]bool
	erasedColumns  []string
}

func newRules(table config.Table, maskKey []byte, erased record.Erased) *rules {
	r := &rules{Topic: table.Kafka, maskedInBronze: table.Mask, maskKey: maskKey, erased: map[string]bool{}, erasedColumns: erased.Columns}
	for _, id := range erased.Records {
		r.erased[strings.ToLower(id)] = true
	}
	return r
}

// fingerprint changes when the same row would be published otherwise.
func (r *rules) fingerprint() string {
	key := ""
	if len(r.Mask) > 0 {
		key = record.Mask(r.maskKey, []byte("fingerprint"))
	}
	return fmt.Sprintf("%016x", xxh3.HashString(fmt.Sprintf("%q", []any{r.Drop, r.Mask, r.Rename, r.erasedColumns, key})))
}

// check refuses a name that is no column's: a misspelt one would leak the column that was meant.
func (r *rules) check(columns []record.Column) error {
	known := slices.Clone(r.erasedColumns)
	for _, column := range columns {
		known = append(known, column.Name)
	}
	var faults []error
	for _, name := range slices.Concat(r.Drop, r.Mask, slices.Sorted(maps.Keys(r.Rename))) {
		if !slices.Contains(known, name) && !slices.Contains(known, strings.TrimSuffix(name, record.LabelSuffix)) {
			faults = append(faults, fmt.Errorf("the table's kafka settings name %s, but it has no such column%s", name, suggest.Nearest(name, known)))
		}
	}
	return errors.Join(faults...)
}

// covers reports whether a field is one of columns, or would give one away: its label, or a column reached through it.
func covers(columns []string, field string) bool {
	return slices.ContainsFunc(columns, func(column string) bool {
		rest, found := strings.CutPrefix(field, column)
		return found && (rest == "" || rest == record.LabelSuffix || rest == record.ServedSuffix || rest[0] == '.')
	})
}

// isMasked reports whether a field of Bronze is a mask in the topic, whichever setting made it one.
func (r *rules) isMasked(field string) bool {
	return covers(r.Mask, field) || covers(r.maskedInBronze, field)
}

// apply rewrites a payload, and lists the masked fields of the result. Values that it keeps stay byte for byte as they were served.
func (r *rules) apply(payload []byte) (_ []byte, masked []string, _ error) {
	if len(r.Drop)+len(r.Mask)+len(r.Rename)+len(r.erasedColumns)+len(r.maskedInBronze) == 0 {
		return payload, nil, nil
	}
	in := jsontext.NewDecoder(bytes.NewBuffer(payload), jsontext.AllowDuplicateNames(true))
	if _, err := in.ReadToken(); err != nil {
		return nil, nil, err
	}
	out := append(make([]byte, 0, len(payload)), '{')
	for in.PeekKind() != '}' {
		token, err := in.ReadToken()
		if err != nil {
			return nil, nil, err
		}
		field := token.String()
		value, err := in.ReadValue()
		if err != nil {
			return nil, nil, err
		}
		if covers(r.Drop, field) || covers(r.erasedColumns, field) {
			continue
		}
		if out, err = r.appendField(out, field, value); err != nil {
			return nil, nil, err
		}
		if r.isMasked(field) {
			masked = append(masked, cmp.Or(r.Rename[field], field))
		}
	}
	return append(out, '}'), masked, nil
}

func (r *rules) appendField(out []byte, field string, value jsontext.Value) (_ []byte, err error) {
	name, renamed := r.Rename[field]
	if !renamed {
		name = field
		for old, other := range r.Rename {
			if other == field {
				return nil, fmt.Errorf("kafka.rename gives %s the name %s, which another field has; rename or drop that one too", old, field)
			}
		}
	}
	if covers(r.Mask, field) && value.Kind() != 'n' {
		if value.Kind() == '"' {
			if value, err = jsontext.AppendUnquote(nil, value); err != nil {
				return nil, err
			}
		}
		value = jsontext.Value(`"` + record.Mask(r.maskKey, value) + `"`)
	}
	if len(out) > 1 {
		out = append(out, ',')
	}
	out, err = jsontext.AppendQuote(out, name)
	return append(append(out, ':'), value...), err
}
