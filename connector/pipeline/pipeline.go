// Package pipeline is one run, from the instance to Silver. It joins extract and
// lake, which never import each other. Run, in run.go, reads top to bottom.
package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"nowlake/connector/cmdb"
	"nowlake/connector/config"
	"nowlake/connector/erase"
	"nowlake/connector/extract"
	"nowlake/connector/kafka"
	"nowlake/connector/lake"
	"nowlake/connector/policy"
	"nowlake/connector/record"
	"nowlake/connector/repolist"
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
	unlisted  map[string]*record.State
	mapping   *cmdb.Mapping
	list      atomic.Pointer[repolist.List]
	publisher *kafka.Publisher
	// notes concern no one table.
	notes []string

	// saving guards the shapes and each table's saved, and is held while they are written.
	saving sync.Mutex
	// modelShape is the model's as last built, and savedShape as the destination has it.
	modelShape, savedShape string
}

// Open checks the settings and the credentials, and only then touches the destination.
func Open(ctx context.Context, options Options) (_ *Pipeline, err error) {
	p := &Pipeline{Options: options}
	if p.Config.CMDB && p.Client != nil {
		if p.mapping, err = cmdb.LoadMapping(p.Config.Mapping); err != nil {
			return nil, err
		}
		if err := erase.CheckModelKeeps(p.mapping, policy.FromSettings(p.Config, nil)); err != nil {
			return nil, err
		}
		list, err := repolist.Read(p.Config.Repositories)
		if err != nil {
			return nil, config.Invalid(err)
		}
		p.list.Store(list)
	}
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
	if err := p.takeUp(ctx, entries); err != nil {
		return nil, errors.Join(err, p.Close(ctx))
	}
	return p, nil
}

// takeUp prepares the tables, from what the destination holds.
func (p *Pipeline) takeUp(ctx context.Context, entries []config.Table) error {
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
		if err := CheckLimits(ctx, p.source, p.Config, entries, saved.States); err != nil {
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
	p.prepareTopics()
	return p.useStates(ctx, saved, p.Tables)
}

// Close lets other runs write.
func (p *Pipeline) Close(ctx context.Context) error {
	if p.publisher != nil {
		p.publisher.Close()
	}
	return p.Lake.Close(ctx)
}

// readStates takes up the tables from what the destination holds.
func (p *Pipeline) readStates(ctx context.Context, tables []*Table) error {
	saved, err := p.Lake.Load(ctx)
	if err != nil {
		return fmt.Errorf("read the state: %w", err)
	}
	return p.useStates(ctx, saved, tables)
}

func (p *Pipeline) useStates(ctx context.Context, saved lake.Saved, tables []*Table) error {
	states := map[string]*record.State{}
	for _, table := range tables {
		if states[table.As] = saved.States[table.As]; states[table.As] != nil {
			continue
		}
		states[table.As] = &record.State{}
		if err := p.refuseForeign(ctx, table); err != nil {
			return err
		}
	}
	if err := p.Lake.Measure(ctx, states); err != nil {
		// A state may have been left behind when the mode was switched.
		for _, table := range tables {
			if err := p.refuseForeign(ctx, table); err != nil {
				return err
			}
		}
		return fmt.Errorf("read the state: %w", err)
	}
	p.saving.Lock()
	defer p.saving.Unlock()
	p.savedShape = saved.Notes[cmdb.Note]
	p.modelShape = cmp.Or(p.modelShape, p.savedShape)
	for _, table := range tables {
		table.saved = states[table.As]
		table.state.Store(table.saved)
		table.readings++
		table.announce(table.saved, table.saved.Loaded() && table.saved.Load == nil && !table.saved.Stale)
	}
	return nil
}

func (p *Pipeline) refuseForeign(ctx context.Context, table *Table) error {
	foreign, err := p.Lake.Table(table.As, "").Foreign(ctx)
	if foreign {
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
