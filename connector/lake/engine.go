package lake

import (
	"context"
	"database/sql"
	"errors"
	"io"

	statements "nowlake/sql"
)

// Engine is a SQL destination. Its methods are safe for concurrent use.
//
// An engine may send any statement twice, so every statement is idempotent.
type Engine interface {
	statements.Dialect

	// Exec runs one statement. It rides out a conflict with another writer.
	Exec(ctx context.Context, statement string) error
	// Query runs one statement and hands its rows to read, which need neither
	// close them nor check their error. Timestamps arrive in UTC.
	Query(ctx context.Context, statement string, read func(*sql.Rows) error) error

	// Tables lists a schema's tables and views, in lower case. An absent schema is ErrNoSchema.
	Tables(ctx context.Context, schema string) ([]string, error)

	// Stage puts the Parquet file that write produces where the engine can read
	// it, and returns the FROM item that does. It needs the schema's lock.
	// remove works even after ctx has ended.
	Stage(ctx context.Context, schema string, write func(io.Writer) error) (from string, remove func(), err error)

	// Lock makes this process the only writer of one source, named by its Bronze
	// schema, which Lock creates if need be. It clears what a killed writer left
	// staged. While another writer lives it fails with ErrLocked, naming it.
	Lock(ctx context.Context, schema string) (Lease, error)

	// Purge takes the bytes of deleted and replaced rows of these tables off the disk.
	Purge(ctx context.Context, tables ...Name) error

	// Local reports whether the engine runs inside this process, where a
	// statement is cheap and compressing a staged file gains nothing.
	Local() bool

	Close() error
}

// Name is a table in a schema.
type Name struct{ Schema, Table string }

func (n Name) String() string { return n.Schema + "." + n.Table }

// Lease is the right to write one source.
type Lease interface {
	// Epoch rises whenever an earlier writer may have left a statement running:
	// it was killed, or never learnt a write's outcome. It starts at 0.
	Epoch() int64
	// Lost is closed if the lease could not be kept. The holder must then stop.
	Lost() <-chan struct{}
	// Release gives the lease up.
	Release(ctx context.Context) error
}

// Errors that engines wrap.
var (
	ErrNoSchema = errors.New("no such schema")
	ErrLocked   = errors.New("another run is writing this destination")
)
