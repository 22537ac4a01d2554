package e2e

import (
	"fmt"
	"net/http"
	"net/http/httputil"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/operators"
)

func (c *cluster) reconcile(t *testing.T, name string) error {
	return operators.Reconcile(t.Context(), c, client.ObjectKey{Namespace: "default", Name: name})
}

func TestPreviewsNameTheClaimsThatRetainHasKept(t *testing.T) {
	t.Parallel()
	c := borrowCluster(t)
	c.install(t, "").startReplicas(t, 1, "--shutdown-delay=0s")
	eventually(t, "the webhook denies", func() error { return c.deniesBadSpec(t) })
	stored := zk("zk", "spec: {}")
	check(t, c.Create(t.Context(), stored))
	check(t, c.reconcile(t, "zk"))
	for _, ordinal := range []int{0, 1, 2, 3, 20} {
		c.kubectl(t, fmt.Sprintf("kind: PersistentVolumeClaim\napiVersion: v1\nmetadata: {name: data-zk-%d, labels: {app: zk, uid: %q}}\n"+
			"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 20Gi}}}", ordinal, stored.GetUID()), "create", "-f", "-").expect(t, 0)
	}
	const named = "the PVCs data-zk-3 and data-zk-20 are deleted"
	deleting := text(zk("zk", "spec: {persistence: {reclaimPolicy: Delete}}"))
	runCommand(t, c.Command("webhook", "plan", "-"), deleting).expect(t, 0, named)
	promptly(t, "a dry run names them", func() error {
		said := c.kubectl(t, deleting, "apply", "--dry-run=server", "-f", "-").expect(t, 0)
		return unless(strings.Contains(said, named), "%s", said)
	})
}

func TestTheCommandForARestoredStatefulSetFreesTheOperator(t *testing.T) {
	t.Parallel()
	c := borrowCluster(t)
	c.serve(t)
	check(t, c.Create(t.Context(), zk("zk", "spec: {}")))
	check(t, c.reconcile(t, "zk"))
	c.kubectl(t, "", "label", "--overwrite", "sts", "zk", "owner-rv=999999").expect(t, 0)
	var warning string
	promptly(t, "an edit is warned of", func() error {
		warning = c.kubectl(t, "", "patch", "zk", "zk", "--dry-run=server", "--type=merge", "-p", `{"spec":{"replicas":5}}`).expect(t, 0)
		return unless(strings.Contains(warning, "[statefulset-ahead]"), "%s", warning)
	})
	if c.reconcile(t, "zk") == nil {
		t.Fatal("the operator is not stuck")
	}
	command := regexp.MustCompile(`kubectl .*`).FindString(warning)
	runCommand(t, c.newShell(t, t.TempDir()).command(command), "").expect(t, 0)
	check(t, c.reconcile(t, "zk"))
}

func TestAPlansWayPastAHeldRollGivesTheNewTemplate(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	check(t, operators.StartStatefulSetController(t.Context(), c.Config))
	check(t, c.Create(t.Context(), zk("zk", "spec: {}")))
	awaitSet := func(what string, step func() error, reached func(appsv1.StatefulSetStatus) bool) {
		eventually(t, what, func() error {
			var set appsv1.StatefulSet
			// A reconcile or a pod's status may lose a race, and is then tried again.
			_, _ = c.reconcile(t, "zk"), step()
			if err := c.Get(t.Context(), client.ObjectKey{Namespace: "default", Name: "zk"}, &set); err != nil {
				return err
			}
			return unless(reached(set.Status), "%+v", set.Status)
		})
	}
	markReady, nothing := func() error { return c.markPodsReady(t.Context()) }, func() error { return nil }
	pod := func(name string) *corev1.Pod {
		return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}}
	}
	awaitSet("all are ready", markReady, func(s appsv1.StatefulSetStatus) bool { return s.ReadyReplicas == 3 })
	for _, name := range []string{"zk-1", "zk-2"} {
		unready := client.RawPatch(types.MergePatchType, []byte(`{"status":{"conditions":[{"type":"Ready","status":"False"}]}}`))
		check(t, c.Status().Patch(t.Context(), pod(name), unready))
	}
	awaitSet("two are broken", nothing, func(s appsv1.StatefulSetStatus) bool { return s.ReadyReplicas == 1 })

	const mended = `{"pod":{"annotations":{"mended":"yes"}}}`
	runCommand(t, c.Command("webhook", "plan", "-"), text(zk("zk", "spec: "+mended))).
		expect(t, 0, "delete the lowest broken pod together with all higher ones")
	c.patchSpec(t, "zk", mended)
	awaitSet("the roll is held", nothing, func(s appsv1.StatefulSetStatus) bool { return s.UpdateRevision != s.CurrentRevision })
	// No kubelet ends these pods, so they stay terminating for as long as a real one would take.
	for _, name := range []string{"zk-1", "zk-2"} {
		check(t, c.Patch(t.Context(), pod(name), client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":["example.com/stopping"]}}`))))
	}
	c.kubectl(t, "", "delete", "pod", "zk-1", "zk-2", "--wait=false").expect(t, 0)
	awaitSet("both are stopping", nothing, func(s appsv1.StatefulSetStatus) bool { return s.CurrentReplicas == 1 })
	for _, name := range []string{"zk-1", "zk-2"} {
		check(t, c.Patch(t.Context(), pod(name), client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))))
	}
	awaitSet("the lowest is back", nothing, func(s appsv1.StatefulSetStatus) bool { return s.UpdatedReplicas == 1 })
	c.kubectl(t, "", "get", "pod", "zk-1", "-o=jsonpath={.metadata.annotations}").expect(t, 0, "mended")
}

func TestTheWebhookFollowsAnUpgradeOfTheControlPlane(t *testing.T) {
	t.Parallel()
	c := borrowCluster(t)
	var release atomic.Value
	release.Store("v1.34.3")
	proxy := c.startProxy(t, func(forward *httputil.ReverseProxy, w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/version" {
			forward.ServeHTTP(w, r)
			return
		}
		_, _ = fmt.Fprintf(w, `{"gitVersion": %q}`, release.Load())
	})
	c.serve(t, "--kubeconfig", proxy.kubeconfig)
	// A Service's name may start with a digit only after 1.34.
	if got := rulesOf(c.admit(t, zk("1st", "spec: {}"), false)); got != "child-refused" {
		t.Fatalf("before the upgrade it gets %q", got)
	}
	release.Store("v1.37.0")
	eventually(t, "it is admitted", func() error { return c.Create(t.Context(), zk("1st", "spec: {}"), client.DryRunAll) })
}

func TestNoAnswerEventOrLogShowsAPassword(t *testing.T) {
	t.Parallel()
	c := borrowCluster(t)
	server := c.serve(t, "--log-level=debug", "--warn-only")
	var said []string
	for i, spec := range fixtures.SpecsWithPasswords {
		manifest := fmt.Sprintf("apiVersion: zookeeper.pravega.io/v1beta1\nkind: ZookeeperCluster\nmetadata: {name: zk-%d}\nspec: %s\n",
			i, strings.ReplaceAll(spec, "SECRET", fixtures.Passwords[i%len(fixtures.Passwords)]))
		// What kubectl or the API server says of a manifest that never reaches the webhook is their own.
		if created := c.kubectl(t, manifest, "create", "--validate=false", "-f", "-"); created.status == 0 {
			said = append(said, created.output)
		}
	}
	if len(said) < len(fixtures.SpecsWithPasswords)/2 {
		t.Fatalf("only %d clusters were stored", len(said))
	}
	var events string
	eventually(t, "the Events are there", func() error {
		events = c.kubectl(t, "", "get", "events", "-o=custom-columns=:message").expect(t, 0)
		return unless(strings.Contains(events, "httpHeaders"), "%s", events)
	})
	for line := range strings.Lines(strings.Join(slices.Concat(said, []string{events, c.webhook(t, "audit").output, server.Log()}), "")) {
		if fixtures.ShowsAPassword(line) {
			t.Error(line)
		}
	}
}
