package rules

import (
	"testing"
)

func TestMounts(t *testing.T) {
	const (
		hides, inTheWay = "warn mount-hides-files spec.volumeMounts[0].mountPath", "warn mount-in-the-way spec.volumeMounts[0].mountPath"
		empty, files    = "emptyDir: {}", "configMap: {name: a}"
		programs        = "configMap: {name: a, defaultMode: 493}"
		filler          = ", initContainers: [{name: a, image: a, volumeMounts: [{name: v, mountPath: /v}]}]"
		script          = "/usr/local/bin/zookeeperStart.sh, subPath: start"
	)
	cases{
		"above the scripts":           {Object: inSpec(mounting(empty, "/usr/local/")), Want: hides},
		"over the helper":             {Object: inSpec(mounting(files, "/opt/libs")), Want: hides},
		"beside the helper":           {Object: inSpec(mounting(files, "/opt/libs/agent.jar, subPath: agent.jar"))},
		"over ZooKeeper":              {Object: inSpec(mounting(files, "/apache-zookeeper-3.7.0-bin/lib")), Want: hides},
		"a name that only starts so":  {Object: inSpec(mounting(empty, "/usr/local/binaries"))},
		"scripts of one's own":        {Object: inSpec(mounting(programs, "/usr/local/bin"))},
		"one script":                  {Object: inSpec(mounting(programs, script))},
		"one that cannot be run":      {Object: inSpec(mounting(files, script)), Want: hides},
		"filled by an init container": {Object: inSpec(mounting(empty, "/usr/local/bin") + filler)},
		"a file below /data/conf":     {Object: inSpec(mounting(files, "/data/conf/java.env, subPath: java.env")), Want: inTheWay},
		"the operator's own file":     {Object: inSpec(mounting(files, "/conf/log4j.properties, subPath: log")), Want: inTheWay},
		"the snapshots on no disk":    {Object: inSpec(mounting(empty, "/data/version-2")), Want: inTheWay},
		"another folder in /data":     {Object: inSpec(mounting(empty, "/data/backup"))},
		"/data/conf by a subPath": {
			Object: inSpec("volumeMounts: [{name: data, mountPath: /x, subPath: conf/x}]"),
			Want:   "warn mount-in-the-way spec.volumeMounts[0].subPath",
		},
		"the logs": {Object: inSpec(mounting(empty, "/logs"))},
	}.Check(t, reviewer(t))
}

func TestVolumes(t *testing.T) {
	cases{
		"huge pages": {Object: inSpec("volumes: [{name: v, emptyDir: {medium: HugePages-2Mi}}]")},
		"a medium's case": {
			Object: inSpec("volumes: [{name: v, emptyDir: {medium: memory}}]"),
			Want:   "warn empty-dir-medium spec.volumes[0].emptyDir.medium",
		},
	}.Check(t, reviewer(t))
}
