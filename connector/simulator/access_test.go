package simulator_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"nowlake/connector/simulator"
)

func beforeC(row Row) bool { return row["sys_id"] < "c" }

func TestHiddenRowsAreCountedAndUseUpTheLimit(t *testing.T) {
	r := start(t, simulator.Options{})
	r.insertIDs("a", "b", "c", "d")
	undo := r.HideRows("u_item", beforeC)
	assert.Empty(t, r.ids("ORDERBYsys_id", "limit", "2"))
	assert.Equal(t, "c", r.ids("ORDERBYsys_id", "limit", "3"))
	assert.Equal(t, "4", r.get(items).header.Get("X-Total-Count"))
	assert.Equal(t, 404, r.get(items+"/a").status)
	assert.Equal(t, []string{"c", "d"}, valuesOf(r.Visible("u_item", ""), "sys_id"))
	assert.Equal(t, "a b c d", r.admin().ids("ORDERBYsys_id"))
	undo()
	assert.Equal(t, "a b c d", r.ids("ORDERBYsys_id"))
}

func TestFilteredRowsAreNotCounted(t *testing.T) {
	r := start(t, simulator.Options{})
	r.insertIDs("a", "c", "d")
	r.Insert("u_gadget", Row{"sys_id": "b"})
	r.FilterRows("u_gadget", beforeC)
	assert.Equal(t, "a c", r.ids("ORDERBYsys_id", "limit", "2"))
	assert.Equal(t, "3", r.get(items).header.Get("X-Total-Count"))
	assert.Equal(t, 404, r.get(items+"/b").status)
}

func TestForbiddenTable(t *testing.T) {
	r := start(t, simulator.Options{})
	r.Insert("u_item", Row{"owner": r.Insert("sys_user", Row{"name": "User 1"}), "name": "x"})
	r.Forbid("sys_user")
	assert.Equal(t, 403, r.get("/api/now/table/sys_user").status)
	assert.Equal(t, 403, r.get("/api/now/stats/sys_user").status)
	assert.Empty(t, r.Visible("sys_user", ""))
	assert.Equal(t, []object{{"name": "x"}}, r.rows(items, "fields", "name,owner.name"))
}

func TestHiddenColumnsAreLeftOut(t *testing.T) {
	r := start(t, simulator.Options{})
	r.insertIDs("a", "c")
	r.HideColumn("u_item", "name", beforeC)
	r.HideColumn("u_item", "size", nil)
	rows := r.rows(items, "query", "nameISEMPTY^ORDERBYsys_id", "exclude_reference_link", "true")
	assert.NotContains(t, rows[0], "name")
	assert.Contains(t, rows[1], "name")
	assert.NotContains(t, rows[1], "size")
	assert.NotContains(t, r.Visible("u_item", "")[0], "name")
	assert.Equal(t, 403, r.get(items, "query", "size=1").status)
}

func TestRangeACLs(t *testing.T) {
	r := start(t, simulator.Options{})
	r.insertIDs("a", "b", "c")
	undo := r.ForbidRanges("u_item", "sys_id")
	assert.Equal(t, 403, r.get(items, "query", "sys_id>a").status)
	assert.Equal(t, 403, r.get(items, "query", "ORDERBYsys_id").status)
	assert.Equal(t, "b", r.ids("sys_idINb^sys_updated_on>2020-01-01"))
	undo()
	r.IgnoreRanges("u_item", "sys_id")
	assert.Equal(t, "c b a", r.ids("sys_id>a^ORDERBYsys_id"))
	assert.Equal(t, "b", r.ids("sys_id=b"))
	assert.Len(t, r.Visible("u_item", "sys_id>a"), 2)
}
