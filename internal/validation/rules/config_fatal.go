package rules

import (
	"math"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/images"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// The keys whose values ZooKeeper parses strictly, mostly in QuorumPeerConfig.
// Those that the operator also writes are left out, since its values win.
var (
	intKeys = []string{
		"clientPort", "secureClientPort", "observerMasterPort", "clientPortListenBacklog", "connectToLearnerMasterLimit",
		"electionAlg", "quorum.cnxn.threads.size", "multiAddress.reachabilityCheckTimeoutMs", "cnxTimeout",
	}
	longKeys = []string{"jvm.pause.info-threshold.ms", "jvm.pause.warn-threshold.ms", "jvm.pause.sleep.time.ms"}
	boolKeys = []string{
		"localSessionsEnabled", "localSessionsUpgradingEnabled", "syncEnabled", "sslQuorum", "portUnification",
		"sslQuorumReloadCertFiles", "jvm.pause.monitor", "multiAddress.enabled", "multiAddress.reachabilityCheckEnabled",
		enableSASL, learnerRequireSASL, serverRequireSASL,
	}
)

const (
	enableSASL         = "quorum.auth.enableSasl"
	learnerRequireSASL = "quorum.auth.learnerRequireSasl"
	serverRequireSASL  = "quorum.auth.serverRequireSasl"
)

// The first versions of ZooKeeper with each behaviour.
var (
	parsesStrictly    = images.Version{Major: 3, Minor: 7}
	enforcesAuth      = images.Version{Major: 3, Minor: 7}
	bindsPortZero     = images.Version{Major: 3, Minor: 9}
	readsPasswordPath = images.Version{Major: 3, Minor: 8}
)

var configFatal = &validation.Rule{
	ID: "config-fatal", Severity: validation.Deny,
	Consequence: "ZooKeeper exits on the setting: a static member list, another client port, a value of the wrong type, " +
		"or one half of a pair.",
	Remedy:  "Fix or remove the entry as the message says.",
	Example: `spec: {config: {additionalConfig: {server.1: "zk-0:2888:3888"}}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		for at, p := range properties(c) {
			if isMiswrittenBoolean(p) {
				if c.Image.HasZooKeeperFrom(parsesStrictly) {
					assumeImageIf(true, c, reportFatal(at, p, writeBoolean, found))
				}
				continue
			}
			remedy := wrongType(p.Key, p.Value)
			if remedy.IsZero() {
				remedy = fatalSetting(c, p.Key, p.Value)
			}
			if !remedy.IsZero() {
				reportFatal(at, p, remedy, found)
			}
		}
	},
}

func reportFatal(at fieldpath.Path, p zookeeper.Property, remedy phrase.Phrase, found *validation.Collector) *validation.Finding {
	return found.Add(at, "ZooKeeper would exit on this value for %s", keyName(at, p)).
		Fix("%s", remedy).DependsOn(p.Key, p.Value)
}

var writeBoolean = phrase.Of(`write "true" or "false"`)

func isMiswrittenBoolean(p zookeeper.Property) bool {
	return slices.Contains(boolKeys, p.Key) && !strings.EqualFold(p.Value, "true") && !strings.EqualFold(p.Value, "false")
}

func wrongType(key, value string) phrase.Phrase {
	number, err := strconv.ParseInt(value, 10, 64)
	switch {
	case slices.Contains(intKeys, key) && (err != nil || !fitsJavaInt(int(number))):
		return phrase.Of("write a whole number that fits a Java int")
	case slices.Contains(longKeys, key) && err != nil:
		return phrase.Of("write a whole number")
	}
	return phrase.Phrase{}
}

func fatalSetting(c *cluster.Cluster, key, value string) phrase.Phrase {
	number, _ := strconv.Atoi(value)
	switch key {
	case "electionAlg":
		if number != 3 {
			return phrase.Of("only algorithm 3 exists, so remove it")
		}
	case "peerType":
		if !strings.EqualFold(value, "observer") && !strings.EqualFold(value, "participant") {
			return phrase.Of(`write "participant" or "observer"`)
		}
	case "clientPort":
		// Before 3.9, ZooKeeper takes 0 for no port.
		isUnset := number == 0 && !c.Image.HasZooKeeperFrom(bindsPortZero)
		if own := int(c.ZookeeperPorts().Client); !isUnset && number != own {
			return phrase.Of(`the client port is %d, so remove this and set the port "client" in %s`, own, portsField).
				OrInSolrCloud("the client port is %d, so remove it: %s", own, solrHasFixedPorts)
		}
	case "secureClientPort":
		if number < 0 || number > math.MaxUint16 {
			return phrase.Of("write a port from 1 to 65535")
		}
		if name, taken := listenerOn(c, int32(number)); taken {
			return phrase.Of("the port %q has this number, so choose another", name)
		}
	case "clientPortAddress", "secureClientPortAddress":
		return fatalAddress(c, key, value)
	case learnerRequireSASL:
		return needsEnabled(c, value, enableSASL)
	case serverRequireSASL:
		return needsEnabled(c, value, enableSASL, learnerRequireSASL)
	}
	if strings.HasPrefix(key, "server.") || strings.HasPrefix(key, "group") || strings.HasPrefix(key, "weight") {
		return phrase.Of("the operator manages the list of members, so remove it")
	}
	return phrase.Phrase{}
}

func fatalAddress(c *cluster.Cluster, key, value string) phrase.Phrase {
	portKey := strings.TrimSuffix(key, "Address")
	if port, set := c.Member().Config.Value(portKey); !set || port == "0" {
		return phrase.Of("set %s too", portKey)
	}
	address, err := netip.ParseAddr(strings.Trim(value, "[]"))
	isEveryAddress := value == "0" || err == nil && address.IsUnspecified()
	if key == "clientPortAddress" && !isEveryAddress {
		return phrase.Of("members must listen on 0.0.0.0, so remove it")
	}
	return phrase.Phrase{}
}

func needsEnabled(c *cluster.Cluster, value string, keys ...string) phrase.Phrase {
	for _, key := range keys {
		if strings.EqualFold(value, "true") && !c.Member().Config.IsTrue(key) {
			return phrase.Of(`set %s to "true" too`, key)
		}
	}
	return phrase.Phrase{}
}
