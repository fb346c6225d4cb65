package watch

import (
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"nowlake/connector/lake"
	"nowlake/connector/pipeline"
	"nowlake/connector/record"
)

// copyStage is the way from the instance to Silver.
const copyStage = "copy"

// task is one stage's work, on one table or on none.
type task struct{ stage, table string }

func (t task) String() string { return strings.TrimSpace(t.table + " " + t.stage) }

// monitor keeps the metrics, and knows what is overdue.
type monitor struct {
	registry                               *prometheus.Registry
	changes, requests, published, failures *prometheus.CounterVec
	rows, current                          *prometheus.GaugeVec
	seconds                                prometheus.Histogram

	staleAfter time.Duration
	mu         sync.Mutex
	// due is when each table's next step should have succeeded, and since when each other task has been failing.
	due       map[task]time.Time
	intervals map[string]time.Duration
}

func newMonitor(staleAfter time.Duration) *monitor {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	metrics := promauto.With(prometheus.WrapRegistererWithPrefix("nowlake_", registry))
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return metrics.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	gauge := func(name, help string) *prometheus.GaugeVec {
		return metrics.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, []string{"table"})
	}
	return &monitor{
		registry: registry, staleAfter: staleAfter, due: map[task]time.Time{}, intervals: map[string]time.Duration{},

		changes:   counter("changes_total", "Changes stored in Bronze.", "table", "change"),
		requests:  counter("requests_total", "Requests for a table's rows, retries and audits included.", "table"),
		published: counter("kafka_records_total", "Records committed to Kafka.", "table"),
		failures:  counter("failures_total", "Attempts that failed.", "stage", "table"),
		rows:      gauge("rows", "Live rows in the copy."),
		current:   gauge("last_success_timestamp_seconds", "When the last poll or sync that succeeded began."),
		seconds:   metrics.NewHistogram(prometheus.HistogramOpts{Name: "step_duration_seconds", Help: "How long polls and syncs take."}),
	}
}

// expect starts a table's clock, unless it has been running since an earlier lease.
func (m *monitor) expect(table string, interval time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, known := m.intervals[table]; !known {
		m.intervals[table], m.due[task{copyStage, table}] = interval, time.Now()
	}
}

func (m *monitor) forget(table string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.due, task{copyStage, table})
}

// advanced says that a table is current, or that its load is moving.
func (m *monitor) advanced(table string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.due[task{copyStage, table}] = time.Now().Add(m.intervals[table])
}

func (m *monitor) attempted(work task, err error) {
	// A counter that is there from the first attempt shows the first failure as a rise.
	if failures := m.failures.WithLabelValues(work.stage, work.table); err != nil {
		failures.Inc()
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case err == nil && work.stage != copyStage:
		delete(m.due, work)
	case err != nil && m.due[work].IsZero():
		m.due[work] = time.Now()
	}
}

func (m *monitor) failing(work task) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return !m.due[work].IsZero()
}

func (m *monitor) stepped(report *pipeline.TableReport) {
	for change, rows := range map[record.Kind]int{record.Insert: report.Inserted, record.Update: report.Updated, record.Delete: report.Removed} {
		m.changes.WithLabelValues(report.Table, string(change)).Add(float64(rows))
	}
	m.requests.WithLabelValues(report.Table).Add(float64(report.Requests + report.AuditRequests))
	if report.Outcome == lake.Complete {
		m.advanced(report.Table)
		m.rows.WithLabelValues(report.Table).Set(float64(report.Live))
		m.current.WithLabelValues(report.Table).Set(float64(report.StartedAt.Unix()))
		m.seconds.Observe(report.Seconds)
	}
}

// serveHealth names what is stale but not why: a cause may quote the instance, and the listener has no sign-in.
func (m *monitor) serveHealth(w http.ResponseWriter, _ *http.Request) {
	var stale []string
	m.mu.Lock()
	for work, due := range m.due {
		if late := time.Since(due); late > m.staleAfter {
			stale = append(stale, fmt.Sprintf("stale: %s, %s overdue", work, late.Round(time.Second)))
		}
	}
	m.mu.Unlock()
	if slices.Sort(stale); len(stale) > 0 {
		http.Error(w, strings.Join(stale, "\n"), http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

func (m *monitor) listen(address string) (bound string, stop func(), err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return "", nil, fmt.Errorf("%w; give --listen another address", err)
	}
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{}))
	routes.HandleFunc("GET /healthz", m.serveHealth)
	server := &http.Server{Handler: routes, ReadTimeout: 10 * time.Second, WriteTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // it ends only when it is closed
	return listener.Addr().String(), func() { _ = server.Close() }, nil
}
