// Package render prints rows as a table, JSON, CSV or Parquet, so that text stays text
// in a terminal and in a spreadsheet.
package render

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
)

// The formats.
const (
	Table = "table"
	// JSON is one array of objects, and JSONLines one object a line.
	JSON      = "json"
	JSONLines = "jsonl"
	CSV       = "csv"
	Parquet   = "parquet"
)

const bufferBytes = 64 << 10

// Rows takes rows one at a time. None holds more than a block of them.
type Rows interface {
	// Add takes a value for each column: nil, a string, a bool, a number, a Number, a time.Time, or a slice or map of those.
	Add(values ...any) error
	Close() error
}

// NewRows starts printing in one of the formats.
func NewRows(w io.Writer, format string, columns ...string) Rows {
	switch format {
	case JSON, JSONLines:
		return &jsonRows{out: bufio.NewWriterSize(w, bufferBytes), keys: jsonKeys(columns), array: format == JSON}
	case CSV:
		rows := csvRows{csv.NewWriter(bufio.NewWriterSize(w, bufferBytes))}
		_ = rows.Add(anys(columns)...) // the writer keeps its error for Close
		return rows
	case Parquet:
		return newParquetRows(w, columns)
	}
	return &tableRows{out: w, columns: columns, numeric: make([]bool, len(columns))}
}

func anys(texts []string) []any {
	values := make([]any, len(texts))
	for i, text := range texts {
		values[i] = text
	}
	return values
}

// blockCells is the most cells that are aligned together. A longer table goes on under its heading again.
const blockCells = 100_000

type tableRows struct {
	out     io.Writer
	columns []string
	rows    []table.Row
	numeric []bool
}

func (t *tableRows) Add(values ...any) error {
	if len(t.rows)*len(t.columns) >= blockCells {
		if err := t.Close(); err != nil {
			return err
		}
		fmt.Fprintln(t.out)
		t.rows = t.rows[:0]
	}
	row := make(table.Row, len(values))
	for i, value := range values {
		row[i], t.numeric[i] = Line(Text(value)), t.numeric[i] || isNumber(value)
	}
	t.rows = append(t.rows, row)
	return nil
}

func (t *tableRows) Close() error {
	writer := table.NewWriter()
	style := table.StyleLight
	style.Options, style.Format.Header = table.Options{SeparateHeader: true, SeparateColumns: true}, text.FormatDefault
	style.Box.PaddingLeft, style.Box.PaddingRight, style.Box.MiddleVertical, style.Box.MiddleSeparator = "", "", "  ", "  "
	writer.SetStyle(style)
	writer.SuppressTrailingSpaces()
	var header table.Row
	var configs []table.ColumnConfig
	for i, column := range t.columns {
		if header = append(header, Line(column)); t.numeric[i] {
			configs = append(configs, table.ColumnConfig{Number: i + 1, Align: text.AlignRight, AlignHeader: text.AlignRight})
		}
	}
	writer.SetColumnConfigs(configs)
	writer.AppendHeader(header)
	writer.AppendRows(t.rows)
	_, err := fmt.Fprintln(t.out, writer.Render())
	return err
}

type csvRows struct{ out *csv.Writer }

func (c csvRows) Add(values ...any) error {
	cells := make([]string, len(values))
	for i, value := range values {
		cells[i] = Cell(value)
	}
	return c.out.Write(cells)
}

// Cell is a value as a CSV file holds it.
func Cell(value any) string {
	cell := Lines(Text(value))
	// A spreadsheet would run the cell as a formula; the apostrophe is its own mark for text.
	if start := strings.TrimLeft(cell, " \n"); start != "" && strings.ContainsAny(start[:1], "=+-@\t") && !isNumber(value) && !plainNumber.MatchString(cell) {
		return "'" + cell
	}
	return cell
}

func (c csvRows) Close() error {
	c.out.Flush()
	return c.out.Error()
}

type jsonRows struct {
	out   *bufio.Writer
	keys  [][]byte
	array bool
	count int
	line  []byte
}

// distinct numbers a name that comes again, as most readers would keep only one of two alike.
func distinct(columns []string) (names []string) {
	for i, name := range columns {
		for slices.Contains(names, name) {
			name = fmt.Sprintf("%s_%d", name, i+1)
		}
		names = append(names, name)
	}
	return names
}

func jsonKeys(columns []string) [][]byte {
	keys := make([][]byte, len(columns))
	for i, name := range distinct(columns) {
		keys[i], _ = marshal(name) // a string cannot fail
	}
	return keys
}

func (j *jsonRows) Add(values ...any) (err error) {
	before, after := "{", "}\n"
	if j.array {
		if before, after = ",\n{", "}"; j.count == 0 {
			before = "[\n{"
		}
	}
	j.line = append(j.line[:0], before...)
	for i, value := range values {
		if i > 0 {
			j.line = append(j.line, ',')
		}
		if j.line, err = appendJSON(append(append(j.line, j.keys[i]...), ':'), value); err != nil {
			return fmt.Errorf("column %s: %w", j.keys[i], err)
		}
	}
	j.count++
	j.line = append(j.line, after...)
	_, err = j.out.Write(j.line)
	return err
}

func (j *jsonRows) Close() error {
	switch {
	case j.array && j.count == 0:
		_, _ = j.out.WriteString("[]\n") // Flush returns the error
	case j.array:
		_, _ = j.out.WriteString("\n]\n")
	}
	return j.out.Flush()
}
