package report

import (
	"fmt"
	"math"
	"strings"
)

// chart is the trend, in hundredths of the plot's width and height, so that it fits any screen.
type chart struct {
	First, Last Day
	// Line is the points of an SVG polyline.
	Line   string
	Points []point
}

type point struct {
	Day
	X, Y float64
}

// Crowded is true if a mark for each day would hide the line.
func (c *chart) Crowded() bool { return len(c.Points) > 31 }

// newChart returns nil unless there are two days to join.
func newChart(trend []Day) *chart {
	if len(trend) < 2 {
		return nil
	}
	c := &chart{First: trend[0], Last: trend[len(trend)-1]}
	span := c.Last.Day.Sub(c.First.Day).Hours()
	var line []string
	for _, day := range trend {
		p := point{Day: day, X: hundredths(day.Day.Sub(c.First.Day).Hours() / span), Y: hundredths(1 - day.share())}
		c.Points = append(c.Points, p)
		line = append(line, fmt.Sprintf("%g,%g", p.X, p.Y))
	}
	c.Line = strings.Join(line, " ")
	return c
}

func hundredths(share float64) float64 { return math.Round(share*1e4) / 100 }
