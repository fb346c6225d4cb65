package main

import (
	"io"

	"github.com/spf13/cobra"

	"nowlake/connector/commands/diagram"
	"nowlake/connector/commands/discover"
	"nowlake/connector/config"
	"nowlake/connector/servicenow"
	"nowlake/connector/support/render"
)

func (a *app) diagramCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "diagram [PATTERN|TABLE]...",
		Short: "Draw tables with their references and inheritance",
		Long: `Draw tables with their ancestors and the references among them: those that you
name, or else those of the settings. The SVG picture opens in a browser, offline.`,
		Example: `  nowlake diagram --output cmdb.svg
  nowlake diagram incident --related --output incident.svg
  nowlake diagram 'cmdb_ci_*' sys_user   # Mermaid`,
	}
	related := command.Flags().Bool("related", false, "also draw the tables that they refer to")
	out := addOutput(command, "mermaid", "svg", render.JSON)
	command.RunE = func(command *cobra.Command, args []string) error {
		format, err := out.format()
		if err != nil {
			return err
		}
		return a.withClient(command.Context(), func(settings *config.Config, client *servicenow.Client) error {
			choice := diagram.Choice{Patterns: discover.Clean(args), Related: *related}
			if choice.Lenient = len(choice.Patterns) == 0; choice.Lenient {
				for _, table := range settings.Tables {
					if !table.ForModel {
						choice.Patterns = append(choice.Patterns, table.Name)
					}
				}
			}
			drawing, err := diagram.Read(command.Context(), discover.New(client), choice)
			if err != nil {
				return err
			}
			return out.write(a.stdout, func(w io.Writer) error { return a.printDiagram(w, format, drawing) })
		})
	}
	return command
}

func (a *app) printDiagram(w io.Writer, format string, drawing *diagram.Diagram) error {
	switch format {
	case "svg":
		return drawing.SVG(w)
	case render.JSON:
		return render.Document(w, drawing)
	}
	text, fits := drawing.Mermaid()
	if !fits {
		a.notify("Mermaid draws so long a text only if its maxTextSize is raised; --format svg has no such limit")
	}
	_, err := io.WriteString(w, text)
	return err
}
