package rules

import (
	"cmp"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

const sslQuorum, portUnification = "sslQuorum", "portUnification"

// Each of these needs the one before it, and members can talk only if they differ in one at most.
var saslStages = []string{enableSASL, learnerRequireSASL, serverRequireSASL}

var quorumSecurityInOneRoll = &validation.Rule{
	ID: "quorum-security-in-one-roll", Severity: validation.Warn,
	Consequence: "A restarted member cannot talk to those that still have the old TLS or SASL settings. " +
		"Halfway through the roll neither side has a quorum, and nobody is served.",
	Remedy: "Take three rolls, and let each finish. For TLS: set portUnification to true, with the stores; then change sslQuorum; " +
		"then set portUnification to false. For SASL: set quorum.auth.enableSasl, then learnerRequireSasl, then serverRequireSasl, " +
		"and turn them off in the opposite order. Change a pod annotation with each edit, so that the members restart.",
	Before:  `spec: {config: {additionalConfig: {sslQuorum: "true"}}}`,
	Example: `spec: {pod: {annotations: {config-revision: "2"}}, config: {additionalConfig: {sslQuorum: "false"}}}`,
	Change: func(u cluster.Update, found *validation.Collector) {
		if len(u.Spec.Conf.AdditionalConfig)+len(u.Old.Spec.Conf.AdditionalConfig) == 0 || u.Old.Spec.Replicas < 2 {
			return
		}
		was, now := u.Old.Member().Config, u.Member().Config
		report := func(key, stages string) {
			if operator.HasNeverFormed(&u.Old.ZookeeperCluster) || u.NoMemberRan() {
				return
			}
			found.Add(additionalConfig.Key(cmp.Or(now.EntryOf(key), key)), "in one roll this takes the quorum").
				Fix("roll out %s", stages)
		}
		// With portUnification a member accepts both kinds of connection, whichever kind it makes itself.
		if was.IsTrue(sslQuorum) != now.IsTrue(sslQuorum) && (!was.IsTrue(portUnification) || !now.IsTrue(portUnification)) {
			report(sslQuorum, `portUnification: "true" first, then this change, then portUnification: "false"`)
		}
		switch from, to := saslStage(was), saslStage(now); {
		case to > from+1:
			report(saslStages[to-1], "enableSasl, then learnerRequireSasl, then serverRequireSasl, each by itself")
		case to < from-1:
			report(saslStages[to], "the end of serverRequireSasl, then of learnerRequireSasl, then of enableSasl")
		}
	},
}

// saslStage counts the stages that are on.
func saslStage(config *zookeeper.Config) (stage int) {
	for stage < len(saslStages) && config.IsTrue(saslStages[stage]) {
		stage++
	}
	return stage
}
