package rules

import (
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/images"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

const (
	whyMembersStay = "A removed member takes itself out of the voters as it stops. It fails to if its pod is not running, if a " +
		"JVM option makes the image's helper print to standard output, or on Adobe's images from 20231117 to 20250923. It also " +
		"fails with the default grace period of 30 seconds, all of which it spends waiting for its clients. On the default image " +
		"an idle member waits too. "
	howMembersLeave = "Fix the cause in a separate edit, such as by setting pod.terminationGracePeriodSeconds to 60. Scale " +
		"down once every member has restarted and is ready."
)

var scaleDownLosesQuorum = &validation.Rule{
	ID: "scale-down-loses-quorum", Severity: validation.Deny, Procedure: scaleDown,
	Consequence: whyMembersStay + "If as many members stay voters as remain, the quorum is lost permanently.",
	Remedy: howMembersLeave + " Where the fix takes a restart, this only warns while a member is down, since no restart can " +
		"be rolled out then.",
	Before:  `spec: {replicas: 3, persistence: {reclaimPolicy: Delete}}`,
	Example: `spec: {replicas: 1, persistence: {reclaimPolicy: Delete}}`,
	Change: func(u cluster.Update, found *validation.Collector) {
		d := u.Departure()
		if !d.LosesQuorum() {
			return
		}
		ready := d.From
		if operator.HasMembers(&u.Old.Status) {
			ready = int(u.Old.Status.ReadyReplicas)
		}
		for _, obstacle := range d.Obstacles {
			cause, remedy := describeObstacle(u, obstacle)
			f := found.Add(replicasField, "scaling from %d to %d can lose the quorum permanently, because %s", d.From, d.To, cause).
				Fix("%s", remedy)
			f.ShortProblem = phrase.Of("this can lose the quorum permanently")
			isInDoubt := obstacle.IsDoubtful || !d.WithoutDoubts().LosesQuorum()
			needsRestart := obstacle.Cause != cluster.NotRunning
			// Without a quorum, the voters may have been changed by hand.
			f.MayBeRepair = isInDoubt || needsRestart && ready < d.From || !zookeeper.HasQuorum(ready, d.From)
		}
	},
}

var scaleDownLeavesVoter = &validation.Rule{
	ID: "scale-down-leaves-voter", Severity: validation.Warn, Procedure: scaleDown,
	Consequence: whyMembersStay + "The ensemble still serves, but the missing voter counts as a failed member. " +
		"The next rolling restart, or the next scale-down, can then cause an outage.",
	Remedy:  howMembersLeave,
	Before:  `spec: {replicas: 5, persistence: {reclaimPolicy: Delete}}`,
	Example: `spec: {replicas: 3, persistence: {reclaimPolicy: Delete}}`,
	Change: func(u cluster.Update, found *validation.Collector) {
		d := u.Departure()
		if d.LosesQuorum() {
			return
		}
		for _, obstacle := range d.Obstacles {
			cause, remedy := describeObstacle(u, obstacle)
			found.Add(replicasField, "a later restart can cause an outage, because %s", cause).Fix("%s", remedy)
		}
	},
}

func describeObstacle(u cluster.Update, obstacle cluster.Obstacle) (cause, remedy phrase.Phrase) {
	switch obstacle.Cause {
	case cluster.NotRunning:
		var pods []string
		for _, ordinal := range obstacle.Ordinals {
			pods = append(pods, state.MemberName(u.Name, ordinal))
		}
		if obstacle.IsDoubtful {
			return phrase.Of("%s may be down, and would then stay a voter", plaintext.List(pods, len(pods))),
				phrase.Of("unless that member never joined, first get it ready")
		}
		return phrase.Of("%s cannot stop being a "+
			"voter while down", plaintext.List(pods, len(pods))), phrase.Of("first get every member ready")
	case cluster.HelperLogs:
		return phrase.Of("on this image removed members stay voters"), firstSet("the tag %s", images.Adobe.LatestTag)
	case cluster.HelperPrints:
		return phrase.Of("an option in %s prints output, so removed members stay voters", obstacle.Variable),
			phrase.Of("first move that option to SERVER_JVMFLAGS, in a separate edit")
	}
	remedy = firstSet("%s: 60", podField.Child("terminationGracePeriodSeconds"))
	if u.Old.Image.Every(func(r *images.Release) bool { return r.Scripts.WaitWhenIdle }) {
		return phrase.Of("even idle members may be killed while still voters"), remedy
	}
	return phrase.Of("members with clients may be killed while still voters"), remedy
}

func firstSet[T string | fieldpath.Path](format string, value T) phrase.Phrase {
	return phrase.Of("first set "+format+", in a separate edit", value)
}
