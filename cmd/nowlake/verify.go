package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"nowlake/connector/pipeline"
	"nowlake/connector/support/render"
)

// shownDifferences is how many of a table's differences the table format lists.
const shownDifferences = 20

func (a *app) verifyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "verify",
		Short: "Compare the content of the copy with the instance",
		Long: `Read every row from the instance and compare its content with the copy. This finds
even an edit that left sys_updated_on and sys_mod_count alone. The exit status is 1
if rows are missing, extra or different. Ordinary changes since the last run are
counted as pending and are no fault.`,
		Example: `  nowlake verify
  nowlake verify --tables incident --repair`,
		Args: cobra.NoArgs,
	}
	request := addRequestFlags(command)
	repair := command.Flags().Bool("repair", false, "store what differs, through Bronze")
	format := addFormat(command, render.Table, render.JSON)
	command.RunE = func(command *cobra.Command, _ []string) error {
		return a.withPipeline(command.Context(), !*repair, func(p *pipeline.Pipeline, shown *progress) error {
			verdict, err := p.Verify(command.Context(), *request)
			if shown.close(); verdict == nil {
				return err
			}
			if format.value == render.JSON {
				return errors.Join(err, render.Document(a.stdout, verdict))
			}
			return errors.Join(err, printVerdict(a.stdout, verdict, err == nil))
		})
	}
	return command
}

func printVerdict(w io.Writer, verdict *pipeline.Verdict, complete bool) error {
	totals := render.NewRows(w, render.Table, "table", "rows read", "missing", "extra", "differing", "wrong in Silver", "pending", "outcome")
	details := render.NewRows(w, render.Table, "table", "sys_id", "is", "in columns")
	var faults []error
	listed, unlisted := 0, 0
	for _, t := range verdict.Tables {
		faults = append(faults, totals.Add(t.Table, t.Compared, t.Missing, t.Extra, t.Differing, t.SilverMismatches, t.Pending, t.Outcome))
		shown := t.Differences[:min(shownDifferences, len(t.Differences))]
		for _, d := range shown {
			faults = append(faults, details.Add(t.Table, d.ID, d.Kind, strings.Join(d.Columns, ", ")))
		}
		listed, unlisted = listed+len(shown), unlisted+t.Missing+t.Extra+t.Differing-len(shown)
	}
	faults = append(faults, totals.Close())
	if listed > 0 {
		fmt.Fprintln(w)
		faults = append(faults, details.Close())
	}
	if unlisted > 0 {
		fmt.Fprintf(w, "and %d more; --format json lists up to 1,000 a table.\n", unlisted)
	}
	if differed := slices.ContainsFunc(verdict.Tables, (*pipeline.TableVerdict).Differs); complete && differed {
		fmt.Fprintln(w, "\nRepaired.")
	} else if complete {
		fmt.Fprintln(w, "\nThe copy matches the instance.")
	}
	return errors.Join(faults...)
}
