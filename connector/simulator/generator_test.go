package simulator_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/simulator"
)

func TestGeneratorsFollowTheirSeedAndSize(t *testing.T) {
	generate := func(seed uint64) [][]Row {
		sim := simulator.New(simulator.Options{FrozenAt: noon})
		cmdb := sim.GenerateCMDB(simulator.CMDBOptions{Seed: seed, Applications: 20, Repositories: 100, Relationships: 300})
		require.Len(t, cmdb.Applications, 20)
		require.Len(t, cmdb.Repositories, 100)
		require.Len(t, sim.IDs("cmdb_rel_ci"), 300)
		sim.GenerateTable(simulator.WideTable{Name: "u_wide", Seed: seed, Rows: 5, Columns: 20})
		return [][]Row{sim.Visible("cmdb_rel_ci", ""), sim.Visible("incident", ""), sim.Visible("u_wide", "")}
	}
	assert.Equal(t, generate(1), generate(1))
	assert.NotEqual(t, generate(1), generate(2))
}

func TestWideTable(t *testing.T) {
	r := start(t, simulator.Options{})
	r.GenerateTable(simulator.WideTable{Name: "u_wide", Rows: 200, Columns: 100, IDPrefix: "abc"})
	const wide = "/api/now/table/u_wide"
	assert.InEpsilon(t, 3200, len(r.get(wide, "exclude_reference_link", "true").body)/200, 0.05)

	served := r.rows(wide, "exclude_reference_link", "true", "query", "sys_idSTARTSWITHabc^ORDERBYsys_id")
	require.Len(t, served, 200)
	for i, row := range r.Visible("u_wide", "u_user_4.active=true") {
		require.Len(t, row, 100)
		for name, value := range row {
			require.Equal(t, value, served[i][name], name)
		}
	}
	id := r.IDs("u_wide")[7]
	r.Update("u_wide", id, Row{"u_name_1": "changed"})
	assert.Equal(t, []string{id}, valuesOf(r.Visible("u_wide", "sys_updated_on>="+r.Stamp(noon.Add(-time.Hour))), "sys_id"))
}

func BenchmarkGenerateTable(b *testing.B) {
	for b.Loop() {
		simulator.New(simulator.Options{}).GenerateTable(simulator.WideTable{Name: "u_wide", Rows: 100_000, Columns: 100})
	}
}

func BenchmarkRequests(b *testing.B) {
	sim := simulator.New(simulator.Options{})
	sim.GenerateTable(simulator.WideTable{Name: "u_wide", Rows: 100_000, Columns: 100})
	const page = "sysparm_limit=1000&sysparm_exclude_reference_link=true&sysparm_suppress_pagination_header=true&"
	query := func(q string) string { return "sysparm_query=" + url.QueryEscape(q) }
	for _, c := range []struct{ name, params, encoding string }{
		{"page", page + query("sys_id>8^ORDERBYsys_id"), ""},
		{"page gzipped", page + query("sys_id>8^ORDERBYsys_id"), "gzip"},
		{"page with labels", page + "sysparm_display_value=all", ""},
		{"page of keys", page + "sysparm_fields=sys_id,sys_updated_on&sysparm_offset=90000", ""},
		{"count", "sysparm_limit=1&" + query("sys_id>1^sys_id<f"), ""},
		{"100 ids", page + query("sys_idIN"+strings.Join(sim.IDs("u_wide")[:100], ",")), ""},
		{"changed since", page + query("sys_updated_on>="+sim.Stamp(sim.Now())), ""},
	} {
		b.Run(c.name, func(b *testing.B) {
			req := httptest.NewRequest(http.MethodGet, fmt.Sprint("/api/now/table/u_wide?", c.params), nil)
			req.SetBasicAuth(sim.Username, sim.Password)
			req.Header.Set("Accept-Encoding", c.encoding)
			for b.Loop() {
				w := httptest.NewRecorder()
				w.Body = nil
				sim.ServeHTTP(w, req)
				require.Equal(b, http.StatusOK, w.Code)
			}
		})
	}
}
