//go:build node && linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/standins"
)

// prerequisites are programs on PATH, or absolute paths, by where they come from.
var prerequisites = []struct{ origin, needs string }{
	{"conda-forge's kubernetes-server", "kube-apiserver kube-controller-manager kube-scheduler kubelet kube-proxy"},
	{"Debian's containerd", "containerd containerd-shim-runc-v2"},
	{"Debian's runc", "runc"},
	{"Debian's containernetworking-plugins", "/usr/lib/cni/bridge"},
	{"Debian's iptables", "xtables-legacy-multi"},
	{"Debian's iproute2", "ip"},
	{"Debian's util-linux", "unshare"},
	{"Debian's procps", "ps pkill"},
	{"Debian's openssl", "openssl"},
	{"Debian's socat", "socat"},
	{"Debian's bind9-dnsutils", "nslookup"},
	{"Debian's netcat-openbsd", "nc.openbsd"},
	{"Debian's maven", "mvn"},
	{"Debian's zookeeper", "/usr/share/zookeeper/bin/zkServer.sh"},
	{"a kernel with cgroup v1", "/sys/fs/cgroup/memory/tasks /sys/fs/cgroup/cpuset/tasks"},
	{"the kernel module br_netfilter", "/proc/sys/net/bridge"},
}

// checkPrerequisites names all that is missing at once.
func checkPrerequisites() error {
	var missing []string
	if os.Geteuid() != 0 {
		missing = append(missing, "root's rights")
	}
	for _, prerequisite := range prerequisites {
		for need := range strings.FieldsSeq(prerequisite.needs) {
			if !isPresent(need) {
				missing = append(missing, need+", from "+prerequisite.origin)
			}
		}
	}
	for _, tool := range []string{"etcd", "kubectl"} {
		if !isPresent(controlplane.Tool(tool)) {
			missing = append(missing, tool+`, from "make bin/`+tool+`"`)
		}
	}
	for _, image := range standins.Main {
		if !isPresent(controlplane.JavaHome(image.Java)) {
			missing = append(missing, fmt.Sprintf(`Java %d, from "make bin/java%[1]d"`, image.Java))
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("a node of our own needs:\n  %s\nOr name another cluster in NODE_KUBECONFIG: see docs/testing.md",
			strings.Join(missing, "\n  "))
	}
	return nil
}

func isPresent(need string) bool {
	if strings.HasPrefix(need, "/") {
		_, err := os.Stat(need)
		return err == nil
	}
	_, err := exec.LookPath(need)
	return err == nil
}
