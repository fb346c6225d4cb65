package servicenow

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/record"
	"nowlake/connector/simulator"
)

func TestFiltersAsPeopleTypeThem(t *testing.T) {
	for typed, clean := range map[string]string{
		"":                                   "",
		"active=true^priority<3^EQ":          "active=true^priority<3",
		" ^Active = true^\n  priority < 3^":  "active=true^priority<3",
		"active%3Dtrue%5Epriority%3C3":       "active=true^priority<3",
		"a=1^ORb=2^NQc=3^EQ^ORDERBYDESCname": "a=1^ORb=2^NQc=3",
		"nameLIKEa=b^ORowner.nameISEMPTY":    "nameLIKEa=b^ORowner.nameISEMPTY",
		"stateNOT IN1,2^GROUPBYstate":        "stateNOT IN1,2",
	} {
		query, err := ParseQuery(typed)
		require.NoError(t, err, typed)
		assert.Equal(t, clean, query.String(), typed)
	}
	for typed, cause := range map[string]string{
		"tier is gold": "not a condition", "tier": "not a condition", "tier==gold": "no such operator", "tier<>gold": "no such operator",
		"name=a^^b": "cannot hold ^", "a=1^EQ^b=2": "follows ^EQ", "123TEXTQUERY321=mail": "keyword",
		"name=" + strings.Repeat("x", 5000): "shorten it",
	} {
		_, err := ParseQuery(typed)
		assert.ErrorContains(t, err, cause, typed)
	}
}

func TestLookupsFitAURL(t *testing.T) {
	query, err := ParseQuery("a=1^NQa=2^NQa=3")
	require.NoError(t, err)
	var ids, asked []string
	for i := range 1000 {
		ids = append(ids, fmt.Sprintf("%032x", i))
	}
	for _, lookup := range query.Lookups(record.KeyColumn, ids, 1000) {
		asked = append(asked, lookup.Values...)
		assert.Less(t, len(url.QueryEscape(lookup.Query.Within(record.Span{After: ids[0]}).String()))+1000, 7000)
	}
	assert.Equal(t, ids, asked)
}

// FuzzQuery holds the rewriter to the simulator's own reading of queries: a filter
// with bounds added matches exactly the filter's rows within them, and a key stays a key.
func FuzzQuery(f *testing.F) {
	for _, seed := range []string{
		"", "a=1", "a=1^ORb=2^a!=0", "a=1^NQb=2^EQ", "a=1^NQb=2^ORa=0^NQaISEMPTY^ORDERBYb", "aIN0,2^bLIKE1", "^NQa=1", "a=1^NQ^ORb=1", "a = 1", "a=^ORb>",
	} {
		f.Add(seed, "k4")
	}
	f.Add("a=1", "x^NQa=2")
	f.Add("a=1", "javascript:gs.now()")
	sim := simulator.New(simulator.Options{})
	sim.CreateTable(simulator.Table{Name: "u_t", Columns: []simulator.Column{{Name: "a"}, {Name: "b"}}})
	for i := range 9 {
		sim.Insert("u_t", simulator.Row{"sys_id": fmt.Sprint("k", i), "a": fmt.Sprint(i % 3), "b": fmt.Sprint(i / 3)})
	}
	// The oracle panics at a term that the instance would drop.
	matching := func(query string) (ids []string, valid bool) {
		defer func() { valid = recover() == nil }()
		for _, row := range sim.Visible("u_t", query) {
			ids = append(ids, row["sys_id"])
		}
		slices.Sort(ids)
		return ids, true
	}
	f.Fuzz(func(t *testing.T, filter, key string) {
		query, err := ParseQuery(filter)
		if err != nil {
			return
		}
		again, err := ParseQuery(query.String())
		require.NoError(t, err)
		require.Equal(t, query.String(), again.String())
		all, valid := matching(query.String())
		if !valid {
			return // a column that the table lacks, which is checked elsewhere
		}
		if asTyped, valid := matching(filter); valid && filter == query.String()+"^EQ" {
			require.Equal(t, asTyped, all)
		}
		bounded, valid := matching(query.Within(record.Span{After: "k2", UpTo: "k6"}).String())
		require.True(t, valid)
		require.ElementsMatch(t, slices.DeleteFunc(slices.Clone(all), func(id string) bool { return id <= "k2" || id > "k6" }), bounded)

		lookup := query.Lookups(record.KeyColumn, []string{key}, 0)[0]
		found, valid := matching(lookup.Query.String())
		require.True(t, valid)
		require.Subset(t, all, found)
		require.Equal(t, slices.Contains(all, key), slices.Contains(found, key))
		for _, id := range found {
			require.True(t, lookup.Loose || strings.EqualFold(id, key))
		}
	})
}
