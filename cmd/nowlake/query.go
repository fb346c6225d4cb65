package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"
	"github.com/spf13/cobra"

	"nowlake/connector/commands/live"
	"nowlake/connector/config"
	"nowlake/connector/servicenow"
	"nowlake/connector/support/render"
)

const (
	// glanceRows is how many rows a terminal is shown unless more are asked for.
	glanceRows = 50
	// widestCell keeps one long text from widening every row of a table.
	widestCell = 80
)

// queryFlags are the flags that say what to read.
type queryFlags struct {
	filter        string
	columns       []string
	limit         int
	labels, first bool
}

func (a *app) queryCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "query TABLE|STATEMENT",
		Short: "Read rows straight from the instance",
		Long: `Read rows straight from the instance, storing nothing. Name a table, or give a
SELECT on one table, whose WHERE is sent to the instance. Azure Data Factory's
schemas Actual and Display work too. Password columns are never printed.`,
		Example: `  nowlake query incident --filter 'active=true^priority<3' --columns number,assigned_to --labels
  nowlake query sys_user --filter user_name=admin --first
  nowlake query cmdb_ci --output cmdb_ci.parquet
  nowlake query "SELECT name_value FROM Actual.alm_asset WHERE name_value LIKE 'Mac%'"`,
		Args: cobra.ExactArgs(1),
	}
	var f queryFlags
	flags := command.Flags()
	flags.StringVar(&f.filter, "filter", "", "an encoded `QUERY`, as copied from a list")
	flags.StringArrayVar(&f.columns, "columns", nil, "only these `COLUMNS`, separated by commas; dot-walked names too")
	flags.IntVar(&f.limit, "limit", 0, fmt.Sprintf("at most `N` rows (default: all, or %d in a table on a terminal)", glanceRows))
	flags.BoolVar(&f.labels, "labels", false, "add <column>_display beside each reference and choice")
	flags.BoolVar(&f.first, "first", false, "look up one row; the exit status is 1 if there is none")
	command.MarkFlagsMutuallyExclusive("first", "limit")
	out := addOutput(command, render.Table, render.JSONLines, render.JSON, render.CSV, render.Parquet)
	command.RunE = func(command *cobra.Command, args []string) error {
		format, errFormat := out.format()
		query, errQuery := f.query(args[0], flags.Changed("limit"))
		if err := errors.Join(errFormat, errQuery); err != nil {
			return err
		}
		onTerminal := *out.file == "" && isTerminal(a.stdout)
		if onTerminal && format == render.Parquet {
			return config.Invalid(errors.New("a terminal cannot show Parquet; add --output rows.parquet"))
		}
		glance := onTerminal && format == render.Table && !f.first
		shortened := glance && query.Limit == live.All
		if query.Glance = glance && query.Glance; shortened {
			query.Limit = glanceRows
		}
		return a.withClient(command.Context(), func(_ *config.Config, client *servicenow.Client) error {
			return out.write(a.stdout, func(w io.Writer) error {
				shown := newProgress(a.stderr)
				result, err := live.Run(command.Context(), client, query, live.Output{
					Open: func(columns []string) render.Rows { return queryRows(w, format, f.first, columns) },
					Progress: func(read, total int) {
						if !onTerminal { // where a bar would be drawn over the rows
							shown.update(query.Table, read, total)
						}
					},
				})
				shown.close()
				a.notify(result.Notes...)
				if shortened && result.Printed == glanceRows && result.Matching > glanceRows {
					a.notify(fmt.Sprintf("these are %d of up to %s; see more with --limit, or all with another --format", glanceRows, count(result.Matching, "row")))
				}
				if err == nil && f.first && result.Printed == 0 {
					return fmt.Errorf("no row of %s that the account can read matches", query.Table)
				}
				return err
			})
		})
	}
	return command
}

// query reads the argument and lays the flags over it.
func (f queryFlags) query(argument string, limited bool) (query live.Query, err error) {
	argument = strings.TrimSpace(argument)
	switch words := strings.Fields(argument); {
	case len(words) <= 2:
		query = live.Query{Table: strings.ToLower(argument), Filter: f.filter, Labels: f.labels, Limit: live.All, Glance: true}
		for _, name := range config.SplitList(strings.Join(f.columns, ",")) {
			query.Columns = append(query.Columns, live.Column{Name: name})
		}
	case f.filter != "" || len(f.columns) > 0 || f.labels:
		return query, config.Invalid(errors.New("a statement says its own columns and filter; leave out --filter, --columns and --labels"))
	default:
		query, err = live.ParseSelect(argument)
	}
	switch {
	case f.limit < 0:
		return query, config.Invalid(fmt.Errorf("--limit is %d, but must be 0 or more", f.limit))
	case limited:
		query.Limit = min(query.Limit, f.limit)
	case f.first:
		query.Limit = min(query.Limit, 1)
	}
	return query, err
}

func queryRows(w io.Writer, format string, first bool, columns []string) render.Rows {
	switch {
	case format != render.Table:
		return render.NewRows(w, format, columns...)
	case first:
		return upright{w, columns}
	}
	return snipped{render.NewRows(w, format, columns...)}
}

// upright prints a row with a line for each column.
type upright struct {
	out     io.Writer
	columns []string
}

func (u upright) Add(values ...any) error {
	width := 0
	for _, column := range u.columns {
		width = max(width, len(column))
	}
	for i, value := range values {
		render.Hanging(u.out, fmt.Sprintf("%-*s  ", width, render.Line(u.columns[i])), render.Text(value))
	}
	return nil
}

func (upright) Close() error { return nil }

type snipped struct{ render.Rows }

func (s snipped) Add(values ...any) error {
	for i, value := range values {
		if long, _ := value.(string); len(long) > widestCell {
			values[i] = text.Snip(render.Line(long), widestCell, "…")
		}
	}
	return s.Rows.Add(values...)
}
