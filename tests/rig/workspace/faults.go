package workspace

import (
	"net/http"
	"strings"
)

// Fault is a way for a request or a statement to go wrong.
type Fault struct {
	// Applied says that the work is done all the same, and only its reply is spoilt.
	Applied bool
	// Status is the HTTP status of the reply. With none, the connection is cut.
	Status int
	// SQLState and Message, for a statement, are the warehouse's verdict in place of running it.
	SQLState, Message string
}

// The usual faults.
var (
	// Resend makes the client send again what has already taken effect.
	Resend = Fault{Applied: true, Status: http.StatusServiceUnavailable}
	// LostReply cuts the connection once the work is done.
	LostReply = Fault{Applied: true}
	// Unavailable is a warehouse that is starting, or a service that is down.
	Unavailable = Fault{Status: http.StatusServiceUnavailable}
	// Throttled is a rate limit.
	Throttled = Fault{Status: http.StatusTooManyRequests}
	// Broken is a server error that comes after the work is done.
	Broken = Fault{Applied: true, Status: http.StatusInternalServerError}
	// Forbidden is a missing permission on an endpoint.
	Forbidden = Fault{Status: http.StatusForbidden}
	// Conflict is another writer's commit getting in first.
	Conflict = Fault{SQLState: "2D521", Message: "[DELTA_CONCURRENT_APPEND] ConcurrentAppendException: " +
		"Files were added to the root of the table by a concurrent update. Please try the operation again."}
	// Denied is a missing grant in the catalog.
	Denied = Fault{SQLState: "42501", Message: "[INSUFFICIENT_PERMISSIONS] Insufficient privileges. SQLSTATE: 42501"}
)

// Text that picks requests for FailRequests.
const (
	Upload    = "PUT /api/2.0/fs/files/"
	Warehouse = "POST /sql/1.0/warehouses/"
)

// Always, as a number of times, never runs out.
const Always = -1

// FailStatements spoils the next statements that contain text.
func (w *Workspace) FailStatements(text string, times int, how Fault) {
	w.addFault(&fault{Fault: how, statement: true, text: text, times: times})
}

// FailRequests spoils the next HTTP requests whose "METHOD /path" contains text.
// A cold warehouse is FailRequests(Warehouse, 6, Unavailable).
func (w *Workspace) FailRequests(text string, times int, how Fault) {
	w.addFault(&fault{Fault: how, text: text, times: times})
}

// Heal removes every fault, and returns how many counted ones had yet to happen.
func (w *Workspace) Heal() (unused int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, fault := range w.faults {
		unused += max(fault.times, 0)
	}
	w.faults = nil
	return unused
}

type fault struct {
	Fault
	statement bool
	text      string
	times     int
}

func (w *Workspace) addFault(added *fault) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.faults = append(w.faults, added)
}

func (w *Workspace) nextFault(statement bool, text string) *Fault {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, fault := range w.faults {
		if fault.times != 0 && fault.statement == statement && strings.Contains(text, fault.text) {
			fault.times--
			return &fault.Fault
		}
	}
	return nil
}

func (f *Fault) spoil(out http.ResponseWriter, work func()) {
	if f.Applied {
		work()
	}
	if f.Status == 0 {
		panic(http.ErrAbortHandler)
	}
	refuse(out, f.Status, "", http.StatusText(f.Status))
}
