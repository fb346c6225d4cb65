package cmdb

import (
	"context"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"

	"nowlake/connector/lake"
	"nowlake/connector/repolist"
)

// findLinks stores the user's list, then all repositories, then the links, from the first
// whose inputs have changed. It returns a survey that holds afterwards.
func (m model) findLinks(ctx context.Context, session *lake.Session, list *repolist.List, found survey) (survey, error) {
	stale := false
	for _, step := range []struct {
		table string
		write func() error
	}{
		{listTable, func() error { return m.writeList(ctx, session, list) }},
		{repositoryTable, func() error { return session.Exec(ctx, "cmdb/write_repositories", m) }},
		{linkTable, func() error { return session.Exec(ctx, "cmdb/write_links", m) }},
	} {
		if stale = stale || found[step.table].due > 0; !stale {
			continue
		}
		if err := step.write(); err != nil {
			return nil, err
		}
	}
	if !stale {
		return found, nil
	}
	return m.survey(ctx, session)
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
