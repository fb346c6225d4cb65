package cmdb

import (
	"context"
	"slices"
	"time"

	"nowlake/connector/lake"
	"nowlake/connector/record"
)

// linkGrounds says which kind of link each field of the mapping gives away.
var linkGrounds = map[string]string{
	"applications.repository": "u_repository_id", "ownership.repository": "u_repository_id", "applications.app_code": "name_match",
	"relationships.parent": "cmdb_rel_ci", "relationships.child": "cmdb_rel_ci", "components.name": "cmdb_rel_ci",
}

// Forget takes out of the history of links what it says of erased records and
// columns of a table. It follows the Build, begun at since, that ended their links.
func (m *Mapping) Forget(ctx context.Context, l *lake.Lake, table string, erased record.Erased, since time.Time) error {
	var applications, sources []string
	if table == m.Required() {
		applications = erased.Records
	}
	for _, s := range m.sections {
		for _, f := range s.fields {
			source, gives := linkGrounds[s.key+"."+f.key]
			if gives && s.table == table && slices.ContainsFunc(f.columns, func(c string) bool { return slices.Contains(erased.Columns, c) }) {
				sources = append(sources, source)
			}
		}
	}
	return l.Write(ctx, "cmdb/forget", map[string]any{
		"Schema": l.Silver, "Applications": applications, "Sources": sources,
		"From": since.UTC().Format(time.DateTime), "To": time.Now().UTC().Format(time.DateTime),
	})
}
