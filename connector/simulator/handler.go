package simulator

import (
	"net/http"
	"time"
)

// An exchange is one request being answered.
type exchange struct {
	*Instance
	w      http.ResponseWriter
	http   *http.Request
	req    *Request
	admin  bool
	buffer *[]byte // room for a page, reused between requests
	// leave ends the request's share of the concurrency. That happens before the
	// reply is sent, or the client's next request could seem to overlap it.
	leave func()
}

// ServeHTTP answers as an instance does.
func (s *Instance) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	req, err := parseRequest(w, r)
	x := &exchange{Instance: s, w: w, http: r, req: req, buffer: bodies.Get().(*[]byte)}
	defer bodies.Put(x.buffer)
	x.leave = s.counters.arrive(req)
	defer x.leave()

	var fault *Fault
	if hook := s.hook.Load(); hook != nil && *hook != nil {
		fault = (*hook)(*req)
	}
	w.Header().Set("Date", s.Now().Format(http.TimeFormat))

	var answer *reply
	switch {
	case len(r.URL.RequestURI()) > s.MaxURL:
		answer = htmlReply(http.StatusRequestURITooLong, "414 Request-URI Too Large", "<body>Request-URI Too Large</body>")
	case err != nil:
		answer = failure(http.StatusBadRequest, "Exception while reading request", err.Error())
	case fault != nil:
		answer = fault.play(x)
	default:
		answer = x.answer()
	}
	x.leave()
	x.send(answer)
}

// answer is the reply of an instance in good health.
func (x *exchange) answer() *reply {
	switch x.req.API {
	case "oauth":
		return x.grantToken()
	case "":
		return failure(http.StatusBadRequest, "Requested URI does not represent any resource", nil)
	}
	if !x.signIn() {
		x.counters.failSignIn()
		return failure(http.StatusUnauthorized, "User is not authenticated", "Required to provide Auth information").
			with("WWW-Authenticate", `Basic realm="Service-now"`)
	}
	if refusal := x.applyRateRule(); refusal != nil {
		return refusal
	}
	return x.inTurn(x.route)
}

func (x *exchange) route() *reply {
	if x.req.Method == http.MethodGet {
		x.mu.RLock()
		defer x.mu.RUnlock()
	} else {
		defer x.change()()
	}
	t := x.tables[x.req.Table]
	switch {
	case t == nil:
		return failure(http.StatusBadRequest, "Invalid table "+x.req.Table, nil)
	case x.account().forbids(t):
		return notAuthorized()
	case x.req.Method != http.MethodGet:
		return x.write(t)
	case x.req.API == "table" && x.req.ID != "":
		return x.get(t)
	}
	q := x.parseQuery(t, x.req.Query)
	if !q.restrict(x.account()) {
		return failure(http.StatusForbidden, "Insufficient rights to query records",
			"Field(s) present in the query do not have permission to be read")
	}
	if x.req.API == "stats" {
		return x.aggregate(t, x.run(q, x.account()).rows)
	}
	return x.list(t, x.run(q, x.account()))
}

func (x *exchange) account() access {
	if x.admin {
		return nil
	}
	return x.rules
}

// wait passes real time, and abandons the request if the client does.
func (x *exchange) wait(d time.Duration) {
	if d <= 0 {
		return
	}
	select {
	case <-time.After(d):
	case <-x.http.Context().Done():
		panic(http.ErrAbortHandler)
	}
}

func notAuthorized() *reply {
	return failure(http.StatusForbidden, "User Not Authorized", "Failed API level ACL Validation")
}

func notFound() *reply {
	return failure(http.StatusNotFound, "No Record found", "Record doesn't exist or ACL restricts the record retrieval")
}
