package differential

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/operators"
)

var namespaces = flag.Int("namespaces", 60, "namespaces with random quotas, LimitRanges and Pod Security levels")

// The rules that speak for an admission plugin, and how the API server words that plugin's refusals.
var pluginRefusals = map[string]*regexp.Regexp{
	"pod-security":   regexp.MustCompile(`violates PodSecurity`),
	"limit-range":    regexp.MustCompile(`usage per \w+ is|limit to request ratio|must be less than or equal to \S+ limit`),
	"quota-exceeded": regexp.MustCompile(`(?:exceeded|failed) quota`),
}

type warningList []string

func (w *warningList) HandleWarningHeader(_ int, _, text string) { *w = append(*w, text) }

// The real operator and StatefulSet controller make the children of each cluster, until all members run or one is refused.
func TestWarningsMatchTheRealAdmissionPlugins(t *testing.T) {
	plane := must(controlplane.Start(""))
	t.Cleanup(func() { _ = plane.Stop() })
	s := &system{must(operators.NewClient(plane.Config)), make(chan creation, 10000), plane.Release}
	draw := namespaceDrawer{rand.New(rand.NewPCG(*seed, 0))}
	// All is in place before the caches of the plugins and of the webhook are asked.
	trials := make([]namespaceTrial, *namespaces)
	for i := range trials {
		trials[i] = draw.trial(fmt.Sprint("drawn-", i))
		trials[i].install(t, s)
	}
	installDefaults(t, s)
	webhook := must(plane.StartLocalWebhook())
	t.Cleanup(func() { webhook.Stop() })
	watched := rest.CopyConfig(plane.Config)
	watched.ContentType = "application/json"
	watched.Wrap(func(next http.RoundTripper) http.RoundTripper { return recorder{next, s.creations} })
	if err := operators.StartStatefulSetController(t.Context(), watched); err != nil {
		t.Fatal(err)
	}
	var warnings warningList
	heard := rest.CopyConfig(plane.Config)
	heard.WarningHandler = &warnings
	user := must(operators.NewClient(heard))

	counts := map[string]int{}
	for _, trial := range trials {
		warnings = nil
		if err := user.Create(t.Context(), trial.cluster.DeepCopy()); err != nil {
			t.Fatalf("%v\n%s", err, trial)
		}
		refusal := s.firstRefusal(t, trial.cluster)
		counts[compareWithPlugins(t, trial, warnings, refusal)]++
	}
	t.Log(counts)
	for _, outcome := range []string{"admitted", "pod-security", "limit-range", "quota-exceeded"} {
		if counts[outcome] < len(trials)/20 {
			t.Errorf("only %d trials ended in %s", counts[outcome], outcome)
		}
	}
}

var refusedChild = regexp.MustCompile(`\\?"([\w-]+)\\?" is forbidden`)

// compareWithPlugins returns the rule that speaks for the refusal. The API server stops at the first, so there may be more warnings.
func compareWithPlugins(t *testing.T, trial namespaceTrial, warnings []string, refusal string) string {
	warned := sets.New[string]()
	for rule := range pluginRefusals {
		if strings.Contains(strings.Join(warnings, "\n"), "["+rule+"]") {
			warned.Insert(rule)
		}
	}
	if refusal == "" {
		if len(warned) > 0 {
			t.Errorf("every child was admitted, but the webhook said %q\n%s", warnings, trial)
		}
		return "admitted"
	}
	for rule, wording := range pluginRefusals {
		if !wording.MatchString(refusal) {
			continue
		}
		namesChild := rule != "quota-exceeded" || strings.Contains(strings.Join(warnings, "\n"), " "+refusedChild.FindStringSubmatch(refusal)[1]+",")
		if !warned.Has(rule) || !namesChild {
			t.Errorf("the API server said %s, and the webhook %q\n%s", refusal, warnings, trial)
		}
		return rule
	}
	t.Fatalf("no plugin is known to say %s\n%s", refusal, trial)
	return ""
}

// firstRefusal returns "" if every child was created.
func (s *system) firstRefusal(t *testing.T, cluster *unstructured.Unstructured) string {
	key := client.ObjectKeyFromObject(cluster)
	// The controller would go on trying.
	defer func() {
		_ = s.Delete(t.Context(), &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}})
	}()
	for range 2 {
		// The first pass may only write defaults, and a second one can race the controller for the StatefulSet.
		if err := operators.Reconcile(t.Context(), s, key); err != nil && !apierrors.IsConflict(err) {
			return err.Error()
		}
	}
	members, _, _ := unstructured.NestedInt64(cluster.Object, "spec", "replicas")
	for members > 0 {
		select {
		case made := <-s.creations:
			var sent metav1.PartialObjectMetadata
			if json.Unmarshal([]byte(made.request), &sent) != nil || sent.Namespace != key.Namespace || made.status == http.StatusConflict {
				continue
			}
			if made.status != http.StatusCreated {
				return made.answer
			}
			if made.resource == "pods" {
				s.markReady(t, &corev1.Pod{ObjectMeta: sent.ObjectMeta})
				members--
			}
		case <-time.After(time.Minute):
			t.Fatalf("the StatefulSet controller made nothing in %s", key.Namespace)
		}
	}
	return ""
}

func (s *system) markReady(t *testing.T, pod *corev1.Pod) {
	ready := []byte(`{"status":{"phase":"Running","conditions":[{"type":"Ready","status":"True"}]}}`)
	if err := s.Status().Patch(t.Context(), pod, client.RawPatch(types.MergePatchType, ready)); err != nil {
		t.Fatal(err)
	}
}
