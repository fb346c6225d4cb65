package simulator

import (
	"maps"
	"net/http"
	"sync"
)

// Traffic is what was asked of the instance and what it served. Rows and values
// count only in replies that were sent whole.
type Traffic struct{ Requests, Writes, Rows, Values int }

// Counters is the traffic since the instance began, or since ResetCounters.
type Counters struct {
	Traffic
	Tables          map[string]Traffic
	PeakConcurrency int
	FailedSignIns   int // every 401, for an expired token too
	TokensIssued    int // new access tokens; handing out the current one again does not count
}

// Counters returns a snapshot.
func (s *Instance) Counters() Counters {
	s.counters.mu.Lock()
	defer s.counters.mu.Unlock()
	snapshot := s.counters.Counters
	snapshot.Tables = maps.Clone(snapshot.Tables)
	return snapshot
}

// ResetCounters sets every counter to zero.
func (s *Instance) ResetCounters() {
	s.counters.mu.Lock()
	defer s.counters.mu.Unlock()
	s.counters.Counters = Counters{}
}

type counters struct {
	mu sync.Mutex
	Counters
	sequence, inFlight int
}

// arrive counts and numbers a request. Calling leave again does nothing.
func (c *counters) arrive(req *Request) (leave func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sequence++
	req.Sequence = c.sequence
	c.inFlight++
	c.PeakConcurrency = max(c.PeakConcurrency, c.inFlight)
	traffic := Traffic{Requests: 1}
	if req.API == "table" && req.Method != http.MethodGet {
		traffic.Writes = 1
	}
	c.add(req.Table, traffic)
	return sync.OnceFunc(func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.inFlight--
	})
}

func (c *counters) served(table string, r *reply) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.add(table, Traffic{Rows: r.rows, Values: r.values})
}

func (c *counters) failSignIn() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.FailedSignIns++
}

func (c *counters) issueToken() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.TokensIssued++
}

func (c *counters) add(table string, more Traffic) {
	c.Traffic = c.plus(more)
	if table == "" {
		return
	}
	if c.Tables == nil {
		c.Tables = map[string]Traffic{}
	}
	c.Tables[table] = c.Tables[table].plus(more)
}

func (t Traffic) plus(u Traffic) Traffic {
	return Traffic{t.Requests + u.Requests, t.Writes + u.Writes, t.Rows + u.Rows, t.Values + u.Values}
}
