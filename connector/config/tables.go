package config

import (
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
)

// mergedTables lists the tables to copy, each with table_defaults laid under it.
// Faults are left to the decoding of the user's own entries.
func mergedTables(defaults, user map[string]any, cmdb bool) (tables []Table) {
	common := Merge(defaults, user).Cut("table_defaults").Raw()
	entries := tableEntries(user["tables"])
	if cmdb {
		entries = overDefaults(tableEntries(defaults["tables"]), entries)
	}
	for _, entry := range entries {
		tables = append(tables, decodeTable(common, entry))
	}
	if !cmdb {
		return tables
	}
	// A filter or a mode that suits the user's own tables would leave the model short of rows.
	maps.DeleteFunc(common, func(key string, _ any) bool {
		return !slices.Contains([]string{"page_size", "sweep_every", "compare_every", "interval", "mask", "exclude"}, key)
	})
	for _, entry := range tableEntries(defaults["model_tables"]) {
		table := decodeTable(common, entry)
		table.Mode, table.Optional, table.ForModel = ModeSync, true, true
		if !slices.ContainsFunc(tables, func(own Table) bool { return own.Matches(table.Name) || lowerName(own.As) == table.Name }) {
			tables = append(tables, table)
		}
	}
	return tables
}

func decodeTable(layers ...map[string]any) (table Table) {
	_ = Decode(Merge(layers...).Raw(), &table)
	return table
}

// Matches reports whether the entry names a table, or is a pattern that covers it.
func (t *Table) Matches(name string) bool {
	matches, _ := path.Match(lowerName(t.Name), name) // a bad pattern is refused elsewhere
	return matches
}

// tableEntries spells out the short forms of the list: names alone, or one string of names.
func tableEntries(list any) []map[string]any {
	var entries []map[string]any
	if reflect.ValueOf(list).Kind() == reflect.Map {
		list = []any{list}
	}
	items, isList := list.([]any)
	if !isList && list != nil {
		for _, name := range SplitList(fmt.Sprint(list)) {
			entries = append(entries, map[string]any{"name": name})
		}
	}
	for _, item := range items {
		if entry, ok := item.(map[string]any); ok {
			entries = append(entries, entry)
		} else {
			entries = append(entries, tableEntries(item)...)
		}
	}
	return entries
}

// overDefaults lays the first entry for a default table over it, key by key, and adds the others.
func overDefaults(defaults, entries []map[string]any) []map[string]any {
	merged := slices.Clone(defaults)
	overridden := map[int]bool{}
	for _, entry := range entries {
		name := lowerName(fmt.Sprint(entry["name"]))
		i := slices.IndexFunc(defaults, func(d map[string]any) bool { return d["name"] == name })
		if i < 0 || overridden[i] {
			merged = append(merged, entry)
			continue
		}
		overridden[i] = true
		maps.Copy(merged[i], withoutNulls(entry))
	}
	return merged
}
