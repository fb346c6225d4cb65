package databricks

import (
	"context"
	"errors"

	"nowlake/connector/lake"
)

// Purge implements lake.Engine. It ends time travel on the table. Keeping no old
// files is safe only because the caller is its one writer.
func (e *Engine) Purge(ctx context.Context, tables ...lake.Name) error {
	session := lake.NewSession(e)
	for _, table := range tables {
		var err error
		for _, statement := range []string{"purge_rows", "purge_allow", "purge_files"} {
			if err == nil {
				err = session.Exec(ctx, "databricks/"+statement, table)
			}
		}
		if err = errors.Join(err, session.Exec(context.WithoutCancel(ctx), "databricks/purge_done", table)); err != nil {
			return err
		}
	}
	return nil
}
