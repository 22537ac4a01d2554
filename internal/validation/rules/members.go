package rules

import (
	"fmt"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/ensemble"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Helpers for the rules about what the members say. Such a rule reports nothing unless a command has asked the members.

var membersField = statusField.Child("members")

// onMembers adapts a check that needs the members' answers to Rule.Audit.
func onMembers(check func(*cluster.Cluster, *ensemble.Ensemble, *validation.Collector)) func(cluster.Inspection, *validation.Collector) {
	return func(c cluster.Inspection, found *validation.Collector) {
		if c.Ensemble != nil && !isBeingDeleted(c) {
			check(c.Cluster, c.Ensemble, found)
		}
	}
}

// saying is the example of a rule about the members: a manifest, and what they say.
func saying(manifest, said string) string { return manifest + "\n# " + said }

func namesOf(members []*ensemble.Member) string {
	return plaintext.List(ensemble.Names(members), len(members))
}

// execIn and zkCli omit the options that kubectl and zkCli.sh assume, so that a command fits in a warning.
func execIn(c *cluster.Cluster, pod, command string) string {
	if len(c.Spec.Containers) > 0 {
		pod += " -c zookeeper"
	}
	return c.Kubectl("exec", pod, "--", command)
}

func zkCli(c *cluster.Cluster) string {
	const defaultClientPort = 2181
	if port := c.ZookeeperPorts().Client; port != defaultClientPort {
		return fmt.Sprint(c.ZkCli(), " -server localhost:", port)
	}
	return c.ZkCli()
}

func zkCliOn(c *cluster.Cluster, pod, command string) string {
	return execIn(c, pod, zkCli(c)+" "+command)
}

// deleteDisks returns the command after which members start empty, and copy the data from the others.
func deleteDisks(c *cluster.Cluster, members ...*ensemble.Member) string {
	var objects []string
	for _, m := range members {
		if !c.IsEphemeral() {
			objects = append(objects, "pvc/"+state.PVCName(c.Name, m.Ordinal))
		}
		objects = append(objects, "pod/"+m.Name)
	}
	// kubectl would wait for a name to vanish that the StatefulSet takes again at once.
	return c.Kubectl("delete", append(objects, "--wait=false")...)
}

// canReplacePod reports whether a member's pod can be deleted without a loss of data. On ephemeral storage its disk
// goes with it.
func canReplacePod(c *cluster.Cluster, m *ensemble.Member) bool {
	return !c.IsEphemeral() || c.Ensemble.OthersHoldData(m)
}

func showLog(c *cluster.Cluster, m *ensemble.Member) string {
	return c.Kubectl("logs", m.Name, "-c zookeeper --tail=100")
}
