package erase

import (
	"context"
	"fmt"
	"slices"

	"nowlake/connector/cmdb"
	"nowlake/connector/config"
	"nowlake/connector/extract"
	"nowlake/connector/lake"
	"nowlake/connector/record"
	"nowlake/connector/schema/policy"
)

// model is the CMDB tables, whether or not the settings still ask for them. It is nil if the lake has none.
type model struct {
	work    *work
	mapping *cmdb.Mapping
}

func (w *work) openModel() (*model, error) {
	if !w.lake.Has(w.lake.Silver, cmdb.History) {
		return nil, nil
	}
	mapping, err := cmdb.LoadMapping(w.settings.Mapping)
	if err != nil {
		return nil, err
	}
	// The tables may be left from before `cmdb: false`. They must not stop work that would not rebuild them.
	mayRebuild := slices.ContainsFunc(w.copies, func(c *stored) bool {
		return slices.Contains(mapping.Tables(), c.settings.Name) && (len(c.due) > 0 || c.log.Dirty)
	})
	if mayRebuild {
		err = CheckModelKeeps(mapping, w.rules)
	}
	if err != nil && !w.settings.CMDB {
		err = fmt.Errorf("%w. The lake still has those tables from an earlier run", err)
	}
	return &model{w, mapping}, err
}

// CheckModelKeeps refuses rules under which the CMDB tables could never be built again.
func CheckModelKeeps(mapping *cmdb.Mapping, rules *policy.Rules) error {
	for table, column := range mapping.Needed() {
		if rules.Listed(table, column) == policy.Drop {
			return config.Invalid(fmt.Errorf("%s.%s cannot be erased or excluded, as the CMDB tables cannot be built without it; "+
				"mask it, erase single records, or map another field in mapping.yml", table, column))
		}
	}
	return nil
}

// isAffected reports whether a table that the model is made from has changed, or has been asked to lose something.
func (m *model) isAffected() bool {
	return m != nil && slices.ContainsFunc(m.work.copies, func(c *stored) bool {
		return slices.Contains(m.mapping.Tables(), c.settings.Name) && (c.log.Dirty || len(c.dueRecords()) > 0 && m.work.repeated)
	})
}

// input picks, for each table of the mapping, the copy that the last build read.
func (m *model) input(ctx context.Context) (cmdb.Input, error) {
	w := m.work
	in := cmdb.Input{Source: w.lake.Source, Tables: map[string]cmdb.Table{}, Existing: w.lake.Present(w.lake.Silver), Shape: w.notes[cmdb.Note], SameRepositories: true}
	chosen := map[string]*stored{}
	for _, c := range w.copies {
		name, other := c.settings.Name, chosen[c.settings.Name]
		// A copy that is not listed stands in for one that has been renamed and not loaded yet.
		wanted := !w.settings.CMDB || slices.ContainsFunc(w.copies, func(o *stored) bool { return o.listed && o.settings.Name == name })
		better := other == nil || !other.listed && c.state.Watermark.After(other.state.Watermark)
		if wanted && better && c.state.Loaded() && w.lake.Has(c.Silver, c.As) && w.lake.Has(c.Silver, c.History()) {
			chosen[name] = c
		}
	}
	for _, name := range m.mapping.Tables() {
		c := chosen[name]
		if c == nil {
			continue
		}
		table := cmdb.Table{As: c.As}
		columns, err := w.lake.Columns(ctx, c.Silver, c.As)
		if err != nil {
			return in, err
		}
		for _, column := range columns {
			table.Columns = append(table.Columns, column.Name())
		}
		in.Tables[name] = table
		if began := c.state.Watermark.Add(extract.Overlap); began.After(in.Now) {
			in.Now = began
		}
	}
	return in, nil
}

// removed lists what is due in the model's tables.
func (m *model) removed() cmdb.Removed {
	removed := cmdb.Removed{Records: map[string][]string{}, Columns: map[string][]string{}}
	for _, c := range m.work.copies {
		name := c.settings.Name
		removed.Records[name] = record.LowerKeys(append(removed.Records[name], c.dueRecords()...))
		for _, r := range c.due {
			if r.Column != "" && c.policy.Of(r.Column) != policy.Keep {
				removed.Columns[name] = append(removed.Columns[name], r.Column)
			}
		}
	}
	return removed
}

func (m *model) trace(ctx context.Context) error {
	if m == nil || len(m.work.dueErasures()) == 0 {
		return nil
	}
	in, err := m.input(ctx)
	if err != nil {
		return err
	}
	return m.mapping.Trace(ctx, m.work.lake, in, m.removed())
}

// rebuild keeps the repositories as the last run listed them, so that only what was taken out can change a link.
func (m *model) rebuild(ctx context.Context) error {
	l := m.work.lake
	in, err := m.input(ctx)
	if err != nil {
		return err
	}
	report, err := cmdb.Build(ctx, l.Session, m.mapping, in)
	if err != nil {
		return fmt.Errorf("build the CMDB tables: %w", err)
	}
	if report.Shape != in.Shape {
		if err := l.Save(ctx, lake.Saved{Notes: map[string]string{cmdb.Note: report.Shape}}); err != nil {
			return err
		}
	}
	if err := l.Refresh(ctx); err != nil {
		return err
	}
	return m.mapping.Forget(ctx, l, in, m.removed())
}
