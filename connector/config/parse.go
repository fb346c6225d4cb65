package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/dustin/go-humanize"
	"go.yaml.in/yaml/v3"
)

// These limits are far above any real settings. Past them, a small file can take minutes and gigabytes.
const (
	maxBytes  = 4 << 20
	maxDepth  = 32
	maxValues = 200_000
	maxKeys   = 2_000
)

// ParseFile reads a YAML file of settings.
func ParseFile(file string) (map[string]any, error) {
	opened, err := os.Open(file)
	if err != nil {
		return nil, fmt.Errorf("read the settings: %w", err)
	}
	defer opened.Close()
	text, err := io.ReadAll(io.LimitReader(opened, maxBytes+1))
	if err != nil {
		return nil, fmt.Errorf("read the settings: %w", err)
	}
	if len(text) > maxBytes {
		return nil, fmt.Errorf("%s is larger than the %d MiB that settings may be; is it the right file?", file, maxBytes>>20)
	}
	return Parse(file, text)
}

// Parse reads YAML text; name is for the error.
func Parse(name string, text []byte) (values map[string]any, _ error) {
	malformed := func(err error) error {
		return fmt.Errorf("%s must be YAML of the form `key: value`, in UTF-8 and indented with spaces: %w", name, err)
	}
	documents := yaml.NewDecoder(bytes.NewReader(text))
	var first yaml.Node
	if err := documents.Decode(&first); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, malformed(err)
	}
	if err := new(size).add(&first, 0); err != nil {
		return nil, fmt.Errorf("%s %w, which is the limit for settings; make it simpler, or see that it is the right file", name, err)
	}
	if err := first.Decode(&values); err != nil {
		return nil, malformed(err)
	}
	// An `exclude` in a second document would be lost.
	for {
		var next yaml.Node
		err := documents.Decode(&next)
		if errors.Is(err, io.EOF) {
			return values, nil
		}
		if err != nil || next.Content[0].ShortTag() != "!!null" {
			return nil, fmt.Errorf("%s goes on after a line of ---, which starts another YAML document; take that line out", name)
		}
	}
}

// size measures a document as if its aliases were written out.
type size struct{ values, bytes int }

func (s *size) add(node *yaml.Node, depth int) error {
	if node.Alias != nil {
		node = node.Alias
	}
	s.values++
	s.bytes += len(node.Value)
	switch {
	case depth > maxDepth:
		return fmt.Errorf("is nested more than %d deep at line %d", maxDepth, node.Line)
	case node.Kind == yaml.MappingNode && len(node.Content) > 2*maxKeys:
		return fmt.Errorf("has more than %s keys in the section at line %d", humanize.Comma(maxKeys), node.Line)
	case s.values > maxValues:
		return fmt.Errorf("has more than %s values with its aliases written out", humanize.Comma(maxValues))
	case s.bytes > maxBytes:
		return fmt.Errorf("has more than %d MiB with its aliases written out", maxBytes>>20)
	}
	for _, child := range node.Content {
		if err := s.add(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}
