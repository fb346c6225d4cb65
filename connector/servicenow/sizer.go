package servicenow

import (
	"sync"
	"time"

	"nowlake/connector/record"
)

const (
	// NarrowPage is the size of a page of keys or of a few short columns.
	NarrowPage = 10000
	// A page should stay well inside the instance's 60-second quota, and small in memory.
	targetPageTime  = 15 * time.Second
	targetPageBytes = 4 << 20
)

// Sizer finds the largest page that the instance serves well. The workers on one table share it.
type Sizer struct {
	mu       sync.Mutex
	size     int
	most     int
	rowBytes int
	// A cancelled page wastes a minute of the instance's time, so each one doubles the patience before growing again.
	successes, patience int
}

// NewSizer starts at, and never goes above, most rows a page.
func NewSizer(most int) *Sizer { return &Sizer{size: most, most: most, patience: 2} }

// Size is the limit for the next page.
func (s *Sizer) Size() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.rowBytes > 0 {
		return max(1, min(s.size, targetPageBytes/s.rowBytes))
	}
	return s.size
}

// Expect sizes the first pages by some rows of the same table, lest each worker begin with a huge one.
func (s *Sizer) Expect(rows []record.Row) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, row := range rows {
		s.rowBytes = max(s.rowBytes, len(row.Payload))
	}
}

func (s *Sizer) bytesFor(rows int) int {
	if s == nil {
		return 0
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return min(rows*s.rowBytes, targetPageBytes) * 21 / 20
}

func (s *Sizer) served(page Page, bytes int, took time.Duration) {
	// A page that hidden rows fill counts too, or a long run of them would be crossed in small steps.
	if s == nil || len(page.Rows) == 0 && page.Count <= page.Limit {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(page.Rows) > 0 {
		s.rowBytes = bytes/len(page.Rows) + 1
	}
	switch {
	case took > 2*targetPageTime:
		s.size, s.successes = max(1, min(s.size, page.Limit/2)), 0
	case took < targetPageTime && page.Limit >= s.size:
		if s.successes++; s.successes >= s.patience {
			s.size, s.successes = min(s.most, s.size+s.size/2+1), 0
		}
	}
}

func (s *Sizer) failed(next int) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if next < s.size {
		s.size, s.successes, s.patience = next, 0, min(s.patience*2, 32)
	}
}
