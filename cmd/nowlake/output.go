package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"nowlake/connector/config"
	"nowlake/connector/support/localfile"
	"nowlake/connector/support/render"
)

const privateMode = 0o600

// output is the flags --format and --output together.
type output struct {
	command *cobra.Command
	chosen  *choice
	file    *string
}

func addOutput(command *cobra.Command, formats ...string) output {
	file := command.Flags().StringP("output", "o", "", "write to this `FILE`, whose ending gives the format")
	return output{command, addFormat(command, formats...), file}
}

var formatsByEnding = map[string]string{"mmd": "mermaid", "ndjson": "jsonl", "txt": "table"}

// format is the one that was asked for, or else the one that the file's name implies.
func (o output) format() (string, error) {
	if *o.file == "" || o.command.Flags().Changed("format") {
		return o.chosen.value, nil
	}
	ending := strings.ToLower(strings.TrimPrefix(filepath.Ext(*o.file), "."))
	if i := slices.IndexFunc(o.chosen.allowed, func(f string) bool { return f == ending || f == formatsByEnding[ending] }); i >= 0 {
		return o.chosen.allowed[i], nil
	}
	return "", config.Invalid(fmt.Errorf("the ending of %s is no format; add --format %s", *o.file, o.chosen.Type()))
}

// write prints to stdout, or to a file that appears only once it is whole.
func (o output) write(stdout io.Writer, work func(io.Writer) error) error {
	if *o.file == "" {
		return work(stdout)
	}
	return replaceFile(*o.file, privateMode, func(draft *os.File) error { return work(draft) })
}

// replaceFile has work fill a draft beside the file. If it fails, the file is left as it was.
// mode is for a new file: an old one keeps its own.
func replaceFile(file string, mode os.FileMode, work func(draft *os.File) error) error {
	if target, err := filepath.EvalSymlinks(file); err == nil {
		file = target
	}
	old, err := os.Lstat(file)
	if err == nil && !old.Mode().IsRegular() {
		return config.Invalid(fmt.Errorf("%s is not a plain file; name one that is", file))
	}
	name := filepath.Join(filepath.Dir(file), "."+filepath.Base(file)+"."+strings.ToLower(rand.Text()[:8]))
	draft, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, privateMode)
	if err != nil {
		return config.Invalid(fmt.Errorf("%s cannot be written: %w", file, errors.Unwrap(err)))
	}
	defer os.Remove(name)
	if err := errors.Join(work(draft), draft.Close()); err != nil {
		return err
	}
	if old != nil {
		err = localfile.Inherit(name, old)
	} else {
		_ = os.Chmod(name, mode) // some file systems have no modes
	}
	if err != nil {
		return err
	}
	return os.Rename(name, file)
}

// notify prints notes where they cannot mix with a result.
func (a *app) notify(notes ...string) {
	for _, note := range notes {
		render.Hanging(a.stderr, "Note: ", note+".")
	}
}
