package record

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// ErrNotARow is returned for JSON that is not an object.
var ErrNotARow = errors.New("a row is not a JSON object")

// Parser reads rows out of one JSON text, without copying them.
type Parser struct {
	*jsontext.Decoder
	text    []byte
	builder *Builder
	fields  []Field
}

// NewParser starts at the beginning of text. Use its Decoder to get to each row.
func NewParser(text []byte, builder *Builder) *Parser {
	// Checking for duplicate names would cost five times the rest, and bad Unicode is dealt with by value.
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return &Parser{Decoder: decoder, text: text, builder: builder}
}

// Row reads the next value as a row.
func (p *Parser) Row() (Row, error) {
	open, err := p.ReadToken()
	if err != nil {
		return Row{}, err
	}
	if open.Kind() != '{' {
		return Row{}, ErrNotARow
	}
	start := p.InputOffset() - 1
	flat := true
	p.fields = p.fields[:0]
	for p.PeekKind() != '}' {
		var field Field
		if field.Name, err = p.value(); err != nil {
			return Row{}, err
		}
		if field.Value, err = p.value(); err != nil {
			return Row{}, err
		}
		if field.Value[0] == '{' {
			flat = false
			field.Value, field.Label = unwrap(field.Value)
		}
		p.fields = append(p.fields, field)
	}
	if _, err := p.ReadToken(); err != nil {
		return Row{}, err
	}
	served := p.text[start:p.InputOffset():p.InputOffset()]
	return p.builder.Build(served, p.fields, flat && validUnicode(served))
}

// value reads the next value as a slice of the text; the decoder's own slice would not outlive the next read.
func (p *Parser) value() ([]byte, error) {
	value, err := p.ReadValue()
	end := int(p.InputOffset())
	return p.text[end-len(value) : end], err
}

// unwrap takes the value and the display value out of a field served as an object.
// Any other object is a value as it stands.
func unwrap(object []byte) (value, label []byte) {
	value = object
	members := NewParser(object, nil)
	_, _ = members.ReadToken() // the object has been read once, so nothing here can fail
	for members.PeekKind() == '"' {
		name, _ := members.value()
		member, _ := members.value()
		switch string(name) {
		case `"value"`:
			value = member
		case `"display_value"`:
			label = member
		}
	}
	return value, label
}

func validUnicode(text []byte) bool {
	if bytes.Contains(text, []byte(`\ud`)) || bytes.Contains(text, []byte(`\uD`)) {
		return jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true))
	}
	return utf8.Valid(text)
}

// Values decodes a payload into the text of each column.
func Values(payload []byte) (map[string]string, error) {
	parser := NewParser(payload, NewBuilder(Shape{}))
	if _, err := parser.Row(); err != nil {
		return nil, err
	}
	return parser.builder.values(parser.fields), nil
}

// DifferingColumns lists the columns in which two payloads differ. One that is absent equals one that is empty.
func DifferingColumns(one, other []byte) ([]string, error) {
	old, errOld := Values(one)
	now, errNow := Values(other)
	columns := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(now))
	slices.Sort(columns)
	return slices.DeleteFunc(slices.Compact(columns), func(column string) bool { return old[column] == now[column] }), errors.Join(errOld, errNow)
}
