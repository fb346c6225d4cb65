package cmdb

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"nowlake/connector"
	"nowlake/connector/config"
)

// Mapping says which ServiceNow tables and fields feed the model.
type Mapping struct {
	sections                         []section
	retired, retiredLabels, critical []string
	nameMatch                        bool
	organization                     string
}

// section is one table of the mapping.
type section struct {
	key, table string
	fields     []field
	// lack is what the model goes without if the table is not copied; empty if that is no news.
	lack string
}

// field is one value of a section, and the columns that may hold it, best first.
type field struct {
	key     string
	columns []string
	// chosen is set if the user's file names it.
	chosen bool
	// optional is set if many instances do without it.
	optional bool
}

var (
	tableName        = regexp.MustCompile(`^[a-z0-9_]*$`)
	organizationName = regexp.MustCompile(`^([\w~]([\w.-]*[\w-])?(/|$))*$`)
	hostName         = regexp.MustCompile(`(?i)^(www[.])?(github|gitlab|bitbucket|dev[.]azure)[.]`)
)

// LoadMapping lays a file over the default mapping; "" is the default alone.
// It reports all faults at once.
func LoadMapping(file string) (*Mapping, error) {
	defaults, err := config.Parse("mapping.yml", connector.Mapping)
	if err != nil {
		return nil, err
	}
	user := map[string]any{}
	if file != "" {
		if user, err = config.ParseFile(file); err != nil {
			return nil, config.Invalid(err)
		}
	}
	var doc document
	faults := config.Decode(config.Merge(defaults, user).Raw(), &doc)
	mapping := &Mapping{
		sections:      doc.sections(config.Merge(user).Exists),
		retired:       doc.Retired.items(),
		retiredLabels: doc.RetiredLabels.items(),
		critical:      doc.Critical.items(),
		nameMatch:     doc.NameMatch,
		organization:  strings.Trim(doc.DefaultOrganization, "/"),
	}
	if faults = errors.Join(faults, mapping.check()); faults != nil {
		return nil, config.Invalid(fmt.Errorf("%s:\n%w", cmp.Or(file, "mapping.yml"), faults))
	}
	return mapping, nil
}

// Required names the table of applications, without which there is no model.
func (m *Mapping) Required() string { return m.section("applications").table }

// Tables lists the ServiceNow tables that the model reads if they are copied.
func (m *Mapping) Tables() []string {
	var tables []string
	for _, s := range m.sections {
		if s.table != "" && !slices.Contains(tables, s.table) {
			tables = append(tables, s.table)
		}
	}
	return tables
}

func (m *Mapping) section(key string) section {
	return m.sections[slices.IndexFunc(m.sections, func(s section) bool { return s.key == key })]
}

// maps reports whether any of the keys has a field.
func (s section) maps(keys ...string) bool {
	return slices.ContainsFunc(s.fields, func(f field) bool { return slices.Contains(keys, f.key) && len(f.columns) > 0 })
}

func (m *Mapping) check() error {
	var faults []error
	require := func(ok bool, format string, values ...any) {
		if !ok {
			faults = append(faults, fmt.Errorf(format, values...))
		}
	}
	for _, s := range m.sections {
		require(tableName.MatchString(s.table), "%s.table is %q, but needs a table's name, not its label, such as u_app_ownership", s.key, s.table)
		for _, f := range s.fields {
			for _, column := range f.columns {
				require(config.IsColumnName(column), "%s.%s has %q, but needs a field's name, not its label, such as u_team", s.key, f.key, column)
			}
		}
	}
	applications, teams, ownership := m.section("applications"), m.section("teams"), m.section("ownership")
	require(applications.table != "", "applications.table is empty; to go without the model, set cmdb: false in the settings")
	require(applications.maps("name"), "applications.name needs a field, as an application without a name cannot be stored")
	require(teams.table == "" || teams.maps("name"), `teams.name needs a field; to go without teams, set teams.table to ""`)
	if ownership.table != "" || ownership.maps("application", "team", "owner", "repository") {
		require(ownership.table != "", "ownership.table is missing: name the table that has these fields")
		require(ownership.maps("application"), "ownership.application is missing: name the field that refers to the application")
		require(ownership.maps("team", "owner", "repository"), "ownership needs at least one of team, owner and repository")
	}
	require(organizationName.MatchString(m.organization) && !hostName.MatchString(m.organization), "default_organization is %q, but needs the part before a repository's name, such as acme", m.organization)
	return errors.Join(faults...)
}
