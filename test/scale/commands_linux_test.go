package scale

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

func kubectl(args ...string) *exec.Cmd { return exec.Command(controlplane.Tool("kubectl"), args...) }

// against has a command take turns with its baseline. Each must print its phrase.
func against(b *testing.B, name string, ours func() *exec.Cmd, want string, baseline func() *exec.Cmd, baselineWant string) {
	b.Run(name, func(b *testing.B) {
		var first, second runs
		for b.Loop() {
			first.add(b, ours(), want)
			second.add(b, baseline(), baselineWant)
		}
		compare(b, "ours", first, "kubectl", second)
	})
}

// BenchmarkCommandsOnFiles compares with kubectl reading the same manifests and printing them again.
func BenchmarkCommandsOnFiles(b *testing.B) {
	for _, count := range []int{1, 2000} {
		folder := writeFiles(b, "yaml", count)
		reprint := func() *exec.Cmd { return kubectl("label", "--local", "--filename="+folder, "--output=yaml", "a=b") }
		for _, c := range []struct{ args, want string }{
			{"default", "maxUnavailableReplicas"}, {"convert --to=v2alpha1", "v2alpha1"}, {"plan --old=" + folder, "0 to delete"},
		} {
			args := append(strings.Fields(c.args), folder)
			against(b, fmt.Sprint(args[0], "-", count), func() *exec.Cmd { return webhook(args...) }, c.want, reprint, "a: b")
		}
	}
}

// BenchmarkCommandsOnAFleet compares with kubectl listing the same clusters.
func BenchmarkCommandsOnAFleet(b *testing.B) {
	for _, count := range []int{1, fewClusters} {
		plane := startWithClusters(b, count)
		server := must(plane.StartLocalWebhook("--manage-crd"))
		list := func() *exec.Cmd { return plane.Command("kubectl", "get", "zk", "-A", "--output=json") }
		for _, c := range []struct{ args, want string }{
			{"audit -A", checked(count)}, {"install-check", "calls the webhook"}, {"uninstall-check --service=other", "can be uninstalled"},
			{"versions", "v2alpha1"}, {"crd", "v2alpha1"}, {"migrate --to=v1beta1 --settle=0s", "v1beta1"},
		} {
			args := strings.Fields(c.args)
			against(b, fmt.Sprint(args[0], "-", count), func() *exec.Cmd { return plane.Command("webhook", args...) }, c.want, list, "zk0")
		}
		server.Stop()
	}
}
