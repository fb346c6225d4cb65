package main

import (
	"context"
	"errors"
	"slices"
	"strings"

	"nowlake/connector/config"
	"nowlake/connector/lake"
	"nowlake/connector/lake/databricks"
	"nowlake/connector/lake/duckdb"
	"nowlake/connector/pipeline"
	"nowlake/connector/servicenow"
)

// settings reads the settings, with the global flags laid over them.
func (a *app) settings() (*config.Config, error) {
	flags := map[string]any{}
	for _, name := range []string{"db", "catalog", "warehouse-id", "secret-scope"} {
		if value := a.root.PersistentFlags().Lookup(name).Value.String(); value != "" {
			flags[strings.ReplaceAll(name, "-", "_")] = value
		}
	}
	return config.Load(a.configFile, a.getenv, flags)
}

// destination is the settings, their engine, and the secrets that go with it.
type destination struct {
	config  *config.Config
	engine  lake.Engine
	secrets *config.Secrets
}

// withDestination is the only place that picks an engine. Opening one writes nothing.
func (a *app) withDestination(ctx context.Context, work func(destination) error) (err error) {
	var d destination
	if d.config, err = a.settings(); err != nil {
		return err
	}
	var vault config.Vault
	if d.config.Databricks() {
		workspace, err := databricks.Open(ctx, databricks.Options{Catalog: d.config.Catalog, WarehouseID: d.config.WarehouseID})
		if err != nil {
			return err
		}
		d.engine, vault = workspace, workspace
	} else if d.engine, err = duckdb.Open(d.config.DB); err != nil {
		return config.Invalid(err)
	}
	defer func() { err = errors.Join(err, d.engine.Close()) }()
	if d.secrets, err = config.NewSecrets(ctx, d.config, a.getenv, vault); err != nil {
		return err
	}
	return work(d)
}

// withInstance adds a client, which has sent nothing yet.
func (a *app) withInstance(ctx context.Context, work func(destination, *servicenow.Client) error) error {
	return a.withDestination(ctx, func(d destination) error {
		client, err := servicenow.Connect(ctx, d.config.ServiceNow, d.secrets)
		if err != nil {
			return err
		}
		defer client.Close()
		return work(d, client)
	})
}

// withPipeline joins the two. Unless it is read-only, it holds the destination's lock while work runs.
func (a *app) withPipeline(ctx context.Context, readOnly bool, work func(*pipeline.Pipeline, *progress) error) error {
	return a.withInstance(ctx, func(d destination, client *servicenow.Client) (err error) {
		shown := newProgress(a.stderr)
		defer shown.close()
		options := pipeline.Options{Config: d.config, Client: client, Engine: d.engine, Progress: shown.update, ReadOnly: readOnly}
		if options.MaskKey, err = d.maskKey(ctx); err != nil {
			return err
		}
		p, err := pipeline.Open(ctx, options)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, p.Close(ctx)) }()
		return work(p, shown)
	})
}

// maskKey is needed only if a table masks a column.
func (d destination) maskKey(ctx context.Context) ([]byte, error) {
	if !slices.ContainsFunc(d.config.Tables, func(table config.Table) bool { return len(table.Mask) > 0 }) {
		return nil, nil
	}
	secrets, err := d.secrets.Require(ctx, "MASK_KEY")
	return []byte(secrets["MASK_KEY"]), err
}
