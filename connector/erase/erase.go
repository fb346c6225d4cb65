// Package erase makes what is stored obey the column policy: after an erasure, and after a mask or an
// exclusion is added. It needs no instance, and reaches every copy in the lake, listed in the settings or not.
//
// enforce, in enforce.go, is the place to start. Each of its steps can be repeated, and the
// log (log.go) says that a restriction holds only after the last, so the process may die anywhere.
package erase

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"nowlake/connector/config"
	"nowlake/connector/lake"
	"nowlake/connector/record"
	"nowlake/connector/schema/policy"
)

// Eraser works on one source's part of a lake.
type Eraser struct {
	lake     *lake.Lake
	settings *config.Config
	// entries are the settings' tables, with the patterns spelt out.
	entries []config.Table
	rules   *policy.Rules
	log     *Log
	// fresh are the copies that had no Bronze when this process began, and so hold only what it stored.
	fresh map[string]bool
}

// New takes up what the lake has saved, and adds its erasures and schemas to rules.
func New(l *lake.Lake, saved lake.Saved, settings *config.Config, entries []config.Table, rules *policy.Rules) (*Eraser, error) {
	rules.Erasures = saved.Erasures
	for _, state := range saved.States {
		rules.Learn(state.Table, state.Schema)
	}
	log, err := readLog(saved.Notes[logNote])
	return &Eraser{lake: l, settings: settings, entries: entries, rules: rules, log: log, fresh: map[string]bool{}}, err
}

// Rewrites counts the times that a copy's stored versions were changed.
func (e *Eraser) Rewrites(as string) int {
	if entry := e.log.Copies[as]; entry != nil {
		return entry.Rewrites
	}
	return 0
}

// Change is what was taken out of one table of the lake, or would be.
type Change struct {
	Table string `json:"table"`
	// Records counts the erased records that it held.
	Records int `json:"records"`
	// Versions counts the stored versions of other records that lost a value, or got a mask, in one of Columns.
	Versions int      `json:"versions"`
	Columns  []string `json:"columns,omitempty"`
	// Remaining lists where the table still has an erased value.
	Remaining []Place `json:"remaining,omitempty"`
}

// Report is what an erasure did.
type Report struct {
	Changes []Change
	// Model says that the CMDB tables were, or would be, rebuilt.
	Model bool
	// Searched counts the values that the lake was searched for afterwards, of Values that were erased.
	Searched, Values int
	// Unreached names what may still hold them, and is out of nowlake's reach.
	Unreached []string
}

// Request is what a user asks to have erased.
type Request struct {
	// Table is a name in the lake or in ServiceNow.
	Table string
	// Records are sys_ids, or the addresses or user names of users.
	Records, Columns []string
	// Leftovers, in place of the others, takes out what an earlier release stored against the present rules.
	Leftovers bool
	DryRun    bool
}

// ErrNoMatch means that a record to erase is not in the lake.
var ErrNoMatch = errors.New("nothing was erased")

// Erase takes records and columns out of the lake, keeps them from coming back, and then searches for them.
// If it is interrupted, the next erase or run finishes it.
func (e *Eraser) Erase(ctx context.Context, request Request) (*Report, error) {
	work, err := e.load(ctx)
	if err != nil {
		return nil, err
	}
	var erasure record.Erasure
	var values []string
	if !request.Leftovers {
		if erasure, err = work.resolve(ctx, request); errors.Is(err, ErrNoMatch) && !request.DryRun {
			// An erasure by address that was interrupted has nothing left to match, but may have steps left.
			_, errEarlier := work.enforce(ctx)
			return nil, errors.Join(err, errEarlier)
		} else if err != nil {
			return nil, err
		}
		if values, err = work.valuesToSearchFor(ctx, erasure); err != nil {
			return nil, err
		}
		work.add(erasure)
	}
	work.repeated = work.repeated || request.Leftovers
	work.demand(erasure, request.Leftovers)
	if request.DryRun {
		return work.preview(ctx, 0)
	}
	report, err := work.enforce(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w\nThe erasure is not complete; run the same command again", err)
	}
	report.Unreached = work.unreached(erasure, report)
	return report, work.search(ctx, values, report)
}

// Enforce applies what has been added to the settings or the schemas since the last call, and finishes what
// was interrupted. states are the copies' as they are saved. If nothing has changed, it sends no statement.
// The report is nil if no stored version or state was changed.
func (e *Eraser) Enforce(ctx context.Context, states map[string]*record.State) (*Report, error) {
	work, err := e.plan(ctx, states)
	if err != nil {
		return nil, err
	}
	if !work.needsBronze() {
		return nil, work.saveLog(ctx)
	}
	if work, err = e.load(ctx); err != nil {
		return nil, err
	}
	return work.enforce(ctx)
}

// Leftovers finds what an earlier release stored against the present rules. It reads a sample, and writes nothing.
func (e *Eraser) Leftovers(ctx context.Context, states map[string]*record.State) ([]Change, error) {
	const sample = 10000
	work, err := e.plan(ctx, states)
	if err != nil {
		return nil, err
	}
	for _, c := range work.copies {
		// What is due is no leftover: the next run takes it out.
		c.due = slices.DeleteFunc(c.policy.Restrictions(), func(r policy.Restriction) bool { return !c.log.Unverified || !slices.Contains(c.log.Covered, r.Name) })
	}
	report, err := work.preview(ctx, sample)
	if err != nil {
		return nil, err
	}
	return report.Changes, nil
}

// unreached lists what nowlake cannot clean.
func (w *work) unreached(erasure record.Erasure, report *Report) []string {
	places := []string{"ServiceNow itself, your backups, and whatever was copied out of the lake"}
	if brokers := w.settings.Kafka.Brokers; len(brokers) > 0 {
		places = append(places, "records that Kafka was sent earlier, until it compacts them away, and the topics of tables that the settings no longer publish")
	}
	if !w.lake.Engine.Local() && len(report.Changes) > 0 {
		places = append(places, "each file's least and greatest values in Delta's log, until that expires")
	}
	for _, c := range w.copies {
		if columns := c.policy.Untraceable(); c.hasBronze && len(erasure.Records) > 0 && len(columns) > 0 {
			places = append(places, fmt.Sprintf("what %s may still show of it in %s, since its rows do not say which record those come from; erase those columns to be sure",
				c.As, strings.Join(columns, ", ")))
		}
	}
	return places
}

// Describe says in one sentence what happened to a table.
func (c Change) Describe() string {
	var parts []string
	if c.Records > 0 {
		parts = append(parts, english.Plural(c.Records, "record", ""))
	}
	if c.Versions > 0 {
		parts = append(parts, fmt.Sprintf("the plain text of %s in %s", strings.Join(c.Columns, ", "), english.Plural(c.Versions, "stored version", "")))
	}
	return strings.Join(parts, ", and ")
}
