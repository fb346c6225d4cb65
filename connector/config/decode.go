package config

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/go-viper/mapstructure/v2"
	"github.com/xhit/go-str2duration/v2"

	"nowlake/connector/support/suggest"
)

// Decode fills a struct by its koanf tags. It reports every value that does not
// fit, and every unknown key with the nearest known one.
func Decode(values map[string]any, into any) error {
	decoder, err := mapstructure.NewDecoder(&mapstructure.DecoderConfig{
		Result: into, TagName: "koanf", WeaklyTypedInput: true, DecodeHook: asPeopleTypeIt,
		MatchName: func(key, field string) bool { return key == field },
	})
	if err != nil {
		return err
	}
	var faults []error
	if err := decoder.Decode(values); err != nil {
		faults = append(faults, errors.Unwrap(err)) // the wrapper only adds a heading
	}
	return errors.Join(append(faults, unknownKeys("", values, reflect.TypeOf(into).Elem())...)...)
}

var secretKey = regexp.MustCompile(`password|secret$|api_?key|token|^user(name)?$|client_id`)

// unknownKeys walks the values itself, as the decoder lists none in a section that has another fault.
func unknownKeys(path string, value any, kind reflect.Type) (faults []error) {
	if items, ok := value.([]any); ok && kind.Kind() == reflect.Slice {
		for i, item := range items {
			faults = append(faults, unknownKeys(fmt.Sprintf("%s[%d].", strings.TrimSuffix(path, "."), i), item, kind.Elem())...)
		}
	}
	if kind.Kind() == reflect.Slice || kind.Kind() == reflect.Pointer {
		kind = kind.Elem()
	}
	section, ok := value.(map[string]any)
	if !ok || kind.Kind() != reflect.Struct {
		return faults
	}
	var known []string
	for field := range kind.Fields() {
		if name := field.Tag.Get("koanf"); name != "-" && name != "" {
			known = append(known, name)
			faults = append(faults, unknownKeys(path+name+".", section[name], field.Type)...)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(section)) {
		switch {
		case slices.Contains(known, key):
		case secretKey.MatchString(key):
			faults = append(faults, fmt.Errorf("%s%s: credentials never go in a file; set them in the environment or the secret scope", path, key))
		default:
			faults = append(faults, fmt.Errorf("%s%s is not a setting%s", path, key, suggest.Nearest(key, known)))
		}
	}
	return faults
}

// asPeopleTypeIt converts the spellings that YAML leaves as text.
func asPeopleTypeIt(_, to reflect.Type, value any) (any, error) {
	text, isText := value.(string)
	text = strings.TrimSpace(text)
	switch {
	case to == reflect.TypeFor[time.Duration]():
		duration, err := str2duration.ParseDuration(strings.ReplaceAll(text, " ", ""))
		if err != nil {
			return nil, fmt.Errorf("is %v, but needs a number and a unit, such as 30s, 15m, 6h or 7d", value)
		}
		return duration, nil
	case to == reflect.TypeFor[[]Table]():
		return tableEntries(value), nil
	case !isText:
		return value, nil
	case to == reflect.TypeFor[time.Time]():
		return parseTime(text)
	case to == reflect.TypeFor[[]string]():
		return SplitList(text), nil
	case to.Kind() == reflect.Bool:
		if truth, ok := map[string]bool{"yes": true, "on": true, "no": false, "off": false}[strings.ToLower(text)]; ok {
			return truth, nil
		}
	}
	return text, nil
}

func parseTime(text string) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04", time.DateOnly, "2006/01/02", "2 Jan 2006"} {
		if moment, err := time.Parse(layout, text); err == nil {
			return moment, nil
		}
	}
	return time.Time{}, fmt.Errorf("is %q, but needs the form 2026-07-01 or 2026-07-01 12:00:00", text)
}

// SplitList splits a list that was written as one string.
func SplitList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) })
}
