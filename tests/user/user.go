// Package user drives the real binary as a person would: from a folder of their
// own, against a simulated instance and one of the rig's destinations.
package user

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"nowlake/connector/simulator"
	"nowlake/tests/rig"
)

// User has a working folder, an instance and a destination.
type User struct {
	t           testing.TB
	Dir         string
	Sim         *simulator.Instance
	Server      *simulator.Server
	Destination rig.Destination
	// Env is all of the binary's environment but the destination's. An empty value unsets a variable.
	Env map[string]string
	// Binary, if set, is run in place of this checkout's.
	Binary string
}

// New serves the instance until the test ends.
func New(t testing.TB, sim *simulator.Instance, destination rig.Destination) *User {
	t.Helper()
	server, err := sim.Start()
	require.NoError(t, err)
	t.Cleanup(server.Close)
	dir := t.TempDir()
	return &User{t: t, Dir: dir, Sim: sim, Server: server, Destination: destination, Env: map[string]string{
		"HOME":                          dir,
		"SERVICENOW_URL":                server.URL,
		"SERVICENOW_USERNAME":           sim.Username,
		"SERVICENOW_PASSWORD":           sim.Password,
		"NOWLAKE_SERVICENOW_RETRY_WAIT": "1ms",
	}}
}

// Write puts a file in the working folder.
func (u *User) Write(name, text string) {
	u.t.Helper()
	require.NoError(u.t, os.WriteFile(filepath.Join(u.Dir, name), []byte(text), 0o600))
}

// Settings writes nowlake.yml.
func (u *User) Settings(text string) { u.Write("nowlake.yml", text) }

// Result is how a command ended. Status is -1 if a signal killed it.
type Result struct {
	Status         int
	Stdout, Stderr string
}

// Process is a command that has been started.
type Process struct {
	*exec.Cmd
	stdout, stderr output
	wait           func() Result
}

// Wait waits for the command to end. It may be called more than once.
func (p *Process) Wait() Result { return p.wait() }

// Output is what the command has printed so far.
func (p *Process) Output() (stdout, stderr string) { return p.stdout.String(), p.stderr.String() }

// Start starts a command on the user's destination. It is killed when the test ends.
func (u *User) Start(args ...string) *Process {
	u.t.Helper()
	p := &Process{Cmd: exec.Command(cmp.Or(u.Binary, Binary(u.t)), slices.Concat(u.Destination.Flags, args)...)}
	p.Dir, p.Env, p.Stdout, p.Stderr = u.Dir, slices.Clone(u.Destination.Env), &p.stdout, &p.stderr
	for name, value := range u.Env {
		if value != "" {
			p.Env = append(p.Env, name+"="+value)
		}
	}
	require.NoError(u.t, p.Start())
	p.wait = sync.OnceValue(func() Result {
		_ = p.Cmd.Wait() // the status says it all
		return Result{Status: p.ProcessState.ExitCode(), Stdout: p.stdout.String(), Stderr: p.stderr.String()}
	})
	u.t.Cleanup(func() {
		_ = p.Process.Kill() // it has usually ended
		p.Wait()
	})
	return p
}

// Exits runs a command and requires its exit status.
func (u *User) Exits(status int, args ...string) Result {
	u.t.Helper()
	result := u.Start(args...).Wait()
	require.Equal(u.t, status, result.Status, "nowlake %v\n%s\n%s", args, result.Stdout, result.Stderr)
	return result
}

// OK runs a command that must succeed, and returns its standard output.
func (u *User) OK(args ...string) string {
	u.t.Helper()
	return u.Exits(0, args...).Stdout
}

// Rows runs a query with `nowlake sql`. Numbers are json.Number.
func (u *User) Rows(statement string) []map[string]any {
	u.t.Helper()
	decoder := json.NewDecoder(bytes.NewBufferString(u.OK("sql", "--format", "json", statement)))
	decoder.UseNumber()
	var rows []map[string]any
	require.NoError(u.t, decoder.Decode(&rows))
	return rows
}

// Count counts the rows of a table, or of any other FROM clause.
func (u *User) Count(from string) int {
	u.t.Helper()
	count, err := u.Rows("SELECT count(*) AS n FROM " + from)[0]["n"].(json.Number).Int64()
	require.NoError(u.t, err)
	return int(count)
}

type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}
