package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"nowlake/connector/commands/inspect"
	"nowlake/connector/commands/report"
	"nowlake/connector/config"
)

func (a *app) reportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "report --output FILE.html",
		Short: "Write a page on who owns the repositories, and what is missing",
		Long: `Write one HTML page that works offline: how many repositories have an owner, the
trend, what to mend first, and what has changed. It reads only the destination,
and works beside a run or a watch.`,
		Example: `  nowlake report --output ownership.html
  nowlake report --output quarter.html --since 90d`,
		Args: cobra.NoArgs,
	}
	file := command.Flags().StringP("output", "o", "", "write the page to this `FILE`, which ends in .html")
	since := command.Flags().String("since", "30d", "list the changes of this `PERIOD`: days or weeks before the newest data, or from a date")
	_ = command.MarkFlagRequired("output") // it has just been added
	command.RunE = func(command *cobra.Command, _ []string) error {
		period, err := report.ParsePeriod(*since)
		if err != nil {
			return config.Invalid(err)
		}
		if ending := strings.ToLower(filepath.Ext(*file)); ending != ".html" && ending != ".htm" {
			return config.Invalid(fmt.Errorf("--output is %q, but the report is a web page; name a file such as ownership.html", *file))
		}
		return a.withDestination(command.Context(), func(d destination) error {
			l, err := inspect.OpenModel(command.Context(), d.config, d.engine)
			if err != nil {
				return err
			}
			r, err := report.Read(command.Context(), l, period)
			if err != nil {
				return err
			}
			if err := replaceFile(*file, privateMode, func(draft *os.File) error { return r.HTML(draft) }); err != nil {
				return err
			}
			a.printReported(*file, r.Total())
			return nil
		})
	}
	return command
}

func (a *app) printReported(file string, total report.Coverage) {
	if total.Repositories == 0 {
		fmt.Fprintf(a.stdout, "Wrote %s.\n", file)
		a.notify("no repository is known yet; name a list of them in the setting `repositories`, and do `nowlake run`")
		return
	}
	fmt.Fprintf(a.stdout, "Wrote %s. Repositories with an owner: %s of %s (%d%%).\n",
		file, humanize.Comma(int64(total.Owned)), humanize.Comma(int64(total.Repositories)), total.Percent())
}
