package workspace

import (
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"
)

// Staged lists every file and folder inside any volume.
func (w *Workspace) Staged() []string {
	var staged []string
	require.NoError(w.t, fs.WalkDir(os.DirFS(w.root), ".", func(path string, _ fs.DirEntry, err error) error {
		if strings.Count(path, "/") > 3 {
			staged = append(staged, "/"+path)
		}
		return err
	}))
	return staged
}

// local is where a path under /Volumes is kept, if its volume exists.
func (w *Workspace) local(path string) (string, error) {
	parts := strings.Split(path, "/")
	if len(parts) < 3 || !filepath.IsLocal(path) {
		return "", fs.ErrNotExist
	}
	_, err := os.Stat(filepath.Join(w.root, "Volumes", parts[0], parts[1], parts[2]))
	return filepath.Join(w.root, "Volumes", path), err
}

// routeFile adds an endpoint of the Files API. A nil reply is an empty one.
func (w *Workspace) routeFile(pattern string, endpoint func(local string, request *http.Request) (any, error)) {
	w.routes.HandleFunc(pattern+"/Volumes/{path...}", func(out http.ResponseWriter, request *http.Request) {
		var reply any
		local, err := w.local(request.PathValue("path"))
		if err == nil {
			reply, err = endpoint(local, request)
		}
		switch {
		case errors.Is(err, fs.ErrNotExist):
			refuse(out, http.StatusNotFound, "NOT_FOUND", request.PathValue("path")+" is not found.")
		case err != nil:
			refuse(out, http.StatusBadRequest, "BAD_REQUEST", err.Error())
		case reply == nil:
			out.WriteHeader(http.StatusNoContent)
		default:
			answer(out, reply)
		}
	})
}

func (w *Workspace) routeFiles() {
	remove := func(local string, _ *http.Request) (any, error) { return nil, os.Remove(local) }
	w.routeFile("DELETE /api/2.0/fs/files", remove)
	w.routeFile("DELETE /api/2.0/fs/directories", remove)
	w.routeFile("PUT /api/2.0/fs/files", func(local string, request *http.Request) (any, error) {
		content, err := io.ReadAll(request.Body)
		if err != nil {
			return nil, err
		}
		w.record(&w.uploads, strings.TrimPrefix(local, w.root))
		return nil, errors.Join(os.MkdirAll(filepath.Dir(local), 0o700), os.WriteFile(local, content, 0o600))
	})
	w.routeFile("PUT /api/2.0/fs/directories", func(local string, _ *http.Request) (any, error) {
		return nil, os.MkdirAll(local, 0o700)
	})
	w.routeFile("GET /api/2.0/fs/directories", func(local string, _ *http.Request) (any, error) {
		entries, err := os.ReadDir(local)
		contents := []object{}
		for _, entry := range entries {
			path := strings.TrimPrefix(filepath.Join(local, entry.Name()), w.root)
			contents = append(contents, object{"name": entry.Name(), "path": path, "is_directory": entry.IsDir()})
		}
		return object{"contents": contents}, err
	})

	w.route("GET /api/2.1/unity-catalog/volumes/{name}", func(c call) any {
		if _, err := w.local(strings.ReplaceAll(c.text("name"), ".", "/")); err != nil {
			return missing("Volume " + c.text("name"))
		}
		return object{"full_name": c.text("name"), "volume_type": "MANAGED"}
	})
	w.route("POST /api/2.1/unity-catalog/volumes", func(c call) any {
		catalog, schema, name := c.text("catalog_name"), c.text("schema_name"), c.text("name")
		if catalog != Catalog || !w.schemas[schema] {
			return missing("Schema " + catalog + "." + schema)
		}
		local, err := w.local(catalog + "/" + schema + "/" + name)
		if err == nil {
			return taken("Volume " + name)
		}
		if err := os.MkdirAll(local, 0o700); err != nil {
			return refusal{http.StatusBadRequest, "INVALID_PARAMETER_VALUE", err.Error()}
		}
		return c.body
	})
}
