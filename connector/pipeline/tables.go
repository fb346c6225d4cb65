package pipeline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"nowlake/connector/cmdb"
	"nowlake/connector/config"
	"nowlake/connector/record"
	"nowlake/connector/schema"
	"nowlake/connector/servicenow"
	"nowlake/connector/support/suggest"
)

// listTables refuses bad filters before it signs in, then spells out the patterns.
func (p *Pipeline) listTables(ctx context.Context) ([]config.Table, error) {
	entries := p.Config.Tables
	if len(entries) == 0 {
		return nil, config.Invalid(errors.New("there is nothing to copy: list `tables`, or leave `cmdb` on"))
	}
	var faults []error
	for _, entry := range entries {
		_, err := p.source.Table(entry)
		faults = append(faults, err)
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	first := "sys_db_object"
	if !entries[0].IsPattern() {
		first = entries[0].Name
	}
	if err := p.Client.SignIn(ctx, first); err != nil {
		return nil, err
	}
	entries, unmatched, err := Expand(ctx, schema.NewDictionary(p.Client), entries)
	if err != nil {
		return nil, err
	}
	for _, pattern := range unmatched {
		p.notes = append(p.notes, "the pattern "+pattern+" matches no table")
	}
	return entries, errors.Join(CheckNames(entries, p.Config.CMDB), p.checkTopics(entries))
}

func (p *Pipeline) addTables(entries []config.Table) (err error) {
	for _, entry := range entries {
		table := &Table{Table: entry, pipeline: p}
		if table.extractor, err = p.source.Table(entry); err != nil {
			return err
		}
		p.Tables = append(p.Tables, table)
	}
	return nil
}

// Expand replaces each pattern by the tables that it matches and that no other entry names.
// Those are optional, since nobody asked for them by name.
func Expand(ctx context.Context, dictionary *schema.Dictionary, entries []config.Table) (tables []config.Table, unmatched []string, err error) {
	var names []string
	if i := slices.IndexFunc(entries, func(entry config.Table) bool { return entry.IsPattern() }); i >= 0 {
		known, err := dictionary.Tables(ctx, servicenow.Query{})
		if err != nil {
			return nil, nil, fmt.Errorf("the pattern %s needs the list of tables: %w; grant read on sys_db_object, or name each table", entries[i].Name, err)
		}
		for _, table := range known {
			names = append(names, table.Name)
		}
	}
	tables, unmatched = expand(entries, names)
	return tables, unmatched, nil
}

// AmongStored is Expand for the tables that the lake has.
func AmongStored(entries []config.Table, states map[string]*record.State) []config.Table {
	tables, _ := expand(entries, slices.DeleteFunc(slices.Sorted(maps.Keys(states)), func(as string) bool { return states[as].Table != as }))
	return tables
}

func expand(entries []config.Table, names []string) (tables []config.Table, unmatched []string) {
	named := map[string]bool{}
	for _, entry := range entries {
		named[entry.Name], named[entry.As] = true, true
	}
	for _, entry := range entries {
		if !entry.IsPattern() {
			tables = append(tables, entry)
			continue
		}
		if !slices.ContainsFunc(names, entry.Matches) {
			unmatched = append(unmatched, entry.Name)
		}
		for _, name := range names {
			if entry.Matches(name) && config.IsTableName(name) && !named[name] {
				table := entry
				table.Name, table.As, table.Optional = name, name, true
				named[name], tables = true, append(tables, table)
			}
		}
	}
	return tables, unmatched
}

// CheckNames refuses a table whose name in the lake is one of nowlake's own.
func CheckNames(tables []config.Table, model bool) error {
	taken := map[string]bool{}
	for _, table := range tables {
		taken[table.As+"_envelope"], taken[table.As+"_history"] = true, true
	}
	var faults []error
	for _, table := range tables {
		if taken[table.As] || strings.HasPrefix(table.As, "nowlake_") || model && slices.Contains(cmdb.Reserved, table.As) {
			faults = append(faults, fmt.Errorf("table %s: nowlake needs the name %s itself; give the table another with `as`", table.Name, table.As))
		}
	}
	return config.Invalid(errors.Join(faults...))
}

// Select finds tables by either of their names. No names selects all.
func (p *Pipeline) Select(names []string) ([]*Table, error) {
	chosen, err := Named(p.Tables, (*Table).settings, names)
	if len(chosen) == 0 && err == nil {
		chosen = p.Tables
	}
	return chosen, err
}

// Named finds the tables that the user has named, in either mode.
func Named[T any](tables []T, settings func(T) config.Table, names []string) ([]T, error) {
	names = config.SplitList(strings.ToLower(strings.Join(names, ",")))
	var known []string
	var chosen []T
	for _, table := range tables {
		name, as := settings(table).Name, settings(table).As
		if known = append(known, name, as); slices.Contains(names, name) || slices.Contains(names, as) {
			chosen = append(chosen, table)
		}
	}
	var faults []error
	for _, name := range names {
		if !slices.Contains(known, name) {
			faults = append(faults, fmt.Errorf("%s is not among the settings' `tables`%s", name, suggest.Nearest(name, known)))
		}
	}
	return chosen, config.Invalid(errors.Join(faults...))
}
