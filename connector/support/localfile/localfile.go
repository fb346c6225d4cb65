// Package localfile says where a local file really is, and who may read it.
package localfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	separator = string(filepath.Separator)
	// maxLinks ends a loop of broken links.
	maxLinks = 40
)

// Resolve gives a file's absolute path, without symlinks. The file, and the folders above it, need not exist yet.
func Resolve(path string) (string, error) {
	if !filepath.IsAbs(path) {
		here, err := os.Getwd()
		if err != nil {
			return "", err
		}
		path = here + separator + path // Join would take out a .. that follows a link
	}
	return resolve(path, maxLinks), nil
}

func resolve(path string, links int) string {
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil {
		return resolved
	}
	above, name := filepath.Split(strings.TrimRight(path, separator))
	if !errors.Is(err, fs.ErrNotExist) || name == "" || links == 0 {
		return path // opening it reports the fault
	}
	above = resolve(above, links)
	path = filepath.Join(above, name)
	target, err := os.Readlink(path)
	switch {
	case err != nil: // it is no link
		return path
	case filepath.IsAbs(target):
		return resolve(target, links-1)
	}
	return resolve(above+separator+target, links-1)
}

// Inherit gives a file the mode of the one that it will replace, and also its owner and group if the system allows that.
func Inherit(path string, old fs.FileInfo) error {
	inheritOwner(path, old)
	return os.Chmod(path, old.Mode())
}
