package push

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"nowlake/connector/record"
	"nowlake/connector/schema"
	"nowlake/connector/servicenow"
	"nowlake/connector/support/suggest"
)

// write is what a message asks for.
type write struct {
	id     string
	values map[string]string
	remove bool
	// masked are the fields that were taken out of values.
	masked []string
	// unnamed says that id was made up from the message's place in the topic.
	unnamed bool
}

func (w write) fields() []string { return slices.Sorted(maps.Keys(w.values)) }

var (
	// usualID is the only kind of key that names a record. Another, such as a customer's number, may be shared by many.
	usualID = regexp.MustCompile(`^[0-9a-fA-F]{32}$`)
	// anyID allows the hand-made ones of old records.
	anyID = regexp.MustCompile(`^\w[\w .:-]{0,31}$`)
)

func parse(key, value []byte) (w write, err error) {
	named := keyText(key)
	if value == nil {
		w.id, w.remove = named, true
	} else if w.values, err = parseFields(value); err != nil {
		return write{}, err
	} else if w.id = strings.TrimSpace(w.values[record.KeyColumn]); usualID.MatchString(named) {
		if w.id != "" && !strings.EqualFold(w.id, named) {
			return write{}, reject("its key is %s but its sys_id is %.40q", named, w.id)
		}
		w.id = named
	}
	if usualID.MatchString(w.id) {
		w.id = strings.ToLower(w.id)
	}
	if (w.id != "" || w.remove) && !anyID.MatchString(w.id) {
		return write{}, reject("%.40q is no sys_id", w.id)
	}
	// The instance keeps these itself, and another class could take the record out of the table.
	maps.DeleteFunc(w.values, func(name, _ string) bool { return record.Bookkeeping(name) || name == "sys_class_name" })
	if !w.remove && len(w.values) == 0 {
		return write{}, reject("it sets no field")
	}
	return w, nil
}

// keyText also reads a key that a JSON serialiser wrote: a string, or an object with a sys_id.
func keyText(key []byte) string {
	text := string(key)
	if fields, err := parseFields(key); err == nil {
		text = fields[record.KeyColumn]
	} else if unquoted, err := jsontext.AppendUnquote(nil, bytes.TrimSpace(key)); err == nil {
		text = string(unquoted)
	}
	return strings.TrimSpace(text)
}

func fieldName(written string) string { return strings.ToLower(strings.TrimSpace(written)) }

// parseFields keeps a number as it was written. Null empties a field.
func parseFields(text []byte) (map[string]string, error) {
	var members map[string]jsontext.Value
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &members); err != nil {
		return nil, reject("its value must be one JSON object of fields, in UTF-8: %.200s", err)
	}
	fields := make(map[string]string, len(members))
	for written, value := range members {
		name := fieldName(written)
		if _, twice := fields[name]; twice {
			return nil, reject("it has the field %.80q twice", name)
		}
		switch value.Kind() {
		case '{', '[':
			return nil, reject("the field %.80q must be text, a number, true, false or null", written)
		case '"':
			unquoted, _ := jsontext.AppendUnquote(nil, value) // it has been checked
			fields[name] = string(unquoted)
		case 'n':
			fields[name] = ""
		default:
			fields[name] = string(value)
		}
	}
	return fields, nil
}

// columnsAge is how long the dictionary is believed about a field that it does not list.
const columnsAge = 10 * time.Second

// columns are the table's. The instance ignores any other field without a word.
type columns struct {
	client *servicenow.Client
	table  string

	mu     sync.Mutex
	names  []string
	readAt time.Time
}

// read leaves the names as they were if the dictionary is closed to the account.
func (c *columns) read(ctx context.Context) error {
	described, err := schema.NewDictionary(c.client).Columns(ctx, c.table)
	if c.readAt = time.Now(); errors.Is(err, schema.ErrNoDictionary) {
		return nil
	} else if err != nil {
		c.readAt = time.Time{}
		return err
	}
	c.names = nil
	for _, column := range described {
		c.names = append(c.names, column.Name)
	}
	return nil
}

// check rejects an unknown field. It takes out the labels and dot-walked fields that nowlake's own topics carry beside a column.
func (c *columns) check(ctx context.Context, w *write) error {
	values := w.values
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if len(c.names) == 0 || slices.Contains(c.names, name) {
			continue
		}
		base, _, _ := strings.Cut(strings.TrimSuffix(strings.TrimSuffix(name, record.ServedSuffix), record.LabelSuffix), ".")
		if _, beside := values[base]; base != name && (beside || slices.Contains(w.masked, base)) {
			delete(values, name)
			continue
		}
		if time.Since(c.readAt) > columnsAge {
			if err := c.read(ctx); err != nil {
				return err
			}
		}
		if !slices.Contains(c.names, name) {
			return reject("%s has no column %.80q%s", c.table, name, suggest.Nearest(name, c.names))
		}
	}
	return nil
}
