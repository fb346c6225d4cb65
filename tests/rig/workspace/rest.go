package workspace

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"strings"
)

// object is a JSON object.
type object = map[string]any

// PutSecret stores a secret, creating its scope if need be.
func (w *Workspace) PutSecret(scope, key, value string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.scopes[scope] == nil {
		w.scopes[scope] = map[string]string{}
	}
	w.scopes[scope][key] = value
}

// Secret reads a secret.
func (w *Workspace) Secret(scope, key string) (value string, found bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	value, found = w.scopes[scope][key]
	return value, found
}

// AddConnection adds a Unity Catalog connection of a type such as SERVICENOW.
func (w *Workspace) AddConnection(name, connectionType string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.connections[name] = object{"name": name, "connection_type": connectionType}
}

// Connection gives a connection as it was created, secret options included, or nil.
func (w *Workspace) Connection(name string) map[string]any {
	w.mu.Lock()
	defer w.mu.Unlock()
	return maps.Clone(w.connections[name])
}

// AddPipeline adds a pipeline. Its spec is anything that marshals to one.
func (w *Workspace) AddPipeline(name string, spec any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	id := fmt.Sprintf("pipeline-%d", len(w.pipelines)+1)
	w.pipelines = append(w.pipelines, object{"pipeline_id": id, "name": name, "state": "IDLE", "spec": spec})
}

// refusal is an error as the REST API gives it.
type refusal struct {
	status  int
	Code    string `json:"error_code,omitempty"`
	Message string `json:"message"`
}

func missing(what string) refusal {
	return refusal{http.StatusNotFound, "RESOURCE_DOES_NOT_EXIST", what + " does not exist."}
}

func taken(what string) refusal {
	return refusal{http.StatusConflict, "RESOURCE_ALREADY_EXISTS", what + " already exists."}
}

func refuse(out http.ResponseWriter, status int, code, message string) {
	answer(out, refusal{status, code, message})
}

func answer(out http.ResponseWriter, reply any) {
	out.Header().Set("Content-Type", "application/json")
	if refused, ok := reply.(refusal); ok {
		out.WriteHeader(refused.status)
	}
	_ = json.NewEncoder(out).Encode(reply) // the client may have gone
}

// call is a REST request, with its query, path values and JSON body in one place.
type call struct {
	*http.Request
	body object
}

func (c call) text(name string) string {
	inBody, _ := c.body[name].(string)
	return inBody + c.URL.Query().Get(name) + c.PathValue(name)
}

// route adds a JSON endpoint, which runs with the workspace locked.
func (w *Workspace) route(pattern string, endpoint func(call) any) {
	w.routes.HandleFunc(pattern, func(out http.ResponseWriter, request *http.Request) {
		received := call{Request: request}
		if request.ContentLength != 0 {
			if err := json.NewDecoder(request.Body).Decode(&received.body); err != nil {
				refuse(out, http.StatusBadRequest, "MALFORMED_REQUEST", err.Error())
				return
			}
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		answer(out, endpoint(received))
	})
}

func (w *Workspace) routeREST() {
	w.Handle("/", func(out http.ResponseWriter, request *http.Request) {
		refuse(out, http.StatusNotFound, "ENDPOINT_NOT_FOUND", "No API found for "+request.Method+" "+request.URL.Path)
	})
	w.route("GET /.well-known/databricks-config", func(call) any { return object{} })
	w.route("GET /api/2.0/preview/scim/v2/Me", func(call) any { return object{"id": "1", "userName": User} })
	w.route("GET /api/2.0/workspace/get-status", func(c call) any {
		return object{"object_type": "DIRECTORY", "path": c.text("path")}
	})
	w.route("GET /api/2.0/sql/warehouses/{id}", func(c call) any {
		if c.text("id") != WarehouseID {
			return missing("SQL warehouse " + c.text("id"))
		}
		return object{"id": WarehouseID, "name": "stand-in", "state": "RUNNING", "enable_serverless_compute": true}
	})
	w.routeSecrets()
	w.routeConnections()
	w.routePipelines()
}

func (w *Workspace) routeSecrets() {
	w.route("GET /api/2.0/secrets/scopes/list", func(call) any {
		scopes := []object{}
		for name := range w.scopes {
			scopes = append(scopes, object{"name": name, "backend_type": "DATABRICKS"})
		}
		return object{"scopes": scopes}
	})
	w.route("POST /api/2.0/secrets/scopes/create", func(c call) any {
		if w.scopes[c.text("scope")] != nil {
			return taken("Scope " + c.text("scope"))
		}
		w.scopes[c.text("scope")] = map[string]string{}
		return object{}
	})
	w.route("POST /api/2.0/secrets/put", func(c call) any {
		scope := w.scopes[c.text("scope")]
		if scope == nil {
			return missing("Scope " + c.text("scope"))
		}
		decoded, err := base64.StdEncoding.DecodeString(c.text("bytes_value"))
		if err != nil {
			return refusal{http.StatusBadRequest, "INVALID_PARAMETER_VALUE", err.Error()}
		}
		scope[c.text("key")] = c.text("string_value") + string(decoded)
		return object{}
	})
	w.route("GET /api/2.0/secrets/get", func(c call) any {
		value, found := w.scopes[c.text("scope")][c.text("key")]
		if !found {
			return missing("Secret " + c.text("scope") + "/" + c.text("key"))
		}
		return object{"key": c.text("key"), "value": base64.StdEncoding.EncodeToString([]byte(value))}
	})
}

func (w *Workspace) routeConnections() {
	show := func(c call) any {
		connection := w.connections[c.text("name")]
		if connection == nil {
			return missing("Connection " + c.text("name"))
		}
		return object{"name": connection["name"], "connection_type": connection["connection_type"]}
	}
	w.route("GET /api/2.1/unity-catalog/connections/{name}", show)
	w.route("POST /api/2.1/unity-catalog/connections", func(c call) any {
		if w.connections[c.text("name")] != nil {
			return taken("Connection " + c.text("name"))
		}
		w.connections[c.text("name")] = c.body
		return show(c)
	})
	w.route("PATCH /api/2.1/unity-catalog/connections/{name}", func(c call) any {
		if connection := w.connections[c.text("name")]; connection != nil {
			connection["options"] = c.body["options"]
		}
		return show(c)
	})
}

func (w *Workspace) routePipelines() {
	w.route("GET /api/2.0/pipelines", func(c call) any {
		like := "%"
		if filter := c.text("filter"); filter != "" {
			like = strings.Trim(strings.TrimPrefix(filter, "name LIKE "), "'")
		}
		name := regexp.MustCompile("^" + strings.NewReplacer("%", ".*", "_", ".").Replace(regexp.QuoteMeta(like)) + "$")
		statuses := []object{}
		for _, pipeline := range w.pipelines {
			if name.MatchString(pipeline["name"].(string)) {
				statuses = append(statuses, object{"pipeline_id": pipeline["pipeline_id"], "name": pipeline["name"], "state": pipeline["state"]})
			}
		}
		return object{"statuses": statuses}
	})
	w.route("GET /api/2.0/pipelines/{id}", func(c call) any {
		for _, pipeline := range w.pipelines {
			if pipeline["pipeline_id"] == c.text("id") {
				return pipeline
			}
		}
		return missing("Pipeline " + c.text("id"))
	})
}
