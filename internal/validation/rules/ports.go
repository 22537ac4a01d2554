package rules

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/images"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

func isOperatorsPort(port corev1.ContainerPort) bool {
	return slices.ContainsFunc(operator.NamedPorts[:], func(named operator.Port) bool { return named.Name == port.Name })
}

func isTCP(port corev1.ContainerPort) bool {
	return port.Protocol == "" || port.Protocol == corev1.ProtocolTCP
}

// samePorts ignores the protocol that the webhook fills in, and the operator does not.
func samePorts(a, b []corev1.ContainerPort) bool {
	return slices.EqualFunc(a, b, func(x, y corev1.ContainerPort) bool {
		if isTCP(x) && isTCP(y) {
			x.Protocol = y.Protocol
		}
		return x == y
	})
}

// listenerOn returns the name of the port on which ZooKeeper listens at number, if any.
func listenerOn(c *cluster.Cluster, number int32) (name string, found bool) {
	for _, port := range c.Spec.Ports {
		if port.ContainerPort == number && isOperatorsPort(port) {
			return port.Name, true
		}
	}
	return "", false
}

var portProtocolIgnored = &validation.Rule{
	ID: "port-protocol-ignored", Severity: validation.Warn,
	Consequence: "ZooKeeper and its Services use TCP, whatever the port says.",
	Remedy:      "Write TCP, or leave the protocol out.",
	Example:     `spec: {ports: [{name: client, containerPort: 2181, protocol: UDP}]}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		for i, port := range c.Spec.Ports {
			if (port.Protocol == corev1.ProtocolUDP || port.Protocol == corev1.ProtocolSCTP) && isOperatorsPort(port) {
				found.Add(portsField.Index(i).Child("protocol"), "ZooKeeper and its Services use TCP on the port %q, not %s",
					port.Name, port.Protocol).
					Fix("write TCP")
			}
		}
	},
}

var portInUse = &validation.Rule{
	ID: "port-in-use", Severity: validation.Warn,
	Consequence: "A pod's containers share one network, so of a sidecar and ZooKeeper only the first to start can listen. " +
		"If ZooKeeper loses its admin server's port, it serves clients all the same. On any other port the member " +
		"fails.",
	Remedy:  "Give the sidecar another port, or move ZooKeeper's in spec.ports.",
	Example: `spec: {containers: [{name: proxy, image: "proxy:1", ports: [{containerPort: 2181}]}]}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		for at, container := range containers(c) {
			// Other init containers are gone before ZooKeeper starts.
			if at.HasPrefix(initContainersField) && container.RestartPolicy == nil {
				continue
			}
			for i, port := range container.Ports {
				name, taken := listenerOn(c, port.ContainerPort)
				if !taken || !isTCP(port) {
					continue
				}
				loser := "the member"
				if name == "admin-server" {
					loser = "the admin server"
				}
				found.Add(at.Child("ports").Index(i), "ZooKeeper's port %q is %d too, so this container or %s would fail",
					name, port.ContainerPort, loser).
					Fix("change this one, or that one in %s", portsField).
					FixInSolrCloud("change this one, since " + solrHasFixedPorts).DependsOn(strconv.Itoa(int(port.ContainerPort)))
			}
		}
	},
}

// With no command, every ZooKeeper image starts a server on these ports.
var stockServerPorts = []int32{2181, 8080}

var secondServer = &validation.Rule{
	ID: "second-server", Severity: validation.Warn,
	Consequence: "With no command, a ZooKeeper image starts a server of its own. As a sidecar it competes with the member " +
		"for the ports 2181 and 8080. As an init container it never ends, so the member never starts.",
	Remedy:  "Give the container the command that it is there for.",
	Example: `spec: {containers: [{name: backup, image: "pravega/zookeeper:0.2.14"}]}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		sharesAPort := slices.ContainsFunc(stockServerPorts, func(port int32) bool {
			_, taken := listenerOn(c, port)
			return taken
		})
		own := c.Spec.Image.ToString()
		for at, container := range containers(c) {
			if len(container.Command)+len(container.Args) > 0 || container.Image != own && !hasZooKeeper(container.Image) {
				continue
			}
			switch {
			case at.HasPrefix(initContainersField) && container.RestartPolicy == nil:
				found.Add(at.Child("command"), "with no command this image runs ZooKeeper, which never ends, so no member would start").
					Fix("give it one")
			case sharesAPort:
				found.Add(at.Child("command"), "with no command this image starts a second ZooKeeper on the member's ports").
					Fix("give it one")
			}
		}
	},
}

func hasZooKeeper(image string) bool {
	repository, tag := images.Split(image)
	return images.Identify(repository, tag).IsStock() || images.LacksScripts(repository, tag)
}
