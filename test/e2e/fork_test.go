package e2e

import (
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
)

// setFork gives the installed CRD a field of a fork's, or takes it away.
func (c *cluster) setFork(t *testing.T, isFork bool) {
	check(t, retry.RetryOnConflict(retry.DefaultRetry, func() error {
		crd := c.crd(t)
		spec := must(conversion.OwnSchema(crd)).Properties["spec"].Properties
		delete(spec, "forksOwn")
		if isFork {
			spec["forksOwn"] = apiextensionsv1.JSONSchemaProps{Type: "string"}
		}
		return c.Update(t.Context(), crd)
	}))
}

func (c *cluster) awaitDefaultImage(t *testing.T, want string) {
	t.Helper()
	eventually(t, "the default image is "+want, func() error {
		probe := zk("probe", "spec: {}")
		if err := c.Create(t.Context(), probe, client.DryRunAll); err != nil {
			return err
		}
		// The pull policy shows that the webhook has answered.
		image, _, _ := unstructured.NestedStringMap(probe.Object, "spec", "image")
		return unless(image["pullPolicy"] != "" && image["repository"]+":"+image["tag"] == want, "it is %v", image)
	})
}

// The chart's own arguments and rights must do, with no conversion to bring rights on the CRD.
func TestTheDefaultImageFollowsTheInstalledCRD(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	c.setFork(t, true)
	replica := c.install(t, "").startReplicas(t, 1)[0]
	c.awaitDefaultImage(t, ":")
	check(t, c.Create(t.Context(), zk("orders", "spec: {}")))
	manifest := text(zk("other", "spec: {}"))
	for _, args := range [][]string{{"audit"}, {"check", "--live", "-"}} {
		said := runCommand(t, c.Command("webhook", args...), manifest).expect(t, 0)
		if strings.Count(said, "the CRD is a fork's") != 1 || strings.Contains(said, "pravega/") {
			t.Errorf("%v said:\n%s", args, said)
		}
	}

	c.kubectl(t, "", "label", "crd", api.CRDName, "edited=true").expect(t, 0)
	c.setFork(t, false)
	c.awaitDefaultImage(t, "pravega/zookeeper:0.2.14")
	if log := replica.Log(); strings.Count(log, "the CRD is a fork's") != 1 {
		t.Errorf("the log should say it once:\n%s", log)
	}
	c.setFork(t, true)
	c.awaitDefaultImage(t, ":")
}
