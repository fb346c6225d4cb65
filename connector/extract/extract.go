// Package extract decides which rows to ask the instance for. A table's State and
// the keys already stored go in; changes and the next State come out. It knows no SQL.
//
// Sync, in sync.go, is the place to start. docs/guarantee.md explains why its steps suffice.
package extract

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/semaphore"

	"nowlake/connector/config"
	"nowlake/connector/policy"
	"nowlake/connector/record"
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
	source   *Source
	settings config.Table
	// query and incremental are the user's two filters.
	query, incremental servicenow.Query
	// The page sizes that the instance has been found to serve.
	rowPages, keyPages *servicenow.Sizer
	// polled is where the next poll starts; zero if the table cannot be polled.
	polled window
}

// Table checks a table's filters and prepares to copy it.
func (s *Source) Table(settings config.Table) (*Table, error) {
	query, errQuery := servicenow.ParseQuery(settings.Query)
	incremental, errIncremental := servicenow.ParseQuery(settings.IncrementalQuery)
	if err := errors.Join(errQuery, errIncremental); err != nil {
		return nil, config.Invalid(fmt.Errorf("table %s: the filter is refused: %w", settings.As, err))
	}
	return &Table{
		source: s, settings: settings, query: query, incremental: incremental,
		rowPages: servicenow.NewSizer(settings.PageSize), keyPages: servicenow.NewSizer(servicenow.NarrowPage),
	}, nil
}

// Request is what one pass over a table works with.
type Request struct {
	// State is changed in place. After an error it describes nothing and must be read again.
	State      *record.State
	Store      Store
	Dictionary *servicenow.Dictionary
	// Full reads every row again.
	Full bool
	// AcceptLoss lets rows or a column go although that looks like a lost grant.
	AcceptLoss bool
	// AcceptNewURL takes the instance for the one that the copy was made from.
	AcceptNewURL bool
	// Progress, if set, hears how many of a load's rows have been read.
	Progress func(read, total int)
}

// Result is what one pass did. It is filled in after an error too.
type Result struct {
	// Began is the instance's time at the start.
	Began time.Time
	// Read counts whole rows; the next three count what was stored.
	Read, Inserted, Updated, Removed int
	Requests, Retries                int
	// Notes are what the user should know although nothing failed.
	Notes []string
}

// ErrUnreadable means that the table does not exist or is closed to the account.
var ErrUnreadable = errors.New("cannot be read")

// ErrNotInstalled means that the instance does not have a table that only the CMDB model would read.
var ErrNotInstalled = errors.New("its plugin is not installed")

// pass is one Sync, Poll, Audit or Verify.
type pass struct {
	*Table
	Request
	client *servicenow.Client
	limits Limits
	ledger *ledger
	result Result

	// filter is the rows that belong in the copy.
	filter servicenow.Query
	// sample is the pass's first reply: a few rows, the count and the clock.
	sample servicenow.Page
	// young are the rows seen that were created during the pass.
	young map[string]bool
	// logged is when the delete log says that each of some rows was deleted.
	logged map[string]string
	// unanswered are the tables of evidence that failed, and are not asked again.
	unanswered map[string]bool
	// stillServed are the columns that a page lacked but that other rows were then seen to have.
	stillServed map[string]bool

	polling, filterChanged bool
	// seesNothing says that the instance counts rows but serves none.
	seesNothing bool
	// unexplained counts the rows that vanished for no known reason.
	unexplained int
}

func (t *Table) pass(ctx context.Context, request Request, steps func(*pass, context.Context) error) (Result, error) {
	p := &pass{
		Table: t, Request: request, client: t.source.Client.Metered(), limits: t.source.Limits,
		young: map[string]bool{}, logged: map[string]string{}, unanswered: map[string]bool{}, stillServed: map[string]bool{},
	}
	if len(p.State.Ranges) == 0 {
		p.State.Ranges = []record.Range{{}}
	}
	p.ledger = newLedger(request, p.limits, &p.result)
	lastPass := p.State.Watermark.Add(Overlap)
	if !t.polled.since.IsZero() {
		lastPass = t.polled.since.Add(pollOverlap)
	}
	p.ledger.lastCounted = p.client.Literal(lastPass)
	err := steps(p, ctx)
	if err == nil {
		err = p.ledger.flush(ctx)
	}
	if err != nil {
		t.polled = window{}
	}
	p.result.Requests = int(p.client.Meter().Requests.Load())
	p.result.Retries = int(p.client.Meter().Retries.Load())
	return p.result, err
}

func (p *pass) note(format string, args ...any) {
	p.result.Notes = append(p.result.Notes, fmt.Sprintf(format, args...))
}
