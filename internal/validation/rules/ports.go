package rules

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/defaulting"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

func isOperatorsPort(port corev1.ContainerPort) bool {
	return slices.ContainsFunc(defaulting.NamedPorts[:], func(named defaulting.Port) bool { return named.Name == port.Name })
}

func isTCP(port corev1.ContainerPort) bool {
	return port.Protocol == "" || port.Protocol == corev1.ProtocolTCP
}

// listenerOn returns the name of the port on which ZooKeeper listens at number, if any.
func listenerOn(c *validation.Cluster, number int32) (name string, found bool) {
	for _, port := range c.Spec.Ports {
		if port.ContainerPort == number && isOperatorsPort(port) {
			return port.Name, true
		}
	}
	return "", false
}

var portProtocolIgnored = &validation.Rule{
	ID: "port-protocol-ignored", Severity: validation.Warn,
	Consequence: "ZooKeeper and its Services speak TCP, whatever the port says.",
	Remedy:      "Write TCP, or leave the protocol out.",
	Example:     `spec: {ports: [{name: client, containerPort: 2181, protocol: UDP}]}`,
	State: func(c *validation.Cluster, found *validation.Collector) {
		for i, port := range c.Spec.Ports {
			if (port.Protocol == corev1.ProtocolUDP || port.Protocol == corev1.ProtocolSCTP) && isOperatorsPort(port) {
				found.Add(portsField.Index(i).Child("protocol"), "ZooKeeper and its Services use TCP on the port %q, not %s: write TCP",
					port.Name, port.Protocol)
			}
		}
	},
}

var portInUse = &validation.Rule{
	ID: "port-in-use", Severity: validation.Warn,
	Consequence: "A pod's containers share one network, so of a sidecar and ZooKeeper only the first to start can listen.",
	Remedy:      "Give the sidecar another port, or move ZooKeeper's in spec.ports.",
	Example:     `spec: {containers: [{name: proxy, image: "proxy:1", ports: [{containerPort: 8080}]}]}`,
	State: func(c *validation.Cluster, found *validation.Collector) {
		for at, container := range containers(c) {
			// Other init containers are gone before ZooKeeper starts.
			if at.HasPrefix(initContainersField) && container.RestartPolicy == nil {
				continue
			}
			for i, port := range container.Ports {
				if name, taken := listenerOn(c, port.ContainerPort); taken && isTCP(port) {
					found.Add(at.Child("ports").Index(i), "ZooKeeper's port %q is %d too, and only one container can listen there: "+
						"change this one, or that one in spec.ports", name, port.ContainerPort).
						RestsOn(strconv.Itoa(int(port.ContainerPort)))
				}
			}
		}
	},
}

// zookeeperStart.sh writes a member's addresses to its disk once.
var addressChanged = &validation.Rule{
	ID: "address-changed", Severity: validation.Warn,
	Consequence: "The membership on each disk keeps the old client, quorum and election ports and the old domain, while Services and " +
		"probes move to the new ones.",
	Remedy:  "Keep the address, or update each server line with ZooKeeper's reconfig command.",
	Before:  `spec: {}`,
	Example: `spec: {ports: [{name: client, containerPort: 12181}]}`,
	Change: func(u validation.Update, found *validation.Collector) {
		was := u.Old.ZookeeperPorts()
		for i, port := range u.Spec.Ports {
			var old int32
			switch port.Name {
			case "client":
				old = was.Client
			case "quorum":
				old = was.Quorum
			case "leader-election":
				old = was.Leader
			default:
				continue
			}
			if old != port.ContainerPort {
				found.Add(portsField.Index(i).Child("containerPort"), "the membership on disk keeps %d for %q while Services and "+
					"probes move to %d: keep %[1]d, or update every server line with ZooKeeper's reconfig",
					old, port.Name, port.ContainerPort)
			}
		}
		if old := u.Old.GetKubernetesClusterDomain(); old != u.GetKubernetesClusterDomain() && shellSafeDomain.MatchString(old) {
			found.Add(clusterDomainField, "the membership on disk keeps host names under %s: "+
				"keep it, or update every server line with ZooKeeper's reconfig", quote(old))
		}
	},
}
