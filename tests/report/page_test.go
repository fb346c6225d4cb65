package report

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/commands/report"
)

func day(n int) time.Time { return time.Date(2026, 7, n, 0, 0, 0, 0, time.UTC) }

func covered(owned, of int) report.Coverage { return report.Coverage{Repositories: of, Owned: owned} }

// sample has a row in every list, and 25 repositories. text is added to whatever comes from the instance.
func sample(text string) *report.Report {
	claim := report.Link{
		RepositoryID: "0", Repository: "acme/shared" + text, ApplicationID: "1", Application: "Ledger" + text,
		Team: "Books" + text, Contact: "books@example.com" + text, Confidence: "inferred", Evidence: "its code is in the name" + text,
	}
	r := &report.Report{
		Source: "servicenow" + text, Since: day(2), Newest: day(20),
		Trend: []report.Day{{Day: day(1), Coverage: covered(10, 25)}, {Day: day(10), Coverage: covered(15, 25)}, {Day: day(20), Coverage: covered(20, 25)}},
		ByCriticality: []report.Group{
			{Linked: true, Name: "High" + text, Now: covered(20, 21), Before: covered(10, 20)}, {Now: covered(0, 4)},
		},
		ByTeam: []report.Group{
			{Now: covered(0, 4)}, {Linked: true, Name: "Books" + text, Now: covered(8, 9)}, {Linked: true, Name: "aisles" + text, Now: covered(12, 12)},
		},
		Critical: []report.CriticalApplication{{Name: "Ledger" + text, Number: "APM1" + text, Criticality: "High" + text, Gap: "inactive_owner", Owner: "User 1" + text}},
		Unowned: []report.Unowned{
			{Repository: "acme/attic" + text, Linked: true, Application: "Attic" + text},
			{Repository: "acme/ledger-ui" + text, Suggestion: &report.Suggestion{Application: report.Application{Name: "Ledger" + text, Team: "Books" + text}, Like: "acme/ledger" + text}},
		},
		Claims:       []report.Link{claim, claim},
		OwnerChanges: []report.OwnerChange{{At: day(10), Application: "Ledger" + text, Changed: "team", From: "Attic" + text, To: "Books" + text}},
		LinkChanges:  []report.LinkChange{{At: day(10), Repository: "acme/shared" + text, Changed: "linked", Application: "Ledger" + text}},
		Repositories: []report.Link{claim},
	}
	for i := range 24 {
		r.Repositories = append(r.Repositories, report.Link{Repository: fmt.Sprintf("acme/shop-%02d%s", i, text), ApplicationID: "2", Application: "Shop"})
	}
	return r
}

func TestThePage(t *testing.T) {
	b, file := newBrowser(t), write(t, sample(""))
	step := func(name string, test func(*testing.T)) {
		t.Run(name, func(inner *testing.T) {
			b.t = inner
			defer func() { b.t = t }()
			b.open(file)
			test(inner)
			assert.Empty(inner, b.takeIncidents())
		})
	}

	step("gives the answer first", func(t *testing.T) {
		assert.Equal(t, []string{"80% of repositories have an owner", "Up from 40% on 1 July 2026"}, b.texts("h1, .movement"))
		assert.Equal(t, []string{"20", "1", "4", "25"}, b.texts(".legend dd"))
		assert.Equal(t, []string{"1", "2", "1", "2"}, b.texts(".tiles strong"))
		assert.Equal(t, []string{"High 95% 21 1 +45 points", "No application 0% 4 4"}, b.texts("#criticality tbody tr"))
		assert.Equal(t, []string{"Perhaps Ledger Named like its acme/ledger"}, b.texts("#unowned .suggestion"))
	})

	step("draws more rows only when asked", func(t *testing.T) {
		assert.Len(t, b.texts("#repositories tbody tr"), 10)
		assert.Equal(t, []string{"10 of 25 rows Show more"}, b.texts("#repositories .more"))
		b.press("#repositories .more button")
		assert.Len(t, b.texts("#repositories tbody tr"), 25)
		assert.Empty(t, b.texts("#repositories .more"))
		assert.Equal(t, []string{"acme/shop-09"}, b.texts("tr:focus .name"))
	})

	step("searches every list, also the rows that are not drawn", func(t *testing.T) {
		b.do(chromedp.KeyEvent("/"))
		assert.Equal(t, "search", evaluate[string](b, `document.activeElement.id`))
		b.search("SHOP-23")
		assert.Equal(t, []string{"acme/shop-23"}, b.texts("#lists td.name"))
		assert.Equal(t, []string{"All 1", "1 row matches “SHOP-23”"}, b.texts("nav a, #found"))
		b.search("books shared") // words from two columns
		assert.Equal(t, []string{"Claimed twice 2", "All 1"}, b.texts("nav a"))
		b.search("(.*")
		assert.Empty(t, b.texts("#lists section"))
		b.press(".tiles a")
		assert.Len(t, b.texts("#lists section"), 7)
	})

	step("sorts", func(t *testing.T) {
		b.press("#teams th.name button")
		assert.Equal(t, []string{"aisles", "Books", "No application"}, b.texts("#teams td.name"))
		b.press("#teams th.name button")
		assert.Equal(t, []string{"Books", "aisles", "No application"}, b.texts("#teams td.name"))
		b.do(chromedp.Click(chromedp.CSS("#teams th:nth-child(3) button")))
		assert.Equal(t, []string{"12", "9", "4"}, b.texts("#teams td:nth-child(3)"))
		assert.Equal(t, []string{"Repositories"}, b.texts("#teams [aria-sort=descending]"))
		b.search("shop-1")
		b.press("#repositories th.name button")
		b.press("#repositories th.name button")
		assert.Equal(t, "acme/shop-19", b.texts("#repositories td.name")[0])
	})

	step("keeps text as text", func(t *testing.T) {
		const hostile = "</script><img src=x onerror=alert(1)><!-- \"'&amp;{{.}}${1}\\ \u2028\u2029\u202e😀"
		const shape = `[...document.querySelectorAll("*")].map((e) => e.tagName).join()`
		plain := evaluate[string](b, shape)
		b.open(write(t, sample(hostile)))
		assert.Equal(t, plain, evaluate[string](b, shape))
		assert.Equal(t, "acme/shared"+hostile, evaluate[string](b, `document.querySelector("#repositories td").textContent`))
		assert.Equal(t, "servicenow"+hostile, evaluate[string](b, `document.querySelector("header b").textContent`))
		b.search("<img")
		assert.NotEmpty(t, b.texts("#repositories td"))
		b.open(write(t, sample("\x00\xff")))
		assert.Equal(t, "acme/shared\x00\ufffd", evaluate[string](b, `document.querySelector("#repositories td").textContent`))
	})

	step("is held to its policy", func(t *testing.T) {
		assert.Equal(t, "TypeError", evaluate[string](b, `try { document.body.innerHTML = "<b>"; "allowed" } catch (error) { error.name }`))
		assert.Equal(t, "refused", evaluate[string](b, `fetch("data:,").then(() => "allowed", () => "refused")`))
		b.awaitPaint()
		assert.Contains(t, strings.Join(b.takeIncidents(), "\n"), "Content Security Policy")
	})

	step("is dark on a dark screen, and light on paper", func(t *testing.T) {
		ink := func(media, scheme string) string {
			_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
				Media: media, Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
			})
			require.NoError(t, err)
			return evaluate[string](b, `getComputedStyle(document.body).color`)
		}
		dark, paper := ink("screen", "dark"), ink("print", "dark")
		assert.Empty(t, b.texts("#search, .more button"))
		light := ink("screen", "light")
		assert.NotEqual(t, light, dark)
		assert.Equal(t, light, paper)
	})

	step("explains an empty CMDB, and a trend of one day", func(t *testing.T) {
		b.open(write(t, &report.Report{}))
		assert.Equal(t, []string{"No repository is known yet"}, b.texts("h1"))
		b.search("x")
		r := sample("")
		r.Trend = r.Trend[2:]
		b.open(write(t, r))
		assert.Empty(t, b.texts(".movement, .chart"))
		assert.Contains(t, b.texts("figure")[0], "The trend begins here")
		assert.Len(t, b.texts("#teams th"), 4)
	})

	step("fits a phone", func(t *testing.T) {
		b.open(write(t, sample(strings.Repeat("w", 200))))
		for _, width := range []int64{320, 800} {
			b.do(chromedp.EmulateViewport(width, 700))
			assert.LessOrEqual(t, evaluate[int64](b, `document.documentElement.scrollWidth`), width)
		}
	})
}
