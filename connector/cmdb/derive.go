package cmdb

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/sync/errgroup"

	"nowlake/connector/cmdb/repolist"
	"nowlake/connector/lake"
)

// derivedTable keeps the result of a costly step.
type derivedTable struct {
	name  string
	reads []string
}

// derived is in layers, each of which reads only those before it.
var derived = [][]derivedTable{
	{{name: listTable}},
	{{repositoryTable, []string{listTable}}, {name: componentTable}, {name: contactTable}},
	{{linkTable, []string{repositoryTable, componentTable}}},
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
	renewed, err := m.writeDerived(ctx, session, in.List, func(table string) bool {
		return found[table].due > 0 && (table != listTable || !in.SameRepositories)
	})
	if renewed && err == nil {
		found, err = m.survey(ctx, session)
	}
	return found, created || renewed, err
}

// writeDerived writes the tables that are due, and those that read them.
func (m model) writeDerived(ctx context.Context, session *lake.Session, list *repolist.List, due func(table string) bool) (wrote bool, err error) {
	written := map[string]bool{}
	for _, layer := range derived {
		var group errgroup.Group
		for _, table := range layer {
			if !due(table.name) && !slices.ContainsFunc(table.reads, func(read string) bool { return written[read] }) {
				continue
			}
			written[table.name] = true
			group.Go(func() error {
				if table.name == listTable {
					return m.writeList(ctx, session, list)
				}
				return session.Exec(ctx, "cmdb/write_"+strings.TrimPrefix(table.name, "nowlake_"), m)
			})
		}
		if err := group.Wait(); err != nil {
			return false, err
		}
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
