// Package csvfile reads CSV as people and spreadsheets save it, and says where a fault is.
package csvfile

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// headBytes is the part of a file in which its header must be.
	headBytes = 64 << 10
	// titleRows is how many rows may stand above the header.
	titleRows = 10
)

// ErrNoHeader means that no row near the top has a wanted column.
var ErrNoHeader = errors.New("no header")

// macLine matches a first line that ends in a carriage return alone, as in Excel's "CSV (Macintosh)".
var macLine = regexp.MustCompile(`^[^\r\n]*\r[^\r\n]`)

// Text drops a byte order mark, and reads UTF-16 if the mark says so. Lines that end in a carriage return get a line feed instead.
func Text(r io.Reader) *bufio.Reader {
	text := bufio.NewReaderSize(transform.NewReader(r, xunicode.BOMOverride(transform.Nop)), headBytes)
	if head, _ := text.Peek(headBytes); macLine.Match(head) { // any fault comes again on reading
		return bufio.NewReaderSize(macLines{text}, headBytes)
	}
	return text
}

type macLines struct{ io.Reader }

func (m macLines) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	for i, b := range p[:n] {
		if b == '\r' {
			p[i] = '\n'
		}
	}
	return n, err
}

// Reader gives the rows below a header.
type Reader struct {
	Header []string
	// Comma is the file's delimiter.
	Comma rune

	name string
	rows *csv.Reader
	// padded is set if the header has a space after a delimiter.
	padded bool
}

// Open finds the delimiter and the header: the first row that has one of the wanted columns. name is for errors.
func Open(name string, text *bufio.Reader, wanted []string) (*Reader, error) {
	head, _ := text.Peek(headBytes) // a short file is all there is; any other fault comes again below
	comma, above, padded := findHeader(string(head), wanted)
	if comma == 0 {
		return nil, ErrNoHeader
	}
	r := &Reader{Comma: comma, name: name, rows: newRows(text, comma), padded: padded}
	r.rows.LazyQuotes = true // a title is free text
	for range above + 1 {
		var err error
		if r.Header, err = r.read(); err != nil {
			return nil, err
		}
	}
	r.rows.LazyQuotes = false
	return r, nil
}

func findHeader(head string, wanted []string) (comma rune, above int, padded bool) {
	most := 0
	for _, candidate := range ",;\t|" {
		rows := newRows(strings.NewReader(head), candidate)
		rows.LazyQuotes, rows.TrimLeadingSpace = true, false
		for i := range titleRows + 1 {
			row, _ := rows.Read() // a row that cannot be read is no header
			if column(row, wanted) < 0 {
				continue
			}
			if len(row) > most {
				comma, above, most = candidate, i, len(row)
				padded = slices.ContainsFunc(row, func(cell string) bool { return strings.HasPrefix(cell, " ") })
			}
			if len(row) > 1 {
				break // with one cell, it may be a title such as "Repositories"
			}
		}
	}
	return comma, above, padded
}

// KeepBlanks makes the spaces at the start of a cell part of it, unless the header is padded with them too.
func (r *Reader) KeepBlanks() { r.rows.TrimLeadingSpace = r.rows.TrimLeadingSpace && r.padded }

func newRows(text io.Reader, comma rune) *csv.Reader {
	rows := csv.NewReader(text)
	rows.Comma, rows.FieldsPerRecord, rows.TrimLeadingSpace = comma, -1, comma != '\t'
	return rows
}

// Column finds the first of some columns that the header has, or returns -1.
func (r *Reader) Column(names ...string) int { return column(r.Header, names) }

func column(header, names []string) int {
	for _, name := range names {
		if i := slices.IndexFunc(header, func(cell string) bool { return Key(cell) == Key(name) }); i >= 0 {
			return i
		}
	}
	return -1
}

// Key is a column's name less case and punctuation, so that "Full Name" is full_name.
func Key(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// Next returns the next row that is not empty, as wide as the header, or io.EOF.
func (r *Reader) Next() ([]string, error) {
	filled := func(cell string) bool { return Trim(cell) != "" }
	for {
		row, err := r.read()
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(row, filled) || slices.Equal(row, r.Header) { // files that were joined repeat their header
			continue
		}
		width := len(r.Header)
		if len(row) <= width {
			return append(row, make([]string, width-len(row))...), nil
		}
		if extra := slices.IndexFunc(row[width:], filled); extra >= 0 {
			return nil, r.Fault(width+extra, "the header has only %d columns; put quotes around a value that holds %q", width, r.Comma)
		}
		return row[:width], nil
	}
}

func (r *Reader) read() ([]string, error) {
	row, err := r.rows.Read()
	if bad, ok := errors.AsType[*csv.ParseError](err); ok {
		return nil, fmt.Errorf(`%s, line %d, column %d: a quote is misplaced or not closed; put quotes around the whole value, and write "" for one inside it`,
			r.name, bad.StartLine, len(row)+1)
	}
	if i := slices.IndexFunc(row, func(cell string) bool { return !utf8.ValidString(cell) }); i >= 0 {
		return nil, r.Fault(i, `the text is not UTF-8; save the file as "CSV UTF-8"`)
	}
	return row, err
}

// Line is where the last row began.
func (r *Reader) Line() int {
	line, _ := r.rows.FieldPos(0)
	return line
}

// Fault is an error in a column of the last row.
func (r *Reader) Fault(column int, format string, args ...any) error {
	where := fmt.Sprintf("%s, line %d, column %d", r.name, r.Line(), column+1)
	if column < len(r.Header) {
		where += " (" + Trim(r.Header[column]) + ")"
	}
	return fmt.Errorf("%s: %s", where, fmt.Sprintf(format, args...))
}

// Trim drops the blanks, seen or unseen, that get pasted around a value.
func Trim(cell string) string {
	return strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
}
