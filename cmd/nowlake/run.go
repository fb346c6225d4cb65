package main

import (
	"errors"

	"github.com/spf13/cobra"

	"nowlake/connector/pipeline"
	"nowlake/connector/render"
)

func (a *app) runCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "run",
		Short: "Bring the copy up to date",
		Long: `Bring the copy up to date, and build the CMDB tables from it. The first run loads
every row; later ones take what has changed. A run that is stopped or killed is
taken up by the next.`,
		Example: `  nowlake run
  nowlake run --tables incident,sys_user --full
  nowlake run --catalog appsec_dev --warehouse-id 1234567890abcdef`,
		Args: cobra.NoArgs,
	}
	request := addRequestFlags(command)
	command.Flags().BoolVar(&request.Full, "full", false, "read every row again; only what differs is stored")
	format := addFormat(command, render.Table, render.JSON)
	command.RunE = func(command *cobra.Command, _ []string) error {
		return a.withPipeline(command.Context(), false, func(p *pipeline.Pipeline, shown *progress) error {
			summary, err := p.Run(command.Context(), *request)
			shown.close()
			return errors.Join(err, printSummary(a.stdout, format.value, summary))
		})
	}
	return command
}

func addRequestFlags(command *cobra.Command) *pipeline.Request {
	request := &pipeline.Request{}
	flags := command.Flags()
	flags.StringArrayVar(&request.Tables, "tables", nil, "only these `TABLES` of the settings, separated by commas")
	flags.StringArrayVar(&request.AcceptLoss, "accept-loss", nil, "let vanished rows or columns of these `TABLES` go from the copy")
	flags.BoolVar(&request.AcceptNewURL, "accept-new-url", false, "the instance is the same one at a new address")
	return request
}
