package extract

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"nowlake/connector/record"
	"nowlake/connector/servicenow"
)

// storableName is what both engines take as a column, and what stays a name in a query.
var storableName = regexp.MustCompile(`^[\w$]+(\.[\w$]+)*$`)

// noticeColumns compares a page's columns with those known, before its rows are stored.
func (p *pass) noticeColumns(ctx context.Context, page servicenow.Page, isSample bool) error {
	if len(page.Rows) == 0 {
		return nil
	}
	schema := &p.State.Schema
	known := make(map[string]*record.Column, len(schema.Columns))
	for i := range schema.Columns {
		column := &schema.Columns[i]
		known[column.Name] = column
		if _, served := page.Columns[column.Name]; !served && column.Valued && !isLabel(column) && !p.stillServed[column.Name] {
			if err := p.confirmServed(ctx, column, isSample); err != nil {
				return err
			}
		}
	}
	var added []record.Column
	var backfill []string
	reload := false
	for name, valued := range page.Columns {
		column := known[name]
		if column == nil {
			column = &record.Column{Name: name}
		}
		if !storableName.MatchString(name) {
			return fmt.Errorf("row %q: column %q has a name that cannot be stored; list the others under `columns`", page.Rows[0].ID, name)
		}
		if !column.Served && !isLabel(column) {
			if p.polling {
				return errNeedsSync
			}
			backfill, reload = append(backfill, name), reload || valued
		}
		if isSample && isLabel(column) {
			continue // the sample was shaped before the dictionary was read
		}
		column.Served, column.Valued = true, column.Valued || valued
		if known[name] == nil {
			added = append(added, *column)
		}
	}
	if err := p.refuseNewPasswords(ctx, added); err != nil {
		return err
	}
	schema.Columns = append(schema.Columns, added...)
	// A new column, or a new grant, gives old rows values without stamping them.
	if isSample && len(backfill) > 0 && p.State.Rows() > 0 {
		if reload || len(backfill) > 20 {
			backfill = nil
		}
		p.startLoad(backfill)
	}
	return nil
}

// confirmServed fails if a column that had values is served for no row. One page
// cannot show that, as an ACL may hide a column in some rows only.
func (p *pass) confirmServed(ctx context.Context, column *record.Column, canReload bool) error {
	if p.polling {
		return errNeedsSync
	}
	_, err := p.search(ctx, p.filter, []string{column.Name}, func(page servicenow.Page) bool {
		_, p.stillServed[column.Name] = page.Columns[column.Name]
		return p.stillServed[column.Name]
	})
	if err != nil || p.stillServed[column.Name] {
		return err
	}
	if !p.AcceptLoss || !canReload {
		return fmt.Errorf("column %s had values and is no longer served, so nothing was changed; the account has probably lost its read ACL on %s.%[1]s. "+
			"Restore it, or let the column go with --accept-loss %[3]s", column.Name, p.settings.Name, p.settings.As)
	}
	column.Served, column.Valued = false, false
	p.reloadFor(column.Name)
	return nil
}

// refuseNewPasswords asks the dictionary about columns that it did not have when the pass read it.
func (p *pass) refuseNewPasswords(ctx context.Context, added []record.Column) error {
	if !slices.ContainsFunc(added, func(c record.Column) bool { return !isLabel(&c) }) || !p.described() {
		return nil
	}
	columns, err := servicenow.NewDictionary(p.client).Columns(ctx, p.settings.Name)
	if errors.Is(err, servicenow.ErrNoDictionary) {
		return nil
	}
	for _, column := range columns {
		if isPassword(column) && slices.ContainsFunc(added, func(c record.Column) bool { return c.Name == column.Name }) {
			return fmt.Errorf("the password column %s was added during the run, and must not be stored; run again", column.Name)
		}
	}
	return err
}
