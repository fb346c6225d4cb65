package main

import (
	"fmt"
	"io"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"nowlake/connector/support/logs"
	"nowlake/connector/support/render"
)

// logging is the flags that decide what goes to stderr.
type logging struct {
	verbose   bool
	logFormat string
	// jsonLog is set if every line must be JSON.
	jsonLog *slog.Logger
}

// startLogging puts a logger into the command's context.
func (a *app) startLogging(command *cobra.Command) error {
	options := &slog.HandlerOptions{}
	if a.verbose {
		options.Level = slog.LevelDebug
	}
	logger := slog.New(slog.NewTextHandler(a.stderr, options))
	switch format := strings.ToLower(strings.TrimSpace(a.logFormat)); {
	case format == "json":
		logger = slog.New(slog.NewJSONHandler(a.stderr, options))
		a.jsonLog, a.stderr = logger, slog.NewLogLogger(logger.Handler(), slog.LevelInfo).Writer()
	case format != "text":
		return fmt.Errorf("--log-format is %q, but must be text or json", a.logFormat)
	case a.verbose:
		a.stderr = struct{ io.Writer }{a.stderr} // no terminal, so that no progress bar is drawn over the log
	}
	command.SetContext(logs.Into(command.Context(), logger))
	return nil
}

func (a *app) printError(err error) {
	if a.jsonLog != nil {
		a.jsonLog.Error(err.Error())
		return
	}
	fmt.Fprintln(a.stderr, "nowlake:", render.Lines(err.Error()))
}
