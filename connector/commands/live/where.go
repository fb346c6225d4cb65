package live

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/AfterShip/clickhouse-sql-parser/parser"
)

// An encoded query has no brackets, but OR binds tighter than AND. So a WHERE becomes
// a list of clauses, all of which must hold, each by any one of its terms.
type clause []term

// term is one condition, with the instance's operator.
type term struct {
	name, operator string
	values         []string
	// field is what name turns out to stand for.
	field field
}

// maxTerms bounds the multiplying out of an OR of ANDs. More would not fit a request.
const maxTerms = 400

// opposites pairs each operator with the one that holds for every other value that is not empty.
var opposites = map[string]string{
	"=": "!=", "!=": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">", "IN": "NOT IN", "NOT IN": "IN",
	"LIKE": "NOT LIKE", "NOT LIKE": "LIKE", "ISEMPTY": "ISNOTEMPTY", "ISNOTEMPTY": "ISEMPTY",
}

// clausesOf reads a condition, or with not, its negation.
func clausesOf(node parser.Expr, not bool) ([]clause, error) {
	switch node := node.(type) {
	case *parser.ParamExprList:
		if len(node.Items.Items) == 1 && node.ColumnArgList == nil && !node.Items.HasDistinct {
			return clausesOf(node.Items.Items[0], not)
		}
	case *parser.ColumnExpr:
		return clausesOf(node.Expr, not)
	case *parser.UnaryExpr:
		if strings.EqualFold(string(node.Kind), "NOT") {
			return clausesOf(node.Expr, !not)
		}
	case *parser.IsNullExpr:
		return condition(node, node.Expr, "ISEMPTY", not)
	case *parser.IsNotNullExpr:
		return condition(node, node.Expr, "ISNOTEMPTY", not)
	case *parser.BetweenClause:
		return clausesOf(&parser.BinaryOperation{
			Operation: "AND",
			LeftExpr:  &parser.BinaryOperation{LeftExpr: node.Expr, Operation: ">=", RightExpr: node.Between},
			RightExpr: &parser.BinaryOperation{LeftExpr: node.Expr, Operation: "<=", RightExpr: node.And},
		}, not != node.Not)
	case *parser.Ident, *parser.Path:
		return condition(node, node, "=", not, "true")
	case *parser.BinaryOperation:
		operator := strings.ToUpper(string(node.Operation))
		if operator != "AND" && operator != "OR" {
			return comparison(node, operator, not)
		}
		left, errLeft := clausesOf(node.LeftExpr, not)
		right, errRight := clausesOf(node.RightExpr, not)
		if err := cmp.Or(errLeft, errRight); err != nil || (operator == "AND") != not {
			return append(left, right...), err
		}
		return either(left, right)
	}
	return nil, unsupported(node)
}

func either(left, right []clause) (clauses []clause, err error) {
	terms := 0
	for _, a := range left {
		for _, b := range right {
			if terms += len(a) + len(b); terms > maxTerms {
				return nil, refuse("the WHERE comes to over %d conditions once its ORs are multiplied out; use IN, or split the query", maxTerms)
			}
			clauses = append(clauses, slices.Concat(a, b))
		}
	}
	return clauses, nil
}

func comparison(node *parser.BinaryOperation, operator string, not bool) ([]clause, error) {
	if rest, negated := strings.CutPrefix(operator, "NOT "); negated {
		operator, not = rest, !not
	}
	operands := []parser.Expr{node.RightExpr}
	if list, ok := node.RightExpr.(*parser.ParamExprList); ok && operator == "IN" {
		operands = list.Items.Items
	}
	var values []string
	for _, operand := range operands {
		value, err := literal(operand)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	switch operator {
	case "<>":
		operator = "!="
	case "LIKE", "ILIKE":
		var err error
		if operator, values[0], err = like(values[0]); err != nil {
			return nil, err
		}
		return condition(node, node.LeftExpr, operator, not, values...)
	}
	if opposites[operator] == "" || len(values) == 0 {
		return nil, unsupported(node)
	}
	return condition(node, node.LeftExpr, operator, not, values...)
}

// condition gives SQL's meaning to one operator: an empty value is NULL, which is neither equal nor unequal.
func condition(whole, column parser.Expr, operator string, not bool, values ...string) ([]clause, error) {
	name, ok := nameOf(column)
	if !ok {
		return nil, refuse("%.80s is not supported: a condition has a column on the left and a value on the right", parser.Format(whole))
	}
	if not {
		if operator = opposites[operator]; operator == "" {
			return nil, refuse("%.80s cannot be negated by the instance, which has only NOT LIKE '%%text%%'", parser.Format(whole))
		}
	}
	filled := clause{{name: name, operator: "ISNOTEMPTY"}}
	switch {
	case operator == "=" && values[0] == "":
		return []clause{{{name: name, operator: "ISEMPTY"}}}, nil
	case operator == "!=" && values[0] == "":
		return []clause{filled}, nil
	case operator == "!=" || strings.HasPrefix(operator, "NOT "):
		return []clause{{{name: name, operator: operator, values: values}}, filled}, nil
	}
	return []clause{{{name: name, operator: operator, values: values}}}, nil
}

var number = regexp.MustCompile(`^-?[0-9]+(\.[0-9]+)?$`)

// literal reads a value. Within quotes, a doubled quote is one and a backslash is itself.
func literal(node parser.Expr) (string, error) {
	switch node := node.(type) {
	case *parser.ColumnExpr:
		return literal(node.Expr)
	case *parser.StringLiteral:
		return strings.ReplaceAll(node.Literal, "''", "'"), nil
	}
	text := strings.ToLower(strings.ReplaceAll(parser.Format(node), " ", ""))
	switch {
	case text == "null":
		return "", refuse("nothing is equal or unequal to NULL; write IS NULL or IS NOT NULL")
	case text != "true" && text != "false" && !number.MatchString(text):
		return "", refuse("%.80s is not a plain value; write a number, true, false, or text in 'single quotes'", parser.Format(node))
	}
	return text, nil
}

var likePattern = regexp.MustCompile(`(?s)^(%*)((?:[^%_\\]|\\.)+)(%*)$`)

// like finds the instance's operator for a pattern.
func like(pattern string) (operator, text string, err error) {
	match := likePattern.FindStringSubmatch(pattern)
	if match == nil {
		return "", "", refuse(`LIKE '%.80s' is not supported: the instance has %% only before and after a text, and no _; write \_ for an underscore`, pattern)
	}
	text = strings.NewReplacer(`\\`, `\`, `\_`, "_", `\%`, "%").Replace(match[2])
	return map[[2]bool]string{
		{false, false}: "=", {false, true}: "STARTSWITH", {true, false}: "ENDSWITH", {true, true}: "LIKE",
	}[[2]bool{match[1] != "", match[3] != ""}], text, nil
}
