package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"nowlake/connector/record"
)

// release is set by the linker for a release archive or a wheel.
var release string

func version() string {
	if info, ok := debug.ReadBuildInfo(); release == "" && ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return release
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  nowlake version",
		Args:    cobra.NoArgs,
		Run: func(*cobra.Command, []string) {
			fmt.Fprintf(a.stdout, "nowlake %s (stored format %d, %s, %s/%s)\n", version(), record.Format, runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	}
}
