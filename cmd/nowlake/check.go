package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"nowlake/connector/commands/inspect"
	"nowlake/connector/config"
	"nowlake/connector/support/render"
)

func (a *app) checkCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "check",
		Short: "List every problem that a run would meet, and its cure",
		Long: `Try the settings, the sign-in, each table and the destination, and list every
problem at once with the role, ACL or GRANT that cures it. A blocker would stop a
run; a warning would not. It changes nothing, and estimates the first load.

The exit status is 0 with no blocker, 2 if one is in the settings, and otherwise 1.`,
		Example: `  nowlake check
  nowlake check --catalog appsec_dev --warehouse-id 1234567890abcdef
  nowlake check --format json | jq '.findings[] | select(.level != "ok")'`,
		Args: cobra.NoArgs,
	}
	format := addFormat(command, render.Table, render.JSON)
	command.RunE = func(command *cobra.Command, _ []string) error {
		report := a.preflight(command.Context())
		if err := command.Context().Err(); err != nil {
			return err
		}
		if format.value == render.JSON {
			return errors.Join(report.Err(), render.Document(a.stdout, report))
		}
		return errors.Join(report.Err(), printReport(a.stdout, report))
	}
	return command
}

// preflight checks whatever of the settings is sound, and the instance even if the destination is not.
func (a *app) preflight(ctx context.Context) *inspect.Report {
	report := inspect.NewReport()
	settings, err := config.LoadPartial(a.configFile, a.getenv, a.settingFlags())
	if report.Block("settings", err); settings == nil {
		report.Unchecked("all else", "the settings say where to read and write")
		return report
	}
	checked := false
	check := func(d destination) error {
		checked = true
		report.Check(ctx, inspect.Setup{Config: settings, Secrets: d.secrets, Engine: d.engine, MaskKey: d.maskKey})
		return nil
	}
	if report.Block("destination", a.withDestinationOf(ctx, settings, check)); !checked {
		secrets := config.LocalSecrets(settings, a.getenv)
		_ = check(destination{config: settings, secrets: secrets})
	}
	return report
}

func printReport(w io.Writer, report *inspect.Report) error {
	for _, level := range []inspect.Level{inspect.OK, inspect.Warning, inspect.Blocker} {
		for _, finding := range report.Findings {
			if finding.Level == level {
				render.Hanging(w, fmt.Sprintf("%-9s", level), finding.Subject+": "+finding.Message)
			}
		}
	}
	if len(report.Tables) > 0 {
		fmt.Fprintln(w)
		rows := render.NewRows(w, render.Table, "table", "rows", "hidden", "columns", "first load", "next run")
		for _, table := range report.Tables {
			if err := rows.Add(table.Table, table.Rows, table.Hidden, table.Columns, describeLoad(table.FirstLoad), table.NextRun); err != nil {
				return err
			}
		}
		if err := rows.Close(); err != nil {
			return err
		}
	}
	fmt.Fprintln(w)
	if load := report.FirstLoad; load != nil {
		fmt.Fprintf(w, "The first load reads %s: about %s, plus the destination's time.\n", count(load.Rows, "row"), describeLoad(load))
	}
	verdict := "Ready to run"
	if !report.Ready {
		verdict = "Not ready"
	}
	_, err := fmt.Fprintf(w, "%s: %s, %s.\n", verdict, count(report.Count(inspect.Blocker), "blocker"), count(report.Count(inspect.Warning), "warning"))
	return err
}

func describeLoad(load *inspect.Estimate) string {
	if load == nil {
		return ""
	}
	return humanize.Bytes(uint64(load.Bytes)) + " in " + inspect.Span(max(time.Second, time.Duration(load.Seconds*float64(time.Second))))
}
