package watch

import (
	"context"
	"errors"
	"sync"
	"time"

	"nowlake/connector/lake"
	"nowlake/connector/pipeline"
)

const (
	// closingGrace is how long a stopped watch may take to save its position and publish what it has stored.
	closingGrace = 10 * time.Second
	// modelRest gathers a burst of changes into one build of the model.
	modelRest = time.Second
)

// shift is a watch for as long as it holds one lease.
type shift struct {
	*Watch
	steps *pipeline.Steps
	end   context.CancelCauseFunc
	began time.Time
	// modelDue and recordDue each hold at most one signal.
	modelDue, recordDue chan struct{}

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
	s := &shift{
		Watch: w, steps: steps, began: time.Now(), modelDue: make(chan struct{}, 1), recordDue: make(chan struct{}, 1),
		unlogged: map[string]*pipeline.TableReport{}, said: map[string]bool{},
	}
	ctx, s.end = context.WithCancelCause(ctx)
	defer s.end(nil)
	s.sayOnce(steps.Notes()...)

	var loops, loading sync.WaitGroup
	for i, table := range steps.Tables {
		l := s.newLane(table, float64(i)/float64(len(steps.Tables)))
		loading.Add(1)
		loops.Go(func() { l.keepPolling(ctx, loading.Done) })
		loops.Go(func() {
			s.newDuty("kafka", table.As).each(ctx, table.Grown(), func() error { return s.publish(ctx, table) })
		})
	}
	loops.Go(func() { s.newDuty("model", "").each(ctx, s.modelDue, func() error { return s.buildModel(ctx) }) })
	loops.Go(func() { s.newDuty("state", "").each(ctx, s.recordDue, func() error { return s.record(ctx) }) })
	loops.Go(func() {
		loading.Wait()
		signal(s.recordDue)
	})
	for sleep(ctx, w.Options.Config.Watch.SyncEvery) {
		signal(s.recordDue)
		signal(s.modelDue) // repositories change on their own
	}
	loops.Wait()
	if cause := context.Cause(ctx); !errors.Is(cause, lake.ErrLeaseLost) {
		s.close(ctx)
	}
	return context.Cause(ctx)
}

// close loses nothing if it fails: the next start goes on from the last position saved.
func (s *shift) close(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closingGrace)
	defer cancel()
	err := s.record(ctx)
	for i := 0; i < len(s.steps.Tables) && err == nil; i++ {
		if table := s.steps.Tables[i]; !s.monitor.failing(task{"kafka", table.As}) {
			err = s.publish(ctx, table)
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

func (s *shift) publish(ctx context.Context, table *pipeline.Table) error {
	records, err := table.Publish(ctx)
	if records > 0 {
		s.monitor.published.WithLabelValues(table.As).Add(float64(records))
	}
	return err
}

func (s *shift) buildModel(ctx context.Context) error {
	model, notes, err := s.steps.BuildModel(ctx)
	if model != nil {
		s.sayOnce(notes...)
	}
	sleep(ctx, modelRest)
	return err
}

// record keeps the run log's entries until they are written. Writing one twice adds nothing.
func (s *shift) record(ctx context.Context) error {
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
func (s *shift) sayOnce(notes ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, note := range notes {
		if !s.said[note] {
			s.said[note] = true
			s.Say("note: " + note)
		}
	}
}
