package live

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"nowlake/connector/record"
)

// row holds the wanted values of one payload at a time. Decoding into a map for each would take most of a query's time.
type row struct {
	// slots are by column. order is the last payload's columns, which the next mostly repeats.
	slots   map[string]*slot
	order   []*slot
	number  int
	decoder jsontext.Decoder
}

type slot struct {
	quotedName, text string
	// number is that of the last payload that had the column.
	number int
}

func (r *row) slot(column string) *slot {
	if r.slots[column] == nil {
		r.slots[column] = &slot{quotedName: `"` + column + `"`}
	}
	return r.slots[column]
}

// bind gives a field the places of its value and its label.
func (r *row) bind(f *field) {
	if f.value = r.slot(f.Name); f.label {
		f.labelled = r.slot(f.Name + record.LabelSuffix)
	}
}

// text finds a field. A value that has no label stands for itself.
func (r *row) text(f *field) string {
	switch {
	case f.label && f.labelled.number == r.number:
		return f.labelled.text
	case f.value.number == r.number:
		return f.value.text
	}
	return ""
}

// decode reads a payload, which is one flat object.
func (r *row) decode(payload []byte) error {
	whole := string(payload)
	next := func() (string, error) {
		value, err := r.decoder.ReadValue()
		end := int(r.decoder.InputOffset())
		return whole[end-len(value) : end], err
	}
	r.number++
	r.decoder.Reset(bytes.NewBuffer(payload), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	_, err := r.decoder.ReadToken()
	for i := 0; err == nil && r.decoder.PeekKind() == '"'; i++ {
		var name, value string
		if name, err = next(); err != nil {
			break
		}
		if i == len(r.order) {
			r.order = append(r.order, nil)
		}
		if r.order[i] == nil || r.order[i].quotedName != name {
			r.order[i] = r.slot(unquote(name))
		}
		if value, err = next(); err == nil {
			r.order[i].text, r.order[i].number = unquote(value), r.number
		}
	}
	return err
}

func unquote(value string) string {
	switch {
	case value == "null":
		return ""
	case value[0] != '"':
		return value
	case !strings.Contains(value, `\`):
		return value[1 : len(value)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, []byte(value)) // the only error is bad Unicode, which becomes U+FFFD
	return string(text)
}
