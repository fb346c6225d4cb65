package servicenow

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// maxQueryBytes leaves room, in a URL of about 8,192 bytes, for columns and for nowlake's own conditions.
const maxQueryBytes = 4000

// The two forms of a condition: column, spaces, operator, value. The instance drops a
// condition that it cannot read and serves the rest, so any other is refused here.
var (
	symbolCondition = regexp.MustCompile(`(?s)^([\w.$]+)( *)(!=|>=|<=|=|>|<)(.*)$`)
	wordCondition   = regexp.MustCompile(`(?s)^([a-z0-9_.$]+)( *)(NOT IN|NOT ?LIKE|NOTON|INSTANCEOF|IN|BETWEEN|STARTSWITH|ENDSWITH|LIKE|` +
		`ISEMPTY|ISNOTEMPTY|ANYTHING|EMPTYSTRING|N?SAMEAS|ON|DYNAMIC|RELATIVE|DATEPART|MORETHAN|LESSTHAN|[GL]T_(?:OR_EQUALS_)?FIELD)(.*)$`)
)

// ParseQuery reads a filter as a user copies it from a list. Sorting and grouping mean nothing to a copy and are dropped.
func ParseQuery(text string) (Query, error) {
	text = strings.TrimSpace(text)
	if decoded, err := url.QueryUnescape(text); err == nil && !strings.ContainsAny(text, "=^<> ") && strings.Contains(strings.ToUpper(text), "%3D") {
		text = decoded // copied from the address bar
	}
	if strings.Contains(text, "^^") {
		return Query{}, errors.New("a value cannot hold ^, as ServiceNow has no dependable escape for it; match around it with LIKE")
	}
	var query Query
	ended, fresh := false, true
	for term := range strings.SplitSeq(text, "^") {
		term = strings.TrimSpace(term)
		joint := "^"
		if rest, ok := strings.CutPrefix(term, "NQ"); ok {
			term, fresh = strings.TrimSpace(rest), true
		}
		switch {
		case term == "" || strings.HasPrefix(term, "ORDERBY") || strings.HasPrefix(term, "GROUPBY"):
			continue
		case term == "EQ":
			ended = true
			continue
		case ended:
			return Query{}, fmt.Errorf("the instance would ignore %q, as it follows ^EQ; remove the ^EQ", term)
		case strings.HasPrefix(term, "OR") && !fresh:
			term, joint = strings.TrimSpace(term[2:]), "^OR"
		}
		column, operator, value, err := parseCondition(term)
		if err != nil {
			return Query{}, err
		}
		clean := column + operator + value
		if pair, ranged := opposites[operator]; ranged {
			value, _, _ = strings.Cut(value, "@")
			contradiction := Query{branches: []string{column + pair[0] + value + "^" + column + pair[1] + value}, columns: []string{column}}
			query.contradictions = append(query.contradictions, contradiction)
		}
		if !slices.Contains(query.columns, column) {
			query.columns = append(query.columns, column)
		}
		if fresh {
			query.branches, fresh = append(query.branches, clean), false
		} else {
			query.branches[len(query.branches)-1] += joint + clean
		}
	}
	if length := query.encodedLength(); length > maxQueryBytes {
		return Query{}, fmt.Errorf("it takes %d bytes of a URL, and %d is the most; shorten it, or split it over two entries with `as`", length, maxQueryBytes)
	}
	return query, nil
}

var opposites = map[string][2]string{
	"<": {"<", ">"}, "<=": {"<", ">"}, ">": {"<", ">"}, ">=": {"<", ">"}, "BETWEEN": {"<", ">"},
	"LIKE": {"LIKE", "NOT LIKE"}, "NOT LIKE": {"LIKE", "NOT LIKE"}, "STARTSWITH": {"LIKE", "NOT LIKE"}, "ENDSWITH": {"LIKE", "NOT LIKE"},
}

func parseCondition(term string) (column, operator, value string, err error) {
	match := symbolCondition.FindStringSubmatch(term)
	if byWord := wordCondition.FindStringSubmatch(term); byWord != nil {
		match = byWord
	}
	if match == nil || strings.Contains(match[1], "QUERY") {
		return "", "", "", fmt.Errorf("%q is not a condition that nowlake can check; write column, operator and value as in "+
			"active=true^priority<3, or use \"Copy query\" on a list's breadcrumb (keyword and related-list conditions are not supported)", term)
	}
	column, operator, value = strings.ToLower(match[1]), match[3], match[4]
	if match[2] != "" {
		value = strings.TrimSpace(value)
	}
	if operator == "=" && strings.HasPrefix(value, "=") || operator == "<" && strings.HasPrefix(value, ">") {
		return "", "", "", fmt.Errorf("%q has no such operator; use = or !=", term)
	}
	return column, operator, value, nil
}

// CheckObeyed fails if the instance drops one of the filter's range conditions,
// as it may where the account lacks query_range on the column.
func (c *Client) CheckObeyed(ctx context.Context, table string, filter Query) error {
	for _, contradiction := range filter.contradictions {
		count, err := c.Count(ctx, table, contradiction)
		if err != nil {
			return err
		}
		if count > 0 {
			return fmt.Errorf("the instance ignores range conditions on %s, so the filter would let other rows through; "+
				"grant the account query_range on %s.%[1]s, or filter with = or IN", contradiction.columns[0], table)
		}
	}
	return nil
}
