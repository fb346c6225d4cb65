package report

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Period is how far back changes are listed: a number of days, or from a date.
type Period struct {
	days int
	from time.Time
}

var daysOrWeeks = regexp.MustCompile(`^0*([1-9]\d{0,3}) *([dw])$`)

// ParsePeriod reads "30d", "6w" or "2026-03-01".
func ParsePeriod(text string) (Period, error) {
	plain := strings.ToLower(strings.TrimSpace(text))
	if match := daysOrWeeks.FindStringSubmatch(plain); match != nil {
		days, _ := strconv.Atoi(match[1]) // the pattern has checked it
		if match[2] == "w" {
			days *= 7
		}
		return Period{days: days}, nil
	}
	from, err := time.Parse(time.DateOnly, plain)
	if err != nil {
		return Period{}, fmt.Errorf("--since is %q, but needs days, weeks or a date, such as 30d, 6w or 2026-03-01", text)
	}
	return Period{from: from}, nil
}

// start counts back from the newest data, not from today, so that a copy that has stood still keeps its changes.
func (p Period) start(newest time.Time) (time.Time, error) {
	if p.days > 0 {
		return newest.AddDate(0, 0, -p.days), nil
	}
	if p.from.After(newest) {
		return time.Time{}, fmt.Errorf("--since is %s, but the newest data is of %s; name an earlier day, or bring the copy up to date with `nowlake run`",
			p.from.Format(time.DateOnly), newest.Format(time.DateOnly))
	}
	return p.from, nil
}
