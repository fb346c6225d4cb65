//go:build cgo

package duckdb

import (
	"context"
	"database/sql"
	"errors"
	"os"

	"nowlake/connector/lake"
	"nowlake/connector/support/localfile"
)

// Purge implements lake.Engine. DuckDB leaves old bytes in free blocks, so the
// whole file is written anew. No other statement may run meanwhile.
func (e *Engine) Purge(ctx context.Context, _ ...lake.Name) error {
	fresh := e.path + ".fresh"
	statement, errRender := e.statements.Render("duckdb/copy_file", fresh)
	old, errStat := os.Stat(e.path)
	if err := errors.Join(errRender, errStat, os.RemoveAll(fresh), os.RemoveAll(fresh+".wal")); err != nil {
		return err
	}
	// Both files stay locked until the old one is closed, so no other process opens either halfway.
	err := e.file.use(ctx, func(db *sql.DB) error {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			return err
		}
		return errors.Join(localfile.Inherit(fresh, old), os.Rename(fresh, e.path))
	})
	return errors.Join(err, e.file.close(), os.RemoveAll(fresh))
}
