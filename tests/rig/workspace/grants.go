package workspace

import (
	"net/http"
	"strings"
)

// Securable is how User stands with an object of Unity Catalog. It only describes: no statement is held to it.
type Securable struct {
	Owner string
	// Closed refuses to show the object at all.
	Closed bool
	// Privileges are the effective ones by principal, as the API spells them: USE_SCHEMA.
	Privileges map[string][]string
}

// ServeGrants adds the calls that describe catalogs, schemas, tables and their grants. objects are by full
// name. Besides them there are the catalog and the schemas that statements have made, which User owns.
func (w *Workspace) ServeGrants(objects map[string]Securable) {
	find := func(name string) (Securable, any) {
		found, listed := objects[name]
		schema, inCatalog := strings.CutPrefix(name, Catalog+".")
		switch {
		case found.Closed:
			return found, refusal{http.StatusForbidden, "PERMISSION_DENIED", "User does not have a privilege on " + name}
		case listed:
			return found, nil
		case name == Catalog, inCatalog && w.schemas[schema]:
			return Securable{Owner: User}, nil
		}
		return found, missing(name)
	}
	for _, kind := range []string{"catalogs", "schemas", "tables"} {
		w.route("GET /api/2.1/unity-catalog/"+kind+"/{name}", func(c call) any {
			found, refused := find(c.text("name"))
			if refused != nil {
				return refused
			}
			return object{"full_name": c.text("name"), "owner": found.Owner}
		})
	}
	w.route("GET /api/2.1/unity-catalog/effective-permissions/{kind}/{name}", func(c call) any {
		held := objects[c.text("name")].Privileges[c.text("principal")]
		if _, listed := objects[c.text("name")]; !listed {
			held = []string{"ALL_PRIVILEGES"}
		}
		// A page may be empty and yet not the last.
		if c.text("page_token") == "" {
			return object{"next_page_token": "second"}
		}
		privileges := []object{}
		for _, privilege := range held {
			privileges = append(privileges, object{"privilege": privilege})
		}
		return object{"privilege_assignments": []object{{"principal": c.text("principal"), "privileges": privileges}}}
	})
	w.route("GET /api/2.0/secrets/list", func(c call) any {
		if w.scopes[c.text("scope")] == nil {
			return missing("Scope " + c.text("scope"))
		}
		return object{}
	})
}
