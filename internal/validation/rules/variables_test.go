package rules

import (
	"strings"
	"testing"
)

func TestScriptVariables(t *testing.T) {
	const script, jmx = "warn script-variable" + firstVariable, "warn jmx-invalid" + firstVariable
	const open = "-Dcom.sun.management.jmxremote.port=9010 -Dcom.sun.management.jmxremote.authenticate=false"
	cases{
		"$PATH is not expanded": {Object: withEnv("PATH", "/tools:$PATH"), Want: script},
		"nor is $(PATH)":        {Object: withEnv("PATH", "/tools:$(PATH)"), Want: script},
		"a whole PATH": {
			Object: withEnv("PATH", "/usr/local/openjdk-11/bin:/usr/local/bin:/usr/bin:/apache-zookeeper-3.7.1-bin/bin"),
		},
		"PATH in another image":     {Object: inSpec(ownImage + "pod: {" + env("PATH", "/usr/bin") + "}")},
		"the usual ZOOCFG":          {Object: withEnv("ZOOCFG", "zoo.cfg")},
		"false is a value too":      {Object: withEnv("ZOO_DATADIR_AUTOCREATE_DISABLE", "false"), Want: script},
		"a free JMX port":           {Object: withEnv("JMXPORT", "9010")},
		"JMX turned off":            {Object: withEnv("JMXPORT", "2181", "JMXDISABLE", "true")},
		"no port":                   {Object: withEnv("JMXPORT", "jmx"), Want: jmx},
		"JMX with no passwords":     {Object: withEnv("JMXAUTH", "true", "JMXPORT", "9010"), Want: jmx},
		"JMX by flags":              {Object: withEnv("SERVER_JVMFLAGS", open)},
		"JMX for the helper too":    {Object: withEnv("JAVA_TOOL_OPTIONS", open), Want: jmx},
		"flags on ZooKeeper's port": {Object: withEnv("JVMFLAGS", strings.Replace(open, "9010", "3888", 1)), Want: jmx},
	}.Check(t, reviewer(t))
}
