package simulator

import (
	"fmt"
	"strconv"
	"strings"
)

// A forge is a source-control product at an address. In its templates, {name}
// is a repository's full name, {org} and {repo} are the first and last parts of
// that, and {project} is the second.
type forge struct {
	namespaces []string
	ids        idKind
	urls       []string // the home page first
}

type idKind int

const (
	nameIDs idKind = iota
	numericIDs
	uuidIDs
)

var (
	gitHub = &forge{[]string{"example", "example", "Example-Labs"}, nameIDs, []string{
		"https://github.com/{name}", "https://github.com/{name}.git", "https://github.com/{name}/",
		"git@github.com:{name}.git", "ssh://git@github.com/{name}.git", "https://github.com/{name}/tree/main/docs",
	}}
	gitLab = &forge{[]string{"example/data", "example/apps/backend", "example-group"}, numericIDs, []string{
		"https://gitlab.com/{name}", "https://gitlab.com/{name}.git", "git@gitlab.com:{name}.git",
		"https://gitlab.com/{name}/-/tree/main/src",
	}}
	forges = []*forge{
		gitHub, gitHub, gitLab,
		{[]string{"engineering"}, numericIDs, []string{ // GitHub Enterprise Server
			"https://github.example.com/{name}", "git@github.example.com:{name}.git", "https://github.example.com/{name}/tree/main/docs",
		}},
		{[]string{"products/web", "products/core/services"}, numericIDs, []string{ // GitLab, self-managed
			"https://git.example.com/{name}", "https://git.example.com:8443/{name}.git",
			"ssh://git@git.example.com:2222/{name}.git", "https://git.example.com/{name}/-/tree/main",
		}},
		{[]string{"example-team"}, nameIDs, []string{ // Bitbucket Cloud
			"https://bitbucket.org/{name}", "https://builder@bitbucket.org/{name}.git", "git@bitbucket.org:{name}.git",
			"https://bitbucket.org/{name}/src/main/",
		}},
		{[]string{"CORE", "OPS"}, numericIDs, []string{ // Bitbucket Server
			"https://bitbucket.example.com/projects/{org}/repos/{repo}/browse", "https://bitbucket.example.com/projects/{org}/repos/{repo}",
			"https://bitbucket.example.com/scm/{name}.git", "ssh://git@bitbucket.example.com:7999/{name}.git",
		}},
		{[]string{"example-org/Retail", "example-org/Finance"}, uuidIDs, []string{ // Azure DevOps Services
			"https://dev.azure.com/{org}/{project}/_git/{repo}", "https://{org}@dev.azure.com/{org}/{project}/_git/{repo}",
			"git@ssh.dev.azure.com:v3/{name}", "https://{org}.visualstudio.com/{project}/_git/{repo}",
			"https://dev.azure.com/{org}/{project}/_git/{repo}?path=/src&version=GBmain",
		}},
		{[]string{"DefaultCollection/Logistics"}, uuidIDs, []string{ // Azure DevOps Server
			"https://devops.example.com/{org}/{project}/_git/{repo}", "ssh://devops.example.com:22/{org}/{project}/_git/{repo}",
		}},
	}
)

func expand(template, fullName string) string {
	parts := strings.Split(fullName, "/")
	for _, field := range [][2]string{{"{name}", fullName}, {"{org}", parts[0]}, {"{project}", parts[1]}, {"{repo}", parts[len(parts)-1]}} {
		template = strings.ReplaceAll(template, field[0], field[1])
	}
	return template
}

// A repository is an entry of the list, with its place there and its host.
type repository struct {
	Repository
	index int
	forge *forge
}

func (r repository) lastPart() string { return r.FullName[strings.LastIndexByte(r.FullName, '/')+1:] }

// list adds a repository to source control's list. owner may be nil.
func (g *cmdbGenerator) list(f *forge, fullName string, owner *application) repository {
	r := repository{Repository{FullName: fullName, URL: expand(f.urls[0], fullName)}, len(g.Repositories), f}
	switch f.ids {
	case nameIDs:
		r.ID = fullName
	case numericIDs:
		r.ID = strconv.Itoa(5_000_000 + r.index)
	case uuidIDs:
		id := randomID(g.rand)
		r.ID = strings.Join([]string{id[:8], id[8:12], id[12:16], id[16:20], id[20:]}, "-")
	}
	if owner != nil {
		r.Owner = owner.id
	}
	g.Repositories = append(g.Repositories, r.Repository)
	return r
}

// listOnce lists a repository of no application, unless it is there already.
func (g *cmdbGenerator) listOnce(fullName string) {
	if !g.listed[fullName] {
		g.listed[fullName] = true
		g.list(gitHub, fullName, nil)
	}
}

// listAnywhere lists a repository on a host that the seed picks.
func (g *cmdbGenerator) listAnywhere(lastPart string, owner *application) repository {
	f := pick(g.rand, forges)
	r := g.list(f, pick(g.rand, f.namespaces)+"/"+lastPart, owner)
	g.Repositories[r.index].Archived = g.oneIn(12)
	return r
}

// repositoryOf lists a new repository that the application owns.
func (g *cmdbGenerator) repositoryOf(app *application) repository {
	return g.listAnywhere(app.nextPart(), app)
}

var partNames = []string{"core", "worker", "ui", "jobs", "infra", "client.js", "db_schema", "docs"}

// nextPart is a last part that no repository has yet.
func (app *application) nextPart() string {
	name, round := partNames[app.parts%len(partNames)], app.parts/len(partNames)
	app.parts++
	if round > 0 {
		name = fmt.Sprint(name, round+1)
	}
	return app.slug + "-" + name
}

func (g *cmdbGenerator) anyURL(r repository) string {
	return expand(pick(g.rand, r.forge.urls), r.FullName)
}

// inFull is a spelling that leaves no doubt: the full name or a URL.
func (g *cmdbGenerator) inFull(r repository) string {
	if g.oneIn(3) {
		return g.untidy(r.FullName)
	}
	return g.untidy(g.anyURL(r))
}

// spell names a repository in full or by its last part, and says how sure a link by that name is.
func (g *cmdbGenerator) spell(r repository) (name, confidence string) {
	if g.oneIn(3) {
		return g.untidy(r.lastPart()), inferred
	}
	return g.inFull(r), stated
}

// untidy sometimes changes a name's case, or leaves blanks around it.
func (g *cmdbGenerator) untidy(name string) string {
	switch g.rand.IntN(12) {
	case 0:
		return strings.ToUpper(name)
	case 1:
		return strings.ToLower(name)
	case 2:
		return " " + name + g.oneOf("", " ", "\t", "\n", "\u00a0")
	}
	return name
}

func (g *cmdbGenerator) placeholder() string { return g.oneOf("N/A", "n/a", "TBD", "none", "-") }

// appendToField adds an entry to an application's u_repository_id.
func (g *cmdbGenerator) appendToField(app *application, entry string) {
	if earlier := app.values[byField]; earlier != "" {
		entry = earlier + g.oneOf(",", ", ", "; ", "\n", "\r\n", " ") + entry
	}
	app.values[byField] = entry
}
