package lake

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"nowlake/connector/record"
)

const (
	stateTable = "nowlake_state"
	// notePrefix marks a row of the state table that is no table's. No table's name can start with it.
	notePrefix  = "#"
	erasuresRow = notePrefix + "erasures"
)

// Saved is the state table's content.
type Saved struct {
	// States are by each table's name in the lake.
	States map[string]*record.State
	// Notes are what others keep between runs, such as the shape of the model.
	Notes map[string]string
	// Erasures are the lake's. Save writes them only if there are any.
	Erasures []record.Erasure
}

// Load reads the state of all tables at once.
func (l *Lake) Load(ctx context.Context) (Saved, error) {
	saved := Saved{States: map[string]*record.State{}, Notes: map[string]string{}}
	if !l.Has(l.Bronze, stateTable) {
		return saved, nil
	}
	var ofFormat1 []record.Erasure
	err := l.Each(ctx, "lake/states", l.Names, func(rows *sql.Rows) error {
		var name, text string
		if err := rows.Scan(&name, &text); err != nil {
			return err
		}
		if name == erasuresRow {
			if err := json.Unmarshal([]byte(text), &saved.Erasures); err != nil {
				return fmt.Errorf("the row %s of %s.%s is damaged (%w); restore it from a backup, or delete it and erase again", name, l.Bronze, stateTable, err)
			}
			return nil
		}
		if note, ok := strings.CutPrefix(name, notePrefix); ok {
			saved.Notes[note] = text
			return nil
		}
		// The format is read first: a newer state may not even decode.
		var version struct {
			Format int `json:"format"`
			// Format 1 kept a table's erasures in its state.
			Erased record.Erasure `json:"erased"`
		}
		if json.Unmarshal([]byte(text), &version) == nil && version.Format > record.Format {
			return fmt.Errorf("%s was written by a newer nowlake (format %d; this one knows %d); upgrade nowlake", name, version.Format, record.Format)
		}
		saved.States[name] = &record.State{}
		if err := json.Unmarshal([]byte(text), saved.States[name]); err != nil {
			return fmt.Errorf("the state of %s is damaged (%w); delete its row from %s.%s, and the next run rebuilds it from Bronze", name, err, l.Bronze, stateTable)
		}
		if old, state := version.Erased, saved.States[name]; len(old.Records)+len(old.Columns) > 0 {
			ofFormat1 = append(ofFormat1, record.Erasure{Table: state.Table, Lineage: state.Schema.Lineage, Records: record.LowerKeys(old.Records), Columns: old.Columns})
		}
		return nil
	})
	slices.SortFunc(ofFormat1, func(a, b record.Erasure) int { return strings.Compare(a.Table, b.Table) })
	for _, erasure := range ofFormat1 {
		saved.AddErasure(erasure)
	}
	return saved, err
}

// AddErasure adds one, unless the lake has it already.
func (s *Saved) AddErasure(erasure record.Erasure) {
	if !slices.ContainsFunc(s.Erasures, func(e record.Erasure) bool {
		return e.Table == erasure.Table && slices.Equal(e.Records, erasure.Records) && slices.Equal(e.Columns, erasure.Columns)
	}) {
		s.Erasures = append(s.Erasures, erasure)
	}
}

// Measure compares the states with what their Bronze tables hold, in one statement.
// They differ after a run that died between the two, or if someone dropped or changed a table.
func (l *Lake) Measure(ctx context.Context, states map[string]*record.State) error {
	type asked struct {
		Bronze, As string
		Seq        int64
	}
	var tables []asked
	for _, as := range slices.Sorted(maps.Keys(states)) {
		if state := states[as]; l.Has(l.Bronze, as) {
			tables = append(tables, asked{l.Bronze, as, state.Bronze.Seq})
		} else {
			measured(state, record.Extent{}, 0)
		}
	}
	if len(tables) == 0 {
		return nil
	}
	return l.Each(ctx, "lake/extents", tables, func(rows *sql.Rows) error {
		var as string
		var extent record.Extent
		var known int64
		if err := rows.Scan(&as, &extent.Seq, &extent.Rows, &known); err != nil {
			return err
		}
		measured(states[as], extent, known)
		return nil
	})
}

func measured(state *record.State, extent record.Extent, known int64) {
	if known != state.Bronze.Rows {
		// Batches behind the cursors have changed, so nothing that was derived from them holds.
		state.Silver, state.Stale = record.Cursor{}, true
		state.OweSweep()
	}
	state.Stale = state.Stale || extent.Rows != known
	state.Bronze = record.Extent{Seq: max(extent.Seq, state.Bronze.Seq), Rows: extent.Rows}
}

type savedState struct{ Name, JSON string }

// Save writes states and notes, together with whatever other tables are saving just then.
func (l *Lake) Save(ctx context.Context, saved Saved) error {
	var rows []savedState
	for _, as := range slices.Sorted(maps.Keys(saved.States)) {
		saved.States[as].Format = record.Format
		text, err := json.Marshal(saved.States[as], json.Deterministic(true))
		if err != nil {
			return err
		}
		rows = append(rows, savedState{as, string(text)})
	}
	if len(saved.Erasures) > 0 {
		text, err := json.Marshal(saved.Erasures)
		if err != nil {
			return err
		}
		// They come first, so that no state of format 1 gives up its own before they are stored.
		rows = slices.Insert(rows, 0, savedState{erasuresRow, string(text)})
	}
	for name, text := range saved.Notes {
		rows = append(rows, savedState{notePrefix + name, text})
	}
	return l.saves.do(ctx, func(row savedState) int { return len(row.JSON) }, rows...)
}

func (l *Lake) saveStates(ctx context.Context, rows []savedState) error {
	if err := l.Ensure(ctx, l.Bronze, stateTable, "lake/create_state", l.Names); err != nil {
		return err
	}
	return l.Write(ctx, "lake/save_states", map[string]any{"Bronze": l.Bronze, "Epoch": l.lease.Epoch(), "Rows": rows})
}

// MirrorWatermarks copies each loaded table's watermark to the platform's table of them.
func (l *Lake) MirrorWatermarks(ctx context.Context, states map[string]*record.State, now time.Time) error {
	type mark struct{ Table, Value string }
	var marks []mark
	for _, as := range slices.Sorted(maps.Keys(states)) {
		if state := states[as]; state.Loaded() {
			marks = append(marks, mark{as, state.Watermark.UTC().Format("2006-01-02T15:04:05-07:00")})
		}
	}
	if len(marks) == 0 {
		return nil
	}
	if err := l.Ensure(ctx, SharedSchema, "hwm", "lake/create_hwm", nil); err != nil {
		return err
	}
	return l.Write(ctx, "lake/mirror_hwm", map[string]any{"Source": l.Source, "Marks": marks, "Now": timestamp(now)})
}

func timestamp(moment time.Time) string { return moment.UTC().Format(time.DateTime) }
