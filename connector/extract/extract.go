// Package extract decides which rows to ask the instance for. A table's State and
// the keys already stored go in; changes and the next State come out. It knows no SQL.
//
// Start at Sync, in sync.go: it probes, plans and executes. Calls go one way only:
//
//	sync.go                                  Sync, Poll, Audit and Verify
//	probe/, plan.go                          what is there; what to read, and why
//	load, window, reconcile, sweep, offsets  the executors
//	remove.go                                confirms that a row is gone
//	reader.go                                pages and look-ups
//	buffer.go, index.go                      the pending changes; the sums by key range
//
// docs/guarantee.md explains why these steps are enough.
package extract

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"

	"nowlake/connector/config"
	"nowlake/connector/extract/probe"
	"nowlake/connector/record"
	"nowlake/connector/schema"
	"nowlake/connector/schema/policy"
	"nowlake/connector/servicenow"
)

// Overlap is how far the watermark stays behind the instance's clock: a change
// may be committed this long after it was stamped.
const Overlap = 10 * time.Minute

// Store is one table's Bronze.
type Store interface {
	// Versions returns the live rows whose key is among ids or, in lower case, within one of the spans.
	Versions(ctx context.Context, ids []string, spans []record.Span) (map[string]record.Version, error)
	// Each visits every live row, in the order of the keys in lower case.
	Each(ctx context.Context, visit func(record.Version)) error
	// Append stores one batch, seen at now, and notes Bronze's new extent in state.
	Append(ctx context.Context, changes []record.Change, now time.Time, state *record.State) error
	// Save stores the state, from which a later run can go on.
	Save(ctx context.Context, state *record.State) error
}

// Limits size the work. Tests shrink them to reach every path with a few rows.
type Limits struct {
	// SmallTable is the most rows of a table that is swept in every run.
	SmallTable int
	// RangeRows is the fewest rows that a range is cut to.
	RangeRows int
	// KeysAtOnce bounds the keys held in memory for one comparison.
	KeysAtOnce int
	// A batch is stored when it has BatchBytes or is BatchAge old.
	BatchBytes int
	BatchAge   time.Duration
}

// DefaultLimits are those that the promise is made with.
var DefaultLimits = Limits{SmallTable: 10000, RangeRows: 500, KeysAtOnce: 100000, BatchBytes: 32 << 20, BatchAge: 15 * time.Second}

// Source is an instance, and what its tables share.
type Source struct {
	Client *servicenow.Client
	Rules  *policy.Rules
	Limits Limits
	// loads lets two large loads run at once: each fills every connection, and more would only take memory.
	loads *semaphore.Weighted
}

// NewSource uses the default limits.
func NewSource(client *servicenow.Client, rules *policy.Rules) *Source {
	return &Source{Client: client, Rules: rules, Limits: DefaultLimits, loads: semaphore.NewWeighted(2)}
}

// Table keeps one table's copy exact. Its methods must not be called concurrently.
type Table struct {
	source *Source
	target probe.Target
	// nextPoll is where the next poll starts; zero if the table cannot be polled.
	nextPoll window
}

// Table checks a table's filters and prepares to copy it.
func (s *Source) Table(settings config.Table) (*Table, error) {
	target, err := probe.NewTarget(settings, s.Rules)
	return &Table{source: s, target: target}, err
}

// Columns are those that are stored, by what a state knows of the table.
func (t *Table) Columns(state *record.State) []record.Column {
	return t.source.Rules.For(t.target.Settings, state.Schema).Columns()
}

// Request is what one Sync, Poll, Audit or Verify works with.
type Request struct {
	// State is changed in place. After an error it describes nothing and must be read again.
	State      *record.State
	Store      Store
	Dictionary *schema.Dictionary
	// Full reads every row again.
	Full bool
	// AcceptLoss lets rows or a column go although that looks like a lost grant.
	AcceptLoss bool
	// AcceptNewURL takes the instance for the one that the copy was made from.
	AcceptNewURL bool
	// Progress, if set, hears how many of a load's rows have been read.
	Progress func(read, total int)
}

// Result is what one of them did. It is filled in after an error too.
type Result struct {
	// Began is the instance's time at the start.
	Began time.Time
	// Read counts whole rows; the next three count what was stored.
	Read, Inserted, Updated, Removed int
	Requests, Retries                int
	// Notes are what the user should know although nothing failed.
	Notes []string
}

// job is one Sync, Poll, Audit or Verify: the executors, and what they share.
type job struct {
	*reader
	request    Request
	loader     loader
	windows    windowReader
	sweeper    sweeper
	reconciler reconciler
	offsets    offsetReader
}

// do wires a job together, runs work on it, and stores what is still pending.
func (t *Table) do(ctx context.Context, request Request, work func(context.Context, *job) error) (Result, error) {
	state, client, limits := request.State, t.source.Client, t.source.Limits
	lastCount := state.Watermark.Add(Overlap)
	if !t.nextPoll.since.IsZero() {
		lastCount = t.nextPoll.since.Add(pollOverlap)
	}
	p := t.target.New(client, request.Dictionary, state)
	p.Reread, p.AcceptLoss, p.AcceptNewURL = request.Full, request.AcceptLoss, request.AcceptNewURL

	index := newIndex(state)
	r := newReader(p, index, newBuffer(request.Store, index, limits, client.Literal(lastCount)), limits)
	removals := newRemover(r)
	j := &job{
		reader: r, request: request, loader: loader{r, t.source.loads, request.Progress},
		windows: windowReader{r, removals}, sweeper: sweeper{r, removals}, offsets: offsetReader{r, removals},
	}
	j.reconciler = reconciler{r, removals, j.sweeper}

	var meter servicenow.Meter
	ctx = servicenow.WithMeter(ctx, &meter)
	err := work(ctx, j)
	if err == nil {
		err = r.buffer.flush(ctx)
	}
	if err != nil {
		t.nextPoll = window{}
	}
	stored := r.buffer.stored
	return Result{
		Began: p.Now(), Read: r.rowsRead, Inserted: stored[record.Insert], Updated: stored[record.Update], Removed: stored[record.Delete],
		Requests: int(meter.Requests.Load()), Retries: int(meter.Retries.Load()), Notes: p.Notes,
	}, err
}

// Recount sums up Bronze again if the state says that it is stale. It asks the instance nothing.
func Recount(ctx context.Context, state *record.State, store Store) error {
	return newIndex(state).recountIfStale(ctx, store)
}
