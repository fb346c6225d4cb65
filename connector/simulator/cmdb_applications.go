package simulator

import (
	"fmt"
	"maps"
	"strconv"
)

type application struct {
	id, name, slug string
	team           string // the name of its usual team
	code           string // its five digits, which only a customised instance stores
	values         Row    // its record, which is written last
	service        string // the sys_id of its main service, once it has one
	parts          int    // names given out to its repositories
}

// newApplication starts the next application: live, with nobody in charge yet.
// The portfolio's names repeat, numbered.
func (g *cmdbGenerator) newApplication() *application {
	i := len(g.apps)
	entry := portfolio[i%len(portfolio)]
	if round := i / len(portfolio); round > 0 {
		entry.name, entry.team = fmt.Sprint(entry.name, " ", round+1), fmt.Sprint(entry.team, " ", round+1)
	}
	app := &application{id: randomID(g.rand), name: entry.name, slug: slug(entry.name), team: entry.team}
	app.values = Row{
		"sys_id": app.id, "name": app.name, "number": fmt.Sprintf("APM%07d", 1001+i), "active": "true",
		"short_description": entry.description, "business_criticality": entry.criticality,
		"install_status": g.statuses["In Production"], "life_cycle_stage": "Operational", "life_cycle_stage_status": "In Use",
	}
	g.setCode(app, g.nextCode())
	g.apps = append(g.apps, app)
	g.Applications[app.name], g.Contacts[app.id] = app.id, ""
	return app
}

// drawApplications adds those that follow the portfolio.
func (g *cmdbGenerator) drawApplications() (drawn []*application) {
	staffing, lives := deck[staffingCase]{cards: staffingCases}, deck[lifeCycle]{cards: lifeCycles}
	for len(g.apps) < g.options.Applications {
		app := g.newApplication()
		app.values["business_criticality"] = g.oneOf("high", "medium", "medium", "low", "low", "")
		g.Contacts[app.id] = staffing.deal(g.rand)(g, app)
		if g.oneIn(2) || len(drawn) < len(lifeCycles) {
			g.setLifeCycle(app, lives.deal(g.rand))
		}
		drawn = append(drawn, app)
	}
	return drawn
}

// The numbers of a standard and of a vulnerability, which an application's code may happen to equal.
const isoNumber, cveNumber = "27001", "44228"

func (g *cmdbGenerator) nextCode() string {
	for {
		// The step is coprime to 90,000, so that the codes are distinct.
		code := strconv.Itoa(10000 + (10417+g.counts.codes*7919)%90000)
		g.counts.codes++
		if code != isoNumber && code != cveNumber {
			return code
		}
	}
}

func (g *cmdbGenerator) setCode(app *application, code string) {
	app.code = code
	if g.options.Customised {
		app.values["u_app_id"] = code
	}
}

// drawStatuses makes the applications' own list for install_status. Its stock
// values are not known, so the seed picks them. A live status always gets 7,
// which means Retired in every other class.
func (g *cmdbGenerator) drawStatuses() []Choice {
	choices := []Choice{{Label: "Implementing"}, {Label: "In Production"}, {Label: "Pilot"}, {Label: "Retired"}}
	values, seven := g.rand.Perm(6), g.rand.IntN(3)
	for i := range choices {
		choices[i].Value = strconv.Itoa(values[i] + 1)
		if i == seven {
			choices[i].Value = "7"
		}
		g.statuses[choices[i].Label] = choices[i].Value
	}
	return choices
}

// A lifeCycle is one way to fill the four fields that can say that an application is retired.
type lifeCycle struct {
	retired                                  bool
	operational, install, stage, stageStatus string
}

var retiredOnTheForm = lifeCycle{true, "1", "Retired", "End of Life", "Retired"}

var lifeCycles = []lifeCycle{
	retiredOnTheForm,
	{true, "6", "In Production", "", ""},
	{true, "1", "Retired", "", ""},
	{true, "1", "", "End of Life", "Obsolete"},
	{true, "", "", "", "Retired"},
	{false, "1", "Implementing", "Design", "Build"},
	{false, "1", "Pilot", "Operational", "Pilot"},
	{false, "1", "In Production", "Operational", "Pending Retirement"},
	{false, "2", "In Production", "", ""},
	{false, "", "", "", ""},
}

func (g *cmdbGenerator) setLifeCycle(app *application, l lifeCycle) {
	maps.Copy(app.values, Row{
		"operational_status": l.operational, "install_status": g.statuses[l.install],
		"life_cycle_stage": l.stage, "life_cycle_stage_status": l.stageStatus,
	})
	if l.retired {
		g.Retired[app.id] = true
	}
}

func (g *cmdbGenerator) addLifeCycles() {
	for _, name := range []string{"Design", "Operational", "End of Life"} {
		g.make("life_cycle_stage", Row{"name": name})
	}
	for _, name := range []string{"Build", "Pilot", "In Use", "Pending Retirement", "Retired", "Obsolete"} {
		g.make("life_cycle_stage_status", Row{"name": name})
	}
}
