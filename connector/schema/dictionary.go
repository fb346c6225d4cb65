package schema

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"nowlake/connector/record"
	"nowlake/connector/servicenow"
)

// ErrNoDictionary means that the account may not read sys_db_object or sys_dictionary.
var ErrNoDictionary = errors.New("the account cannot read the dictionary")

// maxLineage is far deeper than any real hierarchy, and ends a cycle.
const maxLineage = 32

// Dictionary reads what the instance says of its own tables, each thing once.
// Make a new one to see changes.
type Dictionary struct {
	client  *servicenow.Client
	answers sync.Map
	flights singleflight.Group

	mu      sync.Mutex
	since   time.Time
	changes map[string]string
}

// NewDictionary starts with nothing read.
func NewDictionary(client *servicenow.Client) *Dictionary { return &Dictionary{client: client} }

// Table is an entry of sys_db_object.
type Table struct{ Name, Label, Parent string }

// Names lists the tables' names.
func Names(tables []Table) []string {
	names := make([]string, len(tables))
	for i, table := range tables {
		names[i] = table.Name
	}
	return names
}

// Tables lists the tables that match a query on sys_db_object, by name.
func (d *Dictionary) Tables(ctx context.Context, query servicenow.Query) ([]Table, error) {
	records, err := d.read(ctx, "sys_db_object", query, "name", "label", "super_class.name")
	tables := make([]Table, len(records))
	for i, r := range records {
		tables[i] = Table{Name: r["name"], Label: r["label"], Parent: r["super_class.name"]}
	}
	slices.SortFunc(tables, func(a, b Table) int { return cmp.Compare(a.Name, b.Name) })
	return tables, err
}

// Lineage returns a table and its ancestors, nearest first.
func (d *Dictionary) Lineage(ctx context.Context, table string) ([]string, error) {
	var lineage []string
	for servicenow.Quotable(table) && len(lineage) < maxLineage {
		lineage = append(lineage, table)
		entries, err := d.Tables(ctx, servicenow.Query{}.And("name="+table))
		i := slices.IndexFunc(entries, func(entry Table) bool { return entry.Name == table })
		if i < 0 {
			return lineage, err
		}
		table = entries[i].Parent
	}
	return lineage, nil
}

// Columns describes a table's columns by name, inherited ones included. A database view has none.
func (d *Dictionary) Columns(ctx context.Context, table string) ([]record.Column, error) {
	lineage, err := d.Lineage(ctx, table)
	if err != nil {
		return nil, err
	}
	var columns []record.Column
	hasDisplay := false
	known := map[string]bool{"": true} // the table's own row has no element
	for _, owner := range lineage {
		records, err := d.read(ctx, "sys_dictionary", servicenow.Query{}.And("name="+owner),
			"name", "element", "internal_type", "reference", "column_label", "choice", "display")
		if err != nil {
			return nil, err
		}
		for _, r := range records {
			if r["name"] != owner || known[r["element"]] {
				continue
			}
			known[r["element"]] = true
			column := record.Column{
				Name: r["element"], Type: r["internal_type"], Label: r["column_label"], Reference: r["reference"],
				Choice:  r["choice"] == "1" || r["choice"] == "3" || r["internal_type"] == "choice",
				Display: r["display"] == "true" && !hasDisplay, // the nearest class decides
			}
			hasDisplay = hasDisplay || column.Display
			if owner != table {
				column.From = owner
			}
			columns = append(columns, column)
		}
	}
	slices.SortFunc(columns, func(a, b record.Column) int { return cmp.Compare(a.Name, b.Name) })
	return columns, nil
}

// Follow describes a dot-walked column such as owned_by.email. Its Type is empty if the dictionary cannot say.
func (d *Dictionary) Follow(ctx context.Context, table, path string) (record.Column, error) {
	var labels, tables []string
	var column record.Column
	for hop := range strings.SplitSeq(path, ".") {
		columns, err := d.Columns(ctx, table)
		i := slices.IndexFunc(columns, func(c record.Column) bool { return c.Name == hop })
		if i < 0 {
			return record.Column{Name: path}, err
		}
		column, table = columns[i], columns[i].Reference
		labels, tables = append(labels, column.Label), append(tables, table)
	}
	column.Name, column.Label, column.From = path, strings.Join(labels, ": "), ""
	column.Display, column.Via = false, tables[:len(tables)-1]
	return column, nil
}

// ChangedSince reports whether a column of these tables was added or edited at or after a moment.
// With no tables it reports whether the dictionary can be read at all.
// One request answers for all moments up to a day apart.
func (d *Dictionary) ChangedSince(ctx context.Context, tables []string, moment time.Time) (bool, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.since.IsZero() || moment.Before(d.since) {
		d.since, d.changes = moment.Add(-24*time.Hour), nil
	}
	if d.changes == nil {
		ctx := servicenow.WithMeter(ctx, &servicenow.Meter{}) // it serves all tables, so only the run's total counts it
		records, err := d.read(ctx, "sys_dictionary", servicenow.Query{}.And(record.UpdatedColumn+">="+d.client.Stamp(d.since)), "name", record.UpdatedColumn)
		if err != nil {
			return false, err
		}
		d.changes = map[string]string{}
		for _, r := range records {
			d.changes[r["name"]] = max(d.changes[r["name"]], r[record.UpdatedColumn])
		}
	}
	stamp := d.client.Stamp(moment)
	return len(tables) == 0 || slices.ContainsFunc(tables, func(table string) bool { return d.changes[table] >= stamp }), nil
}

type answer struct {
	records []map[string]string
	err     error
}

// read remembers rows and refusals, but not a failure that may go away.
func (d *Dictionary) read(ctx context.Context, table string, query servicenow.Query, columns ...string) ([]map[string]string, error) {
	key := table + "?" + query.String()
	result, err, _ := d.flights.Do(key, func() (any, error) {
		if remembered, ok := d.answers.Load(key); ok {
			return remembered, nil
		}
		records, err := d.client.Records(ctx, table, query, columns...)
		if servicenow.Unreadable(err) {
			refused := answer{err: fmt.Errorf("%w (%s: %w)", ErrNoDictionary, table, err)}
			d.answers.Store(key, refused)
			return refused, nil
		}
		if err == nil {
			d.answers.Store(key, answer{records: records})
		}
		return answer{records: records}, err
	})
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", table, err)
	}
	return result.(answer).records, result.(answer).err
}
