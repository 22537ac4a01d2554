package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// The settings that name a file to read, in zoo.cfg or after "-Dzookeeper.".
var fileSettings = []string{
	"ssl.keyStore.location", "ssl.trustStore.location", "ssl.keyStore.passwordPath", "ssl.trustStore.passwordPath",
	"ssl.quorum.keyStore.location", "ssl.quorum.trustStore.location",
	"ssl.quorum.keyStore.passwordPath", "ssl.quorum.trustStore.passwordPath",
}

const jaasProperty = "java.security.auth.login.config"

// Mutating webhooks mount files in the first three folders, and the image keeps the public CAs in the last.
var providedDirs = []string{"/var/run", "/run", "/vault", "/etc/ssl"}

// The image has these folders, and they can be written.
var writableDirs = []string{"/", "/tmp", "/var/tmp", "/var/log", "/logs",
	"/datalog", "/dev", "/opt", "/home", "/mnt", "/var"}

var fileNotMounted = &validation.Rule{
	ID: "file-not-mounted", Severity: validation.Warn,
	Consequence: "A setting or a JVM option names a file that neither a volume nor the operator's image has. " +
		"ZooKeeper exits without its JAAS file, a Java agent or the folder of a GC log, and TLS fails without its stores.",
	Remedy:  "Put the file in a Secret or a ConfigMap, and mount that with volumes and volumeMounts.",
	Example: `spec: {pod: {env: [{name: SERVER_JVMFLAGS, value: -Djava.security.auth.login.config=/sasl/jaas.conf}]}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		if !c.IsWhole(volumesField) || !c.IsWhole(mountsField) {
			return
		}
		mountIt := phrase.Of("mount it with %s and %s", volumesField, mountsField)
		member := c.Member()
		for _, key := range fileSettings {
			if strings.HasSuffix(key, passwordPath) && !c.Image.HasZooKeeperFrom(readsPasswordPath) {
				continue
			}
			if at, file, set := settingOf(c, key); set && isMissing(c, file) {
				found.Add(at, "TLS would fail, because no volume holds the file of %s", key).
					Fix("%s", mountIt).DependsOn(key, file)
			}
		}
		if option, set := member.JVM.Property(jaasProperty); set && isMissing(c, strings.TrimPrefix(option.Value(), "=")) {
			found.Add(variableField(option.Index), "ZooKeeper would exit, because no volume holds the JAAS file").
				Fix("%s", mountIt).DependsOn(option.Text)
		}
		for _, option := range member.JVM {
			if agent := option.AgentFile(); isMissing(c, agent) {
				found.Add(variableField(option.Index), "the JVM would exit, because no volume holds the Java agent").
					Fix("%s", mountIt).DependsOn(agent)
			}
			if log := option.LogFile(); cannotBeCreated(c, log) {
				found.Add(variableField(option.Index),
					"the JVM would exit, because the folder of its log does not exist or cannot be written").
					Fix("write it directly in /data or /tmp").DependsOn(log)
			}
		}
	},
}

// settingOf returns what zoo.cfg has for a key, or else the JVM for "zookeeper." + key, with its place.
func settingOf(c *cluster.Cluster, key string) (at fieldpath.Path, value string, set bool) {
	member := c.Member()
	if value, set := member.Config.Value(key); set {
		return additionalConfig.Key(member.Config.EntryOf(key)), value, true
	}
	option, set := member.JVM.Property("zookeeper." + key)
	if !set {
		return nil, "", false
	}
	return variableField(option.Index), option.Value(), true
}

func isMissing(c *cluster.Cluster, file string) bool {
	if strings.HasPrefix(file, `"/`) || strings.HasPrefix(file, `'/`) {
		// The quotes are part of the name.
		return true
	}
	if !path.IsAbs(file) {
		return false
	}
	file = path.Clean(file)
	if mount, mounted := c.Member().Files.Holder(file); mounted {
		return mount.Lacks(file)
	}
	isProvided := slices.ContainsFunc(providedDirs, func(dir string) bool { return zookeeper.Within(file, dir) })
	switch {
	case zookeeper.Within(file, zookeeper.ConfigDir):
		return !slices.Contains(operatorsConfigFiles, path.Base(file))
	case zookeeper.Within(file, zookeeper.DataDir), isProvided, path.Base(file) == "cacerts":
		return false
	}
	return c.Image.IsStock()
}

func cannotBeCreated(c *cluster.Cluster, file string) bool {
	if !path.IsAbs(file) {
		return false
	}
	dir := path.Dir(file)
	mount, mounted := c.Member().Files.Holder(dir)
	switch {
	case mounted:
		return mount.IsReadOnly() || mount.IsEmpty() && dir != mount.Path
	case zookeeper.Within(dir, zookeeper.ConfigDir):
		return true
	case zookeeper.Within(dir, zookeeper.DataDir):
		return dir != zookeeper.DataDir && !c.Member().Files.DataIsPrepared
	}
	return c.Image.IsStock() && !slices.Contains(writableDirs, dir) && !zookeeper.Within(dir, "/proc") &&
		!strings.HasPrefix(dir, "/apache-zookeeper")
}
