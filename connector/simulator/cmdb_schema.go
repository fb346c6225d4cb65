package simulator

import "slices"

// The classes that the generator fills.
const (
	businessApp   = "cmdb_ci_business_app"
	plainService  = "cmdb_ci_service"
	appService    = "cmdb_ci_service_auto"
	mappedService = "cmdb_ci_service_discovered"
	sdlcComponent = "cmdb_ci_sdlc_component"
	software      = "cmdb_ci_appl"
	nginx         = "cmdb_ci_nginx_web_server"
	tomcat        = "cmdb_ci_app_server_tomcat"
	postgres      = "cmdb_ci_db_postgresql_instance"
	serverClass   = "cmdb_ci_server"
	networkGear   = "cmdb_ci_netgear"
)

const serviceCriticality = "busines_criticality" //nolint:misspell // ServiceNow spells it so

// cmdbTables lists the tables that the options call for, parents first.
// statuses is the business applications' own list for install_status.
func cmdbTables(o CMDBOptions, statuses []Choice) []Table {
	applications := Table{
		Name: businessApp, Label: "Business Application", Parent: "cmdb_ci",
		Columns: applicationColumns, Choices: map[string][]Choice{"install_status": statuses},
	}
	if o.Customised {
		applications.Columns = slices.Concat(applicationColumns, []Column{
			{Name: "u_app_id", Label: "Application ID"},
			{Name: "u_repository_id", Label: "Repository ID", MaxLength: 1000},
		})
	}
	tables := slices.Concat(coreTables, []Table{applications}, taskTables)
	if !o.NoSDLC {
		tables = append(tables, Table{Name: sdlcComponent, Label: "SDLC Component", Parent: "cmdb_ci"})
	}
	if !o.NoDevOps {
		tables = append(tables, devOpsTables...)
	}
	return tables
}

var coreTables = []Table{
	{Name: "life_cycle_stage", Columns: texts("name")},
	{Name: "life_cycle_stage_status", Columns: texts("name")},
	{Name: "cmdb", Label: "Base Configuration Item", Audited: true},
	{Name: "cmdb_ci", Label: "Configuration Item", Parent: "cmdb", Columns: ciColumns},
	{Name: plainService, Label: "Service", Parent: "cmdb_ci", Columns: serviceColumns},
	{Name: appService, Label: "Application Service", Parent: plainService},
	{Name: mappedService, Label: "Mapped Application Service", Parent: appService},
	{Name: software, Label: "Application", Parent: "cmdb_ci", Columns: texts("version")},
	{Name: nginx, Label: "Nginx Web Server", Parent: software},
	{Name: tomcat, Label: "Tomcat", Parent: software},
	{Name: postgres, Label: "PostgreSQL Instance", Parent: software},
	{Name: networkGear, Label: "Network Gear", Parent: "cmdb_ci"},
	{Name: serverClass, Label: "Server", Parent: "cmdb_ci", Columns: []Column{
		{Name: "os", Label: "Operating System"},
		{Name: "cpu_count", Label: "CPU count", Type: "integer"},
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
}

var devOpsTables = []Table{
	{Name: "sn_devops_app", Label: "App", Columns: []Column{
		{Name: "name", MaxLength: 255},
		{Name: "business_app", Reference: businessApp},
		{Name: "sdlc_component", Label: "SDLC component", Reference: sdlcComponent},
		{Name: "owner", Reference: "sys_user"},
	}},
	{Name: "sn_devops_repository", Label: "Repository", Columns: []Column{
		{Name: "name", MaxLength: 255},
		{Name: "repository_url", Label: "Repository URL", Type: "url", MaxLength: 1024},
		{Name: "app", Reference: "sn_devops_app"},
	}},
}

var ciColumns = slices.Concat(
	[]Column{
		{Name: "name", MaxLength: 255},
		{Name: "short_description", Label: "Description", MaxLength: 1000},
		{Name: "operational_status", Type: "integer", Choices: []Choice{
			{"1", "Operational"}, {"2", "Non-Operational"}, {"3", "Repair in Progress"}, {"4", "DR Standby"},
			{"5", "Ready"}, {"6", "Retired"}, {"7", "Pipeline"}, {"8", "Catalog"},
		}},
		{Name: "install_status", Type: "integer", Choices: []Choice{
			{"1", "Installed"}, {"2", "On Order"}, {"3", "In Maintenance"}, {"4", "Pending Install"},
			{"5", "Pending Repair"}, {"6", "In Stock"}, {"7", "Retired"}, {"8", "Stolen"}, {"100", "Absent"},
		}},
		{Name: "life_cycle_stage", Reference: "life_cycle_stage", byName: true},
		{Name: "life_cycle_stage_status", Reference: "life_cycle_stage_status", byName: true},
		{Name: "correlation_id", Label: "Correlation ID", MaxLength: 512},
		{Name: "cost", Type: "float"},
		{Name: "ip_address", Label: "IP Address", Type: "ip_addr"},
		{Name: "asset", Reference: "alm_asset"},
		{Name: "business_unit", Reference: "business_unit"},
		{Name: "cost_center", Reference: "cmn_cost_center"},
		{Name: "department", Reference: "cmn_department"},
		{Name: "duplicate_of", Reference: "cmdb_ci"},
		{Name: "location", Reference: "cmn_location"},
		{Name: "model_id", Label: "Model ID", Reference: "cmdb_model"},
		{Name: "sys_class_path", Type: "sys_class_path"},
		{Name: "sys_domain", Label: "Domain", Type: "domain_id"},
		{Name: "sys_domain_path", Label: "Domain Path", Type: "domain_path"},
	},
	references("sys_user", "owned_by", "managed_by", "supported_by", "assigned_to", "attested_by"),
	references("sys_user_group", "support_group", "managed_by_group", "assignment_group", "change_control"),
	references("core_company", "company", "manufacturer", "vendor"),
	references("cmn_schedule", "schedule", "maintenance_schedule"),
	texts("discovery_source", "environment", "category", "subcategory", "comments", "attributes", "attestation_status",
		"asset_tag", "serial_number", "model_number", "product_instance_id", "dns_domain", "fqdn", "mac_address",
		"cost_cc", "due_in", "gl_account", "invoice_number", "justification", "lease_id", "po_number",
		"sys_created_by", "sys_updated_by"),
	typed("boolean", "attested", "can_print", "monitor", "skip_sync", "unverified"),
	typed("integer", "attestation_score", "fault_count"),
	typed("glide_date", "purchase_date", "warranty_expiration"),
	typed("glide_date_time", "first_discovered", "last_discovered", "assigned", "attested_date", "checked_in",
		"checked_out", "delivery_date", "due", "install_date", "order_date", "start_date"),
)

var applicationColumns = slices.Concat(
	[]Column{
		{Name: "business_criticality", Type: "choice", Choices: []Choice{{"high", "High"}, {"medium", "Medium"}, {"low", "Low"}}},
		{Name: "it_application_owner", Label: "IT Application owner", Reference: "sys_user"},
		{Name: "application_manager", Label: "Application portfolio manager", Reference: "sys_user"},
		{Name: "apm_business_process", Label: "Business process", Reference: "cmdb_ci_business_process"},
		{Name: "cmdb_software_product_model", Label: "Software model", Reference: "cmdb_software_product_model"},
		{Name: "platform_host", Reference: businessApp},
		{Name: "software_license", Label: "License", Reference: "alm_license"},
		{Name: "support_vendor", Reference: "core_company"},
		{Name: "url", Label: "Application URL", Type: "url"},
		{Name: "work_notes", Type: "journal_input"},
	},
	texts("number", "architecture_type", "age_in_month"),
	typed("choice", "application_type", "appraisal_fiscal_type", "audience_type", "currency", "data_classification",
		"emergency_tier", "install_type", "platform", "product_support_status", "technology_stack", "user_base"),
	typed("boolean", "active", "certified"),
	typed("integer", "active_user_count", "organization_unit_count"),
	typed("glide_date", "contract_end_date", "last_change_date", "next_assessment_date"),
)

var serviceColumns = slices.Concat(
	[]Column{
		{Name: serviceCriticality, Label: "Business criticality", Choices: []Choice{
			{"1 - most critical", "1 - most critical"}, {"2 - somewhat critical", "2 - somewhat critical"},
			{"3 - less critical", "3 - less critical"}, {"4 - not critical", "4 - not critical"},
		}},
		{Name: "stakeholders", Type: "glide_list", Reference: "sys_user"},
		{Name: "unit_description", Type: "html"},
		{Name: "sla", Label: "SLA", Reference: "sla"},
		{Name: "spm_service_portfolio", Label: "Service portfolio", Reference: "spm_service_portfolio"},
		{Name: "spm_taxonomy_node", Label: "Taxonomy node", Reference: "spm_taxonomy_node"},
		{Name: "user_group", Label: "Users supported", Reference: "sys_user_group"},
	},
	references("sys_user", "business_contact", "business_relation_manager", "delivery_manager", "service_owner_delegate"),
	references(plainService, "parent", "published_ref"),
	texts("number", "version", "aliases", "state", "used_for", "service_classification", "service_status", "portfolio_status",
		"business_need", "checkout", "compatibility_dependencies", "consumer_type", "monitoring_requirements",
		"price_model", "price_unit"),
	typed("translated_html", "prerequisites", "service_level_requirement"),
	typed("glide_date_time", "end_date", "last_review_date"),
)
