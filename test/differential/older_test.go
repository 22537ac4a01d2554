package differential

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/kubernetes/children"
)

const doubt = "this was checked against Kubernetes"

// isOlder reports whether the API server is of a release that the webhook cannot emulate.
func (s *system) isOlder() bool { return s.release.LessThan(children.OldestKubernetes) }

var (
	firstFault = regexp.MustCompile(`is invalid: \[?([^:]*): ([^:"\\;]*)`)
	anIndex    = regexp.MustCompile(`\[\d+\]`)
)

// countDifference notes where an older API server disagrees, which is a measurement and no failure.
func (counts *tally) countDifference(t *testing.T, verdict, refusal error) {
	side, reason := "admitted, and refused by the API server", refusal
	if refusal == nil {
		side, reason = "denied, and accepted by the API server", verdict
		if !strings.Contains(verdict.Error(), doubt) {
			t.Errorf("this denial does not say that it may be wrong here: %v", verdict)
		}
	}
	text := reason.Error()
	if fault := firstFault.FindStringSubmatch(text); fault != nil {
		text = anIndex.ReplaceAllString(fault[1], "[]")
	}
	counts.differences[side+": "+text]++
}

// The rows of the table in docs/verdicts.md. Each holds before a minor release of Kubernetes 1.
var knownDifferences = []struct {
	name, spec string
	before     uint
	// denied is our verdict. Before that release the API server gives the opposite one, and from then on the same.
	denied bool
}{
	{"variable name", `{pod: {env: [{name: 1ST}]}}`, 32, false},
	{"variable prefix", `{containers: [{name: a, image: a, envFrom: [{prefix: "a b", configMapRef: {name: a}}]}]}`, 32, false},
	{"injected volume", `{volumeMounts: [{name: injected, mountPath: /injected}], pod: {labels: {inject: volume}}}`, 34, true},
	{"sleep of zero", `{containers: [{name: a, image: a, lifecycle: {preStop: {sleep: {seconds: 0}}}}]}`, 33, false},
	{"restartPolicy", `{containers: [{name: a, image: a, restartPolicy: Always}]}`, 34, false},
	{"stopSignal", `{initContainers: [{name: a, image: a, lifecycle: {stopSignal: SIGTERM}}]}`, 33, false},
	{
		"matchLabelKeys",
		`{pod: {affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: a, matchLabelKeys: [a]}]}}}}`, 31, true,
	},
	{"recursiveReadOnly", `{volumeMounts: [{name: data, mountPath: /a, recursiveReadOnly: Enabled}]}`, 31, true},
	{"resizePolicy", `{containers: [{name: a, image: a, resizePolicy: [{resourceName: a, restartPolicy: NotRequired}]}]}`, 33, true},
	{"supplementalGroupsPolicy", `{pod: {securityContext: {supplementalGroupsPolicy: a}}}`, 33, true},
	{"seLinuxChangePolicy", `{pod: {securityContext: {seLinuxChangePolicy: a}}}`, 33, true},
	{"claims", `{containers: [{name: a, image: a, resources: {claims: [{name: a}]}}]}`, 34, true},
	{"volumeAttributesClassName", `{persistence: {spec: {volumeAttributesClassName: "a b"}}}`, 34, true},
	{"source's namespace", `{persistence: {spec: {dataSourceRef: {kind: PersistentVolumeClaim, name: a, namespace: "-"}}}}`, 34, true},
}

func TestKnownDifferencesOfOlderReleases(t *testing.T) {
	s := startSystem(t, "", todaysSpec())
	s.injectVolumes(t)
	for i, known := range knownDifferences {
		t.Run(known.name, func(t *testing.T) {
			var object unstructured.Unstructured
			manifest := fixtures.Cluster(fmt.Sprintf("{metadata: {name: zk%d, namespace: default}, spec: %s}", i, known.spec))
			if err := object.UnmarshalJSON(manifest); err != nil {
				t.Fatal(err)
			}
			verdict := s.Create(t.Context(), &object, strictly)
			if verdict != nil && !isDenial(verdict) {
				t.Fatal(verdict)
			}
			if s.isOlder() && (verdict != nil) != known.denied {
				t.Fatalf("denied should be %t: %v", known.denied, verdict)
			}
			if verdict != nil && strings.Contains(verdict.Error(), doubt) != s.isOlder() {
				t.Errorf("on %s: %v", s.release, verdict)
			}
			refusal := s.try(t, &object, verdict != nil).refusal
			differs := (verdict == nil) != (refusal == nil)
			if differs != s.release.LessThan(version.MajorMinor(1, known.before)) {
				t.Errorf("on %s we say %v, and the API server %v", s.release, verdict, refusal)
			}
		})
	}
}

// injectVolumes registers a webhook that adds a volume to labelled pods, as those of secret stores and meshes do.
func (s *system) injectVolumes(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			t.Error(err)
			return
		}
		review.Response = &admissionv1.AdmissionResponse{
			UID: review.Request.UID, Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch),
			Patch: []byte(`[{"op":"add","path":"/spec/volumes/-","value":{"name":"injected","emptyDir":{}}}]`),
		}
		_ = json.NewEncoder(w).Encode(review)
	}))
	t.Cleanup(server.Close)
	labels := map[string]string{"inject": "volume"}
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	err := s.Create(t.Context(), &registrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "injector"},
		Webhooks: []registrationv1.MutatingWebhook{{
			Name: "injector.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(registrationv1.SideEffectClassNone),
			ClientConfig:   registrationv1.WebhookClientConfig{URL: &server.URL, CABundle: authority},
			ObjectSelector: &metav1.LabelSelector{MatchLabels: labels},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Create},
				Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}},
			}},
		}},
	})
	if err != nil {
		t.Fatal(err)
	}
	s.await(t, "the injector is called", func() bool {
		probe := corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "probe", Namespace: "default", Labels: labels}}
		probe.Spec.Volumes = []corev1.Volume{{Name: "own"}}
		mounts := []corev1.VolumeMount{{Name: "injected", MountPath: "/a"}}
		probe.Spec.Containers = []corev1.Container{{Name: "a", Image: "a", VolumeMounts: mounts}}
		return s.Create(t.Context(), &probe, client.DryRunAll) == nil
	})
}
