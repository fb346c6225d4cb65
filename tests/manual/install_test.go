// Package manual checks what the README and the docs tell a user to do.
package manual

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/tests/user"
)

func runIn(t *testing.T, dir string, env []string, program string, args ...string) string {
	t.Helper()
	command := exec.Command(program, args...)
	command.Dir, command.Env = dir, append(os.Environ(), env...)
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s %v\n%s", program, args, output)
	return strings.TrimSpace(string(output))
}

// It installs what is committed, since that is what a clone has.
func TestInstalledBinariesNeedNoCheckout(t *testing.T) {
	t.Parallel()
	if exec.Command("git", "-C", user.Root(), "cat-file", "-e", "HEAD:scripts/release.sh").Run() != nil {
		t.Skip("this is not a git checkout")
	}
	clone, installed := filepath.Join(t.TempDir(), "clone"), t.TempDir()
	runIn(t, installed, nil, "git", "clone", "--quiet", "file://"+user.Root(), clone)
	runIn(t, clone, []string{"GOBIN=" + installed}, "go", "install", "./cmd/nowlake")
	archive := runIn(t, clone, nil, "scripts/release.sh", "1.2.3", installed)
	runIn(t, installed, nil, "tar", "-xzf", archive)
	require.NoError(t, os.RemoveAll(clone))

	released := filepath.Join(strings.TrimSuffix(archive, ".tar.gz"), "nowlake")
	assert.Contains(t, runIn(t, installed, nil, released, "version"), "nowlake 1.2.3 ")
	for _, binary := range []string{filepath.Join(installed, "nowlake"), released} {
		assert.Contains(t, runIn(t, t.TempDir(), nil, binary, "demo"), "example/payments-gateway")
	}
}

func TestABinaryWithoutDuckDBSaysSo(t *testing.T) {
	t.Parallel()
	binary := filepath.Join(t.TempDir(), "nowlake")
	runIn(t, user.Root(), []string{"CGO_ENABLED=0"}, "go", "build", "-o", binary, "./cmd/nowlake")
	command := exec.Command(binary, "sql", "SELECT 1")
	command.Dir = t.TempDir()
	output, _ := command.CombinedOutput()
	assert.Equal(t, 2, command.ProcessState.ExitCode())
	assert.Contains(t, string(output), "built without DuckDB")
}
