package simulator

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// CMDBOptions say what GenerateCMDB makes.
type CMDBOptions struct {
	Seed uint64
	// Applications is the number of business applications. Every eight show each
	// kind of link and of dirt; zero gives the tables alone.
	Applications int
	// Repositories and Relationships are totals to fill up to, for benchmarks.
	// By default there are about two and three for each application.
	Repositories, Relationships int
}

// CMDB is what GenerateCMDB made.
type CMDB struct {
	// Applications and Groups hold sys_ids by name.
	Applications, Groups map[string]string
	// Repositories is what a source-control connector would know. They are not
	// in the instance.
	Repositories []Repository
}

// Repository is a row of silver.repositories.
type Repository struct {
	ID       string // the full name, as on GitHub, or a number, as on GitLab
	FullName string
}

// GenerateCMDB creates the CMDB and incident tables, and fills them and the
// user and group tables with synthetic records, all over a day old.
func (s *Instance) GenerateCMDB(o CMDBOptions) CMDB {
	defer s.change()()
	for _, def := range cmdbTables {
		s.describeTable(s.define(def), installed)
	}
	g := &cmdbGenerator{
		generator: s.newGenerator(o.Seed, "cmdb"),
		CMDB:      CMDB{Applications: map[string]string{}, Groups: map[string]string{}},
		types:     map[string]string{},
	}
	for _, name := range []string{dependsOn, runsOn, consumes, "Contains::Contained by", "Uses::Used by"} {
		parent, child, _ := strings.Cut(name, "::")
		g.types[name] = g.make("cmdb_rel_type", Row{"name": name, "parent_descriptor": parent, "child_descriptor": child})
	}
	for i := range o.Applications {
		g.application(i)
	}
	if o.Applications > 0 {
		g.fill(o)
	}
	g.flush()
	for i := range min(o.Applications*3/2, 500) {
		g.incident(i)
	}
	return g.CMDB
}

const (
	dependsOn = "Depends on::Used by"
	runsOn    = "Runs on::Runs"
	consumes  = "Consumes::Consumed by"
)

// portfolio repeats, numbered, for as many applications as are wanted. An
// application's place in it decides its links and its dirt.
var portfolio = []struct{ name, team, criticality, description string }{
	{"Payments Gateway", "Payments", "high", "Takes card and bank payments"},
	{"Customer Portal", "Digital Channels", "high", "Self-service web site for customers"},
	{"Billing Engine", "Payments", "high", "Rates usage and issues invoices"},
	{"Inventory Service", "Supply Chain", "medium", "Tracks stock across warehouses"},
	{"Data Warehouse", "Data Platform", "medium", "Reporting and analytics"},
	{"Mobile App", "Digital Channels", "medium", "Storefront for phones"},
	{"Legacy CRM", "Corporate Systems", "low", "Replaced by the customer portal"},
	{"HR Onboarding", "Corporate Systems", "low", "Sets up new employees"},
}

type cmdbGenerator struct {
	*generator
	CMDB
	types         map[string]string // sys_ids by name
	apps          []application
	servers       []string
	people        int
	relationships int
}

type application struct{ id, name, slug, owner, group string }

func (g *cmdbGenerator) application(i int) {
	kind, round := i%len(portfolio), i/len(portfolio)
	entry := portfolio[kind]
	if round > 0 {
		entry.name, entry.team = fmt.Sprint(entry.name, " ", round+1), fmt.Sprint(entry.team, " ", round+1)
	}
	app := application{name: entry.name, slug: slug(entry.name), group: g.team(entry.team)}
	// The step is coprime to 90,000, so that many applications get distinct codes.
	code := strconv.Itoa(10000 + (10417+i*7919)%90000)
	values := Row{
		"name": app.name, "short_description": entry.description, "business_criticality": entry.criticality,
		"operational_status": "1", "u_app_id": code, "support_group": app.group,
	}
	if kind != 5 {
		app.owner = g.member(app.group, kind != 3)
		values["owned_by"], values["it_application_owner"] = app.owner, app.owner
	}

	var components []string
	switch kind {
	case 0: // Two grounds for one link, and a second repository that bears the code.
		values["u_repository_id"] = g.repository("example/" + app.slug)
		components = []string{values["u_repository_id"]}
		g.repository("example/" + code + "-ledger")
	case 1: // Components named in full and by their last part.
		components = []string{g.repository("example/" + app.slug + "-web"), app.slug + "-api"}
		g.repository("example/" + app.slug + "-api")
	case 2: // Linked by its code alone, and its team is in the other field.
		values["support_group"], values["managed_by_group"] = "", app.group
		g.repository("example/" + app.slug + "-" + code)
	case 3: // Its owner has left.
		components = []string{g.repository("example/" + app.slug)}
	case 4: // A numeric repository id, and a code that is not five digits.
		values["u_app_id"], values["u_repository_id"] = "APP-"+code[1:], strconv.Itoa(4_200_000+i)
		g.Repositories = append(g.Repositories, Repository{values["u_repository_id"], "example/data/" + app.slug})
	case 5: // No owner or team, and a component whose name fits two repositories.
		values["support_group"] = ""
		components = []string{g.repository("example/" + app.slug), app.slug + "-sdk"}
		g.repository("example/" + app.slug + "-sdk")
		g.repository("example-labs/" + app.slug + "-sdk")
	case 6: // Retired, yet its repository lives.
		values["operational_status"], values["u_repository_id"] = "6", g.repository("example/"+app.slug)
	case 7: // A component that names no repository, and a repository that nothing names.
		components = []string{app.slug + "-forms"}
		g.repository("example/" + app.slug + "-scripts")
	}

	app.id = g.make("cmdb_ci_business_app", values)
	g.apps, g.Applications[app.name] = append(g.apps, app), app.id
	for _, name := range components {
		g.component(app, name)
	}
	if kind%2 == 0 {
		g.servers = append(g.servers, g.make("cmdb_ci_server", Row{
			"name": fmt.Sprintf("host%02d.example.com", len(g.servers)+1), "operational_status": "1",
			"os": "Linux", "cpu_count": strconv.Itoa(2 << g.rand.IntN(4)), "support_group": app.group,
		}))
	}
	g.relate(app.id, runsOn, pick(g.rand, g.servers))
	if kind == 0 {
		g.relate(app.id, consumes, g.make("cmdb_ci_service", Row{
			"name": app.name + " (production)", "operational_status": "1", serviceCriticality: "1 - most critical",
		}))
	}
}

// fill adds linked repositories, then relationships that link none.
func (g *cmdbGenerator) fill(o CMDBOptions) {
	for i := 0; len(g.Repositories) < o.Repositories; i++ {
		app := g.apps[i%len(g.apps)]
		g.component(app, g.repository(fmt.Sprintf("example/%s-module%d", app.slug, i/len(g.apps)+1)))
	}
	for g.relationships < o.Relationships {
		g.relate(pick(g.rand, g.apps).id, runsOn, pick(g.rand, g.servers))
	}
}

// team returns the group of that name, which it makes, with a manager, if need be.
func (g *cmdbGenerator) team(name string) string {
	if g.Groups[name] == "" {
		manager := g.user("manager", len(g.Groups)+1, true)
		g.Groups[name] = g.make("sys_user_group", Row{
			"name": name, "description": "The " + name + " team", "email": slug(name) + "@example.com",
			"manager": manager, "active": "true",
		})
		g.make("sys_user_grmember", Row{"user": manager, "group": g.Groups[name]})
	}
	return g.Groups[name]
}

func (g *cmdbGenerator) member(group string, active bool) string {
	g.people++
	id := g.user("owner", g.people, active)
	g.make("sys_user_grmember", Row{"user": id, "group": group})
	return id
}

func (g *cmdbGenerator) repository(fullName string) string {
	g.Repositories = append(g.Repositories, Repository{fullName, fullName})
	return fullName
}

func (g *cmdbGenerator) component(app application, name string) {
	g.relate(app.id, dependsOn, g.make("cmdb_ci_appl", Row{
		"name": name, "short_description": "Part of " + app.name, "operational_status": "1",
		"support_group": app.group, "version": fmt.Sprintf("%d.%d", 1+g.rand.IntN(4), g.rand.IntN(20)),
	}))
}

func (g *cmdbGenerator) relate(parent, relation, child string) {
	g.relationships++
	g.make("cmdb_rel_ci", Row{"parent": parent, "child": child, "type": g.types[relation], "connection_strength": "always"})
}

// incident opens an incident and then works on it, which leaves a row in each
// of the audit, journal and history tables.
func (g *cmdbGenerator) incident(i int) {
	app := pick(g.rand, g.apps)
	opened, worked := g.stamps()
	symptom := pick(g.rand, []string{"is slow", "returns errors", "rejects sign-ins", "missed its nightly job"})
	r := g.insert(g.table("incident"), Row{
		"sys_id": randomID(g.rand), "number": fmt.Sprintf("INC%07d", 10001+i), "opened_at": opened,
		"short_description": app.name + " " + symptom, "description": "Raised by monitoring.\n" + app.name + " " + symptom + ".",
		"active": "true", "state": "1", "priority": strconv.Itoa(1 + i%4), "category": "software",
		"cmdb_ci": app.id, "assignment_group": app.group, "caller_id": g.apps[0].owner, "watch_list": app.owner,
	}, opened)
	state := g.table("incident").column("state").Choices[1+i%4]
	g.update(r, Row{
		"state": state.Value, "active": strconv.FormatBool(state.Value != "7"), "assigned_to": app.owner,
		"work_notes":        "Restarted the service and checked its logs.",
		"business_duration": time.Unix(int64(g.rand.IntN(3*86400)), 0).UTC().Format(time.DateTime),
	}, worked)
	g.insert(g.table("sys_history_line"), Row{
		"set": g.derivedID("history", r.id), "field": "state", "label": "State", "old": "New", "new": state.Label,
		"update": "1", "update_time": worked, "user_name": g.AdminUsername,
	}, worked)
	g.insert(g.table("sys_audit_relation"), Row{"tablename": "cmdb_ci_business_app", "documentkey": app.id}, opened)
}

func slug(name string) string { return strings.ReplaceAll(strings.ToLower(name), " ", "-") }
