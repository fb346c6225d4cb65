package simulator

import (
	"fmt"
	"strconv"
	"time"
)

// taskTables have only the stock columns that the incidents fill.
var taskTables = []Table{
	{Name: "task", Audited: true, Columns: []Column{
		{Name: "number"},
		{Name: "short_description", MaxLength: 160},
		{Name: "description", MaxLength: 4000},
		{Name: "active", Type: "boolean"},
		{Name: "state", Type: "integer", Choices: []Choice{{"1", "New"}, {"2", "In Progress"}, {"3", "On Hold"}, {"6", "Resolved"}, {"7", "Closed"}}},
		{Name: "priority", Type: "integer", Choices: []Choice{{"1", "1 - Critical"}, {"2", "2 - High"}, {"3", "3 - Moderate"}, {"4", "4 - Low"}}},
		{Name: "opened_at", Label: "Opened", Type: "glide_date_time"},
		{Name: "cmdb_ci", Label: "Configuration item", Reference: "cmdb_ci"},
		{Name: "assigned_to", Reference: "sys_user"},
		{Name: "assignment_group", Reference: "sys_user_group"},
		{Name: "watch_list", Type: "glide_list", Reference: "sys_user"},
		{Name: "business_duration", Type: "glide_duration"},
		{Name: "work_notes", Type: "journal_input"},
		{Name: "comments", Label: "Additional comments", Type: "journal_input"},
	}},
	{Name: "incident", Parent: "task", Columns: []Column{
		{Name: "caller_id", Label: "Caller", Reference: "sys_user"},
		{Name: "category", Choices: []Choice{{"software", "Software"}, {"network", "Network"}, {"database", "Database"}}},
	}},
}

// incident opens an incident and then works on it, which leaves a row in each
// of the audit, journal and history tables.
func (g *cmdbGenerator) incident(i int) {
	app := pick(g.rand, g.apps)
	opened, worked := g.stamps()
	symptom := pick(g.rand, []string{"is slow", "returns errors", "rejects sign-ins", "missed its nightly job"})
	r := g.insert(g.table("incident"), Row{
		"sys_id": randomID(g.rand), "number": fmt.Sprintf("INC%07d", 10001+i), "opened_at": opened,
		"short_description": app.name + " " + symptom, "description": "Raised by monitoring.\n" + app.name + " " + symptom + ".",
		"active": "true", "state": "1", "priority": strconv.Itoa(1 + i%4), "category": "software",
		"cmdb_ci": app.id, "assignment_group": app.values["support_group"], "caller_id": g.apps[0].values["owned_by"], "watch_list": app.values["owned_by"],
	}, opened)
	state := g.table("incident").column("state").Choices[1+i%4]
	g.update(r, Row{
		"state": state.Value, "active": strconv.FormatBool(state.Value != "7"), "assigned_to": app.values["owned_by"],
		"work_notes":        "Restarted the service and checked its logs.",
		"business_duration": time.Unix(int64(g.rand.IntN(3*86400)), 0).UTC().Format(time.DateTime),
	}, worked)
	g.insert(g.table("sys_history_line"), Row{
		"set": g.derivedID("history", r.id), "field": "state", "label": "State", "old": "New", "new": state.Label,
		"update": "1", "update_time": worked, "user_name": g.AdminUsername,
	}, worked)
	g.insert(g.table("sys_audit_relation"), Row{"tablename": "cmdb_ci_business_app", "documentkey": app.id}, opened)
}
