package simulator

import (
	"fmt"
	"maps"
	"net"
	"net/http"
	"strings"
	"time"
)

// A Hook sees every request before the instance does, and returns the fault to
// answer it with, or nil. It may block and may call the instance's controls.
// Requests that arrive together call it together.
type Hook func(Request) *Fault

// OnRequest replaces the hook; nil removes it.
func (s *Instance) OnRequest(hook Hook) { s.hook.Store(&hook) }

// A Fault is a way for a request to go wrong.
type Fault struct {
	name string
	play func(*exchange) *reply
}

func (f *Fault) String() string { return f.name }

// CancelledMessage is what an instance says when a request outruns its quota.
const CancelledMessage = "Transaction cancelled: maximum execution time exceeded"

const cancelledError = `"error":{"message":"` + CancelledMessage + `","detail":"maximum execution time exceeded"},"status":"failure"}`

// The shapes of a cancelled transaction. Each is a 200 with the headers and the
// first half of the records of the true reply.
var (
	// CancelledWithError is whole JSON, with an error beside the result.
	CancelledWithError = cancelled("cancelled with an error", 0, `],`+cancelledError)
	// CancelledWithString also has a string as the result's last element.
	CancelledWithString = cancelled("cancelled with a string element", 0, `,""],`+cancelledError)
	// CancelledMidRow stops inside a record.
	CancelledMidRow = cancelled("cancelled inside a row", 3, ``)
	// CancelledMidRowWithMessage stops inside a record, and the error follows.
	CancelledMidRowWithMessage = cancelled("cancelled inside a row, with the message", 3, `{`+cancelledError)
	// CancelledBetweenRows stops just after a record.
	CancelledBetweenRows = cancelled("cancelled between rows", 0, ``)
	// CancelledAs500 alone has an error status, and no records.
	CancelledAs500 = &Fault{"cancelled with status 500", func(*exchange) *reply {
		return rawJSON(http.StatusInternalServerError, []byte(`{`+cancelledError))
	}}
)

// Replies that hold no result.
var (
	Null       = Reply(http.StatusOK, "application/json", "null")
	EmptyArray = Reply(http.StatusOK, "application/json", "[]")
	EmptyBody  = Reply(http.StatusOK, "application/json", "")
	// Dropped is the 202 of an overfull session.
	Dropped = Reply(http.StatusAccepted, "application/json", "")
	// QueueFull is a 429 without Retry-After.
	QueueFull = Status(http.StatusTooManyRequests)
	LoginPage = &Fault{"login page", func(*exchange) *reply {
		return htmlReply(http.StatusOK, "Log in | ServiceNow",
			`<body><form action="login.do" method="post"><input name="user_name"><input name="user_password" type="password"></form></body>`)
	}}
	Hibernating = &Fault{"hibernation page", func(*exchange) *reply {
		return htmlReply(http.StatusOK, "Instance Hibernating page",
			`<body class="instance-hibernating-page"><h1>Your instance is hibernating</h1></body>`)
	}}
)

// Faults of the connection.
var (
	// Reset drops the connection before the request is acted on.
	Reset = &Fault{"reset", (*exchange).reset}
	// ReplyLost acts on the request, a write too, and then drops the connection.
	ReplyLost = &Fault{"reply lost", func(x *exchange) *reply {
		x.answer()
		return x.reset()
	}}
	// ResetMidBody drops the connection halfway through the true reply.
	ResetMidBody = &Fault{"reset inside the body", func(x *exchange) *reply {
		x.sendHalf()
		panic(http.ErrAbortHandler)
	}}
	// StallMidBody sends half of the true reply, then nothing until the client gives up.
	StallMidBody = &Fault{"stall inside the body", func(x *exchange) *reply {
		x.sendHalf()
		return x.stall()
	}}
	// Stall sends nothing until the client gives up.
	Stall = &Fault{"stall", (*exchange).stall}
	// EndlessRows is a list that never ends, and EndlessValue a value that never does.
	EndlessRows  = endless("endless rows", listStart, `{"sys_id":"00000000000000000000000000000000"},`)
	EndlessValue = endless("endless value", listStart+`{"sys_id":"`, "0")
)

// CancelledShapes lists every shape of a cancelled transaction.
var CancelledShapes = []*Fault{
	CancelledWithError, CancelledWithString, CancelledMidRow, CancelledMidRowWithMessage, CancelledBetweenRows, CancelledAs500,
}

// Status answers with that status and the usual error body.
func Status(code int) *Fault {
	return &Fault{fmt.Sprint("status ", code), func(*exchange) *reply { return failure(code, http.StatusText(code), nil) }}
}

// RateLimited answers 429 with Retry-After, rounded up to seconds.
func RateLimited(retryAfter time.Duration) *Fault {
	return &Fault{fmt.Sprint("rate limited for ", retryAfter), func(*exchange) *reply { return rateLimited(100, retryAfter) }}
}

// Delay answers truly, after that much real time.
func Delay(d time.Duration) *Fault {
	return &Fault{fmt.Sprint("delay of ", d), func(x *exchange) *reply {
		x.wait(d)
		return x.answer()
	}}
}

// Redirect answers 302, as single sign-on does.
func Redirect(location string) *Fault {
	return &Fault{"redirect to " + location, func(*exchange) *reply {
		return htmlReply(http.StatusFound, "Found", "").with("Location", location)
	}}
}

// Reply answers with exactly this.
func Reply(status int, contentType, body string) *Fault {
	return &Fault{fmt.Sprintf("%d %.20q", status, body), func(*exchange) *reply {
		return newReply(status, contentType, []byte(body))
	}}
}

// NoRows is a well-formed page of a query that matched nothing.
var NoRows = &Fault{"no rows", func(*exchange) *reply {
	answer := rawJSON(http.StatusOK, []byte(`{"result":[]}`))
	answer.with("X-Total-Count", "0")
	return answer
}}

// cancelled cuts a list after half its records, less backUp bytes, and appends
// tail. A refusal stands, and any other reply is cancelled as an empty list is.
func cancelled(name string, backUp int, tail string) *Fault {
	return &Fault{name, func(x *exchange) *reply {
		answer := x.answer()
		if answer.status >= http.StatusBadRequest {
			return answer
		}
		if answer.half > len(listStart) {
			answer.body = append(answer.body[:answer.half-backUp], tail...)
		} else {
			answer.body = []byte(listStart + strings.TrimPrefix(tail, ","))
		}
		answer.status, answer.rows, answer.values = http.StatusOK, 0, 0
		return answer
	}}
}

func endless(name, start, piece string) *Fault {
	return &Fault{name, func(x *exchange) *reply {
		x.w.Header().Set("Content-Type", "application/json")
		chunk := []byte(strings.Repeat(piece, 64<<10/len(piece)))
		_, err := x.w.Write([]byte(start))
		for err == nil {
			_, err = x.w.Write(chunk)
		}
		panic(http.ErrAbortHandler)
	}}
}

func (x *exchange) sendHalf() {
	answer := x.answer()
	maps.Copy(x.w.Header(), answer.header)
	x.w.WriteHeader(answer.status)
	_, _ = x.w.Write(answer.body[:len(answer.body)/2])
	_ = http.NewResponseController(x.w).Flush()
}

func (x *exchange) stall() *reply {
	<-x.http.Context().Done()
	panic(http.ErrAbortHandler)
}

// reset sends a TCP reset where it can reach the socket; aborting the handler
// closes the connection in any case.
func (x *exchange) reset() *reply {
	x.leave()
	if conn, _, err := http.NewResponseController(x.w).Hijack(); err == nil {
		if tcp, ok := conn.(*net.TCPConn); ok {
			_ = tcp.SetLinger(0)
		}
		_ = conn.Close()
	}
	panic(http.ErrAbortHandler)
}
