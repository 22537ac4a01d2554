package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

func expectYAML[T any](t *testing.T, got T, want string) {
	t.Helper()
	var wanted T
	check(t, yaml.UnmarshalStrict([]byte(want), &wanted))
	if diff := cmp.Diff(wanted, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// The second chart has the released defaults, as "helm upgrade --reuse-values" gives them.
func TestPlatformValues(t *testing.T) {
	t.Parallel()
	c := borrowCluster(t)
	reused := filepath.Join(t.TempDir(), "chart")
	check(t, os.CopyFS(reused, os.DirFS(filepath.Join(controlplane.Root(), chartPath))))
	check(t, os.WriteFile(filepath.Join(reused, "values.yaml"), must(os.ReadFile("testdata/released/values.yaml")), 0o600))
	for name, chart := range map[string]string{"today's defaults": chartPath, "released defaults": reused} {
		t.Run(name, func(t *testing.T) {
			objects := parseRendered(t, offline(t, "", "helm", "template", chart, "-f", "test/e2e/testdata/platform-values.yaml", "--skip-tests").expect(t, 0))
			for name, object := range objects {
				if own := object.GetLabels(); own["team"] != "platform" || own["app.kubernetes.io/name"] != installName {
					t.Errorf("%s has the labels %v", name, own)
				}
				if !strings.Contains(object.GetAPIVersion(), "coreos") && !strings.Contains(object.GetAPIVersion(), "cert-manager") {
					check(t, c.Create(t.Context(), object.DeepCopy(), client.DryRunAll, client.FieldValidation("Strict")))
				}
			}
			expectPlatformPods(t, objects)
			expectPlatformRegistration(t, objects)
			expectYAML(t, objects["ServiceAccount/"+installName].GetAnnotations(), "role: reader")
			expectYAML(t, objects["ServiceMonitor/"+installName].GetLabels()["cost"], "monitoring")
			issuer, _, _ := unstructured.NestedStringMap(objects["Certificate/"+installName].Object, "spec", "issuerRef")
			expectYAML(t, issuer, "{name: company, kind: ClusterIssuer}")
		})
	}
}

func expectPlatformPods(t *testing.T, objects rendered) {
	var (
		guard   batchv1.Job
		service corev1.Service
		policy  networkingv1.NetworkPolicy
	)
	objects.decode(t, "Job", &guard)
	objects.decode(t, "Service", &service)
	objects.decode(t, "NetworkPolicy", &policy)
	deployment := objects.deployment(t)
	for _, pod := range []corev1.PodTemplateSpec{deployment.Spec.Template, guard.Spec.Template} {
		expectYAML(t, pod.Spec.SecurityContext, "{runAsNonRoot: true, runAsUser: 1000660000}")
		expectYAML(t, pod.Spec.Containers[0].SecurityContext,
			"{allowPrivilegeEscalation: false, readOnlyRootFilesystem: false, capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}}")
		if pod.Labels["team"] != "platform" || !must(metav1.LabelSelectorAsSelector(&policy.Spec.PodSelector)).Matches(labels.Set(pod.Labels)) {
			t.Errorf("a pod with %v lacks the common label, or the NetworkPolicy", pod.Labels)
		}
	}
	if labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(guard.Spec.Template.Labels)) {
		t.Error("the Service selects the guard's pod")
	}
	const own = "{app.kubernetes.io/name: zookeeper-webhook}"
	expectYAML(t, service.Spec.Selector, own)
	expectYAML(t, deployment.Spec.Selector.MatchLabels, own)
	expectYAML(t, deployment.Spec.Template.Spec.TopologySpreadConstraints, `[
	  {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: `+own+`}},
	  {maxSkew: 2, topologyKey: rack, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {team: platform}}}]`)
	expectYAML(t, policy.Spec.Ingress, `[
	  {ports: [{port: 10250, protocol: TCP}], from: [{ipBlock: {cidr: 192.0.2.0/28}}]},
	  {ports: [{port: 8080, protocol: TCP}], from: [{namespaceSelector: {matchLabels: {role: monitoring}}}]},
	  {ports: [{port: 8081, protocol: TCP}]}]`)
	expectYAML(t, policy.Spec.Egress, "[{to: [{ipBlock: {cidr: 192.0.2.0/28}}]}]")
}

func expectPlatformRegistration(t *testing.T, objects rendered) {
	for _, kind := range []string{"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"} {
		// Both kinds have the fields that are read here.
		var configuration registrationv1.MutatingWebhookConfiguration
		objects.decode(t, kind, &configuration)
		expectYAML(t, slices.Sorted(maps.Keys(configuration.Annotations)),
			"[admissions.enforcer/disabled, argocd.argoproj.io/sync-wave, cert-manager.io/inject-ca-from]")
		for _, entry := range configuration.Webhooks {
			expectYAML(t, entry.ObjectSelector, "matchLabels: {checked: 'yes'}")
		}
	}
}

func TestTheReleasedValuesFileRenders(t *testing.T) {
	t.Parallel()
	offline(t, "", "helm", "template", chartPath, "-f", releasedChart+"/values.yaml").expect(t, 0, "--cluster-checks")
}

func TestChartRefusesWhatServeWould(t *testing.T) {
	t.Parallel()
	for value, complaint := range map[string]string{
		"rules.even-ensembel=off":     `no rule "even-ensembel" (similar: even-ensemble)`,
		"rules.evenEnsemble=warn":     "even-ensemble",
		"rules.unknown-field=warn":    `no rule "unknown-field"`,
		"rules.even-ensemble=disable": "even-ensemble",
	} {
		offline(t, "", "helm", "template", chartPath, "--set", value).expectStderr(t, 1, complaint)
	}
}
