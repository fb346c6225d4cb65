package stream_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"nowlake/connector/record"
	"nowlake/connector/simulator"
	"nowlake/tests/rig"
	"nowlake/tests/user"
)

var (
	privacyStories = flag.Int("privacy-stories", 3, "how many stories of erasures and masks to play")
	firstStory     = flag.Int("first-story", 0, "the seed of the first")
)

const privacySteps = 12

// A marker is a planted value that says whose it is: mk, the table's letter, the record, the column's letter, a version, and z.
var marker = regexp.MustCompile(`mk([uct])([0-9])([nem])[0-9]+z`)

var (
	markedTables  = map[string]string{"u": "sys_user", "c": "cmdb_ci_appl", "t": "incident"}
	markedColumns = map[string]string{"un": "name", "ue": "email", "cn": "name", "cm": "version", "tm": "short_description"}
)

func markedID(table string, n int) string {
	return fmt.Sprintf("%x%030x", table[0], n)
}

// story is one seeded life of a lake: runs, kills, erasures and changes of settings, through the binary.
type story struct {
	*user.User
	t        *testing.T
	random   *rand.Rand
	broker   *broker
	receiver *receiver
	told     []string
	version  int

	// settings is the file's content, and limited the table letter and column letter of each mask or exclusion in it.
	settings map[string]any
	limited  map[string]bool
	// erased holds "u1" for a record and "ue" for a column.
	erased    map[string]bool
	published map[string]int
}

// After each step no erased or masked marker is anywhere, and every other version and period is still there.
func TestNothingErasedOrMaskedSurvivesAndNothingElseIsLost(t *testing.T) {
	t.Parallel()
	for seed := *firstStory; seed < *firstStory+*privacyStories; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			s := newStory(t, seed)
			defer func() {
				if t.Failed() {
					t.Log(strings.Join(s.told, "\n"))
				}
			}()
			s.changeSettings()
			s.step("run")
			for range privacySteps {
				s.editRecords()
				if s.random.IntN(2) == 0 {
					s.changeSettings()
				}
				if s.random.IntN(3) == 0 {
					s.erase()
				} else {
					s.step("run")
				}
			}
			s.step("run")
			s.OK("verify")
		})
	}
}

func newStory(t *testing.T, seed int) *story {
	sim := simulator.New(simulator.Options{FrozenAt: time.Date(2026, 7, 1, 12, 0, 0, 0, time.UTC)})
	sim.GenerateCMDB(simulator.CMDBOptions{NoDevOps: true, NoSDLC: true})
	s := &story{
		User: user.New(t, sim, rig.DuckDB(t)), t: t, random: rand.New(rand.NewPCG(uint64(seed), 12)),
		erased: map[string]bool{}, published: map[string]int{},
	}
	s.Env["SERVICENOW_MASK_KEY"], s.receiver = "test-only-key", newReceiver(t, s.User)
	if os.Getenv("NOWLAKE_TEST_KAFKA") != "" {
		s.broker = needBroker(t)
	}
	for n := range 6 {
		person := sim.Insert("sys_user", simulator.Row{"sys_id": markedID("u", n), "active": "true"})
		app := sim.Insert("cmdb_ci_business_app", simulator.Row{"name": fmt.Sprint("App ", n), "owned_by": person})
		sim.Insert("cmdb_rel_ci", simulator.Row{"parent": app, "child": sim.Insert("cmdb_ci_appl", simulator.Row{"sys_id": markedID("c", n)})})
		sim.Insert("incident", simulator.Row{"sys_id": markedID("t", n), "caller_id": person, "cmdb_ci": markedID("c", n)})
		for table := range markedTables {
			s.plant(table, n)
		}
	}
	return s
}

// plant gives a record new markers.
func (s *story) plant(table string, n int) {
	s.version++
	values := simulator.Row{}
	for letters, column := range markedColumns {
		if letters[:1] == table {
			form := map[string]string{"ue": "%s@example.com", "cn": "git@github.com:acme/%s.git"}[letters]
			values[column] = fmt.Sprintf(cmp.Or(form, "%s"), fmt.Sprintf("mk%s%d%s%dz", table, n, letters[1:], s.version))
		}
	}
	s.Sim.Update(markedTables[table], markedID(table, n), values)
}

func (s *story) pick(among ...string) string { return among[s.random.IntN(len(among))] }

func (s *story) editRecords() {
	s.Sim.Advance(time.Hour)
	for range s.random.IntN(4) {
		s.plant(s.pick("u", "c", "t"), s.random.IntN(6))
	}
	s.Sim.Update("incident", markedID("t", s.random.IntN(6)), simulator.Row{"caller_id": markedID("u", s.random.IntN(6))})
	s.Sim.Advance(time.Minute)
}

func (s *story) changeSettings() {
	oneIn := func(n int) bool { return s.random.IntN(n) == 0 }
	entries := map[string]map[string]any{
		"u": {"name": "sys_user", "as": s.pick("sys_user", "sys_user", "people")},
		"c": {"name": "cmdb_ci_appl", "as": s.pick("cmdb_ci_appl", "parts")},
		"t": {"name": "incident", "as": s.pick("incident", "tickets"), "display_values": !oneIn(3)},
	}
	if oneIn(2) {
		entries["t"]["columns"] = []string{"short_description", s.pick("caller_id", "number"), "caller_id.email", "caller_id.name"}
	}
	tables := []any{entries["u"], entries["c"], entries["t"]}
	s.limited = map[string]bool{}
	for _, letters := range []string{"un", "ue", "cm", "tm"} {
		if !oneIn(4) {
			continue
		}
		s.limited[letters] = true
		entry, how := entries[letters[:1]], s.pick("mask", "mask", "exclude")
		if oneIn(3) || entry[how] != nil {
			entry = map[string]any{"name": "?" + markedTables[letters[:1]][1:]}
			if letters == "ue" {
				entry["name"] = "s?s_user"
			}
			tables = append(tables, entry)
		}
		entry[how] = []string{markedColumns[letters]}
	}
	if oneIn(3) {
		tables = append(tables, map[string]any{"name": "cmdb_ci", "columns": []string{"name", "sys_class_name"}})
	}
	s.settings = map[string]any{"cmdb": !oneIn(4), "tables": tables, "callback": map[string]any{"url": s.receiver.URL}}
	if s.broker != nil && !oneIn(3) {
		s.settings["kafka"] = map[string]any{"brokers": s.broker.address("plain"), "topic_prefix": s.broker.prefix}
	}
	text, err := json.Marshal(s.settings)
	require.NoError(s.t, err)
	s.Settings(string(text))
	s.told = append(s.told, string(text))
}

func (s *story) erase() {
	table := s.pick("u", "u", "c", "t")
	what := fmt.Sprint(table, s.random.IntN(6))
	arguments := []string{"--record", markedID(table, int(what[1]-'0'))}
	if s.random.IntN(5) == 0 {
		what = s.pick("ue", "un", "tm", "cm")
		table, arguments = what[:1], []string{"--column", markedColumns[what]}
	}
	s.erased[what] = true
	s.step(append([]string{"erase", markedTables[table]}, arguments...)...)
}

// step runs a command to its end, perhaps after an attempt that is killed, and checks the lake.
func (s *story) step(arguments ...string) {
	before := s.Dump()
	s.told = append(s.told, strings.Join(arguments, " "))
	seen := map[string][]string{}
	if s.random.IntN(3) == 0 {
		after := time.Duration(s.random.IntN(1500)) * time.Millisecond
		s.told = append(s.told, fmt.Sprint("  first killed after ", after))
		process := s.Start(arguments...)
		timer := time.AfterFunc(after, func() { _ = process.Process.Kill() }) // it may have ended
		result := process.Wait()
		timer.Stop()
		seen["the killed command's log"] = []string{result.Stdout, result.Stderr}
	}
	result := s.Exits(0, arguments...)
	after := s.Dump()
	seen["the log"], seen["the callbacks"] = []string{result.Stdout, result.Stderr}, []string{fmt.Sprintf("%+v", s.receiver.events())}
	for _, topic := range []string{"sys_user", "people", "cmdb_ci_appl", "parts", "incident", "tickets", "cmdb_ci"} {
		if s.broker != nil {
			// The new records are told by their offsets.
			for _, message := range s.broker.records(topic) {
				if at := fmt.Sprint(topic, " ", message.Partition); int(message.Offset) >= s.published[at] {
					s.published[at], seen["topic "+topic] = int(message.Offset)+1, append(seen["topic "+topic], string(message.Value))
				}
			}
		}
	}
	maps.Copy(seen, after)
	maps.Copy(seen, s.Files())
	for place, rows := range seen {
		for _, row := range rows {
			require.False(s.t, strings.HasPrefix(row, user.Unreadable), "%s: %.300s", place, row)
			for _, found := range marker.FindAllStringSubmatch(row, -1) {
				table, n, column := found[1], found[2], found[3]
				require.False(s.t, s.erased[table+n] || s.erased[table+column] || s.limited[table+column], "%s has %s", place, found[0])
			}
		}
	}
	s.requireTheRestKept(before, after)
}

var (
	versionKey = regexp.MustCompile(`^sys_id=(\w*); .* (_seq=[0-9]+); `)
	periodKey  = regexp.MustCompile(`^application_id=\w+; repository_id=(.*?); .*valid_from=.*?; `)
	maskValue  = regexp.MustCompile(`"[0-9a-f]{64}"`)
)

func (s *story) requireTheRestKept(before, after map[string][]string) {
	isErased := func(id string) bool {
		return slices.ContainsFunc([]string{"u", "c", "t"}, func(table string) bool {
			return len(id) == 32 && s.erased[table+id[31:]] && id == markedID(table, int(id[31]-'0'))
		})
	}
	for table, rows := range before {
		if !strings.HasPrefix(table, "bronze") || strings.HasSuffix(table, "_envelope") || strings.Contains(table, "nowlake_") {
			continue
		}
		kept := map[string]string{}
		for _, row := range after[table] {
			key := versionKey.FindStringSubmatch(row)
			kept[key[1]+key[2]] = row
		}
		for _, row := range rows {
			key := versionKey.FindStringSubmatch(row)
			if isErased(key[1]) {
				continue
			}
			now := kept[key[1]+key[2]]
			require.NotEmpty(s.t, now, "%s has lost %s", table, row)
			for _, found := range marker.FindAllStringSubmatch(row, -1) {
				if letters := found[1] + found[3]; !s.erased[found[1]+found[2]] && !s.erased[letters] && !s.limited[letters] {
					require.Contains(s.t, now, found[0], "%s has lost a value", table)
				}
			}
			// Nothing is masked twice.
			for _, mask := range maskValue.FindAllString(row, -1) {
				require.NotContains(s.t, now, record.Mask([]byte("test-only-key"), []byte(strings.Trim(mask, `"`))))
			}
		}
	}
	const history = "silver_servicenow.app_repo_mapping_history"
	for _, row := range before[history] {
		key := periodKey.FindStringSubmatch(row)
		if found := marker.FindStringSubmatch(key[1]); !s.erased[found[1]+found[2]] {
			require.True(s.t, slices.ContainsFunc(after[history], func(now string) bool { return strings.HasPrefix(now, key[0]) }), "the history has lost %s", row)
		}
	}
}
