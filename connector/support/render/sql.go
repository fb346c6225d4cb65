package render

import (
	"database/sql"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/shopspring/decimal"
)

// Result prints a statement's rows, the same whichever engine they come from.
func Result(w io.Writer, format string, result *sql.Rows) error {
	columns, err := result.ColumnTypes()
	if err != nil {
		return err
	}
	names := make([]string, len(columns))
	values, targets := make([]any, len(columns)), make([]any, len(columns))
	for i, column := range columns {
		names[i], targets[i] = column.Name(), &values[i]
	}
	if len(columns) == 0 && format != JSON {
		return nil
	}
	rows := NewRows(w, format, names...)
	for result.Next() {
		if err := result.Scan(targets...); err != nil {
			return err
		}
		for i, column := range columns {
			values[i] = plain(values[i], column.DatabaseTypeName())
		}
		if err := rows.Add(values...); err != nil {
			return err
		}
	}
	// Rows that broke off must not be closed like a whole result.
	if err := result.Err(); err != nil {
		return err
	}
	return rows.Close()
}

// plain turns a driver's own value into one that Rows takes.
func plain(value any, sqlType string) any {
	switch typed := value.(type) {
	case nil, bool:
		return value
	case time.Time:
		return moment(typed, sqlType)
	case []any:
		for i, item := range typed {
			typed[i] = plain(item, strings.TrimSuffix(sqlType, "[]"))
		}
		return typed
	case map[string]any:
		for key, item := range typed {
			typed[key] = plain(item, "")
		}
		return typed
	case []byte:
		if id, err := uuid.FromBytes(typed); err == nil && sqlType == "UUID" {
			return id.String()
		}
		return string(typed)
	case string:
		// Databricks sends these as text.
		var nested any
		if (sqlType == "ARRAY" || sqlType == "MAP" || sqlType == "STRUCT") && json.Unmarshal([]byte(typed), &nested) == nil {
			return nested
		}
		if !strings.HasPrefix(sqlType, "DECIMAL") {
			return typed
		}
	}
	if isNumber(value) {
		return value
	}
	if sqlType == "INTERVAL" {
		return interval(value)
	}
	text := fmt.Sprint(value)
	if number, err := decimal.NewFromString(text); err == nil {
		return Number(number.String())
	}
	return text
}

func moment(value time.Time, sqlType string) any {
	switch sqlType {
	case "DATE":
		return value.Format(time.DateOnly)
	case "TIME":
		return value.Format("15:04:05.999999")
	}
	return value
}

// interval writes DuckDB's, which is what subtracting two times gives, in ISO 8601.
func interval(value any) string {
	var parts struct {
		Months int   `json:"months"`
		Days   int   `json:"days"`
		Micros int64 `json:"micros"`
	}
	encoded, _ := json.Marshal(value) // its type is the driver's, which only cgo can import
	if json.Unmarshal(encoded, &parts) != nil {
		return fmt.Sprint(value)
	}
	return fmt.Sprintf("P%dM%dDT%sS", parts.Months, parts.Days, decimal.New(parts.Micros, -6))
}
