package live

import (
	"context"
	"errors"
	"slices"
	"strings"

	"nowlake/connector/config"
	"nowlake/connector/record"
	"nowlake/connector/schema"
	"nowlake/connector/schema/policy"
)

// view is one of Azure Data Factory's two schemas, each of which gives a column's name an ending.
type view string

const (
	actual  view = "_value"
	display view = "_display_value"
)

// field is a column of the instance, or its label.
type field struct {
	record.Column
	heading string
	label   bool
	// These are where a row has them.
	value, labelled *slot
}

// mayHaveLabel is true also where the dictionary does not say.
func mayHaveLabel(column record.Column) bool {
	return column.HasLabel() || column.Type == "" && !record.Bookkeeping(column.Name)
}

// resolve finds what a name stands for. Whether the instance serves it is found out later.
func (r *run) resolve(ctx context.Context, written string) (field, error) {
	name := strings.ToLower(written)
	if !config.IsColumnName(name) {
		return field{}, refuse("%.80q is no column's name; `nowlake tables %s` lists them", written, r.Table)
	}
	whole, err := r.describe(ctx, name)
	if err != nil {
		return field{}, err
	}
	for _, ending := range map[view][]string{"": {record.LabelSuffix}, actual: {string(actual)}, display: {string(display), string(actual)}}[r.view] {
		if base, ok := strings.CutSuffix(name, ending); ok && base != "" {
			column, err := r.describe(ctx, base)
			// A column may itself have such an ending.
			if whole.Type == "" || column.Type != "" && r.view != "" {
				return r.newField(column, name, ending != string(actual)), err
			}
		}
	}
	return r.newField(whole, name, r.view == display), nil
}

func (r *run) describe(ctx context.Context, name string) (record.Column, error) {
	if column := r.described.Column(name); column != nil {
		return *column, nil
	}
	column, err := r.dictionary.Follow(ctx, r.Table, name)
	if errors.Is(err, schema.ErrNoDictionary) {
		err = nil
	}
	return column, err
}

func (r *run) newField(column record.Column, heading string, label bool) field {
	// A real column of the label's name takes its place in a row.
	return field{Column: column, heading: heading, label: label && mayHaveLabel(column) && r.described.Column(column.Name+record.LabelSuffix) == nil}
}

// glance are the columns that tell rows apart in most tables.
var glance = []string{"number", "user_name", "name", "short_description", record.KeyColumn}

func (r *run) allFields(rules *policy.Policy) (fields []field) {
	for _, column := range r.known.Columns {
		if !rules.Rule(column.Name).Drop {
			fields = append(fields, r.newField(column, column.Name+string(r.view), r.view == display))
		}
	}
	var few []field
	for _, name := range glance {
		if i := slices.IndexFunc(fields, func(f field) bool { return f.Name == name }); i >= 0 {
			few = append(few, fields[i])
		}
	}
	if !r.Glance || r.Labels || len(few) <= 1 || len(fields) <= len(glance) {
		return fields
	}
	r.result.Notes = append(r.result.Notes, "only some columns are shown; choose others with --columns, or see a whole row with --first")
	return few
}

func (r *run) withLabels(fields []field) (both []field) {
	for _, f := range fields {
		both = append(both, f)
		label := r.newField(f.Column, f.heading+record.LabelSuffix, true)
		if label.label && !f.label && !slices.ContainsFunc(fields, func(other field) bool { return other.heading == label.heading }) {
			both = append(both, label)
		}
	}
	return both
}
