package inspect_test

import (
	"encoding/xml"
	"fmt"
	"image"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/commands/diagram"
	"nowlake/connector/simulator"
)

func TestDiagramAsMermaid(t *testing.T) {
	u := userWithNoFlags(t)
	assert.Equal(t, `classDiagram
  direction RL
  class t0["incident"]
  t0 : caller_id → sys_user
  class t1["sys_user"]
  t1 : building → cmn_building
  t1 : company → core_company
  t1 : cost_center → cmn_cost_center
  t1 : default_perspective → sys_perspective
  t1 : department → cmn_department
  t1 : ldap_server → ldap_server_config
  t1 : location → cmn_location
  t1 : manager → sys_user
  t1 : schedule → cmn_schedule
  t1 : sys_domain → sys_user_group
  class t2["task"]
  t2 : assigned_to → sys_user
  t2 : assignment_group → sys_user_group
  t2 : cmdb_ci → cmdb_ci
  t2 : watch_list → sys_user
  t0 --|> t2
  t0 ..> t1
  t1 ..> t1
  t2 ..> t1
`, u.OK("diagram", "Incident, sys_user"))

	drawn := func(args ...string) (names []string) {
		for _, table := range decode[diagram.Diagram](t, u.OK(append(args, "--format", "json")...)).Tables {
			names = append(names, table.Name)
		}
		return names
	}
	assert.Equal(t, []string{"cmdb", "cmdb_ci", "incident", "sys_user", "sys_user_group", "task"}, drawn("diagram", "incident", "--related"))
	assert.Equal(t, []string{"cmdb", "cmdb_ci", "cmdb_ci_appl", "cmdb_ci_business_app", "cmdb_rel_ci", "sys_user", "sys_user_group"}, drawn("diagram"))
	assert.Contains(t, u.Exits(1, "diagram", "incidnet").Stderr, "did you mean incident?")
	assert.Contains(t, u.Exits(2, "diagram", "-o", "picture.png").Stderr, "--format")
}

func TestDiagramAsAPicture(t *testing.T) {
	u := userWithNoFlags(t)
	const label = `<script>alert("&")</script>`
	for i := range 510 {
		u.Sim.CreateTable(simulator.Table{Name: fmt.Sprintf("u_%03d", i), Label: label, Parent: "task", Columns: []simulator.Column{
			{Name: "u_owner", Reference: "sys_user"}, {Name: "u_next", Reference: fmt.Sprintf("u_%03d", (i+1)%100)},
		}})
	}
	assert.Empty(t, u.OK("diagram", "u_0*", "sys_user", "--output", "tables.svg"))
	assert.Less(t, u.Sim.Counters().Requests, 5)

	var picture struct {
		Width  int `xml:"width,attr"`
		Height int `xml:"height,attr"`
		Arrows []struct {
			Title string `xml:"title"`
		} `xml:"path"`
		Groups []struct {
			Transform string `xml:"transform,attr"`
			Rects     []struct {
				Width  int `xml:"width,attr"`
				Height int `xml:"height,attr"`
			} `xml:"rect"`
			Texts []string `xml:"text"`
		} `xml:"g"`
	}
	text := read(t, u, "tables.svg")
	require.NoError(t, xml.Unmarshal([]byte(text), &picture))
	assert.NotRegexp(t, `<script|href|@import`, text)
	assert.Len(t, picture.Arrows, 200, "each table's parent and next, and none to the crowded sys_user")
	assert.Contains(t, text, "101 tables here refer to it")

	boxes := picture.Groups[:len(picture.Groups)-1] // the last is the legend
	require.Len(t, boxes, 102)
	assert.Equal(t, []string{"u_000", label, "u_next → u_001", "u_owner → sys_user"}, boxes[2].Texts)
	var taken []image.Rectangle
	for _, box := range boxes {
		var x, y int
		_, err := fmt.Sscanf(box.Transform, "translate(%d %d)", &x, &y)
		require.NoError(t, err)
		place := image.Rect(x, y, x+box.Rects[0].Width, y+box.Rects[0].Height)
		require.True(t, place.In(image.Rect(0, 0, picture.Width, picture.Height)), box.Texts[0])
		for _, other := range taken {
			require.False(t, place.Overlaps(other), box.Texts[0])
		}
		taken = append(taken, place)
	}

	assert.Contains(t, u.Exits(1, "diagram", "u_*", "--output", "tables.svg").Stderr, "at most 500")
	assert.Equal(t, text, read(t, u, "tables.svg"))
}
