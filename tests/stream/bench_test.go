package stream_test

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"nowlake/connector/simulator"
	"nowlake/tests/rig"
	"nowlake/tests/user"
)

var (
	duration = flag.Duration("duration", 20*time.Minute, "how long BenchmarkWatch watches")
	rate     = flag.Float64("rate", 5, "changes a second in BenchmarkWatch, over all tables")
	rowsEach = flag.Int("rows", 2000, "rows in each of BenchmarkWatch's tables")
)

const benchTables = 20

// BenchmarkWatch times each change from its commit on the instance to a read_committed consumer,
// with a 1-second interval and 20 tables. The last quarter of the time is without changes.
//
//	go test ./tests/stream -run '^$' -bench Watch -timeout 0 -duration 20m
func BenchmarkWatch(b *testing.B) {
	kafka := brokerIn(b, ownBroker(b))

	sim := simulator.New(simulator.Options{})
	var tables, topics []string
	for i := range benchTables {
		table := fmt.Sprintf("u_table_%02d", i)
		sim.GenerateTable(simulator.WideTable{Name: table, Seed: uint64(i), Rows: *rowsEach, Columns: 30})
		tables, topics = append(tables, table), append(topics, kafka.prefix+table)
	}
	u := user.New(b, sim, rig.DuckDB(b))
	u.Settings("cmdb: false\ntables: " + strings.Join(tables, ",") + "\n" + kafka.section())
	watch := startWatch(b, u)
	eventually(b, "the topics are filled", func() bool { return watch.metric("nowlake_kafka_records_total") == float64(benchTables**rowsEach) })

	timer := &stopwatch{made: map[string]time.Time{}}
	consumer := kafka.newClient(kgo.ConsumeTopics(topics...))
	for filled := 0; filled < benchTables**rowsEach; {
		filled += consumer.PollFetches(b.Context()).NumRecords()
	}
	go timer.consume(b.Context(), consumer)
	changing, stop := context.WithTimeout(b.Context(), *duration*3/4)
	defer stop()
	go timer.change(changing, sim, tables)

	fmt.Println("  time  changes  p99 since (s)  memory (MB)  file (MB)  requests/s  load average")
	for began, seen, i := time.Now(), 0, 1; i <= 20; i++ {
		sim.ResetCounters()
		time.Sleep(time.Until(began.Add(*duration / 20 * time.Duration(i))))
		delays, _ := timer.read()
		load, _ := os.ReadFile("/proc/loadavg") // Linux only
		fmt.Printf("%6s %8d %14.2f %12.0f %10.1f %11.0f  %.5s\n", time.Since(began).Round(time.Second), len(delays), percentile(delays[seen:], 99),
			watch.metric("process_resident_memory_bytes")/1e6, fileSize(u)/1e6, float64(sim.Counters().Requests)/(*duration/20).Seconds(), load)
		seen = len(delays)
	}
	delays, missing := timer.read()
	require.Zero(b, missing, "changes that never reached their topic")
	require.Zero(b, watch.metric("nowlake_failures_total"))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(percentile(delays, 50), "p50-s")
	b.ReportMetric(percentile(delays, 99), "p99-s")
	b.ReportMetric(percentile(delays, 100), "max-s")
	b.ReportMetric(watch.metric("process_cpu_seconds_total")/duration.Seconds(), "cores")
	watch.stop()
}

// stopwatch knows each change by the key that it removes, or by the number that it writes.
type stopwatch struct {
	mu     sync.Mutex
	made   map[string]time.Time
	delays []float64
}

// change makes eight updates to one insert and one delete, at random moments. It touches no row twice, as a poll would see only the second.
func (s *stopwatch) change(ctx context.Context, sim *simulator.Instance, tables []string) {
	random := rand.New(rand.NewPCG(1, 2))
	untouched := map[string][]string{}
	for _, table := range tables {
		untouched[table] = sim.IDs(table)
	}
	for n := 0; ctx.Err() == nil; n++ {
		table, name := tables[random.IntN(len(tables))], "change "+strconv.Itoa(n)
		ids, id := untouched[table], ""
		if len(ids) > 0 {
			i := random.IntN(len(ids))
			id = ids[i]
			untouched[table] = slices.Delete(ids, i, i+1)
		}
		s.mu.Lock()
		switch kind := random.IntN(10); {
		case kind == 0 || id == "":
			sim.Insert(table, simulator.Row{"u_name_1": name})
		case kind == 1:
			name = id
			sim.Delete(table, id)
		default:
			sim.Update(table, id, simulator.Row{"u_name_1": name})
		}
		s.made[name] = time.Now()
		s.mu.Unlock()
		time.Sleep(time.Duration(random.ExpFloat64() / *rate * float64(time.Second)))
	}
}

func (s *stopwatch) consume(ctx context.Context, consumer *kgo.Client) {
	for ctx.Err() == nil {
		for record := range consumer.PollFetches(ctx).RecordsAll() {
			var row map[string]string
			_ = json.Unmarshal(record.Value, &row) // a tombstone has no value
			name := cmp.Or(row["u_name_1"], string(record.Key))
			s.mu.Lock()
			if made, timed := s.made[name]; timed {
				s.delays = append(s.delays, time.Since(made).Seconds())
				delete(s.made, name)
			}
			s.mu.Unlock()
		}
	}
}

func (s *stopwatch) read() (delays []float64, missing int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.delays), len(s.made)
}

func percentile(values []float64, percent int) float64 {
	if len(values) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(values))[(len(values)*percent+99)/100-1]
}

// fileSize includes the write-ahead log.
func fileSize(u *user.User) (bytes float64) {
	for _, suffix := range []string{"", ".wal"} {
		if info, err := os.Stat(u.Destination.Flags[1] + suffix); err == nil {
			bytes += float64(info.Size())
		}
	}
	return bytes
}
