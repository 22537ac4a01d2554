// Package monitor repeats an audit, and serves its results as Prometheus metrics.
package monitor

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fleet"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
)

// Monitor keeps the results of the last audit.
type Monitor struct {
	audit    func(context.Context) (fleet.Audit, error)
	latest   atomic.Pointer[results]
	failures kube.FailureLog
	// logged identifies the notes and findings of the last audit, so that each is logged only when it appears.
	logged sets.Set[string]
}

// New returns a monitor that has no results yet.
func New(audit func(context.Context) (fleet.Audit, error)) *Monitor {
	m := &Monitor{audit: audit, failures: kube.FailureLog{Activity: "the audit", Level: slog.LevelError}}
	m.latest.Store(&results{})
	return m
}

// Run starts an audit at every interval, or as soon as the last one has ended, until ctx ends.
func (m *Monitor) Run(ctx context.Context, interval time.Duration) {
	wait.NonSlidingUntilWithContext(ctx, func(ctx context.Context) {
		// An audit that hangs must count as failed, or its old results would pass for current ones.
		const shortestTimeout = 10 * time.Minute
		limited, cancel := context.WithTimeout(ctx, max(interval, shortestTimeout))
		defer cancel()
		m.failures.Record(ctx, m.runOnce(limited))
	}, interval)
}

func (m *Monitor) runOnce(ctx context.Context) error {
	began := time.Now()
	audit, err := m.audit(ctx)
	if failure := cmp.Or(err, audit.Failure, ctx.Err()); failure != nil {
		m.latest.Store(m.latest.Load().afterFailure(audit, err == nil))
		return failure
	}
	m.latest.Store(m.latest.Load().afterSuccess(audit, began))
	m.logNews(audit)
	return nil
}

func (m *Monitor) logNews(audit fleet.Audit) {
	current := sets.New[string]()
	isNew := func(key string) bool {
		defer current.Insert(key)
		return !m.logged.Has(key) && !current.Has(key)
	}
	logTrouble := func(f check.Finding) {
		if f.InTrouble && isNew(fmt.Sprint(f.Subject(), " ", f.Rule)) {
			slog.Warn("in trouble", "namespace", f.Namespace, "name", f.Name, "rule", f.Rule, "message", f.Message)
		}
	}
	for _, note := range audit.Notes {
		if note != "" && isNew(note) {
			slog.Info("note", "message", note)
		}
	}
	if audit.NotCalled != nil {
		logTrouble(*audit.NotCalled)
	}
	for _, cluster := range audit.Clusters {
		for _, f := range cluster.Findings {
			logTrouble(f)
		}
	}
	m.logged = current
}

// Handler serves /metrics, and /healthz, which says only that the process is alive.
func (m *Monitor) Handler() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		prometheus.CollectorFunc(func(to chan<- prometheus.Metric) { m.latest.Load().collect(to) }),
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	mux := http.NewServeMux()
	// Each scrape holds all series in memory.
	mux.Handle("/metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4}))
	mux.HandleFunc("/healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	return mux
}
