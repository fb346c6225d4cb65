package lake

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/zeebo/xxh3"

	"nowlake/connector/record"
	statements "nowlake/sql"
)

// kinds maps the dictionary's types to the casts of sql/silver/cast.sql. Any other type is text.
var kinds = map[string]string{
	"boolean": "boolean",

	"integer": "integer", "longint": "integer", "long": "integer", "int": "integer", "auto_increment": "integer", "order_index": "integer",

	"decimal": "decimal", "currency": "decimal", "price": "decimal", "percent_complete": "decimal",
	"float": "float", "double": "float",

	"glide_date": "date", "date": "date",
	"glide_date_time": "timestamp", "due_date": "timestamp", "datetime": "timestamp", "calendar_date_time": "timestamp",
	"glide_time": "time", "glide_utc_time": "time",
	"glide_duration": "duration", "timer": "duration",

	"glide_list": "list",
}

var sqlTypes = map[string]string{
	"boolean": "BOOLEAN", "integer": "BIGINT", "decimal": "DECIMAL(38,10)", "float": "DOUBLE",
	"date": "DATE", "timestamp": "TIMESTAMP", "duration": "BIGINT", "list": "ARRAY<STRING>",
}

// SQLType is the type that a column has in Silver.
func SQLType(column record.Column) string { return typedColumn{Kind: kindOf(column)}.Type() }

// kindOf knows the two system stamps even where the dictionary is unreadable.
func kindOf(column record.Column) string {
	if column.Name == record.UpdatedColumn || column.Name == record.CreatedColumn {
		return "timestamp"
	}
	return kinds[column.Type]
}

// typedColumn is a column as the statements in sql/silver see it.
type typedColumn struct {
	Name, Label, Kind, Zone string
	// Renamed is what it is called in the result, if not Name.
	Renamed string
	// Text, Cast and Value are what it is called as served, once cast, and once checked.
	Text, Cast, Value string
}

// CastTo is the type that the text is first cast to, if any.
func (c typedColumn) CastTo() string {
	switch c.Kind {
	case "time", "duration":
		return sqlTypes["timestamp"]
	case "boolean", "list":
		return ""
	}
	return sqlTypes[c.Kind]
}

// Type is its type in Silver.
func (c typedColumn) Type() string { return cmp.Or(sqlTypes[c.Kind], "STRING") }

// Checked reports whether a value can fail to fit.
func (c typedColumn) Checked() bool { return c.Kind != "" && c.Kind != "list" }

// carried is a column of the envelope that a statement needs beside the fields.
type carried struct{ Name, As string }

// typedTable is the data of the statements in sql/silver.
type typedTable struct {
	*Table
	Columns []typedColumn
	// From is the statement that selects the versions, and Since the batch that it starts after.
	From    string
	Since   int64
	Carried []carried
}

func (t *Table) typed(columns []record.Column) typedTable {
	table := typedTable{Table: t, From: "silver/live", Since: -1}
	for i, column := range columns {
		if column.Name != record.KeyColumn {
			table.Columns = append(table.Columns, typedColumn{
				Name: column.Name, Label: strings.ReplaceAll(column.Label, "\x00", ""), Kind: kindOf(column), Zone: t.lake.Zone,
				Text: fmt.Sprint("text", i), Cast: fmt.Sprint("cast", i), Value: fmt.Sprint("value", i),
			})
		}
	}
	return table
}

// Fields is the schema that from_json reads a payload with.
func (t typedTable) Fields() string {
	fields := []string{statements.Name(record.KeyColumn) + " STRING"}
	for _, column := range t.Columns {
		fields = append(fields, statements.Name(column.Name)+" STRING")
	}
	return strings.Join(fields, ", ")
}

// fingerprint changes when the same Bronze would give other values.
func (t typedTable) fingerprint() string {
	parts := []string{t.lake.casts, t.lake.Zone}
	for _, column := range t.Columns {
		parts = append(parts, column.Name, column.Kind, column.CastTo(), column.Type())
	}
	return digest(parts)
}

// fingerprintOfFormat1 spares an upgrade the rebuild, for as long as the casts are those of format 1.
func (t typedTable) fingerprintOfFormat1() string {
	if t.lake.casts != "5e1df0e35c5183e5" {
		return t.fingerprint()
	}
	return digest(t.Columns)
}

func (t typedTable) labels() string {
	var parts []string
	for _, column := range t.Columns {
		parts = append(parts, column.Name, column.Label)
	}
	return digest(parts)
}

func digest(value any) string { return fmt.Sprintf("%016x", xxh3.Hash(fmt.Append(nil, value))) }

// Stamp is the envelope's marker, as a column to cast.
func (t typedTable) Stamp() typedColumn {
	return typedColumn{Text: "_hwm_value", Cast: "moment", Kind: "timestamp", Zone: t.lake.Zone}
}
