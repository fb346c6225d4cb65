//go:build !unix

package localfile

import "io/fs"

// MakeNewFilesPrivate does nothing here: a new file takes its folder's access list.
func MakeNewFilesPrivate() (ordinary fs.FileMode) { return 0o666 }

// HasHardLinks is not known here.
func HasHardLinks(string) bool { return false }

func inheritOwner(string, fs.FileInfo) {}
