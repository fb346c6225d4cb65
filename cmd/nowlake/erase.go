package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"nowlake/connector/callback"
	"nowlake/connector/commands/inspect"
	"nowlake/connector/config"
	"nowlake/connector/erase"
	"nowlake/connector/pipeline"
	"nowlake/connector/support/csvfile"
	"nowlake/connector/support/render"
)

func (a *app) eraseCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "erase TABLE",
		Short: "Take a record or a column out of everything stored, for good",
		Long: `Take records or columns out of the lake: every copy of the table, the labels and
paths that show them in other tables, the CMDB tables, all history and the files under
them. Later runs do not store them again. It then searches the lake for what it took
out, and lists any place that still has it.

It needs no ServiceNow credentials, and ServiceNow is not changed. It cannot be undone.
If it is interrupted, run it again.`,
		Example: `  nowlake erase sys_user --record owner01@example.com --dry-run
  nowlake erase sys_user --record 6816f79cc0a8016401c5a33be04be441
  nowlake erase incident --column description,close_notes`,
		Args: cobra.MaximumNArgs(1),
	}
	var request erase.Request
	flags := command.Flags()
	records := flags.StringSlice("record", nil, "the `RECORDS`, separated by commas: sys_ids, or users' addresses or user names")
	columns := flags.StringSlice("column", nil, "the `NAMES` of the columns, separated by commas")
	flags.BoolVar(&request.Leftovers, "leftovers", false, "with no table: take out what an earlier release stored against today's masks, exclusions and erasures")
	flags.BoolVar(&request.DryRun, "dry-run", false, "list what would go, and change nothing")
	command.MarkFlagsOneRequired("record", "column", "leftovers")
	format := addFormat(command, render.Table, render.JSON)
	command.RunE = func(command *cobra.Command, args []string) error {
		request.Table, request.Columns = strings.Join(args, ""), config.SplitList(strings.ToLower(strings.Join(*columns, ",")))
		for _, name := range *records {
			if name = csvfile.Trim(name); name != "" {
				request.Records = append(request.Records, name)
			}
		}
		switch named := len(request.Records)+len(request.Columns) > 0; {
		case request.Leftovers && (named || len(args) > 0):
			return config.Invalid(errors.New("--leftovers takes no table, record or column"))
		case !request.Leftovers && (!named || len(config.SplitList(request.Table)) != 1):
			return config.Invalid(errors.New("name one table, and at least one record or column"))
		}
		return a.withEraser(command.Context(), request, func(p *pipeline.Pipeline) error {
			report, err := p.Erase(command.Context(), request)
			if report == nil {
				return err
			}
			if format.value == render.JSON {
				if !request.DryRun {
					a.notify("nowlake cannot reach " + strings.Join(report.Unreached, "; nor "))
				}
				return errors.Join(err, render.Document(a.stdout, report.Changes))
			}
			printErasure(a.stdout, report, request.DryRun)
			return err
		})
	}
	return command
}

// withEraser opens a pipeline that has no instance.
func (a *app) withEraser(ctx context.Context, request erase.Request, work func(*pipeline.Pipeline) error) error {
	open := func(d destination, finished func(*pipeline.Summary)) error {
		if err := inspect.RequireLake(d.config); err != nil {
			return err
		}
		// Masks that are in force need no key here. Without it, a new one and Kafka are left to the next run.
		key, errKey := d.maskKey(ctx)
		if errKey != nil && (request.Leftovers || !errors.As(errKey, new(config.Error))) {
			return errKey
		}
		options := pipeline.Options{Config: d.config, Engine: d.engine, ReadOnly: request.DryRun, Finished: finished}
		if errKey == nil {
			var err error
			options.MaskKey = key
			if options.Kafka, err = d.cluster(ctx, request.DryRun); err != nil {
				return err
			}
		} else if len(d.config.Kafka.Brokers) > 0 {
			a.notify("the key of the masks is not set, so Kafka hears of this in the next run")
		}
		p, err := pipeline.Open(ctx, options)
		if err != nil {
			return err
		}
		return errors.Join(work(p), p.Close(ctx))
	}
	if request.DryRun {
		return a.withDestination(ctx, func(d destination) error { return open(d, nil) })
	}
	return a.withCallbacks(ctx, callback.Run, func(d destination, callbacks *callback.Sender) error { return open(d, callbacks.Keep) })
}

func printErasure(w io.Writer, report *erase.Report, dryRun bool) {
	verb, rebuilt := "erased", "were rebuilt"
	if dryRun {
		verb, rebuilt = "would erase", "would be rebuilt"
	}
	var remaining []string
	changed := false
	for _, change := range report.Changes {
		if change.Records+change.Versions > 0 {
			changed = true
			fmt.Fprintf(w, "%s: %s %s.\n", change.Table, verb, change.Describe())
		}
		for _, place := range change.Remaining {
			line := fmt.Sprintf("%s, column %s: %s", change.Table, place.Column, count(place.Rows, "stored row"))
			if len(place.Keys) > 0 {
				line += ", such as " + strings.Join(place.Keys, ", ")
			}
			remaining = append(remaining, render.Line(line))
		}
	}
	if !changed {
		fmt.Fprintln(w, "No stored version holds it.")
	}
	if report.Model {
		fmt.Fprintf(w, "The CMDB tables %s without it, their history too.\n", rebuilt)
	}
	if dryRun {
		fmt.Fprintln(w, "Nothing was changed.")
		return
	}
	searched := count(report.Searched, "erased value")
	if report.Searched < report.Values {
		searched = fmt.Sprintf("the first %d erased values", report.Searched)
	}
	switch {
	case len(remaining) > 0:
		fmt.Fprintf(w, "\nA search for %s still finds some here. Erase those records or columns too, or change them in ServiceNow first:\n  %s\n",
			searched, strings.Join(remaining, "\n  "))
	case report.Searched > 0:
		fmt.Fprintf(w, "\nA search for %s finds none in the lake.\n", searched)
	}
	fmt.Fprintf(w, "\nnowlake cannot reach:\n  %s\n", strings.Join(report.Unreached, "\n  "))
}
