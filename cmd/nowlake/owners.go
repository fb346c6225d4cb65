package main

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"nowlake/connector/commands/inspect"
	"nowlake/connector/commands/owners"
	"nowlake/connector/config"
	"nowlake/connector/support/render"
)

func (a *app) ownersCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "owners [REPOSITORY...]",
		Short: "Say which application and team own a repository, and why",
		Long: `Print the application, team and contact of each repository, with the evidence. Name a
repository by its full name, id or any URL; with none named, all are printed. It exits 1
if a named one has no owner. It reads only the lake, and needs no ServiceNow credentials.`,
		Example: `  nowlake owners acme/shop git@github.com:acme/ledger.git
  nowlake owners --output owners.csv
  nowlake owners --findings scan.csv --output scan-with-owners.csv`,
	}
	findings := command.Flags().String("findings", "", "add the owners to each row of a scanner's CSV `FILE`; - is standard input")
	column := command.Flags().String("column", "", "with --findings: the `NAME` of the column that holds the repository")
	out := addOutput(command, render.Table, render.JSON, render.CSV)
	command.RunE = func(command *cobra.Command, names []string) error {
		ctx := command.Context()
		format, err := out.format()
		switch {
		case err != nil:
			return err
		case *findings != "" && len(names) > 0:
			return config.Invalid(errors.New("name repositories or give --findings, not both"))
		case *findings == "" && *column != "":
			return config.Invalid(errors.New("--column goes with --findings; leave it out"))
		case *findings != "" && format == render.Table && !command.Flags().Changed("format"):
			format = render.CSV
		}
		return a.withDestination(ctx, func(d destination) error {
			l, err := inspect.OpenModel(ctx, d.config, d.engine)
			if err != nil {
				return err
			}
			finder := owners.Finder{Lake: l}
			var unowned []string
			err = out.write(a.stdout, func(w io.Writer) (err error) {
				if *findings != "" {
					return a.printFindings(ctx, w, format, finder, *findings, *column)
				}
				unowned, err = printOwners(ctx, w, format, finder, names)
				return err
			})
			if err == nil && len(unowned) > 0 {
				err = fmt.Errorf("no owner is known for %s; %s.ownership_gaps and %[2]s.unlinked say what the CMDB lacks", strings.Join(unowned, ", "), l.Silver)
			}
			return err
		})
	}
	return command
}

// printOwners returns the named repositories that have no owner.
func printOwners(ctx context.Context, w io.Writer, format string, finder owners.Finder, names []string) (unowned []string, err error) {
	columns := []string{"repository", "application", "team", "contact", "confidence", "evidence", "link_source", "criticality", "repository_id", "application_id"}
	if format == render.Table {
		columns = columns[:6]
	}
	rows := render.NewRows(w, format, columns...)
	add := func(a owners.Answer) error {
		cells := []string{a.Repository, a.Application, a.Team, a.Contact, a.Confidence, a.Evidence, a.LinkSource, a.Criticality, a.RepositoryID, a.ApplicationID}
		return rows.Add(orNull(format, cells[:len(columns)])...)
	}
	if len(names) == 0 {
		return nil, errors.Join(finder.All(ctx, add), rows.Close())
	}
	found, err := finder.Find(ctx, names)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		for _, answer := range found[name] {
			owned := slices.ContainsFunc(found[name], func(a owners.Answer) bool { return a.Owned && a.Repository == answer.Repository })
			if !owned && !slices.Contains(unowned, answer.Repository) {
				unowned = append(unowned, answer.Repository)
			}
			if err := add(answer); err != nil {
				return nil, err
			}
		}
	}
	return unowned, rows.Close()
}

// orNull makes empty cells null in JSON.
func orNull(format string, cells []string) []any {
	values := make([]any, len(cells))
	for i, cell := range cells {
		if cell != "" || format != render.JSON {
			values[i] = cell
		}
	}
	return values
}

func (a *app) printFindings(ctx context.Context, w io.Writer, format string, finder owners.Finder, file, column string) error {
	input := a.stdin
	if file != "-" {
		opened, err := os.Open(file)
		if err != nil {
			return config.Invalid(fmt.Errorf("read the findings: %w", err))
		}
		defer opened.Close()
		input = opened
	}
	findings, err := owners.OpenFindings(file, input, column)
	if err != nil {
		return err
	}
	add, finish := findingsWriter(w, format, findings)
	total, unowned, err := finder.Annotate(ctx, findings, add)
	if err = errors.Join(err, finish()); err == nil && unowned > 0 {
		a.notify(fmt.Sprintf("no owner is known for %d of the %s", unowned, count(total, "finding")))
	}
	return err
}

// findingsWriter leaves a CSV's own cells and delimiter as they were, for whatever reads the scanner's file.
func findingsWriter(w io.Writer, format string, findings *owners.Findings) (add func(row, added []string) error, finish func() error) {
	header := slices.Concat(findings.Header, findings.Added)
	if format != render.CSV {
		rows := render.NewRows(w, format, header...)
		return func(row, added []string) error { return rows.Add(orNull(format, slices.Concat(row, added))...) }, rows.Close
	}
	out := csv.NewWriter(w)
	out.Comma = findings.Comma
	_ = out.Write(header) // the writer keeps its error for the end
	add = func(row, added []string) error {
		for _, cell := range added {
			row = append(row, render.Cell(cell))
		}
		return out.Write(row)
	}
	return add, func() error {
		out.Flush()
		return out.Error()
	}
}
