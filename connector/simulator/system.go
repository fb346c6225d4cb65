package simulator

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

func texts(names ...string) []Column {
	columns := make([]Column, len(names))
	for i, name := range names {
		columns[i].Name = name
	}
	return columns
}

var systemTables = []Table{
	{Name: "sys_db_object", Label: "Table", Display: "label", Columns: append(texts("name", "label"),
		Column{Name: "super_class", Label: "Extends table", Reference: "sys_db_object"})},
	{Name: "sys_dictionary", Label: "Dictionary Entry", Columns: append(texts("name", "element", "column_label"),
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
		Columns: texts("name", "element", "element_id", "value", "sys_created_by")},
	{Name: "sys_user", Label: "User", Columns: append(
		texts("user_name", "name", "first_name", "last_name", "title", "time_zone"),
		Column{Name: "email", Type: "email"},
		Column{Name: "phone", Type: "ph_number"},
		Column{Name: "active", Type: "boolean"},
		Column{Name: "manager", Reference: "sys_user"},
		Column{Name: "user_password", Label: "Password", Type: "password"})},
	{Name: "sys_user_group", Label: "Group", Columns: append(texts("name", "description", "type", "source", "cost_center"),
		Column{Name: "email", Label: "Group email", Type: "email"},
		Column{Name: "active", Type: "boolean"},
		Column{Name: "manager", Reference: "sys_user"},
		Column{Name: "default_assignee", Reference: "sys_user"},
		Column{Name: "parent", Reference: "sys_user_group"})},
	{Name: "sys_user_grmember", Label: "Group Member", Columns: []Column{
		{Name: "user", Reference: "sys_user"},
		{Name: "group", Reference: "sys_user_group"}}},
}
