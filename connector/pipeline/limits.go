package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"nowlake/connector/config"
	"nowlake/connector/extract/probe"
	"nowlake/connector/record"
	"nowlake/connector/schema"
	"nowlake/connector/schema/policy"
	"nowlake/connector/servicenow"
	"nowlake/connector/support/suggest"
)

// CheckLimits refuses a shared mask or exclusion that no table has: a misspelt name would leak the column that was meant.
// It also learns which column the limited tables show as their label. What the lake knows already costs no request.
func CheckLimits(ctx context.Context, client *servicenow.Client, rules *policy.Rules, settings *config.Config, tables []config.Table, states map[string]*record.State) error {
	dictionary := schema.NewDictionary(client)
	columnsOf := func(table config.Table) ([]record.Column, error) {
		if state := states[table.As]; state != nil && len(state.Schema.Columns) > 0 {
			return state.Schema.Columns, nil
		}
		if table.ForModel {
			return nil, nil // its entry lists its columns
		}
		found, err := probe.Describe(ctx, client, dictionary, table.Name)
		if errors.Is(err, probe.ErrUnreadable) {
			return nil, nil
		}
		rules.Learn(table.Name, record.Schema{Columns: found.Columns()})
		return found.Columns(), err
	}
	defaults := settings.TableDefaults
	defaults.Name = "*"
	labelled := slices.ContainsFunc(tables, func(table config.Table) bool { return table.DisplayValues })
	var faults []error
	for i, entry := range append([]config.Table{defaults}, settings.Tables...) {
		missing := slices.Concat(entry.Mask, entry.Exclude)
		if i > 0 {
			missing = slices.DeleteFunc(missing, func(name string) bool {
				return slices.Contains(defaults.Mask, name) || slices.Contains(defaults.Exclude, name)
			})
		}
		var known []string
		for _, table := range tables {
			limited := len(entry.Mask)+len(entry.Exclude) > 0 && entry.Matches(table.Name)
			if limited && slices.Contains(slices.Concat(entry.Mask, entry.Exclude), table.Marker) {
				faults = append(faults, config.Invalid(fmt.Errorf("table %s: %s cannot be excluded or masked, as the copy is kept exact by it", table.As, table.Marker)))
			}
			if !limited || !labelled && (!entry.IsPattern() || len(missing) == 0) {
				continue
			}
			columns, err := columnsOf(table)
			if err != nil {
				return err
			}
			for _, column := range columns {
				known = append(known, column.Name, column.Name+record.LabelSuffix)
			}
			known = append(known, table.Columns...)
			missing = slices.DeleteFunc(missing, func(name string) bool { return slices.Contains(known, name) })
		}
		where := "the pattern " + entry.Name
		if i == 0 {
			where = "table_defaults"
		}
		for _, name := range missing {
			if entry.IsPattern() && len(known) > 0 && !strings.Contains(name, ".") {
				faults = append(faults, config.Invalid(fmt.Errorf("%s masks or excludes %s, but none of its tables has such a column%s", where, name, suggest.Nearest(name, known))))
			}
		}
	}
	return errors.Join(faults...)
}
