// Package live answers a query straight from the instance, in bounded memory.
// A Query comes from flags, or from a SELECT statement (select.go and where.go).
package live

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"nowlake/connector/config"
	"nowlake/connector/extract/probe"
	"nowlake/connector/record"
	"nowlake/connector/schema"
	"nowlake/connector/servicenow"
	"nowlake/connector/support/render"
)

// All is the Limit of a query that has none.
const All = math.MaxInt

// Query is what to read.
type Query struct {
	Table string
	// Columns are those to print; none means all.
	Columns []Column
	// Filter is an encoded query, which may have an order.
	Filter string
	// Labels adds <column>_display after each reference and choice.
	Labels bool
	Limit  int
	// Glance narrows "all columns" of a wide table to a few that tell its rows apart.
	Glance bool

	// These come only from a statement.
	view  view
	where []clause
	order []servicenow.Sort
}

// Column is a name as the user wrote it, and its heading if that differs.
type Column struct{ Name, As string }

// Result says what became of a query.
type Result struct {
	// Printed counts the rows passed on, and Matching those that the instance counts, hidden ones included.
	Printed, Matching int
	Notes             []string
}

// Output is where the rows go.
type Output struct {
	// Open is called once, when the columns are known. The rows are closed only if they are whole.
	Open func(columns []string) render.Rows
	// Progress hears how many rows have been read.
	Progress func(read, total int)
}

const pageSize = 1000

// Run reads the rows. Each value is text as the instance serves it, or nil if it is empty.
func Run(ctx context.Context, client *servicenow.Client, query Query, output Output) (Result, error) {
	r := &run{Query: query, output: output, client: client, dictionary: schema.NewDictionary(client), row: row{slots: map[string]*slot{}}}
	settings, err := r.plan(ctx)
	if err != nil {
		return Result{}, err
	}
	table, err := probe.Look(ctx, client, r.dictionary, settings)
	if err == nil {
		err = r.begin(table)
	}
	if err != nil {
		return r.result, err
	}
	rows := browser{Probe: table, order: r.order, want: r.Limit, visit: r.visit}
	if len(r.local) > 0 && r.Limit > 0 {
		rows.want = All
	}
	if err := rows.read(ctx); err != nil && !errors.Is(err, errEnough) {
		return r.result, err
	}
	r.result.Notes = slices.Concat(r.result.Notes, table.Notes, r.omissions())
	return r.result, r.open().Close()
}

// run is one Run.
type run struct {
	Query
	output     Output
	client     *servicenow.Client
	dictionary *schema.Dictionary

	// described is what the dictionary has; empty if it cannot be read.
	described record.Schema
	fields    []field
	// local are the conditions on labels, which the instance cannot test.
	local []clause

	rows   render.Rows
	row    row
	read   int
	known  record.Schema
	result Result
}

// plan turns the query into the settings of a table, so that it is checked and read as one.
func (r *run) plan(ctx context.Context) (config.Table, error) {
	settings := config.Table{Name: r.Table, As: r.Table, Marker: "none", PageSize: pageSize, DisplayValues: r.Labels}
	if !config.IsTableName(r.Table) {
		return settings, config.Invalid(fmt.Errorf("%.80q is not a table's name, such as change_request; `nowlake tables` lists them", r.Table))
	}
	var err error
	if r.described.Columns, err = r.dictionary.Columns(ctx, r.Table); err != nil && !errors.Is(err, schema.ErrNoDictionary) {
		return settings, err
	}
	for _, column := range r.Columns {
		f, err := r.resolve(ctx, column.Name)
		if err != nil {
			return settings, err
		}
		if column.As != "" {
			f.heading = column.As
		}
		r.fields = append(r.fields, f)
	}
	if settings.Query, err = r.pushDown(ctx); err != nil {
		return settings, err
	}
	for i, sort := range r.order {
		f, err := r.resolve(ctx, sort.Column)
		if r.order[i].Column = f.Name; err != nil || f.label {
			return settings, errors.Join(err, refuse("the instance cannot sort by the label %s; sort by %s", sort.Column, f.Name))
		}
	}
	r.order = append(r.order, servicenow.ParseOrder(r.Filter)...)

	needed := slices.Clone(r.fields)
	for _, clause := range r.local {
		for _, term := range clause {
			needed = append(needed, term.field)
		}
	}
	for _, f := range needed {
		if len(r.Columns) > 0 && !slices.Contains(settings.Columns, f.Name) {
			settings.Columns = append(settings.Columns, f.Name)
		} else if len(r.Columns) == 0 && strings.Contains(f.Name, ".") {
			return settings, refuse("a condition on the label %s needs a list of columns in place of *", f.heading)
		}
		settings.DisplayValues = settings.DisplayValues || f.label
	}
	settings.DisplayValues = settings.DisplayValues || len(r.Columns) == 0 && r.view == display
	return settings, nil
}

func (r *run) begin(table *probe.Probe) error {
	r.result.Matching, r.known.Columns = table.Sample.Count, table.Columns()
	rules := table.Policy()
	for _, f := range r.fields {
		if rules.Rule(f.Name).Drop {
			return refuse("%s holds a password or another secret, which nowlake never prints; leave it out", f.Name)
		}
	}
	if len(r.Columns) == 0 {
		r.fields = r.allFields(rules)
	}
	if r.Labels {
		r.fields = r.withLabels(r.fields)
	}
	if len(r.fields) == 0 { // an empty table that the dictionary does not show
		r.fields = []field{{Column: record.Column{Name: record.KeyColumn}, heading: record.KeyColumn}}
	}
	for i := range r.fields {
		r.row.bind(&r.fields[i])
	}
	for _, clause := range r.local {
		for i := range clause {
			r.row.bind(&clause[i].field)
		}
	}
	return nil
}

// open waits for the first row, so that a refused query prints nothing.
func (r *run) open() render.Rows {
	if r.rows == nil {
		headings := make([]string, len(r.fields))
		for i, f := range r.fields {
			headings[i] = f.heading
		}
		r.rows = r.output.Open(headings)
	}
	return r.rows
}

func (r *run) visit(page servicenow.Page) error {
	cells := make([]any, len(r.fields))
	for _, row := range page.Rows {
		if err := r.row.decode(row.Payload); err != nil {
			return err
		}
		if r.read++; !holds(r.local, &r.row) {
			continue
		}
		for i := range r.fields {
			cells[i] = nil
			if text := r.row.text(&r.fields[i]); text != "" {
				cells[i] = text
			}
		}
		if err := r.open().Add(cells...); err != nil {
			return err
		}
		if r.result.Printed++; r.result.Printed == r.Limit {
			return errEnough
		}
	}
	r.output.Progress(r.read, min(r.result.Matching, max(r.Limit, r.read)))
	return nil
}

// omissions names what the result lacks through no wish of the user's.
func (r *run) omissions() (notes []string) {
	if r.read == 0 {
		return nil
	}
	if r.result.Printed < r.Limit && r.read < r.result.Matching {
		notes = append(notes, fmt.Sprintf("the instance counted %d more than it served; a read ACL probably hides them", r.result.Matching-r.read))
	}
	var unserved, late []string
	for _, f := range r.fields {
		if f.value.number == 0 && !slices.Contains(unserved, f.Name) {
			unserved = append(unserved, f.Name)
		}
	}
	for name, slot := range r.row.slots {
		if slot.number > 0 && len(r.Columns) == 0 && !strings.HasSuffix(name, record.ServedSuffix) &&
			r.known.Column(strings.TrimSuffix(name, record.LabelSuffix)) == nil && r.known.Column(name) == nil {
			late = append(late, name)
		}
	}
	if len(unserved) > 0 {
		notes = append(notes, "these columns look empty because the account cannot read them: "+strings.Join(unserved, ", "))
	}
	if slices.Sort(late); len(late) > 0 {
		notes = append(notes, "these columns are left out, as the first rows lacked them; name them to see them: "+strings.Join(late, ", "))
	}
	return notes
}

func refuse(format string, args ...any) error { return config.Invalid(fmt.Errorf(format, args...)) }
