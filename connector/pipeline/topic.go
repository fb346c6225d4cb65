package pipeline

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync/atomic"
	"time"

	"nowlake/connector/config"
	"nowlake/connector/kafka"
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

// topic is the consumer that sends Kafka what a table's Bronze has and its topic lacks.
type topic struct {
	table *Table
	kafka *kafka.Topic
	// bronze is how far Bronze reaches; nil until the table has been copied.
	bronze  atomic.Pointer[kafka.Bronze]
	rereads int
}

func (t *topic) Notice(event Event) bool {
	state := event.State
	if event.Reread {
		t.rereads++
	}
	if state == nil || state.Table == "" {
		return false
	}
	now := &kafka.Bronze{
		Seq: state.Bronze.Seq, Whole: event.Whole, Reading: t.rereads,
		Instance: state.Instance, Schema: state.Clone().Schema, Rewrites: t.table.pipeline.eraser.Rewrites(t.table.As),
	}
	now.Schema.ReadAt = time.Time{} // which is no news
	return !reflect.DeepEqual(now, t.bronze.Swap(now))
}

func (t *topic) CatchUp(ctx context.Context) (work Work, err error) {
	if bronze := t.bronze.Load(); bronze != nil {
		work.Published, err = t.kafka.CatchUp(ctx, *bronze)
	}
	return work, err
}
