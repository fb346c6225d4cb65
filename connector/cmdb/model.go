package cmdb

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"nowlake/connector/support/suggest"
)

// model is what the statements in sql/cmdb are filled in with.
type model struct {
	Source, Schema string
	// From holds the typed tables by their section of the mapping.
	From map[string]typed
	// Repositories has the columns of silver.repositories, if it is there.
	Repositories map[string]bool
	// Shared lists the shared tables that a statement is about.
	Shared []shared

	Retired, RetiredLabels, Critical []string
	NameMatch                        bool
	Organization                     string
	Now, Today                       string
	// ListDigest stands for the user's file of repositories, and Rules for the statements that work out the links.
	ListDigest, Rules string
	// SameRepositories is the Input's, if there was a last build.
	SameRepositories bool
	// First is set while the history of links is empty.
	First bool
}

// typed is a table of silver_<source> as the mapping sees it.
type typed struct {
	// As is empty if the table is not copied. It then reads as having no rows.
	Schema, As string
	// Name is the table's in ServiceNow.
	Name string
	// Fields holds, by key of the mapping, those of its columns that the table has.
	Fields map[string][]string
	// Updated and Created are the columns that date a row, best first.
	Updated, Created []string
	// Ordered is Updated for a table whose newest row wins.
	Ordered []string
}

// Columns lists those that the model depends on.
func (t typed) Columns() []string {
	return slices.Compact(slices.Sorted(slices.Values(append(slices.Concat(slices.Collect(maps.Values(t.Fields))...), t.Ordered...))))
}

// First lists the first column of a field, if it has any.
func (t typed) First(key string) []string { return t.Fields[key][:min(1, len(t.Fields[key]))] }

// Sections picks some of the typed tables.
func (m model) Sections(keys ...string) (tables []typed) {
	for _, key := range keys {
		tables = append(tables, m.From[key])
	}
	return tables
}

// HasLinkSource is false for an older silver.app_repo_mapping.
func (m model) HasLinkSource() bool {
	return slices.ContainsFunc(m.Shared, func(table shared) bool { return table.Kind != "" })
}

// step is one turn of a loop that a statement spells out, since Spark has no recursion that can group.
type step struct{ Before, Depth int }

// Walks are the steps from a service to the CIs that a component may lie right below: so it is at most 4 steps down.
func (model) Walks() []step { return steps(3) }

// Parents are the steps from a team up to those that may take its mail.
func (model) Parents() []step { return steps(4) }

func steps(count int) (all []step) {
	for before := range count {
		all = append(all, step{before, before + 1})
	}
	return all
}

// bind fits the mapping to the tables at hand, and says what it could not find.
func (m *Mapping) bind(in Input) (bound model, notes []string) {
	bound = model{
		Source: in.Source, Schema: "silver_" + in.Source, From: map[string]typed{},
		Retired: m.retired, RetiredLabels: m.retiredLabels, Critical: m.critical, NameMatch: m.nameMatch, Organization: m.organization,
		Now: in.Now.UTC().Format(time.DateTime), Today: in.Now.UTC().Format(time.DateOnly), ListDigest: in.List.Digest(),
		SameRepositories: in.SameRepositories && slices.Contains(in.Existing, repositoryTable),
	}
	for _, s := range m.sections {
		table, copied := in.Tables[s.table]
		from := typed{
			Schema: bound.Schema, As: table.As, Name: s.table, Fields: map[string][]string{},
			Updated: table.present("sys_updated_on", "sys_created_on"), Created: table.present("sys_created_on"),
		}
		if s.key == "ownership" {
			from.Ordered = from.Updated
		}
		var missing []string
		for _, f := range s.fields {
			from.Fields[f.key] = table.present(f.columns...)
			missing = append(missing, table.missing(f)...)
		}
		bound.From[s.key] = from

		switch {
		case copied && len(missing) > 0:
			notes = append(notes, fmt.Sprintf("%s has no readable field %s", s.table, strings.Join(missing, ", ")))
		case !copied && s.table != "" && s.lack != "":
			notes = append(notes, fmt.Sprintf("%s is not copied, so %s", s.table, s.lack))
		}
	}
	return bound, notes
}

func (t Table) present(columns ...string) []string {
	return slices.DeleteFunc(slices.Clone(columns), func(column string) bool { return !slices.Contains(t.Columns, column) })
}

// missing describes each of a field's columns that the table lacks.
func (t Table) missing(f field) (missing []string) {
	for _, column := range f.columns {
		// A default that the instance does not have is no news, unless the model needs it and has nothing else.
		needed := f.chosen || slices.Contains(t.Unreadable, column) || !f.optional && len(t.present(f.columns...)) == 0
		if slices.Contains(t.Columns, column) || !needed {
			continue
		}
		hint := ""
		if f.chosen { // a default is not a typing mistake
			hint = suggest.Nearest(column, t.Columns)
		}
		missing = append(missing, fmt.Sprintf("%s (for %s%s)", column, f.key, hint))
	}
	return missing
}
