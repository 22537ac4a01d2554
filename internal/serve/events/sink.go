package events

import (
	"context"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
)

const (
	// The burst allows for a sync of all clusters at once. The rate keeps a runaway client from filling etcd.
	writesPerSecond, burst = 5, 500
	maxWrite               = 10 * time.Second
)

// Why an Event is dropped, as the metric labels it.
const (
	queueFull   = "queue-full"
	rateLimited = "rate-limited"
	writeFailed = "write-failed"
)

// sink writes Events, one at a time. client-go's recorder is not used, because it has one queue for all namespaces and does
// not count what it drops. client-go's correlator counts repeats and limits each cluster's rate.
type sink struct {
	running    context.Context
	client     coreclient.EventsGetter
	correlator *record.EventCorrelator
	failures   prometheus.Counter
	dropped    *prometheus.CounterVec
	log        kube.FailureLog
}

func newSink(ctx context.Context, config *rest.Config) (*sink, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.Burst, config.Timeout = writesPerSecond, burst, maxWrite
	client, err := coreclient.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	s := &sink{
		running: ctx, client: client, log: kube.FailureLog{Activity: "writing Events", Level: slog.LevelWarn},
		correlator: record.NewEventCorrelatorWithOptions(record.CorrelatorOptions{SpamKeyFunc: rateKey}),
		failures: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "zookeeper_webhook_event_write_failures_total", Help: "Failed tries to write an Event.",
		}),
		dropped: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "zookeeper_webhook_events_dropped_total", Help: "Events that were never written, by reason.",
		}, []string{"reason"}),
	}
	// Series start at zero, so that an alert sees the first drop as a rise.
	for _, reason := range []string{queueFull, rateLimited, writeFailed} {
		s.dropped.WithLabelValues(reason)
	}
	return s, nil
}

// rateKey omits the UID, which changes with each retry of a create. It includes the reason, so that warnings never use
// up the rate of denials.
func rateKey(event *corev1.Event) string {
	return event.InvolvedObject.Namespace + "/" + event.InvolvedObject.Name + "/" + event.Reason
}

// Describe implements prometheus.Collector.
func (s *sink) Describe(to chan<- *prometheus.Desc) {
	s.failures.Describe(to)
	s.dropped.Describe(to)
}

// Collect implements prometheus.Collector.
func (s *sink) Collect(to chan<- prometheus.Metric) {
	s.failures.Collect(to)
	s.dropped.Collect(to)
}

func (s *sink) write(event *corev1.Event) {
	correlated, err := s.correlator.EventCorrelate(event)
	if err == nil && correlated.Skip {
		s.dropped.WithLabelValues(rateLimited).Inc()
		return
	}
	if err == nil {
		err = s.send(correlated)
	}
	if apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		// A namespace that is being deleted needs no Event.
		return
	}
	if err != nil {
		s.failures.Inc()
		s.dropped.WithLabelValues(writeFailed).Inc()
	}
	s.log.Record(s.running, err)
}

// send increases the count of an earlier Event. If there is none, or it has expired, send creates an Event.
func (s *sink) send(correlated *record.EventCorrelateResult) (err error) {
	event, events := correlated.Event, s.client.Events(correlated.Event.Namespace)
	var stored *corev1.Event
	if event.Count > 1 {
		stored, err = events.Patch(s.running, event.Name, types.StrategicMergePatchType, correlated.Patch, metav1.PatchOptions{})
	}
	if event.Count <= 1 || apierrors.IsNotFound(err) {
		event.ResourceVersion = ""
		stored, err = events.Create(s.running, event, metav1.CreateOptions{})
	}
	if err == nil {
		s.correlator.UpdateState(stored)
	}
	return err
}
