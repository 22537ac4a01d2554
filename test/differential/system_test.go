package differential

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/operators"
)

// system is a real API server with the webhook on, the operator's reconciler, and the StatefulSet controller.
type system struct {
	client.Client
	// creations carries what the API server answered to the StatefulSet controller.
	creations chan creation
	release   *version.Version
}

type creation struct {
	resource, request, answer string
	status                    int
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func startSystem(t *testing.T, release string, spec specSchema) *system {
	plane := must(controlplane.Start(release))
	t.Cleanup(func() { _ = plane.Stop() })
	webhook := must(plane.StartLocalWebhook())
	t.Cleanup(func() { webhook.Stop() })
	s := &system{must(operators.NewClient(plane.Config)), make(chan creation, 1000), plane.Release}
	if spec.added != nil {
		s.useSpec(t, spec.schema)
	}
	watched := rest.CopyConfig(plane.Config)
	watched.ContentType = "application/json"
	watched.Wrap(func(next http.RoundTripper) http.RoundTripper { return recorder{next, s.creations} })
	if err := operators.StartStatefulSetController(t.Context(), watched); err != nil {
		t.Fatal(err)
	}
	return s
}

type recorder struct {
	next      http.RoundTripper
	creations chan<- creation
}

func (r recorder) RoundTrip(request *http.Request) (*http.Response, error) {
	resource := path.Base(request.URL.Path)
	if request.Method != http.MethodPost || resource == "events" {
		return r.next.RoundTrip(request)
	}
	sent := must(io.ReadAll(must(request.GetBody())))
	response, err := r.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	answer, err := io.ReadAll(response.Body)
	_ = response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(answer))
	r.creations <- creation{resource, string(sent), string(answer), response.StatusCode}
	return response, err
}

// useSpec replaces the CRD's spec, and waits until the API server no longer prunes a field that only today's has.
func (s *system) useSpec(t *testing.T, spec schema) {
	var crd apiextensionsv1.CustomResourceDefinition
	if err := s.Get(t.Context(), client.ObjectKey{Name: api.CRDName}, &crd); err != nil {
		t.Fatal(err)
	}
	edited := crd.DeepCopy()
	edited.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"] = spec
	if err := s.Patch(t.Context(), edited, client.MergeFrom(&crd)); err != nil {
		t.Fatal(err)
	}
	probe := fixtures.Cluster(`{metadata: {namespace: default}, spec: {volumes: [{name: a, image: {reference: a}}]}}`)
	s.await(t, "the new schema is served", func() bool {
		var object unstructured.Unstructured
		return object.UnmarshalJSON(probe) == nil && !apierrors.IsBadRequest(s.Create(t.Context(), &object, client.DryRunAll, strictly))
	})
}

func (*system) await(t *testing.T, what string, holds func() bool) {
	condition := func(context.Context) (bool, error) { return holds(), nil }
	if err := wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, time.Minute, true, condition); err != nil {
		t.Fatalf("waiting until %s: %v", what, err)
	}
}

// A field that the API server pruned would be compared with nothing.
const strictly = client.FieldValidation("Strict")

// try lets the real parts act on a cluster. If it was denied, it is first let in by the annotation.
func (s *system) try(t *testing.T, object *unstructured.Unstructured, denied bool) trial {
	manifest := must(object.MarshalJSON())
	if err := decodeAsOperator(manifest); err != nil {
		return trial{decodeErr: err}
	}
	if denied {
		object.SetAnnotations(map[string]string{api.AllowAnnotation: strings.Join(validation.NewRegistry(rules.All()).IDs(), ",")})
		if err := s.Create(t.Context(), object); err != nil {
			t.Fatalf("the operator can decode this, and no annotation lets it in: %v\n%s", err, manifest)
		}
	}
	key := client.ObjectKeyFromObject(object)
	result := trial{refusal: s.reconcile(t, key)}
	if result.refusal == nil {
		result = s.awaitPod(t, key)
	}
	if result.refusal != nil {
		s.discardStatefulSet(t, key)
	}
	return result
}

// reconcile returns the refusal that the operator meets.
func (s *system) reconcile(t *testing.T, key client.ObjectKey) error {
	// The operator's first pass may only write its own defaults.
	for range 2 {
		if err := operators.Reconcile(t.Context(), s, key); err != nil {
			// client-go itself refuses a name that cannot be in a URL.
			refused := apierrors.IsInvalid(err) || strings.Contains(err.Error(), "invalid resource name")
			if !refused || isDenial(err) {
				t.Fatalf("the operator failed for another reason: %v", err)
			}
			return err
		}
		if err := s.Get(t.Context(), key, &appsv1.StatefulSet{}); err == nil {
			break
		}
	}
	return nil
}

func isDenial(err error) bool {
	return err != nil && strings.Contains(err.Error(), "denied the request")
}

func (s *system) awaitPod(t *testing.T, key client.ObjectKey) trial {
	timeout := time.After(time.Minute)
	for {
		select {
		case c := <-s.creations:
			switch {
			case !strings.Contains(c.request, `"app":"`+key.Name+`"`), c.status == http.StatusConflict:
			case c.status != http.StatusCreated:
				return trial{refusal: fmt.Errorf("%s: %s", c.resource, c.answer)}
			case c.resource == "pods":
				var pod corev1.Pod
				if err := json.Unmarshal([]byte(c.answer), &pod); err != nil {
					t.Fatal(err)
				}
				return trial{pod: &pod}
			}
		case <-timeout:
			t.Fatalf("the StatefulSet controller made no pod for %s", key)
		}
	}
}

// discardStatefulSet keeps its controller from retrying for ever.
func (s *system) discardStatefulSet(t *testing.T, key client.ObjectKey) {
	var set appsv1.StatefulSet
	set.Namespace, set.Name = key.Namespace, key.Name
	if err := s.Delete(t.Context(), &set); client.IgnoreNotFound(err) != nil {
		t.Fatal(err)
	}
}
