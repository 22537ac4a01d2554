package serve

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/zookeeper-webhook/zookeeper-webhook/certs"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// result is how a request ended, as the metrics label it.
type result string

const (
	allowed   result = "allowed"
	denied    result = "denied"
	converted result = "converted"
	failed    result = "error"
)

const metricPrefix = "zookeeper_webhook_"

type metrics struct {
	registry           *prometheus.Registry
	requests, findings *prometheus.CounterVec
	latency            *prometheus.HistogramVec
}

func newMetrics() *metrics {
	m := &metrics{
		registry: prometheus.NewRegistry(),
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: metricPrefix + "requests_total", Help: "Requests, by hook and result.",
		}, []string{"hook", "result"}),
		latency: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: metricPrefix + "request_duration_seconds", Help: "Time to read and answer a request, by hook and result.",
			Buckets: []float64{.0005, .001, .0025, .005, .01, .025, .1, .25, 1, 2.5, 10},
		}, []string{"hook", "result"}),
		findings: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: metricPrefix + "findings_total", Help: "Findings, by rule and severity.",
		}, []string{"rule", "severity"}),
	}
	m.registry.MustRegister(m.requests, m.latency, m.findings,
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// observer creates a hook's series at zero, so that an alert sees the first error as a rise.
func (m *metrics) observer(hook Hook) func(result, time.Duration) {
	type series struct {
		requests prometheus.Counter
		latency  prometheus.Observer
	}
	results := []result{allowed, denied, failed}
	if hook == Convert {
		results = []result{converted, failed}
	}
	all := map[result]series{}
	for _, r := range results {
		all[r] = series{m.requests.WithLabelValues(string(hook), string(r)), m.latency.WithLabelValues(string(hook), string(r))}
	}
	return func(r result, took time.Duration) {
		s := all[r]
		s.requests.Inc()
		s.latency.Observe(took.Seconds())
	}
}

func (m *metrics) count(findings validation.Findings) {
	for _, f := range findings {
		m.findings.WithLabelValues(f.Rule.ID, string(f.Severity)).Inc()
	}
}

func (m *metrics) watchCertificate(source certs.Source) {
	m.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: metricPrefix + "certificate_expiry_timestamp_seconds",
		Help: "When the serving certificate expires, or 0 without one.",
	}, func() float64 {
		certificate, err := source.GetCertificate(nil)
		if err != nil {
			return 0
		}
		return float64(certificate.Leaf.NotAfter.Unix())
	}))
}

func (m *metrics) handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{}))
	return mux
}
