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
	planOf(t, conflicting, ordersWith("spec: {replicas: 7}")).expect(t, exitDenied).
		stdoutHas(t, `spec.replicas: "kubectl-patch" has written another value, so Helm 4`, "from 5 to 7")
	planOf(t, conflicting, ordersWith("spec: {replicas: 7}"), "--server-side", "--field-manager=helm").expect(t, 0)
}
