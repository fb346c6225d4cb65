package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"nowlake/connector/config"
	"nowlake/connector/erase"
	"nowlake/connector/extract"
	"nowlake/connector/lake"
	"nowlake/connector/record"
	"nowlake/connector/servicenow"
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

// Summary is what a run did.
type Summary struct {
	Run     string         `json:"run_id"`
	Source  string         `json:"source"`
	Seconds float64        `json:"seconds"`
	Tables  []*TableReport `json:"tables"`
	// Model is nil if the CMDB tables were not built.
	Model *ModelReport `json:"model,omitempty"`
	Notes []string     `json:"notes,omitempty"`
	// Error is why the run is not complete, if it is not.
	Error string `json:"error,omitempty"`
}

// DropNotInstalled leaves out the tables that nobody asked for and that the instance does not have.
func (s *Summary) DropNotInstalled() {
	s.Tables = slices.DeleteFunc(s.Tables, func(report *TableReport) bool { return report.Outcome == lake.NotInstalled })
}

// Run syncs the tables and builds the model. One failing table does not stop the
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
	run.eachTable(ctx, (*Table).sync)
	run.eachTable(ctx, (*Table).audit)
	stopSaving()

	return run.finish(ctx)
}

// run is one Run or Verify.
type run struct {
	*Pipeline
	request    Request
	id         string
	began      time.Time
	dictionary *servicenow.Dictionary
	// chosen are the tables to work on, in the order of summary.Tables.
	chosen, mayLose []*Table
	summary         *Summary
	// reading, if set, bounds the tables that hold rows in memory.
	reading chan struct{}
}

func (p *Pipeline) newRun(request Request) (*run, error) {
	r := &run{Pipeline: p, request: request, id: uuid.NewString(), began: time.Now(), dictionary: servicenow.NewDictionary(p.Client)}
	var errTables, errLoss error
	r.chosen, errTables = p.Select(request.Tables)
	if slices.ContainsFunc(request.AcceptLoss, func(names string) bool { return len(config.SplitList(names)) > 0 }) {
		r.mayLose, errLoss = p.Select(request.AcceptLoss)
	}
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

// eachTable reads enough tables at once to fill the connections, while more wait for Silver.
func (r *run) eachTable(ctx context.Context, work func(*Table, context.Context, *run, *TableReport)) {
	var group errgroup.Group
	r.reading = make(chan struct{}, max(8, 2*r.Config.ServiceNow.MaxConnections))
	group.SetLimit(4 * cap(r.reading))
	for i, table := range r.chosen {
		group.Go(func() error {
			work(table, ctx, r, r.summary.Tables[i])
			return nil
		})
	}
	_ = group.Wait() // each table's fault is in its report
}

func (r *run) extract(ctx context.Context, pass extraction, request extract.Request) (extract.Result, error) {
	if r.reading != nil {
		r.reading <- struct{}{}
		defer func() { <-r.reading }()
	}
	return pass(ctx, request)
}

// finish builds the model, publishes, and writes what says that the work is done.
func (r *run) finish(ctx context.Context) (*Summary, error) {
	var errModel error
	if ctx.Err() == nil {
		var notes []string
		r.summary.Model, notes, errModel = r.buildModel(ctx)
		r.summary.Notes, errModel = append(r.summary.Notes, notes...), reason(ctx, errModel)
	}
	// A stopped run still saves what it finished, so that the next need not read it again.
	closing, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(closingGrace, cancel) })()
	err := r.save(closing)
	if err == nil && ctx.Err() == nil {
		// The run may have learnt that a column is a secret.
		var notes []string
		notes, err = r.enforce(ctx)
		r.summary.Notes = append(r.summary.Notes, notes...)
	}
	// Kafka comes after Silver and the state, so that its outage holds up neither.
	r.publishAll(ctx)
	if err == nil {
		err = r.logAll(closing)
	}
	r.summary.DropNotInstalled()
	return r.summary, r.conclude(errors.Join(r.failedTables(), errModel, err))
}

// conclude completes the summary, and hands it to whoever waits for it.
func (r *run) conclude(err error) error {
	if err != nil {
		r.summary.Error = err.Error()
	}
	r.summary.Seconds = time.Since(r.began).Seconds()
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
	notes, err := r.enforce(ctx)
	if r.summary.Notes = append(r.summary.Notes, notes...); errors.Is(err, erase.ErrUnfinished) {
		return nil
	}
	return err
}

const closingGrace = 30 * time.Second

// failedTables names each cause once, with the tables that it stopped.
func (r *run) failedTables() error {
	var causes []string
	tables := map[string][]string{}
	for _, report := range r.summary.Tables {
		if report.Outcome == lake.Failed {
			if tables[report.Message] == nil {
				causes = append(causes, report.Message)
			}
			tables[report.Message] = append(tables[report.Message], report.Table)
		}
	}
	var faults []error
	for _, cause := range causes {
		faults = append(faults, fmt.Errorf("%s: %s", strings.Join(tables[cause], ", "), cause))
	}
	return errors.Join(faults...)
}
