package cmdb

import (
	"context"
	"slices"
	"strings"

	"nowlake/connector/lake"
)

// linkSources says which kind of link each field of the mapping gives away.
var linkSources = map[string]string{
	"applications.repository": "u_repository_id", "ownership.repository": "u_repository_id", "ownership.application": "u_repository_id",
	"applications.app_code": "name_match",
	"relationships.parent":  "cmdb_rel_ci", "relationships.child": "cmdb_rel_ci", "components.name": "cmdb_rel_ci", "sdlc_components.name": "cmdb_rel_ci",
	"devops_repositories.name": "sn_devops_repository", "devops_repositories.url": "sn_devops_repository", "devops_repositories.application": "sn_devops_repository",
	"devops_applications.application": "sn_devops_repository", "devops_applications.sdlc_component": "sn_devops_repository",
}

// repeatedValues says which columns of the histories repeat a field of the applications, or of the ownership table.
var repeatedValues = []struct{ field, history, column string }{
	{"owner", ownerHistory, "owner_id"}, {"team", ownerHistory, "team_id"}, {"team", coverageHistory, "team_id"}, {"criticality", coverageHistory, "criticality"},
}

// Removed is what has been taken out of the typed tables, by ServiceNow table.
type Removed struct {
	// Records are sys_ids in lower case. Columns are those that are now masked or left out.
	Records, Columns map[string][]string
}

// Needed gives, by table, the column without which the model cannot be built.
func (m *Mapping) Needed() map[string]string {
	needed := map[string]string{}
	for _, s := range []section{m.section("applications"), m.section("teams")} {
		if names := s.columns("name"); s.table != "" && len(names) == 1 {
			needed[s.table] = names[0]
		}
	}
	return needed
}

func (s section) columns(key string) []string {
	if i := slices.IndexFunc(s.fields, func(f field) bool { return f.key == key }); i >= 0 {
		return s.fields[i].columns
	}
	return nil
}

// loses reports whether a field is among the removed columns.
func (s section) loses(key string, removed Removed) bool {
	return slices.ContainsFunc(s.columns(key), func(column string) bool { return slices.Contains(removed.Columns[s.table], column) })
}

// Trace notes which of the periods that format 1 stored come from some records. It must run while their versions are still there.
func (m *Mapping) Trace(ctx context.Context, l *lake.Lake, in Input, removed Removed) error {
	bound, _ := m.bind(in)
	if err := bound.upgradeHistory(ctx, l.Session); err != nil {
		return err
	}
	for key, field := range map[string]string{"components": "name", "ownership": "repository"} {
		from, records := bound.From[key], removed.Records[m.section(key).table]
		if len(from.Fields[field]) == 0 || len(records) == 0 {
			continue
		}
		err := l.Write(ctx, "cmdb/trace_periods", map[string]any{
			"Schema": l.Silver, "As": from.As, "Columns": from.Fields[field], "Records": records, "Source": linkSources[key+"."+field],
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Forget takes out of the histories what came from removed records and columns, and nothing else.
// It follows a Build, which has ended their links.
func (m *Mapping) Forget(ctx context.Context, l *lake.Lake, in Input, removed Removed) error {
	bound, _ := m.bind(in)
	type lostColumn struct{ Source, As string }
	data := struct {
		lake.Names
		Schema                string
		Applications, Records []string
		Columns               []lostColumn
	}{Names: l.Names, Schema: l.Silver, Applications: removed.Records[m.Required()]}
	for _, s := range m.sections {
		data.Records = append(data.Records, removed.Records[s.table]...)
		for _, f := range s.fields {
			if source, as := linkSources[s.key+"."+f.key], bound.From[s.key].As; source != "" && as != "" && s.loses(f.key, removed) {
				data.Columns = append(data.Columns, lostColumn{source, as})
			}
		}
	}
	if len(data.Records)+len(data.Columns) > 0 {
		if err := l.Write(ctx, "cmdb/forget", data); err != nil {
			return err
		}
	}
	if len(data.Applications) > 0 {
		if err := l.Write(ctx, "cmdb/forget_applications", data); err != nil {
			return err
		}
	}
	return m.forgetValues(ctx, l, bound, removed)
}

func (m *Mapping) forgetValues(ctx context.Context, l *lake.Lake, bound model, removed Removed) error {
	type source struct {
		As      string
		Columns []string
	}
	applications, ownership := m.section("applications"), m.section("ownership")
	for _, repeated := range repeatedValues {
		like := "%"
		switch {
		case applications.loses(repeated.field, removed) || ownership.loses(repeated.field, removed):
		case repeated.field == "owner" && len(removed.Records[ownership.table]) > 0:
			like = "%@%" // an erased row may have named an owner by address
		default:
			continue
		}
		var from []source
		for _, table := range bound.Sections("applications", "ownership") {
			from = append(from, source{table.As, table.Fields[repeated.field]})
		}
		err := l.Write(ctx, "cmdb/forget_values", map[string]any{"Schema": l.Silver, "History": repeated.history, "Column": repeated.column, "Like": like, "From": from})
		if err != nil {
			return err
		}
	}
	return nil
}

// StoredTables lists the model's tables that exist, the shared ones too.
func StoredTables(l *lake.Lake) (tables []lake.Name) {
	own := slices.Clone(histories)
	for _, table := range slices.Concat(derived...) {
		own = append(own, table.name)
	}
	written, _ := SharedTables()
	for schema, names := range map[string][]string{l.Silver: own, platformSchema: written} {
		for _, name := range names {
			if l.Has(schema, name) {
				tables = append(tables, lake.Name{Schema: schema, Table: name})
			}
		}
	}
	slices.SortFunc(tables, func(a, b lake.Name) int { return strings.Compare(a.String(), b.String()) })
	return tables
}
