package inspect_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/config"
	"nowlake/tests/user"
)

func read(t *testing.T, u *user.User, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(u.Dir, name))
	require.NoError(t, err)
	return string(text)
}

func TestInitWithFlagsWritesSettingsThatRun(t *testing.T) {
	u := userWithNoFlags(t)
	delete(u.Env, "SERVICENOW_URL")
	screen := onTerminal(t, u, "init", "--instance", u.Server.URL+"/nav_to.do?uri=x", "--tables", "Incident; task", "--cmdb=false", "--db", "my: lake.duckdb").exits(0)
	assert.Contains(t, screen, "Ready to run")
	assert.Equal(t, []string{"nowlake.yml"}, files(t, u.Dir))
	written := read(t, u, "nowlake.yml")
	assert.NotContains(t, written, u.Sim.Password)
	u.OK("run")
	assert.Equal(t, len(u.Sim.IDs("task")), u.Count("silver_servicenow.task"))
	assert.Contains(t, files(t, u.Dir), "my: lake.duckdb")

	assert.Contains(t, u.Exits(2, "init", "--instance", u.Server.URL).Stderr, "--force")
	assert.Contains(t, u.Exits(1, "init", "--force", "--instance", u.Server.URL, "--tables", "incidnet").Stdout, "did you mean incident?")
	assert.Equal(t, written, read(t, u, "nowlake.yml"))
	u.OK("init", "--force", "--instance", u.Server.URL)
	assert.Contains(t, read(t, u, "nowlake.yml"), "cmdb: true")
}

func TestInitWithoutATest(t *testing.T) {
	u := userWithNoFlags(t)
	assert.Contains(t, u.Exits(2, "init", "--no-check", "--instance", "dev12345").Stderr, "SERVICENOW_URL is set")
	u.Env = map[string]string{}
	assert.Contains(t, u.Exits(2, "init").Stderr, "--instance")
	assert.NotContains(t, u.Exits(2, "init", "--no-check", "--instance", "https://me:hunter2@acme.example").Stderr, "hunter2")
	assert.Contains(t, u.Exits(2, "init", "--no-check", "--instance", "dev12345", "--catalog", "main").Stderr, "--warehouse-id")
	assert.Empty(t, files(t, u.Dir))

	out := u.OK("init", "--no-check", "--instance", "dev12345", "--auth", "api_key", "--catalog", "main", "--warehouse-id", "0123e5", "--config", "prod.yml")
	assert.Contains(t, out, "export SERVICENOW_API_KEY")
	settings, err := config.Load(filepath.Join(u.Dir, "prod.yml"), func(string) string { return "" }, nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"https://dev12345.service-now.com", "api_key", "main", "0123e5"},
		[]string{settings.ServiceNow.URL, settings.ServiceNow.Auth, settings.Catalog, settings.WarehouseID})
}

func TestInitAsksAndNeverShowsASecret(t *testing.T) {
	u := userWithNoFlags(t)
	u.Env = map[string]string{"HOME": u.Dir}
	s := onTerminal(t, u, "init")
	interview := func(instance, username, password string) {
		s.answer("Instance", instance)
		s.answer("Sign-in", "")
		// The password is typed ahead, as a password manager would.
		s.answer("SERVICENOW_USERNAME", username+"\r"+password)
		s.answer("Copy the CMDB", "")
		s.answer("Other tables", "incident")
		s.answer("Destination", "")
		s.answer("DuckDB file", "")
	}
	s.answer("Instance", "ftp://nowhere")
	interview(u.Server.URL, u.Sim.Username, "not-the-password")
	s.answer("or quit?", "")
	interview("", "", u.Sim.Password)
	screen := s.exits(0)

	assert.Contains(t, screen, "refused to sign in")
	assert.Contains(t, screen, "Wrote nowlake.yml")
	written := read(t, u, "nowlake.yml")
	assert.Contains(t, written, `name: "incident"`)
	assert.NotContains(t, screen+written, u.Sim.Password)
	assert.NotContains(t, screen+written, "not-the-password")

	for _, keys := range []string{"", "\x03"} {
		s = onTerminal(t, u, "init")
		s.answer("Replace nowlake.yml?", keys)
		assert.Contains(t, s.exits(1), "nothing was written")
	}
	assert.Equal(t, written, read(t, u, "nowlake.yml"))
	assert.Equal(t, []string{"nowlake.yml"}, files(t, u.Dir))
}
