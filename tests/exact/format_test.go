package exact

import (
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/pipeline"
	"nowlake/connector/record"
	"nowlake/connector/simulator"
	"nowlake/tests/rig"
)

var writeFormat = flag.Bool("write-format", false, "store a lake of the present format in testdata, once, for later releases to open")

// Each file in testdata is a lake as a release left it. They are never written again.
func TestEveryStoredFormatOpens(t *testing.T) {
	file := func(format int) string { return fmt.Sprintf("testdata/format%d.duckdb.gz", format) }
	// live changes the instance as it was changed then. sync is when that release ran.
	live := func(w *world, sync func()) {
		w.hide(w.ids[0])
		sync()
		w.sim.Update(table, w.ids[1], simulator.Row{"u_name": "edited"})
		w.sim.Delete(table, w.ids[2])
		sync()
	}
	if *writeFormat {
		destination := rig.DuckDB(t)
		w := worldOn(t, destination, 100)
		live(w, func() { w.sync() })
		require.NoError(t, w.engine.Close())
		lake, err := os.ReadFile(destination.Flags[1])
		require.NoError(t, err)
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		_, err = packer.Write(lake)
		require.NoError(t, errors.Join(err, packer.Close(), os.WriteFile(file(record.Format), packed.Bytes(), 0o644)))
	}
	for format := 1; format <= record.Format; format++ {
		packed, err := os.ReadFile(file(format))
		require.NoError(t, err)
		unpacker, err := gzip.NewReader(bytes.NewReader(packed))
		require.NoError(t, err)
		lake, err := io.ReadAll(unpacker)
		require.NoError(t, err)
		destination := rig.DuckDB(t)
		require.NoError(t, os.WriteFile(destination.Flags[1], lake, 0o600))

		w := worldOn(t, destination, 100)
		live(w, func() { w.sim.Advance(time.Hour) })
		assert.Zero(t, w.sync(pipeline.Request{AcceptNewURL: true}).Read, "the state still holds")
		assert.False(t, w.sync(pipeline.Request{Full: true}).Changed(), "and so does every hash")
		assert.Len(t, w.bronze(), 99+2)
	}
}
