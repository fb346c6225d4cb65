package main

import (
	"context"
	"errors"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"nowlake/connector/callback"
	"nowlake/connector/config"
	"nowlake/connector/kafka"
	"nowlake/connector/lake"
	"nowlake/connector/lake/databricks"
	"nowlake/connector/lake/duckdb"
	"nowlake/connector/pipeline"
	"nowlake/connector/servicenow"
)

const settingAnnotation = "setting"

// flagsSet makes each of a command's flags set the key of the same name in a section of the settings.
func flagsSet(command *cobra.Command, section string, names ...string) {
	for _, name := range names {
		key := section + "." + strings.ReplaceAll(name, "-", "_")
		_ = command.Flags().SetAnnotation(name, settingAnnotation, []string{key}) // the caller has just added the flag
	}
}

// settings reads the settings, with the flags laid over them.
func (a *app) settings() (*config.Config, error) {
	return config.Load(a.configFile, a.getenv, a.settingFlags())
}

// settingFlags gives the keys that the command line sets.
func (a *app) settingFlags() map[string]any {
	flags := map[string]any{}
	for _, command := range a.root.Commands() {
		command.Flags().Visit(func(flag *pflag.Flag) {
			for _, key := range flag.Annotations[settingAnnotation] {
				flags[key] = flag.Value.String()
			}
		})
	}
	for _, name := range []string{"db", "catalog", "warehouse-id", "secret-scope"} {
		if value := a.root.PersistentFlags().Lookup(name).Value.String(); value != "" {
			flags[strings.ReplaceAll(name, "-", "_")] = value
		}
	}
	return flags
}

// destination is the settings, their engine, and the secrets that go with it.
type destination struct {
	config  *config.Config
	engine  lake.Engine
	secrets *config.Secrets
}

func (a *app) withDestination(ctx context.Context, work func(destination) error) error {
	settings, err := a.settings()
	if err != nil {
		return err
	}
	return a.withDestinationOf(ctx, settings, work)
}

// withDestinationOf is the only place that picks an engine. Opening one writes nothing.
func (a *app) withDestinationOf(ctx context.Context, settings *config.Config, work func(destination) error) (err error) {
	d := destination{config: settings}
	var vault config.Vault
	if d.config.Databricks() {
		workspace, err := databricks.Open(ctx, databricks.Options{Catalog: d.config.Catalog, WarehouseID: d.config.WarehouseID, JobRun: a.jobRun})
		if err != nil {
			return err
		}
		d.engine, vault = workspace, workspace
		if a.getenv("GOGC") == "" {
			debug.SetGCPercent(40) // a job is short of memory, and its processor waits for others anyway
		}
	} else if d.engine, err = duckdb.Open(d.config.DB); err != nil {
		return config.Invalid(err)
	}
	defer func() { err = errors.Join(err, d.engine.Close()) }()
	if d.secrets, err = config.NewSecrets(ctx, d.config, a.getenv, vault); err != nil {
		return err
	}
	return work(d)
}

// withAnyWorkspace is for work that needs no local file: unless the destination is Databricks, its engine is nil.
func (a *app) withAnyWorkspace(ctx context.Context, work func(destination) error) error {
	settings, err := a.settings()
	if err != nil {
		return err
	}
	if settings.Databricks() {
		return a.withDestinationOf(ctx, settings, work)
	}
	return work(destination{config: settings, secrets: config.LocalSecrets(settings, a.getenv)})
}

// withClient is for a command that only reads the instance.
func (a *app) withClient(ctx context.Context, work func(*config.Config, *servicenow.Client) error) error {
	return a.withAnyWorkspace(ctx, func(d destination) error {
		return d.withClient(ctx, func(d destination, client *servicenow.Client) error { return work(d.config, client) })
	})
}

// withInstance adds a client, which has sent nothing yet.
func (a *app) withInstance(ctx context.Context, work func(destination, *servicenow.Client) error) error {
	return a.withDestination(ctx, func(d destination) error { return d.withClient(ctx, work) })
}

func (d destination) withClient(ctx context.Context, work func(destination, *servicenow.Client) error) error {
	client, err := servicenow.Connect(ctx, d.config.ServiceNow, d.secrets)
	if err != nil {
		return err
	}
	defer client.Close()
	return work(d, client)
}

// withPipeline joins the two. Unless it is read-only, it holds the destination's lock
// while work runs, publishes to Kafka, and tells the callbacks how it all ended.
func (a *app) withPipeline(ctx context.Context, readOnly bool, work func(*pipeline.Pipeline, *progress) error) error {
	open := func(d destination, client *servicenow.Client, finished func(*pipeline.Summary)) error {
		shown := newProgress(a.stderr)
		defer shown.close()
		options, err := d.pipelineOptions(ctx, client, readOnly)
		if err != nil {
			return err
		}
		options.Progress, options.Finished = shown.update, finished
		p, err := pipeline.Open(ctx, options)
		if err != nil {
			return err
		}
		return errors.Join(work(p, shown), p.Close(ctx))
	}
	if readOnly {
		return a.withInstance(ctx, func(d destination, client *servicenow.Client) error { return open(d, client, nil) })
	}
	return a.withCallbacks(ctx, callback.Run, func(d destination, callbacks *callback.Sender) error {
		return d.withClient(ctx, func(d destination, client *servicenow.Client) error { return open(d, client, callbacks.Keep) })
	})
}

// withCallbacks is withDestination for work whose end the callbacks hear of, however early it fails.
// They hear once the destination is closed, so that a receiver can use it at once.
func (a *app) withCallbacks(ctx context.Context, command callback.Command, work func(destination, *callback.Sender) error) error {
	var callbacks *callback.Sender
	err := a.withDestination(ctx, func(d destination) (err error) {
		if callbacks, err = callback.New(ctx, d.config, d.secrets); err != nil {
			return err
		}
		return work(d, callbacks)
	})
	if callbacks == nil {
		// The destination or its secret scope failed, but the environment may hold the key.
		settings, errSettings := a.settings()
		if errSettings != nil {
			return err
		}
		if callbacks, _ = callback.New(ctx, settings, config.LocalSecrets(settings, a.getenv)); callbacks == nil {
			return err
		}
	}
	return errors.Join(err, callbacks.Finish(ctx, command, err))
}

func (d destination) pipelineOptions(ctx context.Context, client *servicenow.Client, readOnly bool) (options pipeline.Options, err error) {
	options = pipeline.Options{Config: d.config, Client: client, Engine: d.engine, ReadOnly: readOnly}
	if options.Kafka, err = d.cluster(ctx, readOnly); err != nil {
		return options, err
	}
	options.MaskKey, err = d.maskKey(ctx)
	return options, err
}

// cluster is nil if nothing is to be published.
func (d destination) cluster(ctx context.Context, readOnly bool) (*kafka.Cluster, error) {
	if len(d.config.Kafka.Brokers) == 0 || readOnly {
		return nil, nil
	}
	return kafka.NewCluster(ctx, d.config.Kafka, d.secrets)
}

// maskKey is needed only if a table masks a column.
func (d destination) maskKey(ctx context.Context) ([]byte, error) {
	if !slices.ContainsFunc(append([]config.Table{d.config.TableDefaults}, d.config.Tables...), func(table config.Table) bool { return len(table.Mask)+len(table.Kafka.Mask) > 0 }) {
		return nil, nil
	}
	secrets, err := d.secrets.Require(ctx, "MASK_KEY")
	if err != nil {
		return nil, err
	}
	return []byte(secrets["MASK_KEY"]), nil
}
