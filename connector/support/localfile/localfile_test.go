//go:build unix

package localfile

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachWayToAFileThatDoesNotExistYet(t *testing.T) {
	here, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	t.Chdir(here)
	require.NoError(t, os.MkdirAll("real/deep", 0o700))
	for link, target := range map[string]string{"folder": "real/deep", "first": "second", "second": "real/new/lake", "later": "real/new", "loop": "absent/../loop"} {
		require.NoError(t, os.Symlink(target, link))
	}
	for _, path := range []string{"real/new/lake", "first", "later/lake", "folder/../new/lake", here + "/first"} {
		resolved, err := Resolve(path)
		require.NoError(t, err)
		assert.Equal(t, here+"/real/new/lake", resolved, path)
	}
	_, err = Resolve("loop")
	assert.NoError(t, err, "it ends")
}
