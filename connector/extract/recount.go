package extract

import (
	"context"

	"nowlake/connector/record"
)

// Recount sums up Bronze again if the state says that it is stale. It asks the instance nothing.
func Recount(ctx context.Context, state *record.State, store Store) error {
	if len(state.Ranges) == 0 {
		return nil
	}
	return newLedger(Request{State: state, Store: store}, DefaultLimits, &Result{}).recountIfStale(ctx)
}
