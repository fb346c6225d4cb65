package cmdb

// Lacks says what a model built from these tables would go without, and why. It reads nothing.
func (m *Mapping) Lacks(tables map[string]Table) []string {
	_, notes := m.bind(Input{Tables: tables})
	return notes
}

// SharedTables names the tables of the platform's schema that the model writes, and the one that it only reads.
func SharedTables() (written []string, read string) {
	for _, table := range sharedTables {
		written = append(written, table.Name)
	}
	return append(written, keys), repositories
}

// Owners names the table of users, and the fields of the applications that refer to them.
func (m *Mapping) Owners() (users string, fields []string) {
	return m.section("users").table, m.section("applications").columns("owner")
}
