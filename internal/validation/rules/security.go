package rules

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/images"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

var configNeedsPartner = &validation.Rule{
	ID: "config-needs-partner", Severity: validation.Warn,
	Consequence: "TLS or SASL is turned on without what it needs. With sslQuorum and no stores, every member is Ready " +
		"and no ensemble forms.",
	Remedy:  "Mount the stores or the JAAS file, and name them as the message says.",
	Example: `spec: {config: {additionalConfig: {sslQuorum: "true"}}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		member := c.Member()
		config := member.Config
		entry := func(key string) fieldpath.Path { return additionalConfig.Key(config.EntryOf(key)) }
		// A supplier class brings the keys by other means.
		lacks := func(prefix, store string) bool {
			return member.Lacks(prefix+store+".location") && member.Lacks(prefix+"context.supplier.class")
		}
		if config.IsTrue("sslQuorum") && c.Spec.Replicas > 1 &&
			(lacks("ssl.quorum.", "keyStore") || lacks("ssl.quorum.", "trustStore")) {
			found.Add(entry("sslQuorum"), "the members would be Ready, and never form an ensemble").
				Fix("set ssl.quorum.keyStore.location and ssl.quorum.trustStore.location too").DependsOn("sslQuorum")
		}
		if port, set := config.Value("secureClientPort"); set && port != "0" && mayUseNetty(c) && lacks("ssl.", "keyStore") {
			found.Add(entry("secureClientPort"), "no client could connect to this port, which has no certificate").
				Fix("set ssl.keyStore.location too").DependsOn("secureClientPort").HiddenBy(additionalConfig)
		}
		if _, hasJAAS := member.JVM.Property(jaasProperty); config.IsTrue(enableSASL) && !hasJAAS && member.JVM.IsWhole() {
			found.Add(entry(enableSASL), "ZooKeeper would exit without a JAAS file").
				Fix("mount one, and add -D%s=FILE to SERVER_JVMFLAGS", jaasProperty).DependsOn(enableSASL)
		}
	},
}

var operatorShutOut = &validation.Rule{
	ID: "operator-shut-out", Severity: validation.Warn,
	Consequence: "The operator, and the helper that adds members, connect without credentials, and at first to a lone " +
		"leader. With authentication required, or leaderServes off, no second member joins. Neither does one with the client " +
		"port 2182 on Adobe's images from 20240820, whose helper takes that port for one with TLS.",
	Remedy:  "Remove the setting, or choose another port. A NetworkPolicy can limit who connects.",
	Example: `spec: {config: {additionalConfig: {sessionRequireClientSASLAuth: "true"}}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		if at, value, _ := settingOf(c, "leaderServes"); value == "no" {
			found.Add(at, "a new ensemble would never form, because its first member would refuse the connection that adds the second").
				Fix("remove this").DependsOn("leaderServes")
		}
		keys := []string{"sessionRequireClientSASLAuth"}
		if c.Image.HasZooKeeperFrom(enforcesAuth) {
			keys = append(keys, "enforce.auth.enabled")
		}
		for _, key := range keys {
			if at, value, _ := settingOf(c, key); strings.EqualFold(value, "true") {
				found.Add(at, "no member could join or leave, because %s also blocks the operator and its scripts", key).
					Fix("remove it, and limit clients with a NetworkPolicy").DependsOn(key).StopsHelper()
			}
		}
		checkHelpersTLSPort(c, found)
	},
}

func checkHelpersTLSPort(c *cluster.Cluster, found *validation.Collector) {
	port := c.ZookeeperPorts().Client
	if c.Spec.Replicas < 2 || !c.Image.Every(func(r *images.Release) bool { return r.Scripts.HelperTLSPort == port && port != 0 }) ||
		!c.Member().Lacks("client.portUnification") {
		return
	}
	at := slices.IndexFunc(c.Spec.Ports, func(p corev1.ContainerPort) bool { return p.Name == "client" && p.ContainerPort == port })
	found.Add(portsField.Index(at).Child("containerPort"), "no member could join or leave, because this image's scripts "+
		"use only TLS on port %d", port).
		Fix("choose another client port").StopsHelper()
}

var aclNotEnforced = &validation.Rule{
	ID: "acl-not-enforced", Severity: validation.Warn, BeyondSpec: true,
	Consequence: "The operator always writes skipACL=yes, so the ZooKeeper that a SolrCloud provides checks no ACL. " +
		"Solr sets them on its znodes, and any client can still read and change those.",
	Remedy: "Limit who connects with a NetworkPolicy. To have ACLs enforced, use connectionInfo and a ZooKeeper that this " +
		"operator does not run.",
	Example: `apiVersion: solr.apache.org/v1beta1
kind: SolrCloud
spec: {zookeeperRef: {provided: {acl: {secret: zk-acl, usernameKey: user, passwordKey: password}}}}`,
	Object: func(_ *cluster.Cluster, found *validation.Collector) {
		for _, name := range found.Request.AddedSolrACLs {
			found.Add(specField.Child(name), "this protects nothing, because the ZooKeeper operator always writes skipACL=yes").
				Fix("limit who connects with a NetworkPolicy")
		}
	},
}

var adminServerExposed = &validation.Rule{
	ID: "admin-server-exposed", Severity: validation.Warn,
	Consequence: "external puts the admin server, which has no authentication, on a load balancer. " +
		"Most clouds give that a public address, where anyone can read the ensemble's settings, sessions and watches.",
	Remedy: "Add your cloud's annotation for an internal load balancer to adminServerService.annotations, or remove " +
		"external and use kubectl port-forward.",
	Example: `spec: {adminServerService: {external: true}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		service := c.Spec.AdminServerService
		if !service.External {
			return
		}
		if _, enabled, _ := settingOf(c, "admin.enableServer"); enabled == "false" {
			return
		}
		for key, value := range service.Annotations {
			if marksInternal(strings.ToLower(key), strings.ToLower(value)) {
				return
			}
		}
		found.Add(specField.Child("adminServerService", "external"),
			"this puts the admin server, which has no authentication, on a load balancer that may be public").
			Fix("annotate it as internal, or remove this")
	},
}

// marksInternal goes by the words that the clouds' annotations have in common.
func marksInternal(key, value string) bool {
	switch {
	case strings.HasPrefix(key, "external-dns."), value == "false":
		return false
	case value == "internal", value == "intranet", value == "private", value == "inner":
		return true
	case strings.HasSuffix(key, "source-ranges"):
		return !strings.Contains(value, "/0")
	}
	return strings.Contains(key, "internal") || strings.Contains(key, "private") ||
		strings.HasSuffix(key, "disable-public-network")
}

const sslQuorum, portUnification = "sslQuorum", "portUnification"

// Each of these stages needs the one before it, and two members can talk only if they are at most one apart.
var saslStages = []string{enableSASL, learnerRequireSASL, serverRequireSASL}

var quorumSecurityInOneRestart = &validation.Rule{
	ID: "quorum-security-in-one-roll", Severity: validation.Warn, Procedure: turnOnTLS,
	Consequence: "A restarted member cannot talk to those that still have the old TLS or SASL settings. " +
		"Halfway through the rolling restart neither side has a quorum, and no client is served.",
	Remedy: "Use three rolling restarts, and let each finish. For TLS: set portUnification to true, with the stores; then change " +
		"sslQuorum; then set portUnification to false. For SASL: set quorum.auth.enableSasl, then learnerRequireSasl, then " +
		"serverRequireSasl, and turn them off in the opposite order. Change a pod annotation with each edit, so that the " +
		"members restart. On Adobe's image, wait a minute between the restarts.",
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
			found.Add(additionalConfig.Key(cmp.Or(now.EntryOf(key), key)), "in one rolling restart this loses the quorum").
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
			report(saslStages[to], "\"false\" for serverRequireSasl, then learnerRequireSasl, then enableSasl")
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
