package rules

import (
	"maps"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/ensemble"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

var diskNearlyFull = &validation.Rule{
	ID: "disk-nearly-full", Severity: validation.Warn, Procedure: growADisk, OnlyARisk: true, Audit: onMembers(findFullDisks),
	Consequence: "A member's snapshots and logs measure 80% of its PVC or more. ZooKeeper exits when the disk is full, and " +
		"the members' disks fill at the same pace. A log counts with the space reserved for it, which most file systems do " +
		"not use up, so df may show less.",
	Remedy: "Grow the disks. Or lower config.autoPurgeSnapRetainCount, which ZooKeeper keeps at 3 or more, or " +
		"config.autoPurgePurgeInterval, and restart the members, which purges at once.",
	Example: saying(`spec: {persistence: {spec: {resources: {requests: {storage: 1Gi}}}}}`, "The files of zk-0 measure 950Mi."),
}

func findFullDisks(c *cluster.Cluster, e *ensemble.Ensemble, found *validation.Collector) {
	const nearlyFull = 0.8
	// Most of the current log is empty.
	reserved := float64(c.Spec.Conf.PreAllocSize) * 1024
	full := e.Filter(func(m *ensemble.Member) bool {
		size := diskSize(c, m)
		return size != nil && !size.IsZero() && float64(m.BytesOnPVC)-reserved >= nearlyFull*size.AsApproximateFloat64()
	})
	if len(full) == 0 {
		return
	}
	at, m := sizeField, full[0]
	if c.IsEphemeral() {
		at = ephemeralField.Child("emptydirvolumesource", "sizeLimit")
	}
	const fewestSnapshots = 3
	f := found.Add(at, "the disk may be nearly full on %s, where the snapshots and logs measure %s of %s",
		namesOf(full), plaintext.Bytes(m.BytesOnPVC), diskSize(c, m)).
		Fix("grow the disks. To see the space in use, run").Run(execIn(c, m.Name, "df -h /data"))
	if c.Spec.Conf.AutoPurgeSnapRetainCount > fewestSnapshots {
		f.Fix("grow the disks, or lower %s to %d and restart the members. To see the space in use, run",
			configField.Child("autoPurgeSnapRetainCount"), fewestSnapshots)
	}
}

// diskSize returns nil if it is unknown or has no limit.
func diskSize(c *cluster.Cluster, m *ensemble.Member) *resource.Quantity {
	if c.IsEphemeral() {
		return c.Spec.Ephemeral.EmptyDirVolumeSource.SizeLimit
	}
	pvc, _ := state.PVCs.Get(c.State, state.PVCName(c.Name, m.Ordinal))
	switch {
	case pvc == nil:
		return nil
	case !pvc.Status.Capacity.Storage().IsZero():
		return pvc.Status.Capacity.Storage()
	}
	return pvc.Spec.Resources.Requests.Storage()
}

var clientsAtLimit = &validation.Rule{
	ID: "clients-at-limit", Severity: validation.Warn, Procedure: changeConfig, OnlyARisk: true, Audit: onMembers(findClientsAtLimit),
	Consequence: "A member has as many connections from one address as config.maxClientCnxns allows, and closes any more from " +
		"there without an answer. Behind a proxy or a service mesh, all clients share one address.",
	Remedy:  "Find out whether that client leaks connections. If it needs them, raise config.maxClientCnxns and restart the members.",
	Example: saying(`spec: {config: {maxClientCnxns: 60}}`, "zk-0 has 60 connections from 10.244.0.57."),
}

func findClientsAtLimit(_ *cluster.Cluster, e *ensemble.Ensemble, found *validation.Collector) {
	refusers := map[netip.Addr][]*ensemble.Member{}
	for _, m := range e.Members {
		counts := map[netip.Addr]int64{}
		for _, address := range m.Clients {
			if counts[address]++; counts[address] == m.Settings["maxClientCnxns"] {
				refusers[address] = append(refusers[address], m)
			}
		}
	}
	for address, members := range refusers {
		found.Add(configField.Child("maxClientCnxns"), "%s has reached the limit of %d connections on %s, and further "+
			"connections are refused",
			address, members[0].Settings["maxClientCnxns"], namesOf(members)).
			Fix("unless that client leaks connections, raise this and restart the members").DependsOn(address.String())
	}
}

var quorumOnOneNode = &validation.Rule{
	ID: "quorum-on-one-node", Severity: validation.Warn, OnlyARisk: true, Audit: onMembers(findCrowdedNode),
	Consequence: "So many voters run on one node that its failure loses the quorum, though the members could use other nodes. " +
		"The operator's anti-affinity is only a preference.",
	Remedy: "Delete the pod of one of them, so that it is scheduled again, and repeat that once it serves. A member whose " +
		"volume is tied to the node cannot move. A required podAntiAffinity on kubernetes.io/hostname keeps members apart.",
	Example: saying(`spec: {replicas: 3}`, "zk-0 and zk-1 run on the same node, and there are three nodes."),
}

func findCrowdedNode(c *cluster.Cluster, e *ensemble.Ensemble, found *validation.Collector) {
	quorum, update := e.Quorum(), cluster.Update{Cluster: c}
	tolerated := zookeeper.ToleratedLosses(quorum.Size())
	if tolerated == 0 || c.IsRolling() || !canPlace(update) {
		return
	}
	byNode := map[string][]*ensemble.Member{}
	for _, m := range e.Filter(func(m *ensemble.Member) bool { return m.Pod.Node != "" && slices.Contains(e.Voters(), m.ID) }) {
		byNode[m.Pod.Node] = append(byNode[m.Pod.Node], m)
	}
	nodes := slices.DeleteFunc(newPlacement(update).usableNodes(), func(node *corev1.Node) bool { return node.Spec.Unschedulable })
	needed := (quorum.Size() + tolerated - 1) / tolerated
	hasSpareNode := slices.ContainsFunc(nodes, func(node *corev1.Node) bool { return byNode[node.Name] == nil })
	for _, node := range slices.Sorted(maps.Keys(byNode)) {
		together := byNode[node]
		if len(together) <= tolerated || !hasSpareNode && len(nodes) < needed {
			continue
		}
		f := found.Add(podField.Child("affinity"), "%s run on the node %s, whose failure would lose the quorum", namesOf(together), node).
			DependsOn(node)
		switch last := together[len(together)-1]; {
		case len(nodes) < needed:
			f.Fix("spread the members over %d nodes, of which they can use only %d so far", needed, len(nodes))
		case quorum.SurvivesLosses() == 0 || c.IsEphemeral():
			f.Fix("keep the members apart with a required podAntiAffinity, at their next rolling restart")
		default:
			f.Fix("move one of them, unless its volume is tied to that node").Run(c.Kubectl("delete", "pod", last.Name))
		}
	}
}
