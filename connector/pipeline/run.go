package pipeline

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"nowlake/connector/erase"
	"nowlake/connector/extract"
	"nowlake/connector/lake"
	"nowlake/connector/record"
	"nowlake/connector/schema"
	"nowlake/connector/support/wait"
)

const (
	// saveEvery bounds how much finished work a killed run has to do again.
	saveEvery    = 15 * time.Second
	closingGrace = 30 * time.Second
)

// Request is what a user can ask of one run.
type Request struct {
	// Tables are those to sync; none means all.
	Tables []string
	// Full reads every row again.
	Full bool
	// AcceptLoss names the tables whose vanished rows or columns may go.
	AcceptLoss []string
	// AcceptNewURL takes the instance for the one that the copy was made from.
	AcceptNewURL bool
}

// Run syncs the tables, and then lets the consumers catch up. One failing table does not stop the
// others, but makes Run return an error. The summary is nil if it could not begin.
func (p *Pipeline) Run(ctx context.Context, request Request) (*Summary, error) {
	run, err := p.newRun(request)
	if err != nil {
		return nil, err
	}
	ctx, stop := p.whileLeased(ctx)
	defer stop()

	if err := run.enforceFirst(ctx); err != nil {
		return nil, err
	}

	// All changes come before any audit, in case requests are scarce.
	stopSaving := p.keepSaving(ctx)
	run.eachTable(func(t *Table, report *TableReport) { run.take(ctx, t, report, p.bounded(t.extractor.Sync)) })
	run.eachTable(func(t *Table, report *TableReport) { run.audit(ctx, t, report, p.bounded(t.extractor.Audit)) })
	stopSaving()

	return run.finish(ctx)
}

// run is one Run or Verify.
type run struct {
	*Pipeline
	request    Request
	id         string
	began      time.Time
	dictionary *schema.Dictionary
	// chosen are the tables to work on, in the order of summary.Tables.
	chosen, mayLose []*Table
	summary         *Summary
	// unfinished is why the last steps of enforceFirst failed, if they did.
	unfinished error
}

func (p *Pipeline) newRun(request Request) (*run, error) {
	r := &run{Pipeline: p, request: request, id: uuid.NewString(), began: time.Now(), dictionary: schema.NewDictionary(p.Client)}
	var errTables, errLoss error
	r.chosen, errTables = p.Select(request.Tables)
	r.mayLose, errLoss = Named(p.Tables, (*Table).settings, request.AcceptLoss)
	r.summary = &Summary{Run: r.id, Source: p.Config.Source, Notes: slices.Clone(p.notes)}
	for _, table := range r.chosen {
		r.summary.Tables = append(r.summary.Tables, r.newReport(table, r.began))
	}
	return r, errors.Join(errTables, errLoss)
}

func (r *run) newReport(table *Table, began time.Time) *TableReport {
	return &TableReport{Entry: lake.Entry{Run: r.id, Table: table.As, StartedAt: began.UTC()}}
}

func (r *run) requestFor(table *Table, state *record.State, store extract.Store) extract.Request {
	request := extract.Request{
		State: state, Store: store, Dictionary: r.dictionary,
		Full: r.request.Full, AcceptLoss: slices.Contains(r.mayLose, table), AcceptNewURL: r.request.AcceptNewURL,
	}
	if r.Progress != nil {
		request.Progress = func(read, total int) { r.Progress(table.As, read, total) }
	}
	return request
}

// eachTable works on many more tables than may read, as most of them wait for the lake. Each fault goes into its table's report.
func (r *run) eachTable(work func(*Table, *TableReport)) {
	var group errgroup.Group
	group.SetLimit(4 * r.tablesAtOnce())
	for i, table := range r.chosen {
		group.Go(func() error {
			work(table, r.summary.Tables[i])
			return nil
		})
	}
	_ = group.Wait()
}

// bounded has an extraction wait until it may hold many rows in memory.
func (p *Pipeline) bounded(work extraction) extraction {
	return func(ctx context.Context, request extract.Request) (extract.Result, error) {
		if err := p.reading.Acquire(ctx, 1); err != nil {
			return extract.Result{}, err
		}
		defer p.reading.Release(1)
		return work(ctx, request)
	}
}

// keepSaving saves finished tables while others are still being read.
func (p *Pipeline) keepSaving(ctx context.Context) (stop func()) {
	waiting, stopWaiting := context.WithCancel(ctx)
	var saver sync.WaitGroup
	saver.Go(func() {
		for wait.Sleep(waiting, saveEvery) == nil {
			_, _ = p.Lake.Keeper.Flush(ctx) // what fails here is tried again, and reported, at the end
		}
	})
	return func() {
		stopWaiting()
		saver.Wait()
	}
}

// finish saves the states, lets the consumers catch up, and writes what says that the work is done.
func (r *run) finish(ctx context.Context) (*Summary, error) {
	// A stopped run still saves what it finished, so that the next need not read it again.
	closing, cancel := wait.WithGrace(ctx, closingGrace)
	defer cancel()
	uncounted, err := r.Lake.Keeper.Flush(closing)
	if uncounted != nil {
		r.summary.Notes = append(r.summary.Notes, uncounted.Error())
	}
	if err == nil && ctx.Err() == nil {
		// The run may have learnt that a column is a secret.
		err = r.enforce(ctx)
	}
	faults := r.catchUp(ctx)
	if err == nil {
		err = r.logAll(closing)
	}
	r.summary.DropNotInstalled()
	return r.summary, r.conclude(errors.Join(r.summary.failedTables(), errors.Join(faults...), err))
}

// conclude completes the summary, and hands it to whoever waits for it.
func (r *run) conclude(err error) error {
	if err != nil {
		r.summary.Error = err.Error()
	}
	if r.summary.Seconds = time.Since(r.began).Seconds(); r.Client != nil {
		sent := int(r.Client.Meter().Requests.Load())
		r.summary.Requests, r.requestsReported = sent-r.requestsReported, sent
	}
	if r.Finished != nil {
		r.Finished(r.summary)
	}
	return err
}

// enforceFirst comes before any row is stored. If only its last steps fail, they are tried again at the end,
// as they may need a table that this run loads.
func (r *run) enforceFirst(ctx context.Context) error {
	if r.ReadOnly {
		return nil
	}
	err := r.enforce(ctx)
	if errors.Is(err, erase.ErrUnfinished) {
		r.unfinished, err = err, nil
	}
	return err
}
