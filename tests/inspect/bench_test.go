package inspect_test

import (
	"fmt"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"nowlake/connector/live"
	"nowlake/connector/render"
	"nowlake/connector/simulator"
	"nowlake/tests/rig"
	"nowlake/tests/user"
)

// BenchmarkQuery reads two million values from an instance that takes no time.
func BenchmarkQuery(b *testing.B) {
	const values = 2_000_000
	for _, columns := range []int{10, 400} {
		u := user.New(b, simulator.New(simulator.Options{NoGzip: true}), rig.Destination{})
		u.Sim.GenerateTable(simulator.WideTable{Name: "u_wide", Rows: values / columns, Columns: columns})
		client := newClient(b, u)
		for _, format := range []string{render.CSV, render.JSONLines, render.Parquet} {
			b.Run(fmt.Sprintf("%d columns/%s", columns, format), func(b *testing.B) {
				for b.Loop() {
					_, err := live.Run(b.Context(), client, live.Query{Table: "u_wide", Limit: live.All}, live.Output{
						Open: func(columns []string) render.Rows { return render.NewRows(io.Discard, format, columns...) }, Progress: func(int, int) {},
					})
					require.NoError(b, err)
				}
				b.ReportMetric(float64(b.N*values)/b.Elapsed().Seconds(), "values/s")
			})
		}
	}
}
