package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/knadh/koanf/providers/confmap"
	"github.com/knadh/koanf/v2"

	"nowlake/connector"
)

// Load reads and checks the settings. flags holds the keys set on the command line.
func Load(file string, getenv func(string) string, flags map[string]any) (*Config, error) {
	config, err := LoadPartial(file, getenv, flags)
	if err != nil {
		return nil, err
	}
	return config, nil
}

// LoadPartial is Load for a preflight. Beside the faults it returns the keys and tables that have none,
// unless the faults leave in doubt where to read or write.
func LoadPartial(file string, getenv func(string) string, flags map[string]any) (_ *Config, err error) {
	if file == "" {
		if file, err = FindFile(); err != nil {
			return nil, Invalid(err)
		}
	}
	l := loader{file: file}
	if l.defaults, err = Parse("config.yml", connector.Config); err != nil {
		return nil, err
	}
	var user map[string]any
	if file != "" {
		if user, err = ParseFile(file); err != nil {
			return nil, Invalid(err)
		}
	}
	overrides := koanf.New(".")
	_ = overrides.Load(confmap.Provider(environment(getenv), "."), nil) // a map cannot fail to load
	_ = overrides.Load(confmap.Provider(flags, "."), nil)
	chosen := Merge(user, overrides.Raw())
	if _, local := flags["db"]; local && flags["catalog"] == nil {
		chosen.Delete("catalog")
		chosen.Delete("warehouse_id")
	}
	misplaced := placePaths(file, chosen, overrides, fmt.Sprint(l.defaults["db"]))

	config, faults := l.decode(chosen)
	if faults = errors.Join(misplaced, faults, config.check()); faults == nil {
		return config, nil
	}
	faults = Invalid(fmt.Errorf("%s:\n%w", cmp.Or(file, "settings"), faults))
	if misplaced != nil {
		return nil, faults
	}
	return l.withoutFaults(chosen), faults
}

// loader makes settings from what the user has chosen: the file, the environment and the flags together.
type loader struct {
	file     string
	defaults map[string]any
}

// decode lays the chosen keys over the defaults. The result has yet to be checked.
func (l loader) decode(chosen *koanf.Koanf) (*Config, error) {
	// The tables are decoded twice: as written, for faults that point at the user's own entries, then merged.
	settings, config := Merge(l.defaults, chosen.Raw()), &Config{File: l.file}
	_ = settings.Set("tables", chosen.Get("tables"))
	settings.Delete("model_tables")
	faults := Decode(settings.Raw(), config)
	config.Tables = mergedTables(Merge(l.defaults).Raw(), chosen.Raw(), config.CMDB) // Raw makes copies, which may be changed
	return config, faults
}

// addressKeys say whom to ask and where to write. A default cannot stand in for one that is wrong.
var addressKeys = []string{"source", "db", "catalog", "warehouse_id", "servicenow.url", "servicenow.auth"}

// withoutFaults leaves out each key and table that has a fault. It is nil if one of addressKeys has.
func (l loader) withoutFaults(chosen *koanf.Koanf) *Config {
	only := func(keys ...string) *koanf.Koanf {
		some := koanf.New(".")
		for _, key := range keys {
			_ = some.Set(key, chosen.Get(key))
		}
		return some
	}
	sound := slices.Clone(addressKeys)
	if !l.accepts(only(sound...)) {
		return nil
	}
	for _, key := range Keys() {
		if key.Variable() != "" && chosen.Exists(key.Name) && l.accepts(only(append(sound, key.Name)...)) {
			sound = append(sound, key.Name)
		}
	}
	config, _ := l.decode(only(append(sound, "table_defaults", "tables")...)) // an entry's other keys still count
	tables := config.Tables
	config.Tables = nil
	_ = config.check() // for the clean form of the names
	for _, table := range tables {
		var f faults
		if table.check(&f); len(f) == 0 {
			config.Tables = append(config.Tables, table)
		}
	}
	return config
}

func (l loader) accepts(chosen *koanf.Koanf) bool {
	config, err := l.decode(chosen)
	return err == nil && config.check() == nil
}

// Merge lays each layer over those before it. Lists replace; a key with no value changes nothing.
func Merge(layers ...map[string]any) *koanf.Koanf {
	merged := koanf.New(".")
	for _, layer := range layers {
		_ = merged.Load(confmap.Provider(withoutNulls(layer), ""), nil) // a map cannot fail to load
	}
	return merged
}

func withoutNulls(layer map[string]any) map[string]any {
	kept := make(map[string]any, len(layer))
	for key, value := range layer {
		if section, ok := value.(map[string]any); ok {
			value = withoutNulls(section)
		}
		if value != nil {
			kept[key] = value
		}
	}
	return kept
}

func environment(getenv func(string) string) map[string]any {
	values := map[string]any{}
	for _, key := range Keys() {
		if value := getenv(key.Variable()); key.Variable() != "" && value != "" {
			values[key.Name] = value
		}
	}
	return values
}

func lowerName(name string) string { return strings.ToLower(strings.TrimSpace(name)) }
