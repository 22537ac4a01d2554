//go:build zookeeper

package zookeeper

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/standins"
)

func notANumber(text string) fate {
	return exits(`NumberFormatException: For input string: "` + text + `"`)
}

var (
	overflows       = notANumber("2147483648")
	negativeTimeout = refusesSessions("timeout can't be negative")
	invertedRange   = exits("minSessionTimeout must not be larger than maxSessionTimeout")
	notDynamic      = exits("must be in a separate dynamic config file")
	oldElection     = exits("Invalid electionAlg value")
)

// configs are values of spec.config.
var configs = map[string]fate{
	"syncLimit: -1":      negativeTimeout,
	"syncLimit: 1073742": negativeTimeout,
	"tickTime: 1":        refusesSessions("Timeout while waiting for epoch"),
	"tickTime: 100":      works,

	"maxSessionTimeout: -5, minSessionTimeout: -9":   {service: expiredSession},
	"minSessionTimeout: -9":                          works,
	"minSessionTimeout: -1, maxSessionTimeout: 3999": invertedRange,

	"tickTime: 107374183, minSessionTimeout: 4000, maxSessionTimeout: 40000": works,

	"autoPurgePurgeInterval: 2147483648":   overflows,
	"autoPurgeSnapRetainCount: 2147483648": overflows,
	"snapCount: 2147483648":                works,
	"commitLogCount: 2147483648":           works,
	"globalOutstandingLimit: 2147483648":   works,
	"maxCnxns: 2147483648":                 works,
	"preAllocSize: 2147483648":             works,
	"snapSizeLimitInKb: 2147483648":        works,
}

const withNetty = `, secureClientPortAddress: ` + ownAddress + `, serverCnxnFactory: org.apache.zookeeper.server.NettyServerCnxnFactory`

// additions are values of additionalConfig. CLIENT stands for the client port, and SPARE for a free one.
var additions = map[string]fate{
	`server.9: "127.0.0.9:1:2"`:          notDynamic,
	`weight.1: "1"`:                      notDynamic,
	`groupie: x`:                         notDynamic,
	`clientPort: "CLIENT"`:               works,
	`clientPort: "0"`:                    works,
	`clientPortAddress: 127.0.0.2`:       exits("clientPortAddress is set but clientPort is not set"),
	`secureClientPortAddress: 127.0.0.2`: exits("secureClientPortAddress is set but secureClientPort is not set"),
	`electionAlg: " 3 "`:                 works,
	`peerType: Participant`:              works,
	`syncEnabled: "TRUE"`:                works,
	`note: 'ends\'`:                      {service: noProbe},
	`note: 'ends\\'`:                     works,
	`"#note": 'ends\'`:                   works,
	`"electionAlg 0": x`:                 notANumber("0=x"),
	`serverCnxnFactory: no.Such`:         exits("Couldn't instantiate no.Such"),
	`secureClientPort: "70000"`:          exits("port out of range:70000"),
	`maxBatchSize: many`:                 works,
	`flushDelay: soon`:                   works,
	`snapshot.compression.method: zip`:   works,
	`leaderServes: maybe`:                works,

	`quorum.auth.learnerRequireSasl: "true"`: exits("cannot enable quorum.auth.learnerRequireSasl"),
	`quorum.auth.serverRequireSasl: "false"`: works,

	`quorum.auth.enableSasl: "true", quorum.auth.serverRequireSasl: "true"`: exits("cannot enable quorum.auth.serverRequireSasl"),

	`secureClientPort: "SPARE"` + withNetty:  works,
	`secureClientPort: "CLIENT"` + withNetty: exits("Address already in use"),
}

// Each of these is denied with a value of the wrong type.
var (
	numberKeys = strings.Fields(`observerMasterPort clientPortListenBacklog connectToLearnerMasterLimit quorum.cnxn.threads.size cnxTimeout
		multiAddress.reachabilityCheckTimeoutMs jvm.pause.info-threshold.ms jvm.pause.warn-threshold.ms jvm.pause.sleep.time.ms`)
	booleanKeys = strings.Fields(`localSessionsEnabled localSessionsUpgradingEnabled syncEnabled sslQuorum portUnification
		sslQuorumReloadCertFiles jvm.pause.monitor multiAddress.enabled multiAddress.reachabilityCheckEnabled quorum.auth.enableSasl`)
)

// failingCases has the acceptance cases that don't work, by ID.
var failingCases = map[string]fate{
	"config-tick-negative":                   invertedRange,
	"config-tick-107374183":                  notANumber("2147483660"),
	"config-tick-over-int32":                 overflows,
	"config-tick-times-init-overflow":        negativeTimeout,
	"config-init-limit-negative":             negativeTimeout,
	"config-session-min-over-max":            invertedRange,
	"config-session-min-over-defaulted-max":  invertedRange,
	"config-max-client-cnxns-over-int32":     overflows,
	"config-extra-group-n":                   notDynamic,
	"config-extra-client-port-other":         exits("is different from client address found in dynamic file"),
	"config-extra-client-port-garbage":       notANumber("abc"),
	"config-extra-secure-port-without-netty": exits("SSL isn't supported in NIOServerCnxn"),
	"config-extra-peer-type-bad":             exits("Unrecognised peertype: boss"),
	"config-extra-election-alg-0":            oldElection,
	"config-extra-newline-adds-key":          oldElection,
	"config-extra-malformed-unicode":         exits(`Malformed \uxxxx encoding`),
}

func TestZooKeeperFailsExactlyWhereWeDeny(t *testing.T) { onEachRelease(t, compareEveryConfig) }

func compareEveryConfig(t *testing.T, image standins.Image) {
	if !t.Run("the defaults", func(t *testing.T) { compare(t, image, fixtures.Cluster("{}"), works) }) {
		t.Fatal("ZooKeeper does not run at all")
	}
	for _, c := range fixtures.ValidationCases(t) {
		if strings.HasPrefix(c.ID, "config-") && c.By == "" {
			t.Run(c.ID, func(t *testing.T) { compare(t, image, c.Object, cmp.Or(failingCases[c.ID], works)) })
		}
	}
	all := maps.Clone(configs)
	for addition, want := range additions {
		all["additionalConfig: {"+addition+"}"] = want
	}
	if strings.HasPrefix(image.ZooKeeper, "3.9.") {
		all[`additionalConfig: {clientPort: "0"}`] = failingCases["config-extra-client-port-other"]
	}
	for _, key := range numberKeys {
		all["additionalConfig: {"+key+`: "yes"}`] = notANumber("yes")
	}
	for _, key := range booleanKeys {
		all["additionalConfig: {"+key+`: "yes"}`] = exits("Invalid option yes for " + key)
	}
	for _, config := range slices.Sorted(maps.Keys(all)) {
		t.Run(config, func(t *testing.T) { compare(t, image, fixtures.Cluster("spec: {config: {"+config+"}}"), all[config]) })
	}
}

// compare holds both our verdict and ZooKeeper to the stated fate.
func compare(t *testing.T, image standins.Image, object []byte, want fate) {
	cluster := clusterOn(t, image, object)
	findings := findingsOn(t, cluster)
	// No stand-in adds what this rule warns of.
	if foretellsFailure := findings.Denied() || hasFinding(findings, "config-needs-image"); foretellsFailure == (want == works) {
		t.Errorf("want %+v, but our verdict is %q", want, admissiontest.Brief(findings))
	}
	want.await(t, startEnsemble(t, image, cluster))
}
