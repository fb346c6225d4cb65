package cmdb

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"nowlake/connector"
	"nowlake/connector/config"
)

// Mapping says which ServiceNow tables and fields feed the model.
type Mapping struct {
	sections     []section
	retired      []string
	nameMatch    bool
	organization string
}

// section is one table of the mapping.
type section struct {
	key, table string
	fields     []field
	// lack is what the model goes without if the table is not copied.
	lack string
}

// field is one value of a section, and the columns that may hold it, best first.
type field struct {
	key     string
	columns []string
	// chosen is set if the user's file names it.
	chosen bool
}

// document is the form of mapping.yml, which explains each key.
type document struct {
	Applications struct {
		Table             string `koanf:"table"`
		Name              list   `koanf:"name"`
		Owner             list   `koanf:"owner"`
		Team              list   `koanf:"team"`
		AppCode           list   `koanf:"app_code"`
		Repository        list   `koanf:"repository"`
		Criticality       list   `koanf:"criticality"`
		ShortDescription  list   `koanf:"short_description"`
		OperationalStatus list   `koanf:"operational_status"`
		UsedBy            list   `koanf:"used_by"`
	} `koanf:"applications"`
	Teams struct {
		Table       string `koanf:"table"`
		Name        list   `koanf:"name"`
		Description list   `koanf:"description"`
		Email       list   `koanf:"email"`
		Manager     list   `koanf:"manager"`
	} `koanf:"teams" lack:"there are no teams and no team_id"`
	Users struct {
		Table  string `koanf:"table"`
		Name   list   `koanf:"name"`
		Email  list   `koanf:"email"`
		Active list   `koanf:"active"`
	} `koanf:"users" lack:"there is no owner_email"`
	Members struct {
		Table string `koanf:"table"`
		Team  list   `koanf:"team"`
		User  list   `koanf:"user"`
	} `koanf:"members" lack:"team_members is empty"`
	Relationships struct {
		Table  string `koanf:"table"`
		Parent list   `koanf:"parent"`
		Child  list   `koanf:"child"`
	} `koanf:"relationships" lack:"there are no cmdb_rel_ci links"`
	Components struct {
		Table string `koanf:"table"`
		Name  list   `koanf:"name"`
	} `koanf:"components" lack:"there are no cmdb_rel_ci links"`
	Ownership struct {
		Table       string `koanf:"table"`
		Application list   `koanf:"application"`
		Team        list   `koanf:"team"`
		Owner       list   `koanf:"owner"`
		Repository  list   `koanf:"repository"`
	} `koanf:"ownership" lack:"its teams, owners and repositories are missing"`

	Retired             list   `koanf:"retired"`
	NameMatch           bool   `koanf:"name_match"`
	DefaultOrganization string `koanf:"default_organization"`
}

// list is a YAML list, or text with commas. Spaces do not part it, so that a label is not taken for two fields.
type list []string

func (l list) items() (items []string) {
	for item := range strings.SplitSeq(strings.Join(l, ","), ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, strings.ToLower(item))
		}
	}
	return items
}

var (
	tableName        = regexp.MustCompile(`^[a-z0-9_]*$`)
	fieldName        = regexp.MustCompile(`^[a-z0-9_$]+(\.[a-z0-9_$]+)*$`)
	organizationName = regexp.MustCompile(`^[^\s\p{Z}\p{C}:]*$`)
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
		sections:     doc.sections(config.Merge(user).Exists),
		retired:      doc.Retired.items(),
		nameMatch:    doc.NameMatch,
		organization: strings.Trim(doc.DefaultOrganization, "/"),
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

// sections lists the document's tables. chosen reports whether the user set a key.
func (d *document) sections(chosen func(path string) bool) (sections []section) {
	for part, values := range reflect.ValueOf(*d).Fields() {
		if values.Kind() != reflect.Struct {
			continue
		}
		s := section{key: part.Tag.Get("koanf"), lack: part.Tag.Get("lack")}
		for entry, value := range values.Fields() {
			key := entry.Tag.Get("koanf")
			switch value := value.Interface().(type) {
			case string:
				s.table = strings.ToLower(value)
			case list:
				s.fields = append(s.fields, field{key: key, columns: value.items(), chosen: chosen(s.key + "." + key)})
			}
		}
		// Membership is not copied by default, so its absence is no news unless it was asked for.
		if s.key == "members" && !chosen(s.key) {
			s.lack = ""
		}
		sections = append(sections, s)
	}
	return sections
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
				require(fieldName.MatchString(column), "%s.%s has %q, but needs a field's name, not its label, such as u_team", s.key, f.key, column)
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
	require(organizationName.MatchString(m.organization), "default_organization is %q, but needs the part before a repository's name, such as acme", m.organization)
	return errors.Join(faults...)
}
