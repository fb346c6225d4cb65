package render

import (
	"io"

	"github.com/parquet-go/parquet-go"
)

// rowGroupBytes bounds what is held in memory.
const rowGroupBytes = 32 << 20

// parquetRows writes every column as optional text.
type parquetRows struct {
	out   *parquet.GenericWriter[any]
	row   [1]parquet.Row
	bytes int
}

func newParquetRows(w io.Writer, columns []string) *parquetRows {
	schema := orderedGroup{Group: parquet.Group{}}
	for _, name := range distinct(columns) {
		column := parquet.Optional(parquet.String())
		schema.Group[name] = column
		schema.fields = append(schema.fields, parquet.Group{name: column}.Fields()...)
	}
	// Plain values in pages of the first version are what every reader knows.
	return &parquetRows{out: parquet.NewGenericWriter[any](w, parquet.NewSchema("row", schema), parquet.Compression(&parquet.Snappy),
		parquet.DataPageVersion(1), parquet.DefaultEncoding(&parquet.Plain), parquet.PageBufferSize(64<<10))}
}

// orderedGroup keeps the columns' order, where a Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func (p *parquetRows) Add(values ...any) error {
	row := p.row[0][:0]
	for i, value := range values {
		cell := parquet.NullValue().Level(0, 0, i)
		if value != nil {
			text := Text(value)
			cell, p.bytes = parquet.ByteArrayValue([]byte(text)).Level(0, 1, i), p.bytes+len(text)
		}
		row = append(row, cell)
	}
	p.row[0], p.bytes = row, p.bytes+len(values)
	if _, err := p.out.WriteRows(p.row[:]); err != nil || p.bytes < rowGroupBytes {
		return err
	}
	p.bytes = 0
	return p.out.Flush()
}

func (p *parquetRows) Close() error { return p.out.Close() }
