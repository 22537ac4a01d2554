//go:build node

package node

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/samuel/go-zookeeper/zk"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/standins"
)

// onEach picks the value for the image under trial.
func onEach[T any](onDefault, onAdobe T) T {
	if image == standins.Default {
		return onDefault
	}
	return onAdobe
}

func TestHowTheHeapIsSized(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		env               string
		mebibytes         int
		isVariableIgnored bool
	}{
		"by default":      {"", onEach(1000, 1434), false},
		"by the variable": {`{name: ZK_SERVER_HEAP, value: "512"}`, onEach(512, 1434), onEach(false, true)},
		"by -Xmx":         {"{name: SERVER_JVMFLAGS, value: -Xmx512m}", 512, false},
		"above the share": {onEach(`{name: ZK_SERVER_HEAP, value: "1600"}, `, "") + "{name: JVMFLAGS, value: -Xms1600m}", 1600, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fragment := "spec: {pod: {resources: {requests: {memory: 32Mi}, limits: {memory: 2Gi}}, env: [" + c.env + "]}}"
			findings := findingsOf(t, manifestOf(t, fragment))
			if hasFinding(findings, "heap-variable-ignored") != c.isVariableIgnored || len(findings) > 0 != c.isVariableIgnored {
				t.Errorf("it gets %q", admissiontest.Brief(findings))
			}
			e := create(t, quickProbes, replicas(1), fragment)
			e.mustWork()
			// A collector rounds the size, and may keep a part of it in reserve.
			if got := e.heapMiB(); got < c.mebibytes*95/100 || got > c.mebibytes*102/100 {
				t.Errorf("the heap is %d MiB, not about %d", got, c.mebibytes)
			}
		})
	}
}

func TestTheHeapWithNoMemoryLimit(t *testing.T) {
	t.Parallel()
	e := create(t, quickProbes, replicas(1))
	e.mustWork()
	isWarned := hasFinding(admissiontest.Review(t, admissiontest.Reviewer(t, rules.All()), manifestOf(t), nil), "heap-unbounded")
	nodeKiB, _ := strconv.Atoi(strings.TrimSpace(e.shell(0, "awk '/MemTotal/ {print $2}' /proc/meminfo")))
	if heap := e.heapMiB(); isWarned != (heap > 1024 && heap > nodeKiB/1024/2) {
		t.Errorf("warned: %t, with a heap of %d MiB on a node of %d KiB", isWarned, heap, nodeKiB)
	}
}

func (e *ensemble) heapMiB() int {
	e.t.Helper()
	said := e.shell(0, "echo envi | socat -t5 stdio tcp:localhost:2181")
	size, _ := strconv.Atoi(regexp.MustCompile(`os.memory.max=(\d+)|$`).FindStringSubmatch(said)[1])
	return size
}

// The default image's teardown script asks "localhost" for the clients, and leaves out only those from 127.0.0.1. Its
// netcat connects from ::1, so it counts itself.
func TestHowLongAnIdleMemberTakesToLeave(t *testing.T) {
	t.Parallel()
	e := formed(t, quickProbes, replicas(3), grace(90))
	e.shell(2, reliableTeardown)
	start := time.Now()
	e.edit(replicas(2))
	check(t, e.await("two pods", func() bool { return len(e.pods()) == 2 }))
	took := time.Since(start)
	t.Logf("it left in %v, and a member counts these clients:\n%s", took.Round(time.Second),
		e.shell(0, "echo cons | "+onEach("nc localhost 2181", "socat stdio tcp:localhost:2181")))
	if hasWaited := took > 30*time.Second; hasWaited != onEach(true, false) {
		t.Errorf("it left in %v", took)
	}
	e.mustWork()
}

func TestAnImageOnWhichASettingIsFatal(t *testing.T) {
	t.Parallel()
	option, other := onEach("-XX:+UseParallelOldGC", "-XX:MinHeapSize=64m"), onEach(standins.Adobe, standins.Default)
	e := formed(t, quickProbes, replicas(1), "spec: {pod: {env: [{name: JVMFLAGS, value: '"+option+"'}]}}")
	if e.findingsOfEdit(other.Fragment()).Denied() {
		t.Error("the webhook denies the move")
	}
	e.editDespite("jvm-option-invalid", other.Fragment())
	e.mustFail("Unrecognized VM option")

	e.editHeeding("jvm-option-invalid", "spec: {pod: {env: null}}")
	check(t, e.await("the edit to reach the StatefulSet", func() bool {
		set := e.statefulSet()
		return len(set.Spec.Template.Spec.Containers[0].Env) == 1 && set.Status.ObservedGeneration == set.Generation
	}))
	e.deletePod(0)
	e.mustWork()
}

func TestNoACLIsEnforced(t *testing.T) {
	t.Parallel()
	e := create(t, quickProbes, replicas(1))
	e.mustWork()
	session, err := openSession(t.Context(), e.pods()[0], e.cluster().ZookeeperPorts().Client)
	check(t, err)
	defer session.Close()
	_, err = session.Create("/solr", []byte("kept"), 0, zk.DigestACL(zk.PermAll, "solr", "password"))
	check(t, err)
	if _, err := session.Set("/solr", []byte("changed"), -1); err != nil {
		t.Errorf("a session without the password is refused: %v", err)
	}
}

// Which of the two servers loses is a race, and the pod is Ready for moments in between, so this waits for the restarts.
func TestASidecarWithNoCommand(t *testing.T) {
	t.Parallel()
	sidecar := func(more string) string {
		return fmt.Sprintf("spec: {containers: [{name: backup, image: %q, %s}]}", image.Reference(), more)
	}
	if !hasFinding(findingsOf(t, manifestOf(t, sidecar(""))), "second-server") {
		t.Error("the rule has nothing against it")
	}
	e, loops := create(t, quickProbes, replicas(1), sidecar("")), loopDetector{}
	check(t, e.await("a container to crash again and again", func() bool { return loops.seesLoop(e.pods()) }))
	if evidence := e.evidence(e.pods()); !strings.Contains(evidence, "Address already in use") {
		t.Errorf("it crashes for another reason:\n%s", evidence)
	}

	const command = "command: [sleep, infinity]"
	if findings := findingsOf(t, manifestOf(t, sidecar(command))); len(findings) > 0 {
		t.Errorf("the remedy gets %s", admissiontest.Brief(findings))
	}
	create(t, quickProbes, replicas(1), sidecar(command)).mustWork()
}
