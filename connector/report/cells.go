package report

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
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
	if c.Repositories == 0 {
		return textOr("", "–")
	}
	return cell{text: fmt.Sprintf("%d%%", c.Percent()), rank: c.share()}
}

// changeCell gives how many more repositories have an owner than at the baseline.
func changeCell(g Group) cell {
	change := g.Now.Owned - g.Before.Owned
	c := cell{text: "–", style: "zero", rank: float64(change)}
	if change > 0 {
		c.text, c.style = "+"+comma(change)+" owned", "good"
	} else if change < 0 {
		c.text, c.style = "−"+comma(-change)+" owned", "bad"
	}
	if g.Before.Repositories > 0 && g.Before.Percent() != g.Now.Percent() {
		c.note = fmt.Sprintf("was %d%%", g.Before.Percent())
	}
	return c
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
