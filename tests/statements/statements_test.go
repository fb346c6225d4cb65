// Package statements_test keeps each statement of sql/ in testdata as an engine gets it, for reading and for review.
package statements_test

import (
	"cmp"
	"context"
	"database/sql"
	"flag"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/lake"
	"nowlake/connector/support/logs"
)

var update = flag.Bool("update", false, "write testdata anew")

// recorded is the text of statements, by name.
type recorded struct {
	mu    sync.Mutex
	texts map[string]string
}

// varying is what differs from run to run.
var varying = [][2]string{
	{`'\[?\{"(?:[^']|'')*'`, `'<json>'`},
	{`'/[^']*\.parquet'`, `'<file>'`},
	{`\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d:\d\d[.+:\d]*)?`, `<time>`},
	{`[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`, `<run>`},
	{`\b[0-9a-f]{16,64}\b`, `<hex>`},
	{`\b\d+\.\d{3,}(?:e-\d+)?\b`, `<seconds>`},
}

// add keeps the shortest text of a statement, which does not depend on the order of concurrent work.
func (r *recorded) add(name, text string) {
	for _, pair := range varying {
		text = regexp.MustCompile(pair[0]).ReplaceAllString(text, pair[1])
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if old, ok := r.texts[name]; !ok || cmp.Or(len(text)-len(old), strings.Compare(text, old)) < 0 {
		r.texts[name] = text
	}
}

// named is a log handler that remembers the statement's name, which a session puts into the engine's context.
type named struct {
	slog.Handler
	name string
}

func (n named) WithAttrs(attrs []slog.Attr) slog.Handler {
	if attrs[0].Key == "name" {
		n.name = strings.Replace(attrs[0].Value.String(), "engine/", "duckdb/", 1)
	}
	return n
}

// recorder is an engine that records the statements whose names match.
type recorder struct {
	lake.Engine
	into  *recorded
	names *regexp.Regexp
}

func (r recorder) record(ctx context.Context, text string) {
	if name := logs.From(ctx).Handler().(named).name; r.names.MatchString(name) {
		r.into.add(name, text)
	}
}

func (r recorder) Exec(ctx context.Context, text string) error {
	r.record(ctx, text)
	return r.Engine.Exec(ctx, text)
}

func (r recorder) Query(ctx context.Context, text string, read func(*sql.Rows) error) error {
	r.record(ctx, text)
	return r.Engine.Query(ctx, text, read)
}

func TestGolden(t *testing.T) {
	all := &recorded{texts: map[string]string{}}
	ctx := logs.Into(t.Context(), slog.New(named{Handler: slog.DiscardHandler}))
	copyOneTable(t, ctx, all)
	buildTheModel(t, ctx, all)
	renderTheRest(t, all)

	if *update {
		require.NoError(t, os.RemoveAll("testdata"))
	}
	for name, text := range all.texts {
		file := filepath.Join("testdata", name+".sql")
		if *update {
			require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o755))
			require.NoError(t, os.WriteFile(file, []byte(text+"\n"), 0o644))
		}
		want, _ := os.ReadFile(file)
		assert.Equal(t, string(want), text+"\n", "%s; if that is meant, run: go test ./tests/statements -update", file)
	}
	golden, err := filepath.Glob("testdata/*/*.sql")
	require.NoError(t, err)
	assert.Len(t, golden, len(all.texts), "a golden file has no statement")

	for _, name := range wholeStatements(t) {
		assert.True(t, all.texts[name] != "", "add %s to a scenario", name)
	}
}

// wholeStatements leaves out the files that are only parts of others.
func wholeStatements(t *testing.T) (names []string) {
	files, err := filepath.Glob("../../sql/*/*.sql")
	require.NoError(t, err)
	var source strings.Builder
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		source.Write(text)
	}
	for _, file := range files {
		folder, base := filepath.Base(filepath.Dir(file)), strings.TrimSuffix(filepath.Base(file), ".sql")
		isPart := base == "parts" || regexp.MustCompile(`(template|include) "(`+folder+`|engine)/`+base+`"`).MatchString(source.String())
		if name := folder + "/" + base; !isPart && !strings.Contains("cmdb/digests cmdb/names silver/live silver/latest silver/periods", name) {
			names = append(names, name)
		}
	}
	return names
}
