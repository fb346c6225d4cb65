package render

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Number is a number in decimal notation, which may have more digits than a float.
type Number string

// MarshalJSON writes it without quotes.
func (n Number) MarshalJSON() ([]byte, error) { return []byte(n), nil }

var plainNumber = regexp.MustCompile(`^-?[0-9]+(\.[0-9]+)?$`)

func isNumber(value any) bool {
	_, decimal := value.(Number)
	kind := reflect.ValueOf(value).Kind()
	return decimal || kind >= reflect.Int && kind <= reflect.Float64
}

// Text writes a value for a cell. NULL is empty.
func Text(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	case time.Time:
		return value.UTC().Format(time.RFC3339Nano)
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	if kind := reflect.ValueOf(value).Kind(); kind == reflect.Slice || kind == reflect.Map {
		if encoded, err := marshal(value); err == nil {
			return string(encoded)
		}
	}
	return fmt.Sprint(value)
}

// Line spells out every control character, so that text can neither break a row nor command a terminal.
func Line(text string) string { return spellOut(text, "") }

// Lines is Line for text that may keep its line breaks and tabs.
func Lines(text string) string { return spellOut(strings.ReplaceAll(text, "\r\n", "\n"), "\n\t") }

func spellOut(text, keep string) string {
	if isPrintableASCII(text) {
		return text
	}
	var clean strings.Builder
	for _, r := range text {
		if isControl(r) && !strings.ContainsRune(keep, r) {
			clean.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			clean.WriteRune(r)
		}
	}
	return clean.String()
}

// isPrintableASCII spares most text a closer look.
func isPrintableASCII(text string) bool {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return false
		}
	}
	return true
}

// isControl includes the marks that make text read backwards.
func isControl(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r)
}

var jsonOptions = json.JoinOptions(
	json.Deterministic(true), jsontext.AllowInvalidUTF8(true),
	json.WithMarshalers(json.JoinMarshalers(
		json.MarshalFunc(func(moment time.Time) ([]byte, error) { return json.Marshal(moment.UTC()) }),
		json.MarshalFunc(func(number float64) ([]byte, error) {
			if math.IsNaN(number) || math.IsInf(number, 0) {
				return json.Marshal(fmt.Sprint(number)) // JSON has no such numbers
			}
			return json.Marshal(number)
		}),
	)))

// marshal also escapes the control characters that JSON would let through.
func marshal(value any, options ...json.Options) ([]byte, error) {
	encoded, err := json.Marshal(value, append(options, jsonOptions)...)
	unescaped := func(r rune) bool { return r >= unicode.MaxASCII && isControl(r) }
	if !bytes.ContainsFunc(encoded, unescaped) {
		return encoded, err
	}
	var escaped []byte
	for _, r := range string(encoded) {
		if unescaped(r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = append(escaped, string(r)...)
		}
	}
	return escaped, err
}

// appendJSON is marshal with a short way for the usual values.
func appendJSON(line []byte, value any) ([]byte, error) {
	if text, ok := value.(string); ok && isPrintableASCII(text) {
		return jsontext.AppendQuote(line, text)
	}
	if value == nil {
		return append(line, "null"...), nil
	}
	encoded, err := marshal(value)
	return append(line, encoded...), err
}

// Document prints one value as indented JSON.
func Document(w io.Writer, value any) error {
	encoded, err := marshal(value, jsontext.WithIndent("  "))
	if err == nil {
		_, err = fmt.Fprintf(w, "%s\n", encoded)
	}
	return err
}
