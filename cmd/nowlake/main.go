// Command nowlake keeps an exact copy of ServiceNow tables in a lakehouse.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"nowlake/connector/config"
	"nowlake/connector/support/localfile"
)

func main() {
	cobra.EnableCommandSorting = false // the help lists commands in the order of their use
	// The first signal stops the work cleanly; a second has its usual effect.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	a := &app{getenv: os.Getenv, stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	a.ordinaryMode = localfile.MakeNewFilesPrivate()
	os.Exit(execute(ctx, os.Args[1:], a))
}

// app is what every command has: the process's surroundings and the global flags.
type app struct {
	getenv         func(string) string
	stdin          io.Reader
	stdout, stderr io.Writer
	// ordinaryMode is for a new file that holds nothing private.
	ordinaryMode os.FileMode

	root       *cobra.Command
	configFile string
	// jobRun is the Databricks job run that this process belongs to, if any.
	jobRun string
	logging
	// started is set once the command line has been accepted.
	started bool
}

// execute returns the exit status: 0 complete, 1 not, 2 wrong usage or settings.
func execute(ctx context.Context, args []string, a *app) int {
	root := a.commands()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	a.printError(err)
	if !a.started {
		fmt.Fprintf(a.stderr, "See `%s --help`.\n", command.CommandPath())
		return 2
	}
	if _, invalid := errors.AsType[config.Error](err); invalid {
		return 2
	}
	return 1
}

func (a *app) commands() *cobra.Command {
	a.root = &cobra.Command{
		Use:   "nowlake",
		Short: "Keep an exact copy of ServiceNow tables in Databricks, DuckDB or Kafka",
		Long: `nowlake keeps an exact copy of ServiceNow tables, and turns the CMDB into tables
that say which application and team own each repository.

Credentials come from SERVICENOW_URL, SERVICENOW_USERNAME and SERVICENOW_PASSWORD,
or on Databricks from the secret scope. Exit status: 0 complete, 1 not, 2 wrong
usage or settings.`,
		Example: `  nowlake demo    # try it on a simulated instance
  nowlake run     # copy your CMDB into nowlake.duckdb
  nowlake owners  # who owns each repository`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			err := errors.Join(command.ValidateRequiredFlags(), command.ValidateFlagGroups(), a.startLogging(command))
			a.started = err == nil
			return err
		},
	}
	a.root.SetIn(a.stdin)
	a.root.SetOut(a.stdout)
	a.root.SetErr(a.stderr)
	flags := a.root.PersistentFlags()
	flags.StringVar(&a.configFile, "config", "", "settings `FILE` (default nowlake.yml or nowlake.yaml, if it is there)")
	flags.String("db", "", "DuckDB `FILE` (default nowlake.duckdb, beside the settings)")
	flags.String("catalog", "", "write to this Databricks catalog, with --warehouse-id")
	flags.String("warehouse-id", "", "`ID` of the Databricks SQL warehouse")
	flags.String("secret-scope", "", "Databricks secret `SCOPE` (default mvp-connectors)")
	flags.BoolVarP(&a.verbose, "verbose", "v", false, "log each plan, request and statement")
	flags.StringVar(&a.logFormat, "log-format", "text", "`FORMAT` of all that goes to stderr: text or json")
	a.root.MarkFlagsMutuallyExclusive("db", "catalog")
	a.addGroup("Start", a.demoCommand(), a.initCommand(), a.checkCommand())
	a.addGroup("Copy", a.runCommand(), a.watchCommand(), a.statusCommand(), a.verifyCommand(), a.eraseCommand(), a.lakeflowCommand())
	a.addGroup("Who owns what", a.ownersCommand(), a.reportCommand())
	a.addGroup("Explore", a.sqlCommand(), a.queryCommand(), a.tablesCommand(), a.diagramCommand())
	a.addGroup("Write to ServiceNow", a.pushCommand(), a.seedCommand())
	a.root.AddCommand(a.versionCommand(), a.jobCommand(), a.countCommand())
	return a.root
}

func (a *app) addGroup(title string, commands ...*cobra.Command) {
	a.root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, command := range commands {
		command.GroupID = title
		a.root.AddCommand(command)
	}
}
