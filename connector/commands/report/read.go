package report

import (
	"context"
	"database/sql"
	"time"

	"golang.org/x/sync/errgroup"

	"nowlake/connector/config"
	"nowlake/connector/lake"
)

// parameters is all that the queries are given.
type parameters struct{ Silver, Since string }

// Read needs a lake that has the CMDB model. It takes no lock and writes nothing.
func Read(ctx context.Context, l *lake.Lake, period Period) (*Report, error) {
	var newest sql.NullTime
	if err := l.Row(ctx, "report/newest_day", parameters{Silver: l.Silver}, &newest); err != nil {
		return nil, err
	}
	if !newest.Valid {
		newest.Time = time.Now() // an empty CMDB has no dates
	}
	r := &Report{Source: l.Source, Newest: newest.Time.UTC().Truncate(24 * time.Hour)}
	var err error
	if r.Since, err = period.start(r.Newest); err != nil {
		return nil, config.Invalid(err)
	}
	applications, err := r.readRows(ctx, l.Session, parameters{Silver: l.Silver, Since: r.Since.Format(time.DateOnly)})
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

// readRows fills the report's lists, and returns the applications.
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
		"applications": into(&applications, func(a *Application) []any {
			return []any{&a.ID, &a.Name, &a.Number, &a.Team, &a.Contact, &a.Retired}
		}),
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
