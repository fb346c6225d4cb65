package simulator

import "slices"

// installed stamps everything that came with the instance.
const installed = "2018-03-05 08:00:00"

func (s *Instance) installSystemTables() {
	// All are defined first, because some of them hold the descriptions.
	var tables []*table
	for _, def := range systemTables {
		tables = append(tables, s.define(def))
	}
	for _, t := range tables {
		s.describeTable(t, installed)
	}
	properties := s.table("sys_properties")
	s.insert(properties, Row{"name": "instance_id", "value": s.derivedID("instance")}, installed)
	s.insert(properties, Row{"name": "instance_name", "value": "simulator"}, installed)
}

func texts(names ...string) []Column { return alike(Column{}, names) }

func typed(internalType string, names ...string) []Column {
	return alike(Column{Type: internalType}, names)
}

func references(table string, names ...string) []Column {
	return alike(Column{Reference: table}, names)
}

func alike(model Column, names []string) []Column {
	columns := make([]Column, len(names))
	for i, name := range names {
		columns[i] = model
		columns[i].Name = name
	}
	return columns
}

var systemTables = []Table{
	{Name: "sys_db_object", Label: "Table", Display: "label", Columns: append(texts("name"),
		Column{Name: "label", Type: "documentation_field"},
		Column{Name: "super_class", Label: "Extends table", Reference: "sys_db_object"})},
	{Name: "sys_dictionary", Label: "Dictionary Entry", Columns: append(texts("element"),
		Column{Name: "name", Type: "table_name"},
		Column{Name: "column_label", Type: "documentation_field"},
		Column{Name: "internal_type", Label: "Type", Reference: "sys_glide_object", byName: true},
		Column{Name: "reference", Reference: "sys_db_object", byName: true},
		Column{Name: "max_length", Type: "integer"},
		Column{Name: "choice", Type: "integer"},
		Column{Name: "mandatory", Type: "boolean"},
		Column{Name: "display", Type: "boolean"},
		Column{Name: "primary", Type: "boolean"},
		Column{Name: "active", Type: "boolean"})},
	{Name: "sys_choice", Label: "Choice", Display: "label", Columns: append(
		texts("name", "element", "value", "label", "dependent_value", "language"),
		Column{Name: "sequence", Type: "integer"},
		Column{Name: "inactive", Type: "boolean"})},
	{Name: "sys_glide_object", Label: "Field class", Display: "label", Columns: texts("name", "label")},
	{Name: "sys_properties", Label: "System Property", Columns: texts("name", "value")},
	{Name: "sys_audit_delete", Label: "Audit Deleted Record", Columns: texts("tablename", "documentkey")},
	{Name: "sys_audit", Label: "Sys Audit", Stamps: CreatedOnly, Columns: append(
		texts("tablename", "documentkey", "fieldname", "oldvalue", "newvalue", "user", "reason",
			"internal_checkpoint", "sys_created_by"),
		Column{Name: "record_checkpoint", Type: "integer"})},
	{Name: "sys_audit_relation", Label: "Audit Relationship Change", Stamps: CreatedOnly, Columns: append(
		texts("tablename", "documentkey"),
		Column{Name: "audit", Reference: "sys_audit"},
		Column{Name: "audit_delete", Reference: "sys_audit_delete"})},
	{Name: "sys_history_line", Label: "History", Stamps: NoStamps, Columns: append(
		texts("set", "field", "label", "old", "new", "user_name"),
		Column{Name: "update", Type: "integer"},
		Column{Name: "update_time", Type: "glide_date_time"})},
	{Name: "sys_journal_field", Label: "Journal Entry", Stamps: CreatedOnly,
		Columns: append(typed("table_name", "name"), texts("element", "element_id", "value", "sys_created_by")...)},
	{Name: "sys_user", Label: "User", Columns: slices.Concat(
		texts("user_name", "name", "first_name", "middle_name", "last_name", "introduction", "title", "gender",
			"employee_number", "federated_id", "hashed_user_id", "source", "city", "state", "zip", "country",
			"time_zone", "date_format", "time_format", "preferred_language", "edu_status", "accumulated_roles",
			"last_login_device", "last_password", "sys_created_by", "sys_updated_by"),
		typed("boolean", "active", "locked_out", "vip", "password_needs_reset", "enable_multifactor_authn",
			"internal_integration_user", "web_service_access_only"),
		typed("integer", "calendar_integration", "failed_attempts", "notification"),
		typed("ph_number", "phone", "home_phone", "mobile_phone"),
		typed("user_image", "avatar", "photo"),
		[]Column{
			{Name: "email", Type: "email"},
			{Name: "user_password", Label: "Password", Type: "password"},
			{Name: "fax", Type: "phone_number_e164"},
			{Name: "street", Type: "multi_two_lines"},
			{Name: "identity_type", Type: "choice"},
			{Name: "roles", Type: "user_roles"},
			{Name: "last_login", Type: "glide_date"},
			{Name: "last_login_time", Type: "glide_date_time"},
			{Name: "manager", Reference: "sys_user"},
			{Name: "manager_hp1", Type: "record_hierarchy_path"},
			{Name: "building", Reference: "cmn_building"},
			{Name: "company", Reference: "core_company"},
			{Name: "cost_center", Reference: "cmn_cost_center"},
			{Name: "default_perspective", Reference: "sys_perspective"},
			{Name: "department", Reference: "cmn_department"},
			{Name: "ldap_server", Reference: "ldap_server_config"},
			{Name: "location", Reference: "cmn_location"},
			{Name: "schedule", Reference: "cmn_schedule"},
			{Name: "sys_domain", Label: "Domain", Type: "domain_id", Reference: "sys_user_group"},
			{Name: "sys_domain_path", Label: "Domain Path", Type: "domain_path"},
		})},
	{Name: "sys_user_group", Label: "Group", Columns: slices.Concat(
		texts("name", "description", "source", "sys_created_by", "sys_updated_by"),
		typed("boolean", "active", "exclude_manager", "include_members"),
		references("sys_user", "manager", "default_assignee"),
		[]Column{
			{Name: "email", Label: "Group email", Type: "email"},
			{Name: "parent", Reference: "sys_user_group"},
			{Name: "cost_center", Reference: "cmn_cost_center"},
			{Name: "type", Type: "glide_list", Reference: "sys_user_group_type"},
			{Name: "roles", Type: "user_roles"},
		})},
	{Name: "sys_user_grmember", Label: "Group Member", Columns: []Column{
		{Name: "user", Reference: "sys_user"},
		{Name: "group", Reference: "sys_user_group"}}},
}
