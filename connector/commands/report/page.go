package report

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"

	"github.com/dustin/go-humanize/english"
)

var (
	//go:embed page.html
	layout string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// page is what page.html is filled with.
type page struct {
	*Report
	Policy string
	Style  template.CSS
	Script template.JS

	// NoApplication and NoContact are the two kinds of repository without an owner.
	NoApplication, NoContact int
	Suggested, Claimed       int
	Chart                    *chart
	Criticality              *table
	// Lists are the tables that the search applies to.
	Lists []*table
}

// HTML writes the page. The same report always gives the same bytes.
func (r *Report) HTML(w io.Writer) error {
	// A browser hashes lines as ending in \n, whatever a checkout has made of them.
	css, js := strings.ReplaceAll(style, "\r\n", "\n"), strings.ReplaceAll(script, "\r\n", "\n")
	p := page{
		Report: r, Policy: policy(css, js), Style: template.CSS(css), Script: template.JS(js),
		Chart: newChart(r.Trend), Criticality: r.criticalityTable(),
		Lists: []*table{
			r.criticalTable(), r.unownedTable(), r.teamTable(), r.claimsTable(), r.ownerChangesTable(), r.linkChangesTable(), r.repositoriesTable(),
		},
	}
	p.count()
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"comma": comma, "longDate": longDate, "shortDate": shortDate, "plural": english.PluralWord,
		"sum":   func(a, b int) int { return a + b },
		"width": func(n int) float64 { return hundredths(Coverage{r.Total().Repositories, n}.share()) },
	}).Parse(layout)).Execute(w, p)
}

func (p *page) count() {
	for _, group := range p.ByCriticality {
		if group.Linked {
			p.NoContact += group.Now.Repositories - group.Now.Owned
		} else {
			p.NoApplication += group.Now.Repositories
		}
	}
	for _, unowned := range p.Unowned {
		if unowned.Suggestion != nil {
			p.Suggested++
		}
	}
	claimed := map[string]bool{}
	for _, claim := range p.Claims {
		claimed[claim.RepositoryID] = true
	}
	p.Claimed = len(claimed)
}

// policy lets the page's own style and script run, and forbids all else: other code, any request, and turning text into markup.
func policy(css, js string) string {
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return base64.StdEncoding.EncodeToString(sum[:])
	}
	return fmt.Sprintf("default-src 'none'; style-src 'sha256-%s'; script-src 'sha256-%s'; base-uri 'none'; form-action 'none'; "+
		"require-trusted-types-for 'script'; trusted-types 'none'", hash(css), hash(js))
}
