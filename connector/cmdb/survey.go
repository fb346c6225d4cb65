package cmdb

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"nowlake/connector/lake"
)

// tally is one row of sql/cmdb/survey.sql.
type tally struct {
	// due counts the keys that need a write, and left those that cannot be stored.
	due, left int
	// own and kept count this source's rows, before and after the writes.
	// Of the repositories, they count all and those that are not archived.
	own, kept int
	// doubled counts the keys whose row is there twice.
	doubled int
}

// survey holds a tally by table.
type survey map[string]tally

// survey finds what differs. It refuses a mapping that would empty a shared table.
func (m model) survey(ctx context.Context, session *lake.Session) (survey, error) {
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
	return found, nil
}

func (s survey) doubled() bool {
	return slices.ContainsFunc(sharedTables, func(table shared) bool { return s[table.Name].doubled > 0 })
}

// anyDue reports whether the CMDB or the repositories have changed.
func (s survey) anyDue() bool {
	for table, t := range s {
		if t.due > 0 && table != coverageHistory {
			return true
		}
	}
	return false
}
