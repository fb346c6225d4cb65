package cmdb

import (
	"reflect"
	"strings"
)

// document is the form of mapping.yml, which explains each key. The tag `lack` says what the
// model goes without if a table is not copied. A default that is `optional` may be missing without a note.
type document struct {
	Applications struct {
		Table             string `koanf:"table"`
		Name              list   `koanf:"name"`
		Number            list   `koanf:"number" optional:"true"`
		Owner             list   `koanf:"owner"`
		Team              list   `koanf:"team"`
		AppCode           list   `koanf:"app_code" optional:"true"`
		Repository        list   `koanf:"repository" optional:"true"`
		Criticality       list   `koanf:"criticality"`
		ShortDescription  list   `koanf:"short_description"`
		OperationalStatus list   `koanf:"operational_status"`
		InstallStatus     list   `koanf:"install_status" optional:"true"`
		LifeCycleStage    list   `koanf:"life_cycle_stage" optional:"true"`
		LifeCycleStatus   list   `koanf:"life_cycle_status" optional:"true"`
		UsedBy            list   `koanf:"used_by" optional:"true"`
	} `koanf:"applications"`
	Teams struct {
		Table       string `koanf:"table"`
		Name        list   `koanf:"name"`
		Description list   `koanf:"description"`
		Email       list   `koanf:"email"`
		Manager     list   `koanf:"manager"`
		Parent      list   `koanf:"parent" optional:"true"`
		Active      list   `koanf:"active" optional:"true"`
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
	} `koanf:"members" lack:"team_members is empty" optional:"true"`
	Relationships struct {
		Table  string `koanf:"table"`
		Parent list   `koanf:"parent"`
		Child  list   `koanf:"child"`
		Type   list   `koanf:"type" optional:"true"`
	} `koanf:"relationships" lack:"there are no cmdb_rel_ci links"`
	RelationshipTypes namedTable `koanf:"relationship_types" lack:"no service is followed" optional:"true"`
	Services          namedTable `koanf:"services" lack:"no service is followed" optional:"true"`
	Components        struct {
		Table           string `koanf:"table"`
		Name            list   `koanf:"name"`
		Class           list   `koanf:"class" optional:"true"`
		DiscoverySource list   `koanf:"discovery_source" optional:"true"`
		DiscoveredAt    list   `koanf:"discovered_at" optional:"true"`
	} `koanf:"components" lack:"there are no cmdb_rel_ci links"`
	SDLCComponents     namedTable `koanf:"sdlc_components" lack:"there are no links through SDLC components" optional:"true"`
	DevOpsRepositories struct {
		Table       string `koanf:"table"`
		Name        list   `koanf:"name"`
		URL         list   `koanf:"url" optional:"true"`
		Application list   `koanf:"application"`
	} `koanf:"devops_repositories" lack:"there are no sn_devops_repository links" optional:"true"`
	DevOpsApplications struct {
		Table         string `koanf:"table"`
		Name          list   `koanf:"name"`
		Application   list   `koanf:"application"`
		SDLCComponent list   `koanf:"sdlc_component" optional:"true"`
	} `koanf:"devops_applications" lack:"there are no sn_devops_repository links" optional:"true"`
	Choices struct {
		Table    string `koanf:"table"`
		Owner    list   `koanf:"owner"`
		Field    list   `koanf:"field"`
		Value    list   `koanf:"value"`
		Label    list   `koanf:"label"`
		Language list   `koanf:"language" optional:"true"`
	} `koanf:"choices" lack:"statuses are read by their raw values" optional:"true"`
	Ownership struct {
		Table       string `koanf:"table"`
		Application list   `koanf:"application"`
		Team        list   `koanf:"team"`
		Owner       list   `koanf:"owner"`
		Repository  list   `koanf:"repository"`
	} `koanf:"ownership" lack:"its teams, owners and repositories are missing"`

	Retired             list   `koanf:"retired"`
	RetiredLabels       list   `koanf:"retired_labels"`
	Critical            list   `koanf:"critical"`
	NameMatch           bool   `koanf:"name_match"`
	DefaultOrganization string `koanf:"default_organization"`
}

type namedTable struct {
	Table string `koanf:"table"`
	Name  list   `koanf:"name"`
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
				s.fields = append(s.fields, field{key: key, columns: value.items(), chosen: chosen(s.key + "." + key), optional: entry.Tag.Get("optional") != ""})
			}
		}
		if part.Tag.Get("optional") != "" && !chosen(s.key) {
			s.lack = ""
		}
		sections = append(sections, s)
	}
	return sections
}
