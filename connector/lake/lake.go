// Package lake keeps Bronze, the state, the run log and the typed Silver tables,
// over a small Engine interface. It knows nothing of ServiceNow.
package lake

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

// SharedSchema is the schema that other connectors write too.
const SharedSchema = "silver"

// ErrLeaseLost means that another run may have taken over.
var ErrLeaseLost = errors.New("this run could not keep its lease on the destination and has stopped writing; run it again")

// Names are where one source's tables are.
type Names struct{ Source, Bronze, Silver string }

// NamesFor returns a source's schemas.
func NamesFor(source string) Names {
	return Names{Source: source, Bronze: "bronze_" + source, Silver: "silver_" + source}
}

// Lake is one source's part of a destination. It is safe for concurrent use, one goroutine to a table.
type Lake struct {
	*Session
	Names
	// Zone is that of the raw times, if they are not UTC.
	Zone string

	// Keeper owns the states of a run.
	Keeper *Keeper

	// casts is a digest of the SQL that decides a typed value.
	casts string

	lease      Lease
	keyQueries *combiner[*keyQuery]
	saves      *combiner[savedState]

	mu sync.Mutex
	// present is the tables and views of each schema that exists.
	present map[string]map[string]bool
	// lastSeq is the highest batch number tried for each table, stored or not.
	lastSeq map[string]int64
}

// Open looks at a source's tables without the right to write them.
func Open(ctx context.Context, engine Engine, source string) (*Lake, error) {
	l := newLake(engine, source)
	return l, l.Refresh(ctx)
}

// Lock opens a source's tables as their one writer. Close gives the right up.
func Lock(ctx context.Context, engine Engine, source string) (*Lake, error) {
	l := newLake(engine, source)
	var err error
	if l.lease, err = engine.Lock(ctx, l.Bronze); err != nil {
		return nil, err
	}
	if err := l.Refresh(ctx); err != nil {
		return nil, errors.Join(err, l.Close(ctx))
	}
	return l, nil
}

func newLake(engine Engine, source string) *Lake {
	l := &Lake{Session: NewSession(engine), Names: NamesFor(source), present: map[string]map[string]bool{}, lastSeq: map[string]int64{}}
	l.Keeper, l.casts = newKeeper(l), digest(l.statements.Source("silver/cast", "silver/typed"))
	l.keyQueries = &combiner[*keyQuery]{run: l.runKeyQueries, limit: 5 * idsPerQuery}
	l.saves = &combiner[savedState]{run: l.saveStates, limit: 4 << 20}
	return l
}

// Close releases the lease, even after ctx has ended.
func (l *Lake) Close(ctx context.Context) error {
	if l.lease == nil {
		return nil
	}
	return l.lease.Release(context.WithoutCancel(ctx))
}

// Lost is closed if the right to write could not be kept.
func (l *Lake) Lost() <-chan struct{} { return l.lease.Lost() }

// Refresh lists the tables again, so that one that was dropped is made anew.
// One that another goroutine creates meanwhile is not forgotten.
func (l *Lake) Refresh(ctx context.Context) error {
	before := map[string]map[string]bool{}
	l.mu.Lock()
	for schema, tables := range l.present {
		before[schema] = maps.Clone(tables)
	}
	l.mu.Unlock()

	schemas := []string{l.Bronze, l.Silver, SharedSchema}
	listed := make([]map[string]bool, len(schemas))
	group, ctx := errgroup.WithContext(ctx)
	for i, schema := range schemas {
		group.Go(func() error {
			tables, err := l.Engine.Tables(ctx, schema)
			if errors.Is(err, ErrNoSchema) {
				return nil
			}
			listed[i] = map[string]bool{}
			for _, table := range tables {
				listed[i][table] = true
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("list the destination's tables: %w", err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for i, schema := range schemas {
		if listed[i] == nil && before[schema] == nil {
			continue // it is absent still, or was created meanwhile
		}
		for table := range l.present[schema] {
			if !before[schema][table] && listed[i] != nil {
				listed[i][table] = true
			}
		}
		l.present[schema] = listed[i]
	}
	return nil
}

// Has reports whether a table or view exists.
func (l *Lake) Has(schema, table string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.present[schema][table]
}

// Present lists a schema's tables and views.
func (l *Lake) Present(schema string) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Sorted(maps.Keys(l.present[schema]))
}

// Write runs a statement that changes something, if this run still may.
func (l *Lake) Write(ctx context.Context, statement string, data any) error {
	if l.lease == nil {
		return errors.New("the lake was opened for reading only")
	}
	select {
	case <-l.lease.Lost():
		return ErrLeaseLost
	default:
		return l.Exec(ctx, statement, data)
	}
}

// EnsureSchema creates one of the three schemas if it is absent. The account may lack the right to otherwise.
func (l *Lake) EnsureSchema(ctx context.Context, schema string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.present[schema] != nil {
		return nil
	}
	if err := l.Write(ctx, "lake/create_schema", schema); err != nil {
		return err
	}
	l.present[schema] = map[string]bool{}
	return nil
}

// Create runs the statement that makes or replaces a table or view.
func (l *Lake) Create(ctx context.Context, schema, table, statement string, data any) error {
	if err := l.EnsureSchema(ctx, schema); err != nil {
		return err
	}
	if err := l.Write(ctx, statement, data); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.present[schema] != nil {
		l.present[schema][table] = true
	}
	return nil
}

// Ensure is Create for a table or view that may be there already.
func (l *Lake) Ensure(ctx context.Context, schema, table, statement string, data any) error {
	if l.Has(schema, table) {
		return nil
	}
	return l.Create(ctx, schema, table, statement, data)
}
