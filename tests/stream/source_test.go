package stream_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"nowlake/connector/record"
	"nowlake/connector/simulator"
	"nowlake/tests/rig"
	"nowlake/tests/user"
)

// requireExactlyOnce compares a topic that has followed Bronze from its first batch with all of Bronze, key by key and in order.
func requireExactlyOnce(t *testing.T, u *user.User, kafka *broker, table string) {
	t.Helper()
	stored, published := map[string][]string{}, map[string][]string{}
	for _, row := range u.Rows("SELECT sys_id, _seq, _change, coalesce(_raw_payload, '') AS payload FROM bronze_servicenow." + table + " ORDER BY _seq") {
		id := row["sys_id"].(string)
		stored[id] = append(stored[id], fmt.Sprintf("%s %s %s", row["_seq"], row["_change"], row["payload"]))
	}
	for _, r := range kafka.records(table) {
		h := headers(r)
		published[string(r.Key)] = append(published[string(r.Key)], fmt.Sprintf("%s %s %s", h["nowlake.seq"], h["nowlake.change"], r.Value))
	}
	require.Equal(t, stored, published)
	require.Equal(t, visible(u.Sim, table), kafka.replay(table))
}

// It is not parallel, as it kills the broker.
func TestExactlyOnceAcrossKillsAndABrokerRestart(t *testing.T) {
	kafka, tables := needBroker(t), []string{"u_a", "u_b"}
	u := newUser(t, 40, tables...)
	u.Settings("cmdb: false\ntables: u_a, u_b\nwatch: {stale_after: 1s}\n" + kafka.section() + "  partitions: 3\n  timeout: 10s\n")
	u.OK("run")

	random := rand.New(rand.NewPCG(6, 6))
	change := func() {
		for range 60 {
			table := tables[random.IntN(len(tables))]
			ids := u.Sim.IDs(table)
			// Large notes make a batch span several transactions.
			values := simulator.Row{"name": "changed", "note": strings.Repeat(fmt.Sprint(random.Uint64()), 10_000)}
			switch id := ids[random.IntN(len(ids))]; random.IntN(12) {
			case 0:
				u.Sim.Insert(table, values)
			case 1:
				u.Sim.Delete(table, id)
			case 2, 3, 4, 5:
				u.Sim.Update(table, id, simulator.Row{"note": fmt.Sprint(random.Uint64())})
			default:
				u.Sim.Update(table, id, values)
			}
		}
	}
	written := func() (sum int64) {
		ends, _ := kafka.admin.ListEndOffsets(t.Context(), kafka.prefix+"u_a", kafka.prefix+"u_b")
		ends.Each(func(end kadm.ListedOffset) { sum += end.Offset })
		return sum
	}
	// Each kill comes as records reach the broker, before or after their transaction ends.
	for range 6 {
		change()
		before, watch := written()+int64(len(tables)*3+random.IntN(8)), startWatch(t, u)
		for began := time.Now(); written() <= before; {
			require.Less(t, time.Since(began), patience)
		}
		watch.kill()
	}

	// A push lives through the same restart.
	inbox, pusher := newPusher(t, 1)
	push := start(t, pusher, "push")
	inbox.produce("in", kgo.StringRecord(`{"name":"before"}`))
	watch := startWatch(t, u)
	watch.awaitSteps(2)
	push.await("offset 0: created")
	change()
	for before, began := written(), time.Now(); written() == before; {
		require.Less(t, time.Since(began), patience)
	}
	script(t, "kill", kafka.folder)
	func() {
		defer script(t, "resume", kafka.folder)
		u.Sim.Insert("u_a", simulator.Row{"name": "without Kafka"})
		eventually(t, "Silver goes on", func() bool { return u.Count("silver_servicenow.u_a WHERE name = 'without Kafka'") == 1 })
		other := newUser(t, 3, "u_c")
		other.Settings("cmdb: false\ntables: u_c\n" + kafka.section())
		assert.Contains(t, other.Exits(1, "run").Stderr, "cannot reach Kafka")
		assert.Equal(t, 3, other.Count("silver_servicenow.u_c"))
		eventually(t, "the health names the topic", func() bool {
			_, body := watch.get("/healthz")
			return strings.Contains(body, "stale: u_a kafka")
		})
	}()
	watch.await("u_a kafka: working again")
	inbox.produce("in", kgo.StringRecord(`{"name":"after"}`))
	push.await("offset 1: created")
	assert.ElementsMatch(t, []string{"row 0", "row 1", "before", "after"}, names(pusher))
	change()
	eventually(t, "the watch has published it all", func() bool {
		return assert.ObjectsAreEqual(visible(u.Sim, "u_a"), kafka.replay("u_a")) && assert.ObjectsAreEqual(visible(u.Sim, "u_b"), kafka.replay("u_b"))
	})
	watch.stop()
	for _, table := range tables {
		requireExactlyOnce(t, u, kafka, table)
	}
}

func TestRecordsAndTheirHeaders(t *testing.T) {
	t.Parallel()
	kafka, u := needBroker(t), newUser(t, 2, "u_a", "u_private")
	u.Settings("cmdb: false\ntables: [u_a, {name: u_private, kafka: {publish: no}}]\n" + kafka.section())
	assert.Contains(t, u.OK("run"), "Kafka: 2 records published.")
	assert.NotContains(t, u.OK("run"), "Kafka")
	assert.Nil(t, kafka.ends("u_private"))

	ids := u.Sim.IDs("u_a")
	u.Sim.Update("u_a", ids[0], simulator.Row{"note": "é \"quoted\"\n", "sys_updated_on": "2026-07-01 12:00:00"})
	u.OK("run")
	u.Sim.Delete("u_a", ids[1])
	u.OK("run")
	u.Sim.UpdateSilently("u_a", ids[0], simulator.Row{"note": "silent"})
	u.OK("verify", "--repair")
	requireExactlyOnce(t, u, kafka, "u_a")

	records := kafka.records("u_a")
	assert.Equal(t, map[string]string{
		"nowlake.format": "2", "nowlake.table": "u_a", "nowlake.change": "update", "nowlake.changed_at": "2026-07-01T12:00:00Z", "nowlake.seq": "2",
		"nowlake.masked": "[]",
	}, headers(records[2]))
	assert.Nil(t, records[3].Value)
	assert.Equal(t, "deleted", headers(records[3])["nowlake.reason"])
}

func TestATopicIsMendedWithOnlyWhatItLacks(t *testing.T) {
	t.Parallel()
	kafka, u := needBroker(t), newUser(t, 6, "u_a")
	u.Settings("cmdb: false\ntables: u_a\n")
	u.OK("run")
	ids := u.Sim.IDs("u_a")
	u.Sim.Update("u_a", ids[0], simulator.Row{"note": "second"})
	u.Sim.Delete("u_a", ids[1])
	u.OK("run")
	requireRecords := func(count int, why string) {
		t.Helper()
		u.OK("run")
		require.Equal(t, visible(u.Sim, "u_a"), kafka.replay("u_a"), why)
		require.Len(t, kafka.records("u_a"), count, why)
	}

	u.Settings("cmdb: false\ntables: u_a\n" + kafka.section())
	assert.Contains(t, u.OK("run", "--format", "json"), `"rows_read": 0`, "a new topic is filled from Bronze")
	requireRecords(5, "it gets the live rows alone")
	kafka.delete("u_a")
	requireRecords(5, "a deleted topic is filled again")
	kafka.delete("nowlake_cursors")
	requireRecords(5, "a lost cursor repeats nothing")

	// The new Bronze numbers its batches from 1 again, and never knew the deleted row.
	require.NoError(t, os.Remove(u.Destination.Flags[1]))
	u.Sim.Update("u_a", ids[2], simulator.Row{"note": "unseen"})
	u.Sim.Delete("u_a", ids[3])
	requireRecords(7, "a new lake sends only the differences")
	u.Sim.Update("u_a", ids[2], simulator.Row{"note": "followed"})
	requireRecords(8, "and is followed from there")

	other := newUser(t, 1, "u_a")
	other.Settings("cmdb: false\ntables: u_a\n" + kafka.section())
	assert.Contains(t, other.Exits(1, "run").Stderr, "is a copy of u_a on "+strings.TrimPrefix(u.Server.URL, "http://"))
	requireRecords(8, "another instance is refused")
}

func TestFieldsAreDroppedMaskedAndRenamed(t *testing.T) {
	t.Parallel()
	kafka, sim := needBroker(t), newInstance(simulator.Options{}, 0, "u_a")
	sim.AddColumn("u_a", simulator.Column{Name: "owner", Reference: "sys_user"})
	owner := sim.Insert("sys_user", simulator.Row{"name": "Synthetic Owner"})
	id := sim.Insert("u_a", simulator.Row{"name": "one", "note": "private", "email": "user@example.test", "owner": owner})
	u := user.New(t, sim, rig.DuckDB(t))
	u.Env["SERVICENOW_MASK_KEY"] = "key"
	rules := func(rules string) {
		u.Settings("cmdb: false\ntables: [{name: u_a, display_values: true, kafka: " + rules + "}]\n" + kafka.section())
	}
	rules("{mask: emial}")
	assert.Contains(t, u.Exits(1, "run").Stderr, "name emial, but it has no such column")
	rules("{rename: {name: note}}")
	assert.Contains(t, u.Exits(1, "run").Stderr, "which another field has")
	assert.Empty(t, kafka.records("u_a"))

	rules("{drop: [Note, owner, sys_class_name_display], mask: email, rename: {Name: Title, email: contact}}")
	u.OK("run")
	want := visible(sim, "u_a")[id]
	want["Title"], want["contact"] = "one", record.Mask([]byte("key"), []byte("user@example.test"))
	for _, gone := range []string{"name", "note", "email", "owner"} {
		delete(want, gone)
	}
	assert.Equal(t, want, kafka.replay("u_a")[id])
	assert.Equal(t, 1, u.Count("silver_servicenow.u_a WHERE note = 'private' AND owner_display = 'Synthetic Owner'"))

	rules("{mask: owner, rename: {owner.name: who}}")
	assert.Contains(t, u.Exits(1, "run").Stderr, "name owner.name, but")
	rules("{mask: owner}")
	u.OK("run")
	row := kafka.replay("u_a")[id]
	assert.Equal(t, "private", row["note"], "changed rules publish the rows again")
	assert.Equal(t, record.Mask([]byte("key"), []byte("Synthetic Owner")), row["owner_display"])
}

func TestWhatIsErasedIsNeverPublished(t *testing.T) {
	t.Parallel()
	kafka, u := needBroker(t), newUser(t, 3, "u_a")
	with, without := "cmdb: false\ntables: u_a\n"+kafka.section(), "cmdb: false\ntables: u_a\n"
	u.Settings(with)
	u.OK("run")
	ids := u.Sim.IDs("u_a")
	u.Sim.Update("u_a", ids[0], simulator.Row{"note": "unpublished"})
	u.Sim.Update("u_a", ids[1], simulator.Row{"email": "unpublished@example.test"})
	u.Settings(without)
	u.OK("run")
	u.OK("erase", "u_a", "--record", ids[0])
	u.Settings(with)
	u.OK("erase", "u_a", "--column", "email")

	want := visible(u.Sim, "u_a")
	delete(want, ids[0])
	for _, row := range want {
		delete(row, "email")
	}
	assert.Equal(t, want, kafka.replay("u_a"))
	for _, r := range kafka.records("u_a") {
		assert.NotContains(t, string(r.Value), "unpublished")
		if r.Value == nil {
			assert.Equal(t, "erased", headers(r)["nowlake.reason"])
		}
	}
}

func TestARecordTooLargeFailsByName(t *testing.T) {
	t.Parallel()
	kafka, u := needBroker(t), newUser(t, 100, "u_a", "u_b")
	kafka.create("u_a", 1, "cleanup.policy", "compact", "max.message.bytes", "2000")
	u.Settings("cmdb: false\ntables: u_a, u_b\n" + kafka.section())
	watch := startWatch(t, u)
	eventually(t, "both are filled", func() bool { return watch.metric("nowlake_kafka_records_total") == 200 })
	id := u.Sim.IDs("u_a")[50]
	u.Sim.Update("u_a", id, simulator.Row{"note": strings.Repeat("x", 1_500_000)})
	watch.await(fmt.Sprintf("record %q takes", id))
	u.Sim.Insert("u_b", simulator.Row{"name": "not held up"})
	eventually(t, "the other table goes on", func() bool { return watch.metric("nowlake_kafka_records_total") == 201 })

	kafka.allow("u_a", "2000000")
	watch.await("u_a kafka: working again")
	watch.stop()
	requireExactlyOnce(t, u, kafka, "u_a")
}

func TestAFillThatBrokeOffRepeatsNothing(t *testing.T) {
	t.Parallel()
	kafka, u := needBroker(t), newUser(t, 10, "u_a")
	u.Sim.Update("u_a", u.Sim.IDs("u_a")[4], simulator.Row{"note": strings.Repeat("x", 3000)})
	kafka.create("u_a", 1, "cleanup.policy", "compact", "max.message.bytes", "2000")
	u.Settings("cmdb: false\ntables: u_a\n" + kafka.section())
	assert.Contains(t, u.Exits(1, "run").Stderr, "raise its max.message.bytes")
	assert.Len(t, kafka.records("u_a"), 4)
	kafka.allow("u_a", "5000")
	u.OK("run")
	requireExactlyOnce(t, u, kafka, "u_a")
}

func TestTopicsThatWouldGoWrongAreRefused(t *testing.T) {
	t.Parallel()
	tables := []string{"u_expiring", "u_foreign", "u_newer", "u_widened"}
	kafka, u := needBroker(t), newUser(t, 1, tables...)
	u.Settings("cmdb: false\ntables: u_*\n" + kafka.section())
	u.OK("run", "--tables", "u_widened")
	_, err := kafka.admin.CreatePartitions(t.Context(), 1, kafka.prefix+"u_widened")
	require.NoError(t, err)
	kafka.create("u_expiring", 1)
	kafka.create("u_foreign", 1, "cleanup.policy", "compact")
	kafka.produce("u_foreign", kgo.KeyStringRecord("theirs", "{}"))
	kafka.create("u_newer", 1, "cleanup.policy", "compact")
	kafka.produce("u_newer", &kgo.Record{Key: []byte("a"), Headers: []kgo.RecordHeader{{Key: "nowlake.format", Value: []byte("99")}}})

	stderr := u.Exits(1, "run").Stderr
	for _, cause := range []string{"u_expiring has cleanup.policy=delete", "u_foreign holds records that are not nowlake's", "u_newer was written by a newer nowlake", "had 1 partitions and now has 2"} {
		assert.Contains(t, stderr, cause)
	}
	assert.Len(t, kafka.records("u_foreign"), 1)
}

func TestTLSAndSASL(t *testing.T) {
	t.Parallel()
	kafka, u := needBroker(t), newUser(t, 1, "u_a")
	u.Env["SERVICENOW_KAFKA_USERNAME"], u.Env["SERVICENOW_KAFKA_PASSWORD"] = "nowlake", "test-only"
	trust := "  ca_file: " + filepath.Join(kafka.folder, "cert.pem") + "\n"
	point := func(broker, more string) {
		u.Settings("cmdb: false\ntables: u_a\nkafka:\n  brokers: " + broker + "\n  topic_prefix: " + kafka.prefix + "\n" + more)
	}
	for _, way := range [][2]string{{"tls", "none"}, {"sasl", "PLAIN"}, {"sasl", "scram-sha-256"}, {"sasl", "SCRAM-SHA-512"}} {
		point(kafka.address(way[0]), trust+"  sasl: "+way[1]+"\n")
		u.Sim.Insert("u_a", simulator.Row{"name": way[1]})
		u.OK("run")
	}
	requireExactlyOnce(t, u, kafka, "u_a")

	u.Env["SERVICENOW_KAFKA_PASSWORD"] = "s3cret"
	stderr := u.Exits(1, "run").Stderr
	assert.Contains(t, stderr, "check the secrets KAFKA_USERNAME and KAFKA_PASSWORD")
	assert.NotContains(t, stderr, "s3cret")
	point("SSL://"+kafka.address("tls"), "")
	assert.Contains(t, u.Exits(1, "run").Stderr, "set kafka.ca_file")
	point(kafka.address("tls"), "")
	assert.Contains(t, u.Exits(1, "run").Stderr, "kafka.tls (false)")
}
