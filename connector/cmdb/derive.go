package cmdb

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"

	"nowlake/connector/lake"
	"nowlake/connector/repolist"
)

// derived are the tables that keep the results of the costly steps. Each comes after those that it reads.
var derived = []struct {
	table, statement string
	reads            []string
}{
	{listTable, "", nil},
	{repositoryTable, "cmdb/write_repositories", []string{listTable}},
	{componentTable, "cmdb/write_components", nil},
	{linkTable, "cmdb/write_links", []string{repositoryTable, componentTable}},
	{contactTable, "cmdb/write_contacts", nil},
}

// derive writes the derived tables that are missing or out of date. It returns
// a survey that holds afterwards, and whether it wrote any.
func (m model) derive(ctx context.Context, session *lake.Session, in Input) (found survey, wrote bool, err error) {
	created, err := m.writeDerived(ctx, session, in.List, func(table string) bool { return !slices.Contains(in.Existing, table) })
	if err != nil {
		return nil, false, err
	}
	if found, err = m.survey(ctx, session); err != nil {
		return nil, false, err
	}
	renewed, err := m.writeDerived(ctx, session, in.List, func(table string) bool { return found[table].due > 0 })
	if renewed && err == nil {
		found, err = m.survey(ctx, session)
	}
	return found, created || renewed, err
}

// writeDerived writes the tables that are due, and those that read them.
func (m model) writeDerived(ctx context.Context, session *lake.Session, list *repolist.List, due func(table string) bool) (wrote bool, err error) {
	written := map[string]bool{}
	for _, d := range derived {
		if !due(d.table) && !slices.ContainsFunc(d.reads, func(table string) bool { return written[table] }) {
			continue
		}
		if d.table == listTable {
			err = m.writeList(ctx, session, list)
		} else {
			err = session.Exec(ctx, d.statement, m)
		}
		if err != nil {
			return false, err
		}
		written[d.table] = true
	}
	return len(written) > 0, nil
}

func (m model) writeList(ctx context.Context, session *lake.Session, list *repolist.List) error {
	data := struct{ Schema, Digest, Staged string }{Schema: m.Schema, Digest: m.ListDigest}
	if m.ListDigest != "" {
		write := func(w io.Writer) error { return parquet.Write(w, list.Entries, parquet.DataPageVersion(1)) }
		staged, remove, err := session.Engine.Stage(ctx, lake.NamesFor(m.Source).Bronze, write)
		if err != nil {
			return fmt.Errorf("stage the repository list: %w", err)
		}
		defer remove()
		data.Staged = staged
	}
	return session.Exec(ctx, "cmdb/write_list", data)
}
