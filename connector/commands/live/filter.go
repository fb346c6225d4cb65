package live

import (
	"context"
	"slices"
	"strings"
	"time"

	"nowlake/connector/lake"
	"nowlake/connector/servicenow"
)

// pushDown writes the encoded query, and keeps back the clauses that test labels.
func (r *run) pushDown(ctx context.Context) (string, error) {
	var pushed []string
	for _, clause := range r.where {
		for i := range clause {
			var err error
			if clause[i].field, err = r.resolve(ctx, clause[i].name); err != nil {
				return "", err
			}
		}
		if slices.ContainsFunc(clause, func(t term) bool { return t.field.label }) {
			if i := slices.IndexFunc(clause, func(t term) bool { return textTests[t.operator] == nil }); i >= 0 {
				return "", refuse("%s %s cannot be tested on a label, or in an OR with one; use the raw value", clause[i].name, clause[i].operator)
			}
			r.local = append(r.local, clause)
			continue
		}
		var alternatives []string
		for _, t := range clause {
			encoded, err := r.encode(t)
			if err != nil {
				return "", err
			}
			alternatives = append(alternatives, encoded)
		}
		// Even the first has a ^, so that a value with a % in it is not taken for a filter pasted from a URL.
		pushed = append(pushed, "^"+strings.Join(alternatives, "^OR"))
	}
	if len(r.local) > 0 {
		r.result.Notes = append(r.result.Notes, "the instance cannot filter by a label, so rows were read and compared here; a condition on the raw value is faster")
	}
	return r.Filter + strings.Join(pushed, ""), nil
}

// encode refuses a value that the instance would not take as text, since an encoded query has no quoting.
func (r *run) encode(t term) (string, error) {
	list := strings.HasSuffix(t.operator, "IN")
	values := slices.Clone(t.values)
	for i, value := range values {
		switch {
		case !servicenow.Quotable(value):
			return "", refuse("%.80q cannot be sent as a value: the instance has no way to quote ^, javascript:, NULL, "+
				"control characters, an empty text or spaces at either end; match around it with LIKE", value)
		case list && strings.Contains(value, ","):
			return "", refuse("%.80q cannot be sent in a list, as it has a comma; use = with OR", value)
		case slices.Contains([]string{"==", "<=", ">=", "<>"}, t.operator+value[:1]):
			return "", refuse("%.80q cannot follow %s, as it would change the operator; use IN or LIKE", value, t.operator)
		case lake.SQLType(t.field.Column) == "TIMESTAMP" && (list || strings.ContainsAny(t.operator, "<=>")):
			var ok bool
			if values[i], ok = r.moment(value); !ok {
				return "", refuse("%s holds times, and %.80q is none; write 2026-07-01 or 2026-07-01 12:00:00", t.name, value)
			}
		}
	}
	return t.field.Name + t.operator + strings.Join(values, ","), nil
}

// moment writes a time as the instance does, which may drop a condition with any other spelling.
func (r *run) moment(value string) (string, bool) {
	if exact, err := time.Parse(time.RFC3339, value); err == nil {
		return r.client.Literal(exact), true
	}
	for _, layout := range []string{time.DateTime, time.DateOnly, "2006-01-02T15:04:05", "2006-01-02 15:04"} {
		if raw, err := time.Parse(layout, value); err == nil {
			return raw.Format(time.DateTime), true
		}
	}
	return "", false
}

// textTests are the operators that can be tested here, on one of a term's values.
var textTests = map[string]func(text, value string) bool{
	"=": equal, "!=": equal, "IN": equal, "NOT IN": equal, "ISEMPTY": equal, "ISNOTEMPTY": equal,
	"LIKE": strings.Contains, "NOT LIKE": strings.Contains, "STARTSWITH": strings.HasPrefix, "ENDSWITH": strings.HasSuffix,
}

func equal(a, b string) bool { return a == b }

// holds tests a row as the instance would, without regard to case.
func holds(clauses []clause, row *row) bool {
	return !slices.ContainsFunc(clauses, func(c clause) bool {
		return !slices.ContainsFunc(c, func(t term) bool { return t.holds(strings.ToLower(row.text(&t.field))) })
	})
}

func (t term) holds(text string) bool {
	found := len(t.values) == 0 && text == "" ||
		slices.ContainsFunc(t.values, func(value string) bool { return textTests[t.operator](text, strings.ToLower(value)) })
	return found != (t.operator == "!=" || strings.Contains(t.operator, "NOT"))
}
