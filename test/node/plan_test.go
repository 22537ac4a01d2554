//go:build node

package node

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	checked "github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
)

const deleteClaims = "spec: {persistence: {reclaimPolicy: Delete}}"

func TestPlanIsRightAboutRestartsAndClaims(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		base  string
		edits []string
		// want counts the pods that restart and the PVCs that go, so that silence on both sides cannot pass.
		want int
	}{
		"settings": {"", []string{
			"spec: {config: {maxClientCnxns: 77}, clientService: {annotations: {a: b}}, maxUnavailableReplicas: 2}",
			"spec: {pod: {env: [{name: REASON, value: plan}]}}",
			"spec: {triggerRollingRestart: true}",
		}, 6},
		"scale-down under Delete": {deleteClaims, []string{replicas(1)}, 2},
		"scale-down under Retain": {"", []string{replicas(2), deleteClaims}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fragments := []string{quickProbes, replicas(3), grace(60), c.base}
			e := formed(t, fragments...)
			total := 0
			for _, edit := range c.edits {
				fragments = append(fragments, edit)
				total += e.applyAsPlanned(fragments...)
			}
			if total != c.want {
				t.Errorf("%d pods restarted and PVCs went, want %d", total, c.want)
			}
		})
	}
}

// The StatefulSet controller holds the roll, as the plan says.
func TestPlanOfARollWithAMemberDown(t *testing.T) {
	t.Parallel()
	e := formed(t, quickProbes, replicas(3))
	e.shell(0, `sed -i "/^#!/a exit 1 # down" /usr/local/bin/zookeeperReady.sh`)
	check(t, e.await("a member to be unready", func() bool { return e.statefulSet().Status.ReadyReplicas == 2 }))
	before := e.identities()

	file := e.manifestFile(quickProbes, replicas(3), restartFor("plan"))
	if plan := e.plan(file); len(plan.Effects) != 1 || !strings.Contains(plan.Effects[0].Message, "the restart waits until all are") {
		t.Fatalf("%+v", plan)
	}
	e.kubectl("apply", "--filename", file)
	check(t, e.await("the controller to see the edit", func() bool {
		status := e.statefulSet().Status
		return status.UpdateRevision != status.CurrentRevision
	}))
	if e.await("a restart", func() bool { return len(e.lostSince(before)) > 0 }) == nil {
		t.Errorf("%v went while a member was down", e.lostSince(before))
	}

	e.shell(0, `sed -i "/# down/d" /usr/local/bin/zookeeperReady.sh`)
	e.mustWork()
	if lost := e.lostSince(before); len(lost) != 3 {
		t.Errorf("only %v restarted once all were ready", lost)
	}
}

func (e *ensemble) manifestFile(fragments ...string) string {
	e.t.Helper()
	manifest, err := objectOf(e.t, namespace, e.name, fragments...).MarshalJSON()
	check(e.t, err)
	file := filepath.Join(e.t.TempDir(), "zookeeper.json")
	check(e.t, os.WriteFile(file, manifest, 0o600))
	return file
}

func (e *ensemble) plan(file string) checked.Plan {
	e.t.Helper()
	plan, _ := e.planWithFindings(file)
	return plan
}

func (e *ensemble) planWithFindings(file string) (checked.Plan, []checked.Finding) {
	e.t.Helper()
	var parsed struct {
		Plans    []checked.Plan
		Findings []checked.Finding
	}
	// A denial fails the command, and notes may come before or after the JSON.
	said, runErr := runTool("webhook", "plan", "--output=json", "--rule="+anyHeap, file)
	_, rest, _ := strings.Cut(said, "{")
	if err := json.NewDecoder(strings.NewReader("{" + rest)).Decode(&parsed); err != nil {
		e.t.Fatal(err, runErr)
	}
	return parsed.Plans[0], parsed.Findings
}

// lossesIn lists the pods and PVCs that a plan replaces or deletes.
func lossesIn(plan checked.Plan) (objects []string) {
	for _, effect := range plan.Effects {
		if effect.Type == operator.Restart || effect.Type == operator.DeleteDisks || effect.Type == operator.RemoveMembers {
			objects = append(objects, effect.Objects...)
		}
	}
	slices.Sort(objects)
	return slices.Compact(objects)
}

// identities has the UIDs of the pods and PVCs, by KIND/NAME.
func (e *ensemble) identities() map[string]string {
	e.t.Helper()
	identities := map[string]string{}
	for _, pod := range e.pods() {
		identities["Pod/"+pod.Name] = string(pod.UID)
	}
	var claims corev1.PersistentVolumeClaimList
	check(e.t, kube.List(e.t.Context(), &claims, client.InNamespace(namespace), client.MatchingLabels{"app": e.name}))
	for _, claim := range claims.Items {
		identities["PersistentVolumeClaim/"+claim.Name] = string(claim.UID)
	}
	return identities
}

// lostSince lists what was replaced or deleted.
func (e *ensemble) lostSince(before map[string]string) (lost []string) {
	now := e.identities()
	for object, uid := range before {
		if now[object] != uid {
			lost = append(lost, object)
		}
	}
	slices.Sort(lost)
	return lost
}

// applyAsPlanned returns how many pods restarted and PVCs went.
func (e *ensemble) applyAsPlanned(fragments ...string) (count int) {
	e.t.Helper()
	file, before := e.manifestFile(fragments...), e.identities()
	plan := e.plan(file)
	for _, effect := range plan.Effects {
		if effect.Type == operator.Restart || effect.Type == operator.DeleteDisks {
			count += len(effect.Objects)
		}
	}
	e.apply(file)
	e.mustWork()
	e.mustHaveLost(before, lossesIn(plan), true)
	return count
}

func (e *ensemble) apply(file string) {
	e.t.Helper()
	e.kubectl("apply", "--filename", file)
	check(e.t, e.await("the operator to reset the trigger", func() bool { return !e.cluster().Spec.TriggerRollingRestart }))
	e.lastWrite = e.cluster().ResourceVersion
}

// mustHaveLost wants exactly these pods and PVCs to be replaced or deleted.
func (e *ensemble) mustHaveLost(before map[string]string, planned []string, mayLosePVCs bool) {
	e.t.Helper()
	// The operator looks for PVCs to delete every 30 s, and needs one look before that to count the members.
	for end := time.Now().Add(70 * time.Second); mayLosePVCs && time.Now().Before(end) && len(e.lostSince(before)) <= len(planned); {
		time.Sleep(time.Second)
	}
	if lost := e.lostSince(before); !slices.Equal(lost, planned) {
		e.t.Fatalf("planned %v, but %v went", planned, lost)
	}
}
