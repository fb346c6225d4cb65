package pipeline

import (
	"slices"
	"time"
)

// ResumeFull splits a request for a full read that an earlier attempt, started at since, may have
// begun. Asking again would start every table afresh, so a long read would never end. The tables
// that were begun come first, in an ordinary run, which takes up an unfinished read.
func (p *Pipeline) ResumeFull(request Request, since time.Time) ([]Request, error) {
	chosen, err := p.Select(request.Tables)
	if err != nil {
		return nil, err
	}
	begun, afresh := request, request
	begun.Tables, begun.Full, afresh.Tables = nil, false, nil
	for _, table := range chosen {
		state, part := table.State(), &afresh
		readFrom := state.ComparedAt()
		if load := state.Load; load != nil && len(load.Only) == 0 {
			readFrom = load.Began
		}
		if !readFrom.Before(since) {
			part = &begun
		}
		part.Tables = append(part.Tables, table.As)
	}
	return slices.DeleteFunc([]Request{begun, afresh}, func(r Request) bool { return len(r.Tables) == 0 }), nil
}
