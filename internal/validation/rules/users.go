package rules

import (
	"iter"
	"slices"

	"k8s.io/component-helpers/node/util/sysctl"
	"k8s.io/utils/ptr"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

var securityField = podField.Child("securityContext")

var userCannotStart = &validation.Rule{
	ID: "user-cannot-start", Severity: validation.Warn,
	Consequence: "The operator's image runs as root, so the kubelet refuses runAsNonRoot without a user, and containerd " +
		"1.6 refuses runAsGroup without one. Any user but root needs fsGroup, since a new disk usually belongs to root.",
	Remedy:  "Set runAsUser and fsGroup together, such as to 1000.",
	Example: `spec: {pod: {securityContext: {runAsUser: 1000}}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		pod := c.Spec.Pod.SecurityContext
		if pod == nil {
			return
		}
		const advice = "set runAsUser: 1000 and fsGroup: 1000"
		nonRoot, hasUser, user := ptr.Deref(pod.RunAsNonRoot, false), pod.RunAsUser != nil, ptr.Deref(pod.RunAsUser, 0)
		switch {
		case nonRoot && hasUser && user == 0:
			found.Add(securityField.Child("runAsUser"),
				"the kubelet refuses user 0 with runAsNonRoot, so no member would start").
				Fix(advice)
		case pod.RunAsGroup != nil && !hasUser:
			found.Add(securityField.Child("runAsGroup"),
				"a container runtime may refuse a group without a user, and then no member starts").
				Fix(advice).RestsOn()
		case nonRoot && !hasUser && hasStockImage(c):
			found.Add(securityField.Child("runAsNonRoot"), "the image runs as root, so the kubelet would start no member").
				Fix(advice)
		case user > 0 && pod.FSGroup == nil && !c.IsEphemeral() && !c.Member().Files.DataIsPrepared:
			found.Add(securityField.Child("runAsUser"),
				"this user cannot write to a disk that belongs to root, as most new ones do, so no member would start").
				Fix("set fsGroup: %d too", user)
		}
	},
}

// A kubelet allows these unless it is told otherwise.
var safeSysctls = []string{
	"kernel.shm_rmid_forced", "net.ipv4.ip_local_port_range", "net.ipv4.ip_local_reserved_ports",
	"net.ipv4.ip_unprivileged_port_start",
	"net.ipv4.ping_group_range", "net.ipv4.tcp_fin_timeout", "net.ipv4.tcp_keepalive_intvl", "net.ipv4.tcp_keepalive_probes",
	"net.ipv4.tcp_keepalive_time", "net.ipv4.tcp_rmem", "net.ipv4.tcp_syncookies", "net.ipv4.tcp_wmem",
	"net.ipv4.tcp_notsent_lowat", "net.ipv4.tcp_slow_start_after_idle",
}

// sysctls yields each name, spelled with dots, and its path.
func sysctls(c *cluster.Cluster) iter.Seq2[fieldpath.Path, string] {
	return func(yield func(fieldpath.Path, string) bool) {
		if c.Spec.Pod.SecurityContext == nil {
			return
		}
		for i, setting := range c.Spec.Pod.SecurityContext.Sysctls {
			if setting.Name != "" &&
				!yield(securityField.Child("sysctls").Index(i).Child("name"), sysctl.NormalizeName(setting.Name)) {
				return
			}
		}
	}
}

var sysctlForbidden = &validation.Rule{
	ID: "sysctl-forbidden", Severity: validation.Warn,
	Consequence: "A kubelet refuses a pod with a sysctl that Kubernetes does not list as safe, unless it runs with " +
		"--allowed-unsafe-sysctls. One that is not namespaced, such as vm.swappiness, cannot be allowed at all.",
	Remedy:  "Remove it, or set it on the node.",
	Example: `spec: {pod: {securityContext: {sysctls: [{name: net.core.somaxconn, value: "1024"}]}}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		for at, name := range sysctls(c) {
			namespace, _, _ := sysctl.GetNamespace(name)
			switch {
			case namespace == sysctl.UnknownNamespace:
				found.Add(at, "no kubelet sets %s for one pod, so no member would start", quote(name)).
					Fix("remove it, and set it on the node")
			case !slices.Contains(safeSysctls, name):
				found.Add(at, "a kubelet refuses every member unless its --allowed-unsafe-sysctls has %s", quote(name)).
					Fix("remove it, or allow it on the nodes")
			}
		}
	},
}
