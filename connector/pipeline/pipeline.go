// Package pipeline is one run, from the instance to the consumers. It joins extract and lake, which
// never import each other. Start at Run, in run.go; table.go has one table's step, and consumer.go the rest.
package pipeline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"golang.org/x/sync/semaphore"

	"nowlake/connector/config"
	"nowlake/connector/erase"
	"nowlake/connector/extract"
	"nowlake/connector/kafka"
	"nowlake/connector/lake"
	"nowlake/connector/record"
	"nowlake/connector/schema/policy"
	"nowlake/connector/servicenow"
)

// Options are what a pipeline is made of.
type Options struct {
	Config *config.Config
	// Client is nil for a pipeline that only erases.
	Client *servicenow.Client
	Engine lake.Engine
	// MaskKey keys the hash of masked columns.
	MaskKey []byte
	// Progress, if set, hears how many of a table's rows a load has read. It is called concurrently.
	Progress func(table string, read, total int)
	// Limits replaces extract's, in tests.
	Limits *extract.Limits
	// Kafka, if set, is where Bronze's changes are published.
	Kafka *kafka.Cluster
	// Finished, if set, hears the summary of each run or repair.
	Finished func(*Summary)
	// ReadOnly takes no lock, for work that stores nothing.
	ReadOnly bool
}

// Pipeline copies one source's tables to one destination, of which it is the only writer until Close.
type Pipeline struct {
	Options
	Lake *lake.Lake
	// Tables are the configured ones, with patterns spelt out.
	Tables []*Table

	source *extract.Source
	eraser *erase.Eraser
	// unlisted holds the states of the copies that the settings no longer have.
	unlisted map[string]*record.State
	// model and publisher are nil if the settings have no use for them.
	model     *model
	publisher *kafka.Publisher
	followers []*Follower
	// reading bounds the tables that hold many rows in memory.
	reading *semaphore.Weighted
	// notes concern no one table.
	notes []string
	// requestsReported are those that earlier summaries have counted.
	requestsReported int
}

// Open checks the settings and the credentials, and only then touches the destination.
func Open(ctx context.Context, options Options) (_ *Pipeline, err error) {
	p := &Pipeline{Options: options}
	if p.Config.CMDB && p.Client != nil {
		if p.model, err = p.newModel(); err != nil {
			return nil, err
		}
	}
	p.reading = semaphore.NewWeighted(int64(p.tablesAtOnce()))
	p.source = extract.NewSource(p.Client, policy.FromSettings(p.Config, p.MaskKey))
	if p.Limits != nil {
		p.source.Limits = *p.Limits
	}
	var entries []config.Table
	if p.Client != nil {
		if entries, err = p.listTables(ctx); err != nil {
			return nil, err
		}
	}
	open := lake.Lock
	if p.ReadOnly {
		open = lake.Open
	}
	if p.Lake, err = open(ctx, p.Engine, p.Config.Source); err != nil {
		return nil, err
	}
	if zone := p.Config.ServiceNow.Zone; zone != time.UTC {
		p.Lake.Zone = zone.String()
	}
	if err := p.prepare(ctx, entries); err != nil {
		return nil, errors.Join(err, p.Close(ctx))
	}
	return p, nil
}

// prepare makes the tables and the consumers, from what the destination holds.
func (p *Pipeline) prepare(ctx context.Context, entries []config.Table) error {
	saved, err := p.Lake.Load(ctx)
	if err != nil {
		return fmt.Errorf("read the state: %w", err)
	}
	if p.Client == nil {
		entries = AmongStored(p.Config.Tables, saved.States)
	}
	if p.eraser, err = erase.New(p.Lake, saved, p.Config, entries, p.source.Rules); err != nil {
		return err
	}
	if p.Client != nil {
		if err := CheckLimits(ctx, p.Client, p.source.Rules, p.Config, entries, saved.States); err != nil {
			return err
		}
	}
	if err := p.addTables(entries); err != nil {
		return err
	}
	p.unlisted = maps.Clone(saved.States)
	for _, table := range p.Tables {
		delete(p.unlisted, table.As)
	}
	if p.Kafka != nil && !p.ReadOnly {
		p.publisher = kafka.NewPublisher(p.Kafka, p.Lake, p.Config.ServiceNow.Zone, p.source.Rules)
	}
	p.followers = p.newFollowers()
	p.Lake.Keeper.AdoptNotes(saved)
	return p.adopt(ctx, saved, p.Tables)
}

// tablesAtOnce is enough to fill the connections.
func (p *Pipeline) tablesAtOnce() int { return max(8, 2*p.Config.ServiceNow.MaxConnections) }

// Close lets other runs write.
func (p *Pipeline) Close(ctx context.Context) error {
	if p.publisher != nil {
		p.publisher.Close()
	}
	return p.Lake.Close(ctx)
}

// reread takes some tables' states from the destination again.
func (p *Pipeline) reread(ctx context.Context, tables []*Table) (lake.Saved, error) {
	saved, err := p.Lake.Load(ctx)
	if err != nil {
		return saved, fmt.Errorf("read the state: %w", err)
	}
	return saved, p.adopt(ctx, saved, tables)
}

func (p *Pipeline) adopt(ctx context.Context, saved lake.Saved, tables []*Table) error {
	var names []string
	for _, table := range tables {
		names = append(names, table.As)
	}
	err := p.Lake.Keeper.Adopt(ctx, saved, names)
	for _, table := range tables {
		// After a switch of mode, a state may be left beside the other mode's table.
		if err != nil || saved.States[table.As] == nil {
			if err := p.refuseOtherMode(ctx, table); err != nil {
				return err
			}
		}
	}
	if err != nil {
		return err
	}
	for _, table := range tables {
		state := table.State()
		p.tell(Event{Table: table, State: state, Whole: state.Loaded() && state.Load == nil && !state.Stale, Reread: true})
	}
	return nil
}

func (p *Pipeline) refuseOtherMode(ctx context.Context, table *Table) error {
	elsewhere, err := p.Lake.Table(table.As, "").MadeElsewhere(ctx)
	if elsewhere {
		return fmt.Errorf("%s.%s was not made by a direct run, so it is probably a Lakeflow pipeline's, and a source has one mode. "+
			"Use --mode lakeflow; or to switch, delete that pipeline, drop its tables and run again; or set another `source`", p.Lake.Bronze, table.As)
	}
	return err
}

// whileLeased ends the context if the right to write is lost.
func (p *Pipeline) whileLeased(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	if !p.ReadOnly {
		go func() {
			select {
			case <-p.Lake.Lost():
				cancel(lake.ErrLeaseLost)
			case <-ctx.Done():
			}
		}()
	}
	return ctx, func() { cancel(nil) }
}
