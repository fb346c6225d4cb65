package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/knadh/koanf/providers/confmap"
	"github.com/knadh/koanf/v2"

	"nowlake/connector"
)

// DefaultFile is read, if it is there, when no file is named.
const DefaultFile = "nowlake.yml"

// Load reads and checks the settings. flags holds the keys set on the command line.
func Load(file string, getenv func(string) string, flags map[string]any) (*Config, error) {
	if _, err := os.Stat(DefaultFile); file == "" && err == nil {
		file = DefaultFile
	}
	defaults, err := Parse("config.yml", connector.Config)
	if err != nil {
		return nil, err
	}
	user := map[string]any{}
	if file != "" {
		if user, err = ParseFile(file); err != nil {
			return nil, Invalid(err)
		}
	}
	// A path in the file starts from the file's folder, wherever nowlake is run.
	folder := filepath.Dir(file)
	settings := Merge(defaults, user)
	for _, key := range Keys() {
		path, isText := settings.Get(key.Name).(string)
		if key.IsPath() && isText && path != "" && !filepath.IsAbs(path) && Merge(user).Exists(key.Name) {
			_ = settings.Set(key.Name, filepath.Join(folder, path)) // fails only under strict merging
		}
	}
	_ = settings.Load(confmap.Provider(environment(getenv), "."), nil)
	_ = settings.Load(confmap.Provider(flags, "."), nil)
	if _, local := flags["db"]; local && flags["catalog"] == nil {
		settings.Delete("catalog")
		settings.Delete("warehouse_id")
	}

	// The tables are decoded twice: as written, for faults that point at the user's own entries, then merged.
	config := &Config{File: file}
	_ = settings.Set("tables", user["tables"])
	settings.Delete("model_tables")
	faults := Decode(settings.Raw(), config)
	config.Tables = mergedTables(defaults, user, config.CMDB)
	if _, err := os.Stat(filepath.Join(folder, "mapping.yml")); config.Mapping == "" && err == nil {
		config.Mapping = filepath.Join(folder, "mapping.yml")
	}
	if faults = errors.Join(faults, config.check()); faults != nil {
		return nil, Invalid(fmt.Errorf("%s:\n%w", cmp.Or(file, "settings"), faults))
	}
	return config, nil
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
