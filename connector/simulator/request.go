package simulator

import (
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// Request is an HTTP request as the instance understood it.
type Request struct {
	// Sequence counts the instance's requests from 1. ResetCounters leaves it alone.
	Sequence int
	Method   string
	Path     string
	API      string // "table", "stats", "oauth", or "" for any other path
	Table    string
	ID       string // of a request for one record
	Query    string
	Fields   []string
	Limit    int
	Offset   int
	Params   url.Values
	Header   http.Header
	Body     []byte

	version string // "v1", "v2" or ""
	origin  string
}

const (
	defaultLimit = 10000
	maxBody      = 25 << 20
)

var apiPath = regexp.MustCompile(`^/api/now/(?:(v[12])/)?(table|stats)/([^/]+)(?:/(.*))?$`)

func parseRequest(w http.ResponseWriter, r *http.Request) (*Request, error) {
	params := r.URL.Query()
	req := &Request{
		Method: r.Method, Path: r.URL.Path, Params: params, Header: r.Header,
		Query:  params.Get("sysparm_query"),
		Fields: commaList(params.Get("sysparm_fields")),
		Limit:  naturalOr(params.Get("sysparm_limit"), defaultLimit),
		Offset: naturalOr(params.Get("sysparm_offset"), 0),
		origin: "http://" + r.Host,
	}
	if r.TLS != nil {
		req.origin = "https://" + r.Host
	}
	if m := apiPath.FindStringSubmatch(req.Path); m != nil {
		req.version, req.API, req.Table, req.ID = m[1], m[2], m[3], m[4]
	} else if req.Path == "/oauth_token.do" {
		req.API = "oauth"
	}
	var err error
	if r.Body != nil {
		req.Body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	}
	return req, err
}

func (r *Request) flag(name string) bool { return strings.EqualFold(r.Params.Get(name), "true") }

func (r *Request) hasContent(mediaType string) bool {
	return strings.HasPrefix(r.Header.Get("Content-Type"), mediaType)
}

func commaList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
}

func naturalOr(text string, otherwise int) int {
	if n, err := strconv.ParseUint(text, 10, 31); err == nil {
		return int(n)
	}
	return otherwise
}
