package rules

import (
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
)

func TestTLSAndSASL(t *testing.T) {
	const partner, secret = "warn config-needs-partner spec.config.additionalConfig", "secret: {secretName: a}"
	const quorumStores = "-Dzookeeper.ssl.quorum.keyStore.location=/f/k -Dzookeeper.ssl.quorum.trustStore.location=/f/t"
	flags := func(text string) string { return ", pod: {" + env("JVMFLAGS", text) + "}, " + mounting(secret, "/f") }
	cases{
		"stores in the flags": {Object: inSpec(extra(`sslQuorum: "true"`) + flags(quorumStores))},
		"only one of them": {
			Object: inSpec(extra(`sslQuorum: "true"`) + flags(strings.Fields(quorumStores)[0])), Want: partner + "[sslQuorum]",
		},
		"flags from elsewhere": {Object: inSpec(extra(`sslQuorum: "true"`) + flags("$(TLS)"))},
		"a port with no key": {
			Object: inSpec(extra(`secureClientPort: "2281", serverCnxnFactory: ` + nettyFactory)), Want: partner + "[secureClientPort]",
		},
		"SASL with no JAAS": {Object: inSpec(extra(enableSASL + `: "true"`)), Want: partner + "[" + enableSASL + "]"},
		"SASL with it":      {Object: inSpec(extra(enableSASL+`: "true"`) + flags("-D"+jaasProperty+"=/f/jaas.conf"))},
		"required by a flag": {
			Object: withEnv("JVMFLAGS", "-Dzookeeper.enforce.auth.enabled=true"), Want: "warn operator-shut-out" + firstVariable,
		},
		"a leader that serves nobody": {
			Object: inSpec(extra(`leaderServes: "no"`)), Want: "warn operator-shut-out spec.config.additionalConfig[leaderServes]",
		},
		"expressly not required": {Object: inSpec(extra(`sessionRequireClientSASLAuth: "false"`))},
	}.Check(t, reviewer(t))
}

func TestAdminServerOnALoadBalancer(t *testing.T) {
	const exposed = "warn admin-server-exposed spec.adminServerService.external"
	all := cases{}
	for annotation, want := range map[string]string{
		`service.beta.kubernetes.io/aws-load-balancer-scheme: internal`:          "",
		`service.beta.kubernetes.io/azure-load-balancer-internal: "true"`:        "",
		`networking.gke.io/load-balancer-type: Internal`:                         "",
		`service.beta.kubernetes.io/load-balancer-source-ranges: 10.0.0.0/8`:     "",
		`service.beta.kubernetes.io/load-balancer-source-ranges: 0.0.0.0/0`:      exposed,
		`service.beta.kubernetes.io/aws-load-balancer-scheme: internet-facing`:   exposed,
		`service.beta.kubernetes.io/azure-load-balancer-internal: "false"`:       exposed,
		`external-dns.alpha.kubernetes.io/internal-hostname: zookeeper.internal`: exposed,
	} {
		all[annotation] = admissiontest.Case{Object: inSpec("adminServerService: {external: true, annotations: {" + annotation + "}}"), Want: want}
	}
	all.Check(t, reviewer(t))
}
