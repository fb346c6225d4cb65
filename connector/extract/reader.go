package extract

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"nowlake/connector/extract/probe"
	"nowlake/connector/record"
	"nowlake/connector/servicenow"
	"nowlake/connector/support/wait"
)

const (
	// fewRows make a small request, which a poll must not have to queue behind a load for.
	fewRows = 100
	// saveGrace is how long a stopped load may take to store what it has read.
	saveGrace = 20 * time.Second
)

// errDrift stops a poll at a change of columns, which only a Sync deals with.
var errDrift = errors.New("the table's columns have changed")

// reader takes pages from the instance to the buffer. The executors of a job share one.
type reader struct {
	*probe.Probe
	index  *index
	buffer *buffer
	limits Limits
	// stopAtDrift is set for a poll.
	stopAtDrift bool

	rowsRead int
	// createdDuringJob holds the keys of the rows seen that were created after the count was taken.
	createdDuringJob map[string]bool
}

func newReader(p *probe.Probe, index *index, buffer *buffer, limits Limits) *reader {
	return &reader{Probe: p, index: index, buffer: buffer, limits: limits, createdDuringJob: map[string]bool{}}
}

func (r *reader) isSmall() bool { return r.State.Rows() <= r.limits.SmallTable }

// changeFilter is the rows that may be taken after the first load.
func (r *reader) changeFilter() servicenow.Query { return r.Filter.Both(r.Target.Incremental) }

// scanAll hands the pages of parallel scans to visit, one at a time. Erased rows count as hidden.
func (r *reader) scanAll(ctx context.Context, scans []servicenow.Scan, visit func(scan int, step servicenow.Step) error) ([]servicenow.Tally, error) {
	erased, dropped := r.Policy().ErasedRecords(), make([]int, len(scans))
	tallies, err := r.Client.ScanAll(ctx, scans, func(i int, step servicenow.Step) error {
		dropped[i] += dropErased(&step.Page, erased)
		step.HasHidden = step.HasHidden || dropped[i] > 0
		return visit(i, step)
	})
	for i := range tallies {
		tallies[i].Served -= dropped[i]
		tallies[i].HasHidden = tallies[i].HasHidden || dropped[i] > 0
	}
	return tallies, err
}

// dropErased takes sorted keys in lower case, and counts the rows that it drops.
func dropErased(page *servicenow.Page, erased []string) int {
	before := len(page.Rows)
	if len(erased) > 0 {
		page.Rows = slices.DeleteFunc(page.Rows, func(row record.Row) bool {
			_, found := slices.BinarySearch(erased, strings.ToLower(row.ID))
			return found
		})
	}
	return before - len(page.Rows)
}

// storeScans stores the whole rows of scans. advance notes a page's progress in the
// state, which is saved only once the page is stored. allNew spares the look-ups.
func (r *reader) storeScans(ctx context.Context, scans []servicenow.Scan, allNew bool, advance func(scan int, step servicenow.Step)) error {
	rows := r.buffer.newCollector(allNew)
	// A page that has been read is stored even if the run is being stopped.
	storing, cancel := wait.WithGrace(ctx, saveGrace)
	defer cancel()
	var storeFailed error
	_, err := r.scanAll(ctx, scans, func(scan int, step servicenow.Step) error {
		if err := r.accept(ctx, step.Page); err != nil {
			return err
		}
		advance(scan, step)
		rows.add(step.Rows)
		if rows.isDue() {
			storeFailed = rows.checkpoint(storing)
		}
		return storeFailed
	})
	switch {
	case err == nil:
		return rows.put(ctx)
	case storeFailed == nil && len(rows.rows) > 0 && !servicenow.CannotRange(err):
		return errors.Join(err, rows.checkpoint(storing))
	}
	return err
}

// fetch stores the rows that have these keys and belong in the copy. stored must
// hold the copy's version of each. It returns the stored ones that it did not find.
func (r *reader) fetch(ctx context.Context, ids []string, stored map[string]record.Version) ([]record.Version, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	read := r.WholeRows().Where(r.changeFilter())
	read.Bulk = len(ids) > fewRows
	missing, err := r.lookUp(ctx, read, ids, func(page servicenow.Page) error {
		if err := r.accept(ctx, page); err != nil {
			return err
		}
		r.buffer.put(page.Rows, stored)
		return r.buffer.flushIfDue(ctx)
	})
	var absent []record.Version
	for _, id := range missing {
		if version, held := stored[id]; held {
			absent = append(absent, version)
		}
	}
	return absent, err
}

// lookUp reads the rows that have these keys, and returns the keys that it did not find.
func (r *reader) lookUp(ctx context.Context, read servicenow.Read, ids []string, visit func(servicenow.Page) error) ([]string, error) {
	lookups := read.Query.Lookups(record.KeyColumn, ids, len(strings.Join(read.Columns, "%2C")))
	scans := make([]servicenow.Scan, len(lookups))
	for i, lookup := range lookups {
		scans[i].Read = read.Where(lookup.Query)
	}
	found := make(map[string]bool, len(ids))
	_, err := r.scanAll(ctx, scans, func(i int, step servicenow.Step) error {
		asked := lookups[i].Values
		var rows []record.Row
		for _, row := range step.Rows {
			// The instance ignores case, so it also serves a row whose key has changed case.
			if slices.Contains(asked, row.ID) {
				found[row.ID], rows = true, append(rows, row)
			} else if !lookups[i].Loose && !slices.ContainsFunc(asked, func(id string) bool { return strings.EqualFold(id, row.ID) }) {
				return fmt.Errorf("%w: it served %q unasked", servicenow.ErrNoRanges, row.ID)
			}
		}
		step.Rows = rows
		return visit(step.Page)
	})
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return found[id] }), err
}

// accept counts a page of whole rows and checks its columns, before it is stored.
func (r *reader) accept(ctx context.Context, page servicenow.Page) error {
	r.rowsRead += len(page.Rows)
	r.buffer.now = page.Date
	if page.Date.Before(r.Now()) {
		r.buffer.now = r.Now()
	}
	r.noteCreated(page.Rows)
	if r.stopAtDrift && r.Differs(page) {
		return errDrift
	}
	return r.CheckPage(ctx, page)
}

// jobPeriod is the creation times of the rows that arrive during the job. A later one is made up.
func (r *reader) jobPeriod() (from, to string) {
	return r.Client.Literal(r.Now()), r.Client.Literal(r.Now().Add(24 * time.Hour))
}

func (r *reader) noteCreated(rows []record.Row) {
	from, to := r.jobPeriod()
	for _, row := range rows {
		if from <= row.Created && row.Created <= to {
			r.createdDuringJob[row.ID] = true
		}
	}
}

// mayDiffer reports whether a row must be read whole. bound is the stamp from which changes are being followed.
func (r *reader) mayDiffer(served, stored record.Version, bound string) bool {
	return !served.SameStamps(stored) || r.mayHideEdit(served, bound)
}

// mayHideEdit reports whether a row may have been edited twice within one stamp,
// with no sys_mod_count to show it. Such a row is read whole until the overlap has passed.
func (r *reader) mayHideEdit(served record.Version, bound string) bool {
	return served.ModCount == "" && served.Stamp >= bound && r.State.Schema.Marker != record.CreatedColumn
}

func idsOf(versions []record.Version) []string {
	ids := make([]string, len(versions))
	for i, version := range versions {
		ids[i] = version.ID
	}
	return ids
}
