package servicenow

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWorkThatWasCancelledIsNotReportedAsDone(t *testing.T) {
	client := &Client{gate: newGate(1, 0)}
	ctx, cancel := context.WithCancel(t.Context())
	err := client.InParallel(ctx, 100, func(context.Context, int) error {
		cancel()
		return nil
	})
	assert.ErrorIs(t, err, context.Canceled)
}
