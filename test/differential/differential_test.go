package differential

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"path"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/operators"
)

var (
	cases = flag.Int("cases", 200, "manifests for each Kubernetes release")
	seed  = flag.Uint64("seed", 1, "seed of the manifests")
)

// Nothing collects the children, so a control plane is used only this long.
const casesPerPlane = 500

type tally struct{ admitted, refusedByKubernetes, deniedOtherwise, schemaInvalid int }

func (t tally) judged() int { return t.admitted + t.refusedByKubernetes + t.deniedOtherwise }

func TestVerdictsMatchTheRealSystem(t *testing.T) {
	for stream, release := range []string{"", "1.34"} {
		t.Run(cmp.Or(release, "native"), func(t *testing.T) {
			mutator := newMutator(t, rand.New(rand.NewPCG(*seed, uint64(stream))))
			var counts tally
			for done := 0; done < *cases; done += casesPerPlane {
				t.Run(fmt.Sprint("from-", done), func(t *testing.T) {
					system := startSystem(t, release)
					for counts.judged() < min(done+casesPerPlane, *cases) {
						system.compare(t, mutator.next(), &counts)
					}
				})
			}
			t.Logf("%+v", counts)
			if counts.admitted < *cases/5 || counts.refusedByKubernetes < *cases/5 {
				t.Errorf("the manifests are too one-sided to show anything: %+v", counts)
			}
		})
	}
}

type system struct {
	client.Client
	// creations carries what the API server answered to the StatefulSet controller.
	creations chan creation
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

func startSystem(t *testing.T, release string) *system {
	plane := must(controlplane.Start(release))
	t.Cleanup(func() { _ = plane.Stop() })
	webhook := must(plane.StartLocalWebhook())
	t.Cleanup(func() { webhook.Stop() })
	s := &system{must(operators.NewClient(plane.Config)), make(chan creation, 1000)}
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

func (s *system) compare(t *testing.T, object *unstructured.Unstructured, counts *tally) {
	manifest := string(must(object.MarshalJSON()))
	verdict := s.Create(t.Context(), object)
	if verdict != nil && !strings.Contains(verdict.Error(), "denied the request") {
		if !apierrors.IsInvalid(verdict) {
			t.Fatalf("%v\n%s", verdict, manifest)
		}
		counts.schemaInvalid++
		return
	}
	if verdict != nil {
		object.SetAnnotations(map[string]string{api.AllowAnnotation: strings.Join(validation.NewRegistry(rules.All()).IDs(), ",")})
		if err := s.Create(t.Context(), object); err != nil {
			t.Fatalf("%v\n%s", err, manifest)
		}
	}
	failure := s.act(t, object)
	switch inKubernetesName := hasCause(verdict, "[child-refused]"); {
	case inKubernetesName && failure == nil:
		t.Errorf("denied what Kubernetes accepts: %v\n%s", verdict, manifest)
	case !inKubernetesName && failure != nil:
		t.Errorf("missed what Kubernetes refuses: %v\n%s", failure, manifest)
	}
	checkPaths(t, verdict, manifest)
	switch {
	case verdict == nil:
		counts.admitted++
	case failure != nil:
		counts.refusedByKubernetes++
	default:
		counts.deniedOtherwise++
	}
}

func hasCause(verdict error, suffix string) bool {
	if status, ok := errors.AsType[*apierrors.StatusError](verdict); ok {
		for _, cause := range status.ErrStatus.Details.Causes {
			if strings.HasSuffix(cause.Message, suffix) {
				return true
			}
		}
	}
	return false
}

// A cause at "spec" is one that could not be traced to the user's field.
func checkPaths(t *testing.T, verdict error, manifest string) {
	if status, ok := errors.AsType[*apierrors.StatusError](verdict); ok {
		for _, cause := range status.ErrStatus.Details.Causes {
			if cause.Field == "spec" || strings.Contains(cause.Field, "[-") {
				t.Errorf("a cause has no field of the user's: %+v\n%s", cause, manifest)
			}
		}
	}
}

// act returns the first refusal that the operator or the StatefulSet controller meets.
func (s *system) act(t *testing.T, object *unstructured.Unstructured) error {
	ctx, key := t.Context(), client.ObjectKeyFromObject(object)
	var set appsv1.StatefulSet
	// The operator's first pass may only write its own defaults.
	for range 2 {
		if err := operators.Reconcile(ctx, s, key); err != nil {
			// client-go itself refuses a name that cannot be in a URL.
			refused := apierrors.IsInvalid(err) || strings.Contains(err.Error(), "invalid resource name")
			if !refused || strings.Contains(err.Error(), "denied the request") {
				t.Fatalf("the operator failed for another reason: %v", err)
			}
			return s.discard(ctx, key, err)
		}
		if s.Get(ctx, key, &set) == nil {
			break
		}
	}
	for timeout := time.After(time.Minute); ; {
		select {
		case c := <-s.creations:
			switch {
			case !strings.Contains(c.request, `"app":"`+key.Name+`"`), c.status == http.StatusConflict:
			case c.status != http.StatusCreated:
				return s.discard(ctx, key, fmt.Errorf("%s: %s", c.resource, c.answer))
			case c.resource == "pods":
				return nil
			}
		case <-timeout:
			t.Fatalf("the StatefulSet controller made no pod for %s", key)
		}
	}
}

// discard keeps the StatefulSet controller from retrying for ever.
func (s *system) discard(ctx context.Context, key client.ObjectKey, failure error) error {
	var set appsv1.StatefulSet
	set.Namespace, set.Name = key.Namespace, key.Name
	return errors.Join(failure, client.IgnoreNotFound(s.Delete(ctx, &set)))
}
