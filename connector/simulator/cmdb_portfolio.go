package simulator

// portfolio is the first eight applications, which the demo prints. Their
// repositories, links and contacts are the same whatever the seed.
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

func (g *cmdbGenerator) addPortfolio() {
	builders := []func(*application){
		g.paymentsGateway, g.customerPortal, g.billingEngine, g.inventoryService,
		g.dataWarehouse, g.mobileApp, g.legacyCRM, g.hrOnboarding,
	}
	for _, build := range builders[:min(g.options.Applications, len(builders))] {
		build(g.newApplication())
	}
}

// paymentsGateway is in DevOps twice: directly, and through its SDLC component.
func (g *cmdbGenerator) paymentsGateway(app *application) {
	g.staffAsUsual(app, reachable)
	g.relate(g.production(app, consumes), runsOn, g.server())
	g.inDevOpsOrField(app, g.list(gitHub, "example/payments-gateway", app))
	ledger := g.list(gitHub, "example/payments-ledger", app)
	if !g.options.NoDevOps && !g.options.NoSDLC {
		component := g.relate(app.id, contains, g.named(sdlcComponent, "Payments Ledger"))
		devOpsApp := g.make("sn_devops_app", Row{"name": "Payments Ledger", "sdlc_component": component})
		g.make(byDevOps, Row{"name": ledger.FullName, "repository_url": ledger.URL, "app": devOpsApp})
		g.link(app, ledger, byDevOps, stated)
	}
}

// customerPortal has an SDLC component named in full, and a bare name below its
// service. It does not own the nginx and the payment service that it depends on.
func (g *cmdbGenerator) customerPortal(app *application) {
	g.staffAsUsual(app, reachable)
	web, api := g.list(gitHub, "example/customer-portal-web", app), g.list(gitHub, "example/customer-portal-api", app)
	g.relate(app.id, contains, g.named(g.sdlcClass(), web.FullName))
	g.link(app, web, byRelationship, stated)
	g.relate(g.production(app, consumes), dependsOn, g.named(software, api.lastPart()))
	g.link(app, api, byRelationship, inferred)
	g.listOnce("platform/nginx")
	g.relate(app.service, dependsOn, g.ci(nginx, Row{"name": "nginx", "discovery_source": "ServiceNow"}))
	g.relate(app.service, dependsOn, g.apps[0].service)
}

// billingEngine has a clone URL below its service, and a second component a
// step further down. Its team is in the other field.
func (g *cmdbGenerator) billingEngine(app *application) {
	g.staffAsUsual(app, reachable)
	app.values["managed_by_group"], app.values["support_group"] = app.values["support_group"], ""
	engine, rating := g.list(gitHub, "example/billing-engine", app), g.list(gitHub, "example/billing-rating", app)
	first := g.relate(g.production(app, consumes), dependsOn, g.named(software, "git@github.com:example/billing-engine.git"))
	g.relate(first, dependsOn, g.named(software, rating.FullName))
	g.link(app, engine, byRelationship, stated)
	g.link(app, rating, byRelationship, stated)
	if g.options.Customised {
		g.link(app, g.list(gitHub, "example/billing-engine-"+app.code, app), byCode, inferred)
	}
}

// inventoryService depends on its component directly. Its owner has left.
func (g *cmdbGenerator) inventoryService(app *application) {
	g.staffAsUsual(app, inactive)
	repo := g.list(gitHub, "example/inventory-service", app)
	g.relate(g.relate(app.id, dependsOn, g.named(software, repo.FullName)), runsOn, g.server())
	g.link(app, repo, byRelationship, stated)
}

// dataWarehouse is in a GitLab subgroup, under a numeric id. It has only an IT owner.
func (g *cmdbGenerator) dataWarehouse(app *application) {
	g.staffAsUsual(app, reachable)
	app.values["owned_by"] = ""
	repo := g.list(gitLab, "example/data/data-warehouse", app)
	repo.ID = "4200004" // the same whatever is listed before it
	g.Repositories[repo.index] = repo.Repository
	g.relate(g.production(app, uses), dependsOn, g.named(software, repo.URL+"/-/tree/main"))
	source := byRelationship
	if g.options.Customised {
		source, app.values[byField] = byField, repo.ID
		g.setCode(app, "APP-"+app.code[1:])
	}
	g.link(app, repo, source, stated)
}

// mobileApp has no team or owner, and a component whose name fits two repositories.
func (g *cmdbGenerator) mobileApp(app *application) {
	repo := g.list(gitHub, "example/mobile-app", app)
	g.relate(app.id, contains, g.named(software, repo.FullName))
	g.link(app, repo, byRelationship, stated)
	g.list(gitHub, "example/mobile-app-sdk", app)
	g.list(gitHub, "example-labs/mobile-app-sdk", nil)
	g.relate(app.id, contains, g.named(software, "mobile-app-sdk"))
}

// legacyCRM is retired, yet only one of its two repositories is archived.
func (g *cmdbGenerator) legacyCRM(app *application) {
	g.staffAsUsual(app, reachable)
	g.setLifeCycle(app, retiredOnTheForm)
	g.inDevOpsOrField(app, g.list(gitHub, "example/legacy-crm", app))
	reports := g.list(gitHub, "example/legacy-crm-reports", app)
	g.Repositories[reports.index].Archived = true
}

// hrOnboarding has a component that names no repository, and a repository that nothing names.
func (g *cmdbGenerator) hrOnboarding(app *application) {
	g.staffAsUsual(app, reachable)
	g.relate(app.id, contains, g.named(software, "hr-onboarding-forms"))
	g.list(gitHub, "example/hr-onboarding-scripts", app)
}

func (g *cmdbGenerator) staffAsUsual(app *application, p presence) {
	team, owner := g.usualTeam(app), g.owner(p)
	g.join(owner, team.id)
	app.assign(staff{support: team, ownedBy: owner, itOwner: owner})
	g.Contacts[app.id] = team.email
}

func (g *cmdbGenerator) named(class, name string) string { return g.ci(class, Row{"name": name}) }

// production gives the application its main service.
func (g *cmdbGenerator) production(app *application, relation string) string {
	app.service = g.relate(app.id, relation, g.service(appService, app.name+" (production)"))
	return app.service
}

// inDevOpsOrField states a repository in each of the two places that the instance has.
func (g *cmdbGenerator) inDevOpsOrField(app *application, repo repository) {
	if !g.options.NoDevOps {
		g.make(byDevOps, Row{"name": repo.FullName, "repository_url": repo.URL, "app": g.devOpsApp(app, app.id, "")})
	}
	switch {
	case g.options.Customised:
		app.values[byField] = repo.FullName
		g.link(app, repo, byField, stated)
	case !g.options.NoDevOps:
		g.link(app, repo, byDevOps, stated)
	}
}
