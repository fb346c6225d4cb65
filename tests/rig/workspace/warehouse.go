package workspace

import (
	"bufio"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"slices"
	"sync"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/stretchr/testify/assert"
)

// Numbers from TCLIService.thrift. Those from 1281 up are Databricks' additions.
const (
	fieldStatus = 1 // of every reply
	fieldHandle = 1 // of every call but OpenSession

	statusError     = 3
	stateError      = 5
	hiveProtocolV10 = 9
)

// sessionSettings gives Spark's names for a warehouse's session parameters.
var sessionSettings = map[string]string{
	"timezone":  "spark.sql.session.timeZone",
	"ansi_mode": "spark.sql.ansi.enabled",
}

// session is a Thrift session, which lasts as long as its connection to Spark.
type session struct {
	handle value

	mu      sync.Mutex
	conn    net.Conn
	replies *bufio.Reader
}

func (s *session) call(method string, request fields) (fields, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err := s.conn.Write(message{method: method, kind: thrift.CALL, field: 1, body: request}.bytes()); err != nil {
		return nil, err
	}
	reply, err := readMessage(s.replies)
	return reply.body, err
}

// run runs a statement to its end, whatever its outcome.
func (s *session) run(statement string) error {
	_, err := s.call("ExecuteStatement", fields{fieldHandle: s.handle, 2: text(statement)})
	return err
}

// id is the GUID in a session's or a statement's handle.
func id(holder fields, field int16) string { return holder.child(field).child(1).text(1) }

func failed(reply fields) bool { return reply.child(fieldStatus).number(1) >= statusError }

func (w *Workspace) serveWarehouse(out http.ResponseWriter, request *http.Request) {
	call, err := readMessage(bufio.NewReader(request.Body))
	if err != nil {
		refuse(out, http.StatusBadRequest, "MALFORMED_REQUEST", err.Error())
		return
	}
	var reply fields
	session := w.sessionOf(call)
	switch {
	case call.method == "OpenSession":
		reply, err = w.openSession(call.body)
	case session == nil:
		err = errors.New("Invalid SessionHandle") //nolint:staticcheck // the driver looks for these words
	case call.method == "ExecuteStatement":
		statement := call.body.text(2)
		w.record(&w.statements, statement)
		fault := w.nextFault(true, statement)
		if fault != nil && fault.SQLState == "" {
			fault.spoil(out, func() { _ = session.run(w.toSpark(statement)) })
			return
		}
		reply, err = w.execute(session, statement, fault)
	default:
		reply, err = w.forward(session, call.method, call.body)
	}
	if err != nil {
		out.Header().Set("X-Thriftserver-Error-Message", err.Error())
		out.WriteHeader(http.StatusBadRequest)
		return
	}
	out.Header().Set("Content-Type", "application/x-thrift")
	_, _ = out.Write(message{method: call.method, kind: thrift.REPLY, sequence: call.sequence, body: reply}.bytes())
}

func (w *Workspace) openSession(request fields) (fields, error) {
	if catalog := request.child(1284).text(1); catalog != "" && catalog != Catalog {
		return nil, fmt.Errorf("[NO_SUCH_CATALOG_EXCEPTION] Catalog '%s' was not found", catalog)
	}
	settings := map[string]string{}
	for name, setting := range request.texts(4) {
		if sessionSettings[name] == "" {
			return nil, fmt.Errorf("[CONFIG_NOT_AVAILABLE] Configuration %s is not available", name)
		}
		settings["set:hiveconf:"+sessionSettings[name]] = setting
	}
	conn, err := net.Dial("tcp", os.Getenv(sparkVariable))
	if err != nil {
		return nil, fmt.Errorf("no Spark at %s: %w", sparkVariable, err)
	}
	opened := &session{conn: conn, replies: bufio.NewReader(conn)}
	// The driver's own protocol number means nothing to Spark, which would then serve no rows.
	reply, err := opened.call("OpenSession", fields{1: number(hiveProtocolV10), 4: texts(settings)})
	if err != nil || failed(reply) {
		return reply, errors.Join(err, conn.Close())
	}
	opened.handle = reply[3]
	w.remember(id(reply, 3), opened)
	return reply, nil
}

func (w *Workspace) sessionOf(call message) *session {
	if call.body[fieldHandle].kind != thrift.STRUCT {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.sessions[id(call.body, fieldHandle)]
}

func (w *Workspace) remember(id string, owner *session) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sessions[id] = owner
}

// execute starts a statement and, as a warehouse does, waits a few seconds so
// as to give its outcome in the same reply.
func (w *Workspace) execute(session *session, statement string, verdict *Fault) (fields, error) {
	sent := "SELECT 1" // only for its handle
	if verdict == nil {
		sent = w.toSpark(statement)
	}
	reply, err := session.call("ExecuteStatement", fields{fieldHandle: session.handle, 2: text(sent), 4: boolean(true)})
	if err != nil || failed(reply) {
		return reply, err
	}
	w.remember(id(reply, 2), session)
	status, err := w.forward(session, "GetOperationStatus", fields{fieldHandle: reply[2]})
	if err != nil {
		return nil, err
	}
	if verdict != nil {
		status[2], status[3], status[1281] = number(stateError), text(verdict.SQLState), text(verdict.Message)
	}
	reply[1281] = fields{1: status.value()}.value()
	return reply, nil
}

// forward passes a call on, and makes Spark's reply what a warehouse's would be.
func (w *Workspace) forward(session *session, method string, request fields) (fields, error) {
	reply, err := session.call(method, request)
	if err != nil {
		return nil, err
	}
	switch method {
	case "GetOperationStatus": // the driver reads displayMessage, not errorMessage
		reply[1281] = text(w.fromSpark(reply.text(5)))
	case "FetchResults": // Spark never says that it has more rows, so the driver would stop after one page
		_, columns := reply.child(3).list(3)
		first, _ := readFields(columns)
		for kind := range first {
			rows, _ := first.child(kind).list(1)
			reply[2] = boolean(rows > 0)
		}
	case "CloseSession":
		w.forget(session)
	}
	return reply, nil
}

func (w *Workspace) forget(ended *session) {
	w.mu.Lock()
	defer w.mu.Unlock()
	maps.DeleteFunc(w.sessions, func(_ string, owner *session) bool { return owner == ended })
	_ = ended.conn.Close()
}

// EndSessions ends every session, as a restart of the warehouse does.
func (w *Workspace) EndSessions() {
	w.mu.Lock()
	open := slices.Collect(maps.Values(w.sessions))
	w.mu.Unlock()
	for _, session := range open {
		// A session is listed once for each of its statements, so most of these find it closed.
		_, _ = w.forward(session, "CloseSession", fields{fieldHandle: session.handle})
	}
}

// leaveSpark drops this workspace's schemas.
func (w *Workspace) leaveSpark() {
	w.EndSessions()
	if len(w.schemas) == 0 {
		return
	}
	defer w.EndSessions()
	reply, err := w.openSession(nil)
	if !assert.NoError(w.t, err) {
		return
	}
	for schema := range w.schemas {
		assert.NoError(w.t, w.sessions[id(reply, 3)].run("DROP SCHEMA IF EXISTS `"+w.prefix+schema+"` CASCADE"))
	}
}
