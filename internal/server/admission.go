package server

import (
	"context"
	"log/slog"
	"net/http"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// verdict is what one phase makes of an object.
type verdict struct {
	patch    []byte
	findings validation.Findings
}

func (h *Hooks) mutate(r *admissionReview) (v verdict, why *refusal) {
	why = h.capacity.judge(r.specSize(), func() { v.patch, v.findings = h.reviewer.Policy.Mutate(r.object, r.old, h.reviewer.Image) })
	return v, why
}

func (h *Hooks) validate(r *admissionReview) (v verdict, why *refusal) {
	why = h.capacity.judge(r.specSize(), func() { v.findings = h.reviewer.Policy.Validate(r.object, r.old) })
	return v, why
}

func (r *admissionReview) specSize() int {
	if r.old == nil {
		return len(r.object.Spec)
	}
	return max(len(r.object.Spec), len(r.old.Spec))
}

func (h *Hooks) admission(hook Hook, phase func(*admissionReview) (verdict, *refusal)) func(http.ResponseWriter, []byte) (result, *refusal) {
	return func(w http.ResponseWriter, body []byte) (result, *refusal) {
		review, err := parseAdmissionReview(body)
		if err != nil {
			return failed, refuse(http.StatusBadRequest, "this is not a usable AdmissionReview: %s", plaintext.Clip(err.Error(), longestReason))
		}
		response, outcome := admissionResponse{UID: review.uid, Allowed: true}, allowed
		if !review.isExempt() && !review.object.SameSpec(review.old) {
			v, why := phase(review)
			if why != nil {
				return failed, why
			}
			outcome = h.fill(&response, hook, review, v)
		}
		response.write(w, http.StatusOK)
		return outcome, nil
	}
}

func (h *Hooks) fill(response *admissionResponse, hook Hook, review *admissionReview, v verdict) result {
	if len(v.findings) > 0 {
		findings := v.findings.In(review.version())
		response.Warnings, response.Status = findings.Warnings(), findings.Denial(review.object.Name(), review.old != nil)
		response.AuditAnnotations = auditAnnotations(findings)
		h.metrics.count(findings)
		logFindings(hook, review, response)
	}
	if response.Status != nil {
		response.Allowed = false
		return denied
	}
	if v.patch != nil {
		response.Patch, response.PatchType = v.patch, admissionv1.PatchTypeJSONPatch
	}
	return allowed
}

const (
	mostAudited   = 20
	longestReason = 500
)

// Only rules and paths go into logs: a message may quote the user's values.
func auditAnnotations(findings validation.Findings) map[string]string {
	lists := map[validation.Severity][]string{}
	for _, f := range findings[:min(len(findings), mostAudited)] {
		lists[f.Severity] = append(lists[f.Severity], f.Rule.ID+" at "+plaintext.Clip(plaintext.Line(f.Field), longestReason))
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
		slog.Log(context.Background(), level, message, "hook", hook, "uid", review.uid, "user", review.user, "operation", review.operation,
			"namespace", rawjson.String(review.object.Metadata.Get("namespace")), "name", review.object.Name(), "findings", response.AuditAnnotations)
	}
}

// admissionResponse mirrors the API's type, whose tags suit only the slower encoding/json.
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
	response := admissionResponse{UID: uidOf(body), Status: &metav1.Status{Status: metav1.StatusFailure, Code: int32(why.code), Message: why.message}}
	response.write(w, why.httpStatus(response.UID))
}
