package servicenow

import (
	"time"

	"nowlake/connector/record"
)

// Stamp writes a moment as the lowest stamp that any later change can carry.
//
// Where raw times are local, an hour repeats each autumn, and a later change can
// be stamped earlier. The bound then takes the lower of the two offsets.
func (c *Client) Stamp(moment time.Time) string {
	_, offset := moment.In(c.zone).Zone()
	_, soon := moment.Add(3 * time.Hour).In(c.zone).Zone()
	return moment.UTC().Add(time.Duration(min(offset, soon)) * time.Second).Format(record.TimeLayout)
}

// Literal writes a moment as the instance stamps it.
func (c *Client) Literal(moment time.Time) string { return moment.In(c.zone).Format(record.TimeLayout) }

// Moment reads a stamp. It is zero if the stamp is no time.
func (c *Client) Moment(stamp string) time.Time {
	moment, _ := time.ParseInLocation(record.TimeLayout, stamp, c.zone)
	return moment
}
