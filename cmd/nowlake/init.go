package main

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"nowlake/connector/commands/inspect"
	"nowlake/connector/config"
	"nowlake/connector/servicenow"
)

//go:embed init.yml.tmpl
var firstSettings string

var signInMethods = []string{"basic", "client_credentials", "password", "refresh_token", "api_key"}

// answers are what goes into the file. None is a secret.
type answers struct {
	URL, Auth, Tables                     string
	CMDB                                  bool
	DB, Catalog, WarehouseID, SecretScope string
}

// Secrets lists the variables that the way of signing in needs.
func (s answers) Secrets() (variables []string) {
	for _, name := range servicenow.SecretsFor(s.Auth) {
		variables = append(variables, "SERVICENOW_"+name)
	}
	return variables
}

// TableNames splits the list as it was typed.
func (s answers) TableNames() []string { return config.SplitList(strings.ToLower(s.Tables)) }

func (a *app) initCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "init",
		Short: "Write a first nowlake.yml, and test it",
		Long: `Ask for the instance, the way to sign in, the tables and the destination, test
them as ` + "`nowlake check`" + ` does, and write a short nowlake.yml with no secret in it.

Given any answer as a flag, or with no terminal, it asks nothing and takes the
credentials from the environment.`,
		Example: `  nowlake init
  nowlake init --instance dev12345 --tables incident,change_request
  nowlake init --instance acme --auth client_credentials --catalog appsec_dev --warehouse-id 1234567890abcdef`,
		Args: cobra.NoArgs,
	}
	w := &wizard{app: a, typed: map[string]string{}}
	flags := command.Flags()
	flags.StringVar(&w.URL, "instance", "", "its `NAME`, host or URL (default: SERVICENOW_URL)")
	auth := addChoice(command, "auth", "how to sign in", signInMethods...)
	tables := flags.StringArray("tables", nil, "`TABLES` to copy besides the CMDB's, separated by commas")
	flags.BoolVar(&w.CMDB, "cmdb", true, "copy the CMDB and build the model; --cmdb=false does not")
	flags.BoolVar(&w.untested, "no-check", false, "write the file without testing it")
	flags.BoolVar(&w.force, "force", false, "replace the file if it is there")
	command.RunE = func(command *cobra.Command, _ []string) error {
		global := func(name string) string { return command.Flag(name).Value.String() }
		w.Auth, w.Tables = auth.value, strings.Join(*tables, ",")
		w.DB, w.Catalog, w.WarehouseID, w.SecretScope = global("db"), global("catalog"), global("warehouse-id"), global("secret-scope")
		found, err := config.FindFile()
		if err != nil && a.configFile == "" {
			return config.Invalid(err)
		}
		w.file, w.asking = cmp.Or(a.configFile, found, config.DefaultFile), isTerminal(a.stdin)
		flags.Visit(func(flag *pflag.Flag) {
			w.asking = w.asking && slices.Contains([]string{"config", "force", "no-check"}, flag.Name)
		})
		return w.run(command.Context())
	}
	return command
}

// wizard is one `nowlake init`.
type wizard struct {
	*app
	answers
	file                    string
	asking, force, untested bool
	// typed holds the credentials that were asked for, by their variables, for the test alone.
	typed map[string]string
}

var errNotReady = errors.New("nothing was written; mend that, or add --no-check to write the file all the same")

func (w *wizard) run(ctx context.Context) error {
	if _, err := os.Lstat(w.file); err == nil && !w.force {
		if !w.asking {
			return config.Invalid(fmt.Errorf("%s is already there; add --force to replace it, or name another file with --config", w.file))
		}
		if err := w.withPrompts(ctx, func(p *prompts) { w.force = p.confirm("Replace "+w.file+"?", false) }); err != nil || !w.force {
			return errCancelled
		}
	}
	w.URL = cmp.Or(w.URL, w.exported(ctx, "URL"))
	for next := "change"; ; {
		if w.asking && next == "change" {
			if err := w.withPrompts(ctx, func(p *prompts) { w.interview(ctx, p) }); err != nil {
				return err
			}
		}
		err := w.write(ctx)
		if !w.asking || !errors.Is(err, errNotReady) {
			return err
		}
		next = "change"
		if err := w.withPrompts(ctx, func(p *prompts) {
			p.ask("change the answers, write the file anyway, or quit?", &next, oneOf("change", "write", "quit"))
		}); err != nil || next == "quit" {
			return errCancelled
		}
		w.untested = next == "write"
	}
}

// exported finds a secret in the environment, under any of its spellings.
func (w *wizard) exported(ctx context.Context, name string) string {
	secrets := config.LocalSecrets(&config.Config{Source: "servicenow"}, w.getenv)
	value, _ := secrets.Find(ctx, name)
	return value
}

func (w *wizard) interview(ctx context.Context, p *prompts) {
	if _, err := w.cleanURL(ctx, w.URL); err != nil {
		w.URL = "" // not to be shown: it may hold a password
	}
	p.ask("Instance, such as dev12345 or a URL", &w.URL, func(text string) (string, error) { return w.cleanURL(ctx, text) })
	p.ask("Sign-in: "+strings.Join(signInMethods, ", "), &w.Auth, oneOf(signInMethods...))
	for _, name := range servicenow.SecretsFor(w.Auth) {
		variable := "SERVICENOW_" + name
		switch typed := w.typed[variable]; {
		case w.untested:
		case w.exported(ctx, name) != "":
			p.say(variable + " comes from the environment.")
		case name == "USERNAME" || name == "CLIENT_ID":
			p.ask(variable+" (for the test only)", &typed, anyText)
			w.typed[variable] = typed
		default:
			w.typed[variable] = cmp.Or(p.secret(variable+" (not shown, not stored)"), typed)
		}
	}
	w.CMDB = p.confirm("Copy the CMDB: applications, teams and owners?", w.CMDB)
	p.ask("Other tables, such as incident, or none", &w.Tables, func(text string) (string, error) {
		if strings.EqualFold(text, "none") {
			text = ""
		}
		if text == "" && !w.CMDB {
			return "", errors.New("without the CMDB, name at least one")
		}
		return text, nil
	})
	destination := map[bool]string{true: "duckdb", false: "databricks"}[w.Catalog == ""]
	if p.ask("Destination: duckdb or databricks", &destination, oneOf("duckdb", "databricks")); destination == "duckdb" {
		w.DB, w.Catalog, w.WarehouseID = cmp.Or(w.DB, "nowlake.duckdb"), "", ""
		p.ask("DuckDB file", &w.DB, anyText)
		return
	}
	required := func(text string) (string, error) {
		if text == "" {
			return "", errors.New("it is needed")
		}
		return text, nil
	}
	p.ask("Catalog", &w.Catalog, required)
	p.ask("SQL warehouse's id or HTTP path", &w.WarehouseID, required)
}

// cleanURL refuses an instance that runs would not go to.
func (w *wizard) cleanURL(ctx context.Context, text string) (string, error) {
	if text == "" {
		return "", errors.New("name the instance, as in --instance dev12345, or export SERVICENOW_URL")
	}
	address, err := servicenow.ParseAddress(text, false)
	if err != nil {
		return "", err
	}
	if exported := w.exported(ctx, "URL"); exported != "" {
		if other, err := servicenow.ParseAddress(exported, true); err != nil || other.Host != address.Host {
			return "", fmt.Errorf("SERVICENOW_URL is set to something other than %s, and wins over the file; unset it first", address.Host)
		}
	}
	return address.String(), nil
}

// write puts the file in place once its draft has passed the test.
func (w *wizard) write(ctx context.Context) (err error) {
	written := w.answers
	if written.URL, err = w.cleanURL(ctx, w.URL); err != nil {
		return config.Invalid(err)
	}
	// A path in the file starts from the file's folder, and one that was typed from here.
	target, _ := filepath.EvalSymlinks(w.file) // empty for a new file
	if written.DB != "" && filepath.Dir(cmp.Or(target, w.file)) != "." {
		if written.DB, err = filepath.Abs(w.DB); err != nil {
			return err
		}
	}
	err = replaceFile(w.file, w.ordinaryMode, func(draft *os.File) error {
		if err := template.Must(template.New("").Parse(firstSettings)).Execute(draft, written); err != nil {
			return err
		}
		return w.test(ctx, draft.Name())
	})
	if err != nil {
		return err
	}
	fmt.Fprintf(w.stdout, "Wrote %s.\n", w.file)
	if unset := slices.DeleteFunc(w.Secrets(), func(v string) bool { return w.exported(ctx, strings.TrimPrefix(v, "SERVICENOW_")) != "" }); len(unset) > 0 {
		fmt.Fprintf(w.stdout, "It holds no credentials: export %s%s.\n", strings.Join(unset, " and "),
			map[bool]string{true: ", or keep them in the secret scope"}[w.Catalog != ""])
	}
	next := "nowlake run"
	if found, _ := config.FindFile(); w.file != found {
		next += " --config " + shellescape.Quote(w.file)
	}
	_, err = fmt.Fprintln(w.stdout, "Next:", next)
	return err
}

// test checks a draft. Even with --no-check, it refuses one that would not load.
func (w *wizard) test(ctx context.Context, draft string) error {
	trial := *w.app
	trial.configFile, trial.getenv = draft, func(name string) string { return cmp.Or(w.getenv(name), w.typed[name]) }
	if w.untested {
		if _, err := trial.settings(); err != nil {
			return config.Invalid(errors.New(strings.Replace(err.Error(), draft, w.file, 1)))
		}
		return nil
	}
	fmt.Fprint(w.stderr, "Testing...\n\n")
	report := trial.preflight(ctx)
	if ctx.Err() != nil {
		return errCancelled
	}
	report.Findings = slices.DeleteFunc(report.Findings, func(f inspect.Finding) bool { return f.Message == draft })
	if err := printReport(w.stdout, report); err != nil || report.Ready {
		return err
	}
	return fmt.Errorf("%w, so %w", report.Err(), errNotReady)
}
