package diagram

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/d2lang/dagro"
	"github.com/jedib0t/go-pretty/v6/text"

	"nowlake/connector/support/render"
)

// The text is in a fixed-width font, so that a box can be sized without knowing which one the browser has.
const (
	letterWidth = 7.3
	lineHeight  = 16
	headHeight  = 42
	padding     = 10
	arrowhead   = 14
	// listed is how many references a box lists, and longest how many letters a line has.
	listed  = 12
	longest = 64
	// crowd is the most references that are drawn to one table. Nearly every table refers to sys_user, and so many arrows hide the rest.
	crowd = 8
)

//go:embed picture.svg
var pictureText string

var picture = template.Must(template.New("").Parse(pictureText))

type box struct {
	Table
	X, Y, Width, Height int
	Lines               []line
	middle              int
}

type line struct {
	Y    int
	Text string
	// Faint marks a reference to a table that is not drawn.
	Faint bool
}

type curve struct {
	Path, Title string
	Inherits    bool
}

// SVG draws a picture that needs no script, font or network. Parents and referenced tables lie to the left.
func (d *Diagram) SVG(w io.Writer) error {
	drawn := map[string]bool{}
	for _, table := range d.Tables {
		drawn[table.Name] = true
	}
	// A table's references to itself are plain from its box.
	arrows := slices.DeleteFunc(d.arrows(), func(a arrow) bool { return a.from == a.to })
	referrers := map[int]int{}
	for _, a := range arrows {
		referrers[a.to] += min(1, len(a.columns))
	}
	in := dagro.DefaultLayoutInput()
	in.RankDir, in.RankSep, in.NodeSep, in.EdgeSep, in.MarginX, in.MarginY = "RL", 90, 24, 8, 20, 20
	boxes := make([]box, len(d.Tables))
	for i, table := range d.Tables {
		boxes[i] = newBox(table, drawn, referrers[i])
		in.Nodes = append(in.Nodes, dagro.LayoutNode{ID: strconv.Itoa(i), Parent: -1, Width: float64(boxes[i].Width), Height: float64(boxes[i].Height)})
	}
	arrows = slices.DeleteFunc(arrows, func(a arrow) bool { return len(a.columns) > 0 && referrers[a.to] > crowd })
	for i, a := range arrows {
		edge := dagro.NewLayoutEdge(a.from, a.to)
		if edge.Name, edge.HasName = strconv.Itoa(i), true; len(a.columns) == 0 {
			edge.Weight = 8 // inheritance is kept short and straight
		}
		in.Edges = append(in.Edges, edge)
	}
	var out dagro.LayoutOutput
	if err := dagro.LayoutTyped(&in, &out); err != nil {
		return fmt.Errorf("lay out the picture: %w; try fewer tables, or --format mermaid", err)
	}
	halfWidths := map[int]int{}
	for i, node := range out.Nodes {
		b := &boxes[i]
		b.X, b.Y, b.middle = int(node.X-node.Width/2), int(node.Y-node.Height/2), int(math.Round(node.X))
		halfWidths[b.middle] = max(halfWidths[b.middle], b.Width/2+arrowhead)
	}
	curves := make([]curve, len(arrows))
	for i, a := range arrows {
		from, to := d.Tables[a.from].Name, d.Tables[a.to].Name
		curves[i] = curve{Title: from + " extends " + to, Inherits: len(a.columns) == 0}
		curves[i].Path = route(boxes[a.from], boxes[a.to], curves[i].Inherits, out.Edges[i].Points, halfWidths)
		if len(a.columns) > 0 {
			curves[i].Title = render.Line(from + ": " + strings.Join(a.columns, ", ") + " → " + to)
		}
	}
	const legendWidth, legendHeight = 480, 30
	return picture.Execute(w, map[string]any{
		"Width": max(legendWidth, int(out.Width)), "Height": int(out.Height) + legendHeight, "Legend": int(out.Height) + legendHeight/3,
		"Boxes": boxes, "Curves": curves,
	})
}

func newBox(table Table, drawn map[string]bool, referrers int) box {
	fit := func(words string) string { return text.Snip(render.Line(words), longest, "…") }
	b := box{Table: table}
	b.Label = fit(table.Label)
	for _, reference := range table.References {
		b.Lines = append(b.Lines, line{Text: fit(reference.Column + " → " + reference.Table), Faint: !drawn[reference.Table]})
	}
	place := map[bool]int{true: 1}
	slices.SortStableFunc(b.Lines, func(a, b line) int { return cmp.Compare(place[a.Faint], place[b.Faint]) })
	if len(b.Lines) > listed+1 {
		b.Lines = append(b.Lines[:listed], line{Text: fmt.Sprintf("and %d more", len(b.Lines)-listed), Faint: true})
	}
	if referrers > crowd {
		b.Lines = append(b.Lines, line{Text: fmt.Sprintf("← %d tables here refer to it", referrers), Faint: true})
	}
	letters := max(len(b.Name), text.StringWidthWithoutEscSequences(b.Label))
	b.Height = headHeight
	for i := range b.Lines {
		letters = max(letters, text.StringWidthWithoutEscSequences(b.Lines[i].Text))
		b.Lines[i].Y = headHeight + (i+1)*lineHeight
		b.Height = b.Lines[i].Y + padding
	}
	b.Width = int(float64(letters)*letterWidth) + 2*padding
	return b
}

// route runs level through each column of boxes, in the lane that the layout left free, and bends only between columns.
// halfWidths has each column by its middle.
func route(from, to box, inherits bool, points []dagro.Point, halfWidths map[int]int) string {
	// Inheritance joins the heads, and a reference the feet, so that the two never share an end.
	y, lastY := from.Y+from.Height-padding, to.Y+to.Height-padding
	if inherits {
		y, lastY = from.Y+headHeight/3, to.Y+headHeight/3
	}
	way := cmp.Compare(to.middle, from.middle)
	var path strings.Builder
	fmt.Fprintf(&path, "M%d %d", from.middle+way*from.Width/2, y)
	column := from.middle
	enter := func(next, nextY int) {
		left, reached := column+way*halfWidths[column], next-way*halfWidths[next]
		fmt.Fprintf(&path, "H%dC%d %d %[2]d %[4]d %d %[4]d", left, (left+reached)/2, y, nextY, reached)
		column, y = next, nextY
	}
	for _, point := range points[1 : len(points)-1] {
		if x := int(math.Round(point.X)); halfWidths[x] > 0 {
			enter(x, int(point.Y))
		}
	}
	enter(to.middle, lastY)
	fmt.Fprintf(&path, "H%d", to.middle-way*to.Width/2)
	return path.String()
}
