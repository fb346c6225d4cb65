//go:build cgo

package duckdb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/duckdb/duckdb-go/v2"
	"github.com/gofrs/flock"

	statements "nowlake/sql"
)

const (
	// idleAfter is how long the file stays open after its last statement.
	idleAfter = 300 * time.Millisecond
	// busyWait is how long to wait for another process to let go of the file.
	busyWait = time.Minute
	// yieldWait is how long a new statement waits for running ones to end, when another process wants the file.
	yieldWait  = 2 * time.Second
	retryEvery = 10 * time.Millisecond
)

// file holds the database open only while it is in use. DuckDB lets one process
// at a time open a file, and `nowlake sql` must work beside a run or a watch.
//
// A busy watch is never idle, so a process that finds the file taken locks a second
// one, the queue, until it has got in. Whoever sees that lock lets it go first.
type file struct {
	path       string
	statements *statements.Statements

	mu    sync.Mutex
	db    *sql.DB
	users int
	idle  *time.Timer
}

func (f *file) use(ctx context.Context, work func(*sql.DB) error) error {
	db, err := f.acquire(ctx)
	if err != nil {
		return err
	}
	defer f.release()
	return work(db)
}

func (f *file) acquire(ctx context.Context) (*sql.DB, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.yield()
	if f.idle != nil {
		f.idle.Stop()
	}
	if f.db == nil {
		db, err := f.open(ctx)
		if err != nil {
			return nil, fmt.Errorf("open %s: %w", f.path, err)
		}
		f.db = db
	}
	f.users++
	return f.db, nil
}

// yield closes the database if another process is waiting for it. It needs mu.
func (f *file) yield() {
	for began := time.Now(); f.db != nil && time.Since(began) < yieldWait && f.wanted(); {
		if f.users == 0 {
			_ = f.closeUnused()
			return
		}
		f.mu.Unlock()
		time.Sleep(retryEvery)
		f.mu.Lock()
	}
}

func (f *file) queue() string { return f.path + ".queue.lock" }

// wanted reports whether the queue is locked. It does not create it.
func (f *file) wanted() bool {
	probe := flock.New(f.queue(), flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	return err == nil && !free
}

func (f *file) release() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.users--; f.users == 0 {
		// What is committed is in the log already, so a failed close loses nothing.
		f.idle = time.AfterFunc(idleAfter, func() { _ = f.close() })
	}
}

func (f *file) close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.closeUnused()
}

func (f *file) closeUnused() error {
	if f.db == nil || f.users > 0 {
		return nil
	}
	db := f.db
	f.db = nil
	return db.Close()
}

func (f *file) open(ctx context.Context) (*sql.DB, error) {
	attach, errAttach := f.statements.Render("duckdb/attach", f.path)
	session, errSession := f.statements.Render("duckdb/session", nil)
	macros, errMacros := f.statements.Render("duckdb/macros", nil)
	if err := errors.Join(errAttach, errSession, errMacros, os.MkdirAll(filepath.Dir(f.path), 0o750)); err != nil {
		return nil, err
	}
	attached := false
	connector, err := duckdb.NewConnector("?autoinstall_known_extensions=false&autoload_known_extensions=false",
		func(conn driver.ExecerContext) error {
			if !attached { // the first connection is made below, before any other
				if err := f.attachWhenFree(ctx, conn, attach); err != nil {
					return err
				}
				attached = true
			}
			_, err := conn.ExecContext(context.WithoutCancel(ctx), session, nil)
			return err
		})
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(connector)
	if _, err := db.ExecContext(ctx, macros); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func (f *file) attachWhenFree(ctx context.Context, conn driver.ExecerContext, attach string) error {
	queue := flock.New(f.queue())
	defer queue.Close()
	_, err := backoff.Retry(ctx, func() (result driver.Result, err error) {
		err = errors.New("other processes are waiting for the file")
		if queue.Locked() || !f.wanted() {
			// DuckDB reports a held lock as a plain I/O error.
			if result, err = conn.ExecContext(ctx, attach, nil); err == nil || !strings.Contains(err.Error(), "Could not set lock") {
				return result, backoff.Permanent(err)
			}
		}
		_, _ = queue.TryLock() // another may be ahead
		return nil, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(retryEvery)), backoff.WithMaxElapsedTime(busyWait))
	return err
}
