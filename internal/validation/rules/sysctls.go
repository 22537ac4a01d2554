package rules

import (
	"iter"

	"k8s.io/component-helpers/node/util/sysctl"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/kubernetes/children"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/kubernetes/plugins"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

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
	Consequence: "A kubelet refuses a pod with a sysctl that its release does not list as safe, unless it runs with " +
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
			case !plugins.IsSafeSysctl(name, children.Release()):
				found.Add(at, "a kubelet refuses every member unless its --allowed-unsafe-sysctls has %s", quote(name)).
					Fix("remove it, or allow it on the nodes")
			}
		}
	},
}
