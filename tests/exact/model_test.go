package exact

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"nowlake/connector/extract"
	"nowlake/connector/pipeline"
	"nowlake/connector/record"
	"nowlake/connector/simulator"
	"nowlake/tests/rig"
)

var (
	histories     = flag.Int("histories", 100, "random histories to run on extraction alone")
	lakeHistories = flag.Int("lake-histories", 5, "random histories to run through the whole pipeline, on DuckDB")
	firstSeed     = flag.Uint64("first-seed", 1, "seed of the first history")
)

func TestHistories(t *testing.T) {
	for i := range uint64(*histories) {
		t.Run(fmt.Sprint(*firstSeed+i), func(t *testing.T) {
			playHistory(t, *firstSeed+i, &memoryCopier{latest: map[string]record.Version{}, limits: *limitsFor(*firstSeed + i)})
		})
	}
}

func TestHistoriesOnDuckDB(t *testing.T) {
	for i := range uint64(*lakeHistories) {
		t.Run(fmt.Sprint(*firstSeed+i), func(t *testing.T) {
			playHistory(t, *firstSeed+i, &lakeCopier{t: t, engine: rig.DuckDB(t).Open(t), limits: limitsFor(*firstSeed + i)})
		})
	}
}

// limitsFor has every other history save its place at each chance, as long runs do.
func limitsFor(seed uint64) *extract.Limits {
	limits := tiny
	if seed%2 == 0 {
		limits.BatchAge = 0
	}
	return &limits
}

const day = 24 * time.Hour

// history is one random life of an instance, and what the promise lets the copy lack at each point of it.
type history struct {
	t      *testing.T
	rand   *rand.Rand
	sim    *simulator.Instance
	url    string
	copier copier
	story  []string

	settings, filter string
	stamps           simulator.Stamps
	oddIDs           bool
	edits            int
	deleted          []simulator.Row
	hidden           sync.Map

	// served holds every version that each row has had.
	served map[string]bool
	// The rows that may be wrong until a time: a change of access or one that a count need not show, and an edit with no trace.
	untilSweep, untilCompared map[string]time.Time
	// unstamped are the rows that came or went without a stamp since the copy was last known to be whole.
	unstamped map[string]time.Time
	// rose and fell say which ways the count has been moved that no stamp shows. Only both at once can hide a change.
	rose, fell time.Time
	// moved are the rows that came or went in any way since the last quiet run.
	moved map[string]bool
	// meanwhile are the rows changed during the run in progress.
	meanwhile map[string]bool
}

var filters = []string{"", "", "u_tier=gold", "u_tier=gold^NQu_tier=silver^EQ", "u_tier=gold^ORu_tier=silver^u_nameISNOTEMPTY"}

func playHistory(t *testing.T, seed uint64, copier copier) {
	h := newHistory(t, seed, copier)
	defer func() {
		if t.Failed() {
			t.Log(h.settings, "\n", strings.Join(h.story, "\n"))
		}
	}()
	for range pick(h.rand, 0, 6, 15, 30, 50, 90) {
		h.insert(simulator.Row{})
	}
	h.sim.Advance(pick(h.rand, 0, time.Hour))
	for range 8 {
		h.run()
		for range pick(h.rand, 0, 1, 1, 2, 4, 10) {
			h.change()
		}
		if h.rand.IntN(15) == 0 {
			h.filter = pick(h.rand, filters...)
			h.tell("filter %q", h.filter)
		}
		wait := pick(h.rand, 0, time.Second, time.Minute, 11*time.Minute, time.Hour, time.Hour, 9*time.Hour, day, 4*day)
		h.tell("wait %s", wait)
		h.sim.Advance(wait)
	}
	// In the end there is no excuse left.
	h.sim.Advance(7 * day)
	require.NoError(t, h.attempt(pipeline.Request{AcceptLoss: []string{table}}))
}

func newHistory(t *testing.T, seed uint64, copier copier) *history {
	h := &history{
		t: t, rand: rand.New(rand.NewPCG(seed, 0)), copier: copier, served: map[string]bool{},
		untilSweep: map[string]time.Time{}, untilCompared: map[string]time.Time{}, unstamped: map[string]time.Time{}, moved: map[string]bool{},
	}
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	options := simulator.Options{
		Seed: seed, NoGzip: true, UserZone: berlin, RawZone: pick(h.rand, time.UTC, time.UTC, berlin),
		FrozenAt:         time.Date(2026, 10, 24, 22, 30, 0, 0, time.UTC), // Berlin's clocks go back two and a half hours later
		PunctuationFirst: h.rand.IntN(2) == 0, InvalidQueryMatchesNothing: h.rand.IntN(2) == 0,
	}
	h.sim = simulator.New(options)
	h.stamps = pick(h.rand, simulator.AllStamps, simulator.AllStamps, simulator.AllStamps, simulator.AllStamps, simulator.CreatedOnly, simulator.NoStamps)
	h.sim.CreateTable(simulator.Table{Name: table, Stamps: h.stamps, Columns: []simulator.Column{{Name: "u_name"}, {Name: "u_tier"}}})
	h.sim.CreateTable(simulator.Table{Name: "u_part", Parent: table})
	h.sim.HideRows(table, func(row simulator.Row) bool { return h.isHidden(row["sys_id"]) })
	for _, closed := range []string{"sys_audit_delete", "sys_dictionary"} {
		if h.rand.IntN(3) == 0 {
			h.sim.Forbid(closed)
		}
	}
	server, err := h.sim.Start()
	require.NoError(t, err)
	t.Cleanup(server.Close)
	h.url, h.filter, h.oddIDs = server.URL, pick(h.rand, filters...), h.rand.IntN(3) == 0
	h.settings = fmt.Sprintf("cmdb: false\nservicenow: {timezone: %s, max_connections: %d}\ntables:\n  - name: %s\n    page_size: %d\n",
		options.RawZone, pick(h.rand, 1, 4), table, pick(h.rand, 1, 3, 10, 1000))
	h.tell("stamps %d, filter %q", h.stamps, h.filter)
	return h
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func (h *history) tell(format string, args ...any) {
	h.story = append(h.story, fmt.Sprintf(format, args...))
}

func (h *history) isHidden(id string) bool {
	_, hidden := h.hidden.Load(id)
	return hidden
}

// counted reports whether the instance counts a row under the filter, hidden or not.
func (h *history) counted(id string) bool {
	row := h.sim.Get(table, id)
	return row != nil && (h.filter == "" || row["u_tier"] == "gold" || row["u_tier"] == "silver" && h.filter != "u_tier=gold")
}

func (h *history) values() simulator.Row {
	h.edits++
	return simulator.Row{"u_name": fmt.Sprint("name ", h.edits), "u_tier": pick(h.rand, "gold", "gold", "gold", "silver", "tin")}
}

// apply makes a change to one row, and works out what the promise says of it.
func (h *history) apply(what, id string, stamped bool, change func()) {
	existed, before := h.sim.Get(table, id) != nil, h.counted(id)
	change()
	after, now := h.counted(id), h.sim.Now()
	h.tell("%s %q (counted %t to %t, hidden %t)", what, id, before, after, h.isHidden(id))
	if row := h.sim.Get(table, id); row != nil {
		h.served[fmt.Sprint(row)] = true
	}
	// With no update stamp, only an insert is stamped.
	stamped = stamped && (h.stamps == simulator.AllStamps || !existed)
	if h.moved[id] = h.moved[id] || before != after; h.meanwhile != nil {
		h.meanwhile[id] = true
	}
	// A plain insert during a run must not hide a removal from before it.
	if before != after && (!stamped || h.isHidden(id) || h.meanwhile != nil && what != "insert") {
		h.unstamped[id] = now
		if after {
			h.rose = now
		} else {
			h.fell = now
		}
	}
	switch {
	case stamped && !h.isHidden(id) && h.stamps != simulator.NoStamps:
		delete(h.untilSweep, id)
		delete(h.untilCompared, id)
	case existed:
		h.untilCompared[id] = now.Add(7 * day)
	}
}

func (h *history) newID() string {
	id := fmt.Sprintf("%016x%016x", h.rand.Uint64(), h.rand.Uint64())
	if h.oddIDs {
		id = fmt.Sprint(pick(h.rand, "a-", "a_", "A.", "a", "Z", "_", "é", "a^b", "a,b", "a b", "javascript:", "'", "0000"), id[:4], h.edits)
	}
	return id
}

func (h *history) insert(values simulator.Row) {
	stamped := len(values) == 0
	maps.Copy(values, h.values())
	values["sys_id"] = h.newID()
	if h.rand.IntN(12) == 0 {
		h.hidden.Store(values["sys_id"], true)
	}
	h.apply(map[bool]string{true: "insert", false: "import"}[stamped], values["sys_id"], stamped, func() {
		h.sim.Insert(pick(h.rand, table, "u_part"), values)
	})
}

func (h *history) stampsOf(stamp string) simulator.Row {
	return map[simulator.Stamps]simulator.Row{
		simulator.AllStamps:   {"sys_created_on": stamp, "sys_updated_on": stamp},
		simulator.CreatedOnly: {"sys_created_on": stamp},
		simulator.NoStamps:    {},
	}[h.stamps]
}

func (h *history) change() {
	ids := h.sim.IDs(table)
	if len(ids) == 0 {
		h.insert(simulator.Row{})
		return
	}
	at := h.rand.IntN(len(ids))
	id := ids[at]
	switch h.rand.IntN(16) {
	case 0, 1, 2:
		h.insert(simulator.Row{})
	case 3, 4, 5:
		h.apply("update", id, true, func() { h.sim.Update(table, id, h.values()) })
	case 6:
		values := h.values()
		values["sys_id"] = pick(h.rand, id, h.newID())
		h.apply("commit late", values["sys_id"], true, func() { h.sim.CommitLate(table, values, 599*time.Second) })
	case 7:
		h.insert(h.stampsOf(pick(h.rand, "", "2019-01-01 00:00:00", "2031-01-01 00:00:00")))
	case 8, 9:
		h.apply("delete", id, false, func() { h.deleted = append(h.deleted, pick(h.rand, h.sim.Delete, h.sim.DeleteUnlogged)(table, id)) })
	case 10:
		h.apply("archive", id, false, func() { h.sim.Archive(table, id) })
	case 11:
		if last := len(h.deleted) - 1; last >= 0 {
			row := h.deleted[last]
			h.deleted = h.deleted[:last]
			h.apply("restore", row["sys_id"], false, func() { h.sim.Restore(row) })
		}
	case 12:
		h.apply("edit silently", id, false, func() { h.sim.UpdateSilently(table, id, h.values()) })
	case 13:
		h.sim.PruneDeleteLog()
	default:
		hide := !h.isHidden(id)
		for _, id := range ids[at:min(len(ids), at+pick(h.rand, 1, 1, 8))] {
			h.tell("hide %q: %t", id, hide)
			if h.hidden.Delete(id); hide {
				h.hidden.Store(id, true)
			}
			if h.moved[id] { // its stamp is out of sight now
				h.rose, h.fell = h.sim.Now(), h.sim.Now()
			}
			if h.untilSweep[id] = h.sim.Now().Add(day); h.meanwhile != nil {
				h.meanwhile[id] = true
			}
		}
	}
}

var passingFaults = append([]*simulator.Fault{
	simulator.Null, simulator.EmptyArray, simulator.EmptyBody, simulator.Dropped, simulator.QueueFull,
	simulator.Status(502), simulator.Status(503), simulator.Reset, simulator.ResetMidBody,
}, simulator.CancelledShapes...)

// run runs once, perhaps into trouble. A run that met none must succeed.
func (h *history) run() {
	request := pipeline.Request{Full: h.rand.IntN(20) == 0}
	flaky, busy := h.rand.IntN(3) == 0, h.rand.IntN(3) == 0
	outageAt, killAt := -1, -1
	switch h.rand.IntN(8) {
	case 0:
		outageAt = h.rand.IntN(40)
	case 1:
		killAt = h.rand.IntN(8)
	}
	h.tell("RUN full %t, flaky %t, busy %t, outage at %d, kill at %d", request.Full, flaky, busy, outageAt, killAt)
	var mu sync.Mutex
	requests, faults, over := 0, 0, false
	h.sim.OnRequest(func(r simulator.Request) *simulator.Fault {
		mu.Lock()
		defer mu.Unlock()
		if requests++; over {
			return nil
		}
		if busy && h.rand.IntN(6) == 0 && len(h.meanwhile) < 6 {
			h.sim.Advance(pick(h.rand, 0, time.Second))
			h.change()
		}
		if testing.Verbose() {
			h.tell("  %s %s offset %d %v", r.Table, r.Query, r.Offset, r.Fields)
		}
		if outageAt >= 0 && requests > outageAt {
			return simulator.Status(503)
		}
		if flaky && faults < 7 && requests > 3 && h.rand.IntN(4) == 0 {
			faults++
			return pick(h.rand, passingFaults...)
		}
		return nil
	})
	h.copier.dieAt(killAt)
	err := h.attemptWith(request, func() {
		mu.Lock()
		defer mu.Unlock()
		over = true
	})
	h.copier.dieAt(-1)
	if err != nil && strings.Contains(err.Error(), "--accept-loss") {
		request.AcceptLoss = []string{table}
		require.NoError(h.t, h.attempt(request))
	} else if outageAt < 0 && killAt < 0 {
		require.NoError(h.t, err)
	}
}

func (h *history) attempt(request pipeline.Request) error { return h.attemptWith(request, func() {}) }

// attemptWith runs, calls ended, and holds the copy to the promise.
func (h *history) attemptWith(request pipeline.Request, ended func()) error {
	settings := loadSettings(h.t, h.settings+fmt.Sprintf("    query: %q\n", h.filter))
	client := connect(h.t, settings, h.sim, h.url)
	defer client.Close()
	began, rowsBefore := h.sim.Now(), len(live(h.copier.bronze()))
	h.meanwhile = map[string]bool{}
	err := h.copier.run(context.Background(), settings, client, request)
	ended()
	meanwhile := h.meanwhile
	h.meanwhile = nil
	h.tell("ran: %v", err)

	bronze := h.copier.bronze()
	requireNoDuplicates(h.t, bronze)
	for _, v := range bronze {
		require.True(h.t, v.change == "delete" || h.served[fmt.Sprint(v.values)], "the instance never served %v", v.values)
	}
	if err == nil {
		copied := live(bronze)
		swept := request.Full || max(rowsBefore, len(copied)) <= tiny.SmallTable && len(meanwhile) == 0
		h.requirePromise(copied, began, meanwhile, swept, request.Full)
	}
	return err
}

func (h *history) requirePromise(copied map[string]simulator.Row, began time.Time, meanwhile map[string]bool, swept, compared bool) {
	compared = compared || h.stamps == simulator.NoStamps
	swept = swept || compared
	if !h.rose.IsZero() && !h.fell.IsZero() {
		for id, moved := range h.unstamped {
			if h.untilSweep[id].Before(moved.Add(day)) {
				h.untilSweep[id] = moved.Add(day)
			}
		}
	}
	expire := func(until map[string]time.Time, due bool) {
		maps.DeleteFunc(until, func(id string, deadline time.Time) bool { return !meanwhile[id] && (due || !began.Before(deadline)) })
	}
	expire(h.untilSweep, swept)
	expire(h.untilCompared, compared)

	visible := map[string]simulator.Row{}
	for _, row := range h.sim.Visible(table, h.filter) {
		visible[row["sys_id"]] = row
	}
	for _, id := range slices.Concat(slices.Collect(maps.Keys(visible)), slices.Collect(maps.Keys(copied))) {
		onlyContent := visible[id] != nil && copied[id] != nil
		if !meanwhile[id] && h.untilSweep[id].IsZero() && (!onlyContent || h.untilCompared[id].IsZero()) {
			require.Equal(h.t, visible[id], copied[id], "row %q", id)
		}
	}
	if lake, ok := h.copier.(*lakeCopier); ok && len(copied) > 0 {
		names := map[string]string{}
		for id, row := range copied {
			names[id] = row["u_name"]
		}
		require.Equal(h.t, names, lake.silver())
	}
	if len(meanwhile) == 0 {
		clear(h.moved)
	}
	// Changes that cancelled out stay in the count until a sweep has surely seen them.
	cancelled := !h.rose.IsZero() && !h.fell.IsZero()
	if len(meanwhile) == 0 && (swept || !cancelled || !began.Before(h.rose.Add(day)) && !began.Before(h.fell.Add(day))) {
		h.rose, h.fell = time.Time{}, time.Time{}
		clear(h.unstamped)
	}
}
