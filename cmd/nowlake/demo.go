package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"nowlake/connector/config"
	"nowlake/connector/lake"
	"nowlake/connector/lake/duckdb"
	"nowlake/connector/pipeline"
	"nowlake/connector/simulator"
	"nowlake/connector/support/render"
)

const demoFile = "nowlake-demo.duckdb"

func (a *app) demoCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "demo",
		Short: "Run the real pipeline on a simulated instance",
		Long: `Start a simulated ServiceNow instance on this machine, copy its CMDB into
` + demoFile + `, change a few records, sync again and show who owns which
repository. It needs no account and reads no settings.`,
		Example: `  nowlake demo
  nowlake demo --serve   # then try the other commands from a second terminal`,
		Args: cobra.NoArgs,
	}
	serve := command.Flags().Bool("serve", false, "leave the instance up on loopback until Ctrl-C")
	port := command.Flags().Int("port", 0, "the instance's port (default: a free one)")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if command.Flags().Changed("catalog") {
			return config.Invalid(errors.New("the demo writes only to a local file, so that made-up records never reach a catalog; leave out --catalog"))
		}
		file := cmp.Or(command.Flag("db").Value.String(), demoFile)
		sim := simulator.New(simulator.Options{Port: *port})
		d := &demo{sim: sim, cmdb: sim.GenerateCMDB(simulator.CMDBOptions{Seed: 1, Applications: 8}), file: file}
		folder, err := os.MkdirTemp("", "nowlake-demo-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(folder)
		d.list = filepath.Join(folder, "repositories.csv")
		server, err := sim.Start()
		if err != nil {
			return err
		}
		defer server.Close()
		if err := d.show(command.Context(), a, server.URL); err != nil || !*serve {
			return err
		}
		sim.AllowWrites("incident")
		fmt.Fprint(a.stdout, "\nThe instance stays up until Ctrl-C. In another terminal:\n\n")
		for _, variable := range d.environment(server.URL) {
			fmt.Fprintf(a.stdout, "export %s=%s\n", variable[0], shellescape.Quote(variable[1]))
		}
		<-command.Context().Done()
		return nil
	}
	return command
}

type demo struct {
	sim  *simulator.Instance
	cmdb simulator.CMDB
	// file is the lake, and list the file of repositories.
	file, list string
}

func (d *demo) environment(url string) [][2]string {
	file, _ := filepath.Abs(d.file) // the file has been opened under this path
	return [][2]string{
		{"SERVICENOW_URL", url},
		{"SERVICENOW_USERNAME", d.sim.Username}, {"SERVICENOW_PASSWORD", d.sim.Password},
		{"SERVICENOW_ADMIN_USERNAME", d.sim.AdminUsername}, {"SERVICENOW_ADMIN_PASSWORD", d.sim.AdminPassword},
		{"NOWLAKE_DB", file}, {"NOWLAKE_REPOSITORIES", d.list},
	}
}

// show runs the same code as `nowlake run`, in surroundings of its own.
func (d *demo) show(ctx context.Context, user *app, url string) error {
	if err := d.startAfresh(ctx); err != nil {
		return err
	}
	variables := map[string]string{}
	for _, variable := range d.environment(url) {
		variables[variable[0]] = variable[1]
	}
	a := &app{getenv: func(name string) string { return variables[name] }, stdout: user.stdout, stderr: user.stderr}
	a.commands()
	a.configFile = os.DevNull
	return a.withPipeline(ctx, false, func(p *pipeline.Pipeline, _ *progress) error {
		sync := func(heading string) error {
			fmt.Fprint(a.stdout, heading, "\n\n")
			summary, err := p.Run(ctx, pipeline.Request{})
			return errors.Join(err, printSummary(a.stdout, render.Table, summary))
		}
		if err := sync("Copying the stock CMDB of a simulated instance."); err != nil {
			return err
		}
		if err := sync(d.changeRecords()); err != nil {
			return err
		}
		for _, shown := range [][2]string{{"Who owns each repository", "owners"}, {"What the CMDB lacks", "gaps"}} {
			fmt.Fprintf(a.stdout, "\n%s\n\n", shown[0])
			statement, err := p.Lake.Render("demo/"+shown[1], nil)
			if err != nil {
				return err
			}
			if err := printQuery(ctx, a.stdout, p.Engine, render.Table, statement); err != nil {
				return err
			}
		}
		fmt.Fprintf(a.stdout, "\nLook further:\n  nowlake owners --db %s example/billing-engine\n  nowlake report --db %[1]s --output owners.html\n", shellescape.Quote(d.file))
		return nil
	})
}

func (d *demo) changeRecords() string {
	const applications = "cmdb_ci_business_app"
	d.sim.Update(applications, d.cmdb.Applications["Mobile App"], simulator.Row{"support_group": d.cmdb.Groups["Digital Channels"]})
	devOps := d.sim.Insert("sn_devops_app", simulator.Row{"name": "HR Onboarding", "business_app": d.cmdb.Applications["HR Onboarding"]})
	d.sim.Insert("sn_devops_repository", simulator.Row{"name": "example/hr-onboarding-scripts", "app": devOps})
	d.sim.DeleteUnlogged(applications, d.cmdb.Applications["Legacy CRM"])
	return "\nMobile App gets a team, HR Onboarding joins DevOps, and Legacy CRM is\ndeleted without a trace in the delete log. Syncing again."
}

// startAfresh writes the list of repositories and an empty lake. That replaces an earlier demo's, and nothing else.
func (d *demo) startAfresh(ctx context.Context) error {
	if _, err := os.Stat(d.file); err == nil {
		err := withFile(d.file, func(session *lake.Session) error {
			tables, err := session.Engine.Tables(ctx, "main")
			if err == nil && !slices.Contains(tables, "nowlake_demo") {
				err = fmt.Errorf("%s is not from an earlier demo, and is left alone; name a new file with --db", d.file)
			}
			return err
		})
		if err != nil {
			return config.Invalid(err)
		}
		if err := os.Remove(d.file); err != nil {
			return err
		}
	}
	if err := os.WriteFile(d.list, []byte(d.cmdb.RepositoryCSV()), 0o600); err != nil {
		return err
	}
	return withFile(d.file, func(session *lake.Session) error { return session.Exec(ctx, "demo/mark", nil) })
}

func withFile(file string, work func(*lake.Session) error) error {
	engine, err := duckdb.Open(file)
	if err != nil {
		return config.Invalid(err)
	}
	return errors.Join(work(lake.NewSession(engine)), engine.Close())
}
