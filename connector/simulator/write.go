package simulator

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
)

func (x *exchange) write(t *table) *reply {
	method, one := x.req.Method, x.req.ID != ""
	creates := method == http.MethodPost && !one
	changes := one && (method == http.MethodPatch || method == http.MethodPut || method == http.MethodDelete)
	switch {
	case x.req.API != "table" || !creates && !changes:
		return failure(http.StatusMethodNotAllowed, "Method not Supported", method+" method not supported for API")
	case t.view != nil || !x.admin && !x.account().covers(allowWrites, t, ""):
		return operationFailed("ACL Exception: the write failed due to security constraints")
	}

	var r *row
	if changes {
		if r = x.find(t, x.req.ID); r == nil || !x.account().canRead(r) {
			return notFound()
		}
	}
	if method == http.MethodDelete {
		x.delete(r)
		return rawJSON(http.StatusNoContent, nil)
	}
	if !x.req.hasContent("application/json") {
		return failure(http.StatusUnsupportedMediaType, "Invalid content-type. Supported request media types: application/json", nil)
	}
	values, err := t.writable(x.req.Body)
	if err != nil {
		return failure(http.StatusBadRequest, "Exception while reading request", "The payload is not valid JSON: "+err.Error())
	}
	if creates {
		return x.create(t, values)
	}

	// Like a form saved untouched, a write that changes nothing stamps nothing.
	delete(values, "sys_id")
	maps.DeleteFunc(values, func(name, value string) bool { return r.get(t.byName[name]) == value })
	if len(values) > 0 {
		x.update(r, values, x.Stamp(x.Now()))
	}
	return x.single(http.StatusOK, t, r)
}

func (x *exchange) create(t *table, values Row) *reply {
	if id := values["sys_id"]; id == "" {
		delete(values, "sys_id")
	} else if x.find(t.root(), id) != nil {
		return operationFailed("Error during insert of " + t.Name + ": Unique Key violation detected by database")
	}
	for _, c := range t.columns {
		if c.Mandatory && values[c.Name] == "" {
			return operationFailed("Data Policy Exception: The following fields are mandatory: " + c.Label)
		}
	}
	r := x.insert(t, values, x.Stamp(x.Now()))
	return x.single(http.StatusCreated, t, r).with("Location", x.req.origin+"/api/now/table/"+t.Name+"/"+url.PathEscape(r.id))
}

// writable is the part of a request's body that an instance stores.
func (t *table) writable(body []byte) (Row, error) {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	var payload any
	if err := decoder.Decode(&payload); err != nil {
		return nil, err
	}
	if several, ok := payload.([]any); ok && len(several) > 0 {
		payload = several[0]
	}
	given, ok := payload.(object)
	if !ok {
		return nil, errors.New("it holds no object")
	}
	values := Row{}
	for _, c := range t.columns {
		raw, ok := given[c.Name]
		if !ok || managedColumns[c.Name] {
			continue
		}
		value := fmt.Sprint(raw)
		if raw == nil || value == "NULL" {
			value = ""
		}
		if _, listed := t.choice(c, value); listed || value == "" || len(t.choices(c)) == 0 {
			values[c.Name] = value
		}
	}
	return values, nil
}

var managedColumns = map[string]bool{"sys_class_name": true, "sys_created_on": true, "sys_updated_on": true, "sys_mod_count": true}

func operationFailed(detail string) *reply {
	return failure(http.StatusForbidden, "Operation Failed", detail)
}
