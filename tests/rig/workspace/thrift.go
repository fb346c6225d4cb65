package workspace

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/apache/thrift/lib/go/thrift"
)

// The driver keeps its Thrift types internal, so messages are edited here by
// field number, as TCLIService.thrift gives them.

// value is a field's type and its bytes in the binary protocol.
type value struct {
	kind thrift.TType
	raw  []byte
}

// fields is a struct.
type fields map[int16]value

// message is a call or its reply. Either holds one struct.
type message struct {
	method   string
	kind     thrift.TMessageType
	sequence int32
	field    int16
	body     fields
}

func protocol(reader io.Reader) thrift.TProtocol {
	// A buffer would read past the value that is being skipped.
	return thrift.NewTBinaryProtocolConf(unbuffered{reader}, &thrift.TConfiguration{MaxMessageSize: 1 << 30})
}

type unbuffered struct{ io.Reader }

func (unbuffered) Write([]byte) (int, error)   { return 0, io.ErrClosedPipe }
func (unbuffered) Flush(context.Context) error { return nil }
func (unbuffered) RemainingBytes() uint64      { return 1 << 30 }
func (unbuffered) Open() error                 { return nil }
func (unbuffered) IsOpen() bool                { return true }
func (unbuffered) Close() error                { return nil }

func readMessage(reader io.Reader) (m message, err error) {
	if m.method, m.kind, m.sequence, err = protocol(reader).ReadMessageBegin(context.Background()); err != nil {
		return m, err
	}
	outer, err := readFields(reader)
	if err != nil {
		return m, err
	}
	if m.kind == thrift.EXCEPTION {
		return m, errors.New(outer.text(1))
	}
	for m.field = range outer {
		m.body = outer.child(m.field)
	}
	return m, nil
}

func readFields(reader io.Reader) (fields, error) {
	read := fields{}
	for {
		_, kind, id, err := protocol(reader).ReadFieldBegin(context.Background())
		if err != nil || kind == thrift.STOP {
			return read, err
		}
		var raw bytes.Buffer
		if err := protocol(io.TeeReader(reader, &raw)).Skip(context.Background(), kind); err != nil {
			return nil, err
		}
		read[id] = value{kind, raw.Bytes()}
	}
}

func (m message) bytes() []byte {
	head := binary.BigEndian.AppendUint32(nil, thrift.VERSION_1|uint32(m.kind))
	return slices.Concat(head, text(m.method).raw, number(m.sequence).raw, fields{m.field: m.body.value()}.value().raw)
}

func (f fields) value() value {
	var raw []byte
	for _, id := range slices.Sorted(maps.Keys(f)) {
		raw = append(binary.BigEndian.AppendUint16(append(raw, byte(f[id].kind)), uint16(id)), f[id].raw...)
	}
	return value{thrift.STRUCT, append(raw, thrift.STOP)}
}

func number(n int32) value { return value{thrift.I32, binary.BigEndian.AppendUint32(nil, uint32(n))} }

func boolean(b bool) value {
	if b {
		return value{thrift.BOOL, []byte{1}}
	}
	return value{thrift.BOOL, []byte{0}}
}

func text(s string) value {
	return value{thrift.STRING, append(number(int32(len(s))).raw, s...)}
}

func texts(pairs map[string]string) value {
	raw := append([]byte{thrift.STRING, thrift.STRING}, number(int32(len(pairs))).raw...)
	for key, item := range pairs {
		raw = slices.Concat(raw, text(key).raw, text(item).raw)
	}
	return value{thrift.MAP, raw}
}

// The readers below give the zero value for an absent field. One that is
// present has been skipped over once already, so it is well formed.

func (f fields) child(id int16) fields {
	child, _ := readFields(bytes.NewReader(f[id].raw))
	return child
}

func (f fields) number(id int16) int32 {
	n, _ := protocol(bytes.NewReader(f[id].raw)).ReadI32(context.Background())
	return n
}

func (f fields) text(id int16) string {
	s, _ := protocol(bytes.NewReader(f[id].raw)).ReadString(context.Background())
	return s
}

func (f fields) texts(id int16) map[string]string {
	reader, pairs := protocol(bytes.NewReader(f[id].raw)), map[string]string{}
	_, _, size, _ := reader.ReadMapBegin(context.Background())
	for range size {
		key, _ := reader.ReadString(context.Background())
		pairs[key], _ = reader.ReadString(context.Background())
	}
	return pairs
}

// list gives a list's length, and a reader at its first item.
func (f fields) list(id int16) (int, io.Reader) {
	items := bytes.NewReader(f[id].raw)
	_, size, _ := protocol(items).ReadListBegin(context.Background())
	return size, items
}
