package serve

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

func newHooks(t testing.TB) *Hooks { return NewHooks(admissiontest.Reviewer(t, rules.All())) }

func post(h *Hooks, hook Hook, body io.Reader) *httptest.ResponseRecorder {
	request, recorder := httptest.NewRequest(http.MethodPost, "/"+string(hook)+"?timeout=5s", body), httptest.NewRecorder()
	request.Header.Set("Content-Type", "application/json")
	h.ServeHTTP(recorder, request)
	return recorder
}

func admit(t *testing.T, h *Hooks, hook Hook, body string) (*admissionv1.AdmissionResponse, int) {
	t.Helper()
	recorder := post(h, hook, strings.NewReader(body))
	var review admissionv1.AdmissionReview
	if err := json.Unmarshal(recorder.Body.Bytes(), &review); err != nil || review.Kind != "AdmissionReview" || review.Response == nil {
		t.Fatalf("%v: %s", err, recorder.Body)
	}
	return review.Response, recorder.Code
}

func admissionOf(request string) string {
	return `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{` + request + `,"uid":"u\"1"}}`
}

func creating(fragment string) string {
	return `"operation":"CREATE","object":` + string(fixtures.Cluster(fragment))
}

func conversionOf(desired, objects string) string {
	return `{"apiVersion":"apiextensions.k8s.io/v1","kind":"ConversionReview","request":{"objects":[` + objects +
		`],"desiredAPIVersion":"` + desired + `","uid":"u1"}}`
}

func TestRecordedRequestsAreAllowedAndNotLogged(t *testing.T) {
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	for _, name := range []string{"minimal-create", "typical-create", "typical-update", "large-create"} {
		for _, hook := range []Hook{Mutate, Validate} {
			response, _ := admit(t, newHooks(t), hook, string(fixtures.Payload("admission-"+name)))
			wantPatch := hook == Mutate && name != "typical-update"
			if !response.Allowed || response.UID == "" || (response.Patch != nil) != wantPatch || (response.PatchType != nil) != wantPatch {
				t.Errorf("%s %s: %+v", hook, name, response)
			}
		}
	}
	if log.Len() > 0 {
		t.Errorf("allowed requests were logged: %s", &log)
	}
}

func TestDenialIsInTheVersionThatWasSent(t *testing.T) {
	review := admissionOf(`"requestKind":{"version":"v2alpha1"},` + creating("spec: {replicas: 2, labels: {a: b c}}"))
	response, _ := admit(t, newHooks(t), Validate, review)
	status := response.Result
	if response.Allowed || status.Code != http.StatusUnprocessableEntity || status.Details.Causes[0].Field != "spec.commonLabels[a]" {
		t.Errorf("%+v", response)
	}
	audited := map[string]string{"deny": "child-refused at spec.commonLabels[a]", "warn": "even-ensemble at spec.replicas"}
	if !maps.Equal(response.AuditAnnotations, audited) {
		t.Errorf("the audit log gets %q", response.AuditAnnotations)
	}
}

func TestWhatWasNeverRegisteredIsAllowed(t *testing.T) {
	for _, request := range []string{`"operation":"DELETE","object":null`, `"subResource":"status",` + creating("spec: {replicas: 2147483648}")} {
		if response, _ := admit(t, newHooks(t), Validate, admissionOf(request)); !response.Allowed {
			t.Errorf("%s: %+v", request, response.Result)
		}
	}
}

func TestMalformedAdmission(t *testing.T) {
	const uid = `u"1`
	for _, c := range []struct{ body, uid, want string }{
		{"", "", "empty"},
		{"[]", "", "must be an object"},
		{`{"kind":"AdmissionReview"}`, "", "no request"},
		{`{"request":{"uid":"cut","object":{"spe`, "cut", "EOF"},
		{conversionOf("", ""), "u1", `its kind is "ConversionReview"`},
		{admissionOf(`"operation":"CREATE"`), uid, "request.object is missing"},
		{admissionOf(`"operation":"CREATE","object":7`), uid, `"/request/object" must be an object`},
		{admissionOf(`"operation":"UPDATE","object":{}`), uid, "oldObject is missing"},
		{admissionOf(`"kind":{"kind":"Pod"},` + creating("{}")), uid, `not for "Pod"`},
		{admissionOf(`"operation":"CREATE","object":{"apiVersion":"v1"}`), uid, "matchPolicy Equivalent"},
		{admissionOf(creating("{}")) + "x", uid, "after the JSON"},
		{`{"request":{"uid":"deep","object":{"spec":` + strings.Repeat("[", 100_000), "deep", "max depth"},
	} {
		for _, hook := range []Hook{Mutate, Validate} {
			response, status := admit(t, newHooks(t), hook, c.body)
			echoed := string(response.UID) == c.uid && (status == http.StatusOK) == (c.uid != "")
			if response.Allowed || !echoed || !strings.Contains(response.Result.Message, c.want) {
				t.Errorf("%.100s: HTTP %d, %+v", c.body, status, response)
			}
		}
	}
}

func TestConversion(t *testing.T) {
	const v2alpha1 = "zookeeper.pravega.io/v2alpha1"
	object := string(fixtures.Cluster("spec: {labels: {a: b}}"))
	for _, c := range []struct {
		body, status, want string
		objects            int
	}{
		{conversionOf(v2alpha1, object+" , "+object), "Success", `"commonLabels":{"a":"b"}`, 2},
		{conversionOf(v2alpha1, ""), "Success", "", 0},
		{conversionOf("v9", object), "Failure", "desiredAPIVersion", 0},
		{conversionOf(v2alpha1, object+",null"), "Failure", "request.objects[1]", 0},
	} {
		answer := post(newHooks(t), Convert, strings.NewReader(c.body)).Body.String()
		var review apiextensionsv1.ConversionReview
		if err := json.Unmarshal([]byte(answer), &review); err != nil || review.Response.UID != "u1" || review.Response.Result.Status != c.status ||
			len(review.Response.ConvertedObjects) != c.objects || !strings.Contains(answer, c.want) {
			t.Errorf("%v: %s", err, answer)
		}
	}
}

func TestBodiesAtEveryLanesEdge(t *testing.T) {
	h, review := newHooks(t), admissionOf(creating("{}"))
	for _, edge := range []int{headSize, mebibyte, maxAdmissionBody} {
		for size := edge - 1; size <= edge+1; size++ {
			body, want := review+strings.Repeat(" ", size-len(review)), http.StatusOK
			if size > maxAdmissionBody {
				want = http.StatusRequestEntityTooLarge
			}
			// Only the first announces its length.
			for _, reader := range []io.Reader{strings.NewReader(body), io.MultiReader(strings.NewReader(body))} {
				if answer := post(h, Mutate, reader); answer.Code != want || !strings.Contains(answer.Body.String(), `"uid":"u\"1"`) {
					t.Errorf("%d bytes from %T: HTTP %d", size, reader, answer.Code)
				}
			}
		}
	}
	if !h.capacity.large.TryAcquire(maxConversionBody+1) || !h.capacity.medium.TryAcquire(16*mebibyte) || !h.capacity.heads.TryAcquire(32*mebibyte) {
		t.Error("a lane has leaked room")
	}
}

func TestAPanicFailsOnlyItsRequest(t *testing.T) {
	h := newHooks(t)
	working := h.routes[Validate].answer
	panics := func(context.Context, call) (decision, error) {
		panic("secret")
	}
	h.routes[Validate].answer = h.admissionRoute(Validate, clusterKind, panics).answer
	response, status := admit(t, h, Validate, string(fixtures.Payload("admission-large-create")))
	if status != http.StatusInternalServerError || response.UID == "" || strings.Contains(response.Result.Message, "secret") {
		t.Errorf("HTTP %d: %+v", status, response)
	}
	h.routes[Validate].answer = working
	if response, _ := admit(t, h, Validate, string(fixtures.Payload("admission-large-create"))); !response.Allowed {
		t.Errorf("the next request got %+v", response.Result)
	}
}

func FuzzReviews(f *testing.F) {
	f.Add([]byte(admissionOf(creating("spec: {replicas: 2, ports: [{name: client}]}"))))
	f.Add([]byte(admissionOf(`"operation":"UPDATE","oldObject":{"status":{}},"object":` +
		string(fixtures.Cluster("spec: {maxUnavailableReplicas: 0}")))))
	f.Add([]byte(conversionOf("zookeeper.pravega.io/v2alpha1", string(fixtures.Cluster("spec: {labels: {}}")))))
	h := newHooks(f)
	f.Fuzz(func(t *testing.T, body []byte) {
		for hook := range h.routes {
			answer := post(h, hook, bytes.NewReader(body))
			length := answer.Header().Get("Content-Length")
			wrongLength := length != "" && length != strconv.Itoa(answer.Body.Len())
			if answer.Code >= http.StatusInternalServerError || !json.Valid(answer.Body.Bytes()) || wrongLength {
				t.Errorf("%s: HTTP %d: %s", hook, answer.Code, answer.Body)
			}
		}
	})
}

// BenchmarkHooks is for profiling. "make bench" has the figures that count.
func BenchmarkHooks(b *testing.B) {
	for _, name := range []string{"typical-create", "typical-update"} {
		for _, hook := range []Hook{Mutate, Validate} {
			b.Run(string(hook)+"-"+name, func(b *testing.B) {
				route, body := newHooks(b).routes[hook], fixtures.Payload("admission-"+name)
				if hook == Validate && name == "typical-create" {
					// The API server sends it with its defaults.
					object := rawjson.Lookup(body, "request", "object")
					defaulted, err := newHooks(b).reviewer.Default(object)
					if err != nil {
						b.Fatal(err)
					}
					body = bytes.Replace(body, object, defaulted, 1)
				}
				request := httptest.NewRequest(http.MethodPost, "/?timeout=5s", nil)
				for b.Loop() {
					if outcome, _ := route.answer(caller{request, time.Now()}, httptest.NewRecorder(), body); outcome != allowed {
						b.Fatal(outcome)
					}
				}
			})
		}
	}
}
