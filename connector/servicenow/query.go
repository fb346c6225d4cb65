package servicenow

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Query is an encoded query that more conditions can safely be added to. The zero Query matches every row.
type Query struct {
	// branches are the alternatives that ^NQ separates.
	branches []string
	columns  []string
	// contradictions hold for no row, unless the instance ignores a range condition of the filter.
	contradictions []Query
}

// And requires conditions of every row, whichever alternative it matches. A
// condition may hold ^OR. Values in it must be Quotable.
func (q Query) And(conditions ...string) Query {
	if len(conditions) == 0 {
		return q
	}
	return q.Both(Query{branches: []string{strings.Join(conditions, "^")}})
}

// Both matches the rows that both queries match.
func (q Query) Both(other Query) Query {
	if q.IsEmpty() {
		return other
	}
	if other.IsEmpty() {
		return q
	}
	both := Query{columns: slices.Concat(q.columns, other.columns), contradictions: slices.Concat(q.contradictions, other.contradictions)}
	for _, branch := range q.branches {
		for _, otherBranch := range other.branches {
			both.branches = append(both.branches, branch+"^"+otherBranch)
		}
	}
	return both
}

// IsEmpty reports whether the query matches every row.
func (q Query) IsEmpty() bool { return len(q.branches) == 0 }

// Columns lists the columns that the parsed filter names.
func (q Query) Columns() []string { return q.columns }

func (q Query) String() string { return strings.Join(q.branches, "^NQ") }

func (q Query) encodedLength() int { return len(url.QueryEscape(q.String())) }

// Quotable reports whether a value stays text in an encoded query, which has no quoting.
func Quotable(value string) bool {
	return value != "" && value != "NULL" && value == strings.TrimSpace(value) &&
		!strings.Contains(strings.ToLower(value), "javascript:") &&
		!strings.ContainsFunc(value, func(r rune) bool { return r == '^' || r == unicode.ReplacementChar || unicode.IsControl(r) })
}

// Listable reports whether a value can stand in the list of an IN.
func Listable(value string) bool { return Quotable(value) && !strings.Contains(value, ",") }

// maxListBytes bounds a query with a list in it, leaving the rest of the URL to columns and to the scan's bounds.
const maxListBytes = 6000

// Lookup is one request's worth of values.
type Lookup struct {
	Query  Query
	Values []string
	// Loose is set if the query may match other values too.
	Loose bool
}

// Lookups narrows the query to the rows whose column holds one of values, in as many parts as URLs need.
// reserved is the bytes that the request's list of columns takes.
func (q Query) Lookups(column string, values []string, reserved int) (lookups []Lookup) {
	room := (maxListBytes-reserved-q.encodedLength())/max(1, len(q.branches)) - 150
	var listed []string
	used := 0
	flush := func() {
		if len(listed) > 0 {
			lookups = append(lookups, Lookup{Query: q.And(column + "IN" + strings.Join(listed, ",")), Values: listed})
		}
		listed, used = nil, 0
	}
	for _, value := range values {
		if !Listable(value) {
			// It cannot be named, so it is looked for among those that start like it.
			loose := Lookup{Query: q, Values: []string{value}, Loose: true}
			if prefix := plainPrefix.FindString(value); Quotable(prefix) {
				loose.Query = q.And(column + "STARTSWITH" + prefix)
			}
			lookups = append(lookups, loose)
			continue
		}
		size := len(url.QueryEscape(value + ","))
		if used+size > room {
			flush()
		}
		listed, used = append(listed, value), used+size
	}
	flush()
	return lookups
}

var plainPrefix = regexp.MustCompile(`^[\w.-]*`)
