package lakeflow

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"nowlake/connector/cmdb"
	"nowlake/connector/config"
	"nowlake/connector/lake"
	"nowlake/connector/pipeline"
	"nowlake/connector/record"
)

const (
	// A note holds the shape that a table or the model was last built in. Replacing a view
	// takes away what was granted on it, so one whose shape stands is left alone.
	tableNote = "lakeflow table "
	modelNote = "lakeflow model"

	tablesAtOnce = 8
)

// landedTable is a table that the pipeline has filled, and the data of the statements in sql/lakeflow.
type landedTable struct {
	*lake.Table
	// Landed are the columns that may be copied, with their types in Bronze.
	Landed []landedColumn
	// Stamp is the column that dates a row, if there is one.
	Stamp string
	// Versioned is set for SCD type 2, and Built if the typed table exists.
	Versioned, Built bool

	settings config.Table
	columns  []record.Column
	shape    string
	report   *pipeline.TableReport
}

type landedColumn struct{ Name, Type string }

// build is one BuildSilver.
type build struct {
	*Source
	lake    *lake.Lake
	tables  []*landedTable
	summary *pipeline.Summary
}

// BuildSilver makes the envelope views, the typed tables and the model from what the pipeline landed.
// acceptLoss names the tables whose vanished rows may go. The summary is nil if it fails.
func (s *Source) BuildSilver(ctx context.Context, engine lake.Engine, acceptLoss []string) (_ *pipeline.Summary, err error) {
	began := time.Now()
	if acceptLoss, err = s.namesInLake(acceptLoss); err != nil {
		return nil, err
	}
	if err := s.signIn(ctx); err != nil {
		return nil, err
	}
	b := &build{Source: s, summary: &pipeline.Summary{Run: uuid.NewString(), Source: s.config.Source}}
	if b.lake, err = lake.Lock(ctx, engine, s.config.Source); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, b.lake.Close(ctx)) }()
	before, err := s.refuseDirect(ctx, b.lake)
	if err != nil {
		return nil, err
	}
	if err := b.findTables(ctx, began); err != nil {
		return nil, err
	}
	if err := b.compare(ctx, acceptLoss); err != nil {
		return nil, err
	}
	if err := b.write(ctx, before, began); err != nil {
		return nil, err
	}
	b.summary.DropNotInstalled()
	b.summary.Seconds = time.Since(began).Seconds()
	return b.summary, nil
}

// namesInLake takes tables by either of their names.
func (s *Source) namesInLake(typed []string) (names []string, err error) {
	tables, err := pipeline.Named(s.config.Tables, func(table config.Table) config.Table { return table }, typed)
	for _, table := range tables {
		names = append(names, table.As)
	}
	return names, err
}

func (b *build) findTables(ctx context.Context, began time.Time) error {
	var faults []error
	for _, settings := range b.config.Tables {
		t := &landedTable{Table: b.lake.Table(settings.As, b.summary.Run), settings: settings, Built: b.lake.Has(b.lake.Silver, settings.As)}
		t.report = &pipeline.TableReport{Entry: lake.Entry{Run: b.summary.Run, Table: t.As, StartedAt: began.UTC(), Outcome: lake.Complete}}
		b.summary.Tables = append(b.summary.Tables, t.report)
		switch {
		case b.lake.Has(t.Bronze, t.As):
			b.tables = append(b.tables, t)
		case settings.ForModel && !t.Built:
			t.report.Outcome = lake.NotInstalled
		case settings.Optional && !t.Built:
			t.report.Outcome, t.report.Message = lake.Skipped, fmt.Sprintf("the pipeline has not landed %s.%s", t.Bronze, t.As)
		default:
			cure := "list it in " + DefaultFile + ", and run the pipeline first"
			if settings.Optional {
				cure += fmt.Sprintf("; or to do without it, drop %s.%s", t.Silver, t.As)
			}
			faults = append(faults, fmt.Errorf("the pipeline has not landed %s.%s: %s", t.Bronze, t.As, cure))
		}
	}
	if err := errors.Join(faults...); err != nil {
		return err
	}
	return b.eachTable(ctx, b.readColumns)
}

func (b *build) eachTable(ctx context.Context, work func(context.Context, *landedTable) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(tablesAtOnce)
	for _, t := range b.tables {
		group.Go(func() error {
			if err := work(ctx, t); err != nil {
				return fmt.Errorf("%s: %w", t.As, err)
			}
			return nil
		})
	}
	return group.Wait()
}

// readColumns takes types from the dictionary, as a direct run does: Lakeflow lands lists and durations as text.
func (b *build) readColumns(ctx context.Context, t *landedTable) error {
	found, err := b.lake.Columns(ctx, t.Bronze, t.As)
	if err != nil {
		return err
	}
	types := map[string]string{}
	for _, column := range found {
		t.Versioned = t.Versioned || strings.EqualFold(column.Name(), "__END_AT")
		if !strings.HasPrefix(column.Name(), "_") { // those are the pipeline's own
			types[strings.ToLower(column.Name())] = column.DatabaseTypeName()
		}
	}
	if types[record.KeyColumn] == "" {
		return fmt.Errorf("%s.%s has no sys_id, so it is not a ServiceNow table as Lakeflow lands one", t.Bronze, t.As)
	}
	described, err := b.describe(ctx, t.settings)
	if err != nil {
		return err
	}
	t.columns = b.allowed(t.settings, described, slices.Collect(maps.Keys(types)))
	for _, column := range t.columns {
		t.Landed = append(t.Landed, landedColumn{column.Name, types[column.Name]})
		if column.Name == record.UpdatedColumn || column.Name == record.CreatedColumn && t.Stamp == "" {
			t.Stamp = column.Name
		}
		delete(types, column.Name)
	}
	if len(types) > 0 {
		t.report.Notes = append(t.report.Notes, "Bronze has columns that are passwords or that the settings leave out, which go no further; "+
			"leave them out of the pipeline and reload with hwm_reset: "+strings.Join(slices.Sorted(maps.Keys(types)), ", "))
	}
	t.shape = fmt.Sprintf("%016x", xxh3.Hash(fmt.Append(nil, t.Landed, t.Versioned, t.columns)))
	return nil
}

// compare counts what came and went, before anything is written.
func (b *build) compare(ctx context.Context, acceptLoss []string) error {
	if len(b.tables) == 0 {
		return nil
	}
	var faults []error
	err := b.lake.Each(ctx, "lakeflow/compare", b.tables, func(rows *sql.Rows) error {
		var as string
		var landed, keys, held, kept int
		if err := rows.Scan(&as, &landed, &keys, &held, &kept); err != nil {
			return err
		}
		report := b.tables[slices.IndexFunc(b.tables, func(t *landedTable) bool { return t.As == as })].report
		report.Live, report.Inserted, report.Removed = landed, landed-kept, held-kept
		if keys != landed {
			faults = append(faults, fmt.Errorf("%s: %d landed rows have %d sys_ids; give the table scd_type SCD_TYPE_1 and reload with hwm_reset", as, landed, keys))
		} else if lost := record.IsMassDelete(held-kept, held) || kept == 0 && held > 2; lost && !slices.Contains(acceptLoss, as) {
			faults = append(faults, fmt.Errorf("%s: %d of its %d rows have vanished from Bronze, so the connection's user may have lost a role; "+
				"Silver is left as it was. If they are really gone, run with --accept-loss %[1]s (the job's accept_loss)", as, held-kept, held))
		}
		return nil
	})
	return errors.Join(append(faults, err)...)
}

// write is given the notes of the last build.
func (b *build) write(ctx context.Context, before map[string]string, now time.Time) error {
	notes, voided := map[string]string{}, map[string]string{}
	states, entries := map[string]*record.State{}, []lake.Entry{}
	for _, t := range b.tables {
		notes[tableNote+t.As], states[t.As] = t.shape, &record.State{}
		if old := before[tableNote+t.As]; old != "" && old != t.shape {
			voided[tableNote+t.As], voided[modelNote] = "", ""
		}
	}
	// If the run dies half way, no saved note must describe the old columns.
	if err := b.saveNotes(ctx, voided); err != nil {
		return err
	}
	err := b.eachTable(ctx, func(ctx context.Context, t *landedTable) error {
		return b.writeTable(ctx, t, before[tableNote+t.As] == t.shape)
	})
	if err != nil {
		return err
	}
	if b.mapping != nil {
		shape := before[modelNote]
		if b.summary.Model, b.summary.Notes, err = pipeline.BuildModel(ctx, b.lake, b.mapping, b.list, b.modelTables(), now, &shape); err != nil {
			return err
		}
		notes[modelNote] = shape
	}
	maps.DeleteFunc(notes, func(name, shape string) bool { return len(voided) == 0 && before[name] == shape })
	if err := errors.Join(b.saveNotes(ctx, notes), b.lake.CountUnfit(ctx, states)); err != nil {
		return err
	}
	for _, t := range b.tables {
		t.report.Unfit = states[t.As].Silver.Unfit
	}
	for _, report := range b.summary.Tables {
		entries = append(entries, report.Entry)
	}
	return b.lake.Log(ctx, entries)
}

func (b *build) saveNotes(ctx context.Context, notes map[string]string) error {
	if len(notes) == 0 {
		return nil
	}
	return b.lake.Save(ctx, lake.Saved{Notes: notes})
}

// writeTable rewrites the typed table only if it differs from what has landed.
func (b *build) writeTable(ctx context.Context, t *landedTable, sameShape bool) error {
	defer func(began time.Time) { t.report.Seconds = time.Since(began).Seconds() }(time.Now())
	if !sameShape || !b.lake.Has(t.Bronze, t.Envelope()) {
		if err := b.lake.Create(ctx, t.Bronze, t.Envelope(), "lakeflow/create_envelope", t); err != nil {
			return err
		}
	}
	if sameShape && t.Built {
		differing, err := t.CountMismatches(ctx, t.columns)
		if err != nil || differing == 0 {
			return err
		}
		t.report.Updated = differing - t.report.Inserted - t.report.Removed
	}
	return t.Rebuild(ctx, t.columns)
}

func (b *build) modelTables() map[string]cmdb.Table {
	tables := map[string]cmdb.Table{}
	for name, t := range pipeline.ModelInputs(b.mapping, b.tables, func(t *landedTable) config.Table { return t.settings }) {
		tables[name] = cmdb.NewTable(t.As, t.columns, nil)
	}
	return tables
}
