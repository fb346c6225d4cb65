package erase

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"nowlake/connector/config"
	"nowlake/connector/lake"
	"nowlake/connector/record"
	"nowlake/connector/schema/policy"
	"nowlake/connector/support/suggest"
)

// personColumns are those by which a user can be named in place of a sys_id.
var personColumns = []string{"email", "user_name"}

// resolve checks a request against the lake, and turns it into an erasure.
func (w *work) resolve(ctx context.Context, request Request) (erasure record.Erasure, err error) {
	if erasure.Table, err = w.sourceTable(strings.ToLower(strings.TrimSpace(request.Table))); err != nil {
		return erasure, err
	}
	for _, c := range w.copies {
		if c.settings.Name == erasure.Table && len(c.state.Schema.Lineage) > 0 {
			erasure.Lineage = c.state.Schema.Lineage
		}
	}
	erasure.Columns = slices.Compact(slices.Sorted(slices.Values(request.Columns)))
	for _, column := range erasure.Columns {
		if err := w.checkColumn(ctx, erasure.Table, column); err != nil {
			return erasure, err
		}
	}
	if len(erasure.Columns) > 0 {
		if erasure.Classes, err = w.subclasses(ctx, erasure.Table); err != nil {
			return erasure, err
		}
	}
	erasure.Records, err = w.findRecords(ctx, erasure, request.Records)
	return erasure, err
}

// sourceTable takes a table by either of its names. One that is not copied will do if a copy refers to it.
func (w *work) sourceTable(name string) (string, error) {
	var known []string
	for _, c := range w.copies {
		if c.hasBronze && c.As == name {
			return c.settings.Name, nil
		}
		if c.hasBronze {
			known = append(append(known, c.As, c.settings.Name), c.state.Schema.Lineage...)
		}
		for _, column := range c.state.Schema.Columns {
			if column.Served && column.Reference != "" {
				known = append(known, column.Reference)
			}
			known = append(known, column.Via...)
		}
	}
	if i := slices.IndexFunc(w.entries, func(entry config.Table) bool { return entry.As == name }); i >= 0 {
		name = w.entries[i].Name // it may be stored under an earlier name
	}
	if !slices.Contains(known, name) {
		return "", config.Invalid(fmt.Errorf("the lake has no copy of %s%s; `nowlake status` lists its tables", name, suggest.Nearest(name, known)))
	}
	return name, nil
}

// checkColumn refuses a misspelt column, which would leave the real one stored, and one that a copy cannot do without.
func (w *work) checkColumn(ctx context.Context, table, column string) error {
	if !config.IsColumnName(column) {
		return config.Invalid(fmt.Errorf("%q is not the name of a column; `nowlake tables %s` lists them", column, table))
	}
	var known []string
	found := w.rules.Listed(table, column) == policy.Drop
	for _, c := range w.copies {
		related := c.settings.Name == table || slices.Contains(c.state.Schema.Lineage, table)
		if record.Bookkeeping(column) || related && column == c.state.Schema.Marker {
			return config.Invalid(fmt.Errorf("%s cannot be erased: nowlake needs it to keep the copy exact", column))
		}
		for _, described := range c.state.Schema.Columns {
			hops := strings.Split(described.Name, ".")
			if related {
				known = append(known, described.Name)
			} else if len(hops) > 1 && c.policy.TableAt(described.Name, len(hops)-1) == table {
				known = append(known, hops[len(hops)-1])
			}
		}
		if found = found || slices.Contains(known, column); related && c.hasBronze && !found {
			// One that the instance has dropped lives on in old versions.
			err := c.Sample([]record.Search{policy.Valued(column)}, 1).Read(ctx, func(lake.StoredVersion) error {
				found = true
				return nil
			})
			if err != nil {
				return err
			}
		}
	}
	if !found {
		return config.Invalid(fmt.Errorf("%s has no column %s%s", table, column, suggest.Nearest(column, known)))
	}
	return nil
}

// subclasses lists the classes that the copies of a table have held.
func (w *work) subclasses(ctx context.Context, table string) (classes []string, err error) {
	const most = 5000
	for _, c := range w.copies {
		if c.hasBronze && c.settings.Name == table {
			found, err := w.values(ctx, "erase/column_values", columnQuery{Table: c.Table, Column: "sys_class_name", Limit: most})
			if err != nil {
				return nil, err
			}
			classes = append(classes, found...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(classes))), nil
}

// findRecords turns each sys_id, address or user name into one record's key.
func (w *work) findRecords(ctx context.Context, erasure record.Erasure, typed []string) ([]string, error) {
	erasure.Records = record.LowerKeys(typed)
	matches := map[string][]string{}
	for _, earlier := range w.rules.Erasures {
		for _, id := range earlier.RecordsIn(erasure.Table, erasure.Lineage) {
			if slices.Contains(erasure.Records, id) {
				matches[id], w.repeated = []string{id}, true
			}
		}
	}
	byPerson := func(ctx context.Context, c *stored, erasure record.Erasure, matches map[string][]string) error {
		return w.byPerson(ctx, c, erasure, typed, matches)
	}
	for _, find := range []func(context.Context, *stored, record.Erasure, map[string][]string) error{w.byKey, byPerson, w.byReference} {
		// Each way looks only for what the ways before it did not find.
		erasure.Records = slices.DeleteFunc(erasure.Records, func(name string) bool { return matches[name] != nil })
		for _, c := range w.copies {
			if c.hasBronze && len(erasure.Records) > 0 {
				if err := find(ctx, c, erasure, matches); err != nil {
					return nil, err
				}
			}
		}
	}
	var ids []string
	var faults []error
	for _, name := range record.LowerKeys(typed) {
		switch found := record.LowerKeys(matches[name]); len(found) {
		case 0:
			faults = append(faults, fmt.Errorf("no stored record of %s has the sys_id, address or user name %q; it may have been erased already", erasure.Table, name))
		case 1:
			ids = append(ids, found[0])
		default:
			faults = append(faults, fmt.Errorf("%d records have had the address or user name %q; name the ones that you mean: %s", len(found), name, strings.Join(found, ", ")))
		}
	}
	if len(faults) > 0 {
		if slices.ContainsFunc(personColumns, func(column string) bool { return w.rules.Listed(erasure.Table, column) == policy.Mask }) {
			faults = append(faults, errors.New("a masked address or user name is found only with SERVICENOW_MASK_KEY set, and with the same capitals as in ServiceNow"))
		}
		return nil, fmt.Errorf("%w:\n%w", ErrNoMatch, errors.Join(faults...))
	}
	return record.LowerKeys(ids), nil
}

func (w *work) byKey(ctx context.Context, c *stored, erasure record.Erasure, matches map[string][]string) error {
	return c.EachVersionOf(ctx, erasure.RecordsIn(c.settings.Name, c.state.Schema.Lineage), func(id string, _ []byte) error {
		matches[strings.ToLower(id)] = []string{id}
		return nil
	})
}

func (w *work) byPerson(ctx context.Context, c *stored, erasure record.Erasure, typed []string, matches map[string][]string) error {
	if c.settings.Name != erasure.Table && !slices.Contains(c.state.Schema.Lineage, erasure.Table) {
		return nil
	}
	typedAs := map[string]string{}
	for _, spelling := range typed {
		name := strings.ToLower(spelling)
		if _, wanted := slices.BinarySearch(erasure.Records, name); !wanted {
			continue
		}
		typedAs[name] = name
		if key := w.rules.Key; key != nil {
			// A mask is made from the exact spelling.
			typedAs[record.Mask(key, []byte(name))], typedAs[record.Mask(key, []byte(spelling))] = name, name
		}
	}
	for _, column := range personColumns {
		query := columnQuery{Table: c.Table, Column: column, Values: slices.Sorted(maps.Keys(typedAs))}
		err := w.lake.Each(ctx, "erase/holders", query, func(rows *sql.Rows) error {
			var id, value string
			err := rows.Scan(&id, &value)
			matches[typedAs[value]] = append(matches[typedAs[value]], id)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// fewKeys is how many keys the engine is asked to search for. For more, it is quicker to read every reference once.
const fewKeys = 5

// errAllFound ends a read early.
var errAllFound = errors.New("all found")

// byReference finds a record that the lake holds only as a reference, with perhaps a label.
func (w *work) byReference(ctx context.Context, c *stored, erasure record.Erasure, matches map[string][]string) error {
	wanted := map[string]bool{}
	for _, id := range erasure.Records {
		if record.IsGeneratedID(id) && matches[id] == nil {
			wanted[id] = true
		}
	}
	var columns []string
	var searches []record.Search
	for _, column := range c.state.Schema.Columns {
		mayRefer := column.Type == "" || column.Reference == erasure.Table || slices.Contains(erasure.Lineage, column.Reference)
		if !mayRefer || !column.Valued || record.Bookkeeping(column.Name) {
			continue
		}
		columns = append(columns, column.Name)
		if len(wanted) > fewKeys {
			searches = append(searches, policy.Valued(column.Name))
			continue
		}
		for _, id := range slices.Sorted(maps.Keys(wanted)) {
			searches = append(searches, policy.Holding(column.Name, id))
		}
	}
	if len(searches) == 0 {
		return nil
	}
	err := c.Sample(searches, 0).Read(ctx, func(version lake.StoredVersion) error {
		row, err := record.Values(version.Payload)
		for _, column := range columns {
			for id := range strings.SplitSeq(strings.ToLower(row[column]), ",") {
				if wanted[id] {
					matches[id] = []string{id}
					delete(wanted, id)
				}
			}
		}
		if len(wanted) == 0 {
			return errAllFound
		}
		return err
	})
	if errors.Is(err, errAllFound) {
		return nil
	}
	return err
}

// columnQuery is the data of the statements in sql/erase that read one column.
type columnQuery struct {
	*lake.Table
	Column      string
	IDs, Values []string
	Limit       int
}
