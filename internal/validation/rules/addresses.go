package rules

import (
	"slices"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// zookeeperStart.sh writes a member's addresses to its disk only once. A single member without a disk is safe.
func keepsMembership(u cluster.Update) bool {
	return !u.Old.IsEphemeral() || u.Old.Spec.Replicas > 1
}

// portField returns the entry that the operator takes for a name, which is the last.
func portField(c *cluster.Cluster, name string) fieldpath.Path {
	for i, port := range slices.Backward(c.Spec.Ports) {
		if port.Name == name {
			return portsField.Index(i).Child("containerPort")
		}
	}
	return portsField
}

var clientPortChanged = &validation.Rule{
	ID: "client-port-changed", Severity: validation.Deny, Procedure: changeClientPort,
	Consequence: "The member list on each disk keeps the old client port, while the probes and Services move to the new " +
		"one. No restarted member turns Ready, and clients are cut off.",
	Remedy: "Keep the port, or follow the procedure, which first gives ZooKeeper the new port with its reconfig command. " +
		"Clients are cut off until the members have restarted.",
	Before:  `spec: {}`,
	Example: `spec: {ports: [{name: client, containerPort: 12181}]}`,
	Change: func(u cluster.Update, found *validation.Collector) {
		was, now := u.Old.ZookeeperPorts().Client, u.ZookeeperPorts().Client
		if was == now || !keepsMembership(u) || !u.Old.IsWhole(portsField) {
			return
		}
		f := found.Add(portField(u.Cluster, "client"),
			"this would cause an outage, because members keep listening on %d while probes and Services move to %d", was, now).
			Fix("keep %d, or follow the procedure for changing the port", was)
		f.MayBeRepair = isDegraded(u.Old) || isRefusedAt(u.Old, portsField)
	},
}

var addressChanged = &validation.Rule{
	ID: "address-changed", Severity: validation.Warn,
	Consequence: "The member list on each disk keeps the old quorum and election ports and the old domain. " +
		"The members keep using them, so the edit never takes effect.",
	Remedy:  "Keep the address, or update each server line with ZooKeeper's reconfig command.",
	Before:  `spec: {}`,
	Example: `spec: {ports: [{name: quorum, containerPort: 12888}]}`,
	Change: func(u cluster.Update, found *validation.Collector) {
		if !keepsMembership(u) {
			return
		}
		checkPort := func(name string, was, now int32) {
			if was != now && u.Old.IsWhole(portsField) {
				found.Add(portField(u.Cluster, name),
					"this edit has no effect, because the members keep the port %d on their disks", was).
					Fix("keep %d", was)
			}
		}
		was, now := u.Old.ZookeeperPorts(), u.ZookeeperPorts()
		checkPort("quorum", was.Quorum, now.Quorum)
		checkPort("leader-election", was.Leader, now.Leader)
		if old := u.Old.GetKubernetesClusterDomain(); old != u.GetKubernetesClusterDomain() &&
			shellSafeDomain.MatchString(old) {
			found.Add(clusterDomainField, "this edit has no effect on the members, which keep host names under %s "+
				"on their disks", quote(old)).
				Fix("keep the old domain, or change each member's address with ZooKeeper's reconfig command")
		}
	},
}
