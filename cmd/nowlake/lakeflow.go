package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"nowlake/connector/commands/lakeflow"
	"nowlake/connector/config"
	"nowlake/connector/lake/databricks"
	"nowlake/connector/servicenow"
	"nowlake/connector/support/render"
)

func (a *app) lakeflowCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "lakeflow",
		Short: "Work with Databricks' own connector, in place of reading the instance directly",
		Long: `In Lakeflow mode a Databricks pipeline fills Bronze. "nowlake run --mode lakeflow"
checks that pipeline before it runs; these commands do the rest.`,
		Example: `  nowlake lakeflow connect --catalog appsec_dev --warehouse-id 1234567890abcdef
  nowlake lakeflow silver --catalog appsec_dev --warehouse-id 1234567890abcdef`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(a.lakeflowConnectCommand(), a.lakeflowSilverCommand())
	return command
}

func (a *app) lakeflowConnectCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "connect",
		Short: "Create the Unity Catalog connection that the pipeline signs in with",
		Long: `Create the connection from SERVICENOW_URL, _CLIENT_ID, _CLIENT_SECRET, _USERNAME and
_PASSWORD, in the environment or the secret scope. One that exists is left as it is.`,
		Example: `  nowlake lakeflow connect --catalog appsec_dev --warehouse-id 1234567890abcdef
  nowlake lakeflow connect --update    # after a new password`,
		Args: cobra.NoArgs,
	}
	name := addConnection(command)
	update := command.Flags().Bool("update", false, "give a connection that exists these credentials")
	command.RunE = func(command *cobra.Command, _ []string) error {
		ctx := command.Context()
		return a.withAnyWorkspace(ctx, func(d destination) error {
			if d.engine == nil {
				return errNoWorkspace
			}
			address, err := d.address(ctx)
			if err != nil {
				return err
			}
			instance, err := servicenow.ParseAddress(address, d.config.ServiceNow.AllowHTTP)
			if err != nil {
				return config.Invalid(err)
			}
			done, err := d.workspace().Connect(ctx, strings.TrimSpace(*name), instance.Host, d.secrets, *update)
			if err == nil {
				fmt.Fprintf(a.stdout, "OK: connection %s %s\n", strings.TrimSpace(*name), done)
			}
			return err
		})
	}
	return command
}

func (a *app) lakeflowSilverCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "silver",
		Short: "Build the Silver tables from what the pipeline has landed",
		Long: `Put an envelope view over each table that the pipeline has landed, and build the same
Silver tables from those as a direct run would. Of the instance it reads only the dictionary.`,
		Example: "  nowlake lakeflow silver --catalog appsec_dev --warehouse-id 1234567890abcdef",
		Args:    cobra.NoArgs,
	}
	acceptLoss := command.Flags().StringArray("accept-loss", nil, "let vanished rows of these `TABLES` go from Silver")
	format := addFormat(command, render.Table, render.JSON)
	command.RunE = func(command *cobra.Command, _ []string) error {
		return a.withLakeflow(command.Context(), func(d destination, source *lakeflow.Source) error {
			if d.engine == nil {
				return errNoWorkspace
			}
			summary, err := source.BuildSilver(command.Context(), d.engine, *acceptLoss)
			return errors.Join(err, printSummary(a.stdout, format.value, summary))
		})
	}
	return command
}

var errNoWorkspace = config.Invalid(errors.New("this needs Databricks: give --catalog and --warehouse-id"))

func addConnection(command *cobra.Command) *string {
	return command.Flags().String("connection", "servicenow", "`NAME` of Lakeflow's connection: the bundle's variable of that name")
}

// validateLakeflow is `run --mode lakeflow`.
func (a *app) validateLakeflow(ctx context.Context, file, connection, format string) error {
	return a.withLakeflow(ctx, func(d destination, source *lakeflow.Source) error {
		validation, err := source.Validate(ctx, file, connection, d.workspace())
		if err != nil {
			return err
		}
		if format == render.JSON {
			return render.Document(a.stdout, validation)
		}
		printValidation(a.stdout, validation)
		return nil
	})
}

func printValidation(w io.Writer, v *lakeflow.Validation) {
	fmt.Fprintf(w, "OK: signed in to %s.\n", v.Instance)
	fmt.Fprintf(w, "OK: %s lands what the settings ask for: %s.\n", render.Line(v.File), strings.Join(v.Tables, ", "))
	connections := render.Line(strings.Join(v.Connections, ", "))
	if v.Workspace {
		fmt.Fprintf(w, "OK: the workspace has the connection %s, and Bronze is ready for the pipeline.\n", connections)
	} else {
		fmt.Fprintf(w, "Not checked: the connection %s, which takes --catalog and --warehouse-id.\n", connections)
	}
	for _, note := range v.Notes {
		fmt.Fprintf(w, "Note: %s.\n", note)
	}
	fmt.Fprintln(w, "Nothing was ingested: in Lakeflow mode the pipeline does that.")
}

func (a *app) withLakeflow(ctx context.Context, work func(destination, *lakeflow.Source) error) error {
	return a.withAnyWorkspace(ctx, func(d destination) error {
		return d.withClient(ctx, func(d destination, client *servicenow.Client) error {
			source, err := lakeflow.Open(d.config, client)
			if err != nil {
				return err
			}
			return work(d, source)
		})
	})
}

// workspace is nil unless the destination is Databricks.
func (d destination) workspace() *lakeflow.Workspace {
	if engine, ok := d.engine.(*databricks.Engine); ok {
		return &lakeflow.Workspace{Engine: engine, Client: engine.Client()}
	}
	return nil
}
