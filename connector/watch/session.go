package watch

import (
	"context"
	"errors"
	"sync"
	"time"

	"nowlake/connector/lake"
	"nowlake/connector/pipeline"
	"nowlake/connector/support/wait"
)

const (
	// closingGrace is how long a stopped watch may take to save its position and publish what it has stored.
	closingGrace = 10 * time.Second
	// burstRest gathers a burst of changes into one turn of a consumer that follows many tables.
	burstRest = time.Second
)

// session is a watch for as long as it holds one lease.
type session struct {
	*Watch
	steps *pipeline.Steps
	end   context.CancelCauseFunc
	began time.Time
	// recordDue holds at most one signal.
	recordDue chan struct{}

	mu sync.Mutex
	// unlogged has a report for each table with news since the run log was last written.
	unlogged map[string]*pipeline.TableReport
	said     map[string]bool
}

// follow works until ctx ends, the lease is lost or a failure is final, and closes the pipeline.
func (w *Watch) follow(parent context.Context, p *pipeline.Pipeline) (err error) {
	defer func() { err = errors.Join(err, p.Close(parent)) }()
	steps, ctx, release, err := p.Steps(parent, w.Request)
	defer release()
	if err != nil {
		return err
	}
	s := &session{
		Watch: w, steps: steps, began: time.Now(), recordDue: make(chan struct{}, 1),
		unlogged: map[string]*pipeline.TableReport{}, said: map[string]bool{},
	}
	ctx, s.end = context.WithCancelCause(ctx)
	defer s.end(nil)
	s.sayOnce(steps.Notes()...)

	var loops, loading sync.WaitGroup
	for i, table := range steps.Tables {
		poller := s.newPoller(table, float64(i)/float64(len(steps.Tables)))
		loading.Add(1)
		loops.Go(func() { poller.keepPolling(ctx, loading.Done) })
	}
	for _, follower := range steps.Followers {
		loops.Go(func() {
			s.newRetrier(taskOf(follower)).each(ctx, follower.Due(), func() error { return s.catchUp(ctx, follower) })
		})
	}
	loops.Go(func() {
		s.newRetrier(task{stage: "state"}).each(ctx, s.recordDue, func() error { return s.record(ctx) })
	})
	loops.Go(func() {
		loading.Wait()
		signal(s.recordDue)
	})
	for wait.Sleep(ctx, w.Options.Config.Watch.SyncEvery) == nil {
		signal(s.recordDue)
		for _, follower := range steps.Followers {
			if follower.Table == nil {
				follower.Wake() // it may have inputs that are no copy, such as the repositories
			}
		}
	}
	loops.Wait()
	if cause := context.Cause(ctx); !errors.Is(cause, lake.ErrLeaseLost) {
		s.close(ctx)
	}
	return context.Cause(ctx)
}

// close loses nothing if it fails: the next start goes on from the last position saved.
func (s *session) close(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closingGrace)
	defer cancel()
	err := s.record(ctx)
	for _, follower := range s.steps.Followers {
		if err == nil && follower.Table != nil && !s.monitor.failing(taskOf(follower)) {
			err = s.catchUp(ctx, follower)
		}
	}
	if err != nil {
		s.Say("left for the next start: " + err.Error())
	}
}

func signal(due chan struct{}) {
	select {
	case due <- struct{}{}:
	default:
	}
}

func taskOf(follower *pipeline.Follower) task {
	if follower.Table == nil {
		return task{stage: follower.Stage}
	}
	return task{follower.Stage, follower.Table.As}
}

func (s *session) catchUp(ctx context.Context, follower *pipeline.Follower) error {
	work, err := follower.CatchUp(ctx)
	if work.Published > 0 {
		s.monitor.published.WithLabelValues(taskOf(follower).table).Add(float64(work.Published))
	}
	s.sayOnce(work.Notes...)
	if follower.Table == nil {
		_ = wait.Sleep(ctx, burstRest)
	}
	return err
}

// record keeps the run log's entries until they are written. Writing one twice adds nothing.
func (s *session) record(ctx context.Context) error {
	s.mu.Lock()
	taken := s.unlogged
	s.unlogged = map[string]*pipeline.TableReport{}
	s.mu.Unlock()
	var entries []lake.Entry
	for _, report := range taken {
		entries = append(entries, report.Entry)
	}
	err := s.steps.Record(ctx, entries)
	if err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		for table, later := range s.unlogged {
			merge(taken, table, later)
		}
		s.unlogged = taken
	}
	return err
}

func merge(reports map[string]*pipeline.TableReport, table string, later *pipeline.TableReport) {
	if earlier := reports[table]; earlier != nil {
		earlier.Merge(later)
	} else {
		reports[table] = new(*later)
	}
}

// sayOnce spares the user the notes that every sync repeats.
func (s *session) sayOnce(notes ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, note := range notes {
		if !s.said[note] {
			s.said[note] = true
			s.Say("note: " + note)
		}
	}
}
