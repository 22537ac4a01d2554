package rules

import (
	"fmt"
	"slices"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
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
	Consequence: "The membership on each disk keeps the old client port, while the probes and Services move to the new " +
		"one. No restarted member turns Ready, and clients are cut off.",
	Remedy: "First give every server line the new port with ZooKeeper's reconfig command, as the message shows. " +
		"Then make the edit at once, with the allow annotation. If a chart cannot set that, use kubectl annotate, and " +
		"--allow in CI. Clients are cut off until the members have restarted.",
	Before:  `spec: {}`,
	Example: `spec: {ports: [{name: client, containerPort: 12181}]}`,
	Change: func(u cluster.Update, found *validation.Collector) {
		was, now := u.Old.ZookeeperPorts().Client, u.ZookeeperPorts().Client
		if was == now || !keepsMembership(u) || !u.Old.IsWhole(portsField) {
			return
		}
		f := found.Add(portField(u.Cluster, "client"),
			"members keep listening on %d while probes and Services move to %d, which is an outage", was, now).
			Fix("keep %d, or reconfigure first, and then at once make this edit with the annotation %s: client-port-changed. "+
				"To reconfigure, run", was, api.AllowAnnotation).
			Run(reconfigCommand(u.Old, now))
		f.MayBeRepair = isDegraded(u.Old) || isRefusedAt(u.Old, portsField)
	},
}

// reconfigCommand builds the server lines in a shell loop, so that its length does not depend on the replicas.
func reconfigCommand(c *cluster.Cluster, clientPort int32) string {
	const script = `. /conf/env.sh; for i in $(seq %d); do m=$m,server.$i=$CLUSTER_NAME-$((i-1)).$DOMAIN:$QUORUM_PORT:$LEADER_PORT\;%d; done; ` +
		`%s -server localhost:$CLIENT_PORT reconfig -members ${m#,}`
	return c.Kubectl("exec -c zookeeper", c.Name+"-0", "-- bash -c",
		"'"+fmt.Sprintf(script, c.Spec.Replicas, clientPort, c.ZkCli())+"'")
}

var addressChanged = &validation.Rule{
	ID: "address-changed", Severity: validation.Warn,
	Consequence: "The membership on each disk keeps the old quorum and election ports and the old domain. " +
		"The members go on using them, so the edit never takes effect.",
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
					"the members go on using %d, which is in the membership on disk, so this never takes effect", was).
					Fix("keep %d", was)
			}
		}
		was, now := u.Old.ZookeeperPorts(), u.ZookeeperPorts()
		checkPort("quorum", was.Quorum, now.Quorum)
		checkPort("leader-election", was.Leader, now.Leader)
		if old := u.Old.GetKubernetesClusterDomain(); old != u.GetKubernetesClusterDomain() &&
			shellSafeDomain.MatchString(old) {
			found.Add(clusterDomainField, "the membership on disk keeps host names under %s", quote(old)).
				Fix("keep it, or update every server line with ZooKeeper's reconfig")
		}
	},
}
