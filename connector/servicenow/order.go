package servicenow

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"nowlake/connector/record"
)

// Sort is one column of an order.
type Sort struct {
	Column     string
	Descending bool
}

// ParseOrder finds the order in a filter, which ParseQuery drops.
func ParseOrder(text string) (order []Sort) {
	for term := range strings.SplitSeq(text, "^") {
		if column, ok := strings.CutPrefix(strings.TrimSpace(term), "ORDERBY"); ok {
			column, descending := strings.CutPrefix(column, "DESC")
			order = append(order, Sort{strings.ToLower(strings.TrimSpace(column)), descending})
		}
	}
	return order
}

// Sorted orders a query that is to be read by offset. The key breaks ties, so that pages do not overlap.
// Nothing more can be added to the result.
func (q Query) Sorted(order []Sort) Query {
	var terms []string
	for _, sort := range append(slices.Clip(order), Sort{Column: record.KeyColumn}) {
		if sort.Descending {
			sort.Column = "DESC" + sort.Column
		}
		terms = append(terms, "ORDERBY"+sort.Column)
	}
	return Query{branches: []string{strings.TrimPrefix(q.String()+"^"+strings.Join(terms, "^"), "^")}}
}

// CheckSorts fails if the instance would refuse or ignore an order by the column.
func (c *Client) CheckSorts(ctx context.Context, table, column string) error {
	page, err := c.Page(ctx, Read{Table: table, Query: Query{}.And(column + "ISNOTEMPTY"), Columns: []string{column}}, Window{Limit: 20})
	for _, row := range page.Rows {
		values, _ := record.Values(row.Payload) // the page was parsed once already
		if value := plainPrefix.FindString(values[column]); Quotable(value) {
			sorts, err := c.Ranges(ctx, table, column, value)
			if err == nil && !sorts {
				err = fmt.Errorf("the instance will not sort by %s; grant the account query_range on %s.%[1]s, or leave out the order", column, table)
			}
			return err
		}
	}
	return err
}
