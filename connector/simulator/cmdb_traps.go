package simulator

// traps are the cases that tempt a wrong link, or hold no path for a true one.
func (g *cmdbGenerator) traps() []linkCase {
	cases := []linkCase{
		unrecorded, tooFarDown, commonSoftware, discoveredByBareName, ambiguousName, placeholders,
		deletedItems, dependsOnAService, notAComponent, upwards,
	}
	if !g.options.NoDevOps {
		cases = append(cases, devOpsWithoutApplication)
	}
	if !g.options.NoDevOps && !g.options.NoSDLC {
		cases = append(cases, devOpsComponentNotContained)
	}
	if g.options.Customised {
		cases = append(cases, codeThatIsNoCode)
	}
	return cases
}

// pairTraps are the cases in which two applications come near one repository.
func (g *cmdbGenerator) pairTraps() []pairCase {
	cases := []pairCase{
		nearerWins, nearerWins, equallyNear, bothStateIt, inferredYields, dependsOnTheOther,
		componentsDependOnEachOther, sharedServer, sharedPlatform, claimedEqually, consumedAndUsed,
	}
	if g.options.Customised {
		cases = append(cases, codeYields)
	}
	return cases
}

func unrecorded(g *cmdbGenerator, app *application) { g.repositoryOf(app) }

// unlinkedComponent is named in full after a new repository, which only its place can keep unlinked.
// app lends the name, and owner may be nil.
func (g *cmdbGenerator) unlinkedComponent(app, owner *application) string {
	return g.component(g.inFull(g.listAnywhere(app.nextPart(), owner)))
}

func tooFarDown(g *cmdbGenerator, app *application) {
	g.hold(app, outOfRange, g.unlinkedComponent(app, app))
}

func commonSoftware(g *cmdbGenerator, app *application) {
	g.listOnce("platform/nginx")
	g.listOnce("platform/tomcat")
	g.hold(app, dependedOn, g.discovered(nginx, "nginx"))
	g.hold(app, belowService, g.discovered(software, "tomcat"))
}

// No other application runs this software, so only its being discovered keeps it unlinked.
func discoveredByBareName(g *cmdbGenerator, app *application) {
	for _, class := range []string{software, g.oneOf(nginx, tomcat, postgres)} {
		g.hold(app, g.anyNearness(), g.discovered(class, g.listAnywhere(app.nextPart(), nil).lastPart()))
	}
}

func ambiguousName(g *cmdbGenerator, app *application) {
	name := g.repositoryOf(app).lastPart()
	g.list(gitHub, "forks/"+name, nil)
	g.hold(app, g.anyNearness(), g.component(name))
}

func placeholders(g *cmdbGenerator, app *application) {
	g.listOnce("sandbox/tbd")
	g.listOnce("sandbox/none")
	g.hold(app, contained, g.component(g.placeholder()))
	g.hold(app, contained, g.component(g.oneOf("", " ")))
	if g.options.Customised {
		g.appendToField(app, g.placeholder())
	}
}

// A deleted application still claims the service, and is no rival.
func deletedItems(g *cmdbGenerator, app *application) {
	g.relate(app.id, contains, g.deleted())
	g.relate(g.mainService(app), dependsOn, g.deleted())
	g.relate(app.id, dependsOn, "")
	g.relate(g.deleted(), contains, g.unlinkedComponent(app, nil))
	g.relate(g.deleted(), consumes, app.service)
	g.heldComponent(app, belowService)
}

// Nobody else claims the service, but depending on it is not owning it.
func dependsOnAService(g *cmdbGenerator, app *application) {
	service := g.relate(app.id, dependsOn, g.service(appService, "Search for "+app.name))
	g.relate(service, dependsOn, g.unlinkedComponent(app, nil))
}

func notAComponent(g *cmdbGenerator, app *application) {
	g.hold(app, belowService, g.named(g.oneOf(serverClass, networkGear), g.listAnywhere(app.nextPart(), nil).lastPart()))
}

// A component that calls the application is its parent, and a walk only goes down.
func upwards(g *cmdbGenerator, app *application) {
	caller := g.unlinkedComponent(app, nil)
	g.relate(caller, dependsOn, app.id)
	g.relate(caller, dependsOn, g.mainService(app))
}

func devOpsWithoutApplication(g *cmdbGenerator, app *application) {
	g.devOpsRepository(g.repositoryOf(app), g.devOpsApp(app, "", ""))
	g.devOpsRepository(g.repositoryOf(app), g.oneOf("", g.deleted(), g.devOpsApp(app, g.deleted(), "")))
}

func devOpsComponentNotContained(g *cmdbGenerator, app *application) {
	library := g.relate(app.id, dependsOn, g.named(sdlcComponent, "Library for "+app.name))
	g.devOpsRepository(g.listAnywhere(app.nextPart(), nil), g.devOpsApp(app, "", library))
}

// codeThatIsNoCode puts the application's five digits where they mean something else.
func codeThatIsNoCode(g *cmdbGenerator, app *application) {
	part := app.nextPart()
	g.listAnywhere(g.oneOf("rfc-"+app.code+"-"+part, "iso-"+app.code+"-"+part, "cve-2024-"+app.code+"-"+part), nil)
	part = app.nextPart()
	g.listAnywhere(g.oneOf(part+"-"+app.code+"0", part+"-v"+app.code, "00042-"+part+"-"+app.code), nil)
}

// addStandards lists two repositories whose numbers are, by chance, the codes of two applications.
func (g *cmdbGenerator) addStandards(apps []*application) {
	if len(apps) < 2 {
		return
	}
	order := g.rand.Perm(len(apps))
	g.setCode(apps[order[0]], isoNumber)
	g.setCode(apps[order[1]], cveNumber)
	g.listOnce("security/iso-" + isoNumber + "-policies")
	g.listOnce("security/CVE-2021-" + cveNumber + "-scanner")
}

func nearerWins(g *cmdbGenerator, app, other *application) {
	near := nearness(g.rand.IntN(int(fourStepsDown)))
	far := near + 1 + nearness(g.rand.IntN(int(fourStepsDown-near)))
	g.hold(other, far, g.heldComponent(app, near))
}

func (g *cmdbGenerator) contest(repo repository, app, other *application, confidence string) {
	g.Repositories[repo.index].Contested = true
	g.link(app, repo, byRelationship, confidence)
	g.link(other, repo, byRelationship, confidence)
}

func equallyNear(g *cmdbGenerator, app, other *application) {
	repo, n := g.repositoryOf(app), g.anyNearness()
	name, confidence := g.spell(repo)
	g.hold(other, n, g.hold(app, n, g.component(name)))
	g.contest(repo, app, other, confidence)
}

// Each application has a component of its own for the one repository.
func bothStateIt(g *cmdbGenerator, app, other *application) {
	repo := g.repositoryOf(app)
	g.hold(app, contained, g.component(g.inFull(repo)))
	g.hold(other, contained, g.component(g.inFull(repo)))
	g.contest(repo, app, other, stated)
}

func inferredYields(g *cmdbGenerator, app, other *application) {
	repo := g.repositoryOf(app)
	g.hold(app, g.anyNearness(), g.component(g.inFull(repo)))
	g.hold(other, contained, g.component(repo.lastPart()))
	g.link(app, repo, byRelationship, stated)
}

func codeYields(g *cmdbGenerator, app, other *application) {
	repo := g.bearingCode(app, other)
	g.appendToField(app, g.inFull(repo))
	g.link(app, repo, byField, stated)
}

// No walk starts at the contained component, so what lies below it is linked only by one that wrongly passes into app.
func dependsOnTheOther(g *cmdbGenerator, app, other *application) {
	g.heldComponent(app, belowService)
	direct := g.heldComponent(app, contained)
	g.relate(direct, dependsOn, g.unlinkedComponent(app, app))
	for _, parent := range []string{other.id, g.mainService(other)} {
		g.relate(parent, dependsOn, app.service)
		g.relate(parent, dependsOn, app.id)
	}
}

func componentsDependOnEachOther(g *cmdbGenerator, app, other *application) {
	mine, theirs := g.heldComponent(app, belowService), g.heldComponent(other, belowService)
	g.relate(mine, dependsOn, theirs)
	g.relate(theirs, dependsOn, mine)
}

// The server has an agent of its own, which belongs to neither application.
func sharedServer(g *cmdbGenerator, app, other *application) {
	server := g.server()
	g.relate(g.heldComponent(app, belowService), runsOn, server)
	g.relate(g.heldComponent(other, belowService), runsOn, server)
	g.relate(server, contains, g.unlinkedComponent(app, nil))
}

func sharedPlatform(g *cmdbGenerator, app, other *application) {
	platform := g.service(appService, "Platform for "+app.name)
	g.relate(g.mainService(app), dependsOn, platform)
	g.relate(g.mainService(other), dependsOn, platform)
	g.relate(platform, dependsOn, g.unlinkedComponent(app, nil))
}

func claimedEqually(g *cmdbGenerator, app, other *application) {
	service, relation := g.service(appService, "Sign-in for "+app.name), g.oneOf(consumes, uses)
	g.relate(app.id, relation, service)
	g.relate(other.id, relation, service)
	g.relate(service, dependsOn, g.unlinkedComponent(app, nil))
}

func consumedAndUsed(g *cmdbGenerator, app, other *application) {
	service := g.relate(app.id, g.oneOf(consumes, contains), g.service(appService, app.name+" (partners)"))
	g.relate(other.id, uses, service)
	g.relate(service, dependsOn, g.linkedComponent(app))
}
