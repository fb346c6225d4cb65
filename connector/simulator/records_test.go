package simulator_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/simulator"
)

func TestWhatEachUpdateStamps(t *testing.T) {
	r := start(t, simulator.Options{})
	r.insertIDs("a")
	state := func() []string {
		row := r.Get("u_item", "a")
		return []string{row["name"], row["sys_updated_on"], row["sys_mod_count"]}
	}
	r.Advance(time.Hour)
	r.UpdateSilently("u_item", "a", Row{"name": "silent"})
	assert.Equal(t, []string{"silent", "2026-07-01 12:00:00", "0"}, state())
	r.CommitLate("u_item", Row{"sys_id": "a", "name": "late"}, 5*time.Minute)
	assert.Equal(t, []string{"late", "2026-07-01 12:55:00", "1"}, state())
	r.Update("u_item", "a", Row{"name": "plain", "notes": "a note"})
	assert.Equal(t, []string{"plain", "2026-07-01 13:00:00", "2"}, state())

	audit := r.Visible("sys_audit", "documentkey=a^ORDERBYrecord_checkpoint")
	require.Equal(t, []string{"late", "plain"}, valuesOf(audit, "newvalue"))
	assert.NotContains(t, audit[0], "sys_updated_on")
	assert.Empty(t, r.Get("u_item", "a")["notes"])
	assert.Equal(t, []string{"a note"}, valuesOf(r.Visible("sys_journal_field", "element_id=a"), "value"))
}

func TestRemovals(t *testing.T) {
	r := start(t, simulator.Options{})
	for _, id := range []string{"deleted", "unlogged", "archived", "moved"} {
		r.Insert("u_gadget", Row{"sys_id": id, "volts": "5"})
	}
	r.Advance(time.Hour)
	deleted := r.Delete("u_item", "deleted")
	r.DeleteUnlogged("u_item", "unlogged")
	r.Archive("u_gadget", "archived")
	r.Reclassify("u_gadget", "moved", "u_item")
	r.Delete("sys_properties", r.IDs("sys_properties")[0])

	log := r.Visible("sys_audit_delete", "")
	require.Len(t, log, 1)
	assert.Subset(t, log[0], Row{"tablename": "u_gadget", "documentkey": "deleted", "sys_created_on": "2026-07-01 13:00:00"})
	assert.Empty(t, r.IDs("u_gadget"))
	assert.Equal(t, []string{"moved"}, r.IDs("u_item"))
	assert.Subset(t, r.Get("u_item", "moved"), Row{"sys_class_name": "u_item", "sys_mod_count": "1"})
	assert.Equal(t, "5", r.Get("ar_u_gadget", "archived")["volts"])

	r.Restore(deleted)
	assert.Subset(t, r.Get("u_gadget", "deleted"), Row{"volts": "5", "sys_updated_on": "2026-07-01 12:00:00"})
	r.PruneDeleteLog()
	assert.Empty(t, r.IDs("sys_audit_delete"))
}

func TestMisusePanicsAndLeavesTheInstanceUsable(t *testing.T) {
	r := start(t, simulator.Options{})
	r.insertIDs("a")
	assert.PanicsWithValue(t, `simulator: table u_item has no column "teir"`, func() { r.Insert("u_item", Row{"teir": ""}) })
	assert.PanicsWithValue(t, `simulator: table u_item already has a record "A"`, func() { r.Insert("u_gadget", Row{"sys_id": "A"}) })
	assert.Equal(t, "a", r.ids(""))
}

func TestSchemaTablesFollowTheSchema(t *testing.T) {
	r := start(t, simulator.Options{})
	r.Insert("u_gadget", Row{"sys_id": "g", "name": "kept", "size": "7", "volts": "5"})
	assert.Equal(t, []object{{"name": "u_gadget", "super_class.name": "u_item"}},
		r.rows("/api/now/table/sys_db_object", "query", "super_class.name=u_item", "fields", "name,super_class.name"))
	assert.Equal(t, []object{{"internal_type": "reference", "reference": "sys_user", "reference.label": "User"}},
		r.rows("/api/now/table/sys_dictionary", "query", "name=u_item^element=owner",
			"fields", "internal_type,reference,reference.label", "exclude_reference_link", "true"))
	assert.Equal(t, []string{"", "volts"}, valuesOf(r.Visible("sys_dictionary", "name=u_gadget^ORDERBYelement"), "element"))
	assert.Equal(t, []string{"Done", "New"}, valuesOf(r.Visible("sys_choice", "name=u_item^ORDERBYlabel"), "label"))
	assert.Empty(t, r.Visible("sys_dictionary", "nameSTARTSWITHsys_^sys_updated_on>2020-01-01"))

	r.Advance(time.Hour)
	r.DropColumn("u_item", "size")
	assert.Empty(t, r.Visible("sys_dictionary", "element=size"))
	r.AddColumn("u_item", simulator.Column{Name: "size"})
	r.RetypeColumn("u_item", simulator.Column{Name: "state", Type: "decimal"})
	assert.Equal(t, []string{"string", "decimal"},
		valuesOf(r.Visible("sys_dictionary", "sys_updated_on=2026-07-01 13:00:00^ORDERBYelement"), "internal_type"))
	assert.Empty(t, r.Visible("sys_choice", "name=u_item"))
	assert.Subset(t, r.Get("u_gadget", "g"), Row{"name": "kept", "size": "", "volts": "5", "sys_mod_count": "0"})

	r.CreateTable(simulator.Table{Name: "u_bare", Stamps: simulator.NoStamps})
	r.Update("u_bare", r.Insert("u_bare", Row{"sys_id": "a"}), nil)
	assert.Equal(t, []Row{{"sys_id": "a", "sys_class_name": "u_bare"}}, r.Visible("u_bare", ""))
}

func TestWritesOverHTTP(t *testing.T) {
	r := start(t, simulator.Options{})
	const body = `[{"sys_id":"a","name":"x","size":12,"state":"9","sys_updated_on":"2001-01-01 00:00:00","nothing":"1"},{"sys_id":"b"}]`
	assert.Equal(t, 403, r.do(http.MethodPost, items, body).status)
	created := r.admin().do(http.MethodPost, items, body)
	assert.Equal(t, 201, created.status)
	assert.Equal(t, r.server.URL+"/api/now/table/u_item/a", created.header.Get("Location"))
	assert.Equal(t, []string{"a"}, r.IDs("u_item"))
	assert.Subset(t, r.Get("u_item", "a"), Row{"name": "x", "size": "12", "state": "", "sys_updated_on": "2026-07-01 12:00:00"})

	r.AllowWrites("u_item")
	assert.Contains(t, r.do(http.MethodPost, items, body).body, "Unique Key violation")
	assert.Equal(t, 400, r.do(http.MethodPost, items, `{"name":`).status)
	for range 2 {
		assert.Equal(t, 200, r.do(http.MethodPatch, items+"/a", `{"name":"NULL"}`).status)
		assert.Subset(t, r.Get("u_item", "a"), Row{"name": "", "sys_mod_count": "1"})
	}
	assert.Equal(t, 204, r.do(http.MethodDelete, items+"/a", "").status)
	assert.Equal(t, 404, r.do(http.MethodDelete, items+"/a", "").status)
	assert.Len(t, r.IDs("sys_audit_delete"), 1)

	r.AddColumn("u_item", simulator.Column{Name: "tier", Mandatory: true})
	assert.Contains(t, r.do(http.MethodPost, items, `{}`).body, "mandatory: Tier")
}
