package lake

import (
	"context"
	"fmt"
	"maps"
	"sync"

	"nowlake/connector/record"
)

// Keeper owns the tables' states while a run or a watch works. A finished step commits its
// state here, and Flush saves many in one statement. It is safe for concurrent use.
type Keeper struct {
	lake *Lake
	// flushing is held while committed states are written.
	flushing sync.Mutex

	mu sync.Mutex
	// states are replaced, never changed, so anyone may read one.
	states  map[string]*record.State
	unsaved map[string]bool
	notes   map[string]string
}

func newKeeper(l *Lake) *Keeper {
	return &Keeper{lake: l, states: map[string]*record.State{}, unsaved: map[string]bool{}, notes: map[string]string{}}
}

// Adopt replaces the states of some tables by those that were loaded, measured against Bronze.
func (k *Keeper) Adopt(ctx context.Context, saved Saved, tables []string) error {
	states := map[string]*record.State{}
	for _, as := range tables {
		if states[as] = saved.States[as]; states[as] == nil {
			states[as] = &record.State{}
		}
	}
	if err := k.lake.Measure(ctx, states); err != nil {
		return fmt.Errorf("read the state: %w", err)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	maps.Copy(k.states, states)
	maps.DeleteFunc(k.unsaved, func(as string, _ bool) bool { return states[as] != nil })
	return nil
}

// AdoptNotes takes the notes that were loaded. No one may be saving a note meanwhile.
func (k *Keeper) AdoptNotes(saved Saved) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.notes = maps.Clone(saved.Notes)
}

// State is that of a table's last step that succeeded. Clone it to change it.
func (k *Keeper) State(as string) *record.State {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.states[as]
}

// Commit takes the state of a step that has succeeded. The next Flush saves it.
func (k *Keeper) Commit(as string, state *record.State) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.states[as], k.unsaved[as] = state, true
}

// checkpoint saves the state of a step that is not finished. No Flush may put the last step's over it.
func (k *Keeper) checkpoint(ctx context.Context, as string, state *record.State) error {
	k.flushing.Lock()
	k.mu.Lock()
	delete(k.unsaved, as)
	k.mu.Unlock()
	k.flushing.Unlock()
	return k.lake.Save(ctx, Saved{States: map[string]*record.State{as: state}})
}

// Flush saves the committed states, after counting the values that do not fit in their typed tables.
// If only that count fails, the states are saved and uncounted says why.
func (k *Keeper) Flush(ctx context.Context) (uncounted, err error) {
	k.flushing.Lock()
	defer k.flushing.Unlock()
	taken, saving, counting := map[string]*record.State{}, map[string]*record.State{}, map[string]*record.State{}
	k.mu.Lock()
	for as := range k.unsaved {
		taken[as], saving[as] = k.states[as], k.states[as].Clone()
		if silver := saving[as].Silver; silver.Unfit == nil && silver.Fingerprint != "" {
			counting[as] = saving[as]
		}
	}
	k.mu.Unlock()
	if err := k.lake.CountUnfit(ctx, counting); err != nil {
		uncounted = fmt.Errorf("the values that do not fit their type were not counted, and the next run tries again: %w", err)
	}
	if err := k.lake.Save(ctx, Saved{States: saving}); err != nil {
		return uncounted, fmt.Errorf("save the state: %w", err)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	for as, state := range taken {
		if k.states[as] == state { // no later step has committed meanwhile
			k.states[as] = saving[as]
			delete(k.unsaved, as)
		}
	}
	return uncounted, nil
}

// Note is what a consumer has saved under a name.
func (k *Keeper) Note(name string) string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.notes[name]
}

// SaveNote saves a note at once.
func (k *Keeper) SaveNote(ctx context.Context, name, text string) error {
	err := k.lake.Save(ctx, Saved{Notes: map[string]string{name: text}})
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.notes[name] = text; err != nil {
		delete(k.notes, name) // neither the old text nor the new one is sure to be stored
	}
	return err
}
