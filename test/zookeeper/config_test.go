//go:build zookeeper

package zookeeper

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pravega/zookeeper-operator/api/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

var configs = []string{
	"syncLimit: -1", "syncLimit: 1073742", "tickTime: 1", "tickTime: 100", "maxSessionTimeout: -5, minSessionTimeout: -9", "minSessionTimeout: -9",
	"minSessionTimeout: -1, maxSessionTimeout: 3999", "tickTime: 107374183, minSessionTimeout: 4000, maxSessionTimeout: 40000",
	"autoPurgePurgeInterval: 2147483648", "autoPurgeSnapRetainCount: 2147483648", "snapCount: 2147483648", "commitLogCount: 2147483648",
	"globalOutstandingLimit: 2147483648", "maxCnxns: 2147483648", "preAllocSize: 2147483648", "snapSizeLimitInKb: 2147483648",
}

// CLIENT stands for the client port, and SPARE for a free one.
var additions = []string{
	`server.9: "127.0.0.9:1:2"`, `weight.1: "1"`, `groupie: x`, `clientPort: "CLIENT"`, `clientPort: "0"`, `clientPortAddress: 127.0.0.2`,
	`secureClientPortAddress: 127.0.0.2`, `electionAlg: " 3 "`, `peerType: Participant`, `syncEnabled: "TRUE"`, `note: 'ends\'`, `note: 'ends\\'`,
	`"#note": 'ends\'`, `"electionAlg 0": x`, `quorum.auth.learnerRequireSasl: "true"`, `quorum.auth.serverRequireSasl: "false"`,
	`quorum.auth.enableSasl: "true", quorum.auth.serverRequireSasl: "true"`, `serverCnxnFactory: no.Such`,
	`secureClientPort: "70000"`, `maxBatchSize: many`, `flushDelay: soon`, `snapshot.compression.method: zip`, `leaderServes: maybe`,
	`secureClientPort: "SPARE", secureClientPortAddress: ` + ownAddress + `, serverCnxnFactory: org.apache.zookeeper.server.NettyServerCnxnFactory`,
	`secureClientPort: "CLIENT", secureClientPortAddress: ` + ownAddress + `, serverCnxnFactory: org.apache.zookeeper.server.NettyServerCnxnFactory`,
}

// Each of these is denied with a value of the wrong type.
var strictKeys = strings.Fields(`observerMasterPort clientPortListenBacklog connectToLearnerMasterLimit quorum.cnxn.threads.size cnxTimeout
	multiAddress.reachabilityCheckTimeoutMs jvm.pause.info-threshold.ms jvm.pause.warn-threshold.ms jvm.pause.sleep.time.ms localSessionsEnabled
	localSessionsUpgradingEnabled syncEnabled sslQuorum portUnification sslQuorumReloadCertFiles jvm.pause.monitor multiAddress.enabled
	multiAddress.reachabilityCheckEnabled quorum.auth.enableSasl`)

func TestZooKeeperFailsExactlyWhereWeDeny(t *testing.T) {
	if !t.Run("the defaults", func(t *testing.T) { compare(t, string(fixtures.Cluster("{}"))) }) {
		t.Fatal("ZooKeeper does not run at all: install Java and Debian's zookeeper, or set ZOOKEEPER_CLASSPATH")
	}
	for _, c := range fixtures.ValidationCases(t) {
		if strings.HasPrefix(c.ID, "config-") && c.By == "" {
			t.Run(c.ID, func(t *testing.T) { compare(t, string(c.Object)) })
		}
	}
	all := slices.Clone(configs)
	for _, addition := range additions {
		all = append(all, "additionalConfig: {"+addition+"}")
	}
	for _, key := range strictKeys {
		all = append(all, "additionalConfig: {"+key+`: "yes"}`)
	}
	for i, config := range all {
		t.Run(fmt.Sprint(i), func(t *testing.T) { compare(t, string(fixtures.Cluster("spec: {config: {"+config+"}}"))) })
	}
}

func compare(t *testing.T, object string) {
	free := must(controlplane.FreePorts(4))
	var cluster v1beta1.ZookeeperCluster
	if err := json.Unmarshal([]byte(strings.NewReplacer("CLIENT", free[0], "SPARE", free[3]).Replace(object)), &cluster); err != nil {
		t.Fatal(err)
	}
	for i, name := range []string{"client", "quorum", "leader-election"} {
		cluster.Spec.Ports = append(cluster.Spec.Ports, corev1.ContainerPort{Name: name, ContainerPort: int32(must(strconv.Atoi(free[i])))})
	}
	_, findings, err := admissiontest.Reviewer(t, rules.All()).Review(t.Context(), must(json.Marshal(&cluster)), nil)
	if err != nil {
		t.Fatal(err)
	}
	// Debian's is one of the images that lack what this rule warns of.
	shouldFail := findings.Denied() || slices.ContainsFunc(findings, func(f validation.Finding) bool { return f.Rule.ID == "config-needs-image" })
	cluster.WithDefaults()
	if failure := runEnsemble(t, &cluster); (failure != nil) != shouldFail {
		t.Errorf("%s\nwe expect a failure: %t; ZooKeeper: %v", object, shouldFail, failure)
	}
}
