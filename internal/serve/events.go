package serve

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/serve/events"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Recorder turns findings into Events. Record must not wait.
type Recorder interface {
	prometheus.Collector
	Record(events.Write)
}

// RecordEvents gives the hooks a side effect, which their registration must declare. Call it before the first request.
func (h *Hooks) RecordEvents(recorder Recorder) {
	h.events = recorder
	h.metrics.registry.MustRegister(recorder)
}

// HasSideEffects reports whether a request that is no dry run may change anything.
func (h *Hooks) HasSideEffects() bool { return h.events != nil }

func (r *admissionReview) asWrite(hook Hook, findings validation.Findings) events.Write {
	w := events.Write{Namespace: r.namespace(), Name: r.object.Name(), Findings: findings}
	switch {
	case r.old != nil:
		w.UID = types.UID(rawjson.String(r.old.Metadata.Get("uid")))
	case findings.Denied():
		// Each try has another UID, and perhaps another name. Without them, its Events count as repeats.
		if prefix := r.generateName(); prefix != "" && (w.Name == "" || strings.HasPrefix(w.Name, prefix)) {
			w.Name = prefix
		}
	case hook == Validate:
		// Until the mutating phase is over, a UID is the client's, and will be replaced.
		w.UID = types.UID(rawjson.String(r.object.Metadata.Get("uid")))
	}
	return w
}
