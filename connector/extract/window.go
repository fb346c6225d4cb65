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

// readWindow reads the keys and stamps of a window, fetches the rows that differ
// from the copy, and sums up the next window. It reads past the filter, to see rows leave it.
func (p *pass) readWindow(ctx context.Context, last window, next *window) error {
	query := servicenow.Query{}.And(p.State.Schema.Marker + ">=" + p.client.Stamp(last.since))
	bound, nextBound := p.client.Stamp(last.since), p.client.Stamp(next.since)
	var rows []record.Row
	var absent []record.Version
	var digest uint64
	refresh := func() error {
		gone, err := p.refresh(ctx, rows, func(served, stored record.Version) bool { return p.differs(served, stored, bound) })
		rows, absent = nil, append(absent, gone...)
		return err
	}
	settled := true
	_, err := p.scanAll(ctx, []servicenow.Scan{{Read: p.keys(record.CreatedColumn).Where(query)}}, func(_ int, step servicenow.Step) error {
		p.noteYoung(step.Rows)
		for _, row := range step.Rows {
			if digest += row.Digest(); row.Stamp >= nextBound {
				next.digest += row.Digest()
			}
			settled = settled && !p.unsettled(row.Version, bound)
			rows = append(rows, record.Row{Version: row.Version})
		}
		if len(rows) < p.limits.KeysAtOnce {
			return nil
		}
		settled = false
		return refresh()
	})
	if err != nil || settled && digest == last.digest {
		return err
	}
	if err := refresh(); err != nil {
		return err
	}
	return p.remove(ctx, absent)
}

// refresh fetches the rows that the copy lacks or that are stale, and returns the stored ones that it did not find.
func (p *pass) refresh(ctx context.Context, rows []record.Row, stale func(served, stored record.Version) bool) ([]record.Version, error) {
	ids := make([]string, len(rows))
	for i, row := range rows {
		ids[i] = row.ID
	}
	stored, err := p.ledger.versions(ctx, ids)
	if err != nil {
		return nil, err
	}
	ids = ids[:0]
	for _, row := range rows {
		if version, held := stored[row.ID]; !held || stale(row.Version, version) {
			ids = append(ids, row.ID)
		}
	}
	return p.fetch(ctx, ids, stored)
}

func (p *pass) differs(served, stored record.Version, bound string) bool {
	return !served.SameStamps(stored) || p.unsettled(served, bound)
}

// unsettled reports whether a row may have been edited twice within one stamp,
// with no sys_mod_count to show it. Such a row is read whole until the overlap has passed.
func (p *pass) unsettled(served record.Version, bound string) bool {
	return served.ModCount == "" && served.Stamp >= bound && p.State.Schema.Marker != record.CreatedColumn
}

// referencesAtOnce bounds the joins of one query.
const referencesAtOnce = 6

// followReferences reads again the rows whose labels or dot-walked columns come
// from a record that has changed, which stamps that record and not these rows.
func (p *pass) followReferences(ctx context.Context, since time.Time) error {
	if load := p.State.Load; load != nil && len(load.Only) == 0 && load.Began.Equal(p.result.Began) {
		return nil // all were just read; the next run's overlap covers the meantime
	}
	var conditions []string
	for _, column := range p.State.Schema.Columns {
		var paths []string
		if label := p.State.Schema.Column(column.Name + record.LabelSuffix); column.Type == "reference" && label != nil && label.Served {
			paths = append(paths, column.Name)
		}
		for path := column.Name; column.Served && isDotWalk(path); {
			path = path[:strings.LastIndex(path, ".")]
			paths = append(paths, path)
		}
		for _, path := range paths {
			conditions = append(conditions, path+"."+record.UpdatedColumn+">="+p.client.Stamp(since))
		}
	}
	slices.Sort(conditions)
	var scans []servicenow.Scan
	for some := range slices.Chunk(slices.Compact(conditions), referencesAtOnce) {
		scans = append(scans, servicenow.Scan{Read: p.keys().Where(p.filter.And(strings.Join(some, "^OR")))})
	}
	seen := map[string]bool{}
	var rows []record.Row
	_, err := p.scanAll(ctx, scans, func(_ int, step servicenow.Step) error {
		for _, row := range step.Rows {
			if !seen[row.ID] {
				seen[row.ID], rows = true, append(rows, record.Row{Version: row.Version})
			}
		}
		return nil
	})
	if servicenow.Unreadable(err) {
		p.note("the account cannot query the referenced tables by %s, so labels follow a rename only with the rotating comparison", record.UpdatedColumn)
		return nil
	}
	for some := range slices.Chunk(rows, p.limits.KeysAtOnce) {
		if err == nil {
			_, err = p.refresh(ctx, some, func(_, _ record.Version) bool { return true })
		}
	}
	return err
}
