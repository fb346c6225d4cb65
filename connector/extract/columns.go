package extract

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"nowlake/connector/record"
	"nowlake/connector/servicenow"
)

// secretName stands in for the dictionary's word that a column is a password.
var secretName = regexp.MustCompile(`(^|[_.])(password2?|passwd|pwd|passphrase|secret|private_key|api_key)$`)

// namesOnly shapes rows of which only the columns' names matter, so that no value is too large.
var namesOnly = record.Shape{Rule: func(string) record.Rule { return record.Rule{Mask: true} }}

// wholeRows reads rows as they will be stored.
func (p *pass) wholeRows() servicenow.Read {
	read := servicenow.Read{
		Table: p.settings.Name, Labels: p.settings.DisplayValues, Bulk: true, Sizer: p.rowPages,
		Shape: record.Shape{Marker: p.State.Schema.Marker, MaskKey: p.source.MaskKey, Rule: p.rules()},
	}
	if len(p.settings.Columns) > 0 {
		read.Columns = slices.Concat(p.settings.Columns,
			[]string{record.KeyColumn, record.CreatedColumn, record.UpdatedColumn, record.ModCountColumn})
		if marker := p.settings.Marker; marker != "" && marker != "none" {
			read.Columns = append(read.Columns, marker)
		}
	}
	return read
}

// keys reads only what tells one version of a row from another.
func (p *pass) keys(more ...string) servicenow.Read {
	columns := append([]string{record.KeyColumn, record.ModCountColumn}, more...)
	if marker := p.State.Schema.Marker; marker != "" {
		columns = append(columns, marker)
	}
	return servicenow.Read{Table: p.settings.Name, Columns: columns, Sizer: p.keyPages, Shape: record.Shape{Marker: p.State.Schema.Marker}}
}

// rules says what happens to each column. It works on a copy of the schema, as pages are read in parallel.
func (p *pass) rules() func(string) record.Rule {
	settings, erased := p.settings, p.State.Erased.Columns
	columns := map[string]record.Column{}
	for _, column := range p.State.Schema.Columns {
		columns[column.Name] = column
	}
	var rule func(string) record.Rule
	rule = func(name string) record.Rule {
		column := columns[name]
		if record.Bookkeeping(name) || name == settings.Marker {
			return record.Rule{}
		}
		if slices.Contains(settings.Exclude, name) || slices.Contains(erased, name) {
			return record.Rule{Drop: true}
		}
		if base, ok := strings.CutSuffix(name, record.LabelSuffix); ok && column.Type == "" && settings.DisplayValues && columns[base].Name != "" {
			of := rule(base)
			return record.Rule{Drop: of.Drop || of.Mask}
		}
		secret := strings.HasPrefix(column.Type, "password") || column.Type == "" && secretName.MatchString(name)
		listed := len(settings.Columns) == 0 || slices.Contains(settings.Columns, name) ||
			settings.DisplayValues && slices.Contains(settings.Columns, strings.TrimSuffix(name, record.LabelSuffix))
		labelled := settings.DisplayValues && columns[name+record.LabelSuffix].Type == ""
		return record.Rule{
			Drop:         secret || !listed,
			Mask:         slices.Contains(settings.Mask, name),
			Label:        labelled && column.HasLabel(),
			LabelIfOther: labelled && column.Type == "",
		}
	}
	return rule
}

// Columns lists what the typed table holds: the columns that were served, or for
// a table with no row yet, those that will be.
func (t *Table) Columns(state *record.State) []record.Column {
	rule := (&pass{Table: t, Request: Request{State: state}}).rules()
	anyServed := slices.ContainsFunc(state.Schema.Columns, func(c record.Column) bool { return c.Served })
	var columns []record.Column
	for _, column := range state.Schema.Columns {
		if treatment := rule(column.Name); !treatment.Drop && (column.Served || !anyServed) {
			if treatment.Mask {
				column.Type = "string"
			}
			columns = append(columns, column)
		}
	}
	slices.SortFunc(columns, func(a, b record.Column) int { return strings.Compare(a.Name, b.Name) })
	return columns
}

// selection fingerprints the settings that shape a stored row.
func (p *pass) selection() string {
	s := p.settings
	var key []byte
	if len(s.Mask) > 0 {
		key = p.source.MaskKey
	}
	return record.Mask(key, fmt.Appendf(nil, "%q %q %q %t %q", s.Columns, s.Exclude, s.Mask, s.DisplayValues, p.State.Schema.Marker))[:16]
}

// checkSelection reloads the table if its rows are now to be stored differently.
func (p *pass) checkSelection(ctx context.Context) error {
	if selection := p.selection(); selection != p.State.Selection {
		// A misspelt name in exclude or mask would leak the column that was meant.
		// Only a new list is checked, so that dropping a column later breaks nothing.
		for where, names := range map[string][]string{"exclude": p.settings.Exclude, "mask": p.settings.Mask, "columns": p.settings.Columns} {
			names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
				column := p.State.Schema.Column(strings.TrimSuffix(name, record.LabelSuffix))
				return column != nil && column.Type != "" || where == "columns" && p.settings.Optional
			})
			if err := p.requireColumns(ctx, where, names); err != nil {
				return err
			}
		}
		p.State.Selection = selection
		p.startLoad(nil)
	}
	rule := p.rules()
	for i := range p.State.Schema.Columns {
		column := &p.State.Schema.Columns[i]
		if column.Served && (rule(column.Name).Drop || isLabel(column) && p.State.Load != nil && !p.settings.DisplayValues) {
			if column.Valued && !slices.Contains(p.State.Erased.Columns, column.Name) {
				p.startLoad(nil)
			}
			column.Served, column.Valued = false, false
		}
	}
	maps.DeleteFunc(p.sample.Columns, func(name string, _ bool) bool { return rule(name).Drop })
	return nil
}

func isLabel(column *record.Column) bool {
	return column.Type == "" && strings.HasSuffix(column.Name, record.LabelSuffix)
}
