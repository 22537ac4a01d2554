package serve

import (
	"context"
	"log/slog"
	"strconv"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// publish tells of a real write those who see no response.
func (h *Hooks) publish(hook Hook, review *admissionReview, findings validation.Findings) {
	if review.dryRun {
		return
	}
	if !findings.Denied() {
		h.lifted.report(review, findings)
	}
	if h.events != nil && review.subject == clusterKind {
		h.events.Record(review.asWrite(hook, findings))
	}
}

const (
	mostAudited   = 20
	longestReason = 500
)

// Only rules and paths go into logs: a message may quote the user's values.
func auditAnnotations(findings validation.Findings) map[string]string {
	lists := map[validation.Severity][]string{}
	for _, f := range findings[:min(len(findings), mostAudited)] {
		lists[f.Severity] = append(lists[f.Severity], f.Rule.ID+" at "+admission.FieldText(f, longestReason))
	}
	annotations := map[string]string{}
	for severity, list := range lists {
		annotations[string(severity)] = strings.Join(list, "; ")
	}
	if len(findings) > mostAudited {
		annotations["omitted"] = strconv.Itoa(len(findings) - mostAudited)
	}
	return annotations
}

func logFindings(hook Hook, review *admissionReview, response *admissionResponse) {
	level, message := slog.LevelDebug, "allowed with warnings"
	if response.Status != nil {
		level, message = slog.LevelInfo, "denied"
	}
	if slog.Default().Enabled(context.Background(), level) {
		slog.Log(context.Background(), level, message,
			"hook", hook, "uid", review.uid, "user", review.user, "operation", review.operation,
			"namespace", review.namespace(), "name", review.name(), "findings", response.AuditAnnotations)
	}
}
