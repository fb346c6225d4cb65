package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knadh/koanf/v2"
)

// DefaultFile is read, if it is there, when no file is named. It may also end in .yaml.
const DefaultFile = "nowlake.yml"

// FindFile returns the settings file in the working folder, or nothing.
func FindFile() (string, error) { return findYAML(DefaultFile, ".") }

// findYAML looks for a file under either ending. It refuses two, as one would be ignored.
func findYAML(name string, folders ...string) (string, error) {
	found := existing(append(within(folders, name), within(folders, strings.TrimSuffix(name, ".yml")+".yaml")...))
	if len(found) > 1 {
		return "", fmt.Errorf("there are both %s and %s; keep one of them", found[0], found[1])
	}
	return cmp.Or(found...), nil
}

// foldersOf lists the folder of a settings file. If a symlink leads to the file, the link's folder comes first and the
// file's own is last. Settings from a pipe or a device have none.
func foldersOf(file string) []string {
	if file == "" {
		return []string{"."}
	}
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	target, _ := filepath.EvalSymlinks(file) // empty where the file system cannot tell
	return slices.Compact([]string{filepath.Dir(file), filepath.Dir(cmp.Or(target, file))})
}

// placePaths makes each relative path start from the settings' folder, wherever nowlake is run. A path that the
// environment or a flag overrides starts from the working folder, and is left alone.
func placePaths(file string, chosen, overrides *koanf.Koanf, defaultDB string) (err error) {
	folders := foldersOf(file)
	if len(folders) == 0 {
		return nil
	}
	for _, key := range Keys() {
		path, _ := chosen.Get(key.Name).(string)
		var fault error
		switch {
		case !key.IsPath() || filepath.IsAbs(path) || overrides.Exists(key.Name):
			continue
		case key.Name == "db" && chosen.String("catalog") != "":
			continue
		case key.Name == "db" && !chosen.Exists("db"):
			path, fault = placeLake(within(folders, defaultDB), defaultDB)
		case key.Name == "mapping" && chosen.String("mapping") == "":
			path, fault = findYAML("mapping.yml", folders...)
		case path == "":
			continue
		case key.Name == "db":
			path, fault = placeLake(within(folders, path))
		default:
			path, fault = placeFile(key.Name, within(folders, path))
		}
		err = errors.Join(err, fault, chosen.Set(key.Name, path))
	}
	return err
}

// placeLake picks the lake beside the settings file itself, so that every way to the settings leads to one lake.
// It asks before it passes over a lake elsewhere, since a second one would not know what the first has erased.
func placeLake(beside []string, elsewhere ...string) (string, error) {
	lake := beside[len(beside)-1]
	if len(existing([]string{lake})) > 0 {
		elsewhere = nil
	}
	for _, other := range existing(slices.Concat(beside, elsewhere)) {
		if other != lake && !sameFile(other, lake) {
			return "", fmt.Errorf("the lake belongs beside the settings, at %s, but there is one at %s. Which is meant? Set db to its full path, or give --db",
				absolute(lake), absolute(other))
		}
	}
	return lake, nil
}

// placeFile picks a file that is only read, which may be beside the settings or beside the link to them.
func placeFile(key string, beside []string) (string, error) {
	found := existing(beside)
	if len(found) > 1 {
		return "", fmt.Errorf("%s may be %s or %s; set it to the full path of the one that is meant", key, found[0], found[1])
	}
	return cmp.Or(cmp.Or(found...), beside[0]), nil
}

func within(folders []string, name string) (paths []string) {
	for _, folder := range folders {
		paths = append(paths, filepath.Join(folder, name))
	}
	return paths
}

// existing keeps one path for each file that is there. A broken link counts, so that reading it fails.
func existing(paths []string) (found []string) {
	for _, path := range paths {
		if _, err := os.Lstat(path); err == nil && !slices.ContainsFunc(found, func(other string) bool { return sameFile(path, other) }) {
			found = append(found, path)
		}
	}
	return found
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

func absolute(path string) string {
	full, _ := filepath.Abs(path) // it is only for a message
	return cmp.Or(full, path)
}
