package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"nowlake/connector/cmdb"
	"nowlake/connector/config"
	"nowlake/connector/extract"
	"nowlake/connector/servicenow"
	"nowlake/connector/suggest"
)

// prepareTables refuses bad filters before it signs in, then spells out the patterns.
func (p *Pipeline) prepareTables(ctx context.Context) error {
	entries := p.Config.Tables
	if len(entries) == 0 {
		return config.Invalid(errors.New("there is nothing to copy: list `tables`, or leave `cmdb` on"))
	}
	source := extract.NewSource(p.Client, p.MaskKey)
	if p.Limits != nil {
		source.Limits = *p.Limits
	}
	var faults []error
	for _, entry := range entries {
		_, err := source.Table(entry)
		faults = append(faults, err)
	}
	if err := errors.Join(faults...); err != nil {
		return err
	}
	first := "sys_db_object"
	if !entries[0].IsPattern() {
		first = entries[0].Name
	}
	if err := p.Client.SignIn(ctx, first); err != nil {
		return err
	}
	entries, unmatched, err := Expand(ctx, servicenow.NewDictionary(p.Client), entries)
	if err != nil {
		return err
	}
	for _, pattern := range unmatched {
		p.notes = append(p.notes, "the pattern "+pattern+" matches no table")
	}
	for _, entry := range entries {
		table := &Table{Table: entry, pipeline: p, grown: make(chan struct{}, 1)}
		if table.extractor, err = source.Table(entry); err != nil {
			return err
		}
		p.Tables = append(p.Tables, table)
	}
	return errors.Join(CheckNames(entries, p.Config.CMDB), p.checkTopics())
}

// Expand replaces each pattern by the tables that it matches and that no other entry names.
// Those are optional, since nobody asked for them by name.
func Expand(ctx context.Context, dictionary *servicenow.Dictionary, entries []config.Table) (tables []config.Table, unmatched []string, err error) {
	named := map[string]bool{}
	for _, entry := range entries {
		named[entry.Name], named[entry.As] = true, true
	}
	for _, entry := range entries {
		if !entry.IsPattern() {
			tables = append(tables, entry)
			continue
		}
		known, err := dictionary.Tables(ctx, servicenow.Query{})
		if err != nil {
			return nil, nil, fmt.Errorf("the pattern %s needs the list of tables: %w; grant read on sys_db_object, or name each table", entry.Name, err)
		}
		pattern, matched := entry, false
		for _, table := range known {
			if pattern.Matches(table.Name) && config.IsTableName(table.Name) {
				if matched = true; !named[table.Name] {
					named[table.Name] = true
					entry.Name, entry.As, entry.Optional = table.Name, table.Name, true
					tables = append(tables, entry)
				}
			}
		}
		if !matched {
			unmatched = append(unmatched, pattern.Name)
		}
	}
	return tables, unmatched, nil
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
	names = config.SplitList(strings.ToLower(strings.Join(names, ",")))
	if len(names) == 0 {
		return p.Tables, nil
	}
	var known []string
	for _, table := range p.Tables {
		known = append(known, table.Name, table.As)
	}
	var faults []error
	for _, name := range names {
		if !slices.Contains(known, name) {
			faults = append(faults, fmt.Errorf("%s is not among the settings' `tables`%s", name, suggest.Nearest(name, known)))
		}
	}
	return slices.DeleteFunc(slices.Clone(p.Tables), func(table *Table) bool {
		return !slices.Contains(names, table.Name) && !slices.Contains(names, table.As)
	}), config.Invalid(errors.Join(faults...))
}
