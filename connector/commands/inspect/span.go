package inspect

import (
	"time"

	"github.com/xhit/go-str2duration/v2"
)

// Span writes a length of time in its two largest units, as settings and flags take it: 3h20m.
func Span(length time.Duration) string {
	unit := time.Second
	switch {
	case length >= 24*time.Hour:
		unit = time.Hour
	case length >= time.Hour:
		unit = time.Minute
	}
	return str2duration.String(length.Round(unit))
}
