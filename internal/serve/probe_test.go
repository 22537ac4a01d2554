package serve

import (
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
)

// invalidProbe has a probe's annotation, and a spec that the rules deny.
const invalidProbe = "{metadata: {annotations: {" + api.AllowAnnotation + ": " + api.ProbeMark + "}}, spec: {labels: {a: b c}}}"

func TestAProbeGetsAWarningThatIsNotAFinding(t *testing.T) {
	h, writes := recordingHooks(t)
	response, _ := admit(t, h, Validate, admissionOf(`"dryRun":true,`+creating(invalidProbe)))
	if !response.Allowed || len(response.Warnings) != 1 || !strings.Contains(response.Warnings[0], api.ProbeMark) {
		t.Errorf("got %+v", response)
	}
	if counted := testutil.CollectAndCount(h.metrics.findings); counted > 0 || len(response.AuditAnnotations) > 0 || len(writes.subjects) > 0 {
		t.Errorf("%d findings counted, audit annotations %q, Events for %q", counted, response.AuditAnnotations, writes.subjects)
	}
}

func TestTheProbeAnnotationSkipsNoOtherValidation(t *testing.T) {
	for name, request := range map[string]string{
		"a real create":          creating(invalidProbe),
		"a real update":          updating("spec: {}", invalidProbe),
		"a dry run of an update": `"dryRun":true,` + updating("spec: {}", invalidProbe),
	} {
		h := newHooks(t)
		response, _ := admit(t, h, Validate, admissionOf(request))
		counted := testutil.ToFloat64(h.metrics.findings.WithLabelValues("child-refused", "deny"))
		if response.Allowed || response.AuditAnnotations["deny"] != "child-refused at spec.labels[a]" || counted != 1 {
			t.Errorf("%s: %v denials counted, and got %+v", name, counted, response)
		}
	}
}
