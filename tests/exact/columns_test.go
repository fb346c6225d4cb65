package exact

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/erase"
	"nowlake/connector/pipeline"
	"nowlake/connector/record"
	"nowlake/connector/simulator"
)

// withOwner gives every row a reference, and asks for labels.
func (w *world) withOwner() (user string) {
	user = w.sim.Insert("sys_user", simulator.Row{"name": "private name"})
	w.sim.AddColumn(table, simulator.Column{Name: "u_owner", Reference: "sys_user"})
	for _, id := range w.ids {
		w.sim.UpdateSilently(table, id, simulator.Row{"u_owner": user})
	}
	w.entry = "display_values: true"
	return user
}

func TestAMaskedLabelIsMasked(t *testing.T) {
	w := newWorld(t, 5)
	user := w.withOwner()
	w.entry += ", mask: u_owner_display"
	w.succeeds()
	assert.Subset(t, live(w.bronze())[w.ids[0]], simulator.Row{"u_owner": user, "u_owner_display": record.Mask([]byte("key"), []byte("private name"))})
}

func TestALabelGoesWithItsColumn(t *testing.T) {
	for name, lose := range map[string]func(*world){
		"dropped": func(w *world) { w.sim.DropColumn(table, "u_owner") },
		"hidden":  func(w *world) { w.sim.HideColumn(table, "u_owner", nil) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 5)
			w.withOwner()
			w.succeeds()
			lose(w)
			w.succeeds(acceptLoss)
			assert.ErrorContains(t, w.exec("SELECT u_owner_display FROM silver_servicenow.u_item"), "not found")
			assert.Empty(t, w.succeeds().Notes)
		})
	}
}

func TestAColumnThatGainsChoicesGetsItsLabels(t *testing.T) {
	w := newWorld(t, 5)
	w.entry = "display_values: true"
	w.succeeds()
	w.sim.RetypeColumn(table, simulator.Column{Name: "u_tier", Choices: []simulator.Choice{{Value: "gold", Label: "Gold"}}})
	w.succeeds()
	assert.Equal(t, "Gold", live(w.bronze())[w.ids[0]]["u_tier_display"])
}

func TestErasingAColumnTakesItsLabelAndNoOther(t *testing.T) {
	w := newWorld(t, 5)
	w.withOwner()
	w.sim.AddColumn(table, simulator.Column{Name: "u_tier_display"})
	w.sim.Update(table, w.ids[0], simulator.Row{"u_tier_display": "a column of its own"})
	w.succeeds()

	ctx, settings := context.Background(), loadSettings(t, w.yaml())
	client := connect(t, settings, w.sim, w.url)
	defer client.Close()
	p, err := w.open(ctx, settings, client, false)
	require.NoError(t, err)
	_, err = p.Erase(ctx, erase.Request{Table: table, Columns: []string{"u_owner", "u_tier"}})
	require.NoError(t, err)
	require.NoError(t, p.Close(ctx))

	assert.NotContains(t, fmt.Sprint(w.bronze()), "private")
	assert.Equal(t, "a column of its own", live(w.bronze())[w.ids[0]]["u_tier_display"])
	assert.Zero(t, w.succeeds().Read, "nothing is loaded again")
}

func TestAColumnNamedLikeALabelRestartsNoLoad(t *testing.T) {
	w := newWorld(t, 100)
	w.sim.Forbid("sys_dictionary")
	w.sim.AddColumn(table, simulator.Column{Name: "u_cost_display"})
	w.sim.UpdateSilently(table, w.ids[0], simulator.Row{"u_cost_display": "$1"})
	w.servicenow, w.entry = "max_connections: 1", "page_size: 10"
	w.onPage(8, func() *simulator.Fault { return simulator.Status(503) })
	require.Error(t, w.try(pipeline.Request{}))
	w.sim.OnRequest(nil)
	assert.Less(t, w.sync().Read, 60)
}

func TestAColumnAddedDuringALoadIsFilledIn(t *testing.T) {
	w := newWorld(t, 100)
	w.servicenow, w.entry = "max_connections: 1", "page_size: 10"
	w.onPage(5, func() *simulator.Fault {
		w.sim.AddColumn(table, simulator.Column{Name: "u_new"})
		for _, id := range w.ids {
			w.sim.UpdateSilently(table, id, simulator.Row{"u_new": "its default"})
		}
		return nil
	})
	w.succeeds()
	w.sync()
}

func TestAPasswordColumnAddedDuringALoadIsNotStored(t *testing.T) {
	w := newWorld(t, 100)
	w.servicenow, w.entry = "max_connections: 1", "page_size: 10"
	w.onPage(5, func() *simulator.Fault {
		w.sim.AddColumn(table, simulator.Column{Name: "u_key", Type: "password2"})
		for _, id := range w.ids {
			w.sim.UpdateSilently(table, id, simulator.Row{"u_key": "hunter2"})
		}
		return nil
	})
	assert.ErrorContains(t, w.try(pipeline.Request{}), "run again")
	assert.Equal(t, 100, w.succeeds().Live)
	assert.NotContains(t, fmt.Sprint(w.bronze()), "hunter2")
}

func TestAPasswordStaysOneWhenItsDictionaryEntryIsHidden(t *testing.T) {
	w := newWorld(t, 5)
	w.sim.AddColumn(table, simulator.Column{Name: "u_key", Type: "password2"})
	w.sim.Update(table, w.ids[0], simulator.Row{"u_key": "hunter2"})
	w.succeeds()
	w.sim.HideRows("sys_dictionary", func(row simulator.Row) bool { return row["element"] == "u_key" })
	w.succeeds(pipeline.Request{Full: true})
	assert.NotContains(t, fmt.Sprint(w.bronze()), "hunter2")
}

func TestADotWalkThatIsNoLongerListedLeavesSilver(t *testing.T) {
	for _, dictionary := range []bool{true, false} {
		t.Run(fmt.Sprint("dictionary ", dictionary), func(t *testing.T) {
			w := newWorld(t, 5)
			w.withOwner()
			if !dictionary {
				w.sim.Forbid("sys_dictionary")
			}
			w.entry = "columns: [u_name, u_owner.name]"
			w.succeeds()
			w.entry = ""
			assert.Empty(t, w.sync().Notes)
			assert.ErrorContains(t, w.exec("SELECT `u_owner.name` FROM silver_servicenow.u_item"), "not found")
		})
	}
}

func TestAMisspeltMaskIsRefusedWhenTheFirstRowArrives(t *testing.T) {
	w := newWorld(t, 0)
	w.sim.Forbid("sys_dictionary")
	w.entry = "mask: u_nam"
	w.succeeds()
	w.sim.Insert(table, simulator.Row{"u_name": "private"})
	w.fails("did you mean u_name?")
}
