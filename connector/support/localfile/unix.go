//go:build unix

package localfile

import (
	"io/fs"
	"os"
	"syscall"
)

// MakeNewFilesPrivate closes every file that this process creates to all but its owner. DuckDB makes its database,
// log and spill files itself, and takes no mode for them. It returns the mode that a new file would have had.
func MakeNewFilesPrivate() (ordinary fs.FileMode) {
	usual := syscall.Umask(0o077)
	return 0o666 &^ fs.FileMode(usual)
}

// HasHardLinks reports whether a file has more than one name.
func HasHardLinks(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Sys().(*syscall.Stat_t).Nlink > 1
}

func inheritOwner(path string, old fs.FileInfo) {
	// Only root may give a file away, but any member may give it to a group.
	owner := old.Sys().(*syscall.Stat_t)
	_ = os.Chown(path, -1, int(owner.Gid))
	_ = os.Chown(path, int(owner.Uid), -1)
}
