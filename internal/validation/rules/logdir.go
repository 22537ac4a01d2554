package rules

import (
	"path"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

const logDirKey = "dataLogDir"

func logDir(c *cluster.Cluster) (dir string, at fieldpath.Path) {
	config := c.Member().Config
	dir, set := config.Value(logDirKey)
	if !set {
		return zookeeper.DataDir, additionalConfig.Key(logDirKey)
	}
	return path.Clean(dir), additionalConfig.Key(config.EntryOf(logDirKey))
}

var logDirNotKept = &validation.Rule{
	ID: "log-dir-not-kept", Severity: validation.Warn,
	Consequence: "dataLogDir holds every write since the last snapshot. Outside the member's own disk it is lost when the " +
		"member restarts, or shared with the other members.",
	Remedy: "Use a folder on the data disk, such as /data/txlog, or remove the setting. " +
		"The operator gives each member only one PVC.",
	Example: `spec: {config: {additionalConfig: {dataLogDir: /txlog}}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		dir, at := logDir(c)
		if dir == zookeeper.DataDir || !c.IsWhole(volumesField) || !c.IsWhole(mountsField) {
			return
		}
		const advice = "use a folder on the data disk, such as /data/txlog"
		mount, mounted := c.Member().Files.Holder(dir)
		switch {
		case mounted && mount.IsReadOnly(), !mounted && zookeeper.Within(dir, zookeeper.ConfigDir):
			found.Add(at, "ZooKeeper would exit, because this folder is read-only").
				Fix(advice)
		case !mounted && !zookeeper.Within(dir, zookeeper.DataDir):
			found.Add(at, "a member would lose its latest writes on a restart, because no volume holds this folder").
				Fix(advice)
		case mounted && mount.GoesWithPod() && !c.IsEphemeral():
			found.Add(at, "a member would lose its latest writes on a restart, because this volume is deleted with its pod").
				Fix(advice)
		case mounted && mount.Source.PersistentVolumeClaim != nil && mount.SubPathExpr == "" && c.Spec.Replicas > 1:
			found.Add(at, "every member would write its log into this one PVC").
				Fix(advice)
		}
	},
}

var logDirMoved = &validation.Rule{
	ID: "log-dir-moved", Severity: validation.Deny, Procedure: moveLogs,
	Consequence: "Nothing moves the transaction log. When dataLogDir is added, each member exits at its next start. " +
		"When it is moved or removed, each starts without its latest writes.",
	Remedy: "In the same edit, add an init container that mounts the volume \"data\", and moves version-2/log.* from " +
		"the old folder (or /data) to the new one.",
	Before:  `spec: {}`,
	Example: `spec: {pod: {annotations: {config-revision: "2"}}, config: {additionalConfig: {dataLogDir: /data/txlog}}}`,
	Change: func(u cluster.Update, found *validation.Collector) {
		was, _ := logDir(u.Old)
		now, at := logDir(u.Cluster)
		if was == now || u.IsEphemeral() || !u.IsWhole(additionalConfig) || !u.Old.IsWhole(additionalConfig) {
			return
		}
		outcome := "would start without its latest writes"
		if was == zookeeper.DataDir {
			outcome = "would exit"
		}
		f := found.Add(at, "a restarted member %s, unless an init container in this edit moves version-2/log.* from %s to "+
			"the new folder", outcome, quote(was)).
			Fix("add that init container, or undo this edit")
		bringsMover := u.Member().Files.DataIsPrepared &&
			!equality.Semantic.DeepEqual(u.Spec.InitContainers, u.Old.Spec.InitContainers)
		f.MayBeRepair = bringsMover || isDegraded(u.Old)
	},
}
