package extract

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"nowlake/connector/record"
	"nowlake/connector/servicenow"
)

const deleteLog = "sys_audit_delete"

// removeByKey removes those of some keys that are stored and that the instance no longer has.
func (p *pass) removeByKey(ctx context.Context, ids []string) error {
	stored, err := p.ledger.versions(ctx, ids)
	if err != nil {
		return err
	}
	return p.remove(ctx, slices.Collect(maps.Values(stored)))
}

// remove asks for each suspect by key, since one missing from a scan may only have moved.
// It removes those that are really gone, each with its reason, or none if that looks like a lost grant.
func (p *pass) remove(ctx context.Context, suspects []record.Version) error {
	var removals []removal
	before := p.unexplained
	for some := range slices.Chunk(suspects, confirmAtOnce) {
		stored := make(map[string]record.Version, len(some))
		for _, version := range some {
			stored[version.ID] = version
		}
		var changed []string
		absent, err := p.lookUp(ctx, p.keys().Where(p.filter), idsOf(some), func(page servicenow.Page) error {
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
		if _, err := p.fetch(ctx, changed, stored); err != nil {
			return err
		}
		if removals, err = p.explain(ctx, removals, absent, stored); err != nil {
			return err
		}
		if p.wholesale() {
			return p.lossError()
		}
	}
	if p.unexplained > before {
		if err := p.checkStillReadable(ctx); err != nil {
			return err
		}
	}
	return p.ledger.remove(ctx, removals)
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
func (p *pass) explain(ctx context.Context, removals []removal, absent []string, stored map[string]record.Version) ([]removal, error) {
	if !p.filter.IsEmpty() {
		var left []removal
		rest, err := p.lookUp(ctx, p.keys(), absent, func(page servicenow.Page) error {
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
		case p.filterChanged: // the table has no usable key to ask by
			for _, id := range absent {
				removals = append(removals, removal{stored: stored[id], reason: record.LeftFilter})
			}
			return removals, nil
		}
	}
	unlogged := func() []string {
		return slices.DeleteFunc(slices.Clone(absent), func(id string) bool { return p.logged[id] != "" })
	}
	// An entry from before the row was last seen is of a deletion that was undone.
	var recent servicenow.Query
	if !p.State.SweptAt.IsZero() {
		recent = recent.And(record.CreatedColumn + ">=" + p.client.Stamp(p.State.SweptAt.Add(-Overlap)))
	}
	if err := p.evidence(ctx, deleteLog, recent, "documentkey", unlogged(), p.logged); err != nil {
		return nil, err
	}
	archived := map[string]string{}
	if err := p.evidence(ctx, "ar_"+p.settings.Name, servicenow.Query{}, record.KeyColumn, unlogged(), archived); err != nil {
		return nil, err
	}
	for _, id := range absent {
		gone := removal{stored: stored[id], reason: record.Gone}
		if stamp, logged := p.logged[id]; logged {
			gone.reason, gone.stamp = record.Deleted, stamp
		} else if _, found := archived[id]; found {
			gone.reason = record.Archived
		} else {
			p.unexplained++
		}
		removals = append(removals, gone)
	}
	return removals, nil
}

// evidence notes in found when each of ids was last entered in another table. No such table need be readable.
func (p *pass) evidence(ctx context.Context, table string, query servicenow.Query, column string, ids []string, found map[string]string) error {
	for _, lookup := range query.Lookups(column, ids, 0) {
		if lookup.Loose && lookup.Query.String() == query.String() {
			continue // it would mean reading the whole of that table
		}
		if p.unanswered[table] {
			return nil
		}
		entries, err := p.client.Records(ctx, table, lookup.Query, column, record.CreatedColumn)
		if err != nil {
			return p.doWithout(ctx, table, err)
		}
		for _, entry := range entries {
			found[entry[column]] = max(found[entry[column]], entry[record.CreatedColumn])
		}
	}
	return nil
}

// doWithout gives up a table of evidence for this pass. The delete log is huge, and may only ever time out.
// An outage of the whole instance fails the next request for the table itself.
func (p *pass) doWithout(ctx context.Context, table string, err error) error {
	if ctx.Err() != nil || errors.Is(err, servicenow.ErrSignIn) {
		return err
	}
	if !servicenow.Unreadable(err) {
		p.unanswered[table] = true
		p.note("%s did not answer, so removals may lack their reason: %v", table, err)
	}
	return nil
}

// followDeleteLog removes what the log names, where reading it is cheaper than searching by count.
func (p *pass) followDeleteLog(ctx context.Context) error {
	since := p.State.Watermark
	if p.polling || since.IsZero() {
		since = p.result.Began.Add(-Overlap)
	}
	recent := servicenow.Query{}.And(record.CreatedColumn + ">=" + p.client.Stamp(since))
	count, err := p.client.Count(ctx, deleteLog, recent)
	var entries []map[string]string
	if err == nil && count > 0 && count <= min(p.State.Rows()/4, p.limits.KeysAtOnce) {
		entries, err = p.client.Records(ctx, deleteLog, recent, "documentkey", record.CreatedColumn)
	}
	if err != nil {
		return p.doWithout(ctx, deleteLog, err)
	}
	for _, entry := range entries {
		p.logged[entry["documentkey"]] = max(p.logged[entry["documentkey"]], entry[record.CreatedColumn])
	}
	return p.removeByKey(ctx, slices.Collect(maps.Keys(p.logged)))
}

// wholesale reports whether so much has vanished unexplained that a lost grant is likelier than deletion.
func (p *pass) wholesale() bool {
	const fewest, share = 10, 4
	return !p.AcceptLoss && p.unexplained >= fewest && p.unexplained*share > p.held()
}

// held is the most rows that the copy has had in this pass, at its start or now.
func (p *pass) held() int { return max(p.ledger.rowsAtStart, p.State.Rows()) }

// looksClosed judges a table that serves no row at all. One or two rows may well
// have been its last, unless the instance now counts more hidden ones than before.
func (p *pass) looksClosed(count int) bool {
	return !p.AcceptLoss && (count > p.ledger.hiddenAtStart || p.unexplained > 2)
}

// checkStillReadable makes sure that asking by key can find anything: were the whole
// table closed or the condition unanswered, every suspect would seem gone.
func (p *pass) checkStillReadable(ctx context.Context) error {
	visible, err := p.firstVisible(ctx, servicenow.Query{})
	if err != nil {
		return err
	}
	if len(visible.Rows) == 0 {
		if p.looksClosed(visible.Count) {
			return p.lossError()
		}
		return nil
	}
	return p.checkFound(ctx, visible.Rows)
}

// checkFound fails if the instance answers conditions on the key with no rows, even for rows that it has just served.
func (p *pass) checkFound(ctx context.Context, served []record.Row) error {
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
	count, err := p.client.Count(ctx, p.settings.Name, query)
	if err == nil && count == 0 {
		return fmt.Errorf("%w: it does not find its own rows by key", servicenow.ErrNoRanges)
	}
	return err
}

func (p *pass) lossError() error {
	return fmt.Errorf("at least %d of %d rows have vanished with no sign of being deleted, so none was removed; the account has probably lost "+
		"a role, a read ACL or a domain. Restore it, or let the rows go with --accept-loss %s", p.unexplained, p.held(), p.settings.As)
}
