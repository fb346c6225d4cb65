package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"nowlake/connector/config"
	"nowlake/connector/pipeline"
	"nowlake/connector/record"
	"nowlake/connector/render"
)

func (a *app) eraseCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "erase TABLE",
		Short: "Take a record or a column out of everything stored, for good",
		Long: `Take records or columns of one table out of Bronze, Silver, their history and the
files under them, and keep later runs from storing them again. ServiceNow is not
changed. It cannot be undone; if it is interrupted, run it again.`,
		Example: `  nowlake erase sys_user --record 6816f79cc0a8016401c5a33be04be441
  nowlake erase incident --column description,close_notes`,
		Args: cobra.ExactArgs(1),
	}
	records := command.Flags().StringSlice("record", nil, "the `SYS_IDS` of the records, separated by commas")
	columns := command.Flags().StringSlice("column", nil, "the `NAMES` of the columns, separated by commas")
	command.MarkFlagsOneRequired("record", "column")
	format := addFormat(command, render.Table, render.JSON)
	command.RunE = func(command *cobra.Command, args []string) error {
		erased := record.Erased{Columns: config.SplitList(strings.ToLower(strings.Join(*columns, ",")))}
		for _, id := range *records {
			if id = strings.TrimSpace(id); id != "" {
				erased.Records = append(erased.Records, id)
			}
		}
		if len(config.SplitList(args[0])) != 1 || len(erased.Records)+len(erased.Columns) == 0 {
			return config.Invalid(errors.New("name one table, and at least one record or column"))
		}
		return a.withPipeline(command.Context(), false, func(p *pipeline.Pipeline, _ *progress) error {
			erasures, err := p.Erase(command.Context(), args[0], erased)
			if err != nil {
				return err
			}
			if format.value == render.JSON {
				return render.Document(a.stdout, erasures)
			}
			for _, erasure := range erasures {
				if len(erased.Records) > 0 {
					fmt.Fprintf(a.stdout, "%s: erased %s, of %d named.\n", erasure.Table, count(erasure.Records, "stored record"), len(erased.Records))
				}
				if len(erased.Columns) > 0 {
					fmt.Fprintf(a.stdout, "%s: erased %s from %s.\n", erasure.Table, strings.Join(erased.Columns, ", "), count(erasure.Versions, "stored version"))
				}
			}
			return nil
		})
	}
	return command
}
