package diagram

import (
	"fmt"
	"regexp"
	"strings"
)

// What Mermaid draws unless its maxTextSize is raised.
const mermaidTextSize = 50000

// unplain matches what could be syntax. Mermaid's escapes differ from place to place, so such text is replaced.
var unplain = regexp.MustCompile(`[^\pL\pN_ ./-]+`)

func plain(text string) string { return strings.TrimSpace(unplain.ReplaceAllString(text, " ")) }

// Mermaid writes a class diagram. fits is false if Mermaid would refuse so long a text by default.
func (d *Diagram) Mermaid() (text string, fits bool) {
	var out strings.Builder
	out.WriteString("classDiagram\n  direction RL\n")
	// A table may be called class or link, so each has a number for its id.
	for i, table := range d.Tables {
		fmt.Fprintf(&out, "  class t%d[\"%s\"]\n", i, table.Name)
		for _, reference := range table.References {
			fmt.Fprintf(&out, "  t%d : %s → %s\n", i, plain(reference.Column), plain(reference.Table))
		}
	}
	for _, a := range d.arrows() {
		if len(a.columns) == 0 {
			fmt.Fprintf(&out, "  t%d --|> t%d\n", a.from, a.to)
		} else {
			fmt.Fprintf(&out, "  t%d ..> t%d\n", a.from, a.to)
		}
	}
	return out.String(), out.Len() <= mermaidTextSize
}
