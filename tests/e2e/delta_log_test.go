package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/simulator"
	"nowlake/tests/rig"
	"nowlake/tests/user"
)

// No statement takes a value out of the log, so none may get in.
func TestDeltasLogHoldsNoValueOfARecord(t *testing.T) {
	t.Parallel()
	sim := simulator.New(simulator.Options{FrozenAt: noon})
	sim.CreateTable(simulator.Table{Name: "u_note", Columns: []simulator.Column{{Name: "u_text"}}})
	sim.Insert("u_note", simulator.Row{"sys_id": "a", "u_text": "private"})
	u := user.New(t, sim, rig.Databricks(t))
	u.Settings("{cmdb: false, tables: u_note}")
	run(t, u)
	for table, field := range map[string]string{"bronze_servicenow.u_note": "_raw_payload", "silver_servicenow.u_note": "u_text"} {
		file := column(u, "SELECT _metadata.file_path FROM "+in(u, table))[0]
		commits, _ := filepath.Glob(filepath.Join(filepath.Dir(strings.TrimPrefix(file, "file:")), "_delta_log", "*.json"))
		var log string
		for _, commit := range commits {
			text, err := os.ReadFile(commit)
			require.NoError(t, err)
			log += string(text)
		}
		assert.Regexp(t, `minValues[^}]*sys_id`, log)
		assert.NotRegexp(t, `(min|max)Values[^}]*`+field, log)
		assert.NotContains(t, log, "private")
	}
}
