package job

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"nowlake/connector/simulator"
	"nowlake/tests/bundle"
	"nowlake/tests/rig"
	"nowlake/tests/user"
)

type parameters = map[string]string

// local gives a target's sync task its own arguments, but for the destination.
func local(t *testing.T, u *user.User, target string, started time.Time, given parameters) []string {
	arguments := bundle.Arguments(t, bundle.Load(t, target, u.Dir).Jobs[jobKey], "sync", started.UnixMilli(), given)
	return slices.DeleteFunc(arguments, func(argument string) bool {
		return strings.HasPrefix(argument, "--catalog=") || strings.HasPrefix(argument, "--warehouse-id=")
	})
}

func TestWhatAnOperatorCanStart(t *testing.T) {
	const applications = "cmdb_ci_business_app"
	sim := simulator.New(simulator.Options{})
	cmdb := sim.GenerateCMDB(simulator.CMDBOptions{Seed: 1, Applications: 16, Customised: true})
	u := user.New(t, sim, rig.DuckDB(t))
	start := func(status int, given parameters) user.Result {
		sim.Advance(time.Minute)
		return u.Exits(status, local(t, u, "dev", sim.Now().Add(-10*time.Second), given)...)
	}
	editSilently := func(name string) {
		sim.UpdateSilently(applications, cmdb.Applications["Mobile App"], simulator.Row{"name": name})
	}
	named := func(name string) int { return u.Count("silver.applications WHERE name = '" + name + "'") }

	start(0, parameters{"command": "check"})
	assert.Regexp(t, `(?s)business_applications +absent`, u.OK("count", "business_applications"))
	start(0, nil)
	assert.Regexp(t, `(?s)silver_servicenow.business_applications +16\n.*silver.app_repo_mapping +[1-9]`, u.OK("count", "business_applications", "app_repo_mapping"))

	editSilently("Repaired")
	start(1, parameters{"command": "verify"})
	start(0, parameters{"command": " nowlake  Verify --repair "})
	assert.Equal(t, 1, named("Repaired"))

	editSilently("Reloaded")
	assert.NotContains(t, start(0, parameters{"hwm_reset": "True ", "tables": "sys_user, business_applications"}).Stdout, "app_cis")
	assert.Equal(t, 1, named("Reloaded"))

	sim.FilterRows(applications, nil)
	assert.Contains(t, start(1, nil).Stderr, "accept-loss")
	start(0, parameters{"accept_loss": "business_applications, cmdb_ci_appl"})
	assert.Zero(t, u.Count("silver.applications"))
}

func TestParametersThatAreRefused(t *testing.T) {
	u := user.New(t, simulator.New(simulator.Options{}), rig.DuckDB(t))
	for _, test := range []struct {
		target string
		given  parameters
		want   string
	}{
		{"dev", parameters{"command": "sql DROP TABLE silver.teams"}, "must be one of: run,"},
		{"dev", parameters{"hwm_reset": "maybe"}, "must be true or false"},
		{"dev", parameters{"command": "verify", "hwm_reset": "true"}, "hwm_reset goes with run"},
		{"dev", parameters{"command": "check", "tables": "sys_user"}, "do not go with check"},
		{"dev_lakeflow", parameters{"command": "verify --repair"}, "leave the parameter command at run"},
		{"dev_lakeflow", parameters{"tables": "sys_user"}, "tables empty"},
		{"dev_lakeflow", parameters{"hwm_reset": "TRUE"}, "write exactly true"},
	} {
		assert.Contains(t, u.Exits(2, local(t, u, test.target, time.Now(), test.given)...).Stderr, test.want)
	}
	assert.Zero(t, u.Sim.Counters().Requests)
}

// A retry has the parameters of the attempt that failed, hwm_reset among them.
func TestTheRetryOfAReloadGoesOnWhereItStopped(t *testing.T) {
	const rows = 2000
	sim := simulator.New(simulator.Options{})
	for _, name := range []string{"u_finished", "u_half", "u_untouched"} {
		sim.GenerateTable(simulator.WideTable{Name: name, Rows: rows, Columns: 8})
	}
	u := user.New(t, sim, rig.DuckDB(t))
	u.Settings("cmdb: false\nservicenow: {max_connections: 1}\ntable_defaults: {page_size: 100}\ntables: [u_finished, u_half, u_untouched]")
	u.OK("run")
	for _, name := range []string{"u_finished", "u_half", "u_untouched"} {
		ids := sim.IDs(name)
		sim.UpdateSilently(name, ids[0], simulator.Row{"u_name_1": "edited"})
		sim.UpdateSilently(name, ids[rows-1], simulator.Row{"u_name_1": "edited"})
	}
	sim.Advance(time.Hour)
	reload := local(t, u, "dev", sim.Now().Add(-10*time.Second), parameters{"hwm_reset": "true"})

	pages := map[string]int{}
	count := func(r simulator.Request) int {
		if r.Limit > 1 && r.Limit <= 100 && len(r.Fields) == 0 {
			pages[r.Table]++ // one connection, so one request at a time
		}
		return pages[r.Table]
	}
	sim.OnRequest(func(r simulator.Request) *simulator.Fault {
		if read := count(r); r.Table == "u_untouched" || r.Table == "u_half" && read > 15 {
			return simulator.Status(500)
		}
		return nil
	})
	u.Exits(1, reload...)

	clear(pages)
	sim.OnRequest(func(r simulator.Request) *simulator.Fault {
		count(r)
		return nil
	})
	u.OK(reload...)
	assert.LessOrEqual(t, pages["u_finished"], 1)
	assert.Less(t, pages["u_half"], 10)
	assert.GreaterOrEqual(t, pages["u_untouched"], rows/100)
	for _, name := range []string{"u_finished", "u_half", "u_untouched"} {
		assert.Equal(t, 2, u.Count("silver_servicenow."+name+" WHERE u_name_1 = 'edited'"), name)
	}
}
