package simulator

const serviceCriticality = "busines_criticality" //nolint:misspell // ServiceNow spells it so

var cmdbTables = []Table{
	{Name: "cmdb", Label: "Base Configuration Item", Audited: true},
	{Name: "cmdb_ci", Label: "Configuration Item", Parent: "cmdb", Columns: []Column{
		{Name: "name", MaxLength: 255},
		{Name: "short_description", Label: "Description", MaxLength: 1000},
		{Name: "operational_status", Type: "integer", Choices: []Choice{
			{"1", "Operational"}, {"2", "Non-Operational"}, {"3", "Repair in Progress"}, {"4", "DR Standby"},
			{"5", "Ready"}, {"6", "Retired"}, {"7", "Pipeline"}, {"8", "Catalog"},
		}},
		{Name: "owned_by", Reference: "sys_user"},
		{Name: "managed_by", Reference: "sys_user"},
		{Name: "supported_by", Reference: "sys_user"},
		{Name: "assigned_to", Reference: "sys_user"},
		{Name: "support_group", Reference: "sys_user_group"},
		{Name: "managed_by_group", Reference: "sys_user_group"},
		{Name: "correlation_id", Label: "Correlation ID", MaxLength: 512},
	}},
	{Name: "cmdb_ci_business_app", Label: "Business Application", Parent: "cmdb_ci", Columns: []Column{
		{Name: "business_criticality", Choices: []Choice{{"high", "High"}, {"medium", "Medium"}, {"low", "Low"}}},
		{Name: "it_application_owner", Label: "IT Application owner", Reference: "sys_user"},
		{Name: "u_app_id", Label: "Application ID"},
		{Name: "u_repository_id", Label: "Repository ID", MaxLength: 255},
	}},
	{Name: "cmdb_ci_appl", Label: "Application", Parent: "cmdb_ci", Columns: texts("version")},
	{Name: "cmdb_ci_server", Label: "Server", Parent: "cmdb_ci", Columns: []Column{
		{Name: "os", Label: "Operating System"},
		{Name: "cpu_count", Label: "CPU count", Type: "integer"},
	}},
	{Name: "cmdb_ci_service", Label: "Business Service", Parent: "cmdb_ci", Columns: []Column{
		{Name: serviceCriticality, Label: "Business criticality", Choices: []Choice{
			{"1 - most critical", "1 - most critical"}, {"2 - somewhat critical", "2 - somewhat critical"},
			{"3 - less critical", "3 - less critical"}, {"4 - not critical", "4 - not critical"},
		}},
	}},
	{Name: "cmdb_rel_type", Label: "CI Relationship Type", Columns: texts("name", "parent_descriptor", "child_descriptor")},
	{Name: "cmdb_rel_ci", Label: "CI Relationship", Columns: []Column{
		{Name: "parent", Reference: "cmdb_ci"},
		{Name: "child", Reference: "cmdb_ci"},
		{Name: "type", Reference: "cmdb_rel_type"},
		{Name: "port", Type: "integer"},
		{Name: "connection_strength"},
		{Name: "percent_outage", Type: "integer"},
	}},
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
