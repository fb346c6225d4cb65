package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"nowlake/connector/commands/seed"
	"nowlake/connector/servicenow"
	"nowlake/connector/support/render"
)

func (a *app) seedCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "seed",
		Short: "Put demo applications and repositories into an instance",
		Long: `Write two business applications to the instance, a cmdb_ci_appl for each repository,
and their relationships. The last repository is the second application's, and the
others are the first's. Seeding again adds nothing.

It signs in with SERVICENOW_ADMIN_USERNAME and SERVICENOW_ADMIN_PASSWORD, so that the
account that copies tables never needs to write.`,
		Example: `  nowlake seed
  nowlake seed --org my-org --repos web,mobile,api --prefix trial
  nowlake seed --remove`,
		Args: cobra.NoArgs,
	}
	var demo seed.Demo
	flags := command.Flags()
	flags.StringArrayVar(&demo.Repositories, "repos", seed.Default.Repositories, "the repositories' `NAMES`, separated by commas")
	flags.StringVar(&demo.Organization, "org", seed.Default.Organization, "the `ORGANIZATION` that has them")
	flags.StringVar(&demo.Prefix, "prefix", seed.Default.Prefix, "a `NAME` that tells this set of records from another")
	remove := flags.Bool("remove", false, "delete what was seeded under the prefix, and nothing else")
	format := addFormat(command, render.Table, render.JSON)
	command.RunE = func(command *cobra.Command, _ []string) error {
		if err := demo.Check(); err != nil {
			return err
		}
		ctx := command.Context()
		return a.withAnyWorkspace(ctx, func(d destination) error {
			client, err := d.connectAsAdmin(ctx)
			if err != nil {
				return err
			}
			defer client.Close()
			work := demo.Add
			if *remove {
				work = demo.Remove
			}
			report, err := work(ctx, client)
			switch {
			case err != nil:
				return err
			case format.value == render.JSON:
				return render.Document(a.stdout, report)
			case *remove:
				fmt.Fprintf(a.stdout, "Removed %s from %s.\n", count(report.Removed, "record"), client.Host())
			default:
				printSeeded(a.stdout, demo, report, client.Host())
			}
			return nil
		})
	}
	return command
}

func printSeeded(w io.Writer, demo seed.Demo, report seed.Report, host string) {
	fmt.Fprintf(w, "Added %s to %s.\n\nbusiness_app_sysids:\n", count(report.Created, "record"), host)
	for _, name := range slices.Sorted(maps.Keys(report.Applications)) {
		fmt.Fprintf(w, "  %s: %s\n", name, report.Applications[name])
	}
	fmt.Fprintf(w, "\n`nowlake run` links the repositories that silver.repositories lists. To link them\n"+
		"without that table, put this line in mapping.yml:\n\n  default_organization: %s\n", demo.Organization)
}

func (d destination) connectAsAdmin(ctx context.Context) (*servicenow.Client, error) {
	address, err := d.address(ctx)
	if err != nil {
		return nil, err
	}
	admin, err := d.secrets.Require(ctx, "ADMIN_USERNAME", "ADMIN_PASSWORD")
	if err != nil {
		return nil, err
	}
	settings := d.config.ServiceNow
	settings.Auth = "basic"
	return servicenow.New(settings, address, map[string]string{"USERNAME": admin["ADMIN_USERNAME"], "PASSWORD": admin["ADMIN_PASSWORD"]})
}

// address is the instance as the user gave it.
func (d destination) address(ctx context.Context) (string, error) {
	address, err := d.secrets.Find(ctx, "URL")
	if address = cmp.Or(address, d.config.ServiceNow.URL); address == "" && err == nil {
		_, err = d.secrets.Require(ctx, "URL")
	}
	return address, err
}
