package stream_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"nowlake/connector/simulator"
	"nowlake/tests/rig"
	"nowlake/tests/user"
)

func ownBroker(b *testing.B) string {
	folder := b.TempDir()
	script(b, "start", folder)
	b.Cleanup(func() { script(b, "stop", folder) })
	return folder
}

// BenchmarkThroughput fills a new topic from Bronze, and pushes a topic to an instance.
func BenchmarkThroughput(b *testing.B) {
	folder := ownBroker(b)
	perSecond := func(b *testing.B, rows int, work func()) {
		began := time.Now()
		work()
		b.ReportMetric(float64(rows)/time.Since(began).Seconds(), "rows/s")
	}
	for _, size := range []simulator.WideTable{{Rows: 300_000, Columns: 10}, {Rows: 50_000, Columns: 100}} {
		b.Run(fmt.Sprintf("publish %d rows of %d columns", size.Rows, size.Columns), func(b *testing.B) {
			kafka, sim := brokerIn(b, folder), simulator.New(simulator.Options{NoGzip: true})
			size.Name = "u_wide"
			sim.GenerateTable(size)
			u := user.New(b, sim, rig.DuckDB(b))
			u.Settings("cmdb: false\ntables: u_wide\n")
			u.OK("run")
			u.Settings("cmdb: false\ntables: u_wide\n" + kafka.section())
			perSecond(b, size.Rows, func() {
				require.Contains(b, u.OK("run", "--format", "json"), fmt.Sprint(`"kafka_records": `, size.Rows))
			})
		})
	}
	for _, load := range []struct {
		messages, partitions int
		latency              time.Duration
	}{{10_000, 1, 0}, {1000, 4, 50 * time.Millisecond}} {
		b.Run(fmt.Sprintf("push %d partitions at %s a request", load.partitions, load.latency), func(b *testing.B) {
			kafka := brokerIn(b, folder)
			u := user.New(b, newInstance(simulator.Options{Capacity: simulator.Capacity{PerRequest: load.latency}}, 0, "u_a"), rig.DuckDB(b))
			u.Sim.AllowWrites("u_a")
			kafka.create("in", int32(load.partitions))
			var messages []*kgo.Record
			for i := range load.messages {
				messages = append(messages, kgo.KeyStringRecord(fmt.Sprint("key ", i), fmt.Sprintf(`{"name":"row %d"}`, i)))
			}
			kafka.produce("in", messages...)
			u.Settings(kafka.section())
			perSecond(b, load.messages, func() { u.OK("push", "--topic", kafka.prefix+"in", "--table", "u_a", "--once") })
			require.Len(b, u.Sim.IDs("u_a"), load.messages)
		})
	}
}
