// Package privacy tests, through the binary, that erased means erased, masked means masked, and nothing else is harmed.
package privacy

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"nowlake/connector/record"
	"nowlake/connector/simulator"
	"nowlake/tests/rig"
	"nowlake/tests/user"
)

// The keys are fixed, since a stored lake has them.
var (
	first, second     = strings.Repeat("a", 32), strings.Repeat("b", 32)
	shop, till, team  = strings.Repeat("1", 32), strings.Repeat("2", 32), strings.Repeat("3", 32)
	part, otherPart   = strings.Repeat("4", 32), strings.Repeat("5", 32)
	ticket, newTicket = strings.Repeat("6", 32), strings.Repeat("7", 32)
)

const (
	apps    = "cmdb_ci_business_app"
	maskKey = "test-only-key"
	history = "silver_servicenow.app_repo_mapping_history"
)

type world struct {
	*user.User
	t *testing.T
}

// newWorld has two people, two applications with a component each, and two tickets. All that is the first person's has "First" in it.
func newWorld(t *testing.T, destination rig.Destination) world {
	sim := simulator.New(simulator.Options{FrozenAt: time.Date(2026, 7, 1, 12, 0, 0, 0, time.UTC)})
	sim.GenerateCMDB(simulator.CMDBOptions{Customised: true})
	sim.Insert("sys_user", simulator.Row{"sys_id": second, "name": "Second Person", "user_name": "second.person", "email": "second@example.com", "active": "true", "title": "Engineer"})
	sim.Insert("sys_user", simulator.Row{
		"sys_id": first, "name": "Firstly Person", "user_name": "firstly.person", "email": "Firstly@example.com", "active": "true", "title": "Engineer", "manager": second,
	})
	sim.Update("sys_user", second, simulator.Row{"manager": first})
	sim.Insert("sys_user_group", simulator.Row{"sys_id": team, "name": "Retail", "manager": first, "active": "true"})
	sim.Insert(apps, simulator.Row{"sys_id": shop, "name": "Shop", "owned_by": first, "support_group": team, "u_repository_id": "acme/shop", "business_criticality": "high"})
	sim.Insert(apps, simulator.Row{"sys_id": till, "name": "Till", "owned_by": second, "u_repository_id": "acme/till"})
	sim.Insert("cmdb_ci_appl", simulator.Row{"sys_id": part, "name": "git@github.com:acme/hushed-part.git", "version": "hushed-version"})
	sim.Insert("cmdb_ci_appl", simulator.Row{"sys_id": otherPart, "name": "git@github.com:acme/open-part.git"})
	sim.Insert("cmdb_rel_ci", simulator.Row{"sys_id": "r1", "parent": shop, "child": part})
	sim.Insert("cmdb_rel_ci", simulator.Row{"sys_id": "r2", "parent": shop, "child": otherPart})
	sim.Insert("incident", simulator.Row{"sys_id": ticket, "number": "INC1", "caller_id": first, "watch_list": second + "," + first, "assigned_to": second})
	sim.Insert("incident", simulator.Row{"sys_id": newTicket, "number": "INC2", "caller_id": second, "short_description": "old-words"})
	sim.Advance(time.Hour)
	w := world{user.New(t, sim, destination), t}
	w.Env["SERVICENOW_MASK_KEY"] = maskKey
	return w
}

func local(t *testing.T) world {
	t.Parallel()
	return newWorld(t, rig.DuckDB(t))
}

// run syncs under some settings, and lets an hour pass.
func (w world) run(settings string, flags ...string) string {
	w.t.Helper()
	w.Settings(settings)
	defer w.Sim.Advance(time.Hour)
	return w.OK(append([]string{"run"}, flags...)...)
}

func (w world) gone(texts ...string) {
	w.t.Helper()
	for _, text := range texts {
		assert.Empty(w.t, w.Holding(text), text)
	}
}

// column lists the first column of a query's rows. $ is the source's Silver.
func (w world) column(statement string) []string {
	w.t.Helper()
	prefix := ""
	if w.Destination.Workspace != nil {
		prefix = "appsec_dev."
	}
	return strings.Split(strings.TrimSuffix(w.OK("sql", "--format", "csv", strings.ReplaceAll(statement, "$.", prefix+"silver_servicenow.")), "\n"), "\n")[1:]
}

func masked(text string) string { return record.Mask([]byte(maskKey), []byte(text)) }
