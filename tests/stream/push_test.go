package stream_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"nowlake/connector/simulator"
	"nowlake/tests/user"
)

// newPusher may write u_a, which has two rows, from the topic in.
func newPusher(t *testing.T, partitions int32) (*broker, *user.User) {
	kafka, u := needBroker(t), newUser(t, 2, "u_a", "u_other")
	u.Sim.AllowWrites("u_a")
	kafka.create("in", partitions)
	u.Settings(kafka.section() + "push: {topic: " + kafka.prefix + "in, table: u_a}\n")
	return kafka, u
}

func names(u *user.User) (names []string) {
	for _, row := range u.Sim.Visible("u_a", "") {
		names = append(names, row["name"])
	}
	return names
}

func TestPushWritesOrSetsAsideEachMessage(t *testing.T) {
	t.Parallel()
	kafka, u := newPusher(t, 1)
	ids, fresh := u.Sim.IDs("u_a"), strings.Repeat("ab", 16)
	kafka.produce("in",
		kgo.KeyStringRecord("customer-7", `{"name":"first","note":12345678901234567890.50}`),
		kgo.KeyStringRecord("customer-7", "\uFEFF"+`{" Name ":"second"}`),
		kgo.KeyStringRecord(`"`+strings.ToUpper(ids[0])+`"`, `{"name":"renamed","email":null}`),
		kgo.StringRecord(`{"sys_id":"`+fresh+`","name":"named","name_display":"a label","sys_mod_count":"9"}`),
		kgo.KeyStringRecord(`{"sys_id":"`+fresh+`"}`, `{"note":true}`),
	)
	rejected := [][3]string{
		{"", "not JSON", "must be one JSON object"},
		{ids[1], "", "must be one JSON object"},
		{"", "null", "sets no field"},
		{"", `{"name":{"nested":1}}`, "must be text"},
		{"", `{"namme":"x"}`, `no column "namme"`},
		{ids[0], `{"sys_id":"` + ids[1] + `","name":"x"}`, "its key is"},
		{"", `{"sys_id":"../u_other/` + ids[1] + `","name":"x"}`, "is no sys_id"},
		{"", `{"note":"no name"}`, "mandatory"},
	}
	for _, message := range rejected {
		kafka.produce("in", &kgo.Record{Key: []byte(message[0]), Value: append([]byte{}, message[1]...)})
	}
	kafka.produce("in", &kgo.Record{Key: []byte(ids[1])})

	rehearsal := u.Exits(0, "push", "--dry-run")
	assert.Contains(t, rehearsal.Stdout, "offset 4: would be updated "+fresh+" (note)")
	assert.Contains(t, rehearsal.Stderr, "4 created, 2 updated, 0 deleted, 0 unchanged, 0 skipped, 8 rejected")
	assert.Zero(t, u.Sim.Counters().Writes)
	assert.Nil(t, kafka.ends("in.dead"))

	assert.Contains(t, u.Exits(1, "push", "--once").Stderr, "3 created, 2 updated, 0 deleted, 0 unchanged, 0 skipped, 9 rejected")
	assert.Len(t, u.Sim.Visible("u_a", "name=first^note=12345678901234567890.50"), 1)
	assert.Len(t, u.Sim.Visible("u_a", "name=second"), 1)
	assert.Len(t, u.Sim.Visible("u_a", "name=renamed^emailISEMPTY"), 1)
	assert.Len(t, u.Sim.Visible("u_a", "name=named^note=true^sys_id="+fresh), 1)
	assert.Len(t, names(u), 5)
	letters := kafka.records("in.dead")
	require.Len(t, letters, len(rejected)+1)
	for i, message := range rejected {
		assert.Equal(t, message[1], string(letters[i].Value))
		assert.Contains(t, headers(letters[i])["nowlake.error"], message[2])
		assert.Equal(t, fmt.Sprint(5+i), headers(letters[i])["nowlake.offset"])
	}
	assert.Contains(t, headers(letters[len(rejected)])["nowlake.error"], "deletes are off")

	kafka.produce("in", &kgo.Record{Key: []byte(ids[1])}, &kgo.Record{Key: []byte(ids[1])},
		&kgo.Record{Key: []byte(ids[0]), Headers: []kgo.RecordHeader{{Key: "nowlake.reason", Value: []byte("left_filter")}}})
	assert.Contains(t, u.Exits(0, "push", "--once", "--allow-deletes", "--trust-tombstones").Stderr, "0 updated, 1 deleted, 1 unchanged, 1 skipped")
	assert.Nil(t, u.Sim.Get("u_a", ids[1]))
	assert.Empty(t, u.OK("push", "--once"))

	assert.Contains(t, u.Exits(1, "push", "--topic", kafka.prefix+"absent").Stderr, "there is no topic")
	assert.Contains(t, u.Exits(1, "push", "--table", "u_absent").Stderr, "u_absent cannot be read")
}

func TestPushMakesNoDuplicate(t *testing.T) {
	t.Parallel()
	kafka, u := newPusher(t, 3)
	want := names(u)
	for i := range 30 {
		want = append(want, fmt.Sprint("new ", i))
		kafka.produce("in", kgo.KeyStringRecord(fmt.Sprint(i), fmt.Sprintf(`{"name":"new %d"}`, i)))
	}
	// Every third reply is lost, and the process is killed once a write has been made that it cannot have committed.
	var posts atomic.Int32
	var victim atomic.Pointer[running]
	u.Sim.OnRequest(func(r simulator.Request) *simulator.Fault {
		switch {
		case r.ID != "" && posts.Load() > 10 && victim.Load() != nil:
			_ = victim.Load().Process.Process.Kill()
		case r.Method == http.MethodPost && posts.Add(1)%3 == 0:
			return simulator.ReplyLost
		}
		return nil
	})
	first := start(t, u, "push")
	victim.Store(&first)
	require.Equal(t, -1, first.Wait().Status)
	victim.Store(nil)
	u.OK("push", "--once")
	assert.ElementsMatch(t, want, names(u))

	u.Sim.OnRequest(nil)
	u.Env["NOWLAKE_PUSH_GROUP"] = kafka.prefix + "from-the-start"
	assert.Contains(t, u.Exits(0, "push", "--once").Stderr, "0 created, 0 updated, 0 deleted, 30 unchanged")
	assert.Empty(t, kafka.records("in.dead"))
}

func TestPushWaitsOutAnOutageAndStopsAtAMissingRight(t *testing.T) {
	t.Parallel()
	kafka, u := newPusher(t, 1)
	u.Sim.OnRequest(func(r simulator.Request) *simulator.Fault {
		return map[string]*simulator.Fault{http.MethodPost: simulator.Status(http.StatusServiceUnavailable)}[r.Method]
	})
	kafka.produce("in", kgo.StringRecord(`{"name":"patient"}`))
	first := start(t, u, "push")
	first.await("will keep trying")
	u.Sim.OnRequest(nil)
	first.await("offset 0: created")
	assert.Empty(t, kafka.records("in.dead"))

	second := start(t, u, "push")
	assert.Contains(t, first.Wait().Stderr, "another push has taken over")
	for range 25 {
		kafka.produce("in", kgo.StringRecord(`{"name":"more"}`))
	}
	second.await("offset 25: created")
	second.stop()

	assert.Contains(t, u.Exits(1, "push", "--table", "u_other").Stderr, "refused 20 messages in a row")
	assert.Len(t, kafka.records("in.dead"), 20)
}

func TestATopicOfOneInstanceIsPushedToAnother(t *testing.T) {
	t.Parallel()
	kafka, source, target := needBroker(t), newUser(t, 5, "u_a"), newUser(t, 0, "u_a")
	source.Settings("cmdb: false\ntables: u_a\n" + kafka.section())
	source.OK("run")
	source.Sim.Delete("u_a", source.Sim.IDs("u_a")[0])
	source.Sim.Update("u_a", source.Sim.IDs("u_a")[0], simulator.Row{"name": "renamed"})
	source.OK("run")

	target.Sim.AllowWrites("u_a")
	target.Settings(kafka.section())
	target.OK("push", "--topic", kafka.prefix+"u_a", "--table", "u_a", "--allow-deletes", "--once")
	assert.Equal(t, source.Sim.IDs("u_a"), target.Sim.IDs("u_a"))
	assert.Equal(t, names(source), names(target))
}

// newCopy is a source that publishes u_a, and a target that has the same records and no settings for them.
func newCopy(t *testing.T, rows int, table string) (kafka *broker, source, target *user.User) {
	kafka, source, target = needBroker(t), newUser(t, rows, "u_a"), newUser(t, 0, "u_a")
	source.Env["SERVICENOW_MASK_KEY"] = "key"
	source.Settings("cmdb: false\ntables: [" + table + "]\n" + kafka.section())
	for _, id := range source.Sim.IDs("u_a") {
		target.Sim.Insert("u_a", simulator.Row{"sys_id": id, "name": "target's", "note": "target's", "email": "target's"})
	}
	target.Sim.AllowWrites("u_a")
	target.Settings(kafka.section() + "push: {topic: " + kafka.prefix + "u_a, table: u_a, allow_deletes: true}\n")
	return kafka, source, target
}

func withHeaders(key, value string, headers ...string) *kgo.Record {
	record := &kgo.Record{Key: []byte(key)}
	if value != "" {
		record.Value = []byte(value)
	}
	for pair := range slices.Chunk(headers, 2) {
		record.Headers = append(record.Headers, kgo.RecordHeader{Key: pair[0], Value: []byte(pair[1])})
	}
	return record
}

func TestOnlyAProvenDeleteDeletes(t *testing.T) {
	t.Parallel()
	kafka, source, target := newCopy(t, 8, "u_a")
	ids := source.Sim.IDs("u_a")
	source.OK("run")
	source.Sim.Delete("u_a", ids[0])
	source.Sim.HideRows("u_a", func(row simulator.Row) bool { return row["sys_id"] == ids[1] })
	source.OK("run")
	for i, reason := range []string{"archived", "left_filter", "erased", "not_yet_invented"} {
		kafka.produce("u_a", withHeaders(ids[2+i], "", "nowlake.reason", reason))
	}
	result := target.Exits(0, "push", "--once", "--trust-tombstones")
	assert.Contains(t, result.Stderr, "1 deleted, 0 unchanged, 5 skipped, 0 rejected")
	assert.Contains(t, result.Stdout, "skipped "+ids[1]+" because its reason is gone")
	assert.Equal(t, ids[1:], target.Sim.IDs("u_a"))

	kafka.produce("u_a", withHeaders(ids[6], ""))
	assert.Contains(t, target.Exits(1, "push", "--once").Stdout, "--trust-tombstones")
	assert.Equal(t, ids[1:], target.Sim.IDs("u_a"))
}

func TestPushLeavesWhatWasMaskedOrLeftOut(t *testing.T) {
	t.Parallel()
	// In each case the source's note is empty, and its email is not.
	for name, table := range map[string]string{
		"mask":       "mask: [email, note]",
		"kafka.mask": "kafka: {mask: [email, note]}",
		"swapped":    "mask: email, kafka: {mask: note, rename: {email: note, note: email}}",
		"renamed":    "mask: email, kafka: {mask: note, rename: {email: 'Hash, of email', note: ' Note'}}",
		"left out":   "exclude: email, kafka: {drop: note}",
	} {
		t.Run(name, func(t *testing.T) {
			_, source, target := newCopy(t, 2, "{name: u_a, "+table+"}")
			source.OK("run")
			target.OK("push", "--once")
			assert.Equal(t, names(source), names(target))
			assert.Len(t, target.Sim.Visible("u_a", "email=target's^note=target's"), 2)
		})
	}
}

func TestPushFindsMasksThatNoHeaderNames(t *testing.T) {
	t.Parallel()
	kafka, source, target := newCopy(t, 5, "u_a")
	ids, hash := source.Sim.IDs("u_a"), strings.Repeat("0f", 32)
	kafka.create("u_a", 1)
	kafka.produce("u_a",
		// As the first release wrote them.
		withHeaders(ids[0], `{"name":"new","note":"","email":""}`, "nowlake.format", "1"),
		withHeaders(ids[1], `{"name":"new","email":"`+hash+`","email_display":"`+hash+`","email.domain":"plain"}`, "nowlake.format", "1"),
		// From Bronze, which masked it under settings that have changed since.
		withHeaders(ids[2], `{"email":"`+hash+`"}`, "nowlake.format", "1", "nowlake.masked", "[]"),
		// Another producer's hash is a value like any other.
		withHeaders(ids[3], `{"note":"`+hash+`"}`),
	)
	result := target.Exits(0, "push", "--once")
	assert.Contains(t, result.Stderr, "3 updated, 0 deleted, 0 unchanged, 1 skipped")
	assert.Contains(t, result.Stderr, "not written: email;")
	assert.Len(t, target.Sim.Visible("u_a", "email=target's"), 5)
	assert.Len(t, target.Sim.Visible("u_a", "name=new^noteISEMPTY"), 1)
	assert.Equal(t, hash, target.Sim.Get("u_a", ids[3])["note"])

	kafka.produce("u_a", withHeaders(ids[4], `{"note":"`+hash+`","email":"`+hash+`"}`, "nowlake.format", "1", "nowlake.masked", `["email"]`),
		withHeaders(ids[4], `{"email":"x"}`, "nowlake.format", "1", "nowlake.masked", "email"),
		withHeaders(ids[4], `{"email":"x"}`, "nowlake.format", "99"))
	target.Env["NOWLAKE_PUSH_UNMASKED"] = "Note, email"
	assert.Contains(t, target.Exits(1, "push", "--once").Stderr, "1 updated, 0 deleted, 0 unchanged, 0 skipped, 2 rejected")
	assert.Len(t, target.Sim.Visible("u_a", "email=target's^note="+hash), 2)
}
