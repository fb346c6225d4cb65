package simulator

import (
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"
)

const (
	listStart = `{"result":[`
	// maxLinkedQuery is the longest query that fits the Link header's URLs. The
	// real limit is not published.
	maxLinkedQuery = 2048
)

func (x *exchange) list(t *table, found result) *reply {
	linked := !x.req.flag("sysparm_suppress_pagination_header")
	if linked && len(x.req.Query) > maxLinkedQuery {
		return failure(http.StatusBadRequest, "Pagination not supported",
			"The requested query is too long to build the response pagination header URLs. "+
				"Shorten it, or set sysparm_suppress_pagination_header")
	}
	page := x.account().readable(found.page(x.req.Offset, x.req.Limit))
	if len(page) == 0 && x.req.version == "v1" {
		return notFound()
	}

	w := x.newRenderer(t, x.req, x.account())
	body := append((*x.buffer)[:0], listStart...)
	half := len(body)
	for i, r := range page {
		if i > 0 {
			body = append(body, ',')
		}
		if body = w.appendRecord(body, r); i <= (len(page)-1)/2 {
			half = len(body)
		}
	}
	*x.buffer = append(body, "]}"...)

	answer := rawJSON(http.StatusOK, *x.buffer)
	answer.rows, answer.values, answer.half = len(page), w.values, half
	total := len(found.rows)
	if !x.req.flag("sysparm_no_count") {
		answer.with("X-Total-Count", strconv.Itoa(total))
	}
	if linked && x.req.Limit > 0 && total > x.req.Limit {
		answer.with("Link", x.req.pageLinks(total))
	}
	return answer
}

func (r *Request) pageLinks(total int) string {
	var links []string
	params := maps.Clone(r.Params)
	add := func(relation string, offset int) {
		params.Set("sysparm_offset", strconv.Itoa(offset))
		links = append(links, fmt.Sprintf("<%s%s?%s>;rel=%q", r.origin, r.Path, params.Encode(), relation))
	}
	add("first", 0)
	if r.Offset > 0 {
		add("prev", max(0, r.Offset-r.Limit))
	}
	if r.Offset+r.Limit < total {
		add("next", r.Offset+r.Limit)
	}
	add("last", (total-1)/r.Limit*r.Limit)
	return strings.Join(links, ",")
}

func (x *exchange) get(t *table) *reply {
	r := x.find(t, x.req.ID)
	if r == nil || !x.account().canRead(r) {
		return notFound()
	}
	return x.single(http.StatusOK, t, r)
}

func (x *exchange) single(status int, t *table, r *row) *reply {
	w := x.newRenderer(t, x.req, x.account())
	answer := rawJSON(status, append(w.appendRecord([]byte(`{"result":`), r), '}'))
	answer.rows, answer.values = 1, w.values
	return answer
}
