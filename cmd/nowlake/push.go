package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"nowlake/connector/commands/push"
	"nowlake/connector/config"
	"nowlake/connector/kafka"
	"nowlake/connector/servicenow"
	"nowlake/connector/support/render"
)

func (a *app) pushCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "push",
		Short: "Write a Kafka topic's messages to a ServiceNow table",
		Long: `Consume a topic and write each message, a JSON object of fields, to one table of the
instance. A message with a sys_id updates or creates that record; one without creates
a record. A tombstone deletes one only if it proves a delete, and deletes are allowed.
A masked field is never written. A message that is delivered twice makes one record.
One that is rejected goes to a dead-letter topic with the reason.`,
		Example: `  nowlake push --topic alerts --table incident --dry-run
  nowlake push --topic alerts --table incident
  nowlake push --topic assets --table cmdb_ci_appl --allow-deletes --once`,
		Args: cobra.NoArgs,
	}
	p := &push.Push{}
	flags := command.Flags()
	flags.String("topic", "", "the `TOPIC` to consume")
	flags.String("table", "", "the one `TABLE` to write")
	flags.Bool("allow-deletes", false, "let a tombstone that proves a delete delete its record")
	flags.Bool("trust-tombstones", false, "take a tombstone that gives no reason for a delete")
	flagsSet(command, "push", "topic", "table", "allow-deletes", "trust-tombstones")
	flags.BoolVar(&p.Once, "once", false, "stop at the topic's end; exit 1 if a message was rejected")
	flags.BoolVar(&p.DryRun, "dry-run", false, "show what the waiting messages would do, and write nothing")
	format := addFormat(command, render.Table, render.JSON)
	command.RunE = func(command *cobra.Command, _ []string) error {
		ctx := command.Context()
		return a.withInstance(ctx, func(d destination, client *servicenow.Client) (err error) {
			if p.Push, p.Client = d.config.Push, client; p.Topic == "" || p.Table == "" {
				return config.Invalid(errors.New("push needs a topic and a table: give --topic and --table, or set push.topic and push.table"))
			}
			if len(d.config.Kafka.Brokers) == 0 {
				return config.Invalid(errors.New("push needs Kafka: set kafka.brokers, or NOWLAKE_KAFKA_BROKERS"))
			}
			if p.Cluster, err = kafka.NewCluster(ctx, d.config.Kafka, d.secrets); err != nil {
				return err
			}
			tally := &pushTally{journal: &journal{app: a, format: format.value}, push: p, counts: map[push.Action]int{}, masked: map[string]bool{}}
			p.Report, p.Say = tally.add, tally.say
			return tally.end(p.Run(ctx))
		})
	}
	return command
}

// pushTally prints and counts what became of each message.
type pushTally struct {
	*journal
	push     *push.Push
	counting sync.Mutex
	counts   map[push.Action]int
	masked   map[string]bool
}

func (t *pushTally) add(o push.Outcome) {
	t.counting.Lock()
	t.counts[o.Action]++
	unsaid := slices.DeleteFunc(slices.Clone(o.Masked), func(field string) bool { return t.masked[field] })
	for _, field := range unsaid {
		t.masked[field] = true
	}
	t.counting.Unlock()
	if len(unsaid) > 0 {
		t.say("note: masked, so not written: " + strings.Join(unsaid, ", ") + "; list under push.unmasked a field that only looks like a mask")
	}
	action, detail := string(o.Action), o.ID
	if t.push.DryRun {
		action = "would be " + action
	}
	if o.Action == push.Rejected {
		detail = "because " + o.Reason
	} else if o.Action == push.Skipped {
		detail += " because " + o.Reason
	} else if len(o.Fields) > 0 {
		detail += " (" + strings.Join(o.Fields, ", ") + ")"
	}
	t.result(fmt.Sprintf("partition %d, offset %d: %s %s", o.Partition, o.Offset, action, detail), o)
}

func (t *pushTally) end(err error) error {
	if err != nil && len(t.counts) == 0 {
		return err
	}
	var parts []string
	for _, action := range []push.Action{push.Created, push.Updated, push.Deleted, push.Unchanged, push.Skipped, push.Rejected} {
		parts = append(parts, humanize.Comma(int64(t.counts[action]))+" "+string(action))
	}
	totals := t.push.Table + ": " + strings.Join(parts, ", ")
	if t.push.DryRun {
		totals += " in this dry run; nothing was written"
	}
	t.say(totals)
	if rejected := t.counts[push.Rejected]; rejected > 0 && t.push.Once && !t.push.DryRun {
		return errors.Join(err, fmt.Errorf("%s went to %s, with the reason in the header nowlake.error", count(rejected, "message"), t.push.DeadLetterTopic))
	}
	return err
}
