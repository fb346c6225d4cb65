package databricks

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"nowlake/connector/lake"
)

// leaseTable has one row, which says who may write the schema's source, and
// until when by the warehouse's clock.
const leaseTable = "_nowlake_lease"

// claim is what the lease's statements are filled in with.
type claim struct {
	Schema, Table string
	Token, Holder string
	Term          time.Duration
	Unsure        bool // a statement may still be running
}

// leaseRow is the table's row, as read at one moment.
type leaseRow struct {
	epoch         int64
	token, holder string
	asked         time.Time
	left          time.Duration // of the term
}

type lease struct {
	engine *Engine
	claim  claim
	epoch  int64

	expires   atomic.Int64 // in Unix nanoseconds: the monotonic clock stops while a laptop sleeps
	unsettled atomic.Int64 // statements sent whose outcome is not known
	renew     func() <-chan singleflight.Result
	stop      context.CancelFunc
	lost      context.Context // its cause says why
	lose      context.CancelCauseFunc
}

// Lock implements lake.Engine. With the lease free it costs two statements, and Release one.
func (e *Engine) Lock(ctx context.Context, schema string) (lake.Lease, error) {
	host, _ := os.Hostname()
	holder := fmt.Sprintf("process %d on %s", os.Getpid(), host)
	if e.options.JobRun != "" {
		holder += " (job run " + e.options.JobRun + ")"
	}
	held := &lease{engine: e, claim: claim{
		Schema: schema, Table: leaseTable, Token: rand.Text(), Holder: holder, Term: e.options.LeaseTerm,
	}}
	row, err := held.acquire(ctx)
	if err != nil {
		return nil, err
	}
	held.keep(context.WithoutCancel(ctx), row)
	if err := e.prepareVolume(ctx, schema); err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), held.claim.Term)
		defer cancel()
		return nil, errors.Join(err, held.Release(ctx))
	}
	return held, nil
}

// held lists the leases that have not been released.
func (e *Engine) held() []*lease {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.leases)
}

// acquire takes the lease, waiting for the term of whoever has it to end.
func (l *lease) acquire(ctx context.Context) (leaseRow, error) {
	row, err := l.take(ctx)
	if hasClass(err, "TABLE_OR_VIEW_NOT_FOUND") || hasClass(err, "SCHEMA_NOT_FOUND") {
		// Creating fails if another writer does so at the same moment, which is as good.
		errCreate := l.create(ctx)
		if row, err = l.take(ctx); err != nil && errCreate != nil {
			err = errCreate
		}
	}
	if err != nil || row.token == l.claim.Token {
		return row, err
	}
	for termEnds := time.Now().Add(row.left); row.token != "" && time.Now().Before(termEnds); {
		select {
		case <-ctx.Done():
			return row, context.Cause(ctx)
		case <-time.After(min(l.claim.Term/6, time.Until(termEnds))):
		}
		if row, err = l.read(ctx); err != nil {
			return row, err
		}
	}
	holder := row.holder
	if row, err = l.take(ctx); err == nil && row.token != l.claim.Token {
		err = fmt.Errorf("%w: %s holds the lease on %s.%s; wait for it or stop it",
			lake.ErrLocked, cmp.Or(row.holder, holder), l.engine.options.Catalog, l.claim.Schema)
	}
	return row, err
}

func (l *lease) create(ctx context.Context) error {
	// Even with IF NOT EXISTS, creating a schema needs a right that its users may lack.
	_, err := l.engine.Tables(ctx, l.claim.Schema)
	if errors.Is(err, lake.ErrNoSchema) {
		err = l.engine.session.Exec(ctx, "lake/create_schema", l.claim.Schema)
	}
	if err != nil {
		return err
	}
	return l.engine.session.Exec(ctx, "databricks/lease_create", l.claim)
}

// take claims the lease if it is free, and reads who has it then.
func (l *lease) take(ctx context.Context) (leaseRow, error) {
	if _, err := l.update(ctx, "databricks/lease_take", l.claim); err != nil {
		return leaseRow{}, err
	}
	return l.read(ctx)
}

func (l *lease) read(ctx context.Context) (leaseRow, error) {
	row, count := leaseRow{asked: time.Now()}, 0
	var milliseconds int64
	err := l.engine.session.Each(ctx, "databricks/lease_read", l.claim, func(rows *sql.Rows) error {
		count++
		return rows.Scan(&row.epoch, &row.token, &row.holder, &milliseconds)
	})
	if err == nil && count != 1 {
		err = fmt.Errorf("%s.%s has %d rows, not one: bring back its last good version with RESTORE TABLE",
			l.claim.Schema, leaseTable, count)
	}
	row.left = time.Duration(milliseconds+1) * time.Millisecond
	return row, err
}

// update runs an UPDATE as a query, which tells how many rows it changed and waits for no lease.
func (l *lease) update(ctx context.Context, statement string, data claim) (changed int64, err error) {
	err = l.engine.session.Row(ctx, statement, data, &changed)
	return changed, err
}

// keep renews the lease in the background, until it is released or lost.
func (l *lease) keep(ctx context.Context, row leaseRow) {
	l.epoch = row.epoch
	l.expires.Store(row.asked.Add(row.left).UnixNano())
	l.lost, l.lose = context.WithCancelCause(ctx)
	ctx, l.stop = context.WithCancel(l.lost)
	var renewals singleflight.Group
	l.renew = func() <-chan singleflight.Result {
		return renewals.DoChan("", func() (any, error) { return nil, l.extend(ctx) })
	}
	l.engine.mu.Lock()
	defer l.engine.mu.Unlock()
	l.engine.leases = append(l.engine.leases, l)
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(l.claim.Term / 3):
				<-l.renew()
			}
		}
	}()
}

// extend starts a new term. It works after the old one has ended too, unless
// another writer took over, so a slow warehouse alone never costs the lease.
func (l *lease) extend(ctx context.Context) error {
	expires := time.Now().Add(l.claim.Term)
	changed, err := l.update(ctx, "databricks/lease_renew", l.claim)
	switch {
	case ctx.Err() != nil:
		return errors.New("the lease has been given up")
	case err == nil && changed > 0:
		l.expires.Store(expires.UnixNano())
	case err == nil:
		l.lose(fmt.Errorf("%w: it took over the lease on %s", lake.ErrLocked, l.claim.Schema))
	case l.expired():
		l.lose(fmt.Errorf("the lease on %s ran out: %w", l.claim.Schema, err))
	}
	return nil
}

func (l *lease) expired() bool { return time.Now().UnixNano() >= l.expires.Load() }

// confirm returns once it is safe to write, renewing the lease first if its term has ended.
func (l *lease) confirm(ctx context.Context) error {
	var err error
	if l.lost.Err() == nil && l.expired() {
		select {
		case <-ctx.Done():
			err = context.Cause(ctx)
		case renewal := <-l.renew():
			err = renewal.Err
		}
	}
	return cmp.Or(context.Cause(l.lost), err)
}

// abandon stops renewing the lease, and stops it guarding the engine's writes.
func (l *lease) abandon() {
	l.stop()
	l.engine.mu.Lock()
	defer l.engine.mu.Unlock()
	l.engine.leases = slices.DeleteFunc(l.engine.leases, func(held *lease) bool { return held == l })
}

func (l *lease) Epoch() int64          { return l.epoch }
func (l *lease) Lost() <-chan struct{} { return l.lost.Done() }

func (l *lease) Release(ctx context.Context) error {
	l.abandon()
	release := l.claim
	release.Unsure = l.unsettled.Load() > 0
	_, err := l.update(ctx, "databricks/lease_release", release)
	return err
}
