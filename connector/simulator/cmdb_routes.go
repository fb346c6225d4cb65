package simulator

import (
	"slices"
	"strings"
)

// A linkCase lists repositories, writes the records about them, and notes the
// links that follow. It touches no other case's components, so cases combine freely.
type linkCase func(g *cmdbGenerator, app *application)

// A pairCase needs a second application.
type pairCase func(g *cmdbGenerator, app, other *application)

// dealCases gives each application a few routes and traps.
func (g *cmdbGenerator) dealCases(apps []*application) {
	singles := deck[linkCase]{cards: slices.Concat(g.routes(), g.traps())}
	pairs := deck[pairCase]{cards: g.pairTraps()}
	for i, app := range apps {
		for range 1 + g.rand.IntN(3) {
			singles.deal(g.rand)(g, app)
		}
		if len(apps) > 1 && (i%2 == 0 || g.oneIn(3)) {
			other := apps[(i+1+g.rand.IntN(len(apps)-1))%len(apps)]
			pairs.deal(g.rand)(g, app, other)
		}
	}
}

// routes are the cases that end in a link.
func (g *cmdbGenerator) routes() []linkCase {
	cases := []linkCase{discoveredInFull, twoInOneName, cycle, duplicates}
	for n := range outOfRange {
		cases = append(cases, func(g *cmdbGenerator, app *application) { g.heldComponent(app, n) })
	}
	if !g.options.NoDevOps {
		cases = append(cases, inDevOps, inDevOps, inDevOpsAndAComponent)
	}
	if !g.options.NoDevOps && !g.options.NoSDLC {
		cases = append(cases, inDevOpsByComponent)
	}
	if g.options.Customised {
		cases = append(cases, inTheField, inTheField, inTheFieldAndAComponent, codeInTheName, codeAndABareName)
	}
	return cases
}

// heldComponent links a new repository through a component, and returns the component.
func (g *cmdbGenerator) heldComponent(app *application, n nearness) string {
	return g.hold(app, n, g.linkedComponent(app))
}

// linkedComponent is a component named after a new repository. The caller must make it the application's.
func (g *cmdbGenerator) linkedComponent(app *application) string {
	repo := g.repositoryOf(app)
	name, confidence := g.spell(repo)
	g.link(app, repo, byRelationship, confidence)
	return g.component(name)
}

func discoveredInFull(g *cmdbGenerator, app *application) {
	repo := g.repositoryOf(app)
	g.hold(app, g.anyNearness(), g.discovered(g.oneOf(software, tomcat), g.inFull(repo)))
	g.link(app, repo, byRelationship, stated)
}

func twoInOneName(g *cmdbGenerator, app *application) {
	first, second := g.repositoryOf(app), g.repositoryOf(app)
	g.hold(app, contained, g.component(first.FullName+g.oneOf(", ", "; ")+second.FullName))
	g.link(app, first, byRelationship, stated)
	g.link(app, second, byRelationship, stated)
}

func cycle(g *cmdbGenerator, app *application) {
	first := g.heldComponent(app, belowService)
	second := g.relate(first, dependsOn, g.linkedComponent(app))
	for _, earlier := range []string{first, second, app.service, app.id} {
		g.relate(second, dependsOn, earlier)
	}
}

// duplicates has a relationship twice, and a second component for the same repository.
func duplicates(g *cmdbGenerator, app *application) {
	repo := g.repositoryOf(app)
	component := g.component(g.inFull(repo))
	g.relate(app.id, contains, component)
	g.relate(app.id, contains, component)
	g.hold(app, g.anyNearness(), g.component(repo.lastPart()))
	g.link(app, repo, byRelationship, stated)
}

func inDevOps(g *cmdbGenerator, app *application) {
	devOpsApp := g.devOpsApp(app, app.id, "")
	for range 1 + g.rand.IntN(2) {
		repo := g.repositoryOf(app)
		g.devOpsRepository(repo, devOpsApp)
		g.link(app, repo, byDevOps, stated)
	}
}

func inDevOpsByComponent(g *cmdbGenerator, app *application) {
	repo := g.repositoryOf(app)
	component := g.relate(app.id, g.oneOf(contains, containsCapitalised), g.named(sdlcComponent, app.name))
	g.devOpsRepository(repo, g.devOpsApp(app, "", component))
	g.link(app, repo, byDevOps, stated)
}

func inDevOpsAndAComponent(g *cmdbGenerator, app *application) {
	repo := g.repositoryOf(app)
	name, _ := g.spell(repo)
	g.hold(app, g.anyNearness(), g.component(name))
	g.devOpsRepository(repo, g.devOpsApp(app, app.id, ""))
	g.link(app, repo, byDevOps, stated)
}

func inTheField(g *cmdbGenerator, app *application) {
	for range 1 + g.rand.IntN(3) {
		repo := g.repositoryOf(app)
		name, confidence := g.spell(repo)
		if g.oneIn(3) {
			name, confidence = repo.ID, stated
		}
		g.appendToField(app, strings.TrimSpace(name))
		g.link(app, repo, byField, confidence)
	}
}

// The field is the better source, unless it has only a bare name.
func inTheFieldAndAComponent(g *cmdbGenerator, app *application) {
	repo := g.repositoryOf(app)
	g.hold(app, g.anyNearness(), g.component(g.inFull(repo)))
	name, confidence := g.spell(repo)
	g.appendToField(app, name)
	source := byField
	if confidence == inferred {
		source = byRelationship
	}
	g.link(app, repo, source, stated)
}

// bearingCode lists a repository of owner's with the code of another application, or its own, in its name.
func (g *cmdbGenerator) bearingCode(owner, coded *application) repository {
	part := owner.nextPart()
	return g.listAnywhere(g.oneOf(part+"-"+coded.code, coded.code+"-"+part, part+"_"+coded.code), owner)
}

func codeInTheName(g *cmdbGenerator, app *application) {
	g.link(app, g.bearingCode(app, app), byCode, inferred)
}

func codeAndABareName(g *cmdbGenerator, app *application) {
	repo := g.bearingCode(app, app)
	g.hold(app, g.anyNearness(), g.component(repo.lastPart()))
	g.link(app, repo, byRelationship, inferred)
}
