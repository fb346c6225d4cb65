package simulator

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A query matches the rows that any of its ^NQ branches does.
type query struct {
	table    *table
	branches []branch
	order    []ordering
	invalid  []string // the terms that were dropped
}

// A branch needs all its clauses, and a clause any of its ^OR terms.
type (
	branch []clause
	clause []*term
)

type term struct {
	path     path
	operator string
	operands []operand
	stamp    int64 // the digits of the operand, if the term compares sys_updated_on to a date-time
}

type ordering struct {
	path       path
	descending bool
}

var termSyntax = regexp.MustCompile(`(?s)^([a-z0-9_.]+)` +
	`(!=|>=|<=|=|>|<|NOT IN|NOT LIKE|ISEMPTY|ISNOTEMPTY|ANYTHING|IN|BETWEEN|STARTSWITH|ENDSWITH|LIKE)(.*)$`)

func (s *Instance) parseQuery(t *table, text string) *query {
	q := &query{table: t, branches: []branch{nil}}
	ended := false
	for part := range strings.SplitSeq(text, "^") {
		if name, ok := strings.CutPrefix(part, "ORDERBY"); ok {
			name, descending := strings.CutPrefix(name, "DESC")
			if p := s.parsePath(t, name); p != nil {
				q.order = append(q.order, ordering{p, descending})
			} else {
				q.invalid = append(q.invalid, part)
			}
			continue
		}
		if ended = ended || part == "EQ"; ended {
			continue
		}
		part, alternative := strings.CutPrefix(part, "NQ")
		if alternative {
			q.branches = append(q.branches, nil)
		}
		part, or := strings.CutPrefix(part, "OR")
		if part == "" {
			continue
		}
		b := &q.branches[len(q.branches)-1]
		switch parsed := s.parseTerm(t, part); {
		case parsed == nil:
			q.invalid = append(q.invalid, part)
		case or && len(*b) > 0:
			(*b)[len(*b)-1] = append((*b)[len(*b)-1], parsed)
		default:
			*b = append(*b, clause{parsed})
		}
	}
	return q
}

// parseTerm returns nil for an invalid term.
func (s *Instance) parseTerm(t *table, text string) *term {
	parts := termSyntax.FindStringSubmatch(text)
	if parts == nil {
		return nil
	}
	parsed := &term{path: s.parsePath(t, parts[1]), operator: parts[2]}
	if parsed.path == nil {
		return nil
	}
	literals := parts[3:]
	switch parsed.operator {
	case "IN", "NOT IN":
		literals = strings.Split(parts[3], ",")
	case "BETWEEN":
		if literals = strings.Split(parts[3], "@"); len(literals) != 2 {
			return nil
		}
	}
	c := parsed.path.last()
	for _, literal := range literals {
		value := s.evaluate(literal, c.isDateTime() && !parsed.isTextual())
		parsed.operands = append(parsed.operands, s.operand(c, value))
		if parsed.path.is("sys_updated_on") && slices.Contains([]string{"=", ">", ">=", "<", "<="}, parsed.operator) {
			parsed.stamp = stampDigits(value)
		}
	}
	return parsed
}

var (
	dateScript = regexp.MustCompile(`^gs\.dateGenerate\('([^']*)', ?'([^']*)'\)$`)
	agoScript  = regexp.MustCompile(`^gs\.(minutes|hours|days)Ago\((-?\d+)\)$`)
	agoUnits   = map[string]time.Duration{"minutes": time.Minute, "hours": time.Hour, "days": 24 * time.Hour}
)

// evaluate turns a literal into a raw value. A script that it does not know
// gives nothing.
func (s *Instance) evaluate(literal string, dateTime bool) string {
	if script, ok := strings.CutPrefix(literal, "javascript:"); ok {
		if m := dateScript.FindStringSubmatch(script); m != nil {
			clock := strings.NewReplacer("start", "00:00:00", "end", "23:59:59").Replace(m[2])
			return rezone(m[1]+" "+clock, s.UserZone, s.RawZone)
		}
		if m := agoScript.FindStringSubmatch(script); m != nil {
			n, _ := strconv.Atoi(m[2]) // digits, by the pattern
			return s.Stamp(s.Now().Add(-time.Duration(n) * agoUnits[m[1]]))
		}
		return ""
	}
	if dateTime && len(literal) == len(time.DateOnly) {
		literal += " 00:00:00"
	}
	if dateTime && s.LiteralsInUserZone {
		return rezone(literal, s.UserZone, s.RawZone)
	}
	return literal
}

func (t *term) isTextual() bool {
	return strings.HasSuffix(t.operator, "WITH") || strings.HasSuffix(t.operator, "LIKE")
}

// isRange reports whether a query_range ACL governs the term.
func (t *term) isRange() bool {
	return t.isTextual() || t.operator == "BETWEEN" || t.operator[0] == '<' || t.operator[0] == '>'
}

// restrict applies the account's query ACLs: it drops what is ignored, and
// reports whether the rest may run.
func (q *query) restrict(account access) (allowed bool) {
	allowed = true
	ignored := func(p path, isRange bool) bool {
		name := p[0].Name
		if account.covers(hideColumn, q.table, name) || isRange && account.covers(forbidRanges, q.table, name) {
			allowed = false
		}
		return isRange && (account.covers(ignoreRanges, q.table, name) || q.table.view != nil && name == "sys_id")
	}
	for i, b := range q.branches {
		for j, c := range b {
			b[j] = slices.DeleteFunc(c, func(t *term) bool { return ignored(t.path, t.isRange()) })
		}
		q.branches[i] = slices.DeleteFunc(b, func(c clause) bool { return len(c) == 0 })
	}
	q.order = slices.DeleteFunc(q.order, func(o ordering) bool { return ignored(o.path, true) })
	return allowed
}
