package model

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/commands/owners"
	"nowlake/connector/lake"
	"nowlake/tests/rig"
)

const listedRepositories = `id,full_name,url
1,Acme/Pay-API,https://github.com/Acme/Pay-API
2,acme/ledger,
3,acme/platform/security/scanner,https://gitlab.example.com/acme/platform/security/scanner
4,acme/platform,https://gitlab.example.com/acme/platform
5,,https://dev.azure.com/acme/My%20Project/_git/Shop
6,,https://dev.azure.com/acme/_git/tools
7,OPS/deploy,
8,~owner01/notes,
9,acme/twin,https://github.com/acme/twin
10,acme/twin,https://gitlab.example.com/acme/twin
11,acme/site.js,
12,,https://tfs.example.com/tfs/Main/Retail/_git/till
13,Retail/cart,https://dev.azure.com/acme/Retail/_git/cart
14,acme/rooted,https://tools.example.com/gitlab/acme/rooted
`

// spellings has, for each text, the ids that it must give. An id that no list has is the name as it was read.
var spellings = map[string]string{
	"acme/pay-api":                        "1",
	" \"ACME/PAY-API\"\u00a0":             "1",
	"1":                                   "1",
	"https://github.com/Acme/Pay-API.git": "1",
	"http://www.github.com/acme/pay-api/": "1",
	"github.com/acme/pay-api":             "1",
	"https://x-access-token:secret@github.com/acme/pay-api":    "1",
	"https://github.com/acme/pay-api/security/code-scanning/7": "1",
	"https://github.com/acme/pay-api?tab=readme#top":           "1",
	"https://api.github.com/repos/acme/pay-api":                "1",
	"ssh://git@ssh.github.com:443/acme/pay-api.git":            "1",
	"git@work-alias:acme/pay-api.git":                          "1",
	"<https://github.com/acme/pay-api>":                        "1",
	"acme/pay-api (main one)":                                  "1",
	"pay-api":                                                  "1",
	"git@github.com:acme/ledger.git":                           "2",
	"git+https://code.example.com/acme/ledger/pull/12/files":   "2",
	"https://code.example.com/acme/ledger/tree/main/src":       "2",
	"https://owner01@bitbucket.org/acme/ledger/src/master/":    "2",

	"https://gitlab.example.com/acme/platform/security/scanner":                  "3",
	"https://gitlab.example.com:8443/acme/platform/security/scanner/-/blob/main": "3",
	"git@gitlab.example.com:acme/platform/security/scanner.git":                  "3",
	"https://gitlab.example.com/acme/platform/-/merge_requests":                  "4",
	"https://gitlab.example.com/acme/platform/security":                          "acme/platform/security",

	"acme/My Project/Shop": "5",
	"https://acme@dev.azure.com/acme/My%20Project/_git/Shop?path=/src":       "5",
	"https://dev.azure.com/acme/My Project/_git/Shop/pullrequest/4":          "5",
	"git@ssh.dev.azure.com:v3/acme/My%20Project/Shop":                        "5",
	"https://acme.visualstudio.com/DefaultCollection/My%20Project/_git/Shop": "5",
	"acme@vs-ssh.visualstudio.com:v3/acme/tools/tools":                       "6",
	"https://acme.visualstudio.com/_git/tools":                               "6",
	"ssh://tfs.example.com:22/tfs/Main/Retail/_git/till":                     "12",

	"https://stash.example.com/projects/OPS/repos/deploy/browse": "7",
	"https://stash.example.com/bitbucket/scm/ops/deploy.git":     "7",
	"ssh://git@stash.example.com:7999/ops/deploy.git":            "7",
	"https://stash.example.com/users/owner01/repos/notes":        "8",
	"acme/site.js": "11",

	"https://github.com/acme/twin":         "9",
	"git@gitlab.example.com:acme/twin.git": "10",
	"acme/twin":                            "10 9",
	"https://bitbucket.org/acme/twin":      "bitbucket.org/acme/twin",

	"acme/pay-api, acme/ledger":                                  "1 2",
	"acme/pay-api;acme/ledger\r\nOPS/deploy":                     "1 2 7",
	"acme/pay-api and acme/ledger":                               "1 2",
	"https://github.com/acme/pay-api git@github.com:acme/ledger": "1 2",
	"ssh://git@stash.example.com/ops/deploy.git pay-api":         "1 7",
	"https://github.com/acme/pay-api not the ledger":             "1",
	"acme/ledger, N/A":                                           "2",

	"https://github.com/acme/pay-api forked from acme/ledger":                     "1",
	"https://github.com/acme/pay-api (was acme/ledger)":                           "1",
	"https://github.com/acme/pay-api since 12":                                    "1",
	"acme/pay-api (web, ledger, more), OPS/deploy":                                "1 7",
	"acme/pay-api, main":                                                          "1",
	"acme/pay-api 12":                                                             "1",
	"https://github.com/acme/pay-api, forked from https://github.com/acme/ledger": "1",
	"acme/pay-api formerly acme/ledger; OPS/deploy":                               "1 7",
	"https://github.com/acme/pay-api.":                                            "1",
	"https://me:secret;2@github.com/acme/pay-api":                                 "1",
	`["acme/pay-api", "acme/ledger"]`:                                             "1 2",

	"retail/cart": "13",
	"git@ssh.dev.azure.com:v3/acme/Retail/cart":        "13",
	"git@tools.example.com:acme/rooted.git":            "14",
	"https://tools.example.com/gitlab/acme/rooted.git": "14",

	"git@github.com:acme/unlisted.git": "acme/unlisted",

	"N/A": "", "n/a - vendor product": "", "TBD": "", "none": "", "-": "", "???": "", "0": "", "ask the team": "", "https://github.com/": "",
	"https://github.com/acme": "", "twin": "", "N/A.": "", "N/A: vendor": "", "n/a, vendor": "", "acme/*": "", "someone@example.com": "",
	"https://github.com/orgs/acme/repositories": "", "https://gitlab.example.com/groups/acme/platform": "", "https://dev.azure.com/acme/Retail": "",
}

func TestEverySpellingOfANameOnEachEngine(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, destination rig.Destination) {
		w := worldOn(t, destination.Open(t), "servicenow")
		w.list(listedRepositories)
		var texts, rows []string
		for text := range spellings {
			rows, texts = append(rows, fmt.Sprintf("a%d|App|%s", len(texts), text)), append(texts, text)
		}
		w.table(apps, "sys_id|name|u_repository_id", rows...)
		w.build()
		linked, explained := map[string][]string{}, w.rows("SELECT DISTINCT id FROM $.unlinked")
		// Each application here stands alone, so a bare name counts although it yields to the others.
		for _, row := range w.rows("SELECT application_id, repository_id FROM $.nowlake_links WHERE repository_id IS NOT NULL") {
			application, repository, _ := strings.Cut(row, "|")
			linked[application] = append(linked[application], repository)
		}
		l, err := lake.Open(t.Context(), w.engine, "servicenow")
		require.NoError(t, err)
		answers, err := owners.Finder{Lake: l}.Find(t.Context(), texts)
		require.NoError(t, err)
		for i, text := range texts {
			application, want := fmt.Sprint("a", i), strings.Fields(spellings[text])
			assert.ElementsMatch(t, want, linked[application], "the link of %q", text)
			if len(want) == 0 {
				assert.Contains(t, explained, application, "%q is among the unlinked", text)
			}
			found := map[string]bool{}
			for _, answer := range answers[text] {
				if answer.RepositoryID != "" {
					found[answer.RepositoryID] = true
				}
			}
			assert.Len(t, found, len(want), "owners %q", text)
			for _, id := range want {
				assert.True(t, found[id], "owners %q gives %s", text, id)
			}
		}
		assert.NotContains(t, strings.Join(w.rows("SELECT * FROM $.nowlake_links"), " "), "secret")
	})
}

func TestRepositoriesAreTheUnionOfThreeLists(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.table(apps, "sys_id|name|number", "a|Shop|APM1", "b|Twin|APM2", "c|twin |APM3")
	w.repositories("p1|Acme/Shop", "p2|acme/old-name", "p3")
	w.list(`full_name,url,id,archived,application
acme/shop,https://github.com/acme/shop,,yes,shop
acme/new-name,,p2,,apm2
acme/api,https://github.com/acme/api,,,Twin
ACME/API,https://github.com/ACME/API,,,Nobody
acme/api,https://gitlab.example.com/acme/api,,,N/A
acme/both,,,,APM2
acme/both,,,,APM3
acme/moved,https://gitlab.example.com/acme/moved,,,
`)
	w.table("sn_devops_repository", "sys_id|name|repository_url|app",
		"1|ACME/SHOP", "2|moved|git@ssh-alias:acme/moved.git", "3|both", "4|lonely", "5|x|https://github.com/acme/own", "6|acme/tool|https://github.com", "7|N/A",
		"8|moved|https://github.com/acme/moved")
	w.settle()
	w.expect("SELECT * FROM $.repositories",
		"p1|Acme/Shop|github.com|true|silver.repositories", "p2|acme/old-name||false|silver.repositories", "p3|||false|silver.repositories",
		"ACME/API|ACME/API|github.com|false|repository_list", "gitlab.example.com/acme/api|acme/api|gitlab.example.com|false|repository_list",
		"acme/both|acme/both||false|repository_list", "acme/moved|acme/moved|gitlab.example.com|false|repository_list",
		"lonely|lonely||false|sn_devops_repository", "acme/own|acme/own|github.com|false|sn_devops_repository", "acme/tool|acme/tool||false|sn_devops_repository",
		"github.com/acme/moved|acme/moved|github.com|false|sn_devops_repository")
	w.expect(linkRows, "a|p1|repository_list", "b|p2|repository_list", "b|acme/both|repository_list", "c|acme/both|repository_list")
	w.expect("SELECT reason FROM $.unlinked",
		"2 applications are named Twin; put its number in the repository list", "the repository list names Nobody, but no application has that name or number")
	w.expect("SELECT gap, application_id FROM $.ownership_gaps WHERE repository_id IN ('p1', 'acme/both')", "several_applications|b", "several_applications|c")

	w.in.List = nil
	w.settle()
	w.expect(linkRows)
	w.expect("SELECT repository_id FROM $.repositories WHERE listed_in = 'repository_list'")
}

func TestAURLWhosePathIsNotTheFullName(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.table(apps, "sys_id|name|u_repository_id", "a|Shop", "b|Pipelines", "c|Docs|https://example.com/docs/home")
	w.list(`full_name,url,application
Retail/cart,https://dev.azure.com/acme/Retail/_git/cart,Shop
acme/rooted,https://tools.example.com/gitlab/acme/rooted,
acme/site,https://example.com/docs/home,Shop
labs/cart,https://dev.azure.com/acme/Retail/_git/cart,Docs
`)
	w.table("sn_devops_app", "sys_id|name|business_app", "d|D|b")
	w.table("sn_devops_repository", "sys_id|name|repository_url|app", "1|rooted|https://tools.example.com/gitlab/acme/rooted.git|d")
	w.settle()
	w.expect("SELECT repository_id FROM $.repositories", "Retail/cart", "acme/rooted", "acme/site", "labs/cart")
	w.expect(linkRows, "a|Retail/cart|repository_list", "a|acme/site|repository_list", "c|labs/cart|repository_list",
		"b|acme/rooted|sn_devops_repository", "c|docs/home|u_repository_id")
}

func TestANumberThatIsNoCode(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.table(apps, "sys_id|name|u_app_id", "a|A|27001", "b|B|44228")
	w.repositories("1|sec/iso-27001-policies", "2|sec/CVE-2021-44228-scanner", "3|sec/ISO_IEC_27001", "4|sec/repro-issue-44228", "5|acme/paradiso-27001")
	w.build()
	w.expect("SELECT application_id, repository_id, confidence FROM $.repository_owners", "a|5|inferred")
}
