package user

import (
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
)

// Dump is the text of every row of every table and view in the lake, by "schema.table".
func (u *User) Dump() map[string][]string {
	u.t.Helper()
	engine := u.Destination.Open(u.t)
	defer engine.Close()
	dump := map[string][]string{}
	for _, schema := range []string{"bronze_servicenow", "silver_servicenow", "silver"} {
		tables, _ := engine.Tables(u.t.Context(), schema) // a schema may be absent
		for _, table := range tables {
			name := schema + "." + table
			dump[name] = nil
			err := engine.Query(u.t.Context(), "SELECT * FROM "+engine.Schema(schema)+"."+table, func(rows *sql.Rows) error {
				columns, err := rows.Columns()
				for err == nil && rows.Next() {
					cells := make([]any, len(columns))
					for i := range cells {
						cells[i] = new(any)
					}
					err = rows.Scan(cells...)
					var row strings.Builder
					for i, cell := range cells {
						fmt.Fprintf(&row, "%s=%v; ", columns[i], *cell.(*any))
					}
					dump[name] = append(dump[name], row.String())
				}
				return err
			})
			if slices.Sort(dump[name]); err != nil {
				dump[name] = []string{Unreadable + err.Error()}
			}
		}
	}
	return dump
}

// Unreadable starts the one row of a view that fails.
const Unreadable = "unreadable: "

// Files is the bytes of each file in the folder of a local lake.
func (u *User) Files() map[string][]string {
	u.t.Helper()
	files := map[string][]string{}
	if u.Destination.Workspace != nil {
		return files
	}
	require.NoError(u.t, filepath.WalkDir(filepath.Dir(u.Destination.Flags[1]), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		files["file "+entry.Name()] = []string{string(content)}
		return err
	}))
	return files
}

// Holding lists the tables, views and local files that have a text, in any case. Every view must be readable.
func (u *User) Holding(text string) (places []string) {
	u.t.Helper()
	for _, group := range []map[string][]string{u.Dump(), u.Files()} {
		for place, rows := range group {
			all := strings.Join(rows, "\n")
			require.False(u.t, strings.HasPrefix(all, Unreadable), "%s: %.300s", place, all)
			if strings.Contains(strings.ToLower(all), strings.ToLower(text)) {
				places = append(places, place)
			}
		}
	}
	return places
}
