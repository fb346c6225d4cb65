package erase

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"nowlake/connector/cmdb"
	"nowlake/connector/lake"
	"nowlake/connector/record"
	"nowlake/connector/schema/policy"
)

// The search is for a person's name or address, not for every word that was erased.
const (
	mostValues   = 200
	shortestText = 4
	longestText  = 60
	// longestValue keeps the statements that compare values small.
	longestValue = 4000
	// mostRows bounds what is read of one table, and listedKeys what is shown of one column.
	mostRows   = 10000
	listedKeys = 5
)

// Place is a column that still holds an erased value, such as free text.
type Place struct {
	Column string `json:"column"`
	// Rows counts stored versions, up to 10,000 a table.
	Rows int `json:"rows"`
	// Keys are those of the first few records.
	Keys []string `json:"sys_ids,omitempty"`
}

// valuesToSearchFor reads the values that could identify what is erased, before they are gone.
func (w *work) valuesToSearchFor(ctx context.Context, erasure record.Erasure) ([]string, error) {
	own := policy.Shown{}
	if err := w.addOwnValues(ctx, erasure, own); err != nil {
		return nil, err
	}
	var values []string
	for _, c := range w.copies {
		if !c.hasBronze || c.settings.Name != erasure.Table && !slices.Contains(c.state.Schema.Lineage, erasure.Table) {
			continue
		}
		for _, column := range erasure.Columns {
			found, err := w.values(ctx, "erase/column_values", columnQuery{Table: c.Table, Column: column, Limit: 5 * mostValues})
			if err != nil {
				return nil, err
			}
			own[column] = append(own[column], found...)
		}
	}
	for column, found := range own {
		if w.holdsText(erasure.Table, column) {
			values = append(values, found...)
		}
	}
	for i, value := range values {
		text := []rune(strings.ToLower(strings.TrimSpace(value)))
		values[i] = string(text[:min(len(text), longestText)])
	}
	values = slices.DeleteFunc(values, func(value string) bool {
		return utf8.RuneCountInString(value) < shortestText || record.IsGeneratedID(value) || notTelling.MatchString(value)
	})
	return slices.Compact(slices.Sorted(slices.Values(values))), nil
}

// notTelling matches a truth value, a short number or a date, which a column of unknown type may hold.
var notTelling = regexp.MustCompile(`^(true|false|[0-9.]{1,6}|[0-9]{4}-[0-9]{2}-[0-9]{2}( [0-9:]{8})?)$`)

// holdsText is false for system columns, labels, paths, choices, references and columns that are not text.
func (w *work) holdsText(table, name string) bool {
	if strings.HasPrefix(name, "sys_") || strings.Contains(name, ".") || strings.HasSuffix(name, record.LabelSuffix) || strings.HasSuffix(name, record.ServedSuffix) {
		return false
	}
	return !slices.ContainsFunc(w.copies, func(c *stored) bool {
		column := c.state.Schema.Column(name)
		return c.settings.Name == table && column != nil && (column.HasLabel() || lake.SQLType(*column) != "STRING")
	})
}

// addOwnValues adds, by column, the values that an erasure's records have had and no other record of their table has.
func (w *work) addOwnValues(ctx context.Context, erasure record.Erasure, own policy.Shown) error {
	for _, c := range w.copies {
		ids := erasure.RecordsIn(c.settings.Name, c.state.Schema.Lineage)
		if !c.hasBronze || len(ids) == 0 {
			continue
		}
		had := policy.Shown{}
		err := c.EachVersionOf(ctx, ids, func(_ string, payload []byte) error {
			if payload == nil {
				return nil
			}
			values, err := record.Values(payload)
			for column, value := range values {
				if value != "" && len(value) <= longestValue && w.holdsText(c.settings.Name, column) {
					had[column] = append(had[column], value)
				}
			}
			return err
		})
		if err != nil {
			return err
		}
		for _, column := range slices.Sorted(maps.Keys(had)) {
			values := slices.Compact(slices.Sorted(slices.Values(had[column])))
			shared, err := w.values(ctx, "erase/shared_values", columnQuery{Table: c.Table, Column: column, IDs: ids, Values: values})
			if err != nil {
				return err
			}
			if values = slices.DeleteFunc(values, func(value string) bool { return slices.Contains(shared, value) }); len(values) > 0 {
				own[column] = append(own[column], values...)
				slices.Sort(own[column])
			}
		}
	}
	return nil
}

// values runs a query that gives one column of text.
func (w *work) values(ctx context.Context, statement string, query columnQuery) (values []string, err error) {
	err = w.lake.Each(ctx, statement, query, func(rows *sql.Rows) error {
		values = append(values, "")
		return rows.Scan(&values[len(values)-1])
	})
	return values, err
}

// search adds to the report each place that still has one of the values. Silver and the views hold only what Bronze and the CMDB tables do.
func (w *work) search(ctx context.Context, values []string, report *Report) error {
	report.Values, report.Searched = len(values), min(len(values), mostValues)
	if len(values) == 0 {
		return nil
	}
	s := newSearcher(values[:report.Searched])
	var others []lake.Name
	if w.lake.Has(w.lake.Silver, cmdb.History) {
		others = cmdb.StoredTables(w.lake)
	}
	for _, c := range w.copies {
		if !c.hasBronze {
			if w.lake.Has(c.Silver, c.As) {
				others = append(others, lake.Name{Schema: c.Silver, Table: c.As})
			}
			continue
		}
		err := c.Sample([]record.Search{{Has: s.pattern}}, mostRows).Read(ctx, func(version lake.StoredVersion) error {
			row, err := record.Values(version.Payload)
			s.look(version.ID, row)
			return err
		})
		if err != nil {
			return err
		}
		s.addTo(report, c.As)
	}
	for _, table := range others {
		if err := s.searchTable(ctx, w.lake, table); err != nil {
			return err
		}
		s.addTo(report, table.String())
	}
	return nil
}

// searcher finds values as whole words, in any case.
type searcher struct {
	// pattern is for the engine. It also matches JSON's escapes, and so more than it should.
	pattern string
	exact   *regexp.Regexp
	places  map[string]*Place
}

func newSearcher(values []string) *searcher {
	var loose, exact []string
	for _, value := range values {
		var pattern strings.Builder
		for _, r := range value {
			if r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r) || r == ' ') {
				pattern.WriteRune(r)
			} else {
				pattern.WriteString(`(?:[^a-z0-9]|\\[a-z"/\\]|(?:\\u[0-9a-f]{4})+)`)
			}
		}
		quoted := regexp.QuoteMeta(value)
		if utf8.RuneCountInString(value) < longestText { // else it was cut short
			quoted += `(?:$|[^\pL\pN])`
		}
		loose, exact = append(loose, pattern.String()), append(exact, quoted)
	}
	return &searcher{
		pattern: "(?i)" + strings.Join(loose, "|"), places: map[string]*Place{},
		exact: regexp.MustCompile(`(?i)(?:^|[^\pL\pN])(?:` + strings.Join(exact, "|") + `)`),
	}
}

func (s *searcher) look(key string, row map[string]string) {
	for column, value := range row {
		if len(value) < shortestText || !s.exact.MatchString(value) {
			continue
		}
		if s.places[column] == nil {
			s.places[column] = &Place{Column: column}
		}
		place := s.places[column]
		if place.Rows++; key != "" && len(place.Keys) < listedKeys && !slices.Contains(place.Keys, key) {
			place.Keys = append(place.Keys, key)
		}
	}
}

func (s *searcher) searchTable(ctx context.Context, l *lake.Lake, table lake.Name) error {
	columns, err := l.TextColumns(ctx, table.Schema, table.Table)
	if err != nil || len(columns) == 0 {
		return err
	}
	data := map[string]any{"Schema": table.Schema, "Table": table.Table, "Columns": columns, "Pattern": s.pattern, "Limit": mostRows}
	return l.Each(ctx, "erase/search", data, func(rows *sql.Rows) error {
		cells, row := make([]any, len(columns)), map[string]string{}
		for i := range cells {
			cells[i] = new(string)
		}
		err := rows.Scan(cells...)
		for i, column := range columns {
			row[column] = *cells[i].(*string)
		}
		s.look(cmp.Or(row[record.KeyColumn], row["application_id"], row["team_id"]), row)
		return err
	})
}

// addTo moves the places found so far to a table's entry of the report.
func (s *searcher) addTo(report *Report, table string) {
	if len(s.places) == 0 {
		return
	}
	i := slices.IndexFunc(report.Changes, func(c Change) bool { return c.Table == table })
	if i < 0 {
		i, report.Changes = len(report.Changes), append(report.Changes, Change{Table: table})
	}
	for _, column := range slices.Sorted(maps.Keys(s.places)) {
		report.Changes[i].Remaining = append(report.Changes[i].Remaining, *s.places[column])
	}
	clear(s.places)
}
