package rules

import (
	"fmt"
	"slices"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/ensemble"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// zookeeperReady.sh asks only ruok, which a member answers whether or not it has found a leader.
var memberNotServing = &validation.Rule{
	ID: "member-not-serving", Severity: validation.Warn, Audit: onMembers(findIdleMembers),
	Consequence: "A member is Ready but accepts no client, since it cannot join the others. The client Service still sends " +
		"it a share of the connections.",
	Remedy: "Delete its pod, so that it looks the others up again. If that does not help, its log says which of them it " +
		"cannot reach, and why. If the others do not count it as a voter, keep its disk: it may have data that they lack.",
	Example: saying(`spec: {replicas: 3}`, `zk-2 is Ready, and says that it is "not currently serving requests".`),
}

func findIdleMembers(c *cluster.Cluster, e *ensemble.Ensemble, found *validation.Collector) {
	if len(e.Sides()) == 0 || !e.IsSettled() {
		return
	}
	for _, m := range e.Filter(func(m *ensemble.Member) bool { return m.Pod.IsReady && m.HasAnswered() && !m.Serves() }) {
		f := found.Add(membersField, "%s is Ready but serves no client, though the Service sends it clients", m.Name).DependsOn(m.Name)
		switch voters := e.Voters(); {
		case m.Pod.Log.Cause == ensemble.RecordTooLarge:
			f.Fix("its log says %q, so %s", ensemble.RecordTooLarge, raiseMaxBuffer(m))
		case voters != nil && !slices.Contains(voters, m.ID):
			f.Fix("the others do not count it as a voter, and may have formed a new ensemble without it, so keep its disk " +
				"and read its log").
				Run(showLog(c, m))
		case !canReplacePod(c, m):
			f.Fix("read its log to see what it cannot reach").Run(showLog(c, m))
		case c.IsEphemeral():
			f.Fix("make the leader send a whole snapshot, and replace the pod, which loses only its own copy of the data").
				Run(flushCommitLog(c, e.Representative()) + "; " + deleteDisks(c, m))
		default:
			f.Fix("replace its pod, and read its log if that does not help").Run(c.Kubectl("delete", "pod", m.Name))
		}
	}
}

var dataDiffers = &validation.Rule{
	ID: "data-differs", Severity: validation.Warn, Procedure: backUp, Audit: onMembers(findDifferentData),
	Consequence: "A member has fewer znodes than another at the same point of their history, or has stopped far behind the " +
		"leader. What a client reads then depends on the member that it reaches. A rolling restart on ephemeral storage can cause this.",
	Remedy: "If a majority of the voters have the data, empty the member, so that it copies theirs. What only it has is lost. " +
		"The message's command first sends some hundred deletions that fail, or the leader might send only its latest " +
		"changes again. Without such a majority, restart nothing, and back the data up from the member that has most.",
	Example: saying(`spec: {replicas: 3}`, "At the same zxid, zk-0 has 5 znodes, and the others 4,000."),
}

func findDifferentData(c *cluster.Cluster, e *ensemble.Ensemble, found *validation.Collector) {
	strays := e.Divergences()
	for _, stray := range strays {
		f := found.Add(membersField, "%s has %d znodes at zxid %s, and %s has %d at %s",
			stray.Name, stray.Znodes, stray.Zxid, stray.Fuller.Name, stray.Fuller.Znodes, stray.Fuller.Zxid).DependsOn(stray.Name)
		if e.OthersHoldData(stray.Member) {
			f.Fix("make the leader send a whole snapshot, and empty the member, which loses any znode that only it has").
				Run(flushCommitLog(c, stray.Fuller) + "; " + deleteDisks(c, stray.Member))
		} else {
			f.Fix("no majority is known to have the data, so restart nothing until you have backed it up from %s", stray.Fuller.Name)
		}
	}
	for _, m := range e.Lagging() {
		if slices.ContainsFunc(strays, func(stray ensemble.Divergence) bool { return stray.Member == m }) {
			continue
		}
		// With the zxid as its basis, the finding counts only if the member stands still from one look to the next.
		found.Add(membersField, "%s has stopped at zxid %s, far behind the leader", m.Name, m.Zxid).
			Fix("read its log to see why it does not catch up").Run(showLog(c, m)).DependsOn(m.Name, m.Zxid.String())
	}
}

// flushCommitLog pushes every entry out of the leader's list of recent transactions, with deletions that fail and so
// change nothing. A leader that joined as an observer has noted some under zxid 0, and would send an empty member only
// that list.
func flushCommitLog(c *cluster.Cluster, on *ensemble.Member) string {
	script := fmt.Sprintf("yes delete /zookeeper/none | head -%d | %s >/dev/null 2>&1", max(c.Spec.Conf.CommitLogCount, 0)+1, zkCli(c))
	return execIn(c, on.Name, "sh -c "+plaintext.ShellWord(script))
}

var settingsNotRunning = &validation.Rule{
	ID: "settings-not-running", Severity: validation.Warn, Audit: onMembers(findOldSettings),
	Consequence: "Members read zoo.cfg only when they start, so these still run with an earlier spec's settings. The next " +
		"restart, whenever it comes, changes them. Only the settings that the command conf shows are compared.",
	Remedy:  "Restart the members, as the message shows, or write the value that runs.",
	Example: saying(`spec: {config: {tickTime: 3000}}`, "The members run with tickTime=2000."),
}

func findOldSettings(c *cluster.Cluster, e *ensemble.Ensemble, found *validation.Collector) {
	if c.IsRolling() {
		return
	}
	config := &c.Spec.Conf
	for key, wanted := range map[string]int{
		"tickTime": config.TickTime, "initLimit": config.InitLimit, "syncLimit": config.SyncLimit,
		"maxClientCnxns":    config.MaxClientCnxns,
		"minSessionTimeout": config.MinSessionTimeout, "maxSessionTimeout": config.MaxSessionTimeout,
	} {
		stale := e.Filter(func(m *ensemble.Member) bool {
			running, isKnown := m.Settings[key]
			return isKnown && running != int64(wanted) && !m.Pod.IsTerminating()
		})
		// ZooKeeper puts a default of its own in the place of a negative value.
		if len(stale) == 0 || wanted < 0 {
			continue
		}
		f := found.Add(configField.Child(key), "this is %d, but still %d on %s, until a restart",
			wanted, stale[0].Settings[key], namesOf(stale))
		switch quorum := e.Quorum(); {
		case c.IsEphemeral():
			f.Fix(`on ephemeral storage that can lose znodes, so first read "webhook rules ephemeral-restart"`)
		case quorum.SurvivesLosses() == 0 && zookeeper.ToleratedLosses(c.Spec.Replicas) > 0:
			f.Fix("a rolling restart might lose the quorum now, so first get every member serving and voting")
		default:
			f.Fix("restart the members, one at a time").
				Run(c.Kubectl("patch", "zk", c.Name, `--type=merge -p '{"spec":{"triggerRollingRestart":true}}'`)).Applies(configField)
		}
	}
}
