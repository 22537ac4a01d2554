//go:build node

package node

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// The init container keeps each restarted member away for long enough to see whether the other two serve without it.
const securedMembers = `spec:
  replicas: 3
  volumes: [{name: files, secret: {secretName: files}}]
  volumeMounts: [{name: files, mountPath: /files}]
  initContainers: [{name: pause, image: "pravega/zookeeper:0.2.14", command: [sleep, "15"]}]
  pod: {env: [{name: SERVER_JVMFLAGS, value: -Djava.security.auth.login.config=/files/jaas.conf}]}
  config:
    additionalConfig:
      ssl.quorum.keyStore.location: /files/key.pem
      ssl.quorum.trustStore.location: /files/trust.pem
      ssl.quorum.hostnameVerification: "false"`

// A starting member has no DNS name until it is Ready, and the others' JVMs remember that for 10 s. If the leader stops
// within that time, they look for its successor at an old address, whatever the roll is about.
const unhurriedRoll = `spec: {probes: {readinessProbe: {initialDelaySeconds: 15}}}`

// stage sets a key of zoo.cfg, and restarts the members.
func stage(key string, value bool) string {
	return fmt.Sprintf(`spec: {pod: {annotations: {stage: %s-%t}}, config: {additionalConfig: {%[1]s: "%[2]t"}}}`, key, value)
}

func (e *ensemble) serves(ordinal int) bool {
	said, err := runTool("kubectl", "exec", "--namespace="+namespace, e.member(ordinal), "--container=zookeeper", "--",
		"sh", "-c", "echo srvr | socat -t5 stdio tcp:localhost:2181")
	return err == nil && strings.Contains(said, "Mode: ")
}

// othersServeWithout waits for a roll to take a member away, and reports whether the other two serve before it is back.
func (e *ensemble) othersServeWithout(ordinal int) bool {
	e.t.Helper()
	isAway := func() bool {
		pods := e.pods()
		return len(pods) == 3 && pods[ordinal].Status.Phase == corev1.PodPending
	}
	check(e.t, e.await("the roll to reach "+e.member(ordinal), isAway))
	for ; isAway(); time.Sleep(time.Second) {
		if e.serves((ordinal+1)%3) && e.serves((ordinal+2)%3) && isAway() {
			return true
		}
	}
	return false
}

func TestQuorumTLSInOneRoll(t *testing.T) {
	t.Parallel()
	e := formed(t, quickProbes, securedMembers)
	e.editDespite("quorum-security-in-one-roll", stage("sslQuorum", true))
	if !e.othersServeWithout(2) || e.othersServeWithout(1) {
		t.Error("the quorum should go exactly while the second member restarts")
	}
}

func TestQuorumSecurityInStages(t *testing.T) {
	t.Parallel()
	for name, stages := range map[string][]string{
		"TLS": {
			stage("portUnification", true), stage("sslQuorum", true), stage("portUnification", false),
			stage("portUnification", true), stage("sslQuorum", false), stage("portUnification", false),
		},
		"SASL": {
			stage("quorum.auth.enableSasl", true), stage("quorum.auth.learnerRequireSasl", true), stage("quorum.auth.serverRequireSasl", true),
			stage("quorum.auth.serverRequireSasl", false), stage("quorum.auth.learnerRequireSasl", false), stage("quorum.auth.enableSasl", false),
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := formed(t, quickProbes, securedMembers, unhurriedRoll)
			for _, edit := range stages {
				// Adobe's JVM keeps an address for a minute. A member that has just started would look for the
				// next leader at the address that it had before this roll.
				time.Sleep(onEach(0, time.Minute))
				e.editHeeding("quorum-security-in-one-roll", edit)
				for _, ordinal := range []int{2, 1, 0} {
					if !e.othersServeWithout(ordinal) {
						t.Fatalf("there is no quorum while %s restarts for %s", e.member(ordinal), edit)
					}
				}
				e.mustWork()
			}
		})
	}
}
