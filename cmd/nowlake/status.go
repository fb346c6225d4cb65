package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/xhit/go-str2duration/v2"

	"nowlake/connector/commands/inspect"
	"nowlake/connector/config"
	"nowlake/connector/lake"
	"nowlake/connector/support/render"
)

func (a *app) statusCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "status",
		Short: "Show how fresh each table is",
		Long: `Show each table's rows, when it was last synced and compared in full, and how its
last run ended. It reads only the destination, and works beside a run or a watch.`,
		Example: `  nowlake status
  nowlake status --max-age 2h --format json   # for a monitor`,
		Args: cobra.NoArgs,
	}
	age := command.Flags().String("max-age", "", "exit 1 if a table has not been synced within this `TIME`, such as 90m or 1d")
	format := addFormat(command, render.Table, render.JSON)
	command.RunE = func(command *cobra.Command, _ []string) error {
		maxAge, err := str2duration.ParseDuration(strings.ToLower(strings.ReplaceAll(*age, " ", "")))
		if command.Flags().Changed("max-age") && (err != nil || maxAge <= 0) {
			return config.Invalid(fmt.Errorf("--max-age is %q, but needs a number above 0 and a unit, such as 90m, 6h or 1d", *age))
		}
		return a.withDestination(command.Context(), func(d destination) error {
			status, err := inspect.ReadStatus(command.Context(), d.config, d.engine, maxAge)
			if err != nil {
				return err
			}
			if format.value == render.JSON {
				return errors.Join(status.Err(maxAge), render.Document(a.stdout, status))
			}
			return errors.Join(status.Err(maxAge), printStatus(a.stdout, status))
		})
	}
	return command
}

func printStatus(w io.Writer, status *inspect.Status) error {
	rows := render.NewRows(w, render.Table, "table", "rows", "hidden", "synced", "compared in full", "last outcome")
	var notes, dropped []string
	written := false
	for _, t := range status.Tables {
		synced, outcome := ago(t.SyncedAt), string(t.Outcome)
		if t.Stale {
			synced += " (stale)"
		}
		switch {
		case !t.Synced:
			outcome, dropped = "no longer synced", append(dropped, t.Table)
		case t.Outcome == lake.Failed || t.Outcome == lake.Skipped:
			notes = append(notes, fmt.Sprintf("%s %s %s: %s.", t.Table, t.Outcome, ago(t.RanAt), t.Message))
		case t.Loading:
			outcome = "partly loaded"
		}
		written = written || outcome != "" || t.Rows > 0
		if err := rows.Add(t.Table, t.Rows, t.Hidden, synced, ago(t.ComparedAt), cmp.Or(outcome, "none")); err != nil {
			return err
		}
	}
	if len(dropped) > 0 {
		notes = append(notes, "The lake keeps these as they were, but the settings no longer have them: "+strings.Join(dropped, ", ")+".")
	}
	if r := status.Repositories; r != nil && r.Total > 0 {
		notes = append(notes, fmt.Sprintf("Repositories with an owner: %s of %s (%d%%); silver_%s.ownership_gaps says what is missing.",
			humanize.Comma(int64(r.Owned)), humanize.Comma(int64(r.Total)), 100*r.Owned/r.Total, status.Source))
	}
	if !written {
		notes = append(notes, "No run has been recorded here yet; `nowlake run` makes the first.")
	}
	err := rows.Close()
	if len(notes) > 0 {
		fmt.Fprintln(w)
	}
	for _, note := range notes {
		render.Hanging(w, "", note)
	}
	return err
}

func ago(moment time.Time) string {
	if moment.IsZero() {
		return "never"
	}
	return inspect.Span(max(0, time.Since(moment))) + " ago"
}
