package simulator_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"nowlake/connector/simulator"
)

type (
	Row    = simulator.Row
	object = map[string]any
)

var noon = time.Date(2026, 7, 1, 12, 0, 0, 0, time.UTC)

const items = "/api/now/v2/table/u_item"

// rig is a running instance with the table u_item and its child u_gadget, and a bare client.
type rig struct {
	*simulator.Instance
	t      *testing.T
	server *simulator.Server
	client *http.Client
	ctx    context.Context
	sign   func(*http.Request)
}

func start(t *testing.T, o simulator.Options) *rig {
	t.Helper()
	o.FrozenAt = noon
	sim := simulator.New(o)
	sim.CreateTable(simulator.Table{Name: "u_item", Audited: true, Columns: []simulator.Column{
		{Name: "name"},
		{Name: "size", Type: "longint"},
		{Name: "state", Type: "integer", Choices: []simulator.Choice{{Value: "1", Label: "New"}, {Value: "2", Label: "Done"}}},
		{Name: "owner", Reference: "sys_user"},
		{Name: "active", Type: "boolean"},
		{Name: "notes", Type: "journal_input"},
	}})
	sim.CreateTable(simulator.Table{Name: "u_gadget", Parent: "u_item", Columns: []simulator.Column{{Name: "volts"}}})
	server, err := sim.Start()
	require.NoError(t, err)
	t.Cleanup(server.Close)
	return &rig{
		Instance: sim, t: t, server: server, ctx: t.Context(),
		client: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}},
		sign:   func(r *http.Request) { r.SetBasicAuth(sim.Username, sim.Password) },
	}
}

func (r *rig) signedBy(sign func(*http.Request)) *rig {
	other := *r
	other.sign = sign
	return &other
}

func (r *rig) admin() *rig {
	return r.signedBy(func(req *http.Request) { req.SetBasicAuth(r.AdminUsername, r.AdminPassword) })
}

func (r *rig) insertIDs(ids ...string) {
	for _, id := range ids {
		r.Insert("u_item", Row{"sys_id": id})
	}
}

type response struct {
	status int
	header http.Header
	body   string
}

// try reads at most 8 MiB of the reply.
func (r *rig) try(method, path, body string) (response, error) {
	req, err := http.NewRequestWithContext(r.ctx, method, r.server.URL+path, strings.NewReader(body))
	if err != nil {
		return response{}, err
	}
	req.Header.Set("Content-Type", "application/json")
	r.sign(req)
	resp, err := r.client.Do(req)
	if err != nil {
		return response{}, err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(io.LimitReader(resp.Body, 8<<20))
	return response{resp.StatusCode, resp.Header, string(text)}, err
}

func (r *rig) do(method, path, body string) response {
	r.t.Helper()
	resp, err := r.try(method, path, body)
	require.NoError(r.t, err)
	return resp
}

// get takes pairs of a parameter, less "sysparm_", and its value.
func (r *rig) get(path string, pairs ...string) response {
	r.t.Helper()
	params := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		params.Add("sysparm_"+pairs[i], pairs[i+1])
	}
	return r.do(http.MethodGet, path+"?"+params.Encode(), "")
}

func (r *rig) rows(path string, pairs ...string) []object {
	r.t.Helper()
	resp := r.get(path, pairs...)
	require.Equal(r.t, http.StatusOK, resp.status, resp.body)
	var reply struct{ Result []object }
	require.NoError(r.t, json.Unmarshal([]byte(resp.body), &reply))
	return reply.Result
}

// ids are those of the items that a query serves, joined by spaces.
func (r *rig) ids(query string, pairs ...string) string {
	r.t.Helper()
	var ids []string
	for _, row := range r.rows(items, append(pairs, "query", query)...) {
		ids = append(ids, row["sys_id"].(string))
	}
	return strings.Join(ids, " ")
}

func valuesOf(rows []Row, column string) []string {
	values := []string{}
	for _, row := range rows {
		values = append(values, row[column])
	}
	return values
}
