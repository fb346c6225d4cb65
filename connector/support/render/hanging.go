package render

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"
	"golang.org/x/term"
)

// Hanging prints a paragraph after a label. On a terminal it is wrapped between words and
// indented past the label; in a log it stays one line, which can be searched.
func Hanging(w io.Writer, label, paragraph string) {
	paragraph = Line(paragraph)
	if file, ok := w.(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > len(label)+20 {
			paragraph = strings.ReplaceAll(text.WrapSoft(paragraph, width-len(label)-1), "\n", "\n"+strings.Repeat(" ", len(label)))
		}
	}
	fmt.Fprintln(w, label+paragraph)
}
