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
	howMembersLeave = "Fix the cause in an edit of its own, such as by setting pod.terminationGracePeriodSeconds to 60. Scale " +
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
			f := found.Add(replicasField, "%s, so the quorum can be lost permanently, with %d of %d voters left", cause, d.To, d.Voters()).
				Fix("%s", remedy)
			isInDoubt := obstacle.IsDoubtful || !d.WithoutDoubts().LosesQuorum()
			needsRoll := obstacle.Cause != cluster.NotRunning
			// Without a quorum, the voters may have been changed by hand.
			f.MayBeRepair = isInDoubt || needsRoll && ready < d.From || !zookeeper.HasQuorum(ready, d.From)
		}
	},
}

var scaleDownLeavesVoter = &validation.Rule{
	ID: "scale-down-leaves-voter", Severity: validation.Warn, Procedure: scaleDown,
	Consequence: whyMembersStay + "The ensemble serves on, but needs that voter's share of a quorum from the others. " +
		"The next rolling restart, or the next scale-down, can then be an outage.",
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
			found.Add(replicasField, "%s, so a later restart can be an outage", cause).Fix("%s", remedy)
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
			return phrase.Of("%s may be down, and unable to leave the voters", plaintext.List(pods, len(pods))),
				phrase.Of("unless that member never joined, first get it ready")
		}
		return phrase.Of("%s cannot leave the voters while down", plaintext.List(pods, len(pods))), phrase.Of("first get every member ready")
	case cluster.HelperLogs:
		return phrase.Of("on this image no member ever leaves the voters"), firstRollOut("the tag %s", images.Adobe.LatestTag)
	case cluster.HelperPrints:
		return phrase.Of("an option in %s prints, which keeps members from leaving the voters", obstacle.Variable),
			phrase.Of("first move it to SERVER_JVMFLAGS, in an edit of its own")
	}
	remedy = firstRollOut("%s: 60", podField.Child("terminationGracePeriodSeconds"))
	if u.Old.Image.Every(func(r *images.Release) bool { return r.Scripts.WaitWhenIdle }) {
		return phrase.Of("even idle members may be killed as voters"), remedy
	}
	return phrase.Of("members with clients may be killed as voters"), remedy
}

func firstRollOut[T string | fieldpath.Path](format string, value T) phrase.Phrase {
	return phrase.Of("first roll out "+format+", in an edit of its own", value)
}
