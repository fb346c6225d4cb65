package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"nowlake/connector/commands/lakeflow"
	"nowlake/connector/config"
	"nowlake/connector/pipeline"
	"nowlake/connector/support/render"
)

func (a *app) runCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "run",
		Short: "Bring the copy up to date",
		Long: `Bring the copy up to date, and build the CMDB tables from it. The first run loads
every row; later ones take what has changed. A run that is stopped or killed is
taken up by the next.

With --mode lakeflow nothing is copied, since a Databricks pipeline does that. The run
checks the credentials, the pipeline's file and, given a workspace, its connection.`,
		Example: `  nowlake run
  nowlake run --tables incident,sys_user --full
  nowlake run --catalog appsec_dev --warehouse-id 1234567890abcdef
  nowlake run --mode lakeflow`,
		Args: cobra.NoArgs,
	}
	request := addRequestFlags(command)
	command.Flags().BoolVar(&request.Full, "full", false, "read every row again; only what differs is stored")
	fullSince := command.Flags().Int64("full-since", 0, "with --full: go on with a full read begun since this time, in Unix milliseconds")
	_ = command.Flags().MarkHidden("full-since") // it is the job's, for its retries
	mode := addChoice(command, "mode", "who reads the instance", "direct", "lakeflow")
	pipelineFile := command.Flags().String("pipeline", lakeflow.DefaultFile, "the `FILE` that defines Lakeflow's pipeline")
	connection := addConnection(command)
	format := addFormat(command, render.Table, render.JSON)
	command.RunE = func(command *cobra.Command, _ []string) error {
		if err := refuseOtherModesFlags(command, mode.value); err != nil {
			return err
		}
		if mode.value == "lakeflow" {
			return a.validateLakeflow(command.Context(), *pipelineFile, *connection, format.value)
		}
		return a.withPipeline(command.Context(), false, func(p *pipeline.Pipeline, shown *progress) (err error) {
			requests := []pipeline.Request{*request}
			if request.Full && *fullSince > 0 {
				requests, err = p.ResumeFull(*request, time.UnixMilli(*fullSince))
			}
			for _, request := range requests {
				summary, failed := p.Run(command.Context(), request)
				shown.close()
				err = errors.Join(err, failed, printSummary(a.stdout, format.value, summary))
			}
			return err
		})
	}
	return command
}

func refuseOtherModesFlags(command *cobra.Command, mode string) error {
	other, names := "lakeflow", []string{"pipeline", "connection"}
	if mode == other {
		other, names = "direct", []string{"full", "tables", "accept-loss", "accept-new-url"}
	}
	for _, name := range names {
		if command.Flags().Changed(name) {
			return config.Invalid(fmt.Errorf("--%s goes with --mode %s; leave it out", name, other))
		}
	}
	return nil
}

func addRequestFlags(command *cobra.Command) *pipeline.Request {
	request := &pipeline.Request{}
	flags := command.Flags()
	flags.StringArrayVar(&request.Tables, "tables", nil, "only these `TABLES` of the settings, separated by commas")
	flags.StringArrayVar(&request.AcceptLoss, "accept-loss", nil, "let vanished rows or columns of these `TABLES` go from the copy")
	flags.BoolVar(&request.AcceptNewURL, "accept-new-url", false, "the instance is the same one at a new address")
	return request
}
