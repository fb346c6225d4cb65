package main

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"nowlake/connector/callback"
	"nowlake/connector/lake"
	"nowlake/connector/pipeline"
	"nowlake/connector/servicenow"
	"nowlake/connector/support/render"
	"nowlake/connector/watch"
)

func (a *app) watchCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "watch",
		Short: "Keep the copy up to date until stopped",
		Long: `Load what is missing, then poll each table for changes until stopped. It prints a
line whenever a table changes, fails or recovers, and rides out an outage of the
instance, the destination or Kafka. Only a refused sign-in ends it.`,
		Example: `  nowlake watch
  nowlake watch --interval 1s --tables incident
  nowlake watch --listen 9464    # /metrics and /healthz on 127.0.0.1`,
		Args: cobra.NoArgs,
	}
	request := addRequestFlags(command)
	command.Flags().String("interval", "", "how often to poll a table that sets no interval of its own: a `DURATION` from 1s (default 10s)")
	command.Flags().String("listen", "", "serve /metrics and /healthz at this `[HOST:]PORT`")
	flagsSet(command, "watch", "interval", "listen")
	format := addFormat(command, render.Table, render.JSON)
	command.RunE = func(command *cobra.Command, _ []string) error {
		ctx := command.Context()
		return a.withCallbacks(ctx, callback.Watch, func(d destination, callbacks *callback.Sender) error {
			return d.withClient(ctx, func(d destination, client *servicenow.Client) error {
				options, err := d.pipelineOptions(ctx, client, false)
				if err != nil {
					return err
				}
				// Bars would be torn by the lines of other tables.
				out := &journal{app: a, format: format.value}
				options.Progress = newProgress(out).update
				return (&watch.Watch{Options: options, Request: *request, Callbacks: callbacks, Report: out.report, Say: out.say}).Run(ctx)
			})
		})
	}
	return command
}

// journal prints the dated lines of a command that keeps running. It is safe for concurrent use.
type journal struct {
	*app
	format string
	mu     sync.Mutex
}

// Write makes each write a line of progress.
func (j *journal) Write(line []byte) (int, error) {
	j.say(strings.TrimSpace(string(line)))
	return len(line), nil
}

func (j *journal) say(text string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.jsonLog == nil { // which has its own times
		text = time.Now().Format(time.DateTime) + " " + render.Line(text)
	}
	fmt.Fprintln(j.stderr, text)
}

// result prints text, or for --format json a line with value.
func (j *journal) result(text string, value any) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.format != render.JSON {
		fmt.Fprintln(j.stdout, time.Now().Format(time.DateTime), render.Line(text))
		return
	}
	line, _ := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // plain fields cannot fail
	fmt.Fprintf(j.stdout, "%s\n", line)
}

func (j *journal) report(t *pipeline.TableReport) {
	text := count(t.Live, "row")
	switch {
	case t.Outcome == lake.Failed:
		text = "failed: " + t.Message + " (will keep trying)"
	case t.Outcome == lake.Skipped:
		text = "skipped: " + t.Message
	case t.Changed():
		text += fmt.Sprintf("; %s new, %s changed, %s removed",
			humanize.Comma(int64(t.Inserted)), humanize.Comma(int64(t.Updated)), humanize.Comma(int64(t.Removed)))
	default:
		text += "; up to date"
	}
	j.result(t.Table+": "+text, t)
}
