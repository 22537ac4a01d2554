package serve

import (
	"context"
	"log/slog"
	"strconv"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/serve/events"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/serve/response"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// publish logs the findings of a real write and records them as Events, for users whose tools show no warnings.
func (h *Hooks) publish(hook Hook, review *admissionReview, findings validation.Findings) {
	// The webhook for deletions is registered as having no side effects.
	if review.dryRun || review.isDeletion() {
		return
	}
	if !findings.Denied() {
		h.downgrades.report(review, findings)
	}
	if h.events != nil && review.subject == clusterKind {
		h.events.Record(review.asWrite(hook, findings))
	}
}

const (
	maxAudited = 20
	maxReason  = 500
)

// Only rules and paths go into logs: a message may quote the user's values.
func auditAnnotations(findings validation.Findings) map[string]string {
	lists := map[validation.Severity][]string{}
	for _, f := range findings[:min(len(findings), maxAudited)] {
		lists[f.Severity] = append(lists[f.Severity], f.Rule.ID+" at "+response.FieldText(f.Field, maxReason))
	}
	annotations := map[string]string{}
	for severity, list := range lists {
		annotations[string(severity)] = strings.Join(list, "; ")
	}
	if len(findings) > maxAudited {
		annotations["omitted"] = strconv.Itoa(len(findings) - maxAudited)
	}
	return annotations
}

func logFindings(hook Hook, review *admissionReview, answer *admissionResponse) {
	level, message := slog.LevelDebug, "allowed with warnings"
	if answer.Status != nil {
		level, message = slog.LevelInfo, "denied"
	}
	if slog.Default().Enabled(context.Background(), level) {
		slog.Log(context.Background(), level, message,
			"hook", hook, "uid", review.uid, "user", review.user, "operation", review.operation,
			"namespace", review.resource().Namespace(), "name", review.name(), "findings", answer.AuditAnnotations)
	}
}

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

// HasSideEffects reports whether a request that is not a dry run may change anything.
func (h *Hooks) HasSideEffects() bool { return h.events != nil }

func (r *admissionReview) asWrite(hook Hook, findings validation.Findings) events.Write {
	w := events.Write{Namespace: r.object.Namespace(), Name: r.object.Name(), Findings: findings}
	switch {
	case r.old != nil:
		w.UID = types.UID(rawjson.String(r.old.Metadata.Get("uid")))
	case findings.Denied():
		// Each retry has another UID, and perhaps another name. Both are dropped, so that its Events count as repeats.
		if prefix := r.generateName(); prefix != "" && (w.Name == "" || strings.HasPrefix(w.Name, prefix)) {
			w.Name = prefix
		}
	case hook == Validate:
		// Until the mutating phase is over, a UID is the client's, and will be replaced.
		w.UID = types.UID(rawjson.String(r.object.Metadata.Get("uid")))
	}
	return w
}
