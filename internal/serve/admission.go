package serve

import (
	"cmp"
	"log/slog"
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/serve/response"
)

func (r *admissionReview) generateName() string {
	return rawjson.String(r.resource().Metadata.Get("generateName"))
}

// name returns the object's name for logs. In the mutating phase it may be only a prefix, or far too long.
func (r *admissionReview) name() string {
	return plaintext.Clip(cmp.Or(r.resource().Name(), r.generateName()), maxReason)
}

func (h *Hooks) admissionRoute(hook Hook, subject schema.GroupVersionKind, run phase) *route {
	admit := func(from caller, w http.ResponseWriter, body []byte) (result, *refusal) {
		review, err := parseAdmissionReview(body, subject)
		if err != nil {
			return failed, refuse(http.StatusBadRequest, "this is not a usable AdmissionReview: %s",
				plaintext.Clip(err.Error(), maxReason))
		}
		answer, outcome := admissionResponse{UID: review.uid, Allowed: true}, allowed
		if !review.isExempt() && (hook != Mutate || !review.isDeletion()) {
			verdict, why := h.decide(from, review, run)
			if why != nil && !review.isDeletion() {
				return failed, why
			}
			outcome = h.fill(&answer, hook, review, verdict)
		}
		answer.write(w, http.StatusOK)
		return outcome, nil
	}
	return &route{maxBody: maxAdmissionBody, answer: admit, refuse: refuseAdmission}
}

// decide runs a phase, and turns its failure into a refusal.
func (h *Hooks) decide(from caller, review *admissionReview, run phase) (decision, *refusal) {
	ctx, cancel := from.context()
	defer cancel()
	turn := h.workers.turnOf(review)
	defer turn.end()
	reviewer := h.reviewer
	if reviewer.State != nil {
		reviewer.State = pausingSource{reviewer.State, turn}
	}
	verdict, err := run(ctx, call{review, &reviewer, turn})
	switch {
	case turn.timedOut:
		return verdict, noRoom(ctx)
	case ctx.Err() != nil:
		return verdict, callerGone()
	case err != nil:
		// The error could quote the object.
		slog.Debug("cannot review an object", "error", err.Error())
		return verdict, refuse(http.StatusInternalServerError, "the webhook cannot review this %s", review.subject.Kind)
	}
	return verdict, nil
}

func (h *Hooks) fill(answer *admissionResponse, hook Hook, review *admissionReview, verdict decision) result {
	findings := verdict.findings
	if findings.Denied() {
		answer.Allowed, answer.Warnings = false, response.Warnings(findings)
		answer.Status = response.Denial(review.subject.GroupKind(), findings, review.object.Name(), review.old != nil)
	} else {
		answer.Warnings = response.Warnings(findings, verdict.notices...)
	}
	if len(findings) > 0 {
		answer.AuditAnnotations = auditAnnotations(findings)
		h.metrics.count(findings)
		logFindings(hook, review, answer)
		h.publish(hook, review, findings)
	}
	if !answer.Allowed {
		return denied
	}
	if verdict.patch != nil {
		answer.Patch, answer.PatchType = verdict.patch, admissionv1.PatchTypeJSONPatch
	}
	return allowed
}

// admissionResponse mirrors the API's type, whose tags work only with the slower encoding/json.
type admissionResponse struct {
	UID              string                `json:"uid"`
	Allowed          bool                  `json:"allowed"`
	Status           *metav1.Status        `json:"status,omitzero"`
	Patch            []byte                `json:"patch,omitzero"`
	PatchType        admissionv1.PatchType `json:"patchType,omitzero"`
	Warnings         []string              `json:"warnings,omitzero"`
	AuditAnnotations map[string]string     `json:"auditAnnotations,omitzero"`
}

var encoding = json.JoinOptions(jsontext.AllowInvalidUTF8(true), json.Deterministic(true))

func (r *admissionResponse) write(w http.ResponseWriter, status int) {
	encoded, err := json.Marshal(&struct {
		APIVersion string             `json:"apiVersion"`
		Kind       string             `json:"kind"`
		Response   *admissionResponse `json:"response"`
	}{admissionAPIVersion, "AdmissionReview", r}, encoding)
	if err != nil {
		panic(err)
	}
	w.Header().Set("Content-Length", strconv.Itoa(len(encoded)))
	w.WriteHeader(status)
	// A client that has left needs no answer.
	_, _ = w.Write(encoded)
}

func refuseAdmission(w http.ResponseWriter, body []byte, why *refusal) {
	status := &metav1.Status{Status: metav1.StatusFailure, Code: int32(why.code), Message: why.message}
	answer := admissionResponse{UID: uidOf(body), Status: status}
	answer.write(w, why.httpStatus(answer.UID))
}
