package extract

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"nowlake/connector/record"
	"nowlake/connector/servicenow"
)

// DeleteLog is the instance's log of deletions. No run depends on it.
const DeleteLog = "sys_audit_delete"

// remover confirms that rows are gone, finds out why, and refuses a mass delete that nothing explains.
type remover struct {
	*reader
	// logged is when the delete log says that each of some rows was deleted.
	logged map[string]string
	// unanswered are the tables of evidence that failed, and are not asked again.
	unanswered map[string]bool
	// unexplained counts the rows that vanished for no known reason.
	unexplained int
}

func newRemover(r *reader) *remover {
	return &remover{reader: r, logged: map[string]string{}, unanswered: map[string]bool{}}
}

// removeByKey removes those of some keys that are stored and that the instance no longer has.
func (r *remover) removeByKey(ctx context.Context, ids []string) error {
	stored, err := r.buffer.versions(ctx, ids)
	if err != nil {
		return err
	}
	return r.remove(ctx, slices.Collect(maps.Values(stored)))
}

// remove asks for each suspect by key, since one missing from a scan may only have moved.
// It removes those that are really gone, each with its reason, or none if that looks like a lost grant.
func (r *remover) remove(ctx context.Context, suspects []record.Version) error {
	var removals []removal
	before := r.unexplained
	for some := range slices.Chunk(suspects, confirmAtOnce) {
		stored := make(map[string]record.Version, len(some))
		for _, version := range some {
			stored[version.ID] = version
		}
		var changed []string
		absent, err := r.lookUp(ctx, r.Versions(r.Filter), idsOf(some), func(page servicenow.Page) error {
			for _, row := range page.Rows {
				if !row.SameStamps(stored[row.ID]) {
					changed = append(changed, row.ID)
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		if _, err := r.fetch(ctx, changed, stored); err != nil {
			return err
		}
		if removals, err = r.explain(ctx, removals, absent, stored); err != nil {
			return err
		}
		if r.isMassDelete() {
			return r.lossError()
		}
	}
	if r.unexplained > before {
		if err := r.checkStillReadable(ctx); err != nil {
			return err
		}
	}
	return r.buffer.remove(ctx, removals)
}

// confirmAtOnce is how many absences are explained between two looks at the total.
const confirmAtOnce = 5000

type removal struct {
	stored record.Version
	reason record.Reason
	// stamp is when it happened, if the instance says.
	stamp string
}

// explain appends a removal for each absent key.
func (r *remover) explain(ctx context.Context, removals []removal, absent []string, stored map[string]record.Version) ([]removal, error) {
	if !r.Filter.IsEmpty() {
		var left []removal
		rest, err := r.lookUp(ctx, r.Versions(servicenow.Query{}), absent, func(page servicenow.Page) error {
			for _, row := range page.Rows {
				left = append(left, removal{stored[row.ID], record.LeftFilter, row.Stamp})
			}
			return nil
		})
		switch {
		case err == nil:
			removals, absent = append(removals, left...), rest
		case !servicenow.CannotRange(err):
			return nil, err
		case r.FilterChanged: // the table has no usable key to ask by
			for _, id := range absent {
				removals = append(removals, removal{stored: stored[id], reason: record.LeftFilter})
			}
			return removals, nil
		}
	}
	unlogged := func() []string {
		return slices.DeleteFunc(slices.Clone(absent), func(id string) bool { return r.logged[id] != "" })
	}
	// An entry from before the row was last seen is of a deletion that was undone.
	var recent servicenow.Query
	if !r.State.SweptAt.IsZero() {
		recent = recent.And(record.CreatedColumn + ">=" + r.Client.Stamp(r.State.SweptAt.Add(-Overlap)))
	}
	if err := r.evidence(ctx, DeleteLog, recent, "documentkey", unlogged(), r.logged); err != nil {
		return nil, err
	}
	archived := map[string]string{}
	if err := r.evidence(ctx, "ar_"+r.Settings.Name, servicenow.Query{}, record.KeyColumn, unlogged(), archived); err != nil {
		return nil, err
	}
	for _, id := range absent {
		gone := removal{stored: stored[id], reason: record.Gone}
		if stamp, logged := r.logged[id]; logged {
			gone.reason, gone.stamp = record.Deleted, stamp
		} else if _, found := archived[id]; found {
			gone.reason = record.Archived
		} else {
			r.unexplained++
		}
		removals = append(removals, gone)
	}
	return removals, nil
}

// evidence notes in found when each of ids was last entered in another table. No such table need be readable.
func (r *remover) evidence(ctx context.Context, table string, query servicenow.Query, column string, ids []string, found map[string]string) error {
	for _, lookup := range query.Lookups(column, ids, 0) {
		if lookup.Loose && lookup.Query.String() == query.String() {
			continue // it would mean reading the whole of that table
		}
		if r.unanswered[table] {
			return nil
		}
		entries, err := r.Client.Records(ctx, table, lookup.Query, column, record.CreatedColumn)
		if err != nil {
			return r.doWithout(ctx, table, err)
		}
		for _, entry := range entries {
			found[entry[column]] = max(found[entry[column]], entry[record.CreatedColumn])
		}
	}
	return nil
}

// doWithout gives up a table of evidence for this job. The delete log is huge, and may only ever time out.
// An outage of the whole instance fails the next request for the table itself.
func (r *remover) doWithout(ctx context.Context, table string, err error) error {
	if ctx.Err() != nil || errors.Is(err, servicenow.ErrSignIn) {
		return err
	}
	if !servicenow.Unreadable(err) {
		r.unanswered[table] = true
		r.Note("%s did not answer, so removals may lack their reason: %v", table, err)
	}
	return nil
}

// followDeleteLog removes what the log names, where reading it is cheaper than searching by count.
func (r *remover) followDeleteLog(ctx context.Context, since time.Time) error {
	recent := servicenow.Query{}.And(record.CreatedColumn + ">=" + r.Client.Stamp(since))
	count, err := r.Client.Count(ctx, DeleteLog, recent)
	var entries []map[string]string
	if err == nil && count > 0 && count <= min(r.State.Rows()/4, r.limits.KeysAtOnce) {
		entries, err = r.Client.Records(ctx, DeleteLog, recent, "documentkey", record.CreatedColumn)
	}
	if err != nil {
		return r.doWithout(ctx, DeleteLog, err)
	}
	for _, entry := range entries {
		r.logged[entry["documentkey"]] = max(r.logged[entry["documentkey"]], entry[record.CreatedColumn])
	}
	return r.removeByKey(ctx, slices.Collect(maps.Keys(r.logged)))
}

// isMassDelete reports whether so much has vanished unexplained that a lost grant is likelier than deletion.
func (r *remover) isMassDelete() bool {
	return !r.AcceptLoss && record.IsMassDelete(r.unexplained, r.held())
}

// held is the most rows that the copy has had in this job, at its start or now.
func (r *remover) held() int { return max(r.index.rowsAtStart, r.State.Rows()) }

// looksClosed judges a table that serves no row at all. One or two rows may well
// have been its last, unless the instance now counts more hidden ones than before.
func (r *remover) looksClosed(count int) bool {
	return !r.AcceptLoss && (count > r.index.hiddenAtStart || r.unexplained > 2)
}

// checkStillReadable makes sure that asking by key can find anything: were the whole
// table closed or the condition unanswered, every suspect would seem gone.
func (r *remover) checkStillReadable(ctx context.Context) error {
	visible, err := r.Client.FirstVisible(ctx, r.Settings.Name, servicenow.Query{})
	if err != nil {
		return err
	}
	if len(visible.Rows) == 0 {
		if r.looksClosed(visible.Count) {
			return r.lossError()
		}
		return nil
	}
	return r.checkFound(ctx, visible.Rows)
}

// checkFound fails if the instance answers conditions on the key with no rows, even for rows that it has just served.
func (r *remover) checkFound(ctx context.Context, served []record.Row) error {
	var ids []string
	for _, row := range served {
		if len(ids) < 20 && servicenow.Listable(row.ID) {
			ids = append(ids, row.ID)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	// Every key is on one side of any other.
	query := servicenow.Query{}.And(record.KeyColumn+"IN"+strings.Join(ids, ","), fmt.Sprintf("%[1]s<=%[2]s^OR%[1]s>%[2]s", record.KeyColumn, ids[0]))
	count, err := r.Client.Count(ctx, r.Settings.Name, query)
	if err == nil && count == 0 {
		return fmt.Errorf("%w: it does not find its own rows by key", servicenow.ErrNoRanges)
	}
	return err
}

func (r *remover) lossError() error {
	return fmt.Errorf("at least %d of %d rows have vanished with no sign of being deleted, so none was removed; the account has probably lost "+
		"a role, a read ACL or a domain. Restore it, or let the rows go with --accept-loss %s", r.unexplained, r.held(), r.Settings.As)
}
