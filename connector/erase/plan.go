package erase

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"nowlake/connector/config"
	"nowlake/connector/lake"
	"nowlake/connector/record"
	"nowlake/connector/schema/policy"
)

// stored is one copy of a ServiceNow table in the lake.
type stored struct {
	*lake.Table
	// settings has only the names if the copy is not listed.
	settings config.Table
	listed   bool
	// state is empty if it was lost, or the first batch was never followed by one.
	state     *record.State
	hasBronze bool
	policy    *policy.Policy
	log       *LogEntry
	// due are the restrictions that its versions may not obey yet.
	due []policy.Restriction
}

// work is one pass over the copies.
type work struct {
	*Eraser
	// log is a draft, which replaces the Eraser's when it is saved.
	log    *Log
	copies []*stored
	notes  map[string]string
	// unsavedErasures is set until the erasures are known to be in their own row.
	unsavedErasures bool
	// repeated says that a record is being erased again, perhaps because an earlier release left it in the CMDB tables.
	repeated bool
}

// load plans from what the lake holds now, with each Bronze measured.
func (e *Eraser) load(ctx context.Context) (*work, error) {
	if err := e.lake.Refresh(ctx); err != nil {
		return nil, err
	}
	saved, err := e.lake.Load(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the state: %w", err)
	}
	w, err := e.plan(ctx, saved.States)
	if err != nil {
		return nil, err
	}
	w.notes = saved.Notes
	states := map[string]*record.State{}
	for _, c := range w.copies {
		if c.hasBronze {
			states[c.As] = c.state
		}
	}
	return w, e.lake.Measure(ctx, states)
}

// plan finds the copies, and what is due in each.
func (e *Eraser) plan(ctx context.Context, states map[string]*record.State) (*work, error) {
	log, err := readLog(e.log.saved)
	if err != nil {
		return nil, err
	}
	w := &work{Eraser: e, log: log, unsavedErasures: log.saved == ""}
	for _, state := range states {
		e.rules.Learn(state.Table, state.Schema)
	}
	if err := w.findCopies(ctx, states); err != nil {
		return nil, err
	}
	// An upgrade alone rewrites nothing. With a change of the settings, it cannot tell which masks are new.
	settingsChanged := slices.ContainsFunc(w.copies, func(c *stored) bool {
		selection := c.state.Selection
		return c.log == nil && c.listed && selection != "" && selection != c.policy.FingerprintOfFormat1() && selection != c.policy.Fingerprint()
	})
	sameLimits := reflect.DeepEqual(log.Limits, e.rules.Limits)
	for _, c := range w.copies {
		switch {
		case !c.hasBronze:
			c.log, e.fresh[c.As] = &LogEntry{Table: c.settings.Name, Rewrites: e.Rewrites(c.As)}, true
			w.cover(c)
		case c.log == nil:
			if c.log = (&LogEntry{Table: c.settings.Name, Unverified: true}); !settingsChanged {
				w.cover(c)
			}
		case e.fresh[c.As] && sameLimits:
			w.cover(c) // its schema has only now shown which columns are secret
			delete(e.fresh, c.As)
		}
		log.Copies[c.As] = c.log
		w.findDue(c)
	}
	return w, nil
}

// findCopies lists those of the settings, then the others by name.
func (w *work) findCopies(ctx context.Context, states map[string]*record.State) error {
	var names []string
	for _, entry := range w.entries {
		names = append(names, entry.As)
	}
	for _, table := range w.lake.Present(w.lake.Bronze) {
		if !slices.Contains(names, table) && (states[table] != nil || w.lake.Has(w.lake.Bronze, table+"_envelope")) {
			names = append(names, table)
		}
	}
	maps.DeleteFunc(w.log.Copies, func(as string, _ *LogEntry) bool { return !slices.Contains(names, as) })
	for i, as := range names {
		c := &stored{Table: w.lake.Table(as, "erase"), state: &record.State{}, hasBronze: w.lake.Has(w.lake.Bronze, as), log: w.log.Copies[as]}
		if states[as] != nil {
			c.state = states[as].Clone()
		}
		source := c.state.Table
		if c.hasBronze && c.log != nil {
			source = cmp.Or(source, c.log.Table)
		}
		if c.listed = i < len(w.entries) && (source == "" || source == w.entries[i].Name); c.listed {
			c.settings = w.entries[i]
		} else {
			c.settings = config.Table{Name: cmp.Or(source, as), As: as, Marker: c.state.Schema.Marker}
		}
		if source == "" && c.hasBronze {
			if elsewhere, err := c.MadeElsewhere(ctx); err != nil {
				return err
			} else if elsewhere {
				continue
			}
		}
		w.copies = append(w.copies, c)
	}
	for _, c := range w.copies {
		c.policy = w.rules.For(c.settings, w.schemaOf(c))
	}
	return nil
}

// schemaOf returns a copy's schema, or if it has none, that of another copy of the same table.
func (w *work) schemaOf(c *stored) record.Schema {
	for _, other := range append([]*stored{c}, w.copies...) {
		if other.settings.Name == c.settings.Name && len(other.state.Schema.Columns) > 0 && (other == c || c.hasBronze) {
			return other.state.Schema
		}
	}
	return record.Schema{}
}

// waitsForKey reports whether a restriction must be left to a run that has the key of the masks.
func (w *work) waitsForKey(r policy.Restriction) bool {
	return r.Treatment == policy.Mask && w.rules.Key == nil
}

// cover notes that all of a copy's restrictions hold.
func (w *work) cover(c *stored) {
	var covered []string
	for _, r := range c.policy.Restrictions() {
		if !c.hasBronze || !w.waitsForKey(r) || slices.Contains(c.log.Covered, r.Name) {
			covered = append(covered, r.Name)
		}
	}
	c.log.Covered = covered
}

// findDue also forgets the restrictions that were lifted, since rows will now be stored against them.
func (w *work) findDue(c *stored) {
	var covered []string
	c.due = nil
	for _, r := range c.policy.Restrictions() {
		if slices.Contains(c.log.Covered, r.Name) {
			covered = append(covered, r.Name)
		} else if !w.waitsForKey(r) {
			c.due = append(c.due, r)
		}
	}
	c.log.Covered = covered
}

// add makes an erasure part of the rules.
func (w *work) add(erasure record.Erasure) {
	saved := lake.Saved{Erasures: slices.Clone(w.rules.Erasures)}
	saved.AddErasure(erasure)
	w.rules.Erasures, w.unsavedErasures = saved.Erasures, true
	clear(w.fresh)
}

// demand makes an erasure due in each copy, even if the log says that it is done. With all, it does so for every restriction.
func (w *work) demand(erasure record.Erasure, all bool) {
	for _, c := range w.copies {
		for _, r := range c.policy.Restrictions() {
			repeated := r.Name == policy.NameOf(erasure) || len(erasure.Columns) > 0 && r.Treatment == policy.Drop
			if c.hasBronze && (all || repeated) && !w.waitsForKey(r) {
				c.log.Covered = slices.DeleteFunc(c.log.Covered, func(name string) bool { return name == r.Name })
			}
		}
		if !c.hasBronze {
			w.cover(c)
		}
		w.findDue(c)
		if all && !slices.ContainsFunc(c.policy.Restrictions(), w.waitsForKey) {
			c.log.Unverified = false
		}
	}
}

// needsBronze reports whether there is more to do than to save the log.
func (w *work) needsBronze() bool {
	changed := !reflect.DeepEqual(w.log.Limits, w.rules.Limits)
	return slices.ContainsFunc(w.copies, func(c *stored) bool { return c.hasBronze && (len(c.due) > 0 || c.log.Dirty || changed) })
}

// noteMaskChanges records where the plain text of a column begins, if its mask has come or gone, and which copies new limits apply to.
func (w *work) noteMaskChanges() {
	for _, c := range w.copies {
		if c.log.PlainAfter == nil {
			c.log.PlainAfter = map[string]int64{}
		}
		c.log.Reload = c.log.Reload || len(c.due) > 0 && !reflect.DeepEqual(w.log.Limits, w.rules.Limits)
		if c.hasBronze && c.policy.IsLog() && w.rules.Lifts(w.log.Limits) {
			// Its rows lack values that may now be stored, and its own settings have not changed to show that.
			c.log.Dirty, c.log.Reload = true, true
		}
		if !c.hasBronze || w.Eraser.log.Copies[c.As] == nil {
			continue // nothing is known of how its rows were stored
		}
		before := w.rules.WithLimits(w.log.Limits).For(c.settings, w.schemaOf(c))
		for _, r := range slices.Concat(before.Restrictions(), c.policy.Restrictions()) {
			_, known := c.log.PlainAfter[r.Column]
			switch was, is := before.Of(r.Column), c.policy.Of(r.Column); {
			case known || r.Treatment != policy.Mask || r.Column == "":
			case was == policy.Keep && is == policy.Mask:
				c.log.PlainAfter[r.Column] = 0
			case was == policy.Mask && is != policy.Mask:
				c.log.PlainAfter[r.Column] = c.state.Bronze.Seq
			}
		}
	}
}

// saveLog writes the log if it has changed, after any new erasure.
func (w *work) saveLog(ctx context.Context) error {
	w.log.Limits = w.rules.Limits
	text := w.log.text()
	if text == w.log.saved && !w.unsavedErasures {
		return nil
	}
	if w.unsavedErasures {
		if err := w.lake.Save(ctx, lake.Saved{Erasures: w.rules.Erasures}); err != nil {
			return fmt.Errorf("save the erasures: %w", err)
		}
	}
	if err := w.lake.Save(ctx, lake.Saved{Notes: map[string]string{logNote: text}}); err != nil {
		return fmt.Errorf("save the state: %w", err)
	}
	w.log.saved, w.unsavedErasures = text, false
	var err error
	w.Eraser.log, err = readLog(text)
	return err
}
