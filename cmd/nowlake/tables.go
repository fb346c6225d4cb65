package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"

	"nowlake/connector/commands/discover"
	"nowlake/connector/config"
	"nowlake/connector/extract/probe"
	"nowlake/connector/schema"
	"nowlake/connector/servicenow"
	"nowlake/connector/support/render"
	"nowlake/connector/support/suggest"
)

const (
	// countedUnasked is the longest list whose tables are counted without --count.
	countedUnasked = 50
	// shownChoices is how many of a column's choices the table format lists.
	shownChoices = 12
)

func (a *app) tablesCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "tables [PATTERN|TABLE]...",
		Short: "List the instance's tables, or describe one",
		Long: fmt.Sprintf(`List the tables that match a pattern, or that have a word in their name or label.
Given one table, describe its columns with their types, references and choices.

Counting rows takes a request a table, so a list of over %d is counted only with --count.`, countedUnasked),
		Example: `  nowlake tables
  nowlake tables 'cmdb_ci_*'
  nowlake tables 'business app'
  nowlake tables incident`,
	}
	counted := command.Flags().Bool("count", false, "count the rows however long the list is; --count=false never does")
	format := addFormat(command, render.Table, render.JSON, render.CSV)
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx, patterns := command.Context(), discover.Clean(args)
		return a.withClient(ctx, func(_ *config.Config, client *servicenow.Client) error {
			instance := discover.New(client)
			var unknown error
			if len(patterns) == 1 && config.IsTableName(patterns[0]) {
				description, err := instance.Describe(ctx, patterns[0])
				if err == nil {
					return a.printDescription(format.value, description)
				}
				if unknown = err; !errors.Is(err, probe.ErrUnreadable) {
					return err
				}
			}
			tables, err := listTables(ctx, instance, patterns)
			if unknown != nil && (err != nil || len(tables) == 1 && tables[0].Name == patterns[0]) {
				return unknown
			}
			if err != nil {
				return err
			}
			switch {
			case *counted || len(tables) <= countedUnasked && !command.Flags().Changed("count"):
				if err := a.countTables(ctx, instance, tables); err != nil {
					return err
				}
			case !command.Flags().Changed("count"):
				defer a.notify(fmt.Sprintf("the rows of %s were not counted, as that takes a request each; narrow the list, or add --count", count(len(tables), "table")))
			}
			return printTables(a.stdout, format.value, tables)
		})
	}
	return command
}

// listTables takes a word that is no table's name for something to search for.
func listTables(ctx context.Context, instance *discover.Instance, patterns []string) (tables []discover.Table, err error) {
	all, err := instance.All(ctx)
	if errors.Is(err, schema.ErrNoDictionary) && len(patterns) > 0 && !slices.ContainsFunc(patterns, func(p string) bool { return !config.IsTableName(p) }) {
		for _, name := range patterns {
			tables = append(tables, discover.Table{Name: name})
		}
		return tables, nil
	}
	if errors.Is(err, schema.ErrNoDictionary) {
		return nil, fmt.Errorf("%w. Without it, name the tables: nowlake tables incident", err)
	}
	if err != nil || len(patterns) == 0 {
		return all, err
	}
	for _, pattern := range patterns {
		found := discover.Match(all, pattern)
		if len(found) == 0 {
			found = discover.Search(all, pattern)
		}
		if len(found) == 0 {
			return nil, fmt.Errorf("no table matches %q%s", pattern, suggest.Nearest(pattern, discover.Names(all)))
		}
		tables = append(tables, found...)
	}
	slices.SortFunc(tables, func(a, b discover.Table) int { return cmp.Compare(a.Name, b.Name) })
	return slices.Compact(tables), nil
}

func (a *app) countTables(ctx context.Context, instance *discover.Instance, tables []discover.Table) error {
	shown := newProgress(a.stderr)
	defer shown.close()
	var done atomic.Int64
	return instance.Count(ctx, tables, func() { shown.update("counting", int(done.Add(1)), len(tables)) })
}

func printTables(w io.Writer, format string, tables []discover.Table) error {
	if format == render.JSON {
		return render.Document(w, tables)
	}
	rows := render.NewRows(w, format, "table", "label", "parent", "rows")
	for _, table := range tables {
		var size any
		if table.Closed {
			size = "closed"
		} else if table.Rows != nil {
			size = *table.Rows
		}
		if err := rows.Add(table.Name, table.Label, table.Parent, size); err != nil {
			return err
		}
	}
	return rows.Close()
}

func (a *app) printDescription(format string, d *discover.Description) error {
	if format == render.JSON {
		return render.Document(a.stdout, d)
	}
	defer a.notify(d.Notes...)
	if format == render.CSV {
		return printColumns(a.stdout, format, d.Columns)
	}
	heading := d.Name
	if d.Label != "" {
		heading += " (" + d.Label + ")"
	}
	if len(d.Ancestors) > 0 {
		heading += " extends " + strings.Join(d.Ancestors, " > ")
	}
	if heading += ": " + count(len(d.Columns), "column"); d.Rows != nil {
		heading += ", " + count(*d.Rows, "row")
	}
	fmt.Fprint(a.stdout, render.Line(heading), "\n\n")
	err := printColumns(a.stdout, format, d.Columns)
	before := "\nChoices\n"
	for _, column := range d.Columns {
		if len(column.Choices) > 0 {
			fmt.Fprint(a.stdout, before)
			render.Hanging(a.stdout, "  "+render.Line(column.Name)+": ", listChoices(column.Choices, shownChoices))
			before = ""
		}
	}
	return err
}

func printColumns(w io.Writer, format string, columns []discover.Column) error {
	header := []string{"column", "label", "type", "in Silver", "refers to", "inherited from"}
	if format == render.CSV {
		header = append(header, "choices")
	}
	rows := render.NewRows(w, format, header...)
	for _, c := range columns {
		cells := []any{c.Name, c.Label, c.Type, cmp.Or(c.SQLType, "never copied"), c.Reference, c.InheritedFrom, listChoices(c.Choices, len(c.Choices))}
		if err := rows.Add(cells[:len(header)]...); err != nil {
			return err
		}
	}
	return rows.Close()
}

func listChoices(choices []schema.Choice, most int) string {
	var shown []string
	for _, choice := range choices[:min(most, len(choices))] {
		shown = append(shown, choice.Value+" = "+choice.Label)
	}
	if len(choices) > most {
		shown = append(shown, fmt.Sprintf("and %d more, which --format json lists", len(choices)-most))
	}
	return strings.Join(shown, "; ")
}
