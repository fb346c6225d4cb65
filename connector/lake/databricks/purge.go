package databricks

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"nowlake/connector/lake"
)

// Table properties. A warehouse takes VACUUM's retention only from the first, so a purge changes it for a moment.
// The same commit notes the value before and the value during the purge, so that a later purge can undo a killed one.
const (
	retentionProperty = "delta.deletedFileRetentionDuration"
	beforeProperty    = "nowlake.retentionBeforePurge"
	duringProperty    = "nowlake.retentionDuringPurge"
	// notSet is the value before, if the owner had set none.
	notSet = "not set"
)

// Purge implements lake.Engine. It ends time travel on the tables, and is safe beside other writers.
// A table that fails does not stop the others.
func (e *Engine) Purge(ctx context.Context, tables ...lake.Name) error {
	var faults []error
	note := func(table purge, err error) {
		if sqlState(err) == noPrivilege {
			faults = append(faults, fmt.Errorf("this identity may not purge %s.%s, which needs MODIFY on it: %w", table.Schema, table.Table, err))
		} else if err != nil {
			faults = append(faults, fmt.Errorf("purge %s.%s: %w", table.Schema, table.Table, err))
		}
	}
	session := lake.NewSession(e)
	var logExpired []purge
	for _, name := range tables {
		table := purge{Name: name, session: session}
		err := session.Exec(ctx, "databricks/purge_rows", table)
		if err == nil {
			// LITE takes only files that the log names as removed, so never one that a writer has yet to commit.
			err = table.vacuum(ctx, "LITE", 0)
		}
		if hasClass(err, "DELTA_CANNOT_VACUUM_LITE") {
			logExpired = append(logExpired, table)
		} else {
			note(table, err)
		}
		if ctx.Err() != nil {
			return errors.Join(append(faults, context.Cause(ctx))...)
		}
	}
	if len(logExpired) == 0 {
		return errors.Join(faults...)
	}

	// LITE needs the log from its start or from the last LITE, and the log expires after 30 days. FULL takes any
	// unused file that is older than the retention. That is safe if the retention is longer than the pause between
	// setting it and the VACUUM, since Delta refuses to commit a write that began before a property changed.
	retention := e.options.LeaseTerm
	select {
	case <-time.After(retention + retention/4): // until the removed files are that old, even by another clock
	case <-ctx.Done():
		return errors.Join(append(faults, context.Cause(ctx))...)
	}
	for _, table := range logExpired {
		note(table, table.vacuum(ctx, "FULL", retention))
	}
	return errors.Join(faults...)
}

// purge is the work on one table.
type purge struct {
	lake.Name
	session *lake.Session
}

// vacuum deletes the unused files that are older than retention, and leaves the table's properties as its owner had them.
func (p purge) vacuum(ctx context.Context, mode string, retention time.Duration) error {
	properties, err := p.properties(ctx)
	if err != nil {
		return err
	}
	during := fmt.Sprintf("interval %d milliseconds", retention.Milliseconds())
	err = p.set(ctx, map[string]string{retentionProperty: during, duringProperty: during, beforeProperty: ownersRetention(properties)})
	if err == nil {
		err = p.session.Exec(ctx, "databricks/purge_files", map[string]any{"Name": p.Name, "Mode": mode})
	}

	ctx = context.WithoutCancel(ctx)
	properties, errRestore := p.properties(ctx)
	if errRestore == nil {
		errRestore = p.restore(ctx, properties)
	}
	switch {
	case errRestore != nil:
		// This error comes first, so that it is not taken for an expired log.
		return errors.Join(fmt.Errorf("its %s may still be too short for any other VACUUM; purge again soon, which restores it: %w", retentionProperty, errRestore), err)
	case err == nil && properties[retentionProperty] != during:
		return fmt.Errorf("someone else changed its %s meanwhile, so old files may remain; purge again", retentionProperty)
	}
	return err
}

// ownersRetention looks past the value that a purge has set, unless the owner has replaced that since.
func ownersRetention(properties map[string]string) string {
	now, isSet := properties[retentionProperty]
	switch {
	case !isSet:
		return notSet
	case now == properties[duringProperty]:
		return properties[beforeProperty]
	}
	return now
}

// restore removes the notes last, so that it can be killed at any point.
func (p purge) restore(ctx context.Context, properties map[string]string) error {
	if _, changed := properties[duringProperty]; !changed {
		return nil
	}
	unset := []string{beforeProperty, duringProperty}
	if owners := ownersRetention(properties); owners == notSet {
		unset = append(unset, retentionProperty)
	} else if err := p.set(ctx, map[string]string{retentionProperty: owners}); err != nil {
		return err
	}
	return p.session.Exec(ctx, "databricks/unset_properties", map[string]any{"Name": p.Name, "Keys": unset})
}

func (p purge) set(ctx context.Context, properties map[string]string) error {
	return p.session.Exec(ctx, "databricks/set_properties", map[string]any{"Name": p.Name, "Properties": properties})
}

func (p purge) properties(ctx context.Context) (map[string]string, error) {
	properties := map[string]string{}
	return properties, p.session.Each(ctx, "databricks/properties", p, func(rows *sql.Rows) error {
		var key, value string
		err := rows.Scan(&key, &value)
		properties[key] = value
		return err
	})
}
