package extract

import (
	"context"
	"errors"
	"fmt"

	"nowlake/connector/servicenow"
)

const (
	// maxUnranged is the most rows of a table without a usable key, all of whose keys are held in memory.
	maxUnranged   = 2_000_000
	wholeAttempts = 3
)

// compareWhole copies a table whose keys cannot be ranged, such as a database
// view. Offsets lose rows if the table moves, so two reads must agree on the keys.
func (p *pass) compareWhole(ctx context.Context, cause error) error {
	cure := fmt.Sprintf("grant the account query_range and query_match on %s.sys_id, or for a view copy its base tables", p.settings.Name)
	if p.sample.Count > maxUnranged {
		return fmt.Errorf("%w, and %d rows are too many to read any other way safely; %s", cause, p.sample.Count, cure)
	}
	p.State.Load, p.unexplained = nil, 0
	var served map[string]bool
	var tally servicenow.Tally
	err := servicenow.ErrUnsteady
	for attempt := 0; attempt < wholeAttempts && errors.Is(err, servicenow.ErrUnsteady); attempt++ {
		served, tally, err = p.readByOffset(ctx)
	}
	if errors.Is(err, servicenow.ErrUnsteady) {
		return fmt.Errorf("%w, and reading by offset is not safe either, as rows move between pages or share a sys_id; %s", cause, cure)
	}
	if err != nil {
		return p.explainRefusal(ctx, err)
	}
	if err := p.removeUnserved(ctx, served, tally); err != nil {
		return err
	}
	for i := range p.State.Ranges {
		p.State.Ranges[i].Hidden = 0
	}
	p.State.Ranges[0].Hidden = tally.Count - len(served)
	p.State.SweptAt, p.State.Sweep = p.result.Began, nil
	p.ledger.compared(p.result.Began)
	p.note("it cannot be read by key range, so every run compares all of it")
	return nil
}

func (p *pass) readByOffset(ctx context.Context) (map[string]bool, servicenow.Tally, error) {
	served := map[string]bool{}
	batch := p.ledger.newBatch(false)
	tally, err := p.client.ScanByOffset(ctx, p.wholeRows().Where(p.filter), func(page servicenow.Page) error {
		p.dropErased(&page)
		for _, row := range page.Rows {
			if row.ID == "" {
				return fmt.Errorf("it serves rows with no sys_id, which nothing can be kept exact by; the account needs a read ACL on %s.sys_id", p.settings.Name)
			}
			if served[row.ID] {
				return servicenow.ErrUnsteady
			}
			served[row.ID] = true
		}
		if err := p.take(ctx, page); err != nil {
			return err
		}
		if batch.add(page.Rows); !batch.due() {
			return nil
		}
		return errors.Join(batch.put(ctx), p.ledger.flush(ctx))
	})
	if err == nil {
		err = batch.put(ctx)
	}
	if err != nil || tally.Whole {
		return served, tally, err
	}
	again := map[string]bool{}
	_, err = p.client.ScanByOffset(ctx, p.keys().Where(p.filter), func(page servicenow.Page) error {
		p.dropErased(&page)
		for _, row := range page.Rows {
			if again[row.ID] = true; !served[row.ID] {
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

func (p *pass) removeUnserved(ctx context.Context, served map[string]bool, tally servicenow.Tally) error {
	stored, err := p.ledger.versions(ctx, nil, p.ledger.allRanges()...)
	if err != nil {
		return err
	}
	var absent []string
	for id := range stored {
		if !served[id] {
			absent = append(absent, id)
		}
	}
	removals, err := p.explain(ctx, nil, absent, stored)
	if err != nil {
		return err
	}
	if p.wholesale() || p.unexplained > 0 && len(served) == 0 && p.looksClosed(tally.Count) {
		return p.lossError()
	}
	return p.ledger.remove(ctx, removals)
}
