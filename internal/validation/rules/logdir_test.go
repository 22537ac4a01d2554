package rules

import "testing"

func TestLogDir(t *testing.T) {
	const at = " spec.config.additionalConfig[dataLogDir]"
	const notKept, restart = "warn log-dir-not-kept" + at, "triggerRollingRestart: true, "
	const mover = ", initContainers: [{name: move, image: a, volumeMounts: [{name: data, mountPath: /data}]}]"
	in := func(dir string) string { return extra("dataLogDir: " + dir) }
	cases{
		"on the data disk": {Object: inSpec(in("/data/txlog"))},
		"only looks so":    {Object: inSpec(in("/data/../datalog")), Want: notKept},
		"an emptyDir":      {Object: inSpec(in("/txlog") + ", " + mounting("emptyDir: {}", "/txlog")), Want: notKept},
		"one PVC for all": {
			Object: inSpec(in("/txlog") + ", " + mounting("persistentVolumeClaim: {claimName: a}", "/txlog")), Want: notKept,
		},
		"one PVC for one": {
			Object: inSpec("replicas: 1, " + in("/txlog") + ", " + mounting("persistentVolumeClaim: {claimName: a}", "/txlog")),
		},
		"removed":             {Before: stored(in("/data/a"), healthy), Object: inSpec(restart), Want: "deny log-dir-moved" + at},
		"respelled":           {Before: stored(in("/data/a"), healthy), Object: inSpec(restart + in("/data/a/"))},
		"the default, named":  {Before: stored("", healthy), Object: inSpec(restart + in("/data"))},
		"moved the safe way":  {Before: stored("", healthy), Object: inSpec(in("/data/a") + mover), Want: "warn log-dir-moved" + at},
		"taken back in a fix": {Before: stored(in("/data/a"), degraded), Object: inSpec(restart), Want: "warn log-dir-moved" + at},
	}.Check(t, reviewer(t))
}
