package extract

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"nowlake/connector/config"
	"nowlake/connector/record"
	"nowlake/connector/servicenow"
)

// schemaAge is how long the dictionary is believed when nothing says that it has changed.
const schemaAge = 24 * time.Hour

// readSchema reads the table's dictionary entries, if they may have changed.
func (p *pass) readSchema(ctx context.Context) error {
	due, err := p.schemaDue(ctx)
	if due {
		err = p.rereadSchema(ctx)
	}
	if errors.Is(err, servicenow.ErrNoDictionary) {
		err = nil // what was read before still stands
	}
	if len(p.State.Schema.Lineage) == 0 && !p.State.Loaded() {
		p.note("the account cannot read sys_db_object and sys_dictionary, so columns are text; the role personalize_read_dictionary opens them")
	}
	return err
}

func (p *pass) schemaDue(ctx context.Context) (bool, error) {
	schema := &p.State.Schema
	if age := p.result.Began.Sub(schema.ReadAt); age >= schemaAge || age < 0 || p.Full || p.State.Format == 1 || p.selection() != p.State.Selection {
		return true, nil
	}
	if len(p.sample.Rows) > 0 {
		for name := range p.sample.Columns {
			if schema.Column(name) == nil {
				return true, nil
			}
		}
		for _, column := range schema.Columns {
			if _, served := p.sample.Columns[column.Name]; column.Served && column.Type != "" && !served {
				return true, nil
			}
		}
	}
	return p.Dictionary.ChangedSince(ctx, schema.Lineage, schema.ReadAt)
}

func (p *pass) rereadSchema(ctx context.Context) error {
	schema := &p.State.Schema
	schema.ReadAt = p.result.Began
	columns, err := p.Dictionary.Columns(ctx, p.settings.Name)
	if err != nil {
		return err
	}
	for _, name := range p.settings.Columns {
		if isDotWalk(name) {
			column, err := p.Dictionary.Follow(ctx, p.settings.Name, name)
			if err != nil {
				return err
			}
			columns = append(columns, column)
		}
	}
	if schema.Lineage, err = p.Dictionary.Lineage(ctx, p.settings.Name); err != nil {
		return err
	}
	previous, wasDescribed := *schema, p.described()
	schema.Columns = columns
	var changed []string
	for _, old := range previous.Columns {
		_, served := p.sample.Columns[old.Name]
		switch column := schema.Column(old.Name); {
		case column != nil:
			column.Served, column.Valued = old.Served, old.Valued
			if column.Type == "" && isPassword(old) {
				column.Type = old.Type
			}
			// One that appeared in the middle of a run is missing from the rows read before it.
			late := wasDescribed && old.Served && old.Type == "" && column.Type != ""
			if late || p.settings.DisplayValues && old.Valued && old.HasLabel() != column.HasLabel() {
				changed = append(changed, old.Name)
			}
		case isDotWalk(old.Name) && old.Type != "":
			// It has left the settings. Old versions still hold it, and a later mask must know where it leads.
			old.Served, old.Valued = false, false
			schema.Columns = append(schema.Columns, old)
		case isPassword(old):
			schema.Columns = append(schema.Columns, old) // its entry may only be hidden, and no sample shows it
		case old.Type != "" && !served && len(columns) > 0 && (old.Served || len(p.sample.Rows) > 0):
			// Gone from the rows and from a dictionary that still shows the others: it was dropped.
			if old.Valued {
				p.note("column %s was dropped from the instance; Bronze keeps its old values", old.Name)
				changed = append(changed, old.Name)
			}
		case old.Served || old.Type != "":
			schema.Columns = append(schema.Columns, old)
		}
	}
	for _, name := range changed {
		p.reloadFor(name)
	}
	return nil
}

// described reports whether the dictionary has told of any column.
func (p *pass) described() bool {
	return slices.ContainsFunc(p.State.Schema.Columns, func(c record.Column) bool { return c.Type != "" })
}

func (p *pass) columnNames() []string {
	names := slices.Collect(maps.Keys(p.sample.Columns))
	for _, column := range p.State.Schema.Columns {
		names = append(names, column.Name)
	}
	return names
}

func (p *pass) chooseMarker(ctx context.Context) error {
	schema := &p.State.Schema
	has := func(name string) bool {
		column := schema.Column(name)
		_, served := p.sample.Columns[name]
		if served || column != nil && column.Served {
			return true
		}
		return len(p.sample.Rows) == 0 && p.State.Rows() == 0 && (column != nil || !p.described())
	}
	marker := p.settings.Marker
	starts := !p.settings.Start.IsZero() || p.settings.Mode == config.ModeIncremental
	switch {
	case marker == "none":
		marker = ""
	case slices.Contains(p.policy(p.State).ErasedColumns(), marker):
		return fmt.Errorf("marker %s has been erased, and a marker is always stored; name another", marker)
	case marker != "":
		if err := p.requireColumns(ctx, "marker", []string{marker}); err != nil {
			return err
		}
	case has(record.UpdatedColumn):
		marker = record.UpdatedColumn
	case schema.Column(record.UpdatedColumn) != nil && !starts:
		// Its rows are edited, which sys_created_on would not show.
		p.note("the account cannot read sys_updated_on, so every run compares all rows; grant a read ACL on %s.sys_updated_on", p.settings.Name)
	case has(record.CreatedColumn):
		marker = record.CreatedColumn
	}
	schema.Marker = marker
	if marker == "" && starts {
		return errors.New("a start position needs a date-time column, and the table has no sys_updated_on or sys_created_on; name one as `marker`")
	}
	for i, row := range p.sample.Rows {
		values, err := record.Values(row.Payload)
		if err != nil {
			return err
		}
		p.sample.Rows[i].Stamp = values[marker]
		if _, err := time.Parse(record.TimeLayout, cmp.Or(values[marker], record.TimeLayout)); err != nil && p.settings.Marker != "" {
			return fmt.Errorf("marker %s holds %.40q, which is no date and time; name a date-time column, or none", marker, values[marker])
		}
	}
	return nil
}

// markerWorks tries the watermark's condition on a known row. An instance may
// forbid it, match nothing with it, or read its time in another zone.
func (p *pass) markerWorks(ctx context.Context) (bool, error) {
	marker := p.State.Schema.Marker
	if marker == "" {
		return false, nil
	}
	stamped := func(row record.Row) bool { return servicenow.Quotable(row.Stamp) }
	rows := p.sample.Rows
	var page servicenow.Page
	var err error
	if !slices.ContainsFunc(rows, stamped) {
		page, err = p.client.Page(ctx, p.keys().Where(servicenow.Query{}.And(marker+"ISNOTEMPTY")), servicenow.Window{Limit: 100})
		rows = page.Rows
	}
	i := slices.IndexFunc(rows, stamped)
	if i < 0 && !servicenow.CannotRange(err) {
		return false, err
	}
	if i >= 0 {
		page, err = p.client.Page(ctx, p.keys().Where(byKey(rows[i].ID).And(marker+">="+rows[i].Stamp)), servicenow.Window{Limit: 100})
		if len(page.Rows) > 0 || err != nil && !servicenow.CannotRange(err) {
			return err == nil, err
		}
	}
	p.note("the instance did not answer a range condition on %s as it should, so every key was compared; "+
		"grant query_range on it and set the account's time zone to UTC", marker)
	return false, nil
}
