//go:build node

package node

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/samuel/go-zookeeper/zk"
	corev1 "k8s.io/api/core/v1"

	ensemblemodel "github.com/zookeeper-webhook/zookeeper-webhook/internal/model/ensemble"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/standins"
)

const newClientPort = "spec: {ports: [{name: client, containerPort: 12181}]}"

func restartFor(reason string) string {
	return "spec: {pod: {annotations: {restarted-for: " + reason + "}}}"
}

func TestClientPortEditedAlone(t *testing.T) {
	t.Parallel()
	e := formed(t, quickProbes, replicas(3))
	e.editDespite("client-port-changed", newClientPort)
	// netcat fails without a word.
	e.mustFail(onEach(`(?s)-0 is not ready.*-2: Running +ready=false`, "12181.*Connection refused"))
}

func TestPeerPortsNeverTakeEffect(t *testing.T) {
	t.Parallel()
	e := formed(t, quickProbes, replicas(3))
	e.editDespite("address-changed", "spec: {ports: [{name: quorum, containerPort: 12888}, {name: leader-election, containerPort: 13888}]}")
	e.mustWork()
	if settings := e.settings(0); strings.Count(settings, ":2888:3888:") != 3 {
		t.Errorf("the membership has left the old ports:\n%s", settings)
	}
}

// settings are those that the member runs with.
func (e *ensemble) settings(ordinal int) string {
	e.t.Helper()
	return e.shell(ordinal, "echo conf | socat -t5 stdio tcp:localhost:2181")
}

func logDir(path string) string {
	return "spec: {config: {additionalConfig: {dataLogDir: " + path + "}}}"
}

// movingLogs sets dataLogDir, and adds an init container that takes the transaction logs there.
func movingLogs(from, to string) string {
	return fmt.Sprintf(`spec:
  config: {additionalConfig: {dataLogDir: %[2]s}}
  initContainers:
    - name: move-logs
      image: pravega/zookeeper:0.2.14
      command: [sh, -ec, 'mkdir -p %[2]s/version-2; for log in %[1]s/version-2/log.*; do [ ! -e $log ] || mv $log %[2]s/version-2; done']
      volumeMounts: [{name: data, mountPath: /data}]`, from, to)
}

func TestLogDirAddedAlone(t *testing.T) {
	t.Parallel()
	e := formed(t, quickProbes, replicas(1))
	e.editDespite("log-dir-moved", logDir("/data/txlog"))
	e.edit(restartFor("log-dir"))
	e.mustFail("Snapshot directory has log files")
}

func TestLogDirMovedAlone(t *testing.T) {
	t.Parallel()
	e := formed(t, quickProbes, replicas(1), logDir("/data/txlog"))
	e.editDespite("log-dir-moved", logDir("/data/other"))
	e.edit(restartFor("log-dir"))
	e.mustFail("an earlier znode is lost")
}

func TestLogDirMovedByAnInitContainer(t *testing.T) {
	t.Parallel()
	for _, size := range []int{1, 3} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			t.Parallel()
			e := formed(t, quickProbes, replicas(size))
			for _, move := range [][2]string{{"/data", "/data/txlog"}, {"/data/txlog", "/data/other"}} {
				edit := movingLogs(move[0], move[1])
				if e.findingsOfEdit(edit).Denied() {
					t.Errorf("the webhook denies the move to %s", move[1])
				}
				e.edit(edit)
				e.mustWork()
				if settings := e.settings(0); !strings.Contains(settings, "="+move[1]+"/version-2") {
					t.Fatalf("the member does not use %s:\n%s", move[1], settings)
				}
			}
		})
	}
}

const ephemeral = "spec: {storageType: ephemeral}"

func TestEphemeralRollingRestart(t *testing.T) {
	t.Parallel()
	for _, size := range []int{1, 3} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			t.Parallel()
			e := formed(t, quickProbes, replicas(size), ephemeral)
			e.editDespite("ephemeral-restart", restartFor("no-reason"))
			e.mustFail("an earlier znode is lost")
		})
	}
}

// Members join as observers, which note their commits under zxid 0. When one of them leads, it takes an empty member for
// one that lags a little, and sends it no snapshot. So the loss comes with the replacement of the first leader.
func TestEphemeralPodsDeletedOneAtATime(t *testing.T) {
	t.Parallel()
	e := formed(t, quickProbes, replicas(3), ephemeral)
	for _, ordinal := range []int{2, 1} {
		e.deletePod(ordinal)
		e.mustWork()
	}
	e.deletePod(0)
	e.mustFail("an earlier znode is lost")
}

// The setting may come with the restart: the first leader goes last, and by then the others have it.
func TestEphemeralRestartWithForcedSnapshots(t *testing.T) {
	t.Parallel()
	e := formed(t, quickProbes, replicas(3), ephemeral)
	e.edit(`spec: {config: {additionalConfig: {forceSnapshotSync: "true"}}}`)
	for _, reason := range []string{"first", "second"} {
		e.editHeeding("ephemeral-restart", restartFor(reason))
		e.mustWork()
	}
}

func TestPodAnnotationAppliesAConfigEdit(t *testing.T) {
	t.Parallel()
	e := formed(t, quickProbes, replicas(3))
	e.editDespite("config-needs-restart", "spec: {config: {maxClientCnxns: 77}}")
	e.mustWork()
	if strings.Contains(e.settings(0), "maxClientCnxns=77") {
		t.Fatal("the edit took effect without a restart")
	}

	e.editHeeding("config-needs-restart", "spec: {config: {maxClientCnxns: 88}, pod: {annotations: {config-revision: '2'}}}")
	written := e.cluster().Generation
	e.mustWork()
	for ordinal := range 3 {
		if !strings.Contains(e.settings(ordinal), "maxClientCnxns=88") {
			t.Errorf("%s runs with the old setting", e.member(ordinal))
		}
	}
	if e.cluster().Generation != written {
		t.Error("the operator rewrote the spec, which a GitOps tool would undo")
	}
}

const missingImage = "spec: {image: {tag: missing}}"

// upgradeToNothing leaves the last member stuck on an image that does not exist.
func (e *ensemble) upgradeToNothing() {
	e.t.Helper()
	check(e.t, e.await("a current version", func() bool { return e.cluster().Status.CurrentVersion != "" }))
	e.edit(missingImage)
	check(e.t, e.await("the upgrade to be stuck", func() bool {
		return e.cluster().Status.IsClusterInUpgradingState() && slices.ContainsFunc(e.pods(), func(pod corev1.Pod) bool {
			return ensemblemodel.PodOf(&pod).HasFailed
		})
	}))
}

// failUpgrade writes what the operator would after ten minutes.
func (e *ensemble) failUpgrade() {
	e.t.Helper()
	e.kubectl("patch", "zk", e.name, "--subresource=status", "--type=merge", "--patch",
		`{"status":{"conditions":[{"type":"Upgrading","status":"True"},{"type":"Error","status":"True","reason":"UpgradeFailed"}]}}`)
}

func TestRollbackAfterAFailedUpgrade(t *testing.T) {
	t.Parallel()
	e := formed(t, quickProbes, replicas(1))
	e.upgradeToNothing()
	e.failUpgrade()

	message := e.objection("upgrade-failed", image.Fragment())
	e.edit(image.Fragment())
	e.mustFail("has not reached the StatefulSet")

	if output, err := e.paste(message); err != nil {
		t.Fatal(err, output)
	}
	e.replaceStalledPods()
}

func (e *ensemble) stopEveryMember() {
	e.t.Helper()
	e.kubectl("delete", "pods", "--selector=app="+e.name, "--grace-period=1", "--wait=false")
}

func TestAFullStopWithNetty(t *testing.T) {
	t.Parallel()
	const netty = "spec: {config: {additionalConfig: {serverCnxnFactory: " + zookeeper.NettyFactory + "}}}"
	isWarned := hasFinding(findingsOf(t, manifestOf(t, netty)), "netty-blocks-restart")
	e := formed(t, quickProbes, replicas(3), netty)
	e.stopEveryMember()
	if !isWarned {
		e.mustWork()
		return
	}
	e.foundSaying("member-stalled", "set the tag "+standins.LastPravega.Tag)
	if status, err := e.status(); err != nil || status.Members[0].Role != "not-serving" {
		t.Errorf("%v: %+v", err, status)
	}
	e.editHeeding("netty-blocks-restart", standins.LastPravega.Fragment())
	e.replaceStalledPods()
}

func variable(name, value string) string {
	return fmt.Sprintf("spec: {pod: {env: [{name: %s, value: %q}]}}", name, value)
}

func TestMaxBufferRemovedUnderALargeZnode(t *testing.T) {
	t.Parallel()
	e := formed(t, quickProbes, replicas(3), variable("SERVER_JVMFLAGS", "-Djute.maxbuffer=8388608"))
	_, err := e.session(0).Create("/large", make([]byte, 4<<20), 0, zk.WorldACL(zk.PermAll))
	check(t, err)
	e.editDespite("max-buffer-lowered", "spec: {pod: {env: null}}")
	option := regexp.MustCompile(`-Djute.maxbuffer=\d+`).FindString(e.foundSaying("member-stalled", "Unreasonable length"))
	e.editHeeding("max-buffer-lowered", variable("SERVER_JVMFLAGS", option))
	e.replaceStalledPods()
}

func TestANewUserUnderOnRootMismatch(t *testing.T) {
	t.Parallel()
	start := func(t *testing.T) *ensemble {
		t.Parallel()
		return formed(t, quickProbes, replicas(1), "spec: {pod: {securityContext: {fsGroup: 1000, fsGroupChangePolicy: OnRootMismatch}}}")
	}
	t.Run("example", func(t *testing.T) {
		e := start(t)
		e.editDespite("user-cannot-start", "spec: {pod: {securityContext: {runAsUser: 1000}}}")
		e.mustFail("Cannot write to data directory")
	})
	t.Run("remedy", func(t *testing.T) {
		e := start(t)
		e.editHeeding("user-cannot-start", "spec: {pod: {securityContext: {runAsUser: 1000, fsGroupChangePolicy: Always}}}")
		e.mustWork()
	})
}
