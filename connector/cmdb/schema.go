package cmdb

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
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
)

// The model's tables in the source's own schema.
const (
	History         = "app_repo_mapping_history"
	ownerHistory    = "application_owner_history"
	coverageHistory = "coverage_history"
	listTable       = "nowlake_repository_list"
	repositoryTable = "nowlake_repositories"
	componentTable  = "nowlake_components"
	linkTable       = "nowlake_links"
	contactTable    = "nowlake_contacts"
)

// Coverage is the view with a row for each live repository. A model that has it has all the others.
const Coverage = "nowlake_coverage"

var histories = []string{History, ownerHistory, coverageHistory}

// views are in layers, each of which reads only those before it.
var views = [][]string{
	{"unlinked", "team_members", "nowlake_names", "nowlake_applications", "repositories"},
	{"repository_owners"},
	{"ownership_gaps", Coverage},
}

// Reserved lists the names that the model uses in silver_<source>, beside others that start with nowlake_.
var Reserved = slices.Concat(histories, slices.Concat(views...))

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
func (m *model) prepare(ctx context.Context, session *lake.Session, in Input) error {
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
	for _, table := range histories {
		group.Go(func() error { return ensure(table, in.Existing) })
	}
	if slices.Contains(in.Existing, History) && !strings.HasPrefix(in.Shape, shapePrefix) {
		group.Go(func() error { return m.upgradeHistory(ctx, session) })
	}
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
	if m.SameRepositories {
		m.Repositories = map[string]bool{"repository_id": true}
	} else if slices.Contains(platform, repositories) {
		group.Go(func() (err error) {
			m.Repositories, err = columns(ctx, session, repositories, repositoryColumns...)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	m.Rules, err = m.fingerprint(session, "write_repositories", "write_components", "write_links", "write_contacts")
	return err
}

var repositoryColumns = []string{"repository_id", "full_name"}

// upgradeHistory adds the column that a history of format 1 lacks.
func (m *model) upgradeHistory(ctx context.Context, session *lake.Session) error {
	has, err := session.Columns(ctx, m.Schema, History)
	if err != nil || slices.ContainsFunc(has, func(c *sql.ColumnType) bool { return c.Name() == "source_records" }) {
		return err
	}
	return session.Exec(lake.Once(ctx), "cmdb/add_source_records", m)
}

// CheckShared fails, as a build would, if one of the platform's tables lacks a column that the model needs.
func CheckShared(ctx context.Context, l *lake.Lake) error {
	var faults []error
	for _, table := range append([]shared{{Name: repositories, Keys: repositoryColumns}}, sharedTables...) {
		if l.Has(platformSchema, table.Name) {
			_, err := columns(ctx, l.Session, table.Name, table.Keys...)
			faults = append(faults, err)
		}
	}
	return errors.Join(faults...)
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

// shapePrefix tells the shape of a model whose tables are of format 2.
const shapePrefix = "2:"

// publish replaces the views if their text has changed, or else creates those
// that are missing. It returns the text's hash.
func (m *model) publish(ctx context.Context, session *lake.Session, in Input) (shape string, err error) {
	var statements []string
	for _, view := range slices.Concat(views...) {
		statements = append(statements, "view_"+view)
	}
	if shape, err = m.fingerprint(session, statements...); err != nil {
		return "", err
	}
	shape = shapePrefix + shape
	for _, layer := range views {
		var group errgroup.Group
		for _, view := range layer {
			if shape != in.Shape || !slices.Contains(in.Existing, view) {
				group.Go(func() error { return session.Exec(ctx, "cmdb/view_"+view, m) })
			}
		}
		if err := group.Wait(); err != nil {
			return "", err
		}
	}
	return shape, nil
}

// fingerprint hashes the text of some statements.
func (m *model) fingerprint(session *lake.Session, statements ...string) (string, error) {
	hash := sha256.New()
	for _, statement := range statements {
		text, err := session.Render("cmdb/"+statement, m)
		if err != nil {
			return "", err
		}
		hash.Write([]byte(text))
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil)), nil
}
