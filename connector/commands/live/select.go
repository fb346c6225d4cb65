package live

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/AfterShip/clickhouse-sql-parser/parser"

	"nowlake/connector/servicenow"
)

const (
	// maxStatementBytes is well above what fits in a request's URL.
	maxStatementBytes = 32 << 10
	supported         = "a live query is SELECT columns FROM table, with WHERE, ORDER BY and LIMIT; for more, copy the table and use `nowlake sql`"
)

// ParseSelect reads a statement such as SELECT name_value FROM Actual.alm_asset WHERE ... It refuses all that it cannot honour.
func ParseSelect(statement string) (Query, error) {
	if len(statement) > maxStatementBytes {
		return Query{}, refuse("the statement is longer than the %d KiB that it may be", maxStatementBytes>>10)
	}
	statements, err := parser.NewParser(statement).ParseStmts()
	if err != nil {
		where, _, _ := strings.Cut(err.Error(), "\n")
		return Query{}, refuse(`the statement cannot be read: %.200s. Text goes in 'single quotes', and a name that is a keyword in "double quotes"`, where)
	}
	if len(statements) != 1 {
		return Query{}, refuse("give one statement: %s", supported)
	}
	selection, ok := statements[0].(*parser.SelectQuery)
	if !ok || selection.From == nil {
		return Query{}, refuse("%s", supported)
	}
	if err := only(selection, "SelectItems", "From", "Where", "OrderBy", "Limit", "Top"); err != nil {
		return Query{}, err
	}
	query := Query{Limit: All}
	for _, read := range []func(*parser.SelectQuery) error{query.readFrom, query.readColumns, query.readWhere, query.readOrder, query.readLimit} {
		if err := read(selection); err != nil {
			return Query{}, err
		}
	}
	return query, nil
}

var clauseNames = map[string]string{
	"HasDistinct": "DISTINCT", "GroupBy": "GROUP BY", "UnionAll": "UNION", "UnionDistinct": "UNION", "Alias": "an alias here", "InnerQuery": "a subquery",
}

// only refuses a node that has any part but those named, so that no clause is ever ignored.
func only(node any, parts ...string) error {
	for part, value := range reflect.ValueOf(node).Elem().Fields() {
		empty := value.IsZero() || value.Kind() == reflect.Slice && value.Len() == 0
		if !empty && part.Type != reflect.TypeFor[parser.Pos]() && !slices.Contains(parts, part.Name) {
			return refuse("%s is not supported: %s", cmp.Or(clauseNames[part.Name], strings.ToUpper(part.Name)), supported)
		}
	}
	return nil
}

func unsupported(node parser.Expr) error {
	return refuse("%.80s is not supported: %s", parser.Format(node), supported)
}

func (q *Query) readFrom(selection *parser.SelectQuery) error {
	source, ok := selection.From.Expr.(*parser.JoinTableExpr)
	if !ok {
		return refuse("a join is not supported; reach into a referenced table by a dot-walked name, such as caller_id.email")
	}
	table, ok := source.Table.Expr.(*parser.TableIdentifier)
	if !ok {
		return unsupported(source)
	}
	if q.Table = strings.ToLower(table.Table.Name); table.Database != nil {
		if q.view = map[string]view{"actual": actual, "display": display}[strings.ToLower(table.Database.Name)]; q.view == "" {
			return refuse("there is no schema %.80s; write Actual.%s, Display.%[2]s or %[2]s", table.Database.Name, q.Table)
		}
	}
	return cmp.Or(only(source, "Table"), only(source.Table, "Expr"))
}

func (q *Query) readColumns(selection *parser.SelectQuery) error {
	for _, item := range selection.SelectItems {
		name, ok := nameOf(item.Expr)
		if !ok || name == "*" && len(selection.SelectItems) > 1 || len(item.Modifiers) > 0 {
			return unsupported(item)
		}
		column := Column{Name: name}
		if item.Alias != nil {
			column.As = item.Alias.Name
		}
		if name != "*" {
			q.Columns = append(q.Columns, column)
		}
	}
	return nil
}

// nameOf reads a column's name, which may be dot-walked.
func nameOf(node parser.Expr) (string, bool) {
	switch node := node.(type) {
	case *parser.Ident:
		return node.Name, node.QuoteType != parser.Unquoted || !slices.Contains([]string{"true", "false", "null"}, strings.ToLower(node.Name))
	case *parser.Path:
		hops := make([]string, len(node.Fields))
		for i, hop := range node.Fields {
			hops[i] = hop.Name
		}
		return strings.Join(hops, "."), true
	}
	return "", false
}

func (q *Query) readWhere(selection *parser.SelectQuery) (err error) {
	if selection.Where != nil {
		q.where, err = clausesOf(selection.Where.Expr, false)
	}
	return err
}

func (q *Query) readOrder(selection *parser.SelectQuery) error {
	if selection.OrderBy == nil {
		return nil
	}
	for _, item := range selection.OrderBy.Items {
		sort, ok := item.(*parser.OrderExpr)
		if !ok || only(sort, "Expr", "Direction") != nil {
			return unsupported(item)
		}
		name, ok := nameOf(sort.Expr)
		if !ok {
			return unsupported(selection.OrderBy)
		}
		if i := slices.IndexFunc(q.Columns, func(column Column) bool { return strings.EqualFold(column.As, name) }); i >= 0 {
			name = q.Columns[i].Name
		}
		q.order = append(q.order, servicenow.Sort{Column: name, Descending: sort.Direction == parser.OrderDirectionDesc})
	}
	return only(selection.OrderBy, "Items")
}

func (q *Query) readLimit(selection *parser.SelectQuery) error {
	take := func(clause, count parser.Expr, part string) error {
		limit, err := strconv.Atoi(parser.Format(count))
		if err != nil || limit < 0 {
			return unsupported(clause)
		}
		q.Limit = min(q.Limit, limit)
		return only(clause, part)
	}
	if top := selection.Top; top != nil {
		if err := take(top, top.Number, "Number"); err != nil {
			return err
		}
	}
	if limit := selection.Limit; limit != nil {
		if err := only(limit, "Limit"); err != nil {
			return err
		}
		return take(limit, limit.Limit, "Limit")
	}
	return nil
}
