package probe

import (
	"context"
	"fmt"
	"slices"

	"nowlake/connector/record"
	"nowlake/connector/servicenow"
)

// MaxUnranged is the most rows of a table without a usable key, all of whose keys are held in memory.
const MaxUnranged = 2_000_000

// KeysRange reports whether the table can be read a span of keys at a time.
func (p *Probe) KeysRange(ctx context.Context) (bool, error) {
	i := slices.IndexFunc(p.Sample.Rows, func(row record.Row) bool { return servicenow.Quotable(row.ID) })
	if i < 0 {
		return false, nil
	}
	return p.Client.Ranges(ctx, p.Settings.Name, record.KeyColumn, p.Sample.Rows[i].ID)
}

// RangeCure says how to let the table be read by key range.
func (p *Probe) RangeCure() string {
	return fmt.Sprintf("grant the account query_range and query_match on %s.sys_id, or for a view copy its base tables", p.Settings.Name)
}

// CheckUnranged refuses a table that is too large to read without ranges. cause is why they cannot be used.
func (p *Probe) CheckUnranged(cause error) error {
	if p.Sample.Count > MaxUnranged {
		return fmt.Errorf("%w, and %d rows are too many to read any other way safely; %s", cause, p.Sample.Count, p.RangeCure())
	}
	return nil
}

// MarkerWorks tries the window's condition on a known row. An instance may
// forbid it, match nothing with it, or read its time in another zone.
func (p *Probe) MarkerWorks(ctx context.Context) (bool, error) {
	marker := p.State.Schema.Marker
	stamped := func(row record.Row) bool { return servicenow.Quotable(row.Stamp) }
	rows := p.Sample.Rows
	var page servicenow.Page
	var err error
	if !slices.ContainsFunc(rows, stamped) {
		page, err = p.Client.Page(ctx, p.Versions(servicenow.Query{}.And(marker+"ISNOTEMPTY")), servicenow.Window{Limit: 100})
		rows = page.Rows
	}
	i := slices.IndexFunc(rows, stamped)
	if i < 0 && !servicenow.CannotRange(err) {
		return false, err
	}
	if i >= 0 {
		page, err = p.Client.Page(ctx, p.Versions(servicenow.ByKey(rows[i].ID).And(marker+">="+rows[i].Stamp)), servicenow.Window{Limit: 100})
		if len(page.Rows) > 0 || err != nil && !servicenow.CannotRange(err) {
			return err == nil, err
		}
	}
	p.Note("the instance did not answer a range condition on %s as it should, so every key was compared; "+
		"grant query_range on it and set the account's time zone to UTC", marker)
	return false, nil
}
