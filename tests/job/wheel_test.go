// Package job runs the bundle's tasks as Databricks would.
package job

import (
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/sha256"
	"debug/elf"
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/simulator"
	"nowlake/tests/bundle"
	"nowlake/tests/rig"
	"nowlake/tests/rig/workspace"
	"nowlake/tests/user"
)

const jobKey = "servicenow_ingest"

func TestTheWheel(t *testing.T) {
	user.Binary(t) // so that a change to the sources makes go test run this again
	folder := t.TempDir()
	build := strings.Fields(bundle.Read(t)["artifacts"].(bundle.Object)["nowlake"].(bundle.Object)["build"].(string))
	output(t, build[0], append(build[1:], "-o", folder)...)
	wheels, _ := filepath.Glob(filepath.Join(folder, "*.whl"))
	require.Len(t, wheels, 1)

	t.Run("holds static binaries for both architectures", func(t *testing.T) { checkContent(t, wheels[0]) })
	t.Run("installed", func(t *testing.T) {
		python := install(t, wheels[0])
		t.Run("a failing run fails the task with its cause", func(t *testing.T) { checkFailure(t, python) })
		t.Run("a signal reaches the binary", func(t *testing.T) { checkSignal(t, python) })
		t.Run("fills Silver through four faults", func(t *testing.T) { checkRun(t, python) })
	})
}

func output(t *testing.T, program string, args ...string) string {
	t.Helper()
	command := exec.Command(program, args...)
	command.Dir = user.Root()
	text, err := command.CombinedOutput()
	require.NoError(t, err, "%s", text)
	return strings.TrimSpace(string(text))
}

func checkContent(t *testing.T, wheel string) {
	archive, err := zip.OpenReader(wheel)
	require.NoError(t, err)
	defer archive.Close()
	record, err := fs.ReadFile(archive, "nowlake-0.0.0.dist-info/RECORD")
	require.NoError(t, err)
	for name, machine := range map[string]elf.Machine{"nowlake/nowlake-amd64": elf.EM_X86_64, "nowlake/nowlake-arm64": elf.EM_AARCH64} {
		content, err := fs.ReadFile(archive, name)
		require.NoError(t, err)
		hash := sha256.Sum256(content)
		assert.Contains(t, string(record), fmt.Sprintf("%s,sha256=%s,%d\n", name, base64.RawURLEncoding.EncodeToString(hash[:]), len(content)))
		binary, err := elf.NewFile(bytes.NewReader(content))
		require.NoError(t, err)
		assert.Equal(t, machine, binary.Machine)
		assert.False(t, slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }), "%s needs a loader", name)
	}
}

// install makes a clean environment with the wheel in it, and returns its Python. Like a
// job's, it finds the real Databricks SDK already there, and testdata/dbruntime to sign in with.
func install(t *testing.T, wheel string) string {
	tools := filepath.Join(cmp.Or(os.Getenv("NOWLAKE_TOOLS"), filepath.Join(user.Root(), ".tools")), "venv", "bin", "python")
	if _, err := os.Stat(tools); err != nil || runtime.GOOS != "linux" {
		t.Skip("needs Linux, and the Python tools that scripts/test.sh installs")
	}
	venv := t.TempDir()
	output(t, tools, "-m", "venv", "--without-pip", venv)
	python := filepath.Join(venv, "bin", "python")
	const packages = "import sysconfig; print(sysconfig.get_path('purelib'))"
	preinstalled := output(t, tools, "-c", packages) + "\n" + filepath.Join(user.Root(), "tests", "job", "testdata") + "\n"
	require.NoError(t, os.WriteFile(filepath.Join(output(t, python, "-c", packages), "runtime.pth"), []byte(preinstalled), 0o600))
	output(t, tools, "-m", "pip", "--python", python, "install", "--no-index", "--disable-pip-version-check", wheel)
	return python
}

// task is the dev target's, with a small CMDB whose credentials are in the scope alone.
type task struct {
	*exec.Cmd
	*user.User
	output bytes.Buffer
}

func newTask(t *testing.T, python string, d rig.Destination) *task {
	sim := simulator.New(simulator.Options{})
	sim.GenerateCMDB(simulator.CMDBOptions{Seed: 1, Applications: 8, Customised: true})
	task := &task{User: user.New(t, sim, d)}
	for key, value := range map[string]string{"url": task.Server.URL, "username": sim.Username, "password": sim.Password} {
		d.Workspace.PutSecret("mvp-connectors", "servicenow_"+key, value)
	}
	job := bundle.Load(t, "dev", task.User.Dir).Jobs[jobKey]
	wheel := job.Tasks[0].PythonWheelTask
	start := fmt.Sprintf("import %s; %[1]s.%s()", wheel.PackageName, wheel.EntryPoint)
	task.Cmd = exec.CommandContext(t.Context(), python, append([]string{"-B", "-c", start}, bundle.Arguments(t, job, "sync", time.Now().UnixMilli(), nil)...)...)
	task.Cancel = func() error { return task.Process.Signal(syscall.SIGTERM) }
	task.Cmd.Dir, task.Stdout, task.Stderr = t.TempDir(), &task.output, &task.output
	task.Cmd.Env = []string{
		"HOME=" + task.Cmd.Dir, "DATABRICKS_RUNTIME_VERSION=client.4", "DATABRICKS_RATE_LIMIT=1000",
		"RUNTIME_HOST=" + d.Workspace.URL, "RUNTIME_TOKEN=" + d.Workspace.Token,
	}
	return task
}

func checkFailure(t *testing.T, python string) {
	standIn := workspace.New(t)
	task := newTask(t, python, rig.Destination{Workspace: standIn})
	standIn.PutSecret("mvp-connectors", "servicenow_password", "an-old-password")
	require.Error(t, task.Run())
	assert.Regexp(t, `(?m)^nowlake: .*refused to sign in`, task.output.String(), "the output is relayed")
	assert.Regexp(t, `RuntimeError: nowlake: .*the user name or password is wrong.*\(exit status 1\)`, task.output.String())
	assert.NotContains(t, task.output.String(), "an-old-password")
	assert.NotContains(t, task.output.String(), standIn.Token)
}

func checkSignal(t *testing.T, python string) {
	task := newTask(t, python, rig.Destination{Workspace: workspace.New(t)})
	started := make(chan struct{})
	task.Sim.OnRequest(func(simulator.Request) *simulator.Fault {
		<-started
		assert.NoError(t, task.Process.Signal(syscall.SIGTERM))
		return simulator.Stall
	})
	require.NoError(t, task.Cmd.Start())
	close(started)
	require.Error(t, task.Wait())
	assert.Regexp(t, `RuntimeError: nowlake: .*\(exit status 1\)`, task.output.String(), "the binary stopped by itself")
}

func checkRun(t *testing.T, python string) {
	d := rig.Databricks(t)
	task, w := newTask(t, python, d), d.Workspace
	const settings = "tables: [{name: cmdb_ci_business_app, exclude: [short_description]}]"
	task.Settings(settings)
	w.FailRequests(workspace.Warehouse, 5, workspace.Unavailable)
	w.FailRequests(workspace.Upload, 1, workspace.Broken)
	w.FailStatements("MERGE INTO `appsec_dev`.`bronze_servicenow`.`business_applications`", 1, workspace.Resend)
	w.FailStatements("MERGE INTO `appsec_dev`.`silver`.`applications`", 2, workspace.Conflict)

	require.NoError(t, task.Run(), "%s", &task.output)
	assert.Contains(t, task.output.String(), "Complete after")
	assert.Zero(t, w.Heal(), "every fault happened")
	assert.NotEmpty(t, w.Uploads())
	assert.Empty(t, w.Staged())
	assert.Contains(t, strings.Join(w.Statements(), "\n"), "(job run "+bundle.JobRun+")", "the lease names its holder")

	for _, statement := range w.Statements() {
		// Delta's log would keep the least and the greatest name for good.
		if regexp.MustCompile("CREATE (OR REPLACE )?TABLE [^.]*\\.`silver_servicenow`").MatchString(statement) && !strings.Contains(statement, "coverage_history") {
			assert.Contains(t, statement, "delta.dataSkippingStatsColumns")
		}
	}

	untroubled := user.New(t, task.Sim, rig.DuckDB(t))
	untroubled.Settings(settings)
	untroubled.OK("run")
	for _, query := range []string{
		"SELECT * FROM silver.applications ORDER BY application_id",
		"SELECT * FROM silver.app_repo_mapping ORDER BY application_id, repository_id",
		"SELECT sys_id, _row_hash FROM bronze_servicenow.business_applications ORDER BY sys_id",
	} {
		want := untroubled.Rows(query)
		require.NotEmpty(t, want, query)
		assert.Equal(t, want, task.Rows(query), query)
	}
}
