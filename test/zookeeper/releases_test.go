//go:build zookeeper

package zookeeper

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/images"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/standins"
)

func TestWhichReleasesAnswerAProbeWithNettyAndNoQuorum(t *testing.T) {
	onEachRelease(t, func(t *testing.T, image standins.Image) {
		cluster := clusterOn(t, image, fixtures.Cluster("spec: {config: {additionalConfig: {serverCnxnFactory: "+zookeeper.NettyFactory+"}}}"))
		isWarned := hasFinding(findingsOn(t, cluster), "netty-blocks-restart")
		alone := startMember(t, image, cluster, 0)
		for end := time.Now().Add(patience); !strings.Contains(alone.log(), "New election"); time.Sleep(100 * time.Millisecond) {
			if time.Now().After(end) {
				t.Fatalf("the member holds no election:\n%s", alone.log())
			}
		}
		if answer, err := exchange(alone.clientAddress, []byte("ruok"), 100); isWarned == (string(answer) == "imok") {
			t.Errorf("warned: %t, and the probe gets %q and %v", isWarned, answer, err)
		}
		// With a quorum, the same member answers.
		works.await(t, []member{alone, startMember(t, image, cluster, 1)})
	})
}

// The teardown script takes all that the helper prints for the cluster's size.
func TestWhichReleasesMakeTheHelperLog(t *testing.T) {
	onEachRelease(t, func(t *testing.T, image standins.Image) {
		members := startEnsemble(t, image, clusterOn(t, image, fixtures.Cluster("{}")))
		works.await(t, members)
		// In this znode, what lies between the first two equals signs is the first member's line.
		helper := exec.Command(java(image.Java).program(), "-Djdk.net.hosts.file="+filepath.Join(filepath.Dir(members[0].logPath), "hosts"),
			"-cp", filepath.Join(jars()[image], "client", "*"), filepath.Join(controlplane.Root(), "test/cmd/node/image/Zu.java"),
			"sync", members[0].clientAddress, "/zookeeper/config")
		output := string(must(helper.Output()))
		if !strings.Contains(output, ":participant") {
			t.Fatalf("the helper has not read the znode: %s", output)
		}
		if logs := images.Identify(image.Repository, image.Tag).Release.Scripts.HelperLogs; logs == strings.HasPrefix(output, addresses[0]) {
			t.Errorf("the table says that it logs: %t, and it prints %.300s", logs, output)
		}
	})
}

func TestWhichOptionsMakeTheHelperPrint(t *testing.T) {
	const options = `-Xlog:gc|-Xlog:gc*|-Xlog|-Xlog:all=info|-Xlog:gc=debug:stdout:time|-Xlog:gc::time|-Xlog:safepoint,gc|-Xlog:class+load
-Xlog:gc:stderr|-Xlog:gc:file=gc.log|-Xlog:gc=warning|-Xlog:gc -Xlog:disable|-Xloggc:gc.log|-verbose|-verbose:gc|-verbose:class|-verbose:jni
-verbose:module|-XX:+PrintGC|-XX:+PrintGCDetails|-XX:+PrintFlagsFinal|-XX:+PrintCommandLineFlags|-XX:+PrintVMOptions|-XX:+PrintCompilation
-XX:+PrintGC -XX:-PrintGC|-XX:+PrintCommandLineFlags -XX:-PrintCommandLineFlags|-XX:+DisplayVMOutputToStderr -XX:+PrintFlagsFinal
-XX:StartFlightRecording=name=a|-Xmx64m -Da=b|-XX:-UseContainerSupport`
	for option := range strings.FieldsFuncSeq(options, func(c rune) bool { return c == '|' || c == '\n' }) {
		_, foretold := zookeeper.HelperOptions([]corev1.EnvVar{{Name: "JAVA_TOOL_OPTIONS", Value: option}}).Printer()
		printsOnEach, said := true, ""
		for _, version := range (images.Image{}).Javas() {
			jvm := exec.Command(java(version).program(), "-version")
			jvm.Dir, jvm.Env = t.TempDir(), append(os.Environ(), "JAVA_TOOL_OPTIONS="+option)
			output := must(jvm.Output())
			printsOnEach, said = printsOnEach && len(output) > 0, said+fmt.Sprintf("\nJava %d: %.100q", version, output)
		}
		if foretold != printsOnEach {
			t.Errorf("%s is foretold to print: %t%s", option, foretold, said)
		}
	}
}
