package extract

import (
	"context"
	"errors"
	"fmt"

	"nowlake/connector/servicenow"
	"nowlake/connector/support/logs"
)

const offsetAttempts = 3

// offsetReader copies a table whose keys cannot be ranged, such as a database view.
type offsetReader struct {
	*reader
	remover *remover
}

// compareAll reads every row. Offsets lose rows if the table moves, so two reads must agree on the keys.
func (o offsetReader) compareAll(ctx context.Context, cause error) error {
	if err := o.CheckUnranged(cause); err != nil {
		return err
	}
	logs.From(ctx).Debug("plan", "action", "read by offset", "reason", "it cannot be read by key range")
	o.State.Load, o.remover.unexplained = nil, 0
	var served map[string]bool
	var tally servicenow.Tally
	err := servicenow.ErrUnsteady
	for attempt := 0; attempt < offsetAttempts && errors.Is(err, servicenow.ErrUnsteady); attempt++ {
		served, tally, err = o.readByOffset(ctx)
	}
	if errors.Is(err, servicenow.ErrUnsteady) {
		return fmt.Errorf("%w, and reading by offset is not safe either, as rows move between pages or share a sys_id; %s", cause, o.RangeCure())
	}
	if err != nil {
		return o.ExplainRefusal(ctx, err)
	}
	if err := o.removeUnserved(ctx, served, tally); err != nil {
		return err
	}
	for i := range o.State.Ranges {
		o.State.Ranges[i].Hidden = 0
	}
	o.State.Ranges[0].Hidden = tally.Count - len(served)
	o.State.SweptAt, o.State.Sweep = o.Now(), nil
	o.index.compared(o.Now())
	o.Note("it cannot be read by key range, so every run compares all of it")
	return nil
}

func (o offsetReader) readByOffset(ctx context.Context) (map[string]bool, servicenow.Tally, error) {
	served, erased := map[string]bool{}, o.Policy().ErasedRecords()
	batch := o.buffer.newCollector(false)
	tally, err := o.Client.ScanByOffset(ctx, o.WholeRows(), func(page servicenow.Page) error {
		dropErased(&page, erased)
		for _, row := range page.Rows {
			if row.ID == "" {
				return fmt.Errorf("it serves rows with no sys_id, which nothing can be kept exact by; the account needs a read ACL on %s.sys_id", o.Settings.Name)
			}
			if served[row.ID] {
				return servicenow.ErrUnsteady
			}
			served[row.ID] = true
		}
		if err := o.accept(ctx, page); err != nil {
			return err
		}
		batch.add(page.Rows)
		if !batch.isDue() {
			return nil
		}
		return errors.Join(batch.put(ctx), o.buffer.flush(ctx))
	})
	if err == nil {
		err = batch.put(ctx)
	}
	if err != nil || tally.Whole {
		return served, tally, err
	}
	again := map[string]bool{}
	_, err = o.Client.ScanByOffset(ctx, o.Versions(o.Filter), func(page servicenow.Page) error {
		dropErased(&page, erased)
		for _, row := range page.Rows {
			again[row.ID] = true
			if !served[row.ID] {
				return servicenow.ErrUnsteady
			}
		}
		return nil
	})
	if err == nil && len(again) != len(served) {
		err = servicenow.ErrUnsteady
	}
	return served, tally, err
}

func (o offsetReader) removeUnserved(ctx context.Context, served map[string]bool, tally servicenow.Tally) error {
	stored, err := o.buffer.versions(ctx, nil, o.index.allRanges()...)
	if err != nil {
		return err
	}
	var absent []string
	for id := range stored {
		if !served[id] {
			absent = append(absent, id)
		}
	}
	removals, err := o.remover.explain(ctx, nil, absent, stored)
	if err != nil {
		return err
	}
	if o.remover.isMassDelete() || o.remover.unexplained > 0 && len(served) == 0 && o.remover.looksClosed(tally.Count) {
		return o.remover.lossError()
	}
	return o.buffer.remove(ctx, removals)
}
