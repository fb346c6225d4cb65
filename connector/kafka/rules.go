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

	"github.com/go-json-experiment/json/jsontext"

	"github.com/zeebo/xxh3"

	"nowlake/connector/config"
	"nowlake/connector/record"
	"nowlake/connector/schema/policy"
	"nowlake/connector/support/suggest"
)

// rules say what happens to a row on its way to the topic: the lake's policy, and then the topic's own settings.
type rules struct {
	config.Topic
	policy  *policy.Policy
	maskKey []byte
	// stored is nil if the policy keeps nothing out of this table. Bronze obeys it already, but for what an earlier release left.
	stored                       *record.Builder
	erasedRecords, erasedColumns []string
	hasMasks                     bool
	rewrites                     int
	// treatments remembers what the topic does with each field, and whether Bronze has it masked.
	treatments map[string]treatment
}

type treatment struct{ drop, mask, isMasked bool }

func newRules(table config.Table, all *policy.Rules, bronze Bronze) *rules {
	p := all.For(table, bronze.Schema)
	r := &rules{
		Topic: table.Kafka, policy: p, maskKey: all.Key, erasedRecords: p.ErasedRecords(), erasedColumns: p.ErasedColumns(),
		rewrites: bronze.Rewrites, treatments: map[string]treatment{},
	}
	if restrictions := p.Restrictions(); len(restrictions) > 0 {
		r.stored = record.NewBuilder(p.Stored(nil, nil))
		r.hasMasks = slices.ContainsFunc(restrictions, func(r policy.Restriction) bool { return r.Treatment == policy.Mask })
	}
	return r
}

// fingerprint changes when the same row would be published otherwise.
func (r *rules) fingerprint() string {
	key := ""
	if len(r.Mask) > 0 {
		key = record.Mask(r.maskKey, []byte("fingerprint"))
	}
	parts := []any{r.Drop, r.Mask, r.Rename, r.erasedColumns, key}
	if r.rewrites > 0 {
		parts = append(parts, strconv.Itoa(r.rewrites))
	}
	return fmt.Sprintf("%016x", xxh3.HashString(fmt.Sprintf("%q", parts)))
}

// check refuses a name that is no column's: a misspelt one would leak the column that was meant.
func (r *rules) check(columns []record.Column) error {
	if len(columns) == 0 {
		return nil
	}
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

func (r *rules) treat(field string) treatment {
	t, known := r.treatments[field]
	if !known {
		t = treatment{drop: r.policy.Covers(r.Drop, field), mask: r.policy.Covers(r.Mask, field)}
		t.isMasked = t.mask || r.policy.Of(field) == policy.Mask
		r.treatments[field] = t
	}
	return t
}

// apply rewrites a payload, and lists the masked fields of the result. Values that it keeps stay byte for byte as they were served.
func (r *rules) apply(payload []byte) (_ []byte, masked []string, _ error) {
	if r.stored != nil {
		row, err := record.NewParser(payload, r.stored).Row()
		if err != nil {
			return nil, nil, err
		}
		payload = row.Payload
	}
	if len(r.Drop)+len(r.Mask)+len(r.Rename) == 0 && !r.hasMasks {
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
		if r.treat(field).drop {
			continue
		}
		if out, err = r.appendField(out, field, value); err != nil {
			return nil, nil, err
		}
		if r.treat(field).isMasked {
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
	if r.treat(field).mask && value.Kind() != 'n' {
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
