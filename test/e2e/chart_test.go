package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const everythingOn = "monitor.enabled=true,monitor.askMembersIn={default},monitoring.dashboard=true,networkPolicy.enabled=true," +
	"conversion.enabled=true,solrClouds.enabled=true,failurePolicy=Ignore"

// Argo CD reports a field that the API server has defaulted inside a list as a difference, and never syncs it away.
func TestTheAPIServerDefaultsNoField(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	c.kubectl(t, "", "create", "namespace", installName).expect(t, 0)
	// The API server allocates these, or copies them from another field.
	allocated := map[string][]string{
		"Service":    {"spec.clusterIP", "spec.clusterIPs", "spec.ipFamilies"},
		"Deployment": {"spec.template.spec.serviceAccount"},
		"Job":        {"spec.template.spec.serviceAccount", "spec.selector", "spec.template.metadata"},
	}
	for _, values := range []string{everythingOn, "namespaceSelector=null,hostNetwork=true,certificates.source=files,certificates.secretName=a"} {
		for name, sent := range helmTemplate(t, "--skip-tests", []string{values}) {
			stored := sent.DeepCopy()
			check(t, c.Create(t.Context(), stored, client.DryRunAll, client.FieldValidation("Strict")))
			for _, path := range append(allocated[sent.GetKind()], "metadata", "status") {
				unstructured.RemoveNestedField(sent.Object, strings.Split(path, ".")...)
				unstructured.RemoveNestedField(stored.Object, strings.Split(path, ".")...)
			}
			if diff := cmp.Diff(text(sent), text(stored)); diff != "" {
				t.Errorf("%s: -sent +stored:\n%s", name, diff)
			}
		}
	}
}

func TestEveryPodGetsTheSharedValues(t *testing.T) {
	t.Parallel()
	digest := "sha256:" + strings.Repeat("0", 64)
	objects := helmTemplate(t, "--skip-tests=false", []string{everythingOn, "podLabels.team=a,podAnnotations.note=b,nodeSelector.pool=c," +
		"extraEnv[0].name=NO_PROXY,extraEnv[0].value=d,image.digest=" + digest})
	accounts := map[string]string{}
	for name, object := range objects {
		template, isWorkload, _ := unstructured.NestedMap(object.Object, "spec", "template")
		if object.GetKind() == "Pod" {
			template = object.Object
		} else if !isWorkload {
			continue
		}
		var pod corev1.PodTemplateSpec
		check(t, runtime.DefaultUnstructuredConverter.FromUnstructured(template, &pod))
		expectRestricted(t, pod)
		expectYAML(t, pod.Spec.NodeSelector, "{kubernetes.io/os: linux, pool: c}")
		container := pod.Spec.Containers[0]
		if pod.Labels["team"] != "a" || pod.Labels["sidecar.istio.io/inject"] != "false" || pod.Annotations["note"] != "b" ||
			!slices.Contains(container.Env, corev1.EnvVar{Name: "NO_PROXY", Value: "d"}) || !strings.HasSuffix(container.Image, "@"+digest) {
			t.Errorf("%s lacks a value: %s", name, text(object))
		}
		accounts[pod.Labels["app.kubernetes.io/name"]] = pod.Spec.ServiceAccountName
	}
	expectYAML(t, accounts, `{zookeeper-webhook: zookeeper-webhook, zookeeper-webhook-guard: zookeeper-webhook,
	  zookeeper-webhook-monitor: zookeeper-webhook-monitor, zookeeper-webhook-test: zookeeper-webhook-test}`)
}

func TestAnExistingAccountWithChecksInOneNamespace(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	for _, name := range []string{installName, "checked", "unchecked"} {
		s.kubectl(t, "", "create", "namespace", name).expect(t, 0)
		s.kubectl(t, "", "create", "configmap", "orders-configmap", "-n", name).expect(t, 0)
	}
	s.kubectl(t, "", "create", "serviceaccount", "mine", "-n", installName).expect(t, 0)
	values := filepath.Join(t.TempDir(), "values.yaml")
	check(t, os.WriteFile(values, []byte(`{replicas: 1, serviceAccount: {create: false, name: mine}, clusterChecksIn: [checked],
	  docsURL: "https://docs.example/zk/"}`), 0o600))
	s.helm(t, "install", chartPath, "-f", values).expect(t, 0)
	s.rollOut(t)
	s.kubectl(t, "", "get", "serviceaccount", installName, "-n", installName).expectStderr(t, 1, "NotFound")
	s.kubectl(t, "", "get", "configmap", "orders-configmap", "-n", "unchecked", "--kubeconfig", s.kubeconfig).expectStderr(t, 1, "Forbidden")

	apply := func(namespace, name, spec string) outcome {
		cluster := zk(name, "spec: "+spec)
		cluster.SetNamespace(namespace)
		return s.kubectl(t, text(cluster), "apply", "-f", "-")
	}
	apply("checked", "orders", "{}").expectStderr(t, 1, "[name-taken]")
	if said := apply("unchecked", "orders", "{replicas: 5}").expect(t, 0); strings.Contains(said, "Warning") {
		t.Errorf("a namespace without checks gets %s", said)
	}
	if metrics := must(s.replicas[0].Metrics()); metrics.Sum("zookeeper_webhook_state_read_failures_total", `"forbidden"`) > 0 {
		t.Errorf("the webhook has tried a read that it has no right to:\n%v", metrics)
	}

	t.Log("A namespace without checks still sets its own severities.")
	s.kubectl(t, "", "annotate", "namespace", "unchecked", "webhook.zookeeper.pravega.io/rules=even-ensemble=deny").expect(t, 0)
	eventually(t, "it counts", func() error {
		even := zk("even", "{metadata: {namespace: unchecked}, spec: {replicas: 4}}")
		return unless(s.Create(t.Context(), even, client.DryRunAll) != nil, "it is admitted")
	})

	t.Log("A message links to its procedure.")
	apply("unchecked", "orders", "{replicas: 1}").expectStderr(t, 1, "(https://docs.example/zk/procedures.md#scale-down)")
}
