package serve

import (
	"cmp"
	"context"
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// verdict is what one phase makes of an object.
type verdict struct {
	patch    []byte
	findings validation.Findings
	// preview has the warnings that tell a dry run what the update would do.
	preview []string
	// around is what was known of the surroundings, or nil.
	around *state.Snapshot
}

// phase is one of the Reviewer's two.
type phase func(context.Context, *admissionReview) (verdict, *refusal)

func (h *Hooks) mutate(ctx context.Context, review *admissionReview) (v verdict, why *refusal) {
	hidesIntent := false
	why = h.inTurn(ctx, review, func() error {
		result := h.reviewer.Defaults(review.object, review.old)
		v.patch, hidesIntent = result.Patch, result.HidesIntent
		return nil
	})
	if why != nil || !hidesIntent {
		return v, why
	}
	v.around = h.reviewer.ReadNamespace(ctx, review.object)
	why = h.inTurn(ctx, review, func() (err error) {
		v.findings, err = h.reviewer.ValidateAsSent(ctx, v.around, review.object, review.old)
		return err
	})
	return v, why
}

func (h *Hooks) validate(ctx context.Context, review *admissionReview) (v verdict, why *refusal) {
	v.around, why = h.readState(ctx, review)
	if why != nil {
		return v, why
	}
	why = h.inTurn(ctx, review, func() (err error) {
		v.findings, err = h.reviewer.ValidateIn(ctx, v.around, review.object, review.old)
		if err == nil && review.dryRun && !v.findings.Denied() {
			v.preview = h.reviewer.Preview(v.around, review.object, review.old, review.version())
		}
		return err
	})
	return v, why
}

// readState holds a worker only to work out what to read, so that a slow API server keeps no other request waiting.
func (h *Hooks) readState(ctx context.Context, review *admissionReview) (*state.Snapshot, *refusal) {
	source := h.reviewer.State()
	if source == nil {
		return nil, nil
	}
	var query state.Query
	why := h.inTurn(ctx, review, func() error {
		query = h.reviewer.Needs(review.object, review.old)
		return nil
	})
	if why != nil || query.IsEmpty() {
		return nil, why
	}
	return source.Read(ctx, query), nil
}

func (r *admissionReview) specSize() int {
	if r.old == nil {
		return len(r.object.Spec)
	}
	return max(len(r.object.Spec), len(r.old.Spec))
}

func (r *admissionReview) namespace() string {
	return rawjson.String(r.object.Metadata.Get("namespace"))
}

func (r *admissionReview) generateName() string {
	return rawjson.String(r.object.Metadata.Get("generateName"))
}

// name is for logs. In the mutating phase, it may be no more than a prefix, or of any length.
func (r *admissionReview) name() string {
	return plaintext.Clip(cmp.Or(r.object.Name(), r.generateName()), longestReason)
}

func (h *Hooks) admission(hook Hook, subject schema.GroupVersionKind, run phase) answerFunc {
	return func(from caller, w http.ResponseWriter, body []byte) (result, *refusal) {
		review, err := parseAdmissionReview(body, subject)
		if err != nil {
			return failed, refuse(http.StatusBadRequest, "this is not a usable AdmissionReview: %s", plaintext.Clip(err.Error(), longestReason))
		}
		response, outcome := admissionResponse{UID: review.uid, Allowed: true}, allowed
		// A SolrCloud's labels reach the members too.
		if !review.isExempt() && (subject == solrCloudKind || !review.object.SameSpec(review.old)) {
			ctx, cancel := from.context()
			defer cancel()
			v, why := run(ctx, review)
			if why != nil {
				return failed, why
			}
			outcome = h.fill(&response, hook, review, v)
		}
		response.write(w, http.StatusOK)
		return outcome, nil
	}
}

// inTurn does work, which fails only if ctx ends, once a worker is free.
func (h *Hooks) inTurn(ctx context.Context, review *admissionReview, work func() error) *refusal {
	leave, why := h.workers.enter(ctx, review)
	if why != nil {
		return why
	}
	defer leave()
	if err := work(); err != nil {
		return callerGone()
	}
	return nil
}

func (h *Hooks) fill(response *admissionResponse, hook Hook, review *admissionReview, v verdict) result {
	response.Warnings = v.preview
	if len(v.findings) > 0 {
		findings := v.findings.In(review.version())
		response.Warnings = admission.Warnings(findings, v.preview...)
		response.Status = admission.DenialOf(review.subject.GroupKind(), findings, review.object.Name(), review.old != nil)
		response.AuditAnnotations = auditAnnotations(findings)
		h.metrics.count(findings)
		logFindings(hook, review, response)
		h.publish(hook, review, findings)
	}
	if response.Status != nil {
		if state.Namespaces.Failed(v.around) {
			response.Status.Message += "\nThe webhook could not read the namespace, so no exception in its annotations counted."
		}
		response.Allowed = false
		return denied
	}
	if v.patch != nil {
		response.Patch, response.PatchType = v.patch, admissionv1.PatchTypeJSONPatch
	}
	return allowed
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
	status := &metav1.Status{Status: metav1.StatusFailure, Code: int32(why.code), Message: why.message}
	response := admissionResponse{UID: uidOf(body), Status: status}
	response.write(w, why.httpStatus(response.UID))
}
