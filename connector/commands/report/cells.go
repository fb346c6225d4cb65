package report

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

func comma(n int) string { return humanize.Comma(int64(n)) }

func longDate(day time.Time) string { return day.Format("2 January 2006") }

func shortDate(day time.Time) string { return day.Format("2 Jan 2006") }

// textOr shows a placeholder for an empty text. It sorts last.
func textOr(text, placeholder string) cell {
	if text == "" {
		return cell{text: placeholder, style: "absent", rank: 1}
	}
	return cell{text: text}
}

func numberCell(n int) cell {
	if n == 0 {
		return cell{text: "0", style: "zero"}
	}
	return cell{text: comma(n), rank: float64(n)}
}

func dateCell(at time.Time) cell {
	return cell{text: shortDate(at), note: at.Format("15:04 UTC"), rank: float64(at.Unix())}
}

func shareCell(c Coverage) cell {
	return cell{text: fmt.Sprintf("%d%%", c.Percent()), rank: c.share()}
}

// changeCell gives the change in coverage since the baseline, in percentage points.
func changeCell(g Group) cell {
	points := g.Now.Percent() - g.Before.Percent()
	switch {
	case g.Name == "":
		return textOr("", "")
	case g.Before.Repositories == 0:
		return textOr("", "New")
	case points > 0:
		return cell{text: "+" + english.Plural(points, "point", ""), style: "good", rank: float64(points)}
	case points < 0:
		return cell{text: "−" + english.Plural(-points, "point", ""), style: "bad", rank: float64(points)}
	}
	return cell{text: "No change", style: "zero"}
}

func evidenceCell(l Link) cell {
	if l.Confidence == "inferred" {
		return cell{text: l.Evidence, note: "Inferred from a name", style: "inferred"}
	}
	return textOr(l.Evidence, "")
}

func suggestionCell(s *Suggestion) cell {
	if s == nil {
		return textOr("", "")
	}
	note := "Similar name"
	if s.Like != "" {
		note = "Named like its " + s.Like
	}
	return cell{text: "Perhaps " + s.Name, note: note, style: "suggestion"}
}
