package e2e

import (
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

const (
	fieldManager = "zookeeper-webhook"
	crdWritten   = "written to the CRD"
)

func ownsNothingOf(object metav1.Object) error {
	ours := func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == fieldManager }
	return unless(!slices.ContainsFunc(object.GetManagedFields(), ours), "the webhook owns fields of %s", object.GetName())
}

func awaitLog(t *testing.T, server *controlplane.Server, phrase string, times int) {
	t.Helper()
	promptly(t, "the log says "+phrase, func() error {
		count := strings.Count(server.Log(), phrase)
		return unless(count >= times, "it does %d times, want %d", count, times)
	})
}

// helmOperator installs or upgrades the operator's own chart. Its hooks would wait for pods.
func (c *cluster) helmOperator(t *testing.T, verb string) outcome {
	chart := must(controlplane.ModuleFile("github.com/pravega/zookeeper-operator", "charts/zookeeper-operator"))
	return runCommand(t, c.Command("helm", verb, "operator", chart, "--no-hooks"), "")
}

// writeAsReleased changes the CRD as release 0.1.0 did, which stayed the owner of what it wrote.
func (c *cluster) writeAsReleased(t *testing.T, change func(*conversion.CRD)) {
	promptly(t, "the CRD is written", func() error {
		crd := c.crd(t)
		change(crd)
		return c.Update(t.Context(), crd, client.FieldOwner(fieldManager))
	})
}

func TestOperatorsHelmUpgradeNeedsNoFlag(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	c.kubectl(t, "", "delete", "crd", api.CRDName).expect(t, 0)
	c.helmOperator(t, "install").expect(t, 0)
	c.kubectl(t, "", "wait", "--for=condition=Established", "crd/"+api.CRDName).expect(t, 0)
	upgrade := func(t *testing.T) {
		t.Helper()
		c.helmOperator(t, "upgrade").expect(t, 0)
	}

	t.Run("beside serve --local, and after it", func(t *testing.T) {
		server := c.serve(t, "--manage-crd")
		upgrade(t)
		awaitLog(t, server, crdWritten, 2)
		ended(server, server.Stop()).expectStderr(t, 0, "nothing is left behind")
		check(t, ownsNothingOf(c.crd(t)))
		upgrade(t)
	})

	i := c.install(t, "", "conversion.enabled=true")
	t.Run("beside an install", func(t *testing.T) {
		replica := i.startReplicas(t, 1, "--shutdown-delay=0s")[0]
		awaitLog(t, replica, crdWritten, 1)
		upgrade(t)
		awaitLog(t, replica, crdWritten, 2)
		eventually(t, "all hooks work", func() error { return c.useAllHooks(t) })
	})

	t.Run("after an upgrade from a release that kept its fields", func(t *testing.T) {
		c.writeAsReleased(t, func(crd *conversion.CRD) { slices.Reverse(crd.Spec.Versions) })
		c.helmOperator(t, "upgrade").expectStderr(t, 1, "conflict", ".spec.versions")
		replica := i.startReplicas(t, 1, "--shutdown-delay=0s")[0]
		promptly(t, "the fields are given up", func() error { return ownsNothingOf(c.crd(t)) })
		upgrade(t)
		awaitLog(t, replica, crdWritten, 1)
	})

	// No replica runs now, so nothing else can tidy up after the command.
	retire := []string{"migrate", "--to=v1beta1", "--retire", "--settle=0s"}
	t.Run("after --retire", func(t *testing.T) {
		c.kubectl(t, "", "delete", "mutatingwebhookconfiguration,validatingwebhookconfiguration", installName).expect(t, 0)
		c.webhook(t, retire...).expect(t, 0, "only v1beta1")
		check(t, ownsNothingOf(c.crd(t)))
		upgrade(t)
	})

	t.Run("after a --retire that kept its fields, once it is run again", func(t *testing.T) {
		c.writeAsReleased(t, func(crd *conversion.CRD) { crd.Spec.Versions[0].AdditionalPrinterColumns = nil })
		c.webhook(t, retire...).expect(t, 0)
		upgrade(t)
	})
}

func TestSecondInstallStandsBack(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	first := c.install(t, "", "conversion.enabled=true")
	firstReplica := first.startReplicas(t, 1, "--shutdown-delay=0s")[0]
	awaitLog(t, firstReplica, crdWritten, 1)
	generation := c.crd(t).Generation

	second := c.install(t, "", "conversion.enabled=true,name=second")
	secondReplica := second.startReplicas(t, 1, "--shutdown-delay=0s")[0]
	const remedy = "kubectl annotate --overwrite crd " + api.CRDName + " webhook.zookeeper.pravega.io/hand-over-to=" + installName + "/second"
	awaitLog(t, secondReplica, "not changing the CRD: the install behind the Service "+installName+"/"+installName, 1)
	expectPhrases(t, secondReplica.Log(), remedy)
	eventually(t, "all hooks work", func() error { return c.useAllHooks(t) })
	if c.crd(t).Generation != generation {
		t.Fatal("the second install wrote the CRD")
	}
	first.uninstallCheck(t).expectStderr(t, 1, "--retire")
	second.uninstallCheck(t).expect(t, 0)

	// With v2alpha1 stored, nothing can be read unless the successor really converts.
	check(t, c.Create(t.Context(), zk("stored", "{}")))
	c.webhook(t, "migrate", "--to=v2alpha1", "--settle=0s").expect(t, 0)
	c.kubectl(t, "", strings.Fields(remedy)[1:]...).expect(t, 0)
	awaitLog(t, firstReplica, "not changing the CRD: the install behind the Service "+installName+"/second", 1)
	firstReplica.Kill()
	eventually(t, "the second converts", func() error {
		return c.Get(t.Context(), client.ObjectKey{Namespace: "default", Name: "stored"}, zk("", "{}"))
	})
	first.uninstallCheck(t).expect(t, 0)
	second.uninstallCheck(t).expectStderr(t, 1, "--retire")
}
