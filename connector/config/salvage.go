package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"nowlake/connector"
)

// Salvaged is what is sound in a settings file that Load refuses, so that a preflight can go on with it.
type Salvaged struct {
	// Getenv adds the file's sound values to the environment. Load them with no file.
	Getenv func(string) string

	defaults, user map[string]any
}

// addressKeys say whom to ask and where to write. A default cannot stand in for one that is wrong.
var addressKeys = []string{"source", "db", "catalog", "warehouse_id", "servicenow.auth"}

// Salvage fails if the file is not even YAML.
func Salvage(file string, getenv func(string) string) (*Salvaged, error) {
	file = cmp.Or(file, DefaultFile)
	user, err := ParseFile(file)
	if err != nil {
		return nil, err
	}
	written, sound := Merge(user), map[string]string{}
	if _, err := os.Stat(filepath.Join(filepath.Dir(file), "mapping.yml")); err == nil && !written.Exists("mapping") {
		written = Merge(user, map[string]any{"mapping": "mapping.yml"})
	}
	for _, key := range Keys() {
		if key.Variable() == "" || !written.Exists(key.Name) {
			continue
		}
		value := fmt.Sprint(written.Get(key.Name))
		if key.IsPath() && value != "" && !filepath.IsAbs(value) {
			value = filepath.Join(filepath.Dir(file), value)
		}
		_, err := Load(os.DevNull, func(string) string { return "" }, map[string]any{key.Name: value})
		if err == nil || slices.Contains(addressKeys, key.Name) {
			sound[key.Variable()] = value
		}
	}
	s := &Salvaged{user: user, Getenv: func(name string) string { return cmp.Or(getenv(name), sound[name]) }}
	s.defaults, err = Parse("config.yml", connector.Config)
	return s, err
}

// Tables lists the entries that have no fault of their own.
func (s *Salvaged) Tables(cmdb bool) (tables []Table) {
	entries := tableEntries(s.user["tables"])
	if cmdb {
		entries = overDefaults(tableEntries(s.defaults["tables"]), entries)
	}
	common := Merge(s.defaults, s.user).Cut("table_defaults").Raw()
	for _, entry := range entries {
		var table Table
		var f faults
		_ = Decode(Merge(common, entry).Raw(), &table) // Load has reported it, and the other keys still count
		if table.check(&f); len(f) == 0 {
			tables = append(tables, table)
		}
	}
	return tables
}
