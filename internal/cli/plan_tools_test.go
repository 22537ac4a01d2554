package cli

import (
	"fmt"
	"strings"
	"testing"
)

func entry(manager, operation, fields string) string {
	return fmt.Sprintf("{manager: %s, operation: %s, apiVersion: zookeeper.pravega.io/v1beta1, fieldsType: FieldsV1, fieldsV1: {'f:spec': {%s}}}",
		manager, operation, fields)
}

// The differential test has the real tools. These are the cases that it cannot have, as dumps.
func TestAPlanMergesAsTheManagingToolWould(t *testing.T) {
	const size, tag = "'f:replicas': {}", "'f:image': {'f:tag': {}}"
	const applied = `annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"spec":{"replicas":5}}'}, `
	for name, c := range map[string]struct {
		metadata string
		entries  []string
		spec     string
		want     string
	}{
		"Argo CD":              {applied, []string{entry("argocd-controller", "Update", size)}, "", "Argo CD: update; remove-members spec.replicas"},
		"Argo CD server-side":  {"", []string{entry("argocd-controller", "Apply", size)}, "", "Argo CD: update; remove-members spec.replicas"},
		"another applier":      {"", []string{entry("Terraform", "Apply", size)}, "", `the field manager "Terraform": update; remove-members spec.replicas`},
		"Helm 3 by its fields": {"", []string{entry("helm", "Update", size), entry("zookeeper-operator", "Update", tag)}, "", "Helm 3: update; remove-members spec.replicas"},
		"Helm 3, in doubt":     {"", []string{entry("helm", "Update", ""), entry("kubectl-patch", "Update", size)}, "", "Helm 3: update; remove-members spec.replicas"},
		"Helm 4 keeps it":      {"", []string{entry("helm", "Apply", ""), entry("kubectl-patch", "Update", size)}, "", "Helm 4: none"},
		"Flux takes it over":   {"", []string{entry("kustomize-controller", "Apply", ""), entry("kubectl-patch", "Update", size)}, "", "Flux: update; remove-members spec.replicas"},
		"two tools":            {applied, []string{entry("helm", "Apply", ""), entry("kubectl-client-side-apply", "Update", size)}, "", "kubectl: update; remove-members spec.replicas"},
		"marks are no change": {
			"labels: {kustomize.toolkit.fluxcd.io/name: a}, annotations: {argocd.argoproj.io/tracking-id: b}, ", nil, "replicas: 5", ": none",
		},
	} {
		t.Run(name, func(t *testing.T) {
			old := fmt.Sprintf("apiVersion: zookeeper.pravega.io/v1beta1\nkind: ZookeeperCluster\nspec: {replicas: 5, image: {tag: x}}\n"+
				"metadata: {name: orders, resourceVersion: '1', %smanagedFields: [%s]}", c.metadata, strings.Join(c.entries, ", "))
			plan := planOf(t, old, ordersWith("spec: {image: {tag: x}, "+c.spec+"}"), "-o=json").plans(t)[0]
			if got := plan.Tool + ": " + briefPlan(plan); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}

	conflicting := ordersWith("  resourceVersion: '1'\n  managedFields: [" + entry("helm", "Apply", "") + ", " + entry("kubectl-patch", "Update", size) + "]\nspec: {replicas: 5}")
	planOf(t, conflicting, ordersWith("spec: {replicas: 7}")).expect(t, exitDenied, `spec.replicas: "kubectl-patch" has written another value, so Helm 4`, "from 5 to 7")
	planOf(t, conflicting, ordersWith("spec: {replicas: 7}"), "--server-side", "--field-manager=helm").expect(t, 0)
}

func TestAPlanAllowsForToolsThatReplaceOrRecreate(t *testing.T) {
	const unsized = "spec: {pod: {terminationGracePeriodSeconds: 60}, persistence: {reclaimPolicy: Delete}}"
	const lastApplied = `  annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"spec":{}}'}` + "\n"
	manifest := files{"apps/zk.yaml": ordersWith(inKafka + "\n" + unsized)}
	marked := func(pair string) files {
		return files{"apps/zk.yaml": ordersWith(inKafka + "\n" + annotated(pair) + "\n" + unsized)}
	}
	byArgo := func(options string) files {
		return merged(manifest, files{"app.yaml": argoApp("orders", "source: {path: apps}", "syncPolicy: {syncOptions: ["+options+"]}")})
	}
	byFlux := func(spec string) files {
		return merged(chartWith(manifest["apps/zk.yaml"]), files{"release.yaml": fluxRelease(spec)})
	}
	const stays, shrinks, goes = "", "data-orders-3 and data-orders-4 are deleted", "data-orders-0"
	for name, c := range map[string]struct {
		manager, metadata string
		files             files
		effect, note      string
	}{
		"Argo CD merges":              {"argocd-controller", lastApplied, byArgo(""), stays, ""},
		"Argo CD replaces":            {"argocd-controller", lastApplied, byArgo("Replace=true"), shrinks, ""},
		"Argo CD recreates":           {"argocd-controller", "", byArgo("Replace=true, Force=true"), goes, "creates it again"},
		"the object asks for that":    {"argocd-controller", "", marked("argocd.argoproj.io/sync-options: 'Force=true,Replace=true'"), goes, "creates it again"},
		"the Application is not here": {"argocd-controller", "", manifest, shrinks, "cannot tell"},
		"a hook of Helm":              {"helm", "", marked("helm.sh/hook: post-upgrade"), goes, "helm.sh/hook"},
		"kubectl knows no hooks":      {"kubectl-client-side-apply", lastApplied, marked("helm.sh/hook: post-upgrade"), stays, ""},
		"Flux forces":                 {"helm-controller", "", byFlux("upgrade: {force: true}"), shrinks, ""},
		"the HelmRelease is not here": {"helm-controller", "", manifest, shrinks, ""},
	} {
		t.Run(name, func(t *testing.T) {
			// Someone has scaled it up by hand.
			dump := sized(5, inKafka, asStored+c.metadata+"  managedFields: ["+entry(c.manager, "Update", "")+", "+entry("kubectl-patch", "Update", "'f:replicas': {}")+"]")
			old := folderWith(t, "dump.yaml", dump)
			useHelm(t)
			enterRepository(t, c.files)
			got := webhook(t, "", "plan", "--old", old, "--fail-on=delete-disks", ".")
			if c.effect == stays {
				got.expect(t, 0).lacks(t, "delete-disks")
			} else {
				got.expect(t, exitDenied, c.effect, c.note)
			}
		})
	}
}
