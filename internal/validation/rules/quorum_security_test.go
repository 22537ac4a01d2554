package rules

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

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
					want = append(want, quorumSecurityInOneRoll)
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
