package config

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
)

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
