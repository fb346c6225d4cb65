package model

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

const noRepositories = "no repository is listed, so none is found by its name; name a file that lists them in the setting `repositories`"

// child makes application a the parent of one component.
func (w *world) child(name string) {
	w.table("cmdb_ci_appl", "sys_id|name", "c|"+name)
	w.table("cmdb_rel_ci", "sys_id|parent|child|sys_updated_on", "r|a|c|2026-04-01")
}

func TestComponentNames(t *testing.T) {
	w := newWorld(t)
	w.table(apps, "sys_id|name", "a|App")
	w.repositories("1|Acme/Shop", "1|Acme/Shop", "2|acme/docs", "3|other/docs", "4|group/sub/deep",
		"5|acme/mirror", "6|acme/mirror", "7|x/twin", "8|y/twin", "9", "|acme/no-id")
	for _, c := range []struct {
		name               string
		plain, withDefault []string
	}{
		{"acme/shop", []string{"1"}, []string{"1"}},
		{"SHOP", []string{"1"}, []string{"1"}},
		{"\u00a0 shop\t\r\n", []string{"1"}, []string{"1"}},
		{"/acme/shop/", []string{"1"}, []string{"1"}},
		{"HTTPS://git.example.com/acme/shop.git/", []string{"1"}, []string{"1"}},
		{"git@git.example.com:acme/shop.git", []string{"1"}, []string{"1"}},
		{"deep", []string{"4"}, []string{"4"}},
		{"other/docs", []string{"3"}, []string{"3"}},
		{"acme/mirror", []string{"5", "6"}, []string{"5", "6"}},
		{"docs", nil, []string{"2"}},
		{"New-Repo.git", nil, []string{"ACME/New-Repo"}},
		{"twin", nil, nil},
		{"sub/deep", nil, nil},
		{"wrong/shop", nil, nil},
		{"Tomcat on web01", nil, nil},
		{"sh%", nil, nil},
		{".git", nil, nil},
		{" ", nil, nil},
	} {
		w.child(c.name)
		for mapping, want := range map[string][]string{"": c.plain, "default_organization: ACME/": c.withDefault} {
			w.remap(mapping)
			report := w.build()
			assert.Equal(t, want, w.rows("SELECT repository_id FROM silver.app_repo_mapping"), "%q with %q", c.name, mapping)
			assert.Equal(t, want == nil, report.Unlinked == 1, "%q with %q is listed if unlinked", c.name, mapping)
		}
	}
}

func TestNameMatchTakesTheFirstFreeStandingFiveDigits(t *testing.T) {
	w := newWorld(t)
	w.table(apps, "sys_id|name|u_app_id", "a|A|01234", "b|B|01234", "c|C|1234", "d|D|012345", "e|E|0123x", "f|F|٠١٢٣٤")
	w.repositories("dash|acme/svc-01234", "underscore|acme/a_01234_b", "owner|01234/svc", "after|acme/v012345-01234",
		"long|acme/svc-012345", "glued|acme/abc01234xyz", "second|acme/99999-01234", "short|acme/1234")
	w.settle()
	var want []string
	for _, repository := range []string{"dash", "underscore", "owner", "after"} {
		want = append(want, "a|"+repository+"|name_match", "b|"+repository+"|name_match")
	}
	w.expect(linkRows, want...)
	w.expect("SELECT application_id FROM silver.applications WHERE app_code IS NOT NULL", "a", "b")

	w.remap("name_match: off")
	w.settle()
	w.expect(linkRows)
}

func TestALinkKeepsItsTimeWhileAnyRuleGivesIt(t *testing.T) {
	const header, repository = "sys_id|name|u_app_id|u_repository_id|sys_updated_on", "a|7|"
	w := newWorld(t)
	w.table(apps, header, "a|App|12345|7|2026-02-01")
	w.child("svc-12345")
	w.repositories("7|acme/svc-12345")
	w.settle()
	w.expect(datedLinks, repository+"u_repository_id|2026-02-01")

	w.table(apps, header, "a|App|12345||2026-07-01 12:00:00")
	w.settle()
	w.expect(datedLinks, repository+"cmdb_rel_ci|2026-02-01")

	w.child("another")
	w.settle()
	w.expect(datedLinks, repository+"name_match|2026-02-01")

	w.repositories("7|acme/renamed")
	w.settle()
	w.expect(datedLinks)
	w.expect(keyRows, `servicenow|applications|a|""`)

	w.repositories("7|acme/svc-12345")
	w.settle()
	w.expect(historyRows,
		repository+"u_repository_id|2026-02-01|2026-02-01|2026-07-02",
		repository+"cmdb_rel_ci|2026-02-01|2026-07-02|2026-07-03",
		repository+"name_match|2026-02-01|2026-07-03|2026-07-04",
		repository+"name_match|2026-07-01 12:00:00|2026-07-05|")
}

func TestRepositoriesMayComeLater(t *testing.T) {
	w := newWorld(t)
	w.table(apps, "sys_id|name|u_repository_id", "a|App|Not/Known")
	w.child("shop")
	assert.Contains(t, w.settle().Notes, noRepositories)
	w.expect(linkRows, "a|Not/Known|u_repository_id")
	w.expect("SELECT repository FROM $.unlinked", "shop")

	w.create("silver.repositories", "repository_id:BIGINT|Full_Name", "42|acme/shop")
	w.settle()
	w.expect(linkRows, "a|Not/Known|u_repository_id", "a|42|cmdb_rel_ci")
	w.expect("SELECT repository FROM $.unlinked")
}

func TestTypesDoNotChangeTheRows(t *testing.T) {
	w := newWorld(t)
	for _, kind := range []string{"STRING", "BIGINT", "DECIMAL(38,10)", "DOUBLE"} {
		w.table(apps, fmt.Sprintf("sys_id|name|owned_by|u_app_id:%s|u_repository_id:%[1]s|business_criticality:%[1]s|operational_status:%[1]s", kind),
			"a|App|u|12300|123456700|0|10")
		w.table("sys_user", "sys_id|email|active:"+map[bool]string{true: "STRING", false: "BOOLEAN"}[kind == "STRING"], "u|u@example.com|false")
		w.build()
		w.expect("SELECT app_code, criticality, operational_status FROM silver.applications", "12300|0|10")
		w.expect(linkRows, "a|123456700|u_repository_id")
		w.expect("SELECT gap FROM $.ownership_gaps", "inactive_owner")
	}
}
