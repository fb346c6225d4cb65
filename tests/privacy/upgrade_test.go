package privacy

import (
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/simulator"
)

var firstRelease = flag.String("first-release", "", "the `BINARY` of the first release, with which to write testdata again")

const (
	storedLake  = "testdata/format1.duckdb.gz"
	plainLake   = "tables: [{name: incident, display_values: true}]"
	maskedLater = "tables: [{name: incident, display_values: true, mask: [short_description]}]"
)

// openFirstRelease gives a lake in which that release erased a person and a component, and masked a column after the load.
func openFirstRelease(t *testing.T) world {
	w := local(t)
	file := w.Destination.Flags[1]
	do := func(settings string, arguments ...string) {
		if w.Settings(settings); *firstRelease != "" {
			w.Binary = *firstRelease
			w.OK(arguments...)
		}
		w.Binary = ""
		w.Sim.Advance(time.Hour)
	}
	do(plainLake, "run")
	w.Sim.Update("cmdb_ci_appl", part, simulator.Row{"name": "renamed"})
	w.Write("mapping.yml", "default_organization: acme")
	do(plainLake, "run")
	w.Sim.Update("cmdb_ci_appl", part, simulator.Row{"name": "hushed-part"})
	do(plainLake, "run")
	w.Sim.Update("cmdb_ci_appl", part, simulator.Row{"name": "last-name"})
	do(plainLake, "run")
	do(plainLake, "erase", "sys_user", "--record", first)
	do(maskedLater, "run")
	if *firstRelease != "" {
		lake, err := os.ReadFile(file)
		require.NoError(t, err)
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		_, err = packer.Write(lake)
		require.NoError(t, errors.Join(err, packer.Close(), os.WriteFile(storedLake, packed.Bytes(), 0o644)))
	}
	packed, err := os.ReadFile(storedLake)
	require.NoError(t, err)
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	require.NoError(t, err)
	lake, err := io.ReadAll(unpacker)
	require.NoError(t, errors.Join(err, os.WriteFile(file, lake, 0o600)))
	return w
}

func TestAnUpgradeRewritesNothingAndCheckNamesWhatIsLeft(t *testing.T) {
	w := openFirstRelease(t)
	before := w.Dump()
	assert.NotContains(t, w.run(maskedLater, "--accept-new-url"), "took")
	after := w.Dump()
	for table, rows := range before {
		if strings.HasPrefix(table, "bronze") && !strings.Contains(table, "nowlake_state") {
			assert.Subset(t, after[table], rows, table)
		}
	}
	assert.Len(t, after[history], len(before[history])+1, "and one more link, as a component's URL now counts")

	checked := strings.Join(strings.Fields(w.OK("check")), " ")
	assert.Contains(t, checked, "incident still holds the plain text of caller_id_display, short_description, watch_list_display in 2 stored versions")
	assert.Contains(t, checked, "`nowlake erase --leftovers`")
	w.OK("erase", "--leftovers")
	assert.NotContains(t, w.OK("check"), "personal data")
	assert.Equal(t, []string{masked("old-words")}, w.column("SELECT DISTINCT short_description FROM $.incident_history WHERE short_description IS NOT NULL"))

	// The old erasure holds under a new name.
	w.run("tables: [{name: sys_user, as: people}]")
	w.gone("Firstly")
}

func TestErasingFromTheFirstReleasesHistory(t *testing.T) {
	w := openFirstRelease(t)
	require.Contains(t, w.Holding("acme/hushed-part"), history)
	w.OK("erase", "cmdb_ci_appl", "--record", part)
	w.gone("hushed", "acme/renamed", "last-name")
	assert.Equal(t, []string{"acme/open-part", "acme/shop", "acme/till"}, w.column("SELECT repository_id FROM "+history+" ORDER BY 1"))
}

func TestOldCMDBTablesDoNotStopARunThatLeavesThemAlone(t *testing.T) {
	w := openFirstRelease(t)
	w.run("{cmdb: false, tables: [{name: sys_user_group, as: groups, exclude: [name]}]}", "--accept-new-url")
}
