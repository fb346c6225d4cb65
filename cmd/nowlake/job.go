package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"nowlake/connector/config"
)

// jobCommands are what the job's parameter may be. Whoever may start the job must not
// thereby run `sql` or `push` with the service principal's rights.
var jobCommands = []string{"run", "run --accept-new-url", "check", "verify", "verify --repair"}

// job is a task's arguments. Databricks passes every one in every run, set or not.
type job struct {
	command, hwmReset, tables, acceptLoss string

	started, lakeflow, connection, watch string
}

func (a *app) jobCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "job",
		Short:   "Run the command that a Databricks job's parameters stand for",
		Example: "  nowlake job --folder=. --command='verify --repair' --hwm-reset=false --tables=incident --accept-loss=",
		Hidden:  true,
		Args:    cobra.NoArgs,
	}
	var j job
	flags := command.Flags()
	folder := flags.String("folder", ".", "where the bundle's files are")
	flags.StringVar(&j.command, "command", "", strings.Join(jobCommands, ", "))
	flags.StringVar(&j.hwmReset, "hwm-reset", "", "true reads every row again")
	flags.StringVar(&j.tables, "tables", "", "only these tables")
	flags.StringVar(&j.acceptLoss, "accept-loss", "", "tables whose vanished rows or columns may go")
	flags.StringVar(&j.started, "started", "0", "when the job's run began, in Unix milliseconds")
	flags.StringVar(&a.jobRun, "job-run", "", "the job run's ID, by which the lease names its holder")
	flags.StringVar(&j.lakeflow, "lakeflow", "", "the task of a Lakeflow job: validate or silver")
	flags.StringVar(&j.connection, "connection", "", "Lakeflow's connection")
	flags.StringVar(&j.watch, "watch", "", "the interval of a continuous job")
	command.RunE = func(command *cobra.Command, _ []string) error {
		line, err := j.commandLine()
		if err != nil {
			return config.Invalid(err)
		}
		if err := os.Chdir(*folder); err != nil {
			return fmt.Errorf("open the bundle's files: %w; deploy again, and let the job's identity read that folder", err)
		}
		fmt.Fprintf(a.stderr, "nowlake %s runs %q\n", version(), line)
		chosen, arguments, err := a.root.Find(line)
		if err == nil {
			err = chosen.ParseFlags(arguments)
		}
		if err != nil {
			return config.Invalid(err)
		}
		chosen.SetContext(command.Context())
		return chosen.RunE(chosen, nil)
	}
	return command
}

func (j job) commandLine() ([]string, error) {
	line := strings.Fields(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(j.command)), "nowlake "))
	if len(line) == 0 {
		line = []string{"run"}
	}
	command := strings.Join(line, " ")
	full, err := strconv.ParseBool(cmp.Or(strings.ToLower(strings.TrimSpace(j.hwmReset)), "false"))
	chosen, accepted := len(config.SplitList(j.tables)) > 0, len(config.SplitList(j.acceptLoss)) > 0
	switch {
	case !slices.Contains(jobCommands, command):
		return nil, fmt.Errorf("the parameter command is %q, but must be one of: %s", j.command, strings.Join(jobCommands, ", "))
	case err != nil:
		return nil, fmt.Errorf("the parameter hwm_reset is %q, but must be true or false", j.hwmReset)
	case full && line[0] != "run":
		return nil, fmt.Errorf("the parameter hwm_reset goes with run, not with %s; set it to false", command)
	case line[0] == "check" && (chosen || accepted):
		return nil, errors.New("the parameters tables and accept_loss do not go with check; empty them")
	case j.lakeflow != "" && (command != "run" || chosen):
		return nil, errors.New("a Lakeflow job validates, ingests and builds every table: leave the parameter command at run, and tables empty")
	case j.lakeflow != "" && full && j.hwmReset != "true":
		return nil, fmt.Errorf("the parameter hwm_reset is %q, but a Lakeflow job's condition compares text: write exactly true", j.hwmReset)
	case j.lakeflow == "validate":
		return []string{"run", "--mode=lakeflow", "--connection=" + j.connection}, nil
	case j.lakeflow != "":
		line, full = []string{"lakeflow", "silver"}, false // the pipeline has done the reloading
	case j.watch != "":
		return []string{"watch", "--interval=" + j.watch}, nil
	}
	if full {
		line = append(line, "--full", "--full-since="+j.started)
	}
	if chosen {
		line = append(line, "--tables="+j.tables)
	}
	if accepted {
		line = append(line, "--accept-loss="+j.acceptLoss)
	}
	return line, nil
}
