//go:build cgo

package duckdb

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"nowlake/connector/lake"
	"nowlake/connector/support/localfile"
)

// Lock implements lake.Engine with a lock file beside the database, which the
// operating system releases if the process dies.
func (e *Engine) Lock(ctx context.Context, schema string) (lake.Lease, error) {
	// Each name would have its own locks and log, and would keep the old bytes after a purge.
	if localfile.HasHardLinks(e.path) {
		return nil, fmt.Errorf("%s has a hard link, so a second writer could not be kept out; replace the other name by a symlink or a copy", e.path)
	}
	if err := os.MkdirAll(filepath.Dir(e.path), 0o750); err != nil {
		return nil, err
	}
	lock := flock.New(e.path + "." + schema + ".lock")
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	if !locked {
		holder, _ := os.ReadFile(lock.Path())
		return nil, fmt.Errorf("%w: process %s holds %s; wait for it or stop it", lake.ErrLocked, holder, lock.Path())
	}
	held := lease{lock: lock, staging: e.staging(schema)}
	create, err := e.statements.Render("lake/create_schema", schema)
	if err == nil {
		// The holder's number is only a courtesy, and Windows refuses to write a locked file.
		_ = os.WriteFile(lock.Path(), fmt.Append(nil, os.Getpid()), 0o600)
		err = errors.Join(os.RemoveAll(held.staging), os.Mkdir(held.staging, 0o700), e.Exec(ctx, create))
	}
	if err != nil {
		return nil, errors.Join(err, held.Release(ctx))
	}
	return held, nil
}

// Stage implements lake.Engine.
func (e *Engine) Stage(_ context.Context, schema string, write func(io.Writer) error) (string, func(), error) {
	staged, err := os.CreateTemp(e.staging(schema), "*.parquet")
	if err != nil {
		return "", nil, err
	}
	remove := func() { _ = os.Remove(staged.Name()) }
	if err := errors.Join(write(staged), staged.Close()); err != nil {
		remove()
		return "", nil, err
	}
	return "read_parquet(" + e.Literal(staged.Name()) + ")", remove, nil
}

func (e *Engine) staging(schema string) string { return e.path + "." + schema + ".staging" }

// lease cannot be lost, and a local statement dies with its process, so its epoch never rises.
type lease struct {
	lock    *flock.Flock
	staging string
}

func (lease) Epoch() int64          { return 0 }
func (lease) Lost() <-chan struct{} { return nil }

func (l lease) Release(context.Context) error {
	return errors.Join(os.RemoveAll(l.staging), l.lock.Unlock())
}
