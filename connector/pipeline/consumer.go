package pipeline

import (
	"context"

	"nowlake/connector/lake"
	"nowlake/connector/record"
)

// Consumer follows the copy with a cursor of its own, so its failure holds up nothing else.
// A run calls CatchUp once, after the states are saved; a watch calls it whenever there is work.
// An erasure is one more change: it reaches a consumer as Bronze's tombstones and rewritten rows.
type Consumer interface {
	// Notice hears what has happened to any table, and reports whether that gives it work.
	// It is called from the tables' goroutines, so it must be quick.
	Notice(Event) bool
	// CatchUp does all the work that it has been given. It must be safe to repeat after a failure.
	CatchUp(context.Context) (Work, error)
}

// newFollowers lists the consumers. A new one is added here. Client is nil in a pipeline that only erases.
func (p *Pipeline) newFollowers() (followers []*Follower) {
	add := func(stage string, table *Table, consumer Consumer) {
		followers = append(followers, &Follower{Consumer: consumer, Stage: stage, Table: table, due: make(chan struct{}, 1)})
	}
	if p.model != nil {
		add("model", nil, p.model)
	}
	for _, table := range p.Tables {
		if p.publisher != nil && table.Kafka.Publish {
			add("kafka", table, &topic{table: table, kafka: p.publisher.Topic(table.Table)})
		}
	}
	return followers
}

// Event is either a table's Bronze moving on, or the end of a step.
type Event struct {
	Table *Table
	// State is set if Bronze has moved on. It may be read only during Notice.
	State *record.State
	// Whole says that no load is under way, and Reread that State has just come from the destination.
	Whole, Reread bool
	// Report is set if a step has ended, well or not.
	Report *TableReport
}

// Work is what a CatchUp did.
type Work struct {
	Published int
	Model     *ModelReport
	Notes     []string
	// Waiting says why it could do nothing yet. That is news at the end of a run, but not in a watch.
	Waiting []string
}

// Follower is a consumer in the pipeline's list.
type Follower struct {
	Consumer
	// Stage names it in messages and metrics. Table is nil unless it follows just one.
	Stage string
	Table *Table
	due   chan struct{}
}

// Due signals that the consumer has work.
func (f *Follower) Due() <-chan struct{} { return f.due }

// Wake signals Due, unless the last signal is still unread.
func (f *Follower) Wake() {
	select {
	case f.due <- struct{}{}:
	default:
	}
}

func (p *Pipeline) tell(event Event) {
	for _, follower := range p.followers {
		if (follower.Table == nil || follower.Table == event.Table) && follower.Notice(event) {
			follower.Wake()
		}
	}
}

// catchUp includes the tables that failed: what reached their Bronze was really served.
// The fault of one table's consumer goes into that table's report.
func (r *run) catchUp(ctx context.Context) (faults []error) {
	for _, follower := range r.followers {
		if follower.Table == nil {
			work, err := follower.CatchUp(ctx)
			r.summary.add(work)
			faults = append(faults, reason(ctx, err))
		}
	}
	r.eachTable(func(table *Table, report *TableReport) {
		for _, follower := range r.followers {
			if follower.Table == table {
				work, err := follower.CatchUp(ctx)
				report.Notes = append(report.Notes, work.Notes...)
				if report.Published += work.Published; err != nil && report.Outcome != lake.Failed {
					report.fail(ctx, err)
				}
			}
		}
	})
	return faults
}
