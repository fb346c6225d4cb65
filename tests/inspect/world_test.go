// Package inspect_test drives the commands that only look: check, status, init, tables, diagram and query.
package inspect_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"

	"nowlake/connector/simulator"
	"nowlake/tests/rig"
	"nowlake/tests/user"
)

// newUser has a small CMDB and an empty local destination.
func newUser(t *testing.T, options simulator.Options) *user.User {
	sim := simulator.New(options)
	sim.GenerateCMDB(simulator.CMDBOptions{Seed: 1, Applications: 8, Customised: true})
	return user.New(t, sim, rig.DuckDB(t))
}

// userWithNoFlags leaves the destination to the settings.
func userWithNoFlags(t *testing.T) *user.User {
	u := newUser(t, simulator.Options{})
	u.Destination = rig.Destination{}
	return u
}

func addView(sim *simulator.Instance) {
	sim.CreateView(simulator.View{
		Name: "u_view",
		Left: simulator.ViewSide{Table: "incident", Prefix: "i", On: "caller_id"}, Right: simulator.ViewSide{Table: "sys_user", Prefix: "u", On: "sys_id"},
	})
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &value), text)
	return value
}

func files(t *testing.T, folder string) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(folder)
	require.NoError(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// terminal is a command on a pseudo-terminal.
type terminal struct {
	t       *testing.T
	command *exec.Cmd
	keys    *os.File
	ended   chan struct{}

	mu     sync.Mutex
	screen string
	// seen is how much of the screen earlier answers have used up.
	seen int
}

func onTerminal(t *testing.T, u *user.User, args ...string) *terminal {
	t.Helper()
	s := &terminal{t: t, command: exec.CommandContext(t.Context(), user.Binary(t), args...), ended: make(chan struct{})}
	s.command.Dir = u.Dir
	for name, value := range u.Env {
		s.command.Env = append(s.command.Env, fmt.Sprint(name, "=", value))
	}
	var err error
	s.keys, err = pty.StartWithSize(s.command, &pty.Winsize{Rows: 50, Cols: 200})
	require.NoError(t, err)
	go func() {
		defer close(s.ended)
		for buffer := make([]byte, 4096); ; {
			n, err := s.keys.Read(buffer)
			s.mu.Lock()
			s.screen += string(buffer[:n])
			s.mu.Unlock()
			if err != nil {
				return
			}
		}
	}()
	return s
}

// answer waits for a question and types a line.
func (s *terminal) answer(question, line string) {
	s.t.Helper()
	require.Eventually(s.t, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		i := strings.Index(s.screen[s.seen:], question)
		if i >= 0 {
			s.seen += i + len(question)
		}
		return i >= 0
	}, time.Minute, 5*time.Millisecond, "waiting for %q", question)
	_, err := s.keys.WriteString(line + "\r")
	require.NoError(s.t, err)
}

// exits returns all that was shown.
func (s *terminal) exits(status int) string {
	s.t.Helper()
	_ = s.command.Wait() // the status says it all
	<-s.ended
	require.NoError(s.t, s.keys.Close())
	require.Equal(s.t, status, s.command.ProcessState.ExitCode(), s.screen)
	return s.screen
}
