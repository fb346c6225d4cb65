// Command wheel packs nowlake for a Databricks job: the static Linux binaries and
// their launcher, in one Python wheel. It needs nothing but Go. Run it in the checkout's root.
package main

import (
	"archive/zip"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

//go:embed launcher.py
var launcher []byte

// The bundle adds the time of the build to this, so that no job starts a cached wheel.
const (
	distribution = "nowlake-0.0.0"
	metadata     = "Metadata-Version: 2.1\nName: nowlake\nVersion: 0.0.0\n" +
		"Summary: Keeps an exact copy of ServiceNow tables in Databricks\nRequires-Python: >=3.10\nRequires-Dist: databricks-sdk\n"
	// Serverless picks the architecture anew for each run, so the wheel is for any.
	format = "Wheel-Version: 1.0\nGenerator: nowlake\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
	info   = distribution + ".dist-info/"
)

type file struct {
	name    string
	content []byte
}

func main() {
	folder := flag.String("o", "dist", "the `folder` to write to")
	release := flag.String("release", "", "what nowlake version prints (default: what Go derives from the commit)")
	flag.Parse()
	path := filepath.Join(*folder, distribution+"-py3-none-any.whl")
	if err := build(path, *release); err != nil {
		fmt.Fprintln(os.Stderr, "wheel:", err)
		os.Exit(1)
	}
	fmt.Println(path)
}

func build(path, release string) error {
	scratch, err := os.MkdirTemp("", "wheel")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	files := []file{{"nowlake/__init__.py", launcher}}
	for _, architecture := range []string{"amd64", "arm64"} {
		binary, err := compile(filepath.Join(scratch, architecture), architecture, release)
		if err != nil {
			return fmt.Errorf("build for %s: %w", architecture, err)
		}
		files = append(files, file{"nowlake/nowlake-" + architecture, binary})
	}
	return pack(path, append(files, file{info + "METADATA", []byte(metadata)}, file{info + "WHEEL", []byte(format)}))
}

func compile(path, architecture, release string) ([]byte, error) {
	command := exec.Command("go", "build", "-ldflags=-s -w -X main.release="+release, "-o", path, "./cmd/nowlake")
	command.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+architecture)
	command.Stderr = os.Stderr
	if err := command.Run(); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

func pack(path string, files []file) (err error) {
	var record []byte
	for _, f := range files {
		hash := sha256.Sum256(f.content)
		record = fmt.Appendf(record, "%s,sha256=%s,%d\n", f.name, base64.RawURLEncoding.EncodeToString(hash[:]), len(f.content))
	}
	files = append(files, file{info + "RECORD", append(record, info+"RECORD,,\n"...)})

	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	out, err := os.Create(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, out.Close()) }()
	archive := zip.NewWriter(out)
	for _, f := range files {
		w, err := archive.CreateHeader(&zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: time.Now()})
		if err != nil {
			return err
		}
		if _, err := w.Write(f.content); err != nil {
			return err
		}
	}
	return archive.Close()
}
