package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	securityapi "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"
	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

const (
	installName = "zookeeper-webhook"
	serviceHost = installName + "." + installName + ".svc"
)

// rendered holds manifests by kind and name.
type rendered map[string]*unstructured.Unstructured

func parseRendered(t *testing.T, manifests string) rendered {
	objects := rendered{}
	for document := range strings.SplitSeq(manifests, "\n---\n") {
		var object unstructured.Unstructured
		check(t, yaml.Unmarshal([]byte(document), &object.Object))
		if object.Object != nil {
			key := object.GetKind() + "/" + object.GetName()
			if namespace := object.GetNamespace(); namespace != "" && namespace != installName && strings.HasPrefix(key, "Role") {
				key += " in " + namespace
			}
			objects[key] = &object
		}
	}
	return objects
}

func renderChart(t *testing.T, values ...string) rendered {
	return helmTemplate(t, "--no-hooks", values)
}

func helmTemplate(t *testing.T, flag string, values []string) rendered {
	args := []string{"template", "any", "config/webhook/chart", flag, "--namespace", installName}
	for _, value := range values {
		args = append(args, "--set", value)
	}
	return parseRendered(t, offline(t, "", "helm", args...).expect(t, 0))
}

func renderKustomization(t *testing.T, components ...string) rendered {
	dir := t.TempDir()
	check(t, os.CopyFS(filepath.Join(dir, "webhook"), os.DirFS(filepath.Join(controlplane.Root(), "config/webhook"))))
	overlay := "resources: [webhook]\ncomponents:\n"
	for _, component := range components {
		overlay += "- webhook/components/" + component + "\n"
	}
	check(t, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte(overlay), 0o600))
	return parseRendered(t, offline(t, "", "kubectl", "kustomize", dir).expect(t, 0))
}

// decode fills in the object of a kind whose name comes first, which is the webhook's and not the monitor's.
func (r rendered) decode(t *testing.T, kind string, into runtime.Object) {
	for _, key := range slices.Sorted(maps.Keys(r)) {
		if r[key].GetKind() == kind {
			check(t, runtime.DefaultUnstructuredConverter.FromUnstructured(r[key].Object, into))
			return
		}
	}
	t.Fatalf("no %s was rendered", kind)
}

func (r rendered) deployment(t *testing.T) (deployment appsv1.Deployment) {
	r.decode(t, "Deployment", &deployment)
	return deployment
}

func TestChartAndKustomizationAgree(t *testing.T) {
	t.Parallel()
	values := map[string]string{
		"cert-manager":           "certificates.source=cert-manager",
		"no-cluster-checks":      "clusterChecks=false",
		"conversion":             "conversion.enabled=true",
		"monitoring":             "monitoring.serviceMonitor=true,monitoring.alerts=true",
		"monitor":                "monitor.enabled=true",
		"monitor-alerts":         "monitoring.alerts=true",
		"network-policy":         "networkPolicy.enabled=true",
		"no-deletion-protection": "deletionProtection=false",
		"no-events":              "events=false",
		"solr":                   "solrClouds.enabled=true",
	}
	for _, components := range [][]string{
		nil, {"cert-manager"}, {"conversion"}, {"cert-manager", "conversion", "monitoring"}, {"conversion", "no-cluster-checks"},
		{"network-policy", "solr", "no-deletion-protection"}, {"no-cluster-checks", "solr", "no-events"},
		{"monitor", "cert-manager", "no-events"}, {"monitor", "monitor-alerts", "monitoring"},
	} {
		t.Run(strings.Join(components, "+"), func(t *testing.T) {
			var settings []string
			for _, component := range components {
				settings = append(settings, values[component])
			}
			chart, kustomization := renderChart(t, settings...), renderKustomization(t, components...)
			// Helm takes its namespace from the command line.
			delete(kustomization, "Namespace/"+installName)
			kustomization.dropOverriddenEvents(t)
			if diff := cmp.Diff(chart, kustomization); diff != "" {
				t.Errorf("-chart +kustomization:\n%s", diff)
			}
			for name, object := range chart {
				if strings.Contains(text(object), "caBundle") || object.GetKind() == "CustomResourceDefinition" {
					t.Errorf("%s would drift, or take the operator's CRD with it", name)
				}
			}
			expectRestricted(t, chart.deployment(t).Spec.Template)
		})
	}
}

// A component can only override the flag that the chart leaves out.
func (r rendered) dropOverriddenEvents(t *testing.T) {
	containers, _, err := unstructured.NestedFieldNoCopy(r["Deployment/"+installName].Object, "spec", "template", "spec", "containers")
	check(t, err)
	container := containers.([]any)[0].(map[string]any)
	if args := container["args"].([]any); slices.Contains(args, "--events=false") {
		container["args"] = slices.DeleteFunc(args, func(arg any) bool { return arg == "--events" || arg == "--events=false" })
	}
}

func expectRestricted(t *testing.T, pod corev1.PodTemplateSpec) {
	restricted := securityapi.LevelVersion{Level: securityapi.LevelRestricted, Version: securityapi.LatestVersion()}
	evaluator := must(policy.NewEvaluator(policy.DefaultChecks(), nil))
	result := policy.AggregateCheckResults(evaluator.EvaluatePod(restricted, &pod.ObjectMeta, &pod.Spec))
	if !result.Allowed {
		t.Errorf("the pod is not restricted: %s", result.ForbiddenDetail())
	}
	if pod.Spec.SecurityContext.RunAsUser != nil || pod.Spec.Containers[0].SecurityContext.RunAsUser != nil {
		t.Error("OpenShift refuses a fixed user ID")
	}
}

func TestChartValues(t *testing.T) {
	t.Parallel()
	chart := renderChart(t, "hostNetwork=true,port=10250,warnOnly=true,rules.even-ensemble=off,defaultImage.tag=,nodeSelector.pool=system,"+
		`imageBases.registry\.example/zk=pravega/zookeeper:0.2.15`)
	pod := chart.deployment(t).Spec.Template.Spec
	for _, arg := range []string{
		"--port=10250", "--service-port=10250", "--warn-only", "--rule=even-ensemble=off", "--default-image-tag=",
		"--image-base=registry.example/zk=pravega/zookeeper:0.2.15",
	} {
		if !slices.Contains(pod.Containers[0].Args, arg) || !pod.HostNetwork || pod.NodeSelector["pool"] != "system" {
			t.Errorf("%s, hostNetwork or the node selector is missing from %+v", arg, pod)
		}
	}
	if pod.DNSPolicy != corev1.DNSClusterFirstWithHostNet {
		t.Errorf("with hostNetwork, the DNS policy is %s", pod.DNSPolicy)
	}
	for value, complaint := range map[string]string{
		"replica=3":                               "replica",
		"failurePolicy=Maybe":                     "failurePolicy",
		"certificates.source=files":               "secretName",
		"port=8080":                               "must differ",
		"certificates.issuerRef.name=company":     "needs certificates.source=cert-manager",
		"clusterChecks=false,clusterChecksIn={a}": "needs clusterChecks=true",
		"image.digest=abc":                        "digest",
		"docsURL=docs":                            "docsURL",
		"serviceAccount.create=false":             "needs serviceAccount.name",
		"monitoring.dashboard=true":               "needs monitor.enabled",
		"monitor.enabled=true,monitor.serviceAccount.name=zookeeper-webhook": "a ServiceAccount of its own",
		"commonLabels.tier=1": "commonLabels",
	} {
		offline(t, "", "helm", "template", "config/webhook/chart", "--set", value).expectStderr(t, 1, complaint)
	}
	offline(t, "", "helm", "template", "config/webhook/chart", "--set", "conversion.enabled=true").
		expect(t, 0, "helm.sh/hook: pre-delete", "uninstall-check")
}

func TestChartAsADependency(t *testing.T) {
	t.Parallel()
	parent := t.TempDir()
	check(t, os.CopyFS(filepath.Join(parent, "charts", installName), os.DirFS(filepath.Join(controlplane.Root(), "config/webhook/chart"))))
	const chart = `{apiVersion: v2, name: parent, version: 1.0.0,
  dependencies: [{name: zookeeper-webhook, alias: guard, version: "*", condition: guard.enabled}]}`
	check(t, os.WriteFile(filepath.Join(parent, "Chart.yaml"), []byte(chart), 0o600))
	offline(t, "", "helm", "template", parent, "--set", "global.region=north,guard.enabled=true,guard.replicas=3").expect(t, 0, "replicas: 3")
}

func TestExportedSchemasInKubeconform(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	offline(t, "", "webhook", "schema", dir).expect(t, 0)
	misspelt := text(zk("typo", "spec: {replica: 3, pod: null}"))
	for _, location := range []string{dir, dir + "/{{.Group}}/{{.ResourceKind}}_{{.ResourceAPIVersion}}.json"} {
		offline(t, "", "kubeconform", "-strict", "-summary", "-schema-location", location, "-ignore-filename-pattern=policies", "examples").
			expect(t, 0, "Valid: 3, Invalid: 0, Errors: 0")
		offline(t, misspelt, "kubeconform", "-strict", "-schema-location", location).expect(t, 1, "replica")
	}
	offline(t, misspelt, "kubeconform", "-summary", "-schema-location", dir).expect(t, 0, "Valid: 1")
	offline(t, text(zk("type", "spec: {replicas: three}")), "kubeconform", "-schema-location", dir).expect(t, 1, "replicas")
}
