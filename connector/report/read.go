package report

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"nowlake/connector/config"
	"nowlake/connector/lake"
)

// ErrNoModel means that no run has built what the report is read from.
var ErrNoModel = errors.New("there is nothing to report yet; `nowlake run` copies the CMDB and works out who owns each repository")

// model is the tables and views that the queries read.
var model = []string{
	"nowlake_coverage", "nowlake_applications", "nowlake_names", "repositories", "repository_owners", "ownership_gaps",
	"coverage_history", "application_owner_history", "app_repo_mapping_history",
}

// parameters is all that the queries are given.
type parameters struct{ Silver, Since string }

// Read takes no lock and writes nothing.
func Read(ctx context.Context, engine lake.Engine, source string, period Period) (*Report, error) {
	session, silver := lake.NewSession(engine), lake.NamesFor(source).Silver
	if err := checkModel(ctx, engine, silver); err != nil {
		return nil, err
	}
	var newest sql.NullTime
	if err := session.Row(ctx, "report/newest_day", parameters{Silver: silver}, &newest); err != nil {
		return nil, err
	}
	if !newest.Valid {
		newest.Time = time.Now() // an empty CMDB has no dates
	}
	r := &Report{Source: source, Newest: newest.Time.UTC().Truncate(24 * time.Hour)}
	var err error
	if r.Since, err = period.start(r.Newest); err != nil {
		return nil, config.Invalid(err)
	}
	applications, err := r.readRows(ctx, session, parameters{Silver: silver, Since: r.Since.Format(time.DateOnly)})
	if err != nil {
		return nil, err
	}
	index := newNameIndex(applications, r.Repositories)
	for i, unowned := range r.Unowned {
		if !unowned.Linked {
			r.Unowned[i].Suggestion = index.suggest(unowned.Repository)
		}
	}
	return r, nil
}

func checkModel(ctx context.Context, engine lake.Engine, schema string) error {
	tables, err := engine.Tables(ctx, schema)
	if err != nil && !errors.Is(err, lake.ErrNoSchema) {
		return err
	}
	for _, name := range model {
		if !slices.Contains(tables, name) {
			return fmt.Errorf("%s.%s is absent, so %w", schema, name, ErrNoModel)
		}
	}
	return nil
}

// readRows fills the report's lists, and returns the applications that may be suggested.
func (r *Report) readRows(ctx context.Context, session *lake.Session, p parameters) (applications []Application, err error) {
	group := func(g *Group) []any {
		return []any{&g.Linked, &g.Name, &g.Now.Repositories, &g.Now.Owned, &g.Before.Repositories, &g.Before.Owned}
	}
	link := func(l *Link) []any {
		return []any{&l.RepositoryID, &l.Repository, &l.ApplicationID, &l.Application, &l.Team, &l.Contact, &l.Confidence, &l.Evidence}
	}
	queries := map[string]func(*sql.Rows) error{
		"trend":                   into(&r.Trend, func(d *Day) []any { return []any{&d.Day, &d.Repositories, &d.Owned} }),
		"coverage_by_criticality": into(&r.ByCriticality, group),
		"coverage_by_team":        into(&r.ByTeam, group),
		"several_applications":    into(&r.Claims, link),
		"repositories":            into(&r.Repositories, func(l *Link) []any { return append(link(l), &l.Archived) }),
		"unowned_repositories":    into(&r.Unowned, func(u *Unowned) []any { return []any{&u.Repository, &u.Linked, &u.Application} }),
		"applications":            into(&applications, func(a *Application) []any { return []any{&a.ID, &a.Name, &a.Number, &a.Team, &a.Contact} }),
		"critical_without_owner": into(&r.Critical, func(a *CriticalApplication) []any {
			return []any{&a.Name, &a.Number, &a.Criticality, &a.Gap, &a.Owner, &a.Team, &a.Contact, &a.Repositories}
		}),
		"owner_changes": into(&r.OwnerChanges, func(c *OwnerChange) []any { return []any{&c.At, &c.Application, &c.Changed, &c.From, &c.To} }),
		"link_changes": into(&r.LinkChanges, func(c *LinkChange) []any {
			return []any{&c.At, &c.Repository, &c.Changed, &c.Application, &c.Team}
		}),
	}
	running, ctx := errgroup.WithContext(ctx)
	running.SetLimit(4) // a warehouse takes about a second for each
	for name, visit := range queries {
		running.Go(func() error { return session.Each(ctx, "report/"+name, p, visit) })
	}
	err = running.Wait()
	return applications, err
}

// into appends each row to a list. fields says where its columns go; NULL leaves a text or a number at zero.
func into[T any](list *[]T, fields func(*T) []any) func(*sql.Rows) error {
	return func(rows *sql.Rows) error {
		var row T
		targets := fields(&row)
		for i, target := range targets {
			switch target := target.(type) {
			case *string:
				targets[i] = nullable[string]{target}
			case *int:
				targets[i] = nullable[int]{target}
			}
		}
		err := rows.Scan(targets...)
		*list = append(*list, row)
		return err
	}
}

type nullable[T any] struct{ target *T }

func (n nullable[T]) Scan(source any) error {
	var value sql.Null[T]
	err := value.Scan(source)
	*n.target = value.V
	return err
}
