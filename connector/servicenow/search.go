package servicenow

import (
	"context"

	"nowlake/connector/record"
)

// Keys reads the keys of a query's rows, and nothing else.
func Keys(table string, query Query) Read {
	return Read{Table: table, Query: query, Columns: []string{record.KeyColumn}}
}

// ByKey matches a row, and perhaps others if its key cannot be named in a query.
func ByKey(id string) Query { return Query{}.Lookups(record.KeyColumn, []string{id}, 0)[0].Query }

// FirstVisible returns the first page of a query that has a row which the account can read, or an empty page.
func (c *Client) FirstVisible(ctx context.Context, table string, query Query, columns ...string) (Page, error) {
	return c.Search(ctx, table, query, columns, func(page Page) bool { return len(page.Rows) > 0 })
}

// Search returns the first page of a query that is wanted, or else the last. The page has the keys, and the
// names but not the values of columns. It needs no right to sort, and rows may move meanwhile.
func (c *Client) Search(ctx context.Context, table string, query Query, columns []string, wanted func(Page) bool) (Page, error) {
	read := Keys(table, query)
	read.Columns, read.Sizer = append(read.Columns, columns...), NewSizer(NarrowPage)
	read.Shape.Rule = func(string) record.Rule { return record.Rule{Mask: true} } // so that no value is too large
	for window := (Window{Limit: 50, Count: true}); ; {
		page, err := c.Page(ctx, read, window)
		window.Offset += page.Limit
		if err != nil || wanted(page) || window.Offset >= page.Count {
			return page, err
		}
		window.Limit = min(page.Limit*10, read.Sizer.Size())
	}
}
