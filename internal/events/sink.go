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

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
)

const (
	// The burst takes the sync of a whole fleet. The rate keeps a loop over ever new names from filling etcd.
	writesPerSecond, burst = 5, 500
	longestWrite           = 10 * time.Second
)

// sink is a record.EventSink that counts and logs its failures. The recorder calls it from one goroutine.
type sink struct {
	running  context.Context
	client   coreclient.EventsGetter
	failures prometheus.Counter
	log      kube.FailureLog
}

func newSink(ctx context.Context, config *rest.Config) (*sink, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.Burst, config.Timeout = writesPerSecond, burst, longestWrite
	client, err := coreclient.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &sink{
		running: ctx, client: client, log: kube.FailureLog{Activity: "writing Events", Level: slog.LevelWarn},
		failures: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "zookeeper_webhook_event_write_failures_total", Help: "Failed tries to write an Event.",
		}),
	}, nil
}

func (s *sink) Create(event *corev1.Event) (*corev1.Event, error) {
	return s.observe(s.client.Events(event.Namespace).Create(s.running, event, metav1.CreateOptions{}))
}

func (s *sink) Update(event *corev1.Event) (*corev1.Event, error) {
	return s.observe(s.client.Events(event.Namespace).Update(s.running, event, metav1.UpdateOptions{}))
}

func (s *sink) Patch(event *corev1.Event, patch []byte) (*corev1.Event, error) {
	events := s.client.Events(event.Namespace)
	return s.observe(events.Patch(s.running, event.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}))
}

func (s *sink) observe(event *corev1.Event, err error) (*corev1.Event, error) {
	// An Event that has expired is created anew, and a namespace that is going needs none.
	if apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return event, err
	}
	if err != nil {
		s.failures.Inc()
	}
	s.log.Record(s.running, err)
	return event, err
}
