package main

import (
	"github.com/spf13/cobra"

	"nowlake/connector/lake"
	"nowlake/connector/support/render"
)

// countCommand ends scripts/install.sh, which knows neither the source's name nor which tables were skipped.
func (a *app) countCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "count TABLE...",
		Short:   "Count the rows of Silver tables",
		Example: "  nowlake count business_applications app_repo_mapping",
		Hidden:  true,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, tables []string) error {
			ctx := command.Context()
			return a.withDestination(ctx, func(d destination) error {
				l, err := lake.Open(ctx, d.engine, d.config.Source)
				if err != nil {
					return err
				}
				rows := render.NewRows(a.stdout, render.Table, "table", "rows")
				for _, table := range tables {
					schema := l.Silver
					if !l.Has(schema, table) && l.Has(lake.SharedSchema, table) {
						schema = lake.SharedSchema
					}
					var count any = "absent"
					if l.Has(schema, table) {
						err = l.Row(ctx, "bundle/count", map[string]string{"Schema": schema, "Table": table}, &count)
					}
					if err == nil {
						err = rows.Add(schema+"."+table, count)
					}
					if err != nil {
						return err
					}
				}
				return rows.Close()
			})
		},
	}
}
