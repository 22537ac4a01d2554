package rules

import (
	"cmp"
	"errors"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/images"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

func entryField(entry zookeeper.Entry) fieldpath.Path { return additionalConfig.Key(entry.Key) }

// properties yields each setting that ZooKeeper reads from additionalConfig, with the path of its entry.
func properties(c *cluster.Cluster) iter.Seq2[fieldpath.Path, zookeeper.Property] {
	return func(yield func(fieldpath.Path, zookeeper.Property) bool) {
		for _, entry := range c.Member().Config.Entries {
			at := entryField(entry)
			for _, property := range entry.Read {
				if !yield(at, property) {
					return
				}
			}
		}
	}
}

// ownKey returns the key that Java reads from an entry, if it is the start of the entry's own key. Any other key comes
// from the entry's value, which may be a secret.
func ownKey(entry fieldpath.Path, p zookeeper.Property) (key string, isOwn bool) {
	const maxLength = 60
	if !strings.HasPrefix(zookeeper.Trim(entry.Last().Name), p.Key) {
		return "", false
	}
	return plaintext.Clip(p.Key, maxLength), true
}

func keyName(entry fieldpath.Path, p zookeeper.Property) string {
	if key, isOwn := ownKey(entry, p); isOwn {
		return "the key " + quote(key)
	}
	return "a second key"
}

var configSyntax = &validation.Rule{
	ID: "config-syntax", Severity: validation.Deny,
	Consequence: `additionalConfig goes unescaped into a Java properties file. ` +
		`ZooKeeper exits on a malformed \u, and a final backslash joins the next line to the value. That line may be the ` +
		`one that lets the probes work.`,
	Remedy:  "Avoid backslashes.",
	Example: `spec: {config: {additionalConfig: {audit.dir: 'c:\users'}}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		for _, s := range c.Member().Config.Entries {
			switch {
			case errors.Is(s.Err, zookeeper.ErrMalformedEscape):
				found.Add(entryField(s), `Java reads \u as the start of four hexadecimal digits, so ZooKeeper would exit`).
					Fix("remove the backslash")
			case s.Err != nil:
				found.Add(entryField(s),
					"the probes may fail, because the final backslash joins the next line of zoo.cfg to this value").
					Fix("remove it")
			}
		}
	},
}

var configReread = &validation.Rule{
	ID: "config-reread", Severity: validation.Warn, SafeToApply: true,
	Consequence: "Java does not read the entry as it is written. A space, colon or equals sign ends a key, a line " +
		"break starts another, and backslashes are escapes, which the start script rewrites once more on a restart. " +
		"ZooKeeper 3.6 reads any boolean but \"true\" as false.",
	Remedy:  "Write one plain key and one line for each entry.",
	Example: `spec: {config: {additionalConfig: {"force sync": "no"}}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		for _, s := range c.Member().Config.Entries {
			key := zookeeper.Trim(s.Key)
			other := slices.IndexFunc(s.Read, func(p zookeeper.Property) bool { return p.Key != key })
			switch {
			case other >= 0:
				found.Add(entryField(s), "ZooKeeper reads this as setting %s", keyName(entryField(s), s.Read[other])).
					Fix("write one plain key and one line for each entry").DependsOn(s.Read[other].Key).HiddenBy(entryField(s))
			case s.Err == nil && strings.Contains(s.Value, `\`):
				found.Add(entryField(s), "Java reads backslashes as escapes, and the start script rewrites them on a restart").
					Fix("avoid them")
			}
		}
		for at, p := range properties(c) {
			if isMiswrittenBoolean(p) && !c.Image.HasZooKeeperFrom(parsesStrictly) {
				found.Add(at, "ZooKeeper 3.6 reads this as false, and later versions exit on it").
					Fix("%s", writeBoolean).DependsOn(p.Key, p.Value)
			}
		}
	},
}

var configOverridden = &validation.Rule{
	ID: "config-overridden", Severity: validation.Warn, SafeToApply: true,
	Consequence: "The operator writes its own settings after additionalConfig, and the last one wins. " +
		"That includes skipACL, dataDir and the four-letter whitelist. " +
		"A second dynamicConfigFile also keeps a restarted member from turning Ready.",
	Remedy:  "Use the field under config, if there is one. Otherwise the setting cannot be changed.",
	Example: `spec: {config: {additionalConfig: {skipACL: "no"}}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		if len(c.Member().Config.Entries) == 0 {
			return
		}
		own := c.Children().OwnConfig
		for at, p := range properties(c) {
			winner, written := valueIn(own, p.Key)
			if p.Key == "dynamicConfigFile" {
				found.Add(at, "a restarted member would never become Ready, because the readiness probe reads both this "+
					"line and the operator's own").
					Fix("remove it").DependsOn(p.Key, p.Value)
			} else if written && winner != p.Value {
				found.Add(at, "this is ignored, since the operator writes %s=%s after it", p.Key, winner).
					Fix("%s", overrideAdvice(c, p.Key)).DependsOn(p.Key, p.Value)
			}
		}
	},
}

func overrideAdvice(c *cluster.Cluster, key string) phrase.Phrase {
	setPort := func(name string) phrase.Phrase {
		return phrase.Of("set the port %q in %s instead",
			name, portsField).OrInSolrCloud("remove it, since " + solrHasFixedPorts)
	}
	settings := numericSettings(&c.Spec.Conf)
	switch {
	case key == "metricsProvider.httpPort":
		return setPort("metrics")
	case key == "admin.serverPort":
		return setPort("admin-server")
	case key == "autopurge.snapRetainCount":
		key = "autoPurgeSnapRetainCount"
	case key == "autopurge.purgeInterval":
		key = "autoPurgePurgeInterval"
	case key != "quorumListenOnAllIPs" &&
		!slices.ContainsFunc(settings[:], func(s numericSetting) bool { return s.name == key }):
		return phrase.Of("it cannot be changed, so remove it")
	}
	return phrase.Of("set %s instead", configField.Child(key))
}

const (
	nettyFactory = zookeeper.NettyFactory
	nioFactory   = "org.apache.zookeeper.server.NIOServerCnxnFactory"
)

var configNeedsImage = &validation.Rule{
	ID: "config-needs-image", Severity: validation.Warn,
	Consequence: "The setting fails unless the image provides for it. " +
		"secureClientPort needs the Netty connection factory, and a factory of your own needs its class. " +
		"Before ZooKeeper 3.8, a store's passwordPath is ignored, and its password is taken to be empty.",
	Remedy: "Set serverCnxnFactory to " + nettyFactory + ", on the image 0.2.15 or a later one. Before 3.8, set the store's " +
		"password itself.",
	Example: `spec: {config: {additionalConfig: {secureClientPort: "2281"}}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		hasNetty := sync.OnceValue(func() bool { return mayUseNetty(c) })
		for at, p := range properties(c) {
			switch {
			case p.Key == "serverCnxnFactory" && p.Value != nettyFactory && p.Value != nioFactory:
				found.Add(at, "ZooKeeper exits unless the image adds this class").
					Fix("for TLS write %s%s", nettyFactory, andAnImageForNetty(c)).DependsOn(p.Key, p.Value)
			case p.Key == "secureClientPort" && p.Value != "0" && !hasNetty():
				found.Add(at, "ZooKeeper would exit, because the default connection factory has no TLS").
					Fix("add serverCnxnFactory: %s%s", nettyFactory, andAnImageForNetty(c)).DependsOn(p.Key)
			}
		}
		checkPasswordPaths(c, found)
	},
}

func andAnImageForNetty(c *cluster.Cluster) phrase.Phrase {
	if !c.Image.NettyNeedsQuorum() {
		return phrase.Phrase{}
	}
	return phrase.Of(", with the tag %s", images.Pravega.LatestTag)
}

var nettyBlocksRestart = &validation.Rule{
	ID: "netty-blocks-restart", Severity: validation.Warn,
	Consequence: "With the Netty connection factory, ZooKeeper 3.6.3 and 3.7.0 answer no probe while they have no quorum. " +
		"A rolling restart works. But once all members have stopped, the first never becomes Ready, so the StatefulSet starts no other.",
	Remedy: "Use the image 0.2.15, which has ZooKeeper 3.7.1, or a later one. If the ensemble has stopped already, change the " +
		"image and then delete the pods.",
	Example: `spec: {config: {additionalConfig: {serverCnxnFactory: ` + nettyFactory + `}}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		if c.Spec.Replicas > 1 && c.IsSilentWithoutQuorum() {
			at, _, _ := settingOf(c, "serverCnxnFactory")
			found.Add(at, "if all members stop, they never become Ready again, because with Netty this image answers no "+
				"probe without a quorum").
				Fix("use the tag %s", images.Pravega.LatestTag)
		}
	},
}

const passwordPath = ".passwordPath"

func checkPasswordPaths(c *cluster.Cluster, found *validation.Collector) {
	if !c.Image.HasZooKeeperBefore(readsPasswordPath) {
		return
	}
	for _, key := range fileSettings {
		store, isPath := strings.CutSuffix(key, passwordPath)
		if !isPath {
			continue
		}
		if at, _, set := settingOf(c, key); set && c.Member().Lacks(store+".password") {
			found.Add(at, "this image's ZooKeeper ignores passwordPath, and opens the store with an empty password").
				Fix("set %s.password, or use an image with ZooKeeper 3.8", store).DependsOn(key)
		}
	}
}

func mayUseNetty(c *cluster.Cluster) bool {
	if factory, set := c.Member().Config.Value("serverCnxnFactory"); set {
		return factory != nioFactory
	}
	option, _ := c.Member().JVM.Property("zookeeper.serverCnxnFactory")
	return option.Value() == nettyFactory || !c.Member().JVM.IsWhole()
}

// ZooKeeper turns an unknown key of zoo.cfg into the property "zookeeper." + key. These properties lack that prefix.
var (
	jvmOnlyKeys     = []string{"jute.maxbuffer", "readonlymode.enabled"}
	jvmOnlyPrefixes = []string{"zookeeper.", "znode.container.", "java.", "javax.", "jdk.", "sun.", "com.sun."}
)

var configNeedsJVM = &validation.Rule{
	ID: "config-needs-jvm", Severity: validation.Warn, SafeToApply: true,
	Consequence: `ZooKeeper reads this only as a property of the JVM. It puts "zookeeper." before each key of zoo.cfg, so the entry ` +
		`does nothing there.`,
	Remedy:  "Move it to SERVER_JVMFLAGS in pod.env, as -Djute.maxbuffer=8388608.",
	Example: `spec: {config: {additionalConfig: {jute.maxbuffer: "8388608"}}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		for at, p := range properties(c) {
			hasPrefix := func(prefix string) bool { return strings.HasPrefix(p.Key, prefix) }
			if !slices.Contains(jvmOnlyKeys, p.Key) && !slices.ContainsFunc(jvmOnlyPrefixes, hasPrefix) {
				continue
			}
			key, _ := ownKey(at, p)
			found.Add(at, "this does nothing in zoo.cfg").
				Fix("move it to SERVER_JVMFLAGS in %s, as -D%s=VALUE", envField, cmp.Or(key, "KEY")).DependsOn(p.Key)
		}
	},
}

// valueIn looks a key up in the operator's lines, which are few, and each a plain key=value.
func valueIn(lines, wanted string) (value string, found bool) {
	for line := range strings.SplitSeq(lines, "\n") {
		if key, value, ok := strings.Cut(line, "="); ok && key == wanted {
			return value, true
		}
	}
	return "", false
}
