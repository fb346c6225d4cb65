package lakeflow

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"nowlake/connector/config"
)

// DefaultFile is where the bundle has its pipeline.
const DefaultFile = "resources/pipeline.yml"

// The part of a bundle's file that is checked here. `databricks bundle validate` checks the rest.
type (
	bundleFile struct {
		Resources resources             `koanf:"resources"`
		Targets   map[string]bundleFile `koanf:"targets"`
	}
	resources struct {
		Pipelines map[string]struct {
			Ingestion *ingestion `koanf:"ingestion_definition"`
		} `koanf:"pipelines"`
	}
	ingestion struct {
		Connection string `koanf:"connection_name"`
		Objects    []struct {
			Table *tableSpec `koanf:"table"`
		} `koanf:"objects"`
		Defaults tableOptions `koanf:"table_configuration"`
	}
	tableSpec struct {
		Source  string       `koanf:"source_table"`
		Catalog string       `koanf:"destination_catalog"`
		Schema  string       `koanf:"destination_schema"`
		Table   string       `koanf:"destination_table"`
		Options tableOptions `koanf:"table_configuration"`
	}
	tableOptions struct {
		SCD     string   `koanf:"scd_type"`
		Include []string `koanf:"include_columns"`
		Exclude []string `koanf:"exclude_columns"`
	}
)

// definition is one pipeline's ingestion_definition, and where it is.
type definition struct {
	ingestion
	file, key string
}

// fault names the file and the key, which goes on from the definition's.
func (d definition) fault(key, format string, args ...any) error {
	return config.Invalid(fmt.Errorf("%s: %s.%s: %s", d.file, d.key, key, fmt.Sprintf(format, args...)))
}

// readDefinitions finds a file's ingestion pipelines. One that several targets share is returned once.
func readDefinitions(file string) ([]definition, error) {
	values, err := config.ParseFile(file)
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("%s is not there; run this in the bundle's folder, or name the pipeline's file with --pipeline", file)
	} else if err != nil {
		return nil, err
	}
	var bundle bundleFile
	if err := config.Merge(values).Unmarshal("", &bundle); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	var found []definition
	lacking := ""
	collect := func(prefix string, r resources) {
		for _, name := range slices.Sorted(maps.Keys(r.Pipelines)) {
			key, given := prefix+"resources.pipelines."+name, r.Pipelines[name].Ingestion
			if given == nil {
				lacking = cmp.Or(lacking, key)
			} else if !slices.ContainsFunc(found, func(d definition) bool { return reflect.DeepEqual(d.ingestion, *given) }) {
				found = append(found, definition{*given, file, key + ".ingestion_definition"})
			}
		}
	}
	collect("", bundle.Resources)
	for _, target := range slices.Sorted(maps.Keys(bundle.Targets)) {
		collect("targets."+target+".", bundle.Targets[target].Resources)
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%s: %s: there is no ingestion_definition; add one, with a connection_name and an entry of objects for each table",
			file, cmp.Or(lacking, "resources.pipelines"))
	}
	return found, nil
}

// over lays a table's options over the pipeline's.
func (o tableOptions) over(defaults tableOptions) tableOptions {
	o.SCD = cmp.Or(o.SCD, defaults.SCD)
	if len(o.Include)+len(o.Exclude) == 0 {
		o.Include, o.Exclude = defaults.Include, defaults.Exclude
	}
	return o
}

// lands reports whether the pipeline stores a column.
func (o tableOptions) lands(column string) bool {
	same := func(name string) bool { return strings.EqualFold(name, column) }
	return !slices.ContainsFunc(o.Exclude, same) && (len(o.Include) == 0 || slices.ContainsFunc(o.Include, same))
}
