package extract

import (
	"context"
	"slices"
	"strings"
	"time"

	"nowlake/connector/record"
	"nowlake/connector/servicenow"
)

// window is the rows stamped since a moment. digest sums up those that were seen there last time.
type window struct {
	since  time.Time
	digest uint64
}

// windowReader follows the changes that a stamp shows.
type windowReader struct {
	*reader
	remover *remover
}

// read reads the keys and stamps of a window, fetches the rows that differ from the copy,
// and sums up the next window. It reads past the filter, to see rows leave it.
func (w windowReader) read(ctx context.Context, last window, nextSince time.Time) (window, error) {
	next := window{since: nextSince}
	query := servicenow.Query{}.And(w.State.Schema.Marker + ">=" + w.Client.Stamp(last.since))
	bound, nextBound := w.Client.Stamp(last.since), w.Client.Stamp(next.since)
	var rows []record.Row
	var absent []record.Version
	var digest uint64
	refresh := func() error {
		gone, err := w.refresh(ctx, rows, func(served, stored record.Version) bool { return w.mayDiffer(served, stored, bound) })
		rows, absent = nil, append(absent, gone...)
		return err
	}
	// If every row of the window is trusted and their digest is the same as last time, the lake is not asked.
	trusted := true
	_, err := w.scanAll(ctx, []servicenow.Scan{{Read: w.Versions(query, record.CreatedColumn)}}, func(_ int, step servicenow.Step) error {
		w.noteCreated(step.Rows)
		for _, row := range step.Rows {
			digest += row.Digest()
			if row.Stamp >= nextBound {
				next.digest += row.Digest()
			}
			trusted = trusted && !w.mayHideEdit(row.Version, bound)
			rows = append(rows, record.Row{Version: row.Version})
		}
		if len(rows) < w.limits.KeysAtOnce {
			return nil
		}
		trusted = false
		return refresh()
	})
	if err != nil || trusted && digest == last.digest {
		return next, err
	}
	if err := refresh(); err != nil {
		return next, err
	}
	return next, w.remover.remove(ctx, absent)
}

// refresh fetches the rows that the copy lacks or that are stale, and returns the stored ones that it did not find.
func (w windowReader) refresh(ctx context.Context, rows []record.Row, stale func(served, stored record.Version) bool) ([]record.Version, error) {
	ids := make([]string, len(rows))
	for i, row := range rows {
		ids[i] = row.ID
	}
	stored, err := w.buffer.versions(ctx, ids)
	if err != nil {
		return nil, err
	}
	ids = ids[:0]
	for _, row := range rows {
		if version, held := stored[row.ID]; !held || stale(row.Version, version) {
			ids = append(ids, row.ID)
		}
	}
	return w.fetch(ctx, ids, stored)
}

// referencesAtOnce bounds the joins of one query.
const referencesAtOnce = 6

// followReferences reads again the rows whose labels or dot-walked columns come
// from a record that has changed, which stamps that record and not these rows.
func (w windowReader) followReferences(ctx context.Context, since time.Time) error {
	var conditions []string
	for _, column := range w.State.Schema.Columns {
		var paths []string
		if label := w.State.Schema.Column(column.Name + record.LabelSuffix); column.Type == "reference" && label != nil && label.Served {
			paths = append(paths, column.Name)
		}
		for path := column.Name; column.Served && strings.Contains(path, "."); {
			path = path[:strings.LastIndex(path, ".")]
			paths = append(paths, path)
		}
		for _, path := range paths {
			conditions = append(conditions, path+"."+record.UpdatedColumn+">="+w.Client.Stamp(since))
		}
	}
	slices.Sort(conditions)
	var scans []servicenow.Scan
	for some := range slices.Chunk(slices.Compact(conditions), referencesAtOnce) {
		scans = append(scans, servicenow.Scan{Read: w.Versions(w.Filter.And(strings.Join(some, "^OR")))})
	}
	seen := map[string]bool{}
	var rows []record.Row
	_, err := w.scanAll(ctx, scans, func(_ int, step servicenow.Step) error {
		for _, row := range step.Rows {
			if !seen[row.ID] {
				seen[row.ID], rows = true, append(rows, record.Row{Version: row.Version})
			}
		}
		return nil
	})
	if servicenow.Unreadable(err) {
		w.Note("the account cannot query the referenced tables by %s, so labels follow a rename only with the rotating comparison", record.UpdatedColumn)
		return nil
	}
	for some := range slices.Chunk(rows, w.limits.KeysAtOnce) {
		if err == nil {
			_, err = w.refresh(ctx, some, func(_, _ record.Version) bool { return true })
		}
	}
	return err
}
