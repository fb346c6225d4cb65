// Package owners answers "who owns this repository?" from the CMDB tables. It never asks the instance.
package owners

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"nowlake/connector/cmdb/repolist"
	"nowlake/connector/lake"
)

// namesAtOnce keeps a statement far below a warehouse's limit on its text.
const namesAtOnce = 20_000

// Answer is a repository and one application of it. If there is none, Evidence says why.
type Answer struct {
	Repository, RepositoryID         string
	Application, ApplicationID       string
	Team, Contact, Criticality       string
	LinkSource, Confidence, Evidence string
	// Owned says that the application has an active team, or somebody to write to.
	Owned bool
}

// Finder looks repositories up in a lake that has the CMDB tables.
type Finder struct{ Lake *lake.Lake }

// query is what the statements in sql/owners are filled in with. No organization is assumed for a bare name.
type query struct{ Schema, Names, Organization string }

// All visits every link, and every live repository that has none, by name.
func (f Finder) All(ctx context.Context, visit func(Answer) error) error {
	return f.each(ctx, "owners/all", "", func(_ string, answer Answer) error { return visit(answer) })
}

// Find gives the answers for each name, id or URL. Each has at least one.
func (f Finder) Find(ctx context.Context, names []string) (map[string][]Answer, error) {
	lines := make([]string, len(names))
	for i, name := range names {
		lines[i] = line(name)
	}
	slices.Sort(lines)
	byLine := map[string][]Answer{}
	for some := range slices.Chunk(slices.Compact(lines), namesAtOnce) {
		err := f.each(ctx, "owners/named", strings.Join(some, "\n"), func(asked string, answer Answer) error {
			byLine[asked] = append(byLine[asked], answer)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	answers := make(map[string][]Answer, len(names))
	for _, name := range names {
		if answers[name] = byLine[line(name)]; answers[name] == nil {
			answers[name] = []Answer{{Repository: line(name), Evidence: "no repository is named"}}
		}
	}
	return answers, nil
}

// line is a name as it is sent. A token in a URL must not reach a warehouse's log of statements.
func line(name string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(repolist.WithoutCredentials(name), "?"), "\n", ",")
}

func (f Finder) each(ctx context.Context, statement, names string, visit func(asked string, answer Answer) error) error {
	return f.Lake.Each(ctx, statement, query{Schema: f.Lake.Silver, Names: names}, func(rows *sql.Rows) error {
		var asked string
		var namesakes int
		var byBareName bool
		var a Answer
		err := rows.Scan(&asked, &a.Repository, text{&a.RepositoryID}, &namesakes, &byBareName, text{&a.ApplicationID}, text{&a.Application}, text{&a.Team},
			text{&a.Contact}, text{&a.Criticality}, text{&a.LinkSource}, text{&a.Confidence}, text{&a.Evidence}, &a.Owned)
		switch {
		case err != nil:
			return err
		case a.ApplicationID != "" && byBareName:
			a.Confidence = "inferred" // the name may be that of a repository which no list has
		case a.ApplicationID != "":
		case a.RepositoryID != "":
			a.Evidence = "no application is linked to it"
		case namesakes > 1:
			a.Evidence = fmt.Sprintf("%d repositories have this name; give its full name", namesakes)
		default:
			a.Evidence = "no such repository is listed or linked"
		}
		return visit(asked, a)
	})
}

// text scans NULL as the empty string.
type text struct{ into *string }

func (t text) Scan(value any) error {
	var scanned sql.NullString
	err := scanned.Scan(value)
	*t.into = scanned.String
	return err
}
