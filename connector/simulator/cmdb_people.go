package simulator

import "strconv"

// A party is a user or a group, and the address on its record.
type party struct{ id, email string }

// A presence says whether mail reaches a party.
type presence int

const (
	reachable presence = iota
	noAddress          // active, but its address is empty or blank
	inactive           // it has left or been dissolved, and keeps its address
)

func (g *cmdbGenerator) addParty(table string, values Row, p presence) party {
	email := values["email"]
	values["active"] = strconv.FormatBool(p != inactive)
	if p == noAddress {
		values["email"], email = g.oneOf("", "", " "), ""
	}
	return party{g.make(table, values), email}
}

func (g *cmdbGenerator) owner(p presence) party {
	g.counts.owners++
	return g.addParty("sys_user", g.userValues("owner", g.counts.owners, true), p)
}

func (g *cmdbGenerator) manager(p presence) party {
	g.counts.managers++
	return g.addParty("sys_user", g.userValues("manager", g.counts.managers, true), p)
}

func (g *cmdbGenerator) group(name string, p presence, manager party, parent string) party {
	return g.groupWithID(randomID(g.rand), name, p, manager, parent)
}

func (g *cmdbGenerator) groupWithID(id, name string, p presence, manager party, parent string) party {
	g.Groups[name] = id
	g.join(manager, id)
	return g.addParty("sys_user_group", Row{
		"sys_id": id, "name": name, "description": "The " + name + " team", "email": groupAddress(name),
		"manager": manager.id, "parent": parent,
	}, p)
}

func groupAddress(name string) string { return slug(name) + "@example.com" }

func (g *cmdbGenerator) join(user party, group string) {
	if user.id != "" {
		g.make("sys_user_grmember", Row{"user": user.id, "group": group})
	}
}

// usualTeam is a group in good order, which applications share.
func (g *cmdbGenerator) usualTeam(app *application) party {
	if id := g.Groups[app.team]; id != "" {
		return party{id, groupAddress(app.team)}
	}
	return g.group(app.team, reachable, g.manager(reachable), "")
}

// staff is who an application's record names.
type staff struct{ support, managedBy, ownedBy, itOwner party }

func (app *application) assign(s staff) {
	app.values["support_group"], app.values["managed_by_group"] = s.support.id, s.managedBy.id
	app.values["owned_by"], app.values["it_application_owner"] = s.ownedBy.id, s.itOwner.id
}

// A staffingCase gives an application its teams and owners, and returns the
// address that mail should go to.
type staffingCase func(g *cmdbGenerator, app *application) (contact string)

var staffingCases = []staffingCase{
	inGoodOrder, inGoodOrder, inGoodOrder, inGoodOrder,
	teamInTheOtherField, dissolvedTeamAndLiveOne, dissolvedTeamAndLiveOwner, onlyAnITOwner, ownerBeforeManager,
	businessOwnerOutOfReach, onlyTheManager, onlyTheParentTeam, onlyAManagerFarUp, nobodyLeft, deletedTeamAndOwner, nobodyNamed,
}

func inGoodOrder(g *cmdbGenerator, app *application) string {
	team, owner := g.usualTeam(app), g.owner(reachable)
	g.join(owner, team.id)
	s := staff{support: team, ownedBy: owner, itOwner: owner}
	if g.oneIn(3) {
		s.managedBy = g.group(app.name+" Governance", reachable, party{}, "")
	}
	app.assign(s)
	return team.email
}

func teamInTheOtherField(g *cmdbGenerator, app *application) string {
	team := g.usualTeam(app)
	app.assign(staff{managedBy: team, ownedBy: g.owner(inactive)})
	return team.email
}

func dissolvedTeamAndLiveOne(g *cmdbGenerator, app *application) string {
	team := g.usualTeam(app)
	app.assign(staff{support: g.ownTeam(app, inactive, reachable, ""), managedBy: team, itOwner: g.owner(reachable)})
	return team.email
}

func dissolvedTeamAndLiveOwner(g *cmdbGenerator, app *application) string {
	owner := g.owner(reachable)
	app.assign(staff{support: g.ownTeam(app, inactive, reachable, g.usualTeam(app).id), ownedBy: owner})
	return owner.email
}

func onlyAnITOwner(g *cmdbGenerator, app *application) string {
	owner := g.owner(reachable)
	app.assign(staff{itOwner: owner})
	return owner.email
}

// The second group has an address, but it is not the application's team.
func ownerBeforeManager(g *cmdbGenerator, app *application) string {
	owner := g.owner(reachable)
	app.assign(staff{g.ownTeam(app, noAddress, reachable, ""), g.usualTeam(app), owner, g.owner(reachable)})
	return owner.email
}

func businessOwnerOutOfReach(g *cmdbGenerator, app *application) string {
	itOwner := g.owner(reachable)
	app.assign(staff{support: g.ownTeam(app, noAddress, reachable, ""), ownedBy: g.owner(g.outOfReach()), itOwner: itOwner})
	return itOwner.email
}

func onlyTheManager(g *cmdbGenerator, app *application) string {
	manager := g.manager(reachable)
	team := g.group(app.name+" Support", noAddress, manager, g.usualTeam(app).id)
	app.assign(staff{support: team, ownedBy: g.owner(g.outOfReach()), itOwner: g.owner(inactive)})
	return manager.email
}

func onlyTheParentTeam(g *cmdbGenerator, app *application) string {
	parent := g.usualTeam(app)
	app.assign(staff{support: g.ownTeam(app, noAddress, g.outOfReach(), parent.id), ownedBy: g.owner(inactive)})
	return parent.email
}

// The managers of the two dissolved groups are still there, but no longer answer for them.
func onlyAManagerFarUp(g *cmdbGenerator, app *application) string {
	manager := g.manager(reachable)
	division := g.group(app.name+" Division", noAddress, manager, g.usualTeam(app).id)
	department := g.group(app.name+" Department", inactive, g.manager(reachable), division.id)
	app.assign(staff{support: g.ownTeam(app, inactive, reachable, department.id), itOwner: g.owner(inactive)})
	return manager.email
}

// The two groups are each other's parent.
func nobodyLeft(g *cmdbGenerator, app *application) string {
	parent := randomID(g.rand)
	team := g.ownTeam(app, inactive, inactive, parent)
	g.groupWithID(parent, app.name+" Department", noAddress, g.manager(inactive), team.id)
	app.assign(staff{support: team, ownedBy: g.owner(inactive)})
	return ""
}

func deletedTeamAndOwner(g *cmdbGenerator, app *application) string {
	itOwner := g.owner(reachable)
	app.assign(staff{support: party{id: g.deleted()}, ownedBy: party{id: g.deleted()}, itOwner: itOwner})
	return itOwner.email
}

func nobodyNamed(*cmdbGenerator, *application) string { return "" }

// ownTeam is a group that serves only this application.
func (g *cmdbGenerator) ownTeam(app *application, team, manager presence, parent string) party {
	return g.group(app.name+" Support", team, g.manager(manager), parent)
}

func (g *cmdbGenerator) outOfReach() presence { return pick(g.rand, []presence{noAddress, inactive}) }
