// Package cmdb turns the typed copy of a CMDB into applications, teams and their
// links to repositories, in tables that it shares with other writers.
//
// One query finds what differs. A change then takes three steps, after any of
// which the process may die: record the keys, write the rows, settle the keys.
// sql/cmdb/with_found.sql says how a row is known for this source's own.
package cmdb

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"nowlake/connector/lake"
)

// Table is a typed table, silver_<source>.<As>.
type Table struct {
	As      string
	Columns []string
}

// Input is what a source has for the model to be built from.
type Input struct {
	Source string
	// Tables holds the fully loaded tables by their ServiceNow names.
	Tables map[string]Table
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
	if err := m.prepare(ctx, session, in.Existing); err != nil {
		return Report{}, err
	}
	found, err := m.reconcile(ctx, session)
	if err == nil && found.doubled() {
		// No statement can delete one of two equal rows, so both went. Put one back.
		found, err = m.reconcile(ctx, session)
	}
	if err != nil {
		return Report{}, err
	}
	shape, err := m.publish(ctx, session, in)
	if err != nil {
		return Report{}, err
	}

	report := Report{
		Applications: found["applications"].kept, Teams: found["teams"].kept, Links: found[links].kept,
		Notes: notes, Shape: shape,
	}
	for _, t := range found {
		report.Unlinked += t.left
	}
	if m.Repositories == nil {
		report.Notes = append(report.Notes, "silver.repositories does not exist, so no repository is found by its name")
	}
	for _, table := range []string{"applications", "teams"} {
		if held := found[table].left; held > 0 {
			report.Notes = append(report.Notes, fmt.Sprintf("another writer holds %d of this source's keys in silver.%s; %s.unlinked lists them", held, table, m.Schema))
		}
	}
	return report, nil
}

// tally is one row of sql/cmdb/survey.sql.
type tally struct {
	// due counts the keys that need a write, and left those that cannot be stored.
	due, left int
	// own and kept count this source's rows, before and after the writes.
	own, kept int
	// doubled counts the keys whose row is there twice.
	doubled int
}

// survey holds a tally by table.
type survey map[string]tally

func (s survey) doubled() bool {
	return slices.ContainsFunc(sharedTables, func(table shared) bool { return s[table.Name].doubled > 0 })
}

// reconcile finds what differs, and writes that.
func (m model) reconcile(ctx context.Context, session *lake.Session) (survey, error) {
	found := survey{}
	err := session.Each(ctx, "cmdb/survey", m, func(rows *sql.Rows) error {
		var table string
		var t tally
		err := rows.Scan(&table, &t.due, &t.left, &t.own, &t.kept, &t.doubled)
		found[table] = t
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, table := range []string{"applications", "teams"} {
		if from := m.From[table]; from.As != "" && len(from.Fields["name"]) == 0 && found[table].own > 0 {
			return nil, fmt.Errorf("%s.name in the mapping is not a readable field of %s.%s, which would take %d rows out of silver.%s: mend the mapping, or the account's access",
				table, m.Schema, from.As, found[table].own, table)
		}
	}

	if found[History].due > 0 {
		m.First = found[History].own == 0
		if err := session.Exec(ctx, "cmdb/write_history", m); err != nil {
			return nil, err
		}
	}
	m.Shared = slices.DeleteFunc(slices.Clone(m.Shared), func(table shared) bool { return found[table.Name].due == 0 })
	if len(m.Shared) == 0 {
		return found, nil
	}
	return found, m.write(ctx, session)
}

// write changes the tables in m.Shared.
func (m model) write(ctx context.Context, session *lake.Session) error {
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
