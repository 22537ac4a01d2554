package e2e

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

const (
	poisonedSpec = `"spec":{"pod":{"resources":{"limits":{"memory":"1e1.5"}}}}`
	stampedLabel = "metadata: {labels: {stamp: me}}"
)

// startStamper gives clusters with the stamped label a deletionTimestamp and a grace period as they are created. On Kubernetes
// 1.34 any client can do that, by server-side apply. Later releases drop a client's, so there only a mutating webhook can.
func (c *cluster) startStamper(t *testing.T) {
	stamper := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(request.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		review.Response = &admissionv1.AdmissionResponse{
			UID: review.Request.UID, Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch),
			Patch: []byte(`[{"op":"add","path":"/metadata/deletionTimestamp","value":"2030-01-01T00:00:00Z"},
				{"op":"add","path":"/metadata/deletionGracePeriodSeconds","value":30}]`),
		}
		_ = json.NewEncoder(w).Encode(&review)
	}))
	t.Cleanup(stamper.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: stamper.Certificate().Raw})
	check(t, c.Create(t.Context(), &registrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "stamper"},
		Webhooks: []registrationv1.MutatingWebhook{{
			Name:                    "stamper.example.com",
			ClientConfig:            registrationv1.WebhookClientConfig{URL: &stamper.URL, CABundle: ca},
			ObjectSelector:          &metav1.LabelSelector{MatchLabels: map[string]string{"stamp": "me"}},
			SideEffects:             new(registrationv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Create},
				Rule: registrationv1.Rule{
					APIGroups: []string{api.Group}, APIVersions: []string{"*"}, Resources: []string{api.Resource},
				},
			}},
		}},
	}))
	eventually(t, "creates are stamped", func() error {
		stamped := zk("stamped", stampedLabel)
		check(t, c.Create(t.Context(), stamped, client.DryRunAll))
		return unless(stamped.GetDeletionTimestamp() != nil, "no deletionTimestamp")
	})
}

func (c *cluster) createTerminating(t *testing.T, name string) {
	check(t, c.Create(t.Context(), zk(name, "metadata: {finalizers: [example.com/hold]}")))
	c.kubectl(t, "", "delete", "zk", name, "--wait=false").expect(t, 0)
}

func (c *cluster) mergePatch(t *testing.T, name, members string) outcome {
	t.Helper()
	return c.kubectl(t, "", "patch", "zk", name, "--type=merge", "-p", "{"+members+"}")
}

func TestDeletionIsNoWayRound(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T, *cluster) *controlplane.Server{
		"serve --local": func(t *testing.T, c *cluster) *controlplane.Server { return c.serve(t) },
		"the chart":     func(t *testing.T, c *cluster) *controlplane.Server { return c.install(t, "").startReplicas(t, 1)[0] },
	} {
		t.Run(name, func(t *testing.T) {
			c := borrowCluster(t)
			c.startStamper(t)
			server := start(t, c)
			eventually(t, "the webhook denies", func() error { return c.deniesBadSpec(t) })
			testNoWayRound(t, c, server, name == "serve --local")
		})
	}
}

func testNoWayRound(t *testing.T, c *cluster, server *controlplane.Server, failsOpen bool) {
	const applied = `metadata: {deletionTimestamp: "2030-01-01T00:00:00Z", finalizers: [example.com/hold]}`
	for way, create := range map[string]struct{ metadata, command string }{
		"applied": {applied, "apply --server-side -f -"},
		"stamped": {stampedLabel, "create -f -"},
	} {
		t.Run("a create is judged with a deletionTimestamp that is "+way, func(t *testing.T) {
			for rule, spec := range map[string]string{"undecodable": poisonedSpec, "config-range": "spec: {config: {initLimit: -1}}"} {
				manifest := text(zk(way+"-"+rule, "{"+create.metadata+", "+spec+"}"))
				c.kubectl(t, manifest, strings.Fields(create.command)...).expectStderr(t, 1, "["+rule+"]")
			}
		})
	}

	t.Run("a terminating cluster is refused only what stops the operator", func(t *testing.T) {
		c.createTerminating(t, "dying")
		c.mergePatch(t, "dying", poisonedSpec).expectStderr(t, 1, "[undecodable]")
		c.mergePatch(t, "dying", `"spec":{"config":{"initLimit":-1}}`).expect(t, 0, "patched")
	})

	t.Run("the write that deletes it is not sent", func(t *testing.T) {
		c.createTerminating(t, "done")
		// The webhook would refuse this spec.
		c.mergePatch(t, "done", `"metadata":{"finalizers":null},`+poisonedSpec).expect(t, 0)
		c.kubectl(t, "", "get", "zk", "done").expectStderr(t, 1, "not found")
	})

	t.Run("a grace period keeps it stored without a finalizer", func(t *testing.T) {
		check(t, c.Create(t.Context(), zk("lingering", stampedLabel)))
		c.mergePatch(t, "lingering", `"spec":{"replicas":5}`).expect(t, 0, "patched")
		c.mergePatch(t, "lingering", poisonedSpec).expectStderr(t, 1, "[undecodable]")
	})

	t.Run("deletion needs no replica", func(t *testing.T) {
		check(t, c.Create(t.Context(), zk("last", "metadata: {finalizers: [example.com/one, example.com/two]}")))
		server.Kill()
		eventually(t, "no replica answers", func() error { return unless(c.deniesBadSpec(t) != nil, "one does") })
		c.kubectl(t, "", "delete", "zk", "last", "--wait=false").expect(t, 0)
		for _, finalizers := range []string{`["example.com/one","example.com/two"]`, `["example.com/two"]`} {
			poison := `{"metadata":{"finalizers":` + finalizers + `},` + poisonedSpec + `}`
			if stored := c.kubectl(t, "", "patch", "zk", "last", "--dry-run=server", "--type=merge", "-p", poison); (stored.status == 0) != failsOpen {
				t.Errorf("a value that stops the operator gets: %s", stored.output)
			}
		}
		// The operator writes whole objects, so removing its finalizer can change the spec too.
		c.mergePatch(t, "last", `"metadata":{"finalizers":["example.com/two"]},"spec":{"replicas":5}`).expect(t, 0, "patched")
		c.mergePatch(t, "last", `"metadata":{"finalizers":null},"spec":{"replicas":7}`).expect(t, 0)
		c.kubectl(t, "", "get", "zk", "last").expectStderr(t, 1, "not found")
	})
}

// Helm 4 applies server-side, and release 0.1.0 had only the first validating entry.
func TestUpgradeAndRollbackOfTheTerminatingEntry(t *testing.T) {
	t.Parallel()
	c := borrowCluster(t)
	i := c.install(t, "")
	current := i.objects["ValidatingWebhookConfiguration/"+installName]
	released := current.DeepCopy()
	entries, _, _ := unstructured.NestedSlice(current.Object, "webhooks")
	released.Object["webhooks"] = entries[:1]
	applyAndAwait := func(configuration *unstructured.Unstructured, count int) {
		t.Helper()
		c.kubectl(t, text(configuration), "apply", "--server-side", "--field-manager=helm", "-f", "-").expect(t, 0)
		promptly(t, "every entry has the CA", func() error {
			stored := c.validating(t)
			lacking := slices.ContainsFunc(stored.Webhooks, func(hook registrationv1.ValidatingWebhook) bool {
				return len(hook.ClientConfig.CABundle) == 0
			})
			if lacking || len(stored.Webhooks) != count {
				return fmt.Errorf("there are %d entries, and one lacks it: %t", len(stored.Webhooks), lacking)
			}
			return ownsNothingOf(&stored)
		})
	}
	check(t, c.Delete(t.Context(), current.DeepCopy()))
	i.startReplicas(t, 1, "--shutdown-delay=0s")

	applyAndAwait(released, 1)
	applyAndAwait(current, len(entries))
	eventually(t, "the webhook denies", func() error { return c.deniesBadSpec(t) })
	c.createTerminating(t, "dying")
	promptly(t, "the new entry is reached", func() error {
		refusal := c.kubectl(t, "", "patch", "zk", "dying", "--dry-run=server", "--type=merge", "-p", "{"+poisonedSpec+"}")
		return unless(refusal.status == 1, "%s", refusal.output)
	})
	applyAndAwait(released, 1)
}
