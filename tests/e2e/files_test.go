//go:build unix

package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/simulator"
	"nowlake/tests/rig"
	"nowlake/tests/user"
)

const noteSettings = "{cmdb: false, tables: [{name: u_note, exclude: u_text}]}"

// newNoteUser gives no --db, so the settings decide where the lake is.
func newNoteUser(t *testing.T) *user.User {
	sim := simulator.New(simulator.Options{FrozenAt: noon})
	sim.CreateTable(simulator.Table{Name: "u_note", Columns: []simulator.Column{{Name: "u_title"}, {Name: "u_text"}}})
	sim.Insert("u_note", simulator.Row{"sys_id": "a", "u_title": "one", "u_text": "private"})
	sim.Insert("u_note", simulator.Row{"sys_id": "b", "u_title": "two", "u_text": "private"})
	return user.New(t, sim, rig.Destination{})
}

func modeOf(t *testing.T, path ...string) fs.FileMode {
	t.Helper()
	info, err := os.Stat(filepath.Join(path...))
	require.NoError(t, err)
	return info.Mode().Perm()
}

func TestSettingsAreReadUnderEitherEnding(t *testing.T) {
	t.Parallel()
	u := newNoteUser(t)
	u.Write("nowlake.yaml", noteSettings)
	u.OK("run")
	assert.Equal(t, 2, u.Count("bronze_servicenow.u_note WHERE NOT contains(_raw_payload, 'private')"))
	assert.Contains(t, u.Exits(2, "init", "--no-check").Stderr, "nowlake.yaml is already there")

	u.Settings("cmdb: true")
	for _, command := range []string{"run", "check", "init"} {
		result := u.Exits(2, command)
		assert.Contains(t, result.Stdout+result.Stderr, "both nowlake.yml and nowlake.yaml")
	}
	u.OK("run", "--config", "nowlake.yaml")

	require.NoError(t, os.Remove(filepath.Join(u.Dir, "nowlake.yaml")))
	u.Write("mapping.yaml", "aplications: {}")
	assert.Contains(t, u.Exits(2, "run").Stderr, "did you mean applications?")
	u.Write("mapping.yml", "")
	assert.Contains(t, u.Exits(2, "run").Stderr, "both mapping.yml and mapping.yaml")
}

func TestTheLakeIsBesideTheSettings(t *testing.T) {
	t.Parallel()
	u := newNoteUser(t)
	u.Settings(noteSettings)
	home, settings := u.Dir, filepath.Join(u.Dir, "nowlake.yml")
	u.OK("run")
	u.OK("erase", "u_note", "--record", "a")

	u.Dir = t.TempDir()
	u.OK("run", "--config", settings)
	require.NoError(t, os.Symlink(settings, filepath.Join(u.Dir, "nowlake.yml")))
	u.OK("run")
	assert.Equal(t, 1, u.Count("silver_servicenow.u_note"))
	require.NoFileExists(t, filepath.Join(u.Dir, "nowlake.duckdb"))

	// This is where the first release would have put it.
	require.NoError(t, os.Rename(filepath.Join(home, "nowlake.duckdb"), filepath.Join(u.Dir, "nowlake.duckdb")))
	assert.Contains(t, u.Exits(2, "run", "--config", settings).Stderr, "Which is meant?")
	assert.Contains(t, u.Exits(2, "run").Stderr, "Which is meant?")
	u.OK("run", "--config", settings, "--db", "nowlake.duckdb")
	assert.NoFileExists(t, filepath.Join(home, "nowlake.duckdb"))

	require.NoError(t, os.Remove(settings))
	assert.Contains(t, u.Exits(2, "run").Stderr, "read the settings", "a broken link is not the same as no settings")
}

func TestAnotherNameForTheLakeAdmitsNoSecondWriter(t *testing.T) {
	t.Parallel()
	u := newNoteUser(t)
	u.Settings(noteSettings)
	u.Destination = rig.DuckDB(t)
	file := u.Destination.Flags[1]
	require.NoError(t, os.Symlink(file, filepath.Join(u.Dir, "link.duckdb")))
	require.NoError(t, os.Symlink(filepath.Dir(file), filepath.Join(u.Dir, "folder")))
	u.OK("run", "--db", "link.duckdb")
	assert.Equal(t, 2, u.Count("silver_servicenow.u_note"), "a link may be made before its file")

	engine := u.Destination.Open(t)
	lease, err := engine.Lock(t.Context(), "bronze_servicenow")
	require.NoError(t, err)
	for _, name := range []string{"link.duckdb", "folder/lake.duckdb"} {
		assert.Contains(t, u.Exits(1, "run", "--db", name).Stderr, "another run is writing")
	}
	require.NoError(t, os.Link(file, filepath.Join(u.Dir, "hard.duckdb")))
	assert.Contains(t, u.Exits(1, "run", "--db", "hard.duckdb").Stderr, "hard link")
	require.NoError(t, lease.Release(t.Context()))
}

func TestYAMLThatWouldExhaustMemoryIsRefused(t *testing.T) {
	t.Parallel()
	u := newNoteUser(t)
	aliases, keys := "a0: &a0 [x, x]\n", ""
	for i := range 20 {
		aliases += fmt.Sprintf("a%d: &a%d [%s]\n", i+1, i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	for i := range 2001 {
		keys += fmt.Sprintf("k%d: 1\n", i)
	}
	for _, c := range [][2]string{
		{"nested more than 32 deep", strings.Repeat("{a: ", 40) + "1" + strings.Repeat("}", 40)},
		{"nested more than 32 deep", strings.Repeat("{a: ", 9000) + "1" + strings.Repeat("}", 9000)},
		{"nested more than 32 deep", "tables: &self [*self]"},
		{"more than 200,000 values", aliases},
		{"more than 4 MiB", "a: &a " + strings.Repeat("x", 1<<20) + "\ntables: [*a, *a, *a, *a, *a]"},
		{"more than 2,000 keys", keys},
	} {
		u.Settings(c[1])
		require.Contains(t, u.Exits(2, "run").Stderr, c[0])
	}
}

func TestNewFilesArePrivateAndOldOnesKeepTheirMode(t *testing.T) {
	t.Parallel()
	u := newNoteUser(t)
	u.Settings(noteSettings)
	u.OK("run")
	u.OK("query", "u_note", "--output", "rows.csv")
	// These statements leave a log behind, spill to the disk, and write a file of their own.
	spill := u.Start("sql", `PRAGMA disable_checkpoint_on_shutdown; CREATE TABLE logged AS SELECT 1; COPY logged TO 'copy.csv';
		SET memory_limit = '20MB'; SET threads = 1; CREATE TEMP TABLE big AS SELECT md5(i::STRING) FROM range(10000000000) AS r(i)`)
	require.Eventually(t, func() bool {
		spilled, _ := filepath.Glob(filepath.Join(u.Dir, "nowlake.duckdb.tmp", "*"))
		return len(spilled) > 0
	}, time.Minute, 10*time.Millisecond)
	require.NoError(t, spill.Process.Kill())
	spill.Wait()
	require.FileExists(t, filepath.Join(u.Dir, "nowlake.duckdb.wal"))
	require.NoError(t, fs.WalkDir(os.DirFS(u.Dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if name != "." {
			assert.Zero(t, modeOf(t, u.Dir, name)&0o077, name)
		}
		return err
	}))

	for _, name := range []string{"nowlake.duckdb", "rows.csv"} {
		require.NoError(t, os.Chmod(filepath.Join(u.Dir, name), 0o664))
	}
	u.OK("erase", "u_note", "--record", "a")
	u.OK("query", "u_note", "--output", "rows.csv")
	assert.Equal(t, fs.FileMode(0o664), modeOf(t, u.Dir, "nowlake.duckdb"))
	assert.Equal(t, fs.FileMode(0o664), modeOf(t, u.Dir, "rows.csv"))

	u.OK("init", "--no-check", "--config", "new.yml")
	require.NoError(t, os.WriteFile(filepath.Join(u.Dir, "ordinary"), nil, 0o666))
	assert.Equal(t, modeOf(t, u.Dir, "ordinary"), modeOf(t, u.Dir, "new.yml"))
}
