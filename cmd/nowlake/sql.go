package main

import (
	"context"
	"database/sql"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"nowlake/connector/lake"
	"nowlake/connector/support/render"
)

func (a *app) sqlCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "sql STATEMENT",
		Short: "Run a statement on the destination",
		Long:  "Run any statement on the destination, creating the local file if need be.",
		Example: `  nowlake sql 'SELECT name, owner_email FROM silver.applications'
  nowlake sql --format csv 'SELECT * FROM silver_servicenow.repository_owners' > owners.csv`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("give one statement, in quotes")
			}
			return nil
		},
	}
	format := addFormat(command, render.Table, render.JSON, render.CSV)
	command.RunE = func(command *cobra.Command, args []string) error {
		return a.withDestination(command.Context(), func(d destination) error {
			return printQuery(lake.Once(command.Context()), a.stdout, d.engine, format.value, args[0])
		})
	}
	return command
}

func printQuery(ctx context.Context, w io.Writer, engine lake.Engine, format, statement string) error {
	return engine.Query(ctx, statement, func(rows *sql.Rows) error { return render.Result(w, format, rows) })
}
