package servicenow

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"nowlake/connector/record"
)

// Create adds a record under a sys_id of the caller's choosing, which is what
// keeps a request that is sent twice from making two. The second is refused, so
// after a StatusError the caller should look whether the record is there.
func (c *Client) Create(ctx context.Context, table, id string, values map[string]string) (map[string]string, error) {
	body := map[string]string{}
	maps.Copy(body, values)
	body[record.KeyColumn] = id
	return c.one(ctx, http.MethodPost, body, table)
}

// Get reads one record. One that is gone or hidden is a StatusError with status 404.
func (c *Client) Get(ctx context.Context, table, id string) (map[string]string, error) {
	return c.one(ctx, http.MethodGet, nil, table, id)
}

// Update sets some of a record's columns, and returns the record.
func (c *Client) Update(ctx context.Context, table, id string, values map[string]string) (map[string]string, error) {
	return c.one(ctx, http.MethodPatch, values, table, id)
}

// Delete removes a record. One that is gone already is a StatusError with status 404.
func (c *Client) Delete(ctx context.Context, table, id string) error {
	_, err := c.one(ctx, http.MethodDelete, nil, table, id)
	return err
}

func (c *Client) one(ctx context.Context, method string, values map[string]string, path ...string) (result map[string]string, err error) {
	if last := path[len(path)-1]; last == "" || last == "." || last == ".." {
		return nil, &StatusError{Status: http.StatusBadRequest, Text: "a sys_id cannot be empty or dots alone"}
	}
	call := request{method: method, path: path, query: url.Values{"sysparm_exclude_reference_link": {"true"}}}
	if values != nil {
		if call.body, err = json.Marshal(values); err != nil {
			return nil, err
		}
	}
	err = c.retry(ctx, func(retry int) (err error) {
		answer, err := c.send(ctx, call)
		defer func() { logRequest(ctx, call, answer, min(1, len(result)), retry, err) }()
		if err != nil || method == http.MethodDelete && len(answer.body) == 0 {
			return err
		}
		var whole struct {
			Result jsontext.Value `json:"result"`
			Error  jsontext.Value `json:"error"`
		}
		if json.Unmarshal(answer.body, &whole, jsontext.AllowInvalidUTF8(true)) != nil || whole.Error != nil || whole.Result.Kind() != '{' {
			return &transientError{error: errors.New("the instance cancelled the request")}
		}
		result, err = record.Values(whole.Result)
		return err
	}, nil)
	return result, err
}
