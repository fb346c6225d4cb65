package cmdb

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"nowlake/connector/lake"
)

const (
	platformSchema = "silver"
	repositories   = "repositories"
	links          = "app_repo_mapping"
	// keys records which rows of the shared tables each source has written. It lies
	// beside them so that two sources cannot both take one key.
	keys = "nowlake_keys"
	// History is the one table of the model that is in the source's own schema.
	History = "app_repo_mapping_history"
)

var views = []string{"unlinked", "team_members", "repository_owners", "ownership_gaps"}

// Reserved lists the names that the model uses in silver_<source>.
var Reserved = append([]string{History}, views...)

// shared is a table of the platform's schema, which others write too.
type shared struct {
	Name string
	// Keys are the columns that identify a row, and Texts and Times its other columns.
	Keys, Texts, Times []string
	// Kind and Stamp are the columns that tell one writer's row from another's of the same key.
	Kind, Stamp string
}

var sharedTables = []shared{
	{
		Name: "applications", Keys: []string{"application_id"}, Stamp: "updated_at",
		Texts: []string{
			"name", "owner_email", "criticality", "app_code", "natural_key", "short_description",
			"business_criticality", "operational_status", "owned_by", "used_by", "team_id",
		},
		Times: []string{"updated_at", "valid_from"},
	},
	{
		Name: "teams", Keys: []string{"team_id"}, Stamp: "updated_at",
		Texts: []string{"name", "description", "email", "manager"}, Times: []string{"updated_at"},
	},
	{
		Name: links, Keys: []string{"application_id", "repository_id"}, Kind: "link_source", Stamp: "linked_at",
		Texts: []string{"link_source"}, Times: []string{"linked_at"},
	},
}

// IsLinks reports whether this is the table of links.
func (s shared) IsLinks() bool { return s.Name == links }

// Columns lists the columns that a new row is given.
func (s shared) Columns() []string { return slices.Concat(s.Keys, s.Texts, s.Times) }

// Changing lists the columns that are kept up to date. A link keeps its time.
func (s shared) Changing() []string {
	if s.IsLinks() {
		return s.Texts
	}
	return slices.Concat(s.Texts, s.Times)
}

// IsTime reports whether a column is a timestamp.
func (s shared) IsTime(column string) bool { return slices.Contains(s.Times, column) }

// within narrows the table to the columns that it really has.
func (s shared) within(has map[string]bool) shared {
	absent := func(column string) bool { return !has[column] }
	s.Texts = slices.DeleteFunc(slices.Clone(s.Texts), absent)
	s.Times = slices.DeleteFunc(slices.Clone(s.Times), absent)
	if absent(s.Kind) {
		s.Kind = ""
	}
	if absent(s.Stamp) {
		s.Stamp = ""
	}
	return s
}

// prepare creates the tables that are absent, and learns the columns of the platform's.
func (m *model) prepare(ctx context.Context, session *lake.Session, existing []string) error {
	platform, err := session.Engine.Tables(ctx, platformSchema)
	if err != nil {
		return err
	}
	ensure := func(table string, among []string) error {
		if slices.Contains(among, table) {
			return nil
		}
		return session.Exec(ctx, "cmdb/create_"+table, m.Schema)
	}
	var group errgroup.Group
	group.Go(func() error { return ensure(History, existing) })
	group.Go(func() error { return ensure(keys, platform) })
	m.Shared = make([]shared, len(sharedTables))
	for i, table := range sharedTables {
		group.Go(func() error {
			if err := ensure(table.Name, platform); err != nil {
				return err
			}
			has, err := columns(ctx, session, table.Name, table.Keys...)
			m.Shared[i] = table.within(has)
			return err
		})
	}
	if slices.Contains(platform, repositories) {
		group.Go(func() (err error) {
			m.Repositories, err = columns(ctx, session, repositories, "repository_id", "full_name")
			return err
		})
	}
	return group.Wait()
}

// columns reads which columns one of the platform's tables has.
func columns(ctx context.Context, session *lake.Session, table string, needed ...string) (map[string]bool, error) {
	types, err := session.Columns(ctx, platformSchema, table)
	if err != nil {
		return nil, err
	}
	has := map[string]bool{}
	for _, column := range types {
		has[strings.ToLower(column.Name())] = true
	}
	for _, column := range needed {
		if !has[column] {
			return nil, fmt.Errorf("%s.%s has no column %s, and nowlake never alters a shared table: add the column, or rename the table", platformSchema, table, column)
		}
	}
	return has, nil
}

// publish replaces the views if their text has changed, or else creates those
// that are missing. It returns the text's hash.
func (m *model) publish(ctx context.Context, session *lake.Session, in Input) (shape string, err error) {
	hash := sha256.New()
	for _, view := range views {
		text, err := session.Render("cmdb/view_"+view, m)
		if err != nil {
			return "", err
		}
		hash.Write([]byte(text))
	}
	shape = fmt.Sprintf("%.8x", hash.Sum(nil))

	var group errgroup.Group
	for _, view := range views {
		if shape != in.Shape || !slices.Contains(in.Existing, view) {
			group.Go(func() error { return session.Exec(ctx, "cmdb/view_"+view, m) })
		}
	}
	return shape, group.Wait()
}
