package simulator_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/simulator"
)

func TestDisplayModesAndLinks(t *testing.T) {
	r := start(t, simulator.Options{})
	r.Insert("sys_user", Row{"sys_id": "u", "name": "User 1"})
	r.Insert("u_item", Row{"sys_id": "a", "owner": "u", "state": "1"})
	link := r.server.URL + "/api/now/table/sys_user/u"
	read := func(pairs ...string) object {
		return r.rows(items, append(pairs, "fields", "state,owner,nothing,owner.manager")...)[0]
	}
	assert.Equal(t, object{"state": "1", "owner": object{"link": link, "value": "u"}, "owner.manager": ""}, read())
	assert.Equal(t, object{"state": "1", "owner": "u", "owner.manager": ""}, read("exclude_reference_link", "true"))
	assert.Equal(t, object{"state": "New", "owner": object{"link": link, "display_value": "User 1"}, "owner.manager": ""},
		read("display_value", "true"))
	assert.Equal(t, object{
		"state":         object{"display_value": "New", "value": "1"},
		"owner":         object{"display_value": "User 1", "link": link, "value": "u"},
		"owner.manager": object{"display_value": "", "value": ""},
	}, read("display_value", "all"))
}

func TestAParentServesItsChildrenWithoutTheirColumns(t *testing.T) {
	r := start(t, simulator.Options{})
	r.Insert("u_gadget", Row{"sys_id": "g", "volts": "5"})
	r.insertIDs("a")
	want := `{"sys_id":"g","sys_class_name":"u_gadget","sys_created_on":"2026-07-01 12:00:00","sys_updated_on":"2026-07-01 12:00:00",
		"sys_mod_count":"0","name":"","size":"","state":"","owner":"","active":"false","notes":""`
	assert.JSONEq(t, `{"result":`+want+`}}`, r.get(items+"/g").body)
	assert.JSONEq(t, `{"result":`+want+`}}`, r.get(items+"/g", "exclude_reference_link", "true").body)
	assert.JSONEq(t, `{"result":[`+want+`,"volts":"5"}]}`, r.get("/api/now/table/u_gadget").body)
}

func TestPagingHeaders(t *testing.T) {
	r := start(t, simulator.Options{})
	r.insertIDs("a", "b", "c", "d", "e")
	assert.Equal(t, "c d", r.ids("ORDERBYsys_id", "limit", "2", "offset", "2"))
	assert.Equal(t, "a", r.ids("ORDERBYDESCsys_id", "limit", "2", "offset", "4"))
	assert.Empty(t, r.ids("", "offset", "9"))

	header := r.get(items, "limit", "2", "offset", "2").header
	page := "<" + r.server.URL + items + "?sysparm_limit=2&sysparm_offset="
	assert.Equal(t, page+`0>;rel="first",`+page+`0>;rel="prev",`+page+`4>;rel="next",`+page+`4>;rel="last"`, header.Get("Link"))
	assert.Equal(t, "5", header.Get("X-Total-Count"))
	assert.Contains(t, header.Get("Set-Cookie"), "JSESSIONID=")
	assert.Regexp(t, `^sem_wait;dur=\d+, sesh_wait;dur=\d+$`, header.Get("Server-Timing"))

	assert.NotContains(t, r.get(items).header, "Link")
	header = r.get(items, "limit", "2", "no_count", "true", "suppress_pagination_header", "true").header
	assert.NotContains(t, header, "Link")
	assert.NotContains(t, header, "X-Total-Count")
}

func TestRefusals(t *testing.T) {
	r := start(t, simulator.Options{})
	long := "sys_idIN" + strings.Repeat("a", 3000)
	for _, c := range []struct {
		got    response
		status int
		text   string
	}{
		{r.get(items), 200, `{"result":[]}`},
		{r.get("/api/now/v1/table/u_item"), 404, "No Record found"},
		{r.get(items + "/gone"), 404, "ACL restricts"},
		{r.get("/api/now/table/u_nothing"), 400, "Invalid table u_nothing"},
		{r.get("/api/now/nothing"), 400, "does not represent any resource"},
		{r.get(items, "query", long), 400, "Pagination not supported"},
		{r.get(items, "query", long, "suppress_pagination_header", "true"), 200, `{"result":[]}`},
		{r.get(items, "query", long+long+long), 414, "<html>"},
	} {
		assert.Equal(t, c.status, c.got.status, c.text)
		assert.Contains(t, c.got.body, c.text)
	}
}

func TestAwkwardValues(t *testing.T) {
	r := start(t, simulator.Options{})
	value := "\"quoted\" \\u0041 \\ \x00\t\r\n ${x} é😀" + strings.Repeat("x", 3<<20)
	id := r.Insert("u_item", Row{"name": value})
	r.Update("u_item", id, Row{"size": "1"})
	assert.Equal(t, value, r.rows(items)[0]["name"])

	r.Update("u_item", id, Row{"name": "a" + simulator.LoneSurrogate + "b"})
	assert.Equal(t, `{"result":[{"name":"a\ud800b"}]}`, r.get(items, "fields", "name").body)
	assert.Equal(t, "a"+simulator.LoneSurrogate+"b", r.Get("u_item", id)["name"])
}

func TestGzip(t *testing.T) {
	for noGzip, want := range map[bool]string{false: "gzip", true: ""} {
		r := start(t, simulator.Options{NoGzip: noGzip})
		got := r.signedBy(func(req *http.Request) {
			r.sign(req)
			req.Header.Set("Accept-Encoding", "gzip")
		}).get(items)
		assert.Equal(t, want, got.header.Get("Content-Encoding"))
		assert.Equal(t, noGzip, strings.HasPrefix(got.body, "{"))
	}
}

func TestAggregates(t *testing.T) {
	r := start(t, simulator.Options{})
	for _, row := range []Row{{"state": "1", "size": "9"}, {"state": "1", "size": "10"}, {"state": "2"}} {
		r.Insert("u_item", row)
	}
	r.HideRows("u_item", nil)
	const stats = "/api/now/stats/u_item"
	assert.JSONEq(t, `{"result":{"stats":{"count":"3","min":{"size":"9"},"max":{"size":"10"},"sum":{"size":"19"},"avg":{"size":"9.5000"}}}}`,
		r.get(stats, "count", "true", "min_fields", "size", "max_fields", "size", "sum_fields", "size", "avg_fields", "size").body)
	assert.JSONEq(t, `{"result":[{"stats":{"count":"2"},"groupby_fields":[{"field":"state","value":"1"}]},
		{"stats":{"count":"1"},"groupby_fields":[{"field":"state","value":"2"}]}]}`, r.get(stats, "count", "true", "group_by", "state").body)
}

func TestViews(t *testing.T) {
	r := start(t, simulator.Options{})
	r.Insert("sys_user", Row{"sys_id": "u", "name": "User 1"})
	for _, owner := range []string{"u", "u", "u", ""} {
		r.Insert("u_item", Row{"owner": owner})
	}
	r.CreateView(simulator.View{
		Name:  "u_owned",
		Left:  simulator.ViewSide{Table: "u_item", Prefix: "item", On: "owner"},
		Right: simulator.ViewSide{Table: "sys_user", Prefix: "usr", On: "sys_id"},
	})
	ids := r.IDs("u_owned")
	require.Len(t, ids, 3)
	r.Update("sys_user", "u", Row{"name": "Renamed"})
	assert.Equal(t,
		[]object{{"sys_id": ids[2], "usr_name": "Renamed"}, {"sys_id": ids[1], "usr_name": "Renamed"}, {"sys_id": ids[0], "usr_name": "Renamed"}},
		r.rows("/api/now/table/u_owned", "query", "sys_id>"+ids[1]+"^ORDERBYsys_id", "fields", "sys_id,usr_name"))
	assert.Empty(t, r.Visible("sys_db_object", "name=u_owned"))
}
