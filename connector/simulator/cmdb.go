package simulator

import (
	"encoding/csv"
	"strconv"
	"strings"
)

// CMDBOptions say what GenerateCMDB makes. The zero value is a stock instance
// with the DevOps and SDLC plugins, and no application.
type CMDBOptions struct {
	Seed uint64
	// Applications is the number of business applications, at most 80,000. The
	// first eight are a fixed portfolio, and the seed draws the rest. Forty have
	// every route and every trap between them.
	Applications int
	// Repositories and Relationships are totals to fill up to, for benchmarks.
	// By default there are about three and six for each application.
	Repositories, Relationships int
	// Customised adds the columns u_app_id and u_repository_id to the
	// applications, and links by them too.
	Customised bool
	// NoDevOps and NoSDLC leave out a plugin: the sn_devops tables, and
	// cmdb_ci_sdlc_component.
	NoDevOps, NoSDLC bool
	// HideInactiveUsers is the stock rule "user query": inactive users are
	// neither counted nor served to the integration account.
	HideInactiveUsers bool
}

// CMDB is what GenerateCMDB made, and the truth about it. The generator decides
// each answer first and then writes records to match; it never reads them back.
type CMDB struct {
	// Applications and Groups hold sys_ids by name.
	Applications, Groups map[string]string
	// Repositories is the list that source control would give. The instance
	// mentions only some of them.
	Repositories []Repository
	// Links has every pair that the CMDB holds a path for, given that whole list.
	Links []Link
	// Contacts has, for each application's sys_id, the address that mail should
	// go to, or "" if nobody is there.
	Contacts map[string]string
	// Retired has the sys_ids of the retired applications.
	Retired map[string]bool
}

// Repository is an entry of source control's list.
type Repository struct {
	ID       string // the full name, a number or a UUID, as its host has it
	FullName string
	URL      string
	Archived bool
	// Owner is the sys_id of the application that truly owns it, or "". The CMDB
	// may hold no path to it.
	Owner string
	// Contested means that a second application has as good a claim, and a link too.
	Contested bool
}

// Link ties an application's sys_id to a repository's ID, by its best ground.
type Link struct {
	Application, Repository string
	Source                  string // u_repository_id, sn_devops_repository, cmdb_rel_ci or name_match
	Confidence              string // stated or inferred
}

const (
	byField        = "u_repository_id"
	byDevOps       = "sn_devops_repository"
	byRelationship = "cmdb_rel_ci"
	byCode         = "name_match"

	stated   = "stated"
	inferred = "inferred"
)

// RepositoryCSV is Repositories as a file that a user would give to nowlake.
func (c CMDB) RepositoryCSV() string {
	records := [][]string{{"id", "full_name", "url", "archived"}}
	for _, r := range c.Repositories {
		records = append(records, []string{r.ID, r.FullName, r.URL, strconv.FormatBool(r.Archived)})
	}
	var text strings.Builder
	_ = csv.NewWriter(&text).WriteAll(records) // a Builder never fails
	return text.String()
}

type cmdbGenerator struct {
	*generator
	CMDB
	options  CMDBOptions
	apps     []*application
	statuses map[string]string // the applications' raw install_status, by label
	types    map[string]string // sys_ids of relationship types, by name
	listed   map[string]bool   // full names of the repositories that several traps share
	counts   struct{ owners, managers, codes, servers, relationships int }
}

// GenerateCMDB creates the CMDB and incident tables, and fills them and the
// user and group tables with synthetic records, all over a day old.
func (s *Instance) GenerateCMDB(o CMDBOptions) CMDB {
	defer s.change()()
	g := &cmdbGenerator{
		generator: s.newGenerator(o.Seed, "cmdb"), options: o,
		statuses: map[string]string{}, types: map[string]string{}, listed: map[string]bool{},
		CMDB: CMDB{
			Applications: map[string]string{}, Groups: map[string]string{},
			Contacts: map[string]string{}, Retired: map[string]bool{},
		},
	}
	for _, def := range cmdbTables(o, g.drawStatuses()) {
		s.describeTable(s.define(def), installed)
	}
	if o.HideInactiveUsers {
		inactive := func(user Row) bool { return user["active"] != "true" }
		s.rules = append(s.rules, &rule{effect: filterRows, table: s.table("sys_user"), which: inactive})
	}
	g.addRelationshipTypes()
	g.addLifeCycles()
	if o.Applications > 0 {
		g.populate()
	}
	g.flush()
	for i := range min(o.Applications*3/2, 500) {
		g.incident(i)
	}
	return g.CMDB
}

func (g *cmdbGenerator) populate() {
	g.addPortfolio()
	drawn := g.drawApplications()
	g.addStandards(drawn)
	g.dealCases(drawn)
	if len(drawn) == 0 {
		drawn = g.apps
	}
	g.fillRepositories(drawn)
	g.fillRelationships()
	// These come last, because some cases write to an application's own record.
	for _, app := range g.apps {
		g.ci(businessApp, app.values)
	}
}

// link notes a truth. Each case works on repositories of its own, so it knows the whole answer for them.
func (g *cmdbGenerator) link(app *application, repo repository, source, confidence string) {
	g.Links = append(g.Links, Link{app.id, repo.ID, source, confidence})
}

func slug(name string) string { return strings.ReplaceAll(strings.ToLower(name), " ", "-") }
