// Package discover says which tables an instance has, and what is in them.
package discover

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"nowlake/connector/extract/probe"
	"nowlake/connector/lake"
	"nowlake/connector/record"
	"nowlake/connector/schema"
	"nowlake/connector/servicenow"
)

// Instance is one instance, each thing about which is read once.
type Instance struct {
	client *servicenow.Client
	*schema.Dictionary
}

// New has read nothing yet.
func New(client *servicenow.Client) *Instance {
	return &Instance{client, schema.NewDictionary(client)}
}

// Table is a line of the list of tables.
type Table struct {
	Name   string `json:"name"`
	Label  string `json:"label"`
	Parent string `json:"parent"`
	// Rows is nil unless it has been counted. Closed says that the instance refused to count it.
	Rows   *int `json:"rows"`
	Closed bool `json:"closed,omitempty"`
}

// Clean puts names and patterns, as people type them, in one list.
func Clean(words []string) (patterns []string) {
	for _, word := range strings.FieldsFunc(strings.Join(words, ","), func(r rune) bool { return r == ',' || r == ';' }) {
		if word = strings.ToLower(strings.TrimSpace(word)); word != "" {
			patterns = append(patterns, word)
		}
	}
	return patterns
}

// All lists every table by name.
func (i *Instance) All(ctx context.Context) ([]Table, error) {
	known, err := i.Tables(ctx, servicenow.Query{})
	if err == nil && len(known) == 0 {
		err = schema.ErrNoDictionary // it lists itself, so its rows are hidden
	}
	if errors.Is(err, schema.ErrNoDictionary) {
		err = fmt.Errorf("%w; give it the role personalize_read_dictionary, or read ACLs on sys_db_object and sys_dictionary", err)
	}
	tables := make([]Table, len(known))
	for n, table := range known {
		tables[n] = Table{Name: table.Name, Label: table.Label, Parent: table.Parent}
	}
	return tables, err
}

// Match picks the tables that a name or a pattern with * and ? stands for.
func Match(tables []Table, pattern string) []Table {
	return slices.DeleteFunc(slices.Clone(tables), func(table Table) bool {
		matches, _ := path.Match(pattern, table.Name) // a pattern that is no pattern matches nothing
		return !matches
	})
}

// Search picks the tables with some text in their name or label.
func Search(tables []Table, text string) []Table {
	return slices.DeleteFunc(slices.Clone(tables), func(table Table) bool {
		return !strings.Contains(table.Name, text) && !strings.Contains(strings.ToLower(table.Label), text)
	})
}

// Names lists the tables' names.
func Names(tables []Table) []string {
	names := make([]string, len(tables))
	for n, table := range tables {
		names[n] = table.Name
	}
	return names
}

// Count asks for each table's rows, which takes a request a table. progress hears of each.
func (i *Instance) Count(ctx context.Context, tables []Table, progress func()) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(i.client.Connections())
	for n := range tables {
		group.Go(func() error {
			defer progress()
			rows, err := i.client.Count(ctx, tables[n].Name, servicenow.Query{})
			if tables[n].Closed = servicenow.Unreadable(err); tables[n].Closed {
				return nil
			}
			tables[n].Rows = &rows
			return err
		})
	}
	return group.Wait()
}

// Description is one table in full.
type Description struct {
	Table
	// Ancestors are nearest first.
	Ancestors []string `json:"ancestors"`
	Columns   []Column `json:"columns"`
	// Notes say what could not be found out.
	Notes []string `json:"notes,omitempty"`
}

// Column is a field, and what a run makes of it.
type Column struct {
	Name  string `json:"name"`
	Label string `json:"label"`
	// Type is the dictionary's, and SQLType the one in Silver. A password has no SQLType, as it is never copied.
	Type          string          `json:"type"`
	SQLType       string          `json:"sql_type"`
	Reference     string          `json:"reference,omitempty"`
	InheritedFrom string          `json:"inherited_from,omitempty"`
	Choices       []schema.Choice `json:"choices,omitempty"`
}

// Describe needs either the dictionary or a readable row. With neither, it fails with probe.ErrUnreadable.
func (i *Instance) Describe(ctx context.Context, name string) (*Description, error) {
	d := &Description{Table: Table{Name: name}}
	table, err := probe.Describe(ctx, i.client, i.Dictionary, name)
	columns, rules := table.Columns(), table.Policy()
	if d.Closed = errors.Is(err, probe.ErrUnreadable); d.Closed {
		if columns, _ = i.Columns(ctx, name); len(columns) == 0 { // the first fault says more
			return nil, err
		}
		d.Notes = append(d.Notes, err.Error())
	} else if d.Rows = &table.Sample.Count; err != nil {
		return nil, err
	}

	var choices map[string][]schema.Choice
	if slices.ContainsFunc(columns, func(column record.Column) bool { return column.Type != "" }) {
		if choices, err = i.fromDictionary(ctx, d); err != nil {
			return nil, err
		}
	} else {
		d.Notes = append(d.Notes, "the dictionary says nothing of it to this account, so these are the columns that its rows have; "+
			"unless it is a view, the role personalize_read_dictionary shows their types")
	}
	for _, column := range columns {
		described := Column{Name: column.Name, Label: column.Label, Type: column.Type, Reference: column.Reference, InheritedFrom: column.From}
		if !rules.Rule(column.Name).Drop {
			described.SQLType, described.Choices = lake.SQLType(column), choices[column.Name]
		}
		d.Columns = append(d.Columns, described)
	}
	return d, nil
}

// fromDictionary fills in the table's label and ancestors, and returns its choices.
func (i *Instance) fromDictionary(ctx context.Context, d *Description) (map[string][]schema.Choice, error) {
	// The columns needed both of these, so they are remembered.
	lineage, errLineage := i.Lineage(ctx, d.Name)
	entries, errEntry := i.Tables(ctx, servicenow.Query{}.And("name="+d.Name))
	if err := errors.Join(errLineage, errEntry); err != nil {
		return nil, err
	}
	if d.Ancestors = lineage[1:]; len(entries) > 0 {
		d.Label, d.Parent = entries[0].Label, entries[0].Parent
	}
	choices, err := i.Choices(ctx, d.Name)
	if errors.Is(err, schema.ErrNoDictionary) {
		d.Notes, err = append(d.Notes, "choices are left out, as the account needs a read ACL on sys_choice"), nil
	}
	return choices, err
}
