// Package report writes the ownership of repositories as one HTML page that works offline.
//
// Read asks the CMDB model the questions in sql/report, and Report.HTML lays the answers out.
package report

import "time"

// Report is all that the page says.
type Report struct {
	Source string
	// Since is the first day of the period, and Newest the last day that has data.
	Since, Newest time.Time

	Trend         []Day
	ByCriticality []Group
	ByTeam        []Group
	Critical      []CriticalApplication
	Unowned       []Unowned
	// Claims are the links to repositories that several applications claim.
	Claims       []Link
	OwnerChanges []OwnerChange
	LinkChanges  []LinkChange
	// Repositories has an entry for each link, and one for each repository that has none.
	Repositories []Link
}

// Coverage counts repositories, and those of them that have an owner.
type Coverage struct{ Repositories, Owned int }

// Percent rounds down, so that 100 means all.
func (c Coverage) Percent() int { return 100 * c.Owned / max(c.Repositories, 1) }

func (c Coverage) share() float64 { return float64(c.Owned) / float64(max(c.Repositories, 1)) }

// Day is a snapshot of coverage.
type Day struct {
	Day time.Time
	Coverage
}

// Group is the repositories of one team or criticality.
type Group struct {
	// Linked is false for the group of repositories that have no application.
	Linked bool
	// Name is empty where the application has no team, or no criticality.
	Name string
	// Before is the baseline's. It is zero for a group without a name.
	Now, Before Coverage
}

// CriticalApplication is one whose owner is missing, gone or out of reach.
type CriticalApplication struct {
	Name, Number, Criticality, Gap, Owner, Team, Contact string
	Repositories                                         int
}

// Unowned is a repository that coverage does not count as owned.
type Unowned struct {
	Repository  string
	Linked      bool
	Application string
	// Suggestion is nil if the repository is linked, or if no application is likely.
	Suggestion *Suggestion
}

// Link is a repository with one of its applications, if it has any.
type Link struct {
	RepositoryID, Repository   string
	ApplicationID, Application string
	Team, Contact              string
	Confidence, Evidence       string
	Archived                   bool
}

// OwnerChange is a change of an application's team or owner.
type OwnerChange struct {
	At time.Time
	// Changed is "team" or "owner".
	Application, Changed, From, To string
}

// LinkChange is a link that came or went.
type LinkChange struct {
	At time.Time
	// Changed is "linked" or "unlinked".
	Repository, Changed, Application, Team string
}

// Total is the present coverage of all repositories.
func (r *Report) Total() (total Coverage) {
	for _, group := range r.ByCriticality {
		total.Repositories += group.Now.Repositories
		total.Owned += group.Now.Owned
	}
	return total
}

// Baseline is the snapshot that sql/report/with_baseline.sql picks. It is nil until there are two days to compare.
func (r *Report) Baseline() *Day {
	if len(r.Trend) < 2 {
		return nil
	}
	baseline := &r.Trend[0]
	for i := range r.Trend {
		if r.Trend[i].Day.Before(r.Since) {
			baseline = &r.Trend[i]
		}
	}
	return baseline
}
