package inspect

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"nowlake/connector/cmdb"
	"nowlake/connector/config"
	"nowlake/connector/erase"
	"nowlake/connector/lake"
	"nowlake/connector/pipeline"
)

// neverWritten reports whether the destination is a file that a statement would create.
func neverWritten(settings *config.Config) bool {
	_, err := os.Stat(settings.DB)
	return !settings.Databricks() && errors.Is(err, fs.ErrNotExist)
}

// checkDestination also reads the states, which the tables are then held against.
func (c *check) checkDestination(ctx context.Context) {
	if c.Engine == nil {
		return
	}
	subject := "warehouse " + c.Config.WarehouseID
	if !c.Config.Databricks() {
		if subject = "file " + c.Config.DB; c.Block(subject, checkWritable(filepath.Dir(c.Config.DB))) {
			return
		}
	}
	if neverWritten(c.Config) {
		c.add(OK, subject, "the first run creates it")
		return
	}
	if guarded, ok := c.Engine.(lake.Guarded); ok {
		c.checkAccess(ctx, guarded)
	}
	opened, err := lake.Open(ctx, c.Engine, c.Config.Source)
	if c.Block(subject, err) {
		return
	}
	if c.Config.CMDB {
		c.Block("CMDB model", cmdb.CheckShared(ctx, opened))
	}
	saved, err := opened.Load(ctx)
	if !c.Block(subject, err) {
		c.lake, c.saved = opened, saved
		c.add(OK, subject, "answers, and holds %d of this source's tables", len(saved.States))
	}
}

// checkLeftovers names the plain text that an earlier release stored against today's masks, exclusions and erasures.
func (c *check) checkLeftovers(ctx context.Context, entries []config.Table) {
	const subject = "personal data"
	if c.lake == nil {
		return
	}
	eraser, err := erase.New(c.lake, c.saved, c.Config, pipeline.AmongStored(entries, c.saved.States), c.rules)
	if c.Block(subject, err) {
		return
	}
	leftovers, err := eraser.Leftovers(ctx, c.saved.States)
	if errors.As(err, new(config.Error)) {
		return // the check of the settings has said it
	}
	c.Block(subject, err)
	for _, left := range leftovers {
		c.add(Warning, subject, "%s still holds %s, against a mask, exclusion or erasure; `nowlake erase --leftovers` takes it out", left.Table, left.Describe())
	}
}

// checkWritable tries the folder, or the nearest above it that exists. Only writing shows what
// owners, access lists and read-only mounts come to, so it makes an empty file and removes it.
func checkWritable(folder string) error {
	trial, err := os.CreateTemp(folder, ".nowlake-check-*")
	if above := filepath.Dir(folder); errors.Is(err, fs.ErrNotExist) && above != folder {
		return checkWritable(above)
	}
	if err != nil {
		return fmt.Errorf("nothing can be written in %s (%w); name another file with --db", folder, errors.Unwrap(err))
	}
	return errors.Join(trial.Close(), os.Remove(trial.Name()))
}

func (c *check) checkAccess(ctx context.Context, engine lake.Guarded) {
	needs := lake.Needs{Names: lake.NamesFor(c.Config.Source), SecretScope: c.Config.SecretScope}
	if c.Config.CMDB {
		written, read := cmdb.SharedTables()
		needs.Written, needs.Read = append(written, "hwm"), []string{read}
	}
	for _, access := range engine.CheckAccess(ctx, needs) {
		switch {
		case access.Blocks:
			c.Block(access.Object, access.Fault)
		case access.Fault != nil:
			c.add(Warning, access.Object, "%s", access.Fault)
		case access.Absent:
			c.add(OK, access.Object, "the first run creates it")
		default:
			c.add(OK, access.Object, "usable")
		}
	}
}
