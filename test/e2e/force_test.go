package e2e

import (
	"regexp"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func diskOf(size string) string {
	return "persistence: {reclaimPolicy: Delete, spec: {resources: {requests: {storage: " + size + "}}}}"
}

// fluxWouldDelete is the test by which Flux's force replaces an object.
func fluxWouldDelete(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsConflict(err) || regexp.MustCompile(`is\simmutable|immutable\sfield`).MatchString(err.Error())
}

func TestForcedApplyOfADeniedEditKeepsTheObject(t *testing.T) {
	t.Parallel()
	c := borrowCluster(t)
	c.serve(t, "--rule=budget-below-one=deny")
	original := zk("orders", "spec: {"+diskOf("20Gi")+"}")
	c.kubectl(t, text(original), "apply", "-f", "-").expect(t, 0)
	uid := c.read(t, original).GetUID()

	for name, edit := range map[string]struct{ spec, line string }{
		"a smaller disk":         {diskOf("5Gi"), "\n* spec.persistence.spec.resources.requests[storage]: "},
		"a mistyped timeout":     {diskOf("5Gi") + ", config: {minSessionTimeout: 60000}", "[session-timeouts]\n* spec.persistence"},
		"the words Flux acts on": {diskOf("20Gi") + ", labels: {an immutable field: it is immutable}", "\n* spec.labels["},
		"a denial by mutation":   {diskOf("20Gi") + ", maxUnavailableReplicas: 0", "\n* spec.maxUnavailableReplicas: "},
	} {
		t.Run(name, func(t *testing.T) {
			edited := zk("orders", "spec: {"+edit.spec+"}")
			c.kubectl(t, text(edited), "apply", "--force", "-f", "-").expectStderr(t, 1, "(Forbidden)", edit.line)
			c.kubectl(t, text(edited), "apply", "--server-side", "--force-conflicts", "-f", "-").expectStderr(t, 1, "(Forbidden)", edit.line)
			err := c.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(edited), client.FieldOwner("flux"), client.ForceOwnership)
			if err == nil || fluxWouldDelete(err) {
				t.Errorf("want a denial that no tool answers by deleting, got %v", err)
			}
			if now := c.read(t, original).GetUID(); now != uid {
				t.Errorf("the object was replaced: its UID went from %s to %s", uid, now)
			}
		})
	}

	t.Run("replace --force deletes before it asks", func(t *testing.T) {
		broken := zk("orders", "spec: {config: {minSessionTimeout: 60000}}")
		c.kubectl(t, text(broken), "replace", "--force", "-f", "-").expectStderr(t, 1, "deleted", "[session-timeouts]")
		c.kubectl(t, "", "get", "zk", "orders").expectStderr(t, 1, "not found")
	})
}
