package lakeflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"nowlake/connector/config"
	"nowlake/connector/lake"
	"nowlake/connector/record"
	"nowlake/connector/servicenow"
	"nowlake/connector/support/suggest"
)

// The bundle's variables that nowlake knows the values of.
const (
	catalogVariable    = "${var.catalog}"
	connectionVariable = "${var.connection}"
)

// mostTables is Lakeflow's limit for one pipeline.
const mostTables = 250

var bookkeeping = []string{record.KeyColumn, record.CreatedColumn, record.UpdatedColumn, record.ModCountColumn}

// Validation is what Validate found in order.
type Validation struct {
	Instance    string   `json:"instance"`
	File        string   `json:"file"`
	Connections []string `json:"connections"`
	// Tables are the pipeline's, by their names in the lake.
	Tables []string `json:"tables"`
	// Workspace says whether the connections and the destination were checked too.
	Workspace bool     `json:"workspace_checked"`
	Notes     []string `json:"notes,omitempty"`
}

// Validate tries the credentials, and checks that the pipeline in file lands the tables and
// columns of the settings and no others. connection is the value of the bundle's variable.
// With a workspace it checks the connection and Bronze too, and creates that schema if it is absent.
// It reports all faults at once.
func (s *Source) Validate(ctx context.Context, file, connection string, workspace *Workspace) (*Validation, error) {
	definitions, errFile := readDefinitions(file)
	errSignIn := s.signIn(ctx)
	v := &validator{Source: s, signedIn: errSignIn == nil, faults: []error{config.Invalid(errFile), errSignIn}}
	v.Validation = Validation{Instance: s.client.Host(), File: file, Workspace: workspace != nil}
	for _, d := range definitions {
		name := strings.TrimSpace(strings.ReplaceAll(d.Connection, connectionVariable, connection))
		if name == "" || strings.Contains(name, "${") {
			v.add(d.fault("connection_name", "is %q; write %s or a connection's name", d.Connection, connectionVariable))
		} else if v.Connections = append(v.Connections, name); workspace != nil {
			v.add(workspace.checkConnection(ctx, d, name))
		}
		v.checkObjects(ctx, d)
	}
	if workspace != nil {
		v.add(v.prepareBronze(ctx, workspace.Engine))
	}
	return &v.Validation, errors.Join(v.faults...)
}

type validator struct {
	*Source
	Validation
	// signedIn says that the instance can be asked.
	signedIn bool
	faults   []error
}

func (v *validator) add(fault error) { v.faults = append(v.faults, fault) }

func (v *validator) checkObjects(ctx context.Context, d definition) {
	if len(d.Objects) > mostTables {
		v.add(d.fault("objects", "has %d entries, but a pipeline takes %d; copy fewer tables, or use direct mode", len(d.Objects), mostTables))
		return
	}
	var names []string
	for _, table := range v.config.Tables {
		names = append(names, table.Name)
	}
	listed := map[string]bool{}
	for i, object := range d.Objects {
		key, spec := fmt.Sprintf("objects[%d].table", i), object.Table
		if spec == nil {
			v.add(d.fault(key, "is missing; list tables one by one, since a whole schema would land every column of every table"))
			continue
		}
		// The settings may copy one table under two names.
		at := slices.IndexFunc(v.config.Tables, func(t config.Table) bool { return t.Name == spec.Source && t.As == spec.destination() })
		if at < 0 {
			at = slices.Index(names, spec.Source)
		}
		if at < 0 {
			v.add(d.fault(key+".source_table", "is %q, which is not among the settings' `tables`: add it there, or remove it here%s",
				spec.Source, suggest.Nearest(spec.Source, names)))
			continue
		}
		table := v.config.Tables[at]
		if listed[table.As] {
			v.add(d.fault(key, "lists %s a second time; remove it", table.Name))
			continue
		}
		listed[table.As], v.Tables = true, append(v.Tables, table.As)
		v.checkDestination(d, key, *spec, table)
		v.checkOptions(ctx, d, key+".table_configuration", spec.Options.over(d.Defaults), table)
	}
	for _, table := range v.config.Tables {
		if !listed[table.As] {
			v.reportUnlisted(ctx, d, table)
		}
	}
}

// reportUnlisted is for a table of the settings that the pipeline does not land.
func (v *validator) reportUnlisted(ctx context.Context, d definition, table config.Table) {
	readable := !table.ForModel
	if table.Optional && v.signedIn {
		_, err := v.client.Count(ctx, table.Name, servicenow.Query{})
		readable = !servicenow.Unreadable(err)
	}
	switch {
	case table.ForModel && readable:
		v.Notes = append(v.Notes, fmt.Sprintf("the CMDB model would read %s too; add it to %s, with include_columns [%s]",
			table.Name, d.file, strings.Join(slices.Concat(bookkeeping, table.Columns), ", ")))
	case table.ForModel:
	case !readable:
		v.Notes = append(v.Notes, fmt.Sprintf("%s is skipped: it is not in the pipeline, and the account cannot read it", table.Name))
	default:
		v.add(d.fault("objects", "lacks %s; add `- table: {source_schema: default, source_table: %[1]s, destination_catalog: %q, destination_schema: %s, destination_table: %s}`",
			table.Name, catalogVariable, lake.NamesFor(v.config.Source).Bronze, table.As))
	}
}

func (t tableSpec) destination() string { return strings.ToLower(cmp.Or(t.Table, t.Source)) }

func (v *validator) checkDestination(d definition, key string, spec tableSpec, table config.Table) {
	catalog := strings.Trim(v.config.Catalog, " `")
	if spec.Catalog == "" || catalog != "" && spec.Catalog != catalogVariable && !strings.EqualFold(spec.Catalog, catalog) {
		v.add(d.fault(key+".destination_catalog", "is %q, but nowlake reads the catalog that it is given; write %s", spec.Catalog, catalogVariable))
	}
	if bronze := lake.NamesFor(v.config.Source).Bronze; !strings.EqualFold(spec.Schema, bronze) {
		v.add(d.fault(key+".destination_schema", "is %q, but the source %s is read from %s; write that", spec.Schema, v.config.Source, bronze))
	}
	if spec.destination() != table.As {
		v.add(d.fault(key+".destination_table", "is %q, but the settings store %s as %s; write that, or change `as` there", spec.destination(), table.Name, table.As))
	}
}

// checkOptions keeps out of Bronze what a direct run would. A view could hide it, but it would be stored.
func (v *validator) checkOptions(ctx context.Context, d definition, key string, options tableOptions, table config.Table) {
	if !slices.Contains([]string{"", "SCD_TYPE_1", "SCD_TYPE_2"}, options.SCD) {
		v.add(d.fault(key+".scd_type", "is %s, which cannot follow edits and deletes; write SCD_TYPE_1", options.SCD))
	}
	if len(options.Include) > 0 && len(options.Exclude) > 0 {
		v.add(d.fault(key, "has both include_columns and exclude_columns, but Lakeflow takes one; keep the first"))
		return
	}
	if len(table.Columns) > 0 && len(options.Include) == 0 {
		wanted := slices.DeleteFunc(slices.Concat(bookkeeping, table.Columns), func(name string) bool { return slices.Contains(table.Exclude, name) })
		v.add(d.fault(key+".include_columns", "is missing, but the settings store only some columns of %s; write [%s]", table.Name, strings.Join(wanted, ", ")))
		return
	}
	if len(table.Columns) == 0 && len(options.Include) > 0 {
		v.add(d.fault(key+".include_columns", "is set, but the settings store every column of %s; remove it, or list the same `columns` there", table.Name))
		return
	}
	if !v.signedIn {
		return
	}
	described, err := v.describe(ctx, table)
	if err != nil {
		v.add(err)
		return
	}
	var known []string
	for _, column := range described.Columns {
		known = append(known, column.Name)
	}
	if len(known) == 0 {
		// Without the dictionary, a password column would go unnoticed.
		v.add(fmt.Errorf("the instance does not describe %s to this account; check the name, and grant read on sys_db_object and sys_dictionary, "+
			"which Lakeflow needs too", table.Name))
		return
	}
	for _, name := range table.Own(table.Exclude) {
		if !slices.Contains(known, name) {
			v.add(config.Invalid(fmt.Errorf("table %s: exclude names %s, which it does not have%s", table.Name, name, suggest.Nearest(name, known))))
		}
	}
	allowed := v.allowed(table, described, known)
	var unwanted, missing []string
	for _, name := range known {
		wanted := slices.ContainsFunc(allowed, func(c record.Column) bool { return c.Name == name })
		if lands := options.lands(name); lands && !wanted {
			unwanted = append(unwanted, name)
		} else if wanted && !lands {
			missing = append(missing, name)
		}
	}
	list, toDrop, toKeep := ".exclude_columns", "add them here", "take them out here"
	if len(options.Include) > 0 {
		list, toDrop, toKeep = ".include_columns", toKeep, toDrop
	}
	if len(unwanted) > 0 {
		v.add(d.fault(key+list, "would land columns of %s that are passwords or that the settings leave out (%s); %s", table.Name, strings.Join(unwanted, ", "), toDrop))
	}
	if len(missing) > 0 {
		v.add(d.fault(key+list, "leaves out columns of %s that the settings store (%s); %s, or `exclude` them there", table.Name, strings.Join(missing, ", "), toKeep))
	}
}

// prepareBronze leaves the pipeline a schema with nothing of direct mode's in its way.
func (v *validator) prepareBronze(ctx context.Context, engine lake.Engine) error {
	l, err := lake.Open(ctx, engine, v.config.Source)
	if err != nil {
		return err
	}
	if _, err := v.refuseDirect(ctx, l); err != nil || errors.Join(v.faults...) != nil {
		return err
	}
	// Asking first, since the account may not create schemas if others own them.
	if _, err = engine.Tables(ctx, l.Bronze); errors.Is(err, lake.ErrNoSchema) {
		return l.Exec(ctx, "lake/create_schema", l.Bronze)
	}
	return err
}
