package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSuggestions(t *testing.T) {
	applications := []Application{
		{ID: "pay", Name: "Payments"}, {ID: "hub", Name: "Claims Hub", Number: "APM0001234"}, {ID: "portal", Name: "Customer Portal"},
		{ID: "eu", Name: "Billing EU"}, {ID: "us", Name: "Billing US"}, {ID: "books", Name: "General Accounting"},
		{ID: "code", Name: "27001"}, {ID: "umlaut", Name: "Gehälter"}, {ID: "generic", Name: "Shared Services"},
		{ID: "retired", Name: "Payments Classic", Retired: true},
	}
	index := newNameIndex(applications, []Link{
		{ApplicationID: "books", Repository: "acme/ledger-api"},
		{ApplicationID: "retired", Repository: "acme/fax-api"},
		{ApplicationID: "pay", Repository: "acme/payments"}, {ApplicationID: "hub", Repository: "acme/payments"},
		{Repository: "acme/sandbox"},
	})
	for repository, want := range map[string]string{
		"acme/payments-api":        "pay",
		"acme/payments-reconciler": "pay",
		"acme/group/PaymentsWeb":   "pay",
		"acme/claimshub-ui":        "hub",
		"acme/apm0001234-deploy":   "hub",
		"acme/billing-eu-worker":   "eu",
		"acme/GEHÄLTER":            "umlaut",
		"acme/ledger-ui":           "books like acme/ledger-api",

		"acme/billing":              "", // two are as likely
		"acme/customer-survey":      "", // half of each name
		"acme/shared-services":      "", // only generic words
		"acme/payments-classic":     "", // retired
		"sec/27001":                 "",
		"payments/lunch-menu":       "", // only the organisation
		"acme/fax-ui":               "",
		"acme/sandbox":              "",
		"acme/":                     "",
		strings.Repeat("a-b", 1000): "",
	} {
		got := ""
		if s := index.suggest(repository); s != nil {
			got = strings.TrimSuffix(s.ID+" like "+s.Like, " like ")
		}
		assert.Equal(t, want, got, repository)
	}
}

// portfolio has ten repositories for each application, and names from few words, as large ones do.
func portfolio(size int) (applications []Application, links []Link) {
	for i := range size {
		name := fmt.Sprintf("area%d-thing%d", i%150, i/150)
		applications = append(applications, Application{ID: name, Name: name})
		for part := range 10 {
			links = append(links, Link{ApplicationID: name, Repository: fmt.Sprintf("acme/%s-part%d", name, part)})
		}
	}
	return applications, links
}

func TestCommonWordsCostNothingButTheirPairsStillTell(t *testing.T) {
	index := newNameIndex(portfolio(4000))
	for term, p := range index.postings {
		require.LessOrEqual(t, len(p.names), maxApplications*maxNames, term)
	}
	assert.Nil(t, index.suggest("acme/area7"))
	require.NotNil(t, index.suggest("acme/area7-thing3-api"))
	assert.Equal(t, "area7-thing3", index.suggest("acme/area7-thing3-api").ID)
}

func BenchmarkSuggestions(b *testing.B) {
	for _, size := range []int{2000, 20000} {
		b.Run(fmt.Sprint(size, "applications"), func(b *testing.B) {
			applications, links := portfolio(size)
			for b.Loop() {
				index := newNameIndex(applications, links)
				for _, link := range links {
					index.suggest(link.Repository + "-new")
				}
			}
		})
	}
}
