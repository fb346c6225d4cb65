package simulator_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/simulator"
)

func TestEncodedQueries(t *testing.T) {
	r := start(t, simulator.Options{})
	owner := r.Insert("sys_user", Row{"name": "User 1", "sys_updated_on": "2026-03-01 00:00:00"})
	r.Insert("u_item", Row{"sys_id": "a", "name": "Apple", "size": "9", "state": "1", "owner": owner, "sys_updated_on": "2026-01-01 00:00:00"})
	r.Insert("u_item", Row{"sys_id": "B", "name": "banana", "size": "10", "state": "2", "sys_updated_on": "2026-01-01 00:00:01"})
	r.Insert("u_gadget", Row{"sys_id": "c", "name": "Cherry", "size": "9007199254740993", "state": "1", "volts": "5"})
	r.Insert("u_item", Row{"sys_id": "d", "sys_updated_on": ""})

	for query, want := range map[string]string{
		"name=APPLE":                         "a",
		"name!=apple":                        "B c d",
		"size>9":                             "B c",
		"size<10":                            "a",
		"size>9007199254740992":              "c",
		"sizeBETWEEN9@10":                    "a B",
		"stateIN2,3":                         "B",
		"stateNOT IN2,3":                     "a c d",
		"nameSTARTSWITHb":                    "B",
		"nameENDSWITHRY":                     "c",
		"nameLIKEnan":                        "B",
		"nameNOT LIKEa":                      "c d",
		"nameISEMPTY":                        "d",
		"nameISNOTEMPTY":                     "a B c",
		"nameANYTHING":                       "a B c d",
		"active=false":                       "a B c d",
		"size=9^ORsize=10^state=2":           "B",
		"size=9^NQsize>9^state=1":            "a c",
		"state=1^NQsize>0":                   "a B c",
		"state=1^EQ^sys_id>a":                "a c",
		"teir=gold^state=2":                  "B",
		"state=2^NQteir=gold":                "a B c d",
		"volts=5":                            "a B c d",
		"sys_id>A^sys_id<=C":                 "B c",
		"sys_idINd,b,d,zz":                   "B d",
		"sys_class_name=u_gadget":            "c",
		"sys_class_name=Gadget":              "",
		"sys_updated_on>2026-01-01 00:00:00": "B c",
		"sys_updated_on<2026-01-02":          "a B",
		"owner.name=user 1":                  "a",
		"owner.sys_updated_on>=2026-03-01 00:00:00":  "a",
		"owner.sys_updated_on>2026-03-01 00:00:00":   "",
		"sys_updated_on>javascript:gs.minutesAgo(5)": "c",
		"ORDERBYsize":                   "d a B c",
		"ORDERBYDESCstate^ORDERBYname":  "B a c d",
		"ORDERBYDESCsys_id":             "d c B a",
		"state=1^EQ^ORDERBYDESCsys_id^": "c a",
	} {
		assert.Equal(t, want, r.ids(query+"^ORDERBYsys_id"), query)
	}
	assert.Equal(t, "d c B a", r.ids(""), "without ORDERBY, keys do not rise")
	assert.Equal(t, "a", r.ids("name=banana", "query", "name=apple"), "a second query is ignored")
}

func TestInvalidQueryCanMatchNothing(t *testing.T) {
	r := start(t, simulator.Options{InvalidQueryMatchesNothing: true})
	r.insertIDs("a")
	assert.Empty(t, r.ids("teir=gold"))
	assert.Equal(t, "a", r.ids("nameISEMPTY"))
	assert.Panics(t, func() { r.Visible("u_item", "teir=gold") })
}

func TestCollation(t *testing.T) {
	for punctuationFirst, want := range map[bool]string{false: "a-1 a.1 a1 a_1 aA a~", true: "a_1 a-1 a.1 a~ a1 aA"} {
		r := start(t, simulator.Options{PunctuationFirst: punctuationFirst})
		r.insertIDs("a1", "a_1", "a.1", "a-1", "aA", "a~")
		assert.Equal(t, want, r.ids("ORDERBYsys_id"))
	}
}

// Conditions on sys_id and sys_updated_on take short cuts, which must agree
// with the scan of an ordinary column that holds the same values.
func TestIndexedConditionsAgreeWithAScan(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() (s string) {
		for range random.IntN(4) {
			s += string([]rune("aB0_.é")[random.IntN(6)])
		}
		return s
	}
	stamp := func() string {
		return []string{"", "2026-01-01 00:00:09", "2026-01-01 00:00:10", "soon"}[random.IntN(4)]
	}
	for _, punctuationFirst := range []bool{false, true} {
		r := start(t, simulator.Options{PunctuationFirst: punctuationFirst})
		for range 100 {
			id, at := text(), stamp()
			r.CommitLate("u_item", Row{"sys_id": id, "name": id, "sys_updated_on": at, "sys_created_on": at}, 0)
		}
		for range 20 {
			for _, operator := range []string{"=", ">", ">=", "<", "<=", "STARTSWITH", "IN" + text() + ",", "BETWEEN" + text() + "@"} {
				onID, onStamp := operator+text(), operator+stamp()
				require.Equal(t, r.Visible("u_item", "name"+onID), r.Visible("u_item", "sys_id"+onID), onID)
				require.Equal(t, r.Visible("u_item", "sys_created_on"+onStamp), r.Visible("u_item", "sys_updated_on"+onStamp), onStamp)
			}
		}
	}
}

func TestASortFollowsChanges(t *testing.T) {
	r := start(t, simulator.Options{})
	r.Insert("u_item", Row{"sys_id": "a", "size": "1"})
	r.Insert("u_item", Row{"sys_id": "b", "size": "2"})
	assert.Equal(t, "a b", r.ids("ORDERBYsize"))
	r.UpdateSilently("u_item", "a", Row{"size": "3"})
	assert.Equal(t, "b a", r.ids("ORDERBYsize"))
	assert.Equal(t, "a b", r.ids("ORDERBYDESCsize"))
}

func TestTimeZones(t *testing.T) {
	east := time.FixedZone("east", 2*3600)
	for _, c := range []struct {
		options               simulator.Options
		raw, display, literal string
	}{
		{simulator.Options{UserZone: east}, "12", "14", "12"},
		{simulator.Options{UserZone: east, LiteralsInUserZone: true}, "12", "14", "14"},
		{simulator.Options{RawZone: east}, "14", "12", "14"},
	} {
		r := start(t, c.options)
		r.insertIDs("a")
		at := func(hour string) string { return fmt.Sprintf("2026-07-01 %s:00:00", hour) }
		assert.Equal(t, object{"value": at(c.raw), "display_value": at(c.display)}, r.rows(items, "display_value", "all")[0]["sys_updated_on"])
		assert.Equal(t, "a", r.ids("sys_updated_on="+at(c.literal)))
		assert.Equal(t, "a", r.ids("sys_updated_on=javascript:gs.dateGenerate('2026-07-01','"+c.display+":00:00')"))
		r.Advance(time.Hour)
		assert.Equal(t, "Wed, 01 Jul 2026 13:00:00 GMT", r.get(items).header.Get("Date"))
	}
}
