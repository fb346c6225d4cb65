package report

import (
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"html/template"
	"slices"
	"strings"
)

// table is one list of the page. Its rows travel as data, and page.js draws those that are shown.
type table struct {
	ID, Title string
	// Short names it in the menu. About says what it lists, and Empty stands in for no rows.
	Short, About, Empty string
	Columns             []column
	rows                [][]cell
}

// column has a Kind that page.css and page.js know: "name", "text", "contact", "long", "number", "share" or "date".
type column struct{ Title, Kind string }

// cell is a text with a smaller note below it. Cells sort by rank, then by text.
type cell struct {
	text, note string
	// style is a class of page.css.
	style string
	rank  float64
}

func (t *table) add(cells ...cell) { t.rows = append(t.rows, cells) }

// Len counts the rows.
func (t *table) Len() int { return len(t.rows) }

// packedColumn holds each different cell once, in sorted order. The page then
// searches each text once, and sorts rows by comparing two numbers.
type packedColumn struct {
	Texts  []string `json:"texts"`
	Notes  []string `json:"notes"`
	Styles []string `json:"styles"`
	// Rows has the place of each row's cell.
	Rows []int `json:"rows"`
}

func (t *table) pack(column int) packedColumn {
	type sortable struct {
		cell
		lower string
	}
	var distinct []sortable
	places := map[cell]int{}
	for _, row := range t.rows {
		c := row[column]
		if _, seen := places[c]; !seen {
			places[c] = 0
			distinct = append(distinct, sortable{c, strings.ToLower(c.text)})
		}
	}
	slices.SortFunc(distinct, func(a, b sortable) int {
		if order := cmp.Or(cmp.Compare(a.rank, b.rank), strings.Compare(a.lower, b.lower)); order != 0 {
			return order
		}
		return cmp.Or(strings.Compare(a.text, b.text), strings.Compare(a.note, b.note), strings.Compare(a.style, b.style))
	})
	packed := packedColumn{Rows: make([]int, len(t.rows))}
	for place, c := range distinct {
		places[c.cell] = place
		packed.Texts, packed.Notes, packed.Styles = append(packed.Texts, c.text), append(packed.Notes, c.note), append(packed.Styles, c.style)
	}
	for i, row := range t.rows {
		packed.Rows[i] = places[row[column]]
	}
	return packed
}

// Data is the columns as JSON, gzipped, in base64: small enough to mail, and without a character that means anything in HTML.
func (t *table) Data() (template.HTML, error) {
	columns := make([]packedColumn, len(t.Columns))
	for i := range columns {
		columns[i] = t.pack(i)
	}
	var text strings.Builder
	encoder := base64.NewEncoder(base64.StdEncoding, &text)
	zipper := gzip.NewWriter(encoder)
	err := errors.Join(json.NewEncoder(zipper).Encode(columns), zipper.Close(), encoder.Close())
	return template.HTML(text.String()), err
}
