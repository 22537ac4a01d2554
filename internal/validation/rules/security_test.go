package rules

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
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
			Object: inSpec("image: {tag: 0.2.15}, " + extra(`secureClientPort: "2281", serverCnxnFactory: `+nettyFactory)), Want: partner + "[secureClientPort]",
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

func TestQuorumSecurityTakesOneStageAtATime(t *testing.T) {
	const files = `ssl.quorum.keyStore.location: /files/key.pem, ssl.quorum.trustStore.location: /files/ca.pem`
	spec := func(members int, keys []string) string {
		entries := files
		for _, key := range keys {
			entries += ", " + key + `: "true"`
		}
		return inSpec(fmt.Sprintf("replicas: %d, pod: {annotations: {stage: %q}, %s}, %s, %s", members, strings.Join(keys, "+"),
			env("SERVER_JVMFLAGS", "-D"+jaasProperty+"=/files/jaas.conf"), mounting("secret: {secretName: files}", "/files"), extra(entries)))
	}
	for _, stages := range [][][]string{
		{nil, {portUnification}, {portUnification, sslQuorum}, {sslQuorum}},
		{nil, saslStages[:1], saslStages[:2], saslStages},
	} {
		for from, was := range stages {
			for to, now := range stages {
				var want []*validation.Rule
				if max(from-to, to-from) > 1 {
					want = append(want, quorumSecurityInOneRestart)
				}
				findings := admissiontest.Case{Before: spec(3, was), Object: spec(3, now)}.Review(t, reviewer(t))
				if !slices.EqualFunc(findings, want, func(f validation.Finding, rule *validation.Rule) bool { return f.Rule == rule && isWhole(f) }) {
					t.Errorf("from %v to %v: got %+v", was, now, findings)
				}
				if alone := (admissiontest.Case{Before: spec(1, was), Object: spec(1, now)}).Review(t, reviewer(t)); len(alone) > 0 {
					t.Errorf("one member, from %v to %v: got %s", was, now, admissiontest.Brief(alone))
				}
			}
		}
	}
}
