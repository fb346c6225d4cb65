package record

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/zeebo/xxh3"
)

const (
	// MaxValueBytes is the largest value that both engines read back whole.
	MaxValueBytes = 16 << 20
	// LabelSuffix names the column that holds another's display value.
	LabelSuffix = "_display"
	// ServedSuffix names the payload key that keeps, as JSON text, a value that is not valid Unicode.
	ServedSuffix = ":served"
)

// Field is one member of a served row. All three parts are JSON text, quotes included.
type Field struct {
	Name  []byte
	Value []byte
	// Label is set if the instance sent an object of value and display value.
	Label []byte
}

// Rule is what to do with a column.
type Rule struct {
	Drop bool
	Mask bool
	// KeepMasks leaves a value that has the form of a mask already.
	KeepMasks bool
	// Label always keeps the display value. LabelIfOther keeps it where it says
	// more than the value, for a column whose type is unknown.
	Label, LabelIfOther bool
}

// Shape says how served rows become stored rows. The zero Shape keeps everything.
type Shape struct {
	Marker  string
	Rule    func(column string) Rule
	MaskKey []byte
	// Hide, if set, names the fields to leave out of one row, given all its values.
	Hide func(row map[string]string) []string
}

// Builder turns the rows of one page into stored rows, and notes their columns.
type Builder struct {
	shape   Shape
	columns map[string]*column
	// order is the last row's columns. Rows of a page mostly agree, which saves a look-up per value.
	order []*column
	text  []byte
}

type column struct {
	Rule
	name, quoted   string
	seed           uint64
	served, valued bool
	bookkeeping    bool
}

// NewBuilder starts a page.
func NewBuilder(shape Shape) *Builder {
	return &Builder{shape: shape, columns: map[string]*column{}}
}

// Columns reports the columns of the rows built so far, and whether each had a value.
func (b *Builder) Columns() map[string]bool {
	valued := make(map[string]bool, len(b.columns))
	for name, c := range b.columns {
		if c.served {
			valued[name] = c.valued
		}
	}
	return valued
}

// draft is a row in the making.
type draft struct {
	Row
	high, low uint64
	rewrite   bool
	hidden    []string
}

// Build makes a row from its served text and that text's fields. The payload is
// the served text itself unless something in it has to change; wellFormed says
// that the text is flat, valid Unicode.
func (b *Builder) Build(served []byte, fields []Field, wellFormed bool) (Row, error) {
	row := draft{rewrite: !wellFormed}
	for i, field := range fields {
		if i == len(b.order) {
			b.order = append(b.order, nil)
		}
		c := b.order[i]
		if c == nil || c.quoted != string(field.Name) {
			c = b.column(string(b.unquote(field.Name)))
			b.order[i] = c
		}
		row.rewrite = row.rewrite || c.Drop || c.Mask
	}
	if b.shape.Hide != nil {
		row.hidden = b.shape.Hide(b.values(fields))
		row.rewrite = row.rewrite || len(row.hidden) > 0
	}
	var oversize *column
	for i, field := range fields {
		c := b.order[i]
		if c.Drop {
			continue
		}
		if !c.bookkeeping && slices.Contains(row.hidden, c.name) {
			c.served = true // other rows have it
			continue
		}
		if len(field.Value) > MaxValueBytes && !c.Mask {
			oversize = c
		}
		b.addField(&row, c, field)
	}
	if oversize != nil {
		return Row{}, fmt.Errorf("row %q: column %s holds more than the %d MiB that can be stored; exclude or mask the column",
			row.ID, oversize.name, MaxValueBytes>>20)
	}
	switch {
	case !row.rewrite:
		row.Payload = served
	case row.Payload == nil:
		row.Payload = []byte("{}")
	default:
		row.Payload[0] = '{'
		row.Payload = append(row.Payload, '}')
	}
	var sum [16]byte
	binary.BigEndian.PutUint64(sum[:], row.high)
	binary.BigEndian.PutUint64(sum[8:], row.low)
	row.Hash = hex.EncodeToString(sum[:])
	return row.Row, nil
}

func (b *Builder) addField(row *draft, c *column, field Field) {
	if c.Mask {
		b.add(row, c, b.masked(c, field.Value))
		return
	}
	value := field.Value
	if row.rewrite && !jsontext.Value(value).IsValid() {
		// Half a surrogate pair has no UTF-8 form, and DuckDB refuses a document that holds one.
		spelling, _ := jsontext.AppendQuote(nil, value)
		aside := b.column(c.name + ServedSuffix)
		b.add(row, aside, spelling)
		aside.served = false
		value = b.requote(value)
	}
	b.add(row, c, value)
	if field.Label != nil && (c.Label || c.LabelIfOther && saysMore(field)) {
		switch label := b.column(c.name + LabelSuffix); {
		case label.Drop || slices.Contains(row.hidden, label.name):
		case label.Mask:
			b.add(row, label, b.masked(label, field.Label))
		default:
			b.add(row, label, b.requote(field.Label))
		}
	}
}

// values decodes a row's fields.
func (b *Builder) values(fields []Field) map[string]string {
	values := make(map[string]string, len(fields))
	for i, field := range fields {
		values[b.order[i].name] = string(b.unquote(field.Value))
	}
	return values
}

func (b *Builder) masked(c *column, value []byte) []byte {
	if c.KeepMasks && IsMask(b.unquote(value)) {
		return value
	}
	return []byte(`"` + Mask(b.shape.MaskKey, b.unquote(value)) + `"`)
}

// add stores one value. The hash is a sum over the values that are not empty, so
// neither the order of keys nor a new empty column changes it.
func (b *Builder) add(row *draft, c *column, value []byte) {
	if row.rewrite {
		row.Payload = append(append(append(append(row.Payload, ','), c.quoted...), ':'), value...)
	}
	c.served = true
	text := b.unquote(value)
	if len(text) == 0 {
		return
	}
	c.valued = true
	hash := xxh3.Hash128Seed(text, c.seed)
	row.high += hash.Hi
	row.low += hash.Lo
	if !c.bookkeeping {
		return
	}
	switch c.name {
	case KeyColumn:
		row.ID = string(text)
	case ModCountColumn:
		row.ModCount = string(text)
	case CreatedColumn:
		row.Created = string(text)
	}
	if c.name == b.shape.Marker {
		row.Stamp = string(text)
	}
}

func (b *Builder) column(name string) *column {
	c := b.columns[name]
	if c == nil {
		quoted, _ := jsontext.AppendQuote(nil, name)
		c = &column{name: name, quoted: string(quoted), seed: xxh3.HashString(name)}
		c.bookkeeping = Bookkeeping(name) || name == b.shape.Marker
		if b.shape.Rule != nil && !c.bookkeeping {
			c.Rule = b.shape.Rule(name)
		}
		b.columns[name] = c
	}
	return c
}

// unquote gives a JSON value's text, valid until the next call. Null is empty.
func (b *Builder) unquote(value []byte) []byte {
	switch {
	case value[0] == 'n':
		return nil
	case value[0] != '"':
		return value
	case bytes.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1]
	}
	b.text, _ = jsontext.AppendUnquote(b.text[:0], value) // the only error is bad Unicode, which becomes U+FFFD
	return b.text
}

func (b *Builder) requote(value []byte) []byte {
	quoted, _ := jsontext.AppendQuote(nil, b.unquote(value))
	return quoted
}

var quotedDate = regexp.MustCompile(`^"[0-9]{4}-[0-9]{2}-[0-9]{2}`)

// saysMore is false for a date, whose display value is only the reader's zone and format.
func saysMore(field Field) bool {
	return !bytes.Equal(field.Value, field.Label) && !quotedDate.Match(field.Value)
}

// Bookkeeping reports whether a column is always stored as it is, since the copy is kept exact by it.
func Bookkeeping(column string) bool {
	return column == KeyColumn || column == UpdatedColumn || column == CreatedColumn || column == ModCountColumn
}

// MaskLength is the number of hex digits in a mask.
const MaskLength = 2 * sha256.Size

// IsMask reports whether a value has the form of a mask. A real value may have it too.
func IsMask(value []byte) bool {
	return len(value) == MaskLength && !bytes.ContainsFunc(value, func(r rune) bool { return (r < '0' || r > '9') && (r < 'a' || r > 'f') })
}

// Mask hides a value behind a keyed hash. Equal values still join, and empty stays empty.
func Mask(key, value []byte) string {
	if len(value) == 0 {
		return ""
	}
	mac := hmac.New(sha256.New, key)
	mac.Write(value)
	return hex.EncodeToString(mac.Sum(nil))
}
