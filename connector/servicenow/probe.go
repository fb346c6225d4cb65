package servicenow

import (
	"context"
	"errors"
	"fmt"
	"time"

	"nowlake/connector/record"
)

// Ranges reports whether the instance keeps to range conditions on a column, and so to an order on it.
// value is one that the column holds.
func (c *Client) Ranges(ctx context.Context, table, column, value string) (bool, error) {
	count, err := c.Count(ctx, table, Query{}.And(column+"<"+value, column+">"+value))
	if CannotRange(err) {
		return false, nil
	}
	return count == 0, err
}

// Stamped is a row whose raw time is known, with which to try how the instance treats times.
type Stamped struct {
	Table, Column string
	record.Version
}

func (c *Client) matches(ctx context.Context, row Stamped, condition string) (bool, error) {
	count, err := c.Count(ctx, row.Table, Query{}.And(record.KeyColumn+"="+row.ID, row.Column+condition))
	return count > 0, err
}

// LiteralsAreRaw reports whether the instance reads a time in a query as it serves one.
func (c *Client) LiteralsAreRaw(ctx context.Context, row Stamped) (bool, error) {
	return c.matches(ctx, row, "="+row.Stamp)
}

// ErrZoneUnknown means that the instance would not work out a time.
var ErrZoneUnknown = errors.New("the instance did not answer gs.minutesAgo in a query")

// ZoneError finds how far raw times are ahead of the zone that they are taken to be in, to a quarter of an hour.
// It compares the row's age by its stamp with its age as the instance works it out. now is the instance's clock.
func (c *Client) ZoneError(ctx context.Context, row Stamped, now time.Time) (time.Duration, error) {
	const step, most = 15 * time.Minute, 26 * 4
	stamp, err := time.ParseInLocation(record.TimeLayout, row.Stamp, c.zone)
	if err != nil {
		return 0, ErrZoneUnknown
	}
	// The answer is the least number of steps that reaches back to the row. The first two tries settle an error of none.
	low, high := -most-1, most+1
	for tries := 0; high-low > 1; tries++ {
		steps := (low + high) / 2
		if tries == 1 && high == 0 {
			steps = -1
		}
		ago := now.Sub(stamp) + time.Duration(steps)*step + step/2
		reached, err := c.matches(ctx, row, fmt.Sprintf(">=javascript:gs.minutesAgo(%d)", int64(ago.Minutes())))
		switch {
		case err != nil:
			return 0, err
		case reached:
			high = steps
		default:
			low = steps
		}
	}
	if high <= -most || high > most {
		return 0, ErrZoneUnknown
	}
	return time.Duration(high) * step, nil
}
