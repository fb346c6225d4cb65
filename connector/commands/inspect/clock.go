package inspect

import (
	"context"
	"time"

	"nowlake/connector/record"
	"nowlake/connector/servicenow"
)

// maxSkew is more than a reply's delay and the rounding of its Date header can explain.
const maxSkew = 2 * time.Minute

// checkTime tries the instance's clock, and the zones that it serves and reads times in.
func (c *check) checkTime(ctx context.Context, row servicenow.Stamped) {
	client := c.client
	page, err := client.Page(ctx, servicenow.Read{Table: row.Table, Columns: []string{record.KeyColumn}}, servicenow.Window{Limit: 1})
	if c.Block("clock", err) {
		return
	}
	if skew := time.Until(page.Date); skew.Abs() > maxSkew {
		c.add(Warning, "clock", "the instance's clock is %s this machine's. Runs go by the instance's alone, "+
			"but `nowlake status` misjudges ages by as much; set this machine's clock by NTP", aheadOrBehind(skew.Round(time.Minute)))
	} else {
		c.add(OK, "clock", "agrees with this machine's")
	}

	const subject = "time zone"
	zone := c.Config.ServiceNow.Timezone
	raw, err := client.LiteralsAreRaw(ctx, row)
	if err == nil && !raw {
		c.add(Warning, subject, "the instance reads the times in a query in another zone than it serves them in, which shifts `start` and filters "+
			"on times, and makes runs read more; set the account's time zone (sys_user.time_zone) to %s", zone)
	}
	switch off, err := client.ZoneError(ctx, row, page.Date); {
	case err != nil:
		c.add(Warning, subject, "raw times are taken to be in %s, which could not be confirmed: %s", zone, err)
	case off != 0:
		c.add(Warning, subject, "raw times are %s %s, so times in Silver would be wrong and changes may arrive late; "+
			"set servicenow.timezone to the zone that the instance stores them in", aheadOrBehind(off), zone)
	case raw:
		c.add(OK, subject, "raw times and the times in a query are in %s", zone)
	}
}

func aheadOrBehind(difference time.Duration) string {
	if difference < 0 {
		return Span(-difference) + " behind"
	}
	return Span(difference) + " ahead of"
}
