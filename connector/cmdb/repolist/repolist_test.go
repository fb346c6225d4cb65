package repolist_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"nowlake/connector/cmdb/repolist"
)

func read(t *testing.T, text string) (*repolist.List, error) {
	file := filepath.Join(t.TempDir(), "repos")
	require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
	return repolist.Read(file)
}

func TestACSVAsPeopleSaveIt(t *testing.T) {
	const clean = "id,full_name,archived,application\n1234,acme/shop,true,Café\n7,acme/pay,false,\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	want := []repolist.Entry{{ID: "1234", Name: "acme/shop", Archived: true, Application: "Café"}, {ID: "7", Name: "acme/pay"}}
	for _, text := range []string{
		clean, utf16, strings.ReplaceAll(clean, "\n", "\r"),
		"\ufeffsep=;\r\nID;Full Name;Archived;Business application;\r\n1234.0;acme/shop;TRUE;Café;\r\n;;;;\r\n7;acme/pay\r\n",
		"Repositories, \"all\" of them\n\nnotes\tapplication\tis_archived\tREPO\tid\nx\t Café\u00a0\tyes\tacme/shop\t1,234\n\t\t\tacme/pay\t7",
		"id, org, name, archived, app\n1234, acme, shop, 1, \"Café\"\nid, org, name, archived, app\n7, acme, pay, 0,\n",
	} {
		list, err := read(t, text)
		require.NoError(t, err, text)
		assert.Equal(t, want, list.Entries, text)
	}
}

func TestOtherForms(t *testing.T) {
	for text, want := range map[string][]repolist.Entry{
		"acme/a\r\n\r\nhttps://me:token@git.example.com/acme/b.git\r\n": {{Name: "acme/a"}, {URL: "https://git.example.com/acme/b.git"}},
		`[{"id":"R_1","nameWithOwner":"acme/a","isArchived":true,"url":"https://github.com/acme/a"}]`: {
			{Name: "acme/a", URL: "https://github.com/acme/a", Archived: true},
		},
		`[{"id":"R_1","name":"a","owner":{"login":"acme"}}]`: {{Name: "acme/a"}},
		`[{"id":5,"full_name":"acme/a","url":"https://api.github.com/repos/acme/a","html_url":"https://github.com/acme/a"}]`: {
			{Name: "acme/a", URL: "https://github.com/acme/a"},
		},
		`[{"id":12345678,"name":"A","path_with_namespace":"g/s/a","archived":null}][] [[{"id":2,"path_with_namespace":"g/b"}]]`: {
			{ID: "12345678", Name: "g/s/a"}, {ID: "2", Name: "g/b"},
		},
		"{\"nameWithOwner\":\"acme/a\"}\n{\"nameWithOwner\":\"acme/b\"}\n": {{Name: "acme/a"}, {Name: "acme/b"}},
	} {
		list, err := read(t, text)
		require.NoError(t, err, text)
		assert.Equal(t, want, list.Entries, text)
	}
}

func TestABadFileIsRefusedByLineAndColumn(t *testing.T) {
	for text, fault := range map[string]string{
		"":                                     "line 1, column 1: there is no column full_name or url",
		"title,stars\nshop,3\n":                "line 1, column 1: there is no column full_name or url",
		"full_name\n":                          "lists no repository",
		"[]":                                   "lists no repository",
		"id,full_name\n1,acme/a\n2,\n":         "line 3, column 2 (full_name): the repository has no name",
		"id,full_name\n1,acme/a\n1,acme/b\n":   "line 3, column 1 (id): the id 1 is also that of acme/a",
		"id,full_name\n1.23E+11,acme/a\n":      "line 2, column 1 (id): a spreadsheet has rounded",
		"full_name,application\nacme/a,A, B\n": "line 2, column 3: the header has only 2 columns",
		"full_name,x\nacme/a,\"open\nacme/b\n": "line 2, column 2: a quote",
		"full_name,app\nacme/a,Caf\xe9\n":      "line 2, column 2 (app): the text is not UTF-8",
		"full_name\n\"acme/a, acme/b\"\n":      "line 2, column 1 (full_name): \"acme/a, acme/b\" is not the name of one",
		"x,url\n1,https://github.com/acme\n":   "line 2, column 2 (url): the URL is not that of a repository",
		"acme/a\nN/A\n":                        "line 2, column 1",
		"[\n{\"full_name\":\"a/b\"},\n{\"full": "line 3, column 7: the JSON is damaged",
		"[\n{\"description\":\"x\"}]":          "line 2, column 20: the repository has no name",
		`[{"nameWithOwner":1}]`:                "line 1, column 20: /0/nameWithOwner is not what gh",
		`{"message":"401 Unauthorized"}`:       "the repository has no name",
	} {
		_, err := read(t, text)
		assert.ErrorContains(t, err, fault, text)
	}
	_, err := repolist.Read("no-such-file.csv")
	assert.ErrorContains(t, err, "mend the setting `repositories`")
}
