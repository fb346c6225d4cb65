package extract

import (
	"context"
	"maps"
	"slices"
	"strings"

	"nowlake/connector/policy"
	"nowlake/connector/record"
	"nowlake/connector/servicenow"
)

// namesOnly shapes rows of which only the columns' names matter, so that no value is too large.
var namesOnly = record.Shape{Rule: func(string) record.Rule { return record.Rule{Mask: true} }}

// policy says what happens to each field, by what is known of the table now.
func (t *Table) policy(state *record.State) *policy.Policy {
	return t.source.Rules.For(t.settings, state.Schema)
}

// wholeRows reads rows as they will be stored.
func (p *pass) wholeRows() servicenow.Read {
	rules := p.policy(p.State)
	return servicenow.Read{Table: p.settings.Name, Columns: rules.Fields(), Labels: p.settings.DisplayValues, Bulk: true, Sizer: p.rowPages, Shape: rules.Served()}
}

// keys reads only what tells one version of a row from another.
func (p *pass) keys(more ...string) servicenow.Read {
	columns := append([]string{record.KeyColumn, record.ModCountColumn}, more...)
	if marker := p.State.Schema.Marker; marker != "" {
		columns = append(columns, marker)
	}
	return servicenow.Read{Table: p.settings.Name, Columns: columns, Sizer: p.keyPages, Shape: record.Shape{Marker: p.State.Schema.Marker}}
}

// Columns lists what the typed table holds.
func (t *Table) Columns(state *record.State) []record.Column { return t.policy(state).Columns() }

// selection fingerprints the settings that shape a stored row.
func (p *pass) selection() string { return p.policy(p.State).Fingerprint() }

// checkSelection reloads the table if its rows are now to be stored differently.
func (p *pass) checkSelection(ctx context.Context) error {
	selection := p.selection()
	changed := selection != p.State.Selection
	if changed || !anyServed(p.State) && len(p.sample.Rows) > 0 {
		// A misspelt name in exclude or mask would leak the column that was meant.
		// A list is checked only when new and at the first row, so that dropping a column later breaks nothing.
		for where, names := range map[string][]string{"exclude": p.settings.Own(p.settings.Exclude), "mask": p.settings.Own(p.settings.Mask), "columns": p.settings.Columns} {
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
	rule := p.policy(p.State).Rule
	for i := range p.State.Schema.Columns {
		column := &p.State.Schema.Columns[i]
		unasked := isLabel(column) && !p.settings.DisplayValues || isDotWalk(column.Name) && !slices.Contains(p.settings.Columns, column.Name)
		if column.Served && (rule(column.Name).Drop || changed && unasked) {
			if column.Valued {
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

func isPassword(column record.Column) bool { return policy.IsSecret(column.Type) }

func isLabel(column *record.Column) bool {
	return column.Type == "" && strings.HasSuffix(column.Name, record.LabelSuffix)
}
