package simulator

import (
	"fmt"
	"maps"
	"strconv"
	"strings"
)

// The types of relationship.
const (
	dependsOn  = "Depends on::Used by"
	runsOn     = "Runs on::Runs"
	consumes   = "Consumes::Consumed by"
	contains   = "Contains::Contained by"
	uses       = "Uses::Used by"
	connectsTo = "Connects to::Connected by"
	// ServiceNow's documentation also spells it so.
	containsCapitalised = "Contains::Contained By"
)

func (g *cmdbGenerator) addRelationshipTypes() {
	for _, name := range []string{dependsOn, runsOn, consumes, contains, uses, connectsTo, containsCapitalised} {
		parent, child, _ := strings.Cut(name, "::")
		g.types[name] = g.make("cmdb_rel_type", Row{"name": name, "parent_descriptor": parent, "child_descriptor": child})
	}
}

// relate adds a relationship and returns its child.
func (g *cmdbGenerator) relate(parent, relation, child string) string {
	g.counts.relationships++
	g.make("cmdb_rel_ci", Row{"parent": parent, "child": child, "type": g.types[relation], "connection_strength": "always"})
	return child
}

// ci makes a configuration item, with the defaults of a stock instance.
func (g *cmdbGenerator) ci(class string, values Row) string {
	all := Row{
		"operational_status": "1", "install_status": "1", "sys_domain": "global", "sys_domain_path": "/",
		"cost_cc": "USD", "fault_count": "0", "sys_created_by": g.AdminUsername, "sys_updated_by": g.AdminUsername,
	}
	maps.Copy(all, values)
	return g.make(class, all)
}

// deleted is the sys_id of a record that is gone.
func (g *cmdbGenerator) deleted() string { return randomID(g.rand) }

func (g *cmdbGenerator) service(class, name string) string {
	return g.ci(class, Row{"name": name, "used_for": "Production", serviceCriticality: "2 - somewhat critical"})
}

// mainService is a service that is the application's alone.
func (g *cmdbGenerator) mainService(app *application) string {
	if app.service == "" {
		class := g.oneOf(appService, appService, mappedService, plainService)
		app.service = g.relate(app.id, g.oneOf(consumes, consumes, uses, contains), g.service(class, app.name+" (production)"))
	}
	return app.service
}

// sdlcClass is the class for something that is built from source, as far as the instance has one.
func (g *cmdbGenerator) sdlcClass() string {
	if g.options.NoSDLC {
		return software
	}
	return sdlcComponent
}

// component is an item that a person entered or imported.
func (g *cmdbGenerator) component(name string) string {
	if g.oneIn(3) {
		return g.ci(g.sdlcClass(), Row{"name": name})
	}
	return g.ci(software, Row{
		"name": name, "discovery_source": g.oneOf("", "", "Manual Entry", "Manual via IRE", "ImportSet"),
		"version": fmt.Sprintf("%d.%d", 1+g.rand.IntN(4), g.rand.IntN(20)),
	})
}

// discovered is software that a scan found. Its class shows that, or its source, or both.
func (g *cmdbGenerator) discovered(class, name string) string {
	source := g.oneOf("ServiceNow", "ServiceWatch", "SG-AWS")
	if class != software && g.oneIn(3) {
		source = ""
	}
	return g.ci(class, Row{"name": name, "discovery_source": source})
}

func (g *cmdbGenerator) server() string {
	g.counts.servers++
	return g.ci(serverClass, Row{
		"name": fmt.Sprintf("host%02d.example.com", g.counts.servers), "discovery_source": "ServiceNow",
		"os": "Linux", "cpu_count": strconv.Itoa(2 << g.rand.IntN(4)),
	})
}

// devOpsApp makes a DevOps application. Either reference may be empty.
func (g *cmdbGenerator) devOpsApp(app *application, businessApp, component string) string {
	return g.make("sn_devops_app", Row{
		"name": app.name, "business_app": businessApp, "sdlc_component": component, "owner": app.values["it_application_owner"],
	})
}

// devOpsRepository puts a repository under a DevOps application, with its name or URL in any of the usual states.
func (g *cmdbGenerator) devOpsRepository(r repository, devOpsApp string) {
	name, url := g.untidy(r.FullName), g.untidy(g.anyURL(r))
	switch g.rand.IntN(8) {
	case 0, 1:
		name = r.lastPart()
	case 2:
		url = g.oneOf("", "", g.placeholder())
	}
	g.make(byDevOps, Row{"name": name, "repository_url": url, "app": devOpsApp})
}

// A nearness is how closely an application holds a component. Less is nearer.
type nearness int

const (
	contained nearness = iota
	used
	belowService
	dependedOn
	twoStepsDown
	threeStepsDown
	fourStepsDown
	outOfRange // five steps down, which is further than a walk goes
)

func (g *cmdbGenerator) anyNearness() nearness { return nearness(g.rand.IntN(int(outOfRange))) }

// hold relates an application to a component, by a path that leads nowhere else. It returns the component.
func (g *cmdbGenerator) hold(app *application, n nearness, component string) string {
	switch n {
	case contained:
		return g.relate(app.id, g.oneOf(contains, contains, containsCapitalised, consumes), component)
	case used:
		return g.relate(app.id, uses, component)
	case dependedOn:
		return g.relate(app.id, g.oneOf(dependsOn, dependsOn, connectsTo), component)
	}
	parent := g.mainService(app)
	for step := twoStepsDown; step <= n; step++ {
		parent = g.relate(parent, g.anyRelation(), g.passage(app))
	}
	return g.relate(parent, g.anyRelation(), component)
}

func (g *cmdbGenerator) anyRelation() string {
	return g.oneOf(dependsOn, dependsOn, dependsOn, contains, uses, connectsTo)
}

// passage is an item that names no repository, and that a walk may pass through.
func (g *cmdbGenerator) passage(app *application) string {
	switch g.rand.IntN(4) {
	case 0:
		return g.server()
	case 1:
		return g.service(appService, app.name+" (back end)")
	case 2:
		return g.component(app.slug + "-cluster")
	}
	return g.discovered(tomcat, "tomcat")
}
