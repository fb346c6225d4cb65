package report

import "cmp"

func (r *Report) coverageTable(t *table, groups []Group, heading, unnamed string) *table {
	t.Empty = "No repository is known yet."
	t.Columns = []column{{heading, "name"}, {"Coverage", "share"}, {"Repositories", "number"}, {"Unowned", "number"}}
	baseline := r.Baseline()
	if baseline != nil {
		t.Columns = append(t.Columns, column{"Since " + baseline.Day.Format("2 Jan"), "number"})
	}
	for _, g := range groups {
		name := textOr(g.Name, unnamed)
		if !g.Linked {
			name = textOr("", "No application")
		}
		row := []cell{name, shareCell(g.Now), numberCell(g.Now.Repositories), numberCell(g.Now.Repositories - g.Now.Owned), changeCell(g)}
		t.add(row[:len(t.Columns)]...)
	}
	return t
}

func (r *Report) criticalityTable() *table {
	return r.coverageTable(&table{ID: "criticality", Title: "Coverage by criticality"}, r.ByCriticality, "Criticality", "Not rated")
}

func (r *Report) teamTable() *table {
	t := &table{ID: "teams", Short: "Teams", Title: "Coverage by team", About: "Each repository counts once, for the team of its application."}
	return r.coverageTable(t, r.ByTeam, "Team", "No team")
}

var gapsInWords = map[string]string{
	"no_owner":             "No owner is set",
	"inactive_owner":       "The owner is inactive",
	"owner_left_or_hidden": "The owner has left, or is hidden",
	"no_contact":           "Nobody has an address",
}

func (r *Report) criticalTable() *table {
	t := &table{
		ID: "critical", Short: "Critical", Title: "Critical applications without an owner",
		About:   "No person answers for these. A team or a contact still counts for their repositories, and may know whom to name.",
		Empty:   "No critical application lacks an owner.",
		Columns: []column{{"Application", "name"}, {"Criticality", "text"}, {"Problem", "text"}, {"Team and contact", "contact"}, {"Repositories", "number"}},
	}
	for _, a := range r.Critical {
		problem := cell{text: cmp.Or(gapsInWords[a.Gap], a.Gap), note: a.Owner}
		t.add(cell{text: a.Name, note: a.Number}, textOr(a.Criticality, ""), problem, teamCell(a.Team, a.Contact), numberCell(a.Repositories))
	}
	return t
}

func teamCell(team, contact string) cell {
	c := textOr(team, "No team")
	c.note = cmp.Or(contact, "No contact")
	return c
}

func (r *Report) unownedTable() *table {
	t := &table{
		ID: "unowned", Short: "Unowned", Title: "Repositories without an owner",
		About:   "A suggestion is a guess from names, not a link. It counts for nothing until someone confirms it in the CMDB.",
		Empty:   "No repository lacks an owner.",
		Columns: []column{{"Repository", "name"}, {"Problem", "text"}, {"Suggested application", "text"}, {"Who could confirm it", "contact"}},
	}
	// Those that someone can act on at once come first.
	for _, suggested := range []bool{true, false} {
		for _, u := range r.Unowned {
			if suggested != (u.Suggestion != nil) {
				continue
			}
			problem, ask := cell{text: "No application"}, textOr("", "")
			if u.Linked {
				problem = cell{text: "No contact or active team", note: u.Application}
			}
			if suggested {
				ask = teamCell(u.Suggestion.Team, u.Suggestion.Contact)
			}
			t.add(cell{text: u.Repository}, problem, suggestionCell(u.Suggestion), ask)
		}
	}
	return t
}

func linkTable(t *table, links []Link) *table {
	t.Columns = []column{{"Repository", "name"}, {"Application", "text"}, {"Team and contact", "contact"}, {"Evidence", "long"}}
	for _, l := range links {
		name, team := cell{text: l.Repository}, teamCell(l.Team, l.Contact)
		if l.Archived {
			name.note = "Archived"
		}
		if l.ApplicationID == "" {
			team = textOr("", "")
		}
		t.add(name, textOr(l.Application, "No application"), team, evidenceCell(l))
	}
	return t
}

func (r *Report) claimsTable() *table {
	return linkTable(&table{
		ID: "claimed", Short: "Claimed twice", Title: "Repositories that several applications claim",
		About: "A row for each claim. That is right for shared code; otherwise one of them is out of date.",
		Empty: "No repository is claimed by more than one application.",
	}, r.Claims)
}

func (r *Report) repositoriesTable() *table {
	return linkTable(&table{
		ID: "repositories", Short: "All", Title: "All repositories",
		About: "A repository with several applications has a row for each.",
		Empty: "No repository is known yet.",
	}, r.Repositories)
}

func (r *Report) ownerChangesTable() *table {
	t := &table{
		ID: "owner-changes", Short: "Owner changes", Title: "Owner changes",
		About:   "Applications that changed team or owner since " + longDate(r.Since) + ".",
		Empty:   "No run has seen a change of team or owner in this period.",
		Columns: []column{{"Application", "name"}, {"Change", "text"}, {"From", "text"}, {"To", "text"}, {"When", "date"}},
	}
	for _, c := range r.OwnerChanges {
		changed := cell{text: "Owner"}
		if c.Changed == "team" {
			changed.text = "Team"
		}
		t.add(cell{text: c.Application}, changed, textOr(c.From, "None"), textOr(c.To, "None"), dateCell(c.At))
	}
	return t
}

func (r *Report) linkChangesTable() *table {
	t := &table{
		ID: "link-changes", Short: "Link changes", Title: "Link changes",
		About:   "Repositories that gained or lost an application since " + longDate(r.Since) + ".",
		Empty:   "No run has seen a link come or go in this period.",
		Columns: []column{{"Repository", "name"}, {"Change", "text"}, {"Application", "text"}, {"Team", "text"}, {"When", "date"}},
	}
	for _, c := range r.LinkChanges {
		changed := cell{text: "Linked", style: "good"}
		if c.Changed == "unlinked" {
			changed = cell{text: "Unlinked", style: "bad"}
		}
		t.add(cell{text: c.Repository}, changed, cell{text: c.Application}, textOr(c.Team, "No team"), dateCell(c.At))
	}
	return t
}
