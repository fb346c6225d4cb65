package simulator

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"
)

// Row is a record's raw values by column name.
type Row = map[string]string

// LoneSurrogate, anywhere in a value, is served as the escape \ud800, which
// Java strings can hold and UTF-8 cannot.
const LoneSurrogate = "\xed\xa0\x80"

// A row is kept as the JSON members that a full read serves, in the order of
// its class's columns, so that serving it is one copy. A class's columns begin
// with its parent's, so the row as an ancestor shows it is a prefix.
type row struct {
	class   *table
	id      string
	key     string // id, collated
	updated int64  // sys_updated_on's digits, which scans compare without touching json
	json    string
	ends    []uint32 // where each column's member ends in json
}

// member is `"name":"value"`.
func (r *row) member(c *column) string {
	if c.index == 0 {
		return r.json[:r.ends[0]]
	}
	return r.json[r.ends[c.index-1]+1 : r.ends[c.index]]
}

func (r *row) quoted(c *column) string { return r.member(c)[len(c.jsonKey):] }

func (r *row) get(c *column) string { return unquote(r.quoted(c)) }

func (r *row) values() Row {
	values := make(Row, len(r.class.columns))
	for _, c := range r.class.columns {
		values[c.Name] = r.get(c)
	}
	return values
}

// encode builds a row from those of the values that its class has columns for.
func (s *Instance) encode(class *table, values Row) *row {
	id := strings.Clone(values["sys_id"])
	r := &row{class: class, id: id, key: s.collate(id), ends: make([]uint32, len(class.columns))}
	r.updated = stampDigits(values["sys_updated_on"])
	b := make([]byte, 0, 1024)
	for i, c := range class.columns {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendQuoted(append(b, c.jsonKey...), c.stored(values[c.Name]))
		r.ends[i] = uint32(len(b))
	}
	r.json = string(b)
	return r
}

// stampDigits turns a date-time into a number with the same order, and
// anything else into zero.
func stampDigits(stamp string) (n int64) {
	if len(stamp) != len(time.DateTime) {
		return 0
	}
	for i := range len(stamp) {
		switch c, separator := stamp[i], time.DateTime[i]; {
		case isDigit(c) && isDigit(separator):
			n = n*10 + int64(c-'0')
		case c != separator:
			return 0
		}
	}
	return n
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// appendQuoted and unquote stand in for a JSON library, which would replace or
// refuse the lone surrogate.
func appendQuoted(b []byte, value string) []byte {
	b = append(b, '"')
	for i := 0; i < len(value); i++ {
		switch c := value[i]; {
		case c == '"' || c == '\\':
			b = append(b, '\\', c)
		case c == '\n':
			b = append(b, `\n`...)
		case c < ' ':
			b = fmt.Appendf(b, `\u%04x`, c)
		case c == LoneSurrogate[0] && strings.HasPrefix(value[i:], LoneSurrogate):
			b = append(b, `\ud800`...)
			i += len(LoneSurrogate) - 1
		default:
			b = append(b, c)
		}
	}
	return append(b, '"')
}

func unquote(quoted string) string {
	text := quoted[1 : len(quoted)-1]
	if strings.IndexByte(text, '\\') < 0 {
		return text
	}
	b := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] != '\\' {
			b = append(b, text[i])
			continue
		}
		switch i++; text[i] {
		case 'n':
			b = append(b, '\n')
		case 'u':
			code, _ := strconv.ParseInt(text[i+1:i+5], 16, 32)
			if utf16.IsSurrogate(rune(code)) {
				b = append(b, LoneSurrogate...)
			} else {
				b = utf8.AppendRune(b, rune(code))
			}
			i += 4
		default:
			b = append(b, text[i])
		}
	}
	return string(b)
}
