package bundle

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/tests/user"
)

const password = ` it's "a" $(secret) \n-%s `

// shell runs the scripts with testdata/databricks in place of the CLI, and a go that only logs its arguments.
type shell struct {
	t     *testing.T
	state string
	env   map[string]string
}

func newShell(t *testing.T) *shell {
	state := t.TempDir()
	testdata, err := filepath.Abs("testdata")
	require.NoError(t, err)
	return &shell{t, state, map[string]string{
		"PATH": testdata + ":/usr/bin:/bin", "STATE": state,
		"SERVICENOW_URL": "dev12345", "SERVICENOW_USERNAME": "reader", "SERVICENOW_PASSWORD": password,
	}}
}

// deployTo tells the fake CLI what the bundle holds for a target.
func (s *shell) deployTo(target string) {
	resolved := Load(s.t, target, "/files").Config
	text, err := json.Marshal(resolved)
	require.NoError(s.t, err)
	require.NoError(s.t, os.WriteFile(filepath.Join(s.state, "bundle.json"), text, 0o600))
	for name, script := range resolved["scripts"].(Object) {
		var text strings.Builder
		for variable, value := range script.(Object)["env"].(Object) {
			fmt.Fprintf(&text, "export %s=%s\n", variable, shellescape.Quote(value.(string)))
		}
		text.WriteString(script.(Object)["content"].(string))
		require.NoError(s.t, os.WriteFile(filepath.Join(s.state, name+".sh"), []byte(text.String()), 0o600))
	}
}

func (s *shell) exits(status int, script string, args ...string) string {
	s.t.Helper()
	command := exec.Command(filepath.Join(user.Root(), "scripts", script), args...)
	command.Dir = s.state
	for name, value := range s.env {
		command.Env = append(command.Env, name+"="+value)
	}
	output, _ := command.CombinedOutput()
	require.Equal(s.t, status, command.ProcessState.ExitCode(), "%s", output)
	assert.NotContains(s.t, string(output)+strings.Join(s.calls(), ""), "$(secret)")
	return string(output)
}

func (s *shell) calls() []string {
	text, _ := os.ReadFile(filepath.Join(s.state, "calls"))
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}

func (s *shell) secrets(scope string) map[string]string {
	stored := map[string]string{}
	files, _ := filepath.Glob(filepath.Join(s.state, "scopes", scope, "*"))
	for _, file := range files {
		value, err := os.ReadFile(file)
		require.NoError(s.t, err)
		stored[filepath.Base(file)] = string(value)
	}
	return stored
}

func TestLoadSecretsStoresValuesAsTheyAreAndCanRunTwice(t *testing.T) {
	s := newShell(t)
	require.NoError(t, os.MkdirAll(filepath.Join(s.state, "scopes", "mvp-connectors-old"), 0o750))
	assert.Equal(t, "OK: servicenow secrets loaded into scope mvp-connectors\n", s.exits(0, "load-secrets.sh"))
	want := map[string]string{"servicenow_url": "dev12345", "servicenow_username": "reader", "servicenow_password": password}
	assert.Equal(t, want, s.secrets("mvp-connectors"))

	maps.Copy(s.env, map[string]string{"SERVICENOW_PASSWORD": "new", "SERVICENOW_CLIENT_ID": "id", "SERVICENOW_CLIENT_SECRET": password})
	maps.Copy(want, map[string]string{"servicenow_password": "new", "servicenow_client_id": "id", "servicenow_client_secret": password})
	s.exits(0, "load-secrets.sh")
	assert.Equal(t, want, s.secrets("mvp-connectors"))
}

func TestLoadSecretsForAnotherSourceAndScope(t *testing.T) {
	s := newShell(t)
	maps.Copy(s.env, map[string]string{"NOWLAKE_SOURCE": "ITSM", "NOWLAKE_SECRET_SCOPE": "mine", "ITSM_INSTANCE": "dev6", "ITSM_API_KEY": password})
	assert.Equal(t, "OK: itsm secrets loaded into scope mine\n", s.exits(0, "load-secrets.sh"))
	assert.Equal(t, map[string]string{"itsm_url": "dev6", "itsm_api_key": password}, s.secrets("mine"))
}

func TestLoadSecretsStoresNothingUnlessAllIsThere(t *testing.T) {
	s := newShell(t)
	maps.Copy(s.env, map[string]string{"SERVICENOW_URL": "", "SERVICENOW_USERNAME": "", "SERVICENOW_CLIENT_ID": "id"})
	assert.Contains(t, s.exits(2, "load-secrets.sh"), "export these first: SERVICENOW_URL SERVICENOW_CLIENT_SECRET SERVICENOW_USERNAME\n")
	assert.Empty(t, s.calls())

	s = newShell(t)
	s.env["FAIL"] = "put-secret"
	output := s.exits(1, "load-secrets.sh")
	assert.Contains(t, output, "could not store servicenow_url")
	assert.NotContains(t, output, "OK")
}

func TestInstall(t *testing.T) {
	steps := func(s *shell) []string {
		return slices.DeleteFunc(s.calls(), func(call string) bool { return strings.HasPrefix(call, "databricks secrets") })
	}
	const count = "go run ./cmd/nowlake count business_applications app_cis app_repo_mapping"
	s := newShell(t)
	s.deployTo("dev")
	s.exits(0, "install.sh")
	assert.Equal(t, []string{
		"databricks bundle validate --output json", "databricks bundle run load_secrets", "databricks bundle deploy",
		"databricks bundle run servicenow_ingest", "databricks bundle run row_counts", count,
	}, steps(s))
	assert.Contains(t, s.exits(0, "install.sh"), "OK: servicenow secrets loaded into scope mvp-connectors\n")

	s = newShell(t)
	s.deployTo("prod_lakeflow")
	s.exits(0, "install.sh", "prod_lakeflow", "--profile", "work")
	const options = " --target prod_lakeflow --profile work"
	assert.Equal(t, []string{
		"databricks bundle validate --output json" + options, "databricks bundle run load_secrets" + options,
		"databricks bundle run create_connection" + options, "go run ./cmd/nowlake lakeflow connect --connection servicenow",
		"databricks bundle deploy" + options, "databricks bundle run servicenow_ingest" + options, "databricks bundle run row_counts" + options, count,
	}, steps(s))

	for _, failing := range []string{"validate", "deploy", "servicenow_ingest"} {
		s = newShell(t)
		s.deployTo("dev")
		s.env["FAIL"] = failing
		s.exits(1, "install.sh")
		assert.Contains(t, s.calls()[len(s.calls())-1], failing, "nothing follows a step that failed")
	}
}
