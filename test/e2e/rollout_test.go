package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/pages"
)

// TestRollOutToAFleet follows docs/install.md, with its commands as printed, while 20 teams go on editing 200 clusters.
func TestRollOutToAFleet(t *testing.T) {
	t.Parallel()
	f := startFleet(t)

	f.step(t, "1. Audit").expect(t, 1, "200 clusters checked: 4 denied", "even-ensemble")
	denials := f.step(t, "1. Audit").expect(t, 1, "team-05/zk-9", "cluster-domain")
	if strings.Contains(denials, "even-ensemble") {
		t.Errorf("the denials are buried in warnings:\n%s", denials)
	}

	f.step(t, "2. Install with warnings only").expect(t, 0)
	f.rollOut(t)
	f.step(t, "3. Test that the webhook is called").expect(t, 0)
	f.step(t, "3. Test that the webhook is called").expect(t, 0, "Succeeded")
	f.sync(t, 1, client.DryRunAll).expect(t, nil)
	warnings := f.sync(t, 1).expect(t, nil)
	expectPhrases(t, warnings["kafka/orders"], "spec.config.initLimit: would be denied: ", "[config-range]")
	expectPhrases(t, warnings["team-02/zk-0"], "allowed by annotation: ")

	wouldDeny := map[string]float64{
		lifted("warn-only", "search", "disk-shrunk"): 10, lifted("warn-only", "kafka", "config-range"): 1,
		lifted("warn-only", "team-03", "config-range"): 1, lifted("annotation", "team-02", "disk-shrunk"): 1,
	}
	f.expectWouldDeny(t, wouldDeny)
	blocked := map[string]string{"kafka/orders": "config-range", "team-03/zk-1": "config-range"}
	all := f.inSearch("disk-shrunk")
	maps.Copy(all, blocked)
	f.expectEvents(t, "WouldBeDenied", all)
	f.expectEvents(t, "Exempted", map[string]string{"team-02/zk-0": "disk-shrunk"})
	f.expectLogged(t, all)
	f.step(t, "4. Find who would be blocked").expect(t, 0, "zookeepercluster/orders", "team-03", "search")
	f.step(t, "4. Find who would be blocked").expect(t, 0, "WouldBeDenied", "[config-range]")
	f.webhook(t, "audit", "-n", "kafka", "--warn-only").expect(t, 0, "would be denied: ")

	f.step(t, "5. Exempt a team").expect(t, 0)
	f.step(t, "6. Try enforcement in one namespace").expect(t, 0)
	f.awaitPilot(t)
	f.sync(t, 2).expect(t, map[string]string{"kafka/orders": "config-range"})
	wouldDeny[lifted("namespace", "search", "disk-shrunk")] = 10
	wouldDeny[lifted("warn-only", "team-03", "config-range")]++
	wouldDeny[lifted("annotation", "team-02", "disk-shrunk")]++
	f.expectWouldDeny(t, wouldDeny)

	f.step(t, "7. Enforce").expect(t, 0)
	f.rollOut(t)
	warnings = f.sync(t, 3).expect(t, blocked)
	expectPhrases(t, warnings["search/zk-4"], "allowed by namespace annotation: ", "[disk-shrunk]")
	f.expectEvents(t, "Denied", blocked)
	if len(f.steps) > 0 {
		t.Errorf("the page has more commands: %+v", f.steps)
	}

	t.Run("no namespace lifts what protects the others", func(t *testing.T) {
		const annotation = "webhook.zookeeper.pravega.io/"
		f.kubectl(t, "", "annotate", "namespace", "team-04", annotation+"mode=warn-only", annotation+"rules=undecodable=off").expect(t, 0)
		eventually(t, "the annotation is named", func() error {
			audited := f.webhook(t, "audit", "-n", "team-04").output
			sound := zk("new", "{metadata: {namespace: team-04}, spec: {}}")
			admitted := f.kubectl(t, text(sound), "create", "--dry-run=server", "-f", "-").output
			const slip = "undecodable protects other tenants"
			return unless(strings.Contains(audited, slip) && strings.Contains(admitted, slip), "%s%s", audited, admitted)
		})
		poison := zk("poison", "{metadata: {namespace: team-04}, "+`spec: {pod: {resources: {limits: {cpu: "1e1.5"}}}}}`)
		f.kubectl(t, text(poison), "create", "-f", "-").expectStderr(t, 1, "[undecodable]")
	})

	t.Run("describe shows what either phase found on a create", func(t *testing.T) {
		f.kubectl(t, text(zk("new", "spec: {replicas: 4, maxUnavailableReplicas: 0}")), "create", "-f", "-").expect(t, 0)
		eventually(t, "both Events are shown", func() error {
			shown := f.kubectl(t, "", "describe", "zk", "new").output
			return unless(strings.Contains(shown, "[even-ensemble]") && strings.Contains(shown, "[budget-below-one]"), "%s", shown)
		})
	})

	t.Run("a dry run shows a restart", func(t *testing.T) {
		const upgrade = `{"spec":{"image":{"tag":"0.2.15"}}}`
		f.kubectl(t, "", "patch", "zk", "-n", "team-07", "zk-0", "--dry-run=server", "--type=merge", "-p", upgrade).
			expectStderr(t, 0, "Warning: spec.image", "[plan]")
	})
}

// fleet is a site whose teams have clusters before the webhook comes.
type fleet struct {
	*site
	shell    shell
	steps    []pages.Command
	clusters []*unstructured.Unstructured
}

func startFleet(t *testing.T) *fleet {
	f := &fleet{site: startSite(t)}
	f.shell = f.newShell(t, f.dir)
	f.steps = must(pages.Read(filepath.Join(controlplane.Root(), "docs/install.md"))).RunBy(t.Name())
	namespaces := []string{"kafka", "search"}
	for len(namespaces) < 20 {
		namespaces = append(namespaces, fmt.Sprintf("team-%02d", len(namespaces)))
	}
	for team, namespace := range namespaces {
		check(t, f.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}))
		for i := range 10 {
			name, spec := fmt.Sprint("zk-", i), "replicas: 3"
			switch {
			case team == 0 && i == 0:
				name = "orders"
			case team%5 == 0 && i == 9:
				spec = "kubernetesClusterDomain: a b"
			case i == 8:
				spec = "replicas: 4"
			}
			object := zk(name, "{metadata: {namespace: "+namespace+"}, spec: {"+spec+"}}")
			check(t, f.Create(t.Context(), object))
			f.clusters = append(f.clusters, object)
		}
	}
	return f
}

// step runs the page's next command, which must stand under that heading.
func (f *fleet) step(t *testing.T, heading string) outcome {
	t.Helper()
	if len(f.steps) == 0 || f.steps[0].Heading != heading {
		t.Fatalf("no command is left under %q", heading)
	}
	line := strings.ReplaceAll(f.steps[0].Text, "REGISTRY", "registry.example")
	f.steps = f.steps[1:]
	return f.run(t, f.shell.command(line))
}

func keyOf(object client.Object) string { return client.ObjectKeyFromObject(object).String() }

// editFor is a team's commit in one round. Most are harmless, and the others add a new fault each time.
func editFor(object *unstructured.Unstructured, round int) string {
	shrink := fmt.Sprintf(`"spec":{"persistence":{"spec":{"resources":{"requests":{"storage":"%dGi"}}}}}`, 20-round)
	switch key := keyOf(object); {
	case object.GetNamespace() == "search":
		return "{" + shrink + "}"
	case key == "team-02/zk-0":
		return `{"metadata":{"annotations":{"webhook.zookeeper.pravega.io/allow":"disk-shrunk"}},` + shrink + "}"
	case key == "kafka/orders" || key == "team-03/zk-1":
		return fmt.Sprintf(`{"spec":{"config":{"initLimit":-%d}}}`, round)
	default:
		return fmt.Sprintf(`{"spec":{"clientService":{"annotations":{"round":"%d"}}}}`, round)
	}
}

// synced has the errors and the warnings of one round, by cluster.
type synced struct{ refusals, warnings map[string]string }

func (f *fleet) sync(t *testing.T, round int, options ...client.PatchOption) synced {
	var warnings warningList
	config := rest.CopyConfig(f.Config)
	config.WarningHandler, config.QPS = &warnings, -1
	gitOps := must(client.New(config, client.Options{Mapper: f.RESTMapper()}))
	result := synced{map[string]string{}, map[string]string{}}
	for _, object := range f.clusters {
		warnings = nil
		patch := client.RawPatch(types.MergePatchType, []byte(editFor(object, round)))
		if err := gitOps.Patch(t.Context(), object.DeepCopy(), patch, options...); err != nil {
			result.refusals[keyOf(object)] = err.Error()
		}
		result.warnings[keyOf(object)] = strings.Join(warnings, "\n")
	}
	return result
}

func (s synced) expect(t *testing.T, rulesByCluster map[string]string) (warnings map[string]string) {
	t.Helper()
	if len(s.refusals) != len(rulesByCluster) {
		t.Fatalf("want %v refused, got %q", rulesByCluster, s.refusals)
	}
	for key, rule := range rulesByCluster {
		expectPhrases(t, s.refusals[key], "["+rule+"]")
	}
	return s.warnings
}

func (f *fleet) inSearch(rule string) map[string]string {
	rulesByCluster := map[string]string{}
	for _, object := range f.clusters {
		if object.GetNamespace() == "search" {
			rulesByCluster[keyOf(object)] = rule
		}
	}
	return rulesByCluster
}

// awaitPilot returns once every replica has denied in the pilot namespace, whose annotation came last.
func (f *fleet) awaitPilot(t *testing.T) {
	const denied = `zookeeper_webhook_requests_total{hook="validate",result="denied"}`
	faulty := zk("probe", "{metadata: {namespace: kafka}, spec: {config: {initLimit: -1}}}")
	eventually(t, "every replica enforces", func() error {
		var probes sync.WaitGroup
		// Requests that overlap open new connections, and so reach each replica.
		for range 4 * len(f.replicas) {
			probes.Go(func() { _ = f.Create(t.Context(), faulty.DeepCopy(), client.DryRunAll) })
		}
		probes.Wait()
		lagging := slices.ContainsFunc(f.replicas, func(replica *controlplane.Server) bool { return must(replica.Metrics())[denied] == 0 })
		return unless(!lagging, "one has denied nothing")
	})
}

func lifted(by, namespace, rule string) string {
	return fmt.Sprintf("zookeeper_webhook_would_deny_total{lifted_by=%q,resource_namespace=%q,rule=%q}", by, namespace, rule)
}

func (f *fleet) expectWouldDeny(t *testing.T, want map[string]float64) {
	t.Helper()
	got := map[string]float64{}
	for _, replica := range f.replicas {
		for series, count := range must(replica.Metrics()) {
			if strings.HasPrefix(series, "zookeeper_webhook_would_deny_total") {
				got[series] += count
			}
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("-want +counted:\n%s", diff)
	}
}

func (f *fleet) expectEvents(t *testing.T, reason string, rulesByCluster map[string]string) {
	t.Helper()
	eventually(t, "the Events say "+reason, func() error {
		var events corev1.EventList
		check(t, f.List(t.Context(), &events, client.MatchingFields{"reason": reason}))
		got := map[string]string{}
		for _, event := range events.Items {
			rule := strings.TrimSuffix(event.Message[strings.LastIndex(event.Message, "[")+1:], "]")
			got[event.Namespace+"/"+event.InvolvedObject.Name] = rule
		}
		diff := cmp.Diff(rulesByCluster, got)
		return unless(diff == "", "-want +got:\n%s", diff)
	})
}

func (f *fleet) expectLogged(t *testing.T, rulesByCluster map[string]string) {
	t.Helper()
	got := map[string]string{}
	for _, replica := range f.replicas {
		for line := range strings.Lines(replica.Log()) {
			var entry struct{ Level, User, Namespace, Name, Rule, LiftedBy string }
			if json.Unmarshal([]byte(line), &entry) == nil && entry.Level == "INFO" && entry.User != "" && entry.LiftedBy == "warn-only" {
				got[entry.Namespace+"/"+entry.Name] += entry.Rule
			}
		}
	}
	if diff := cmp.Diff(rulesByCluster, got); diff != "" {
		t.Errorf("-want +logged:\n%s", diff)
	}
}
