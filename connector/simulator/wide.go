package simulator

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
)

// WideTable says what GenerateTable makes.
type WideTable struct {
	Name string
	Seed uint64
	Rows int
	// Columns includes the five system columns. At 100, a row is about 3.2 KB of JSON.
	Columns int
	// IDPrefix, of up to 16 characters, crowds every sys_id under it.
	IDPrefix string
}

// GenerateTable creates a table of mixed types and fills it with records over a
// day old. Its own columns are u_<kind>_<n>, from u_name_1, u_count_2 and
// u_time_3 on. Its references point to sys_user, which gets 200 users if it has none.
func (s *Instance) GenerateTable(o WideTable) {
	defer s.change()()
	system := len(AllStamps.systemColumns())
	if o.Columns < system || len(o.IDPrefix) > 16 {
		misuse("table %s needs at least %d columns, and an id prefix of at most 16 characters", o.Name, system)
	}
	g := s.newGenerator(o.Seed, "table "+o.Name)
	kinds := g.valueKinds()
	def := Table{Name: o.Name}
	for i := range o.Columns - system {
		c := kinds[i%len(kinds)].Column
		c.Name = fmt.Sprintf("u_%s_%d", c.Name, i+1)
		def.Columns = append(def.Columns, c)
	}
	t := s.define(def)
	s.describeTable(t, installed)

	// Rows are made in key order so that a page is close together in memory.
	ids := make([]string, o.Rows)
	for i := range ids {
		ids[i] = o.IDPrefix + randomID(g.rand)[len(o.IDPrefix):]
	}
	slices.Sort(ids)
	fast := rand.New(rand.NewPCG(g.rand.Uint64(), g.rand.Uint64()))
	rows := make([]*row, o.Rows)
	var b []byte
	for n, id := range ids {
		created, updated := g.stamps()
		r := &row{class: t, id: id, key: s.collate(id), ends: make([]uint32, o.Columns)}
		r.updated = stampDigits(updated)
		b = b[:0]
		for i, value := range []string{id, t.Name, created, updated, strconv.Itoa(fast.IntN(20))} {
			b = append(appendQuoted(append(b, t.columns[i].jsonKey...), value), ',')
			r.ends[i] = uint32(len(b) - 1)
		}
		for i, c := range t.columns[system:] {
			b = append(kinds[i%len(kinds)].append(append(append(b, c.jsonKey...), '"'), fast), '"', ',')
			r.ends[c.index] = uint32(len(b) - 1)
		}
		r.json, rows[n] = string(b[:len(b)-1]), r
	}
	t.addAll(rows)
}

// A valueKind is a column and a source of its values, already escaped for JSON.
type valueKind struct {
	Column
	append func([]byte, *rand.Rand) []byte
}

var words = strings.Fields(`access account agent alert approval archive asset backup batch billing cache capacity
	certificate change cluster config customer database deploy desktop disk domain email error export failover
	firewall gateway host import index invoice latency licence login memory migration monitor network node order
	outage patch payment policy portal printer queue region release replica report request restart router server
	service storage switch sync ticket timeout upgrade vendor café größe`)

func (g *generator) valueKinds() []valueKind {
	people := g.table("sys_user")
	if len(people.rows) == 0 {
		for n := range 200 {
			g.user("agent", n+1, true)
		}
		g.flush()
	}
	var users, days []string
	for _, r := range people.rows {
		users = append(users, strings.Trim(r.quoted(people.column("sys_id")), `"`))
	}
	for n := range 1500 {
		days = append(days, g.latest.AddDate(0, 0, -n).Format(time.DateOnly))
	}

	oneOf := func(values ...string) func([]byte, *rand.Rand) []byte {
		return func(b []byte, r *rand.Rand) []byte { return append(b, pick(r, values)...) }
	}
	phrase := func(b []byte, r *rand.Rand, length int) []byte {
		for range length - 1 {
			b = append(append(b, pick(r, words)...), ' ')
		}
		return append(b, pick(r, words)...)
	}
	twoDigits := func(b []byte, separator byte, n int) []byte {
		return append(b, separator, byte('0'+n/10), byte('0'+n%10))
	}
	return []valueKind{
		{Column{Name: "name"}, func(b []byte, r *rand.Rand) []byte {
			return strconv.AppendInt(append(phrase(b, r, 2), ' '), r.Int64N(10000), 10)
		}},
		{Column{Name: "count", Type: "integer"}, func(b []byte, r *rand.Rand) []byte {
			return strconv.AppendInt(b, r.Int64N(100000), 10)
		}},
		{Column{Name: "time", Type: "glide_date_time"}, func(b []byte, r *rand.Rand) []byte {
			b = twoDigits(append(b, pick(r, days)...), ' ', r.IntN(24))
			return twoDigits(twoDigits(b, ':', r.IntN(60)), ':', r.IntN(60))
		}},
		{Column{Name: "user", Reference: "sys_user"}, oneOf(users...)},
		{Column{Name: "flag", Type: "boolean"}, oneOf("true", "false")},
		{Column{Name: "state", Type: "integer", Choices: []Choice{{"1", "New"}, {"2", "Open"}, {"3", "Closed"}}}, oneOf("1", "2", "3")},
		{Column{Name: "amount", Type: "decimal"}, func(b []byte, r *rand.Rand) []byte {
			return twoDigits(strconv.AppendInt(b, r.Int64N(100000), 10), '.', r.IntN(100))
		}},
		{Column{Name: "notes", MaxLength: 4000}, func(b []byte, r *rand.Rand) []byte {
			if r.IntN(8) == 0 {
				b = append(phrase(append(b, `\"`...), r, 2), `\"\n`...)
			}
			return phrase(b, r, 2+r.IntN(15))
		}},
		{Column{Name: "date", Type: "glide_date"}, oneOf(days...)},
		{Column{Name: "tag"}, oneOf(append(make([]string, 3*len(words)), words...)...)}, // mostly empty
	}
}
