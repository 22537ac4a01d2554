package rules

import (
	"slices"
	"strconv"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/images"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

var scriptVariable = &validation.Rule{
	ID: "script-variable", Severity: validation.Warn,
	Consequence: "The operator's or ZooKeeper's scripts read this variable, and with this value no member starts. " +
		"PATH replaces the image's own, which leads to zkServer.sh and java.",
	Remedy:  "Remove the variable.",
	Example: `spec: {pod: {env: [{name: PATH, value: "/usr/local/bin:/usr/bin:/bin"}]}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		member := c.Member()
		if search := member.Env.Get("PATH"); search.Index >= 0 && !search.Hidden && c.Image.IsStock() {
			if missing := missingFromPath(search.Value, c.Image); missing != "" {
				found.Add(variableField(search.Index), "this replaces the image's PATH, which neither $PATH nor $(PATH) brings "+
					"back, so the scripts would not find %s", missing).
					Fix("remove it")
			}
		}
		if file := member.Env.Get("ZOOCFG"); file.IsLiteral() && file.Value != "" && file.Value != "zoo.cfg" {
			found.Add(variableField(file.Index),
				"ZooKeeper would exit, because it looks for this file in /data/conf, where the operator puts only zoo.cfg").
				Fix("remove it, and use %s", configField)
		}
		if off := member.Env.Get("ZOO_DATADIR_AUTOCREATE_DISABLE"); off.Value != "" && !member.Files.DataIsPrepared {
			found.Add(variableField(off.Index), "a new member would exit on its empty disk, whatever value this has").
				Fix("remove it").DependsOn().StopsJoining()
		}
	},
}

func missingFromPath(value string, image images.Image) string {
	for dir := range strings.SplitSeq(value, ":") {
		if dir != "$(PATH)" && strings.Contains(dir, "$(") {
			return ""
		}
	}
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(":"+value+":", part) })
	}
	switch {
	case !has("zookeeper"):
		return "zkServer.sh"
	case !has("java", "jdk", "jre") && image.Every(func(r *images.Release) bool { return r.JavaHome != "" }):
		return "java"
	case !has(":/usr/local/bin:", ":/usr/local/bin/:"):
		return "the probes"
	case !has(":/usr/bin:", ":/usr/bin/:"):
		return "bash"
	}
	return ""
}

var jmxInvalid = &validation.Rule{
	ID: "jmx-invalid", Severity: validation.Warn,
	Consequence: "The JVM opens its JMX port before ZooKeeper starts. It exits if that fails, and ZooKeeper does if the " +
		"port is one of its own. In JAVA_TOOL_OPTIONS the port also goes to the helper JVM that adds members, which then " +
		"cannot start.",
	Remedy:  "Set JMXPORT to a port of its own, such as 9010.",
	Example: `spec: {pod: {env: [{name: JMXPORT, value: "7000"}]}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		member := c.Member()
		port, off := member.Env.Get("JMXPORT"), member.Env.Get("JMXDISABLE")
		if port.IsLiteral() && port.Value != "" && off.IsLiteral() && (off.Value == "" || off.Value == "false") {
			checkJMXPort(c, variableField(port.Index), port.Value, found)
			auth := member.Env.Get("JMXAUTH")
			checkJMXPasswords(member.JVM, auth.Index, strings.EqualFold(auth.Value, "true"), found)
			return
		}
		option, set := member.JVM.Property(zookeeper.JMXPortProperty)
		if !set || port.Hidden {
			return
		}
		checkJMXPort(c, variableField(option.Index), option.Value(), found)
		auth, chosen := member.JVM.Property("com.sun.management.jmxremote.authenticate")
		checkJMXPasswords(member.JVM, option.Index, !chosen || strings.EqualFold(auth.Value(), "true"), found)
		if option.ReachesEveryJVM() && c.Spec.Replicas > 1 {
			found.Add(variableField(option.Index), "no member could join or leave, because the tool that adds them gets "+
				"%s too, and cannot open the JMX port a second time", option.Variable).
				Fix("set it in SERVER_JVMFLAGS").DependsOn(zookeeper.JMXPortProperty).StopsHelper()
		}
	},
}

func checkJMXPort(c *cluster.Cluster, at fieldpath.Path, text string, found *validation.Collector) {
	number, err := strconv.ParseUint(strings.TrimSpace(text), 10, 16)
	if err != nil {
		found.Add(at, "the JVM would exit, because the JMX port is not a port number").
			Fix("write one such as 9010").DependsOn(text)
	} else if name, taken := listenerOn(c, int32(number)); taken {
		found.Add(at, "JMX would take ZooKeeper's port %q, so the member would fail", name).
			Fix("choose another, such as 9010").DependsOn(text)
	}
}

func checkJMXPasswords(jvm zookeeper.CommandLine, index int, authenticates bool, found *validation.Collector) {
	const prefix = "-Dcom.sun.management."
	_, hasUsers := jvm.Last(prefix+"jmxremote.password.file=", prefix+"jmxremote.login.config=", prefix+"config.file=")
	if authenticates && !hasUsers && jvm.IsWhole() {
		found.Add(variableField(index), "the JVM would exit, because JMX authentication is on and has no password file").
			Fix("add %sjmxremote.password.file, or set JMXPORT alone", prefix).DependsOn("passwords")
	}
}
