//go:build node

package node

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/standins"
)

const quorumLost = "is ready, but: no session"

// ZooKeeper leaves the newline after a command unread, and so resets the connection. Now and then netcat loses the list of
// clients that way, and the member leaves at once.
const reliableTeardown = "sed -i 's/echo cons/printf cons/' /usr/local/bin/zookeeperTeardown.sh"

// formedToLeaveSlowly is formed, with members that take their whole time to leave. After the grace period the kubelet allows
// two more seconds, in which a member with more CPU may just get its two calls of zu through.
func formedToLeaveSlowly(t *testing.T, fragments ...string) *ensemble {
	t.Helper()
	const slow = `spec: {pod: {resources: {requests: {cpu: 10m}, limits: {cpu: 120m}}}}`
	e := formed(t, append([]string{quickProbes, slow}, fragments...)...)
	for ordinal := range e.pods() {
		e.shell(ordinal, reliableTeardown)
	}
	return e
}

func grace(seconds int) string {
	return fmt.Sprintf("spec: {pod: {terminationGracePeriodSeconds: %d}}", seconds)
}

// A leaving member's teardown script waits up to 30 s for its clients, and only then takes it out of the membership.
func TestScaleDown(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		from, to, grace int
		clientsOn       []int
		// symptom is empty if the ensemble works.
		symptom string
	}{
		{3, 1, 30, []int{0, 1, 2}, quorumLost},
		{3, 1, 30, []int{2}, quorumLost},
		// A member of the default image waits even when it is idle.
		{3, 1, 30, []int{0}, onEach(quorumLost, "")},
		{3, 1, 45, []int{0}, ""},
		{3, 1, 45, []int{0, 1, 2}, ""},
		{3, 2, 30, []int{0, 1, 2}, `voters are \[1 2 3\]`},
		{5, 4, 30, []int{0, 1, 2, 3, 4}, `voters are \[1 2 3 4 5\]`},
		{5, 3, 30, []int{0, 1, 2, 3, 4}, `voters are \[1 2 3 4 5\]`},
		{5, 2, 30, []int{0, 1, 2, 3, 4}, quorumLost},
		{5, 2, 45, []int{0, 1, 2, 3, 4}, ""},
	} {
		t.Run(fmt.Sprintf("%d to %d in %d s with clients on %v", c.from, c.to, c.grace, c.clientsOn), func(t *testing.T) {
			t.Parallel()
			e := formedToLeaveSlowly(t, replicas(c.from), grace(c.grace))
			e.holdClients(c.clientsOn...)
			if c.symptom == quorumLost {
				e.objection("scale-down-loses-quorum", replicas(c.to))
			} else if c.symptom != "" {
				e.objection("scale-down-leaves-voter", replicas(c.to))
			}
			e.edit(replicas(c.to))
			if c.symptom == "" {
				e.mustWork()
			} else {
				e.mustFail(c.symptom)
			}
		})
	}
}

// The default image's teardown script looks for clients on port 2181 only.
func TestScaleDownWithAnotherClientPort(t *testing.T) {
	t.Parallel()
	e := formedToLeaveSlowly(t, replicas(3), newClientPort)
	e.holdClients(0, 1, 2)
	if image == standins.Default {
		e.editHeeding("scale-down-loses-quorum", replicas(1))
		e.mustWork()
	} else {
		e.editDespite("scale-down-loses-quorum", replicas(1))
		e.mustFail(quorumLost)
	}
}

func TestScaleDownOneAtATimeLosesTheQuorumToo(t *testing.T) {
	t.Parallel()
	e := formedToLeaveSlowly(t, replicas(3))
	e.holdClients(0, 1, 2)
	e.edit(replicas(2))
	check(t, e.await("two pods", func() bool { return len(e.pods()) == 2 }))
	e.editDespite("scale-down-loses-quorum", replicas(1))
	e.mustFail(quorumLost)
}

// The StatefulSet removes pods before it replaces any, so the leaving ones have the old grace period.
func TestGraceRaisedWithTheScaleDownComesTooLate(t *testing.T) {
	t.Parallel()
	e := formedToLeaveSlowly(t, replicas(3))
	e.holdClients(1, 2)
	e.editDespite("scale-down-loses-quorum", "spec: {replicas: 1, pod: {terminationGracePeriodSeconds: 60}}")
	e.mustFail(quorumLost)
}

func TestGraceRolledOutFirstSavesTheQuorum(t *testing.T) {
	t.Parallel()
	e := formedToLeaveSlowly(t, replicas(3))
	e.edit(grace(60))
	e.mustWork()
	e.holdClients(0, 1, 2)
	e.editHeeding("scale-down-loses-quorum", replicas(1))
	e.mustWork()
}

func TestGraceRolledOutFirstLeavesNoVoter(t *testing.T) {
	t.Parallel()
	e := formedToLeaveSlowly(t, replicas(5))
	if advice := e.objection("scale-down-leaves-voter", replicas(3)); !strings.Contains(advice, "terminationGracePeriodSeconds: 60") {
		t.Fatal(advice)
	}
	e.edit(grace(60))
	e.mustWork()
	e.holdClients(0, 1, 2, 3, 4)
	e.editHeeding("scale-down-leaves-voter", replicas(3))
	e.mustWork()
}

func TestScaleDownWaitsForTheQuorum(t *testing.T) {
	t.Parallel()
	// netcat waits for a stopped member until the probe times out.
	const probes = "spec: {probes: {readinessProbe: {timeoutSeconds: 10}, livenessProbe: {failureThreshold: 20}}}"
	e := formed(t, quickProbes, probes, replicas(3), grace(60))
	e.patience *= 2
	signalFollowers := func(signal string) {
		for _, ordinal := range []int{1, 2} {
			e.shell(ordinal, "ps -o pid= -C java | xargs kill -"+signal)
		}
	}
	signalFollowers("STOP")
	check(t, e.await("two members to turn unready", func() bool { return e.cluster().Status.ReadyReplicas == 1 }))
	e.editDespite("scale-down-without-quorum", replicas(1))
	time.Sleep(15 * time.Second)
	if size := *e.statefulSet().Spec.Replicas; size != 3 {
		t.Fatalf("the operator scaled to %d without a quorum", size)
	}
	// Left as it is, the edit takes effect the moment a quorum is back, and whether that ends well is a race.
	e.edit(replicas(3))
	signalFollowers("CONT")
	e.mustWork()
	check(t, e.await("every member to be ready", func() bool { return e.cluster().Status.ReadyReplicas == 3 }))
	e.editHeeding("scale-down-without-quorum", replicas(1))
	e.mustWork()
}

func TestScaleUpOntoARemovedMembersClaim(t *testing.T) {
	t.Parallel()
	for _, policy := range []string{"Retain", "Delete"} {
		t.Run(policy, func(t *testing.T) {
			t.Parallel()
			e := formed(t, quickProbes, replicas(2), grace(60), "spec: {persistence: {reclaimPolicy: "+policy+"}}")
			if policy == "Retain" {
				e.objection("scale-down-retains-disks", replicas(1))
			}
			// The operator deletes PVCs only when it next looks, 30 s after this edit.
			e.edit(replicas(1))
			check(t, e.await("one pod", func() bool { return len(e.pods()) == 1 }))
			e.editDespite("scale-up-too-soon", replicas(2))
			e.mustFail("My id 2 not in the peer list")

			e.kubectl("delete", "pvc/data-"+e.member(1), "pod/"+e.member(1), "--wait=false")
			e.mustWork()
		})
	}
}

func TestScaleUpOnceTheClaimsAreGone(t *testing.T) {
	t.Parallel()
	e := formed(t, quickProbes, replicas(2), grace(60), "spec: {persistence: {reclaimPolicy: Delete}}")
	// The member may take 30 s to leave, and the operator then needs two looks, 30 s apart.
	e.patience *= 2
	e.edit(replicas(1))
	check(t, e.await("the operator to delete the PVC", func() bool {
		var claims corev1.PersistentVolumeClaimList
		check(t, kube.List(t.Context(), &claims, client.InNamespace(namespace), client.MatchingLabels{"app": e.name}))
		return len(claims.Items) == 1
	}))
	e.editHeeding("scale-up-too-soon", replicas(2))
	e.mustWork()
}

func TestReplicasChangedBeforeTheEnsembleHasFormed(t *testing.T) {
	t.Parallel()
	e := create(t, quickProbes, replicas(2), grace(60))
	check(t, e.await("the first pod", func() bool { return len(e.pods()) > 0 }))
	e.editDespite("replicas-before-formed", replicas(1))
	e.mustFail("has not reached the StatefulSet")

	e.edit(replicas(2))
	check(t, e.awaitMetadata())
	e.editHeeding("replicas-before-formed", replicas(1))
	e.mustWork()
}

func TestScaleDownWhileTheHelperPrints(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ fault, remedy string }{
		"logback":     {standins.OldAdobe.Fragment(), standins.Adobe.Fragment()},
		"a log of GC": {variable("JAVA_TOOL_OPTIONS", "-Xlog:gc"), variable("SERVER_JVMFLAGS", "-Xlog:gc")},
	} {
		t.Run(name+" example", func(t *testing.T) {
			t.Parallel()
			e := formed(t, quickProbes, replicas(3), grace(60), c.fault)
			e.editDespite("scale-down-loses-quorum", replicas(1))
			e.mustFail(quorumLost)
		})
		t.Run(name+" remedy", func(t *testing.T) {
			t.Parallel()
			e := formed(t, quickProbes, replicas(3), grace(60), c.fault)
			e.edit(c.remedy)
			e.mustWork()
			e.editHeeding("scale-down-loses-quorum", replicas(1))
			e.mustWork()
		})
	}
}

func TestScaleDownWhileAMemberIsDown(t *testing.T) {
	t.Parallel()
	start := func(t *testing.T) *ensemble {
		t.Parallel()
		e := formed(t, quickProbes, replicas(3), grace(60))
		e.upgradeToNothing()
		_, findings := e.planWithFindings(e.manifestFile(quickProbes, replicas(1), grace(60), missingImage))
		if len(findings) == 0 || findings[0].Rule != "scale-down-loses-quorum" || findings[0].Severity != validation.Deny {
			t.Errorf("the plan has %+v", findings)
		}
		return e
	}
	t.Run("example", func(t *testing.T) {
		e := start(t)
		e.edit(blend(t, []string{replicas(1), image.Fragment()}))
		e.mustFail(quorumLost)
	})
	t.Run("remedy", func(t *testing.T) {
		e := start(t)
		plan, findings := e.planWithFindings(e.manifestFile(quickProbes, replicas(3), grace(60)))
		if !slices.Equal(lossesIn(plan), []string{"Pod/" + e.member(2)}) || len(findings) != 1 || findings[0].Rule != "upgrade-in-progress" {
			t.Errorf("the way back has the plan %+v, with %+v", plan, findings)
		}
		e.edit(image.Fragment())
		e.replaceStalledPods()
		check(t, e.await("the status to follow", func() bool { return e.cluster().Status.ReadyReplicas == 3 }))
		e.editHeeding("scale-down-loses-quorum", replicas(1))
		e.mustWork()
	})
}
