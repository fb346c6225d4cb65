package simulator

import (
	"encoding/json"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
)

type reply struct {
	status       int
	header       http.Header
	body         []byte
	rows, values int
	// half is where the first half of a list's records end in body, and zero
	// for any other reply.
	half int
}

func newReply(status int, contentType string, body []byte) *reply {
	return &reply{status: status, header: http.Header{"Content-Type": {contentType}}, body: body}
}

func rawJSON(status int, body []byte) *reply {
	return newReply(status, "application/json;charset=UTF-8", body)
}

func htmlReply(status int, title, body string) *reply {
	return newReply(status, "text/html;charset=UTF-8",
		[]byte("<!DOCTYPE html><html><head><title>"+title+"</title></head>"+body+"</html>"))
}

// object is JSON made of strings, numbers, nil and further objects.
type object = map[string]any

func jsonReply(status int, value object) *reply {
	body, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return rawJSON(status, body)
}

// failure is the usual error reply. Its detail is a string or nil.
func failure(status int, message string, detail any) *reply {
	return jsonReply(status, object{"error": object{"message": message, "detail": detail}, "status": "failure"})
}

func (r *reply) with(header, value string) *reply {
	r.header.Set(header, value)
	return r
}

var (
	bodies      = sync.Pool{New: func() any { return new([]byte) }}
	compressors = sync.Pool{New: func() any {
		w, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // fails only for an unknown level
		return w
	}}
)

// send ignores write errors: they mean that the client has gone.
func (x *exchange) send(r *reply) {
	header := x.w.Header()
	maps.Copy(header, r.header)
	x.counters.served(x.req.Table, r)
	if x.NoGzip || len(r.body) == 0 || !strings.Contains(x.req.Header.Get("Accept-Encoding"), "gzip") {
		header.Set("Content-Length", strconv.Itoa(len(r.body)))
		x.w.WriteHeader(r.status)
		_, _ = x.w.Write(r.body)
		return
	}
	header.Set("Content-Encoding", "gzip")
	x.w.WriteHeader(r.status)
	compressor := compressors.Get().(*gzip.Writer)
	defer compressors.Put(compressor)
	compressor.Reset(x.w)
	_, _ = compressor.Write(r.body)
	_ = compressor.Close()
}
