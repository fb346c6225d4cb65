// Package lakeflow is the mode in which Databricks' own connector fills Bronze.
// nowlake checks the pipeline before it runs (Validate), and afterwards builds the
// same Silver tables as a direct run from what it landed (BuildSilver).
package lakeflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"nowlake/connector/cmdb"
	"nowlake/connector/cmdb/repolist"
	"nowlake/connector/config"
	"nowlake/connector/lake"
	"nowlake/connector/pipeline"
	"nowlake/connector/record"
	"nowlake/connector/schema"
	"nowlake/connector/schema/policy"
	"nowlake/connector/servicenow"
)

// Source is an instance, with settings that this mode can honour.
type Source struct {
	config     *config.Config
	mapping    *cmdb.Mapping
	list       *repolist.List
	client     *servicenow.Client
	dictionary *schema.Dictionary
}

// Open checks the settings. It sends nothing.
func Open(settings *config.Config, client *servicenow.Client) (s *Source, err error) {
	s = &Source{config: settings, client: client, dictionary: schema.NewDictionary(client)}
	if settings.CMDB {
		var errList error
		s.mapping, err = cmdb.LoadMapping(settings.Mapping)
		s.list, errList = repolist.Read(settings.Repositories)
		err = errors.Join(err, config.Invalid(errList))
	}
	return s, errors.Join(err, checkSettings(settings), pipeline.CheckNames(settings.Tables, settings.CMDB))
}

// checkSettings refuses what only a direct run can do. How often and how fast to read is not refused, as it changes no row.
func checkSettings(settings *config.Config) error {
	var faults []error
	refuse := func(isSet bool, what, cure string) {
		if isSet {
			faults = append(faults, fmt.Errorf("%s needs direct mode; %s", what, cure))
		}
	}
	if len(settings.Tables) == 0 {
		faults = append(faults, errors.New("there is nothing to copy: list `tables`, or leave `cmdb` on"))
	}
	refuse(settings.ServiceNow.Zone != time.UTC, "servicenow.timezone", "remove it")
	refuse(len(settings.Kafka.Brokers) > 0, "kafka.brokers", "remove it")
	refuse(settings.Callback.URL != "", "callback.url", "remove it, and use the job's notifications")
	for _, t := range settings.Tables {
		key := "table " + t.Name + ": "
		refuse(t.IsPattern(), key+"a pattern", "name each table")
		// The model picks its own rows, so a table that is there for it may land whole.
		refuse(t.Query != "" && !t.ForModel, key+"query", "remove it, or filter with the pipeline's row_filter")
		refuse(t.IncrementalQuery != "", key+"incremental_query", "remove it")
		refuse(t.Mode != config.ModeSync, key+"mode "+t.Mode, "remove it")
		refuse(!t.Start.IsZero(), key+"start", "remove it, or filter with the pipeline's row_filter")
		refuse(t.Marker != "", key+"marker", "remove it")
		refuse(len(t.Mask) > 0, key+"mask", "Lakeflow would store the values in the clear, so exclude those columns")
		refuse(t.CallbackURL != "", key+"callback_url", "remove it, and use the job's notifications")
		refuse(t.DisplayValues, key+"display_values", "remove it")
		refuse(slices.ContainsFunc(t.Columns, func(name string) bool { return strings.Contains(name, ".") }),
			key+"a dot-walked column", "copy the table that it leads to")
	}
	return config.Invalid(errors.Join(faults...))
}

func (s *Source) signIn(ctx context.Context) error {
	return s.client.SignIn(ctx, s.config.Tables[0].Name)
}

// describe reads a table's columns. There are none if the account cannot read the dictionary.
func (s *Source) describe(ctx context.Context, table config.Table) (record.Schema, error) {
	columns, err := s.dictionary.Columns(ctx, table.Name)
	if errors.Is(err, schema.ErrNoDictionary) {
		return record.Schema{}, nil
	}
	return record.Schema{Columns: columns}, err
}

// allowed returns those of the named columns that a direct run would store, as it would describe them.
func (s *Source) allowed(table config.Table, described record.Schema, names []string) []record.Column {
	var landed record.Schema
	for _, name := range names {
		landed.Columns = append(landed.Columns, *cmp.Or(described.Column(name), &record.Column{Name: name}))
	}
	return policy.FromSettings(s.config, nil).For(table, landed).Columns()
}

// refuseDirect fails if a direct run has left tables, or its record of them, in Bronze.
// It returns the notes that are kept beside the states.
func (s *Source) refuseDirect(ctx context.Context, l *lake.Lake) (map[string]string, error) {
	saved, err := l.Load(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the state: %w", err)
	}
	if len(saved.Erasures) > 0 {
		return nil, fmt.Errorf("records or columns have been erased from this lake, and a Lakeflow pipeline would bring them back. Stay in direct mode; "+
			"or leave them out of the pipeline, and drop %s.nowlake_state", l.Bronze)
	}
	var direct []string
	for _, table := range s.config.Tables {
		elsewhere, err := l.Table(table.As, "").MadeElsewhere(ctx)
		if err != nil {
			return nil, err
		}
		if l.Has(l.Bronze, table.As) && !elsewhere {
			direct = append(direct, table.As)
		}
	}
	if len(saved.States) > 0 {
		direct = append(direct, "nowlake_state")
	}
	if len(direct) == 0 {
		return saved.Notes, nil
	}
	return nil, fmt.Errorf("direct mode has tables in %s (%s), and a source has one mode. Use --mode direct; "+
		"or to switch, stop the direct job, drop those tables (or rename them, to keep their history) and run again; or set another `source`",
		l.Bronze, strings.Join(direct, ", "))
}
