// Package cmdb turns the typed copy of a CMDB into applications, teams and their
// links to repositories, in tables that it shares with other writers.
//
// One query finds what differs. The repositories, links and contacts are worked out into
// tables of the source's own, and only if their inputs have changed (derive.go).
// A change to the shared tables then takes three steps, after any of which
// the process may die: record the keys, write the rows, settle the keys.
// sql/cmdb/with_found.sql says how a row is known for this source's own.
package cmdb

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"nowlake/connector/cmdb/repolist"
	"nowlake/connector/lake"
	"nowlake/connector/record"
)

// Note is the name under which the shape of the last build is kept among the lake's notes.
const Note = "cmdb"

// Table is a typed table, silver_<source>.<As>.
type Table struct {
	As      string
	Columns []string
	// Unreadable are the columns that the dictionary has, but the copy lacks.
	Unreadable []string
}

// NewTable describes a typed table by its columns and by all that the instance has.
func NewTable(as string, copied, described []record.Column) Table {
	table := Table{As: as}
	for _, column := range copied {
		table.Columns = append(table.Columns, column.Name)
	}
	for _, column := range described {
		if !slices.Contains(table.Columns, column.Name) {
			table.Unreadable = append(table.Unreadable, column.Name)
		}
	}
	return table
}

// Input is what a source has for the model to be built from.
type Input struct {
	Source string
	// Tables holds the fully loaded tables by their ServiceNow names.
	Tables map[string]Table
	// List is the user's file of repositories, or nil.
	List *repolist.List
	// SameRepositories takes the shared table's and the file's repositories from the last build, in place of List.
	SameRepositories bool
	// Existing lists the tables and views that are in silver_<source>.
	Existing []string
	// Shape is that of the last Report.
	Shape string
	// Now is the instance's clock. It dates the history of links.
	Now time.Time
}

// Report is the outcome of a build.
type Report struct {
	// Applications, Teams and Links count this source's rows in the shared tables.
	Applications, Teams, Links int
	// Unlinked counts the rows of the view silver_<source>.unlinked.
	Unlinked int
	// Notes say what the model lacks, and why.
	Notes []string
	// Shape stands for the text of the views. Pass it to the next build.
	Shape string
}

// Build brings the model up to date. The caller holds the source's lock, and the
// schemas silver and silver_<source> exist. If nothing has changed it only reads.
func Build(ctx context.Context, session *lake.Session, mapping *Mapping, in Input) (Report, error) {
	if _, copied := in.Tables[mapping.Required()]; !copied {
		return Report{}, fmt.Errorf("the CMDB model needs %s, which is not copied: add it to tables in the settings", mapping.Required())
	}
	m, notes := mapping.bind(in)
	if err := m.prepare(ctx, session, in); err != nil {
		return Report{}, err
	}
	found, derived, err := m.derive(ctx, session, in)
	if err != nil {
		return Report{}, err
	}
	changed := derived || found.anyDue()
	if found, err = m.reconcile(ctx, session, found); err != nil {
		return Report{}, err
	}
	shape, err := m.publish(ctx, session, in)
	if err != nil {
		return Report{}, err
	}
	// Coverage is counted after a change, and once a day, so that the trend has each day.
	if changed || shape != in.Shape || found[coverageHistory].due > 0 && found[repositoryTable].kept > 0 {
		if err := session.Exec(ctx, "cmdb/write_coverage", m); err != nil {
			return Report{}, err
		}
	}

	report := Report{
		Applications: found["applications"].kept, Teams: found["teams"].kept, Links: found[links].kept,
		Notes: notes, Shape: shape,
	}
	for _, t := range found {
		report.Unlinked += t.left
	}
	if found[repositoryTable].own == 0 {
		report.Notes = append(report.Notes, "no repository is listed, so none is found by its name; name a file that lists them in the setting `repositories`")
	}
	for _, table := range []string{"applications", "teams"} {
		if held := found[table].left; held > 0 {
			report.Notes = append(report.Notes, fmt.Sprintf("another writer holds %d of this source's keys in silver.%s; %s.unlinked lists them", held, table, m.Schema))
		}
	}
	return report, nil
}

// reconcile writes what a survey found to differ.
func (m model) reconcile(ctx context.Context, session *lake.Session, found survey) (_ survey, err error) {
	m.First = found[History].own == 0
	var group errgroup.Group
	for table, statement := range map[string]string{History: "cmdb/write_history", ownerHistory: "cmdb/write_owner_history"} {
		if found[table].due > 0 {
			group.Go(func() error { return session.Exec(ctx, statement, m) })
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if err := m.write(ctx, session, found); err != nil || !found.doubled() {
		return found, err
	}
	// No statement can delete one of two equal rows, so both went. Put one back.
	if found, err = m.survey(ctx, session); err != nil {
		return nil, err
	}
	return found, m.write(ctx, session, found)
}

// write changes the shared tables that are due.
func (m model) write(ctx context.Context, session *lake.Session, found survey) error {
	m.Shared = slices.DeleteFunc(slices.Clone(m.Shared), func(table shared) bool { return found[table.Name].due == 0 })
	if len(m.Shared) == 0 {
		return nil
	}
	if err := session.Exec(ctx, "cmdb/record_keys", m); err != nil {
		return err
	}
	var group errgroup.Group
	for _, table := range m.Shared {
		one := m
		one.Shared = []shared{table}
		group.Go(func() error {
			if err := session.Exec(ctx, "cmdb/write_shared", one); err != nil {
				return fmt.Errorf("write silver.%s: %w", table.Name, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return session.Exec(ctx, "cmdb/settle_keys", m)
}
