package pipeline

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"nowlake/connector/config"
	"nowlake/connector/kafka"
	"nowlake/connector/lake"
	"nowlake/connector/record"
)

// checkTopics refuses two tables in one topic, where each would remove the other's rows.
func (p *Pipeline) checkTopics(entries []config.Table) error {
	var faults []error
	tables := map[string]string{}
	for _, table := range entries {
		if p.Kafka != nil && table.Kafka.Publish {
			topic := p.Kafka.TopicName(table)
			if other, taken := tables[topic]; taken {
				faults = append(faults, fmt.Errorf("tables %s and %s would both be published to %s; give each its own kafka.topic", other, table.As, topic))
			}
			tables[topic] = table.As
		}
	}
	return config.Invalid(errors.Join(faults...))
}

func (p *Pipeline) prepareTopics() {
	if p.Kafka == nil || p.ReadOnly {
		return
	}
	p.publisher = kafka.NewPublisher(p.Kafka, p.Lake, p.Config.ServiceNow.Zone, p.source.Rules)
	for _, table := range p.Tables {
		if table.Kafka.Publish {
			table.topic = p.publisher.Topic(table.Table)
		}
	}
}

// announce tells whoever publishes the table how far its Bronze reaches. whole says that no load is under way.
func (t *Table) announce(state *record.State, whole bool) {
	if t.topic == nil || state.Table == "" {
		return
	}
	now := &kafka.Bronze{
		Seq: state.Bronze.Seq, Whole: whole, Reading: t.readings,
		Instance: state.Instance, Schema: state.Clone().Schema, Rewrites: t.pipeline.eraser.Rewrites(t.As),
	}
	now.Schema.ReadAt = time.Time{} // which is no news
	if reflect.DeepEqual(now, t.bronze.Swap(now)) {
		return
	}
	select {
	case t.grown <- struct{}{}:
	default: // the last signal is still unread
	}
}

// Grown signals that Publish has work to do.
func (t *Table) Grown() <-chan struct{} { return t.grown }

// Publish sends Kafka what Bronze has and the table's topic lacks, and counts the records.
// One goroutine at a time may call it, beside the one that works on the table.
func (t *Table) Publish(ctx context.Context) (int, error) {
	bronze := t.bronze.Load()
	if bronze == nil {
		return 0, nil
	}
	return t.topic.CatchUp(ctx, *bronze)
}

// publishAll includes the tables that failed: what reached their Bronze was really served.
func (r *run) publishAll(ctx context.Context) {
	r.eachTable(ctx, func(table *Table, ctx context.Context, _ *run, report *TableReport) {
		var err error
		if report.Published, err = table.Publish(ctx); err != nil && report.Outcome != lake.Failed {
			report.fail(ctx, err)
		}
	})
}
