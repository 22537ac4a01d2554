//go:build node

package node

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/pages"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/standins"
)

// walk is one reader's way through docs/procedures.md.
type walk struct {
	// as is the test that the page names, if that is not the running one.
	as string
	// dir has the files that the commands write.
	dir string
	// variables replaces a line of the page that sets some, by that line's start.
	variables map[string]string
	// mayFail is a part of the one command that the page says may fail.
	mayFail string
}

// follow runs the commands that the page marks for this test, under one heading. The webhook must admit each edit.
func (e *ensemble) follow(heading string, w walk) {
	e.t.Helper()
	page, err := pages.Read(filepath.Join(controlplane.Root(), "docs/procedures.md"))
	check(e.t, err)
	test, _, _ := strings.Cut(cmp.Or(w.as, e.t.Name()), "/")
	commands := slices.DeleteFunc(page.RunBy(test), func(c pages.Command) bool { return c.Heading != heading })
	if len(commands) == 0 {
		e.t.Fatalf("the page has no commands for %s under %q", test, heading)
	}
	if w.dir == "" {
		w.dir = e.t.TempDir()
	}
	variables := fmt.Sprintf("ZK=%s NS=%s\n", e.name, namespace)
	for _, command := range commands {
		if name, _, _ := strings.Cut(command.Text, "="); name == strings.ToUpper(name) {
			variables += command.Text + "\n" + w.variables[name] + "\n"
			continue
		}
		before := e.stored()
		shell := exec.Command("bash", "-eo", "pipefail", "-c", variables+command.Text)
		shell.Dir, shell.Env = w.dir, shellEnv()
		said, err := shell.CombinedOutput()
		e.t.Logf("$ %s\n%s", command.Text, digest(string(said), 8))
		if err != nil && (w.mayFail == "" || !strings.Contains(command.Text, w.mayFail)) {
			e.t.Fatalf("line %d: %v\n%s%s", command.Line, err, said, e.evidence(e.pods()))
		}
		if findings := admissiontest.Review(e.t, reviewer(e.t), e.stored(), before); findings.Denied() {
			e.t.Errorf("line %d gets %s", command.Line, admissiontest.Brief(findings))
		}
	}
}

func TestProcedureScaleDown(t *testing.T) {
	t.Parallel()
	e := formed(t, quickProbes, replicas(5))
	e.follow("Scale down", walk{})
	e.mustWork()
	if pvcs := e.kubectl("get", "pvc", "--selector=app="+e.name, "--output=name"); len(e.pods()) != 3 || strings.Count(pvcs, "\n") != 3 {
		t.Errorf("there are %d pods, and these PVCs:\n%s", len(e.pods()), pvcs)
	}
}

func TestProcedureGrowADisk(t *testing.T) {
	t.Parallel()
	e := formed(t, quickProbes, replicas(3))
	before := e.pods()
	e.follow("Grow a disk", walk{})
	e.mustWork()
	var pvc corev1.PersistentVolumeClaim
	check(t, kube.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: "data-" + e.member(2)}, &pvc))
	for _, claim := range append(e.statefulSet().Spec.VolumeClaimTemplates, pvc) {
		if size := claim.Spec.Resources.Requests.Storage().String(); size != "50Gi" {
			t.Errorf("%s has %s", claim.Name, size)
		}
	}
	if !slices.EqualFunc(before, e.pods(), func(a, b corev1.Pod) bool { return a.UID == b.UID }) {
		t.Error("a member was replaced")
	}
}

func TestProcedureChangeTheConfiguration(t *testing.T) {
	t.Parallel()
	e := formed(t, quickProbes, replicas(3))
	e.follow("Change the configuration", walk{})
	e.mustWork()
	e.mustRunWith("maxClientCnxns=200")
}

func TestProcedureMoveTheTransactionLogs(t *testing.T) {
	t.Parallel()
	e := formed(t, quickProbes, replicas(3))
	e.follow("Move the transaction logs", walk{})
	e.mustWork()
	e.mustRunWith("=/data/txlog/version-2")
}

func (e *ensemble) mustRunWith(setting string) {
	e.t.Helper()
	for ordinal := range e.pods() {
		if settings := e.settings(ordinal); !strings.Contains(settings, setting) {
			e.t.Errorf("%s runs without %s:\n%s", e.member(ordinal), setting, settings)
		}
	}
}

// This runs with the operator's own probes, which fail between two of the steps.
// This runs with the operator's own probes, which fail between the two steps.
func TestProcedureChangeTheClientPort(t *testing.T) {
	t.Parallel()
	// zkCli.sh gets these too, and has a maximum heap of 256m.
	e := formed(t, replicas(3), "spec: {pod: {env: [{name: JVMFLAGS, value: -Xms512m}, {name: JAVA_TOOL_OPTIONS, value: -Xms300m}]}}")
	e.follow("Change the client port", walk{mayFail: "reconfig -members"})
	e.mustWork()
	if port := e.cluster().ZookeeperPorts().Client; port != 12181 {
		t.Errorf("the port is %d", port)
	}
}

func TestProcedureTurnOnTLS(t *testing.T) {
	t.Parallel()
	e, dir := formed(t, quickProbes, unhurriedRoll, replicas(3)), t.TempDir()
	e.follow("Turn on TLS", walk{dir: dir, variables: map[string]string{"TAG": onEach("", "TAG="+image.Tag)}})
	e.mustWork()
	e.stopEveryMember()
	e.mustWork()

	trusted, err := os.ReadFile(filepath.Join(dir, "trust.pem"))
	check(t, err)
	key, err := tls.LoadX509KeyPair(filepath.Join(dir, "trust.pem"), filepath.Join(dir, "key.pem"))
	check(t, err)
	config := &tls.Config{ServerName: e.name + "-client", RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM(trusted)
	pod := e.pods()[0]
	connect := func(port string) *tls.Conn {
		plain, err := dial(t.Context(), pod, net.JoinHostPort(pod.Status.PodIP, port))
		check(t, err)
		t.Cleanup(func() { _ = plain.Close() })
		secure := tls.Client(plain, config)
		check(t, secure.HandshakeContext(t.Context()))
		return secure
	}
	asClient, answer := connect("2181"), make([]byte, len("imok"))
	_, err = io.WriteString(asClient, "ruok")
	check(t, err)
	if _, err := io.ReadFull(asClient, answer); err != nil || string(answer) != "imok" {
		t.Errorf("a client with TLS gets %q and %v", answer, err)
	}
	config.Certificates = []tls.Certificate{key}
	connect("3888")
}

func TestProcedureUndoAFailedUpgrade(t *testing.T) {
	t.Parallel()
	for name, hasFailed := range map[string]bool{"at once": false, "after ten minutes": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := formed(t, quickProbes, replicas(3))
			e.upgradeToNothing()
			if hasFailed {
				e.failUpgrade()
			}
			e.objection(map[bool]string{false: "upgrade-in-progress", true: "upgrade-failed"}[hasFailed], image.Fragment())
			own := fmt.Sprintf("REPOSITORY=%s TAG=%s", image.Repository, image.Tag)
			e.follow("Undo a failed upgrade", walk{variables: map[string]string{"REPOSITORY": own}})
			e.mustWork()
		})
	}
}

func TestProcedureRestoreFromABackup(t *testing.T) {
	t.Parallel()
	original, dir := formed(t, quickProbes, replicas(3)), t.TempDir()
	original.follow("Back up", walk{dir: dir})

	restored := create(t, quickProbes, replicas(1))
	restored.follow("Restore from a backup", walk{dir: dir})
	restored.hasZnode = true
	restored.mustWork()
	if len(restored.pods()) != 3 {
		t.Error("it was not scaled up")
	}
}

func TestProcedureRecoverFromASplitBrain(t *testing.T) {
	t.Parallel()
	e := formed(t, quickProbes, replicas(3))
	e.splitBrain()
	e.follow("Recover from a split brain", walk{mayFail: "webhook status $ZK -n $NS"})
	e.isSound()
}

func TestProcedureRecoverFromALostQuorum(t *testing.T) {
	t.Parallel()
	const heading = "Recover from a lost quorum"
	t.Run("after a scale-down", func(t *testing.T) {
		t.Parallel()
		e := formedToLeaveSlowly(t, replicas(4), grace(1))
		e.holdClients(2, 3)
		e.edit(replicas(2))
		e.found("no-quorum")
		e.follow(heading, walk{variables: map[string]string{"SURVIVORS": `SURVIVORS="$ZK-0 $ZK-1" GONE='3|4'`}})
		e.mustWork()
	})
	t.Run("without two disks", func(t *testing.T) {
		t.Parallel()
		e := formed(t, quickProbes, replicas(3), grace(1))
		e.kubectl("delete", "--wait=false", "pvc/data-"+e.member(1), "pvc/data-"+e.member(2), "pod/"+e.member(1), "pod/"+e.member(2))
		e.found("no-quorum")
		e.follow(heading, walk{})
		e.mustWork()
	})
}

func TestProcedureMoveToAdobesImage(t *testing.T) {
	t.Parallel()
	e := formed(t, quickProbes, replicas(3), standins.Default.Fragment())
	e.follow("Move to Adobe's fork", walk{})
	e.mustWork()
	if runs := e.pods()[0].Spec.Containers[0].Image; runs != standins.Adobe.Reference() {
		t.Errorf("member 0 runs %s", runs)
	}
}
