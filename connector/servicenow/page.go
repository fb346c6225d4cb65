package servicenow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"nowlake/connector/record"
)

// Read says which rows and columns to ask for.
type Read struct {
	Table string
	Query Query
	// Columns are those to ask for; none means all.
	Columns []string
	// Labels asks for display values beside the raw ones.
	Labels bool
	Shape  record.Shape
	// Bulk marks a read of whole rows, which small requests go ahead of.
	Bulk bool
	// Sizer sets the size of a scan's pages; nil is the default for a few narrow columns.
	Sizer *Sizer
}

// Where returns the read with another query.
func (r Read) Where(query Query) Read {
	r.Query = query
	return r
}

// Window says which part of a read's rows one page holds.
type Window struct {
	Limit, Offset int
	// Ordered sorts by sys_id.
	Ordered bool
	// Count asks how many rows match, which costs the instance a second query.
	Count bool
}

// Page is one whole reply.
type Page struct {
	Rows []record.Row
	// Columns are those served, and whether any row has a value there.
	Columns map[string]bool
	// Limit is the one that the reply was for: less than asked if the instance cancelled that.
	// Rows hidden by an ACL use it up too, so a short page says nothing of the end.
	Limit int
	// Count is how many rows match, hidden ones included; -1 if it was not asked for.
	Count int
	// Date is the instance's clock.
	Date time.Time
}

// Page reads one page, making it smaller until the instance can serve it.
func (c *Client) Page(ctx context.Context, read Read, window Window) (page Page, err error) {
	err = c.retry(ctx, func(retry int) error {
		call := request{
			method: http.MethodGet, path: []string{read.Table}, query: parameters(read, window),
			bulk: read.Bulk, sizeHint: read.Sizer.bytesFor(window.Limit),
		}
		answer, err := c.send(ctx, call)
		if page = (Page{}); err == nil {
			page, err = readPage(answer, read.Shape, window)
		}
		if err == nil {
			read.Sizer.served(page, len(answer.body), answer.took)
		}
		logRequest(ctx, call, answer, len(page.Rows), retry, err)
		return err
	}, func(divisor int) bool {
		before := window.Limit
		window.Limit = max(1, before/divisor)
		read.Sizer.failed(window.Limit)
		return window.Limit < before
	})
	return page, err
}

// Count asks how many rows match, hidden ones included.
func (c *Client) Count(ctx context.Context, table string, query Query) (int, error) {
	page, err := c.Page(ctx, Read{Table: table, Query: query, Columns: []string{record.KeyColumn}}, Window{Limit: 1, Count: true})
	return page.Count, err
}

// SignIn tries the address and the credentials with one small request for a table.
// Whether that table can be read does not matter here.
func (c *Client) SignIn(ctx context.Context, table string) error {
	_, err := c.Page(ctx, Read{Table: table, Columns: []string{record.KeyColumn}}, Window{Limit: 1})
	if Unreadable(err) {
		return nil
	}
	return err
}

func parameters(read Read, window Window) url.Values {
	values := url.Values{
		"sysparm_limit":                      {strconv.Itoa(window.Limit)},
		"sysparm_display_value":              {"false"},
		"sysparm_exclude_reference_link":     {"true"},
		"sysparm_suppress_pagination_header": {"true"},
	}
	query := read.Query.String()
	if window.Ordered {
		query = strings.TrimPrefix(query+"^ORDERBY"+record.KeyColumn, "^")
	}
	if query != "" {
		values.Set("sysparm_query", query)
	}
	if window.Offset > 0 {
		values.Set("sysparm_offset", strconv.Itoa(window.Offset))
	}
	if !window.Count {
		values.Set("sysparm_no_count", "true")
	}
	if len(read.Columns) > 0 {
		values.Set("sysparm_fields", strings.Join(read.Columns, ","))
	}
	if read.Labels {
		values.Set("sysparm_display_value", "all")
	}
	return values
}

func readPage(answer reply, shape record.Shape, window Window) (Page, error) {
	builder := record.NewBuilder(shape)
	rows, err := readRows(answer.body, builder)
	if err != nil {
		return Page{}, err
	}
	page := Page{Rows: rows, Columns: builder.Columns(), Limit: window.Limit, Count: -1}
	if page.Date, err = http.ParseTime(answer.header.Get("Date")); err != nil {
		return Page{}, missingHeader("Date")
	}
	if window.Count {
		if page.Count, err = strconv.Atoi(answer.header.Get("X-Total-Count")); err != nil || page.Count < 0 {
			return Page{}, missingHeader("X-Total-Count")
		}
	}
	return page, nil
}

func missingHeader(name string) error {
	return &transientError{error: fmt.Errorf("the reply has no %s header, without which no copy can be shown whole; let it through any gateway in between", name)}
}

// readRows accepts only a complete object whose result holds nothing but rows,
// with no error beside it. A cancelled request is a 200 in every other shape.
func readRows(body []byte, builder *record.Builder) ([]record.Row, error) {
	parser := record.NewParser(body, builder)
	if token, err := parser.ReadToken(); err != nil || token.Kind() != '{' {
		return nil, &transientError{error: fmt.Errorf("the instance sent %.20q in place of a page", body), shrink: 2}
	}
	var rows []record.Row
	found := false
	for parser.PeekKind() == '"' {
		name, err := parser.ReadToken()
		switch {
		case err != nil:
		case name.String() == "error":
			return nil, cancelled("the instance cancelled the request: %s", failureText(body))
		case name.String() == "result" && found:
			err = record.ErrNotARow
		case name.String() == "result":
			found = true
			rows, err = readResult(parser)
		default:
			err = parser.SkipValue()
		}
		if err != nil {
			return nil, brokenPage(err)
		}
	}
	if _, err := parser.ReadToken(); err != nil {
		return nil, brokenPage(err)
	}
	if _, err := parser.ReadToken(); !errors.Is(err, io.EOF) || !found {
		return nil, brokenPage(record.ErrNotARow)
	}
	return rows, nil
}

func readResult(parser *record.Parser) (rows []record.Row, err error) {
	if token, err := parser.ReadToken(); err != nil || token.Kind() != '[' {
		return nil, errors.Join(err, record.ErrNotARow)
	}
	for parser.PeekKind() != ']' {
		row, err := parser.Row()
		if err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	_, err = parser.ReadToken()
	return rows, err
}

// brokenPage tells a page that was cut short from a row that cannot be stored, which is final.
func brokenPage(err error) error {
	if _, syntax := errors.AsType[*jsontext.SyntacticError](err); syntax || errors.Is(err, record.ErrNotARow) || errors.Is(err, io.EOF) {
		return cancelled("the instance cancelled the request: its reply is cut short")
	}
	return err
}
