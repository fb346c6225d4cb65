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
			return record.Rule{Drop: of.Drop || of.Mask, Mask: slices.Contains(settings.Mask, name)}
		}
		secret := isPassword(column) || column.Type == "" && secretName.MatchString(name)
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
	seen := anyServed(state)
	var columns []record.Column
	for _, column := range state.Schema.Columns {
		if treatment := rule(column.Name); !treatment.Drop && (column.Served || !seen) {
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
	selection := p.selection()
	changed := selection != p.State.Selection
	if changed || !anyServed(p.State) && len(p.sample.Rows) > 0 {
		// A misspelt name in exclude or mask would leak the column that was meant.
		// A list is checked only when new and at the first row, so that dropping a column later breaks nothing.
		for where, names := range map[string][]string{"exclude": p.settings.Exclude, "mask": p.settings.Mask, "columns": p.settings.Columns} {
			names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
				column := p.State.Schema.Column(strings.TrimSuffix(name, record.LabelSuffix))
				return column != nil && column.Type != "" || where == "columns" && p.settings.Optional
			})
			if err := p.requireColumns(ctx, where, names); err != nil {
				return err
			}
		}
	}
	if changed {
		p.State.Selection = selection
		p.startLoad(nil)
	}
	rule, erased := p.rules(), Without(p.State, p.State.Erased.Columns).Rule
	for i := range p.State.Schema.Columns {
		column := &p.State.Schema.Columns[i]
		unasked := isLabel(column) && !p.settings.DisplayValues || isDotWalk(column.Name) && !slices.Contains(p.settings.Columns, column.Name)
		if column.Served && (rule(column.Name).Drop || changed && unasked) {
			if column.Valued && !erased(column.Name).Drop {
				p.startLoad(nil)
			}
			column.Served, column.Valued = false, false
		}
	}
	maps.DeleteFunc(p.sample.Columns, func(name string, _ bool) bool { return rule(name).Drop })
	return nil
}

// reloadFor reads every row again for a column that has changed or gone. Its label stays only if that finds one.
func (p *pass) reloadFor(name string) {
	if label := p.State.Schema.Column(name + record.LabelSuffix); label != nil && isLabel(label) {
		label.Served, label.Valued = false, false
	}
	p.startLoad(nil)
}

func anyServed(state *record.State) bool {
	return slices.ContainsFunc(state.Schema.Columns, func(c record.Column) bool { return c.Served })
}

func isDotWalk(name string) bool { return strings.Contains(name, ".") }

func isPassword(column record.Column) bool { return strings.HasPrefix(column.Type, "password") }

func isLabel(column *record.Column) bool {
	return column.Type == "" && strings.HasSuffix(column.Name, record.LabelSuffix)
}
