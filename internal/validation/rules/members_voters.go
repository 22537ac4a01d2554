package rules

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/ensemble"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// zookeeperStart.sh gives member 0 a member list of its own if its disk is empty and no other member is Ready.
var splitBrain = &validation.Rule{
	ID: "split-brain", Severity: validation.Warn, Procedure: recoverFromSplitBrain, Audit: onMembers(findSplitBrain),
	Consequence: "There are two ensembles behind one Service, and each client gets the data of whichever it reaches. " +
		"Member 0 starts a second one if it starts on an empty disk while no other member is Ready. Every pod is Ready.",
	Remedy: "While the side with the data is Ready, delete the PVCs and the pods of the other side. What was written to " +
		"that side is lost. If both sides have data that you need, first stop the clients and copy it to one side.",
	Example: saying(`spec: {replicas: 3}`, "zk-0 leads alone, with 5 znodes. zk-2 leads zk-1, with 4,000."),
}

func findSplitBrain(c *cluster.Cluster, e *ensemble.Ensemble, found *validation.Collector) {
	sides := e.Sides()
	if len(sides) < 2 {
		return
	}
	var described []string
	for _, side := range sides {
		described = append(described, fmt.Sprintf("%s with %d znodes at zxid %s", namesOf(side), side[0].Znodes, side[0].Zxid))
	}
	problem := phrase.Of("clients get different data from %d separate ensembles: %s", len(sides), strings.Join(described, "; "))

	keep := ensemble.SideWithData(sides)
	others := e.Filter(func(m *ensemble.Member) bool { return m.Serves() && !slices.Contains(keep, m) })
	switch {
	case keep == nil:
		found.Add(membersField, "%s; each has data of its own", problem).
			Fix("stop the clients, and compare the sides before you delete any disk")
	case slices.ContainsFunc(keep, func(m *ensemble.Member) bool { return !m.Pod.IsReady || m.Pod.IsTerminating() }):
		found.Add(membersField, "%s; the data is on %s", problem, namesOf(keep)).
			Fix("get that side Ready first, since a member that starts empty finds only Ready ones")
	default:
		found.Add(membersField, "%s; the data is on %s", problem, namesOf(keep)).
			Fix("empty %s, which loses all that clients have written there", namesOf(others)).Run(deleteDisks(c, others...))
	}
}

var leftoverVoter = &validation.Rule{
	ID: "leftover-voter", Severity: validation.Warn, Audit: onMembers(findLeftoverVoters),
	Consequence: "A member that a scale-down removed failed to leave the member list. It still counts towards " +
		"the quorum, so the ensemble tolerates fewer failures than its size suggests, and a rolling restart can cause an outage.",
	Remedy:  "Remove it with ZooKeeper's reconfig command, as the message shows, while there is a quorum.",
	Example: saying(`spec: {replicas: 3}`, "The members list the voters 1, 2, 3 and 4, and there is no pod zk-3."),
}

// leftoverVoters returns the IDs of the voters that are down, and that no pod will ever stand for.
func leftoverVoters(c *cluster.Cluster) (ids []string) {
	size := c.Spec.Replicas
	if sts, _ := c.LiveStatefulSet(); sts != nil {
		size = max(size, *sts.Spec.Replicas)
	}
	for _, id := range slices.Sorted(slices.Values(c.Ensemble.Quorum().Down)) {
		if ordinal := c.Ensemble.OrdinalOf(id); (ordinal < 0 || ordinal >= int(size)) && c.Ensemble.Member(id) == nil {
			ids = append(ids, strconv.Itoa(id))
		}
	}
	return ids
}

func removeVoters(c *cluster.Cluster, ids []string) string {
	return zkCliOn(c, c.Ensemble.Representative().Name, "reconfig -remove "+strings.Join(ids, ","))
}

func findLeftoverVoters(c *cluster.Cluster, e *ensemble.Ensemble, found *validation.Collector) {
	ids := leftoverVoters(c)
	if len(ids) == 0 {
		return
	}
	voters := len(e.Voters())
	found.Add(replicasField, "the member list still has server.%s, for which there is no pod, so a quorum needs %d of %d voters",
		strings.Join(ids, " and server."), voters/2+1, voters).
		Fix("while there is a quorum, run").Run(removeVoters(c, ids)).DependsOn(ids...)
}

// zookeeperReady.sh promotes a joining member by removing it as an observer, and adding it as a participant.
var memberNotVoting = &validation.Rule{
	ID: "member-not-voting", Severity: validation.Warn, Audit: onMembers(findNonVoters),
	Consequence: "A member has stayed an observer, or is missing from the member list, as when its readiness probe was " +
		"killed while promoting it. It serves clients, but does not help the ensemble to tolerate a failure.",
	Remedy:  "Add it as a participant with ZooKeeper's reconfig command, as the message shows.",
	Example: saying(`spec: {replicas: 3}`, "zk-2 is Ready and serves, and the members list the voters 1 and 2."),
}

func findNonVoters(c *cluster.Cluster, e *ensemble.Ensemble, found *validation.Collector) {
	representative := e.Representative()
	if representative == nil {
		return
	}
	for _, m := range e.Members {
		if !isNonVoter(c, m) {
			continue
		}
		ports := c.ZookeeperPorts()
		server := fmt.Sprintf("server.%d=%s.%s-headless.%s.svc.%s:%d:%d:participant;%d",
			m.ID, m.Name, c.Name, c.Namespace, c.GetKubernetesClusterDomain(), ports.Quorum, ports.Leader, ports.Client)
		problem, command := "is missing from the voters", zkCliOn(c, representative.Name, "reconfig -add "+plaintext.ShellWord(server))
		if m.Role == ensemble.Observer {
			// ZooKeeper counts an observer's vote for its own promotion only once it has followed as no member at all.
			problem = "has stayed an observer"
			command = zkCliOn(c, representative.Name, "reconfig -remove "+strconv.Itoa(m.ID)) + " && sleep 5 && " + command
		}
		found.Add(membersField, "%s %s, so it does not count towards the quorum", m.Name, problem).
			Fix("make it a voter").Run(command).DependsOn(m.Name)
	}
}

// isNonVoter reports whether a member serves without a vote, though its readiness probe has had the time to promote it.
func isNonVoter(c *cluster.Cluster, m *ensemble.Member) bool {
	e, probe := c.Ensemble, c.Spec.Probes.ReadinessProbe
	promotion := ensemble.SettlingTime + time.Duration(probe.InitialDelaySeconds)*time.Second + time.Duration(probe.PeriodSeconds)*time.Second
	return m.Serves() && e.Voters() != nil && !slices.Contains(e.Voters(), m.ID) && m.Ordinal < int(c.Spec.Replicas) &&
		!m.Pod.IsTerminating() && (m.Pod.IsReady || e.Time.Sub(m.Pod.Started) > promotion)
}

var editTakesQuorum = &validation.Rule{
	ID: "edit-takes-quorum", Severity: validation.Warn, State: findQuorumTaken,
	Consequence: "Counting the voters that the members really have, a rolling restart or a scale-down leaves too few for a quorum, " +
		"though the spec's size suggests otherwise. Only a live plan applies this rule.",
	Remedy: `Run "webhook status", and fix what it finds before you make the edit.`,
	Before: `spec: {replicas: 3}`,
	Example: saying(`spec: {replicas: 3, pod: {annotations: {config-revision: "2"}}}`,
		"The members list the voters 1, 2, 3 and 4, and there is no pod zk-3."),
}

func findQuorumTaken(u cluster.Update, found *validation.Collector) {
	if u.Old == nil || u.Ensemble == nil || u.Ensemble.Representative() == nil {
		return
	}
	d := u.Departure()
	scaled, rolled := u.Ensemble.QuorumAfter(d.From, d.To, d.StaysVoter), u.Ensemble.QuorumInRoll(d.From, d.To, d.StaysVoter)
	var f *validation.Finding
	switch {
	case d.LosesQuorum():
		// scale-down-loses-quorum reports this.
		return
	case d.To < d.From && scaled.IsLostWithout(0):
		f = found.Add(replicasField, "this can leave %d of %d voters serving, which is no quorum",
			scaled.Size()-len(scaled.Down), scaled.Size())
	case restarts(u) && zookeeper.ToleratedLosses(d.To) > 0 && rolled.IsLostWithout(1):
		f = found.Add(restartCause(u), "only %d of %d voters would serve, so restarting one of them loses the quorum",
			rolled.Size()-len(rolled.Down), rolled.Size())
	default:
		return
	}
	running := u.Old.WithState(u.State).WithEnsemble(u.Ensemble)
	if ids := leftoverVoters(running); len(ids) > 0 {
		f.Fix("first remove the voters that have no pod").Run(removeVoters(running, ids))
	} else {
		f.Fix(`first get every member serving and voting: "webhook status" says how`)
	}
}
