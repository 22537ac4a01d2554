package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
)

func ordersWith(body string) string {
	return "apiVersion: zookeeper.pravega.io/v1beta1\nkind: ZookeeperCluster\nmetadata:\n  name: orders\n" + body + "\n"
}

// folderWith takes paths and their contents in turn.
func folderWith(t *testing.T, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		if err := os.MkdirAll(filepath.Join(dir, filepath.Dir(files[i])), 0o750); err != nil {
			t.Fatal(err)
		}
		writeFile(t, dir, files[i], files[i+1])
	}
	return dir
}

func (r result) plans(t *testing.T) []check.Plan {
	t.Helper()
	var parsed struct{ Plans []check.Plan }
	if err := json.Unmarshal([]byte(r.stdout), &parsed); err != nil {
		t.Fatalf("%v:\n%s%s", err, r.stdout, r.stderr)
	}
	return parsed.Plans
}

func briefPlan(plan check.Plan) string {
	parts := []string{string(plan.Action)}
	for _, effect := range plan.Effects {
		parts = append(parts, string(effect.Type)+" "+effect.Field)
	}
	return strings.Join(parts, "; ")
}

func planOf(t *testing.T, old, now string, flags ...string) result {
	t.Helper()
	return webhook(t, now, append([]string{"plan", "--old", folderWith(t, "zk.yaml", old), "-"}, flags...)...)
}

const (
	fiveDeleted = "spec: {replicas: 5, persistence: {reclaimPolicy: Delete}}"
	asStored    = "  resourceVersion: '7'\n"
)

func TestPlanOfAnUpdate(t *testing.T) {
	for name, c := range map[string]struct{ old, now, want, says string }{
		"nothing":           {"spec: {}", "spec: {}", "none", ""},
		"a default spelled": {"spec: {}", "spec: {replicas: 3, kubernetesClusterDomain: cluster.local}", "none", ""},
		"a label":           {"spec: {}", "  labels: {a: b}\nspec: {}", "update", ""},
		"an upgrade":        {"spec: {}", "spec: {image: {tag: 0.2.15}}", "update; restart spec.image.tag", `"0.2.14" to "0.2.15"`},
		"a tag dropped":     {"spec: {image: {tag: 0.2.15}}", "spec: {}", "update; restart spec.image.tag", "[image-reset]"},
		"Retain to Delete": {"spec: {}", "spec: {persistence: {reclaimPolicy: Delete}}",
			"update; delete-disks spec.persistence.reclaimPolicy; update spec.persistence.reclaimPolicy", "look for data-orders-3 and up"},
		"a respelled limit": {"spec: {pod: {resources: {limits: {memory: 2Gi}}}}", "spec: {pod: {resources: {limits: {memory: '2147483648'}}}}",
			"update; restart spec.pod.resources.limits[memory]", ""},
		"five to one": {fiveDeleted, "spec: {replicas: 1, persistence: {reclaimPolicy: Delete}}",
			"update; delete-disks spec.replicas; remove-members spec.replicas", "data-orders-1, data-orders-2, data-orders-3 and data-orders-4"},
		"replicas dropped": {"spec: {replicas: 5}", "spec: {}", "update; remove-members spec.replicas", "their PVCs are kept"},
		"a huge ensemble":  {"spec: {}", "spec: {replicas: 2000000000}", "update; add-members spec.replicas", "1999999988 more"},
		"the tick alone":   {"spec: {}", "spec: {config: {tickTime: 3000}}", "update; needs-restart spec.config.tickTime", ""},
		"config with a restart": {"spec: {}", "spec: {config: {snapCount: 5}, pod: {annotations: {a: b}}}",
			"update; restart spec.pod.annotations[a]; update spec.config.snapCount", ""},
		"a label moved": {"spec: {labels: {a: b}}", "spec: {pod: {labels: {a: b}}, image: {tag: x}}",
			"update; restart spec.image.tag; ignored spec.labels[a]; ignored spec.pod.labels[a]", ""},
		"a bigger disk": {"spec: {}", "spec: {persistence: {spec: {resources: {requests: {storage: 50Gi}}}}}",
			"update; ignored spec.persistence.spec.resources.requests[storage]", "from 20Gi to 50Gi"},
		"a committed trigger": {"spec: {triggerRollingRestart: true}", "spec: {triggerRollingRestart: true}",
			"update; restart spec.triggerRollingRestart", ""},
		"one member down": {asStored + "status: {replicas: 3, readyReplicas: 2, metaRootCreated: true}", "spec: {image: {tag: x}}",
			"update; restart spec.image.tag", "the restart waits until all are"},
		"two members down": {asStored + "status: {replicas: 3, readyReplicas: 1, metaRootCreated: true}", "spec: {image: {tag: x}}",
			"update; restart spec.image.tag", "delete the lowest broken pod together with all higher ones"},
		"never formed": {asStored + "status: {replicas: 2, readyReplicas: 1}", "spec: {replicas: 5, image: {tag: x}}",
			"update; ignored spec.image.tag; ignored spec.replicas", "never formed"},
		"a repair": {"spec: {pod: {env: [{name: 'a=b'}]}}", "spec: {}",
			"update; add-members spec.replicas; update spec", "assumes that no member runs"},
		"a wrong type before": {"spec: {replicas: '5'}", "spec: {}", "update; add-members spec.replicas; update spec", "assumes that no member runs"},
		"a dump keeps what others wrote": {
			asStored + "  annotations: {kubectl.kubernetes.io/last-applied-configuration: '{\"spec\":{\"replicas\":5}}'}\n" +
				"spec: {replicas: 5, pod: {annotations: {restartTime: then}}}", "spec: {}", "update; remove-members spec.replicas", ""},
		"a wrong type": {"spec: {}", "spec: {replicas: many}", "update", "the API server refuses it by the CRD's schema"},
		"an overflow":  {"spec: {}", "spec: {replicas: 3000000000}", "update", "the operator could not read the spec"},
	} {
		t.Run(name, func(t *testing.T) {
			plan := planOf(t, ordersWith(c.old), ordersWith(c.now), "-o", "json").plans(t)[0]
			if got := briefPlan(plan); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			if text := planOf(t, ordersWith(c.old), ordersWith(c.now)).stdout; !strings.Contains(text, c.says) {
				t.Errorf("%q is missing from:\n%s", c.says, text)
			}
		})
	}
}

func TestPlanMentionsTheQuorumOnlyWhenItIsAtStake(t *testing.T) {
	for _, ready := range []string{"5", "4"} {
		old := ordersWith(asStored + "spec: {replicas: 5}\nstatus: {replicas: 5, metaRootCreated: true, readyReplicas: " + ready + "}")
		if text := planOf(t, old, ordersWith("spec: {replicas: 5, image: {tag: x}}")).expect(t, 0).stdoutHas(t, "restart").stdout; strings.Contains(text, "quorum") {
			t.Error(text)
		}
	}
}

func TestPlanUsesTheManifestsVersion(t *testing.T) {
	now := strings.Replace(ordersWith("spec: {extraContainers: [{name: side, image: b}]}"), "v1beta1", "v2alpha1", 1)
	plan := planOf(t, ordersWith("spec: {containers: [{name: side, image: a}]}"), now, "-o", "json").plans(t)[0]
	if got := briefPlan(plan); got != "update; restart spec.extraContainers[0].image" || plan.Effects[0].Line != 5 {
		t.Errorf("%+v", plan)
	}
}

func TestPlanOfADeletion(t *testing.T) {
	for spec, says := range map[string]string{
		fiveDeleted:                      "data-orders-3 and data-orders-4 are deleted",
		"spec: {}":                       "data-orders-1 and data-orders-2 are kept",
		"spec: {storageType: ephemeral}": "ephemeral storage is lost",
	} {
		planOf(t, ordersWith(spec), "").expect(t, 0).stdoutHas(t, "orders: delete", says)
	}
	// The cluster may be in the broken file.
	if r := planOf(t, ordersWith(fiveDeleted), ordersWith("a: [")).expect(t, exitFailed).stderrHas(t, "no deletion is planned"); strings.Contains(r.stdout, "delete-disks") {
		t.Error(r.stdout)
	}
	planOf(t, "", "").expect(t, exitFailed).stderrHas(t, "holds no ZookeeperCluster")
}

func TestPlanGates(t *testing.T) {
	old, now := ordersWith(fiveDeleted), ordersWith("spec: {replicas: 3, persistence: {reclaimPolicy: Delete}}")
	planOf(t, old, now).expect(t, 0)
	planOf(t, old, now, "--fail-on=restart,warn", "--rule=scale-down-leaves-voter=off").expect(t, 0)
	planOf(t, old, now, "--fail-on=restart", "--fail-on=delete-disks").expect(t, exitDenied).
		stderrHas(t, "--fail-on delete-disks")
	planOf(t, old, "", "--fail-on=delete-disks").expect(t, exitDenied)
	planOf(t, old, ordersWith("spec: {replicas: 6}"), "--fail-on=warn").expect(t, exitDenied)
	planOf(t, old, ordersWith("spec: {storageType: ephemeral}"), "--fail-on=ignored").expect(t, exitDenied).
		stdoutHas(t, "which is denied")
	planOf(t, old, now, "--fail-on=delete").expect(t, exitFailed).stderrHas(t, "delete-disks")
	planOf(t, old, now, "--field-manager=flux").expect(t, exitFailed).stderrHas(t, "needs --server-side")
	t.Setenv("KUBECONFIG", writeFile(t, t.TempDir(), "empty", ""))
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	webhook(t, now, "plan", "-").expect(t, exitFailed).stderrHas(t, "pass --old")
}

func TestPlanFormats(t *testing.T) {
	t.Chdir(folderWith(t,
		"old/zk.yaml", ordersWith(fiveDeleted),
		"new/zk.yaml", ordersWith("spec:\n  replicas: 3\n  image: {tag: 0.2.15}\n  maxUnavailableReplicas: 2\n"+
			"  pod: {env: [{name: PASSWORD, value: hunter2}]}\n  persistence: {reclaimPolicy: Delete}"),
		"new/more.yaml", strings.Replace(ordersWith("spec: {storageType: ephemeral}"), "orders", "search", 1)))
	for _, format := range []string{"text", "json", "markdown"} {
		printed := webhook(t, "", "plan", "--old", "old", "new", "-o", format).expect(t, 0).stdout
		if strings.Contains(printed, "hunter2") {
			t.Errorf("%s shows a variable's value", format)
		}
		fixtures.Golden(t, filepath.Join(packageDir, "testdata", "plan."+format+".golden"), printed)
	}
	webhook(t, "", "plan", "--old", "old", "new", "--diff").expect(t, 0).stdoutHas(t,
		"--- before/StatefulSet/orders", "-  replicas: 5\n+  replicas: 3", "+        image: pravega/zookeeper:0.2.15", "+++ after/Service/search-client")
	if text := webhook(t, "", "plan", "--old", "old", "new/zk.yaml", "--diff").stdout; strings.Contains(text, "/PodDisruptionBudget/") {
		t.Errorf("the operator never changes the PodDisruptionBudget:\n%s", text)
	}
}

var packageDir, _ = os.Getwd()

func TestUsersTextStaysTextInAPlan(t *testing.T) {
	now := ordersWith("spec: {image: {tag: \"@all<b>|\\e[31m\"}, config: {additionalConfig: {\"a|```b\": c}}, labels: {a: \"x\\n# c\"}}")
	markdown := planOf(t, ordersWith("spec: {}"), now, "-o", "markdown", "--diff").stdout
	prose, diff, _ := strings.Cut(markdown, "``````diff")
	for _, raw := range []string{"<b>", "@all", "\x1b", "a|", "\n# c"} {
		if strings.Contains(prose, raw) {
			t.Errorf("%q is live in:\n%s", raw, prose)
		}
	}
	if !strings.Contains(diff, "\n``````\n") || strings.Contains(planOf(t, ordersWith("spec: {}"), now, "--diff").stdout, "\x1b") {
		t.Error(markdown)
	}
}

func TestALongPlanFitsInAComment(t *testing.T) {
	var many strings.Builder
	for i := range 200 {
		many.WriteString(strings.Replace(ordersWith("spec: {}\n---"), "orders", "zk"+strings.Repeat("a", i%20)+string(rune('a'+i/20)), 1))
	}
	if printed := planOf(t, "", many.String(), "-o", "markdown").expect(t, 0).stdoutHas(t, "200 to create", "did not fit").stdout; len(printed) > 65_536 {
		t.Errorf("%d bytes", len(printed))
	}
}

func TestPlanOfHeldEditsReadsTheServices(t *testing.T) {
	const owner = "ownerReferences: [{apiVersion: zookeeper.pravega.io/v1beta1, kind: ZookeeperCluster, name: orders, uid: u, controller: true}]"
	const wanted = "clientService: {annotations: {team: search}}"
	old := ordersWith(asStored + "spec: {replicas: 5, " + wanted + "}\nstatus: {replicas: 3}")
	for name, c := range map[string]struct {
		metadata string
		changes  bool
	}{
		"held":          {owner + ", annotations: {team: kafka}", true},
		"there already": {owner + ", annotations: {team: search}", false},
		"with no owner": {"labels: {app: orders, headless: 'false'}, annotations: {team: search}", false},
	} {
		t.Run(name, func(t *testing.T) {
			around := folderWith(t, "children.yaml", `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: orders, `+owner+`},
  spec: {replicas: 3, volumeClaimTemplates: [{metadata: {name: data}}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: orders-client, `+c.metadata+`},
  spec: {selector: {app: orders}, ports: [{name: tcp-client, port: 2181}]}}`)
			got := planOf(t, old, ordersWith("spec: {replicas: 3, "+wanted+"}"), "--state", around)
			const effect = "spec.replicas: earlier edits now arrive, so the Service orders-client changes"
			if !strings.Contains(got.stdout, "1 to update") || strings.Contains(got.stdout, effect) != c.changes {
				t.Errorf("%s%s", got.stdout, got.stderr)
			}
		})
	}
}

func TestALongPlanKeepsTheWorstEffects(t *testing.T) {
	var old, now strings.Builder
	add := func(name, before, after string) {
		old.WriteString(strings.Replace(ordersWith(before), "orders", name, 1) + "\n---\n")
		if after != "" {
			now.WriteString(strings.Replace(ordersWith(after), "orders", name, 1) + "\n---\n")
		}
	}
	for i := range 500 {
		add(fmt.Sprint("routine-", i), "spec: {}", "spec: {image: {tag: 0.2.15}}")
	}
	add("shrunk", fiveDeleted, "spec: {replicas: 3, persistence: {reclaimPolicy: Delete}}")
	add("broken", "spec: {}", "spec: {config: {initLimit: -1}}")
	add("gone", fiveDeleted, "")
	planOf(t, old.String(), now.String(), "-o", "markdown").
		expect(t, exitDenied).stdoutHas(t, "did not fit", "deletes disks of 2 clusters", "data-shrunk-4", "data-gone-0", "config-range")
}

func TestAPlanNamesEveryClaimThatTheOperatorWouldDelete(t *testing.T) {
	var state strings.Builder
	for _, name := range []string{"data-orders-0", "data-orders-1", "data-orders-2", "data-orders-20", "data-orders-2000000000", "copy-7", "copy-1"} {
		fmt.Fprintf(&state, "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s, labels: {app: orders, uid: ours}}}\n---\n", name)
	}
	dump := writeFile(t, t.TempDir(), "state.yaml", state.String())
	planOf(t, ordersWith("spec: {}"), ordersWith("spec: {persistence: {reclaimPolicy: Delete}}"), "--state", dump).
		expect(t, 0).stdoutHas(t, "the PVCs data-orders-20, data-orders-2000000000 and copy-7 are deleted")
}
