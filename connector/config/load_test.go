package config

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func loadText(t *testing.T, text string, env map[string]string, flags map[string]any) (*Config, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile(DefaultFile, []byte(text), 0o600))
	return Load("", func(name string) string { return env[name] }, flags)
}

const cleanSettings = `cmdb: false
tables:
  - name: incident
    exclude: [close_notes, description]
    display_values: true
    start: 2026-07-01
    sweep_every: 36h
  - name: problem
`

func TestSettingsAsPeopleSaveThem(t *testing.T) {
	want, err := loadText(t, cleanSettings, nil, nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"close_notes", "description"}, want.Tables[0].Exclude)
	assert.Equal(t, time.Date(2026, 7, 1, 0, 0, 0, 0, time.UTC), want.Tables[0].Start)

	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(cleanSettings)
	require.NoError(t, err)
	variants := []string{"\ufeff" + cleanSettings, strings.ReplaceAll(cleanSettings, "\n", "\r\n"), utf16}
	for old, typed := range map[string][]string{
		"[close_notes, description]": {"Description; close_notes", "description, close_notes,", `["description close_notes"]`},
		"name: incident":             {"name: ' Incident '"},
		"- name: problem":            {"- PROBLEM"},
		"true":                       {"yes", `"True"`},
		"2026-07-01":                 {`"2026-07-01"`, "2026-07-01 00:00", "2026/07/01", "1 Jul 2026"},
		"36h":                        {"1d12h", "36 h"},
		"cmdb: false":                {"cmdb: off\nservicenow:\nsource:"},
	} {
		for _, one := range typed {
			variants = append(variants, strings.Replace(cleanSettings, old, one, 1))
		}
	}
	for _, text := range variants {
		got, err := loadText(t, text, nil, nil)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
}

func TestEveryFaultAtOnce(t *testing.T) {
	_, err := loadText(t, `
servicenow: {max_conections: 2, auth: oauth, password: hunter2, timezone: Berlin, timeout: 30}
catalog: main
tables:
  - {name: incident, exlude: [a], page_size: many, start: 01/02/2026}
  - {name: Change Request}
  - {name: problem, as: incident, mask: sys_id}
  - 42.5
`, nil, nil)
	require.ErrorAs(t, err, &Error{})
	for _, fault := range []string{
		"servicenow.max_conections is not a setting; did you mean max_connections?", "servicenow.auth is \"oauth\"",
		"servicenow.password: credentials never go in a file", "Europe/Berlin", "a number and a unit", "--warehouse-id",
		"tables[0].exlude is not a setting; did you mean exclude?", "tables[0].page_size", "needs the form 2026-07-01", "not its label",
		"would both be stored as incident", "sys_id cannot be excluded or masked", `"42.5"`,
	} {
		assert.ErrorContains(t, err, fault)
	}
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestASecondDocumentIsNotIgnored(t *testing.T) {
	_, err := loadText(t, "---\ncmdb: true\n---\ntables: [{name: sys_user, exclude: email}]\n", nil, nil)
	assert.ErrorContains(t, err, "---")
	_, err = loadText(t, "---\ncmdb: true\n---\n", nil, nil)
	assert.NoError(t, err)
}

func TestLayers(t *testing.T) {
	const file = "{db: file.duckdb, secret_scope: file, servicenow: {max_connections: 2}, table_defaults: {page_size: 50}, tables: [{name: sys_user, query: active=true}]}"
	env := map[string]string{"NOWLAKE_DB": "env.duckdb", "NOWLAKE_SECRET_SCOPE": "env"}
	got, err := loadText(t, file, env, map[string]any{"db": "flag.duckdb"})
	require.NoError(t, err)
	assert.Equal(t, []any{"flag.duckdb", "env", 2, "basic"}, []any{got.DB, got.SecretScope, got.ServiceNow.MaxConnections, got.ServiceNow.Auth})
	require.Len(t, got.Tables, 11)
	users := got.Tables[4]
	assert.Equal(t, []any{"active=true", 50, true}, []any{users.Query, users.PageSize, users.Optional})
	assert.Contains(t, users.Columns, "email", "an entry for a default table keeps what it does not set")

	folder, err := os.Getwd()
	require.NoError(t, err)
	t.Chdir(t.TempDir())
	got, err = Load(filepath.Join(folder, DefaultFile), func(string) string { return "" }, nil)
	require.NoError(t, err)
	assert.Equal(t, filepath.Join(folder, "file.duckdb"), got.DB)
}

func TestFilesBesideLinkedSettings(t *testing.T) {
	target := t.TempDir()
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile(filepath.Join(target, "prod.yml"), []byte("servicenow: {ca_file: ca.pem}"), 0o600))
	require.NoError(t, os.Symlink(filepath.Join(target, "prod.yml"), DefaultFile))
	require.NoError(t, errors.Join(os.WriteFile(filepath.Join(target, "ca.pem"), nil, 0o600), os.WriteFile("mapping.yaml", nil, 0o600)))
	none := func(string) string { return "" }
	got, err := Load("", none, nil)
	require.NoError(t, err)
	assert.True(t, sameFile(filepath.Join(target, "ca.pem"), got.ServiceNow.CAFile))
	assert.Equal(t, "mapping.yaml", got.Mapping)

	require.NoError(t, errors.Join(os.WriteFile("ca.pem", nil, 0o600), os.WriteFile("nowlake.duckdb", nil, 0o600)))
	_, err = Load("", none, map[string]any{"catalog": "main", "warehouse_id": "1"})
	assert.ErrorContains(t, err, "servicenow.ca_file may be")
	assert.NotContains(t, err.Error(), "lake belongs", "Databricks needs no file")

	got, err = Load(os.DevNull, none, nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"nowlake.duckdb", ""}, []string{got.DB, got.Mapping}, "the demo takes nothing from the working folder")
}

func TestAPreflightGetsWhatIsSound(t *testing.T) {
	_, _ = loadText(t, "{cmdb: false, kafka: {brokers: [a, b], timeout: 1}, tables: [null, incident, {name: task, mode: x}]}", nil, nil)
	got, err := LoadPartial("", func(string) string { return "" }, map[string]any{"watch.interval": "soon"})
	require.Error(t, err)
	assert.Equal(t, []any{[]string{"a:9092", "b:9092"}, 30 * time.Second, 10 * time.Second}, []any{got.Kafka.Brokers, got.Kafka.Timeout, got.Watch.Interval})
	require.Len(t, got.Tables, 1)
	assert.Equal(t, "incident", got.Tables[0].Name)
}

type vault map[string]string

func (v vault) Secret(_ context.Context, scope, key string) (string, bool, error) {
	value, found := v[scope+"/"+key]
	return value, found, nil
}

func TestOneSourceIsNeverGivenAnothersPassword(t *testing.T) {
	ctx := context.Background()
	env := map[string]string{"SERVICENOW_URL": "first", "SERVICENOW_PASSWORD": "first's"}
	scope := vault{"s/servicenow_username": "first's user", "s/itsm_url": "second", "s/itsm_user": "second's user"}
	secrets, err := NewSecrets(ctx, &Config{Source: "itsm", SecretScope: "s"}, func(name string) string { return env[name] }, scope)
	require.NoError(t, err)
	values, err := secrets.Require(ctx, "URL", "USERNAME", "PASSWORD")
	assert.Equal(t, map[string]string{"URL": "second", "USERNAME": "second's user", "PASSWORD": ""}, values)
	assert.ErrorContains(t, err, "ITSM_PASSWORD is not set")
	assert.ErrorContains(t, err, "itsm_password")
}
