package rules

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/images"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

const scriptsDir = "/usr/local/bin"

// Every image has these scripts and folders, at the same paths.
var (
	scripts    = []string{"zookeeperStart.sh", "zookeeperFunctions.sh", "zookeeperReady.sh", "zookeeperLive.sh"}
	systemDirs = []string{"/bin", "/etc", "/lib", "/lib64", "/usr/bin", "/usr/lib"}
)

func mountField(mount zookeeper.Mount) fieldpath.Path {
	return mountsField.Index(mount.Index).Child("mountPath")
}

var mountHidesFiles = &validation.Rule{
	ID: "mount-hides-files", Severity: validation.Warn,
	Consequence: "A mount hides all that the image has at its path. This one hides what a member needs to start, or to " +
		"join the ensemble.",
	Remedy: "Mount the volume elsewhere. To replace one script, mount only that file with subPath, from a ConfigMap " +
		"with defaultMode 0755.",
	Example: `spec: {volumes: [{name: tools, emptyDir: {}}], volumeMounts: [{name: tools, mountPath: /usr/local/bin}]}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		for _, mount := range c.Member().Files.Mounts {
			if problem, remedy := hiddenBy(c, mount); problem != "" {
				found.Add(mountField(mount), "%s", problem).Fix("%s", remedy)
			} else if hidesHelper(c, mount) {
				found.Add(mountField(mount), "no member could join or leave, because this hides zu.jar, the tool that "+
					"adds and removes members").Fix(mountElsewhere).StopsHelper()
			}
		}
	},
}

const mountElsewhere = "mount it elsewhere, or only single files with subPath"

func hiddenBy(c *cluster.Cluster, mount zookeeper.Mount) (problem, remedy string) {
	if mount.Shared {
		// Another container may copy the image's files into it.
		return "", ""
	}
	hides := func(file string) bool { return file != "" && zookeeper.Within(file, mount.Path) }
	hidesPrograms := func(r *images.Release) bool {
		return hides(r.JavaHome) || hides(r.InstallDir()+"/bin") || hides(r.InstallDir()+"/lib")
	}
	if slices.ContainsFunc(systemDirs, hides) || c.Image.Every(hidesPrograms) {
		return "no member would start, because this hides programs that the image needs", mountElsewhere
	}
	for _, name := range scripts {
		script := scriptsDir + "/" + name
		switch {
		case !hides(script):
		case mount.Lacks(script), mount.IsProjected() && !zookeeper.Within(mount.Path, scriptsDir):
			return "this hides the operator's " + name + ", so no member would start", mountElsewhere
		case mount.CannotExecute() && name != "zookeeperFunctions.sh":
			return "this puts a file that cannot be run in the place of " + name +
				", so no member would start", "give the volume defaultMode: 0755"
		}
	}
	return "", ""
}

func hidesHelper(c *cluster.Cluster, mount zookeeper.Mount) bool {
	hidesJar := func(r *images.Release) bool {
		jar := r.Scripts.HelperJar
		replacesIt := mount.Path == jar && !mount.IsEmpty()
		return jar != "" && zookeeper.Within(jar, mount.Path) && !replacesIt
	}
	return !mount.Shared && (mount.IsProjected() || mount.IsEmpty()) && c.Spec.Replicas > 1 && c.Image.Every(hidesJar)
}

var mountInTheWay = &validation.Rule{
	ID: "mount-in-the-way", Severity: validation.Warn,
	Consequence: "The mount lies inside the operator's own volumes, where it breaks the start. " +
		"A single file cannot be mounted inside /conf, and the start script takes an existing /data/conf for a restart.",
	Remedy:  "Mount it elsewhere. A folder inside /conf works.",
	Example: `spec: {volumes: [{name: extra, emptyDir: {}}], volumeMounts: [{name: extra, mountPath: /data/conf}]}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		files := c.Member().Files
		for _, mount := range files.Mounts {
			at, dir, name := mountField(mount), path.Dir(mount.Path), path.Base(mount.Path)
			switch {
			case dir == zookeeper.ConfigDir && slices.Contains(operatorsConfigFiles, name):
				found.Add(at, "the operator's own %s is here, and the container would not start", name).
					Fix("mount it elsewhere")
			case zookeeper.Within(mount.Path, zookeeper.ConfigDir) && mount.IsFile():
				found.Add(at, "the container would not start, because a single file cannot be mounted inside the operator's ConfigMap").
					Fix("mount the whole volume as a folder, such as /conf/extra")
			case zookeeper.Within(mount.Path, "/data/conf") && !files.DataIsPrepared && !mount.Shared:
				found.Add(at, "ZooKeeper would exit, because this creates /data/conf, which makes the start script treat "+
					"a new member as a restarted one").
					Fix("mount it elsewhere").StopsJoining()
			case mount.Name == "data" && slices.Contains(startScriptsEntries, firstElement(mount.SubPath)) &&
				!files.DataIsPrepared:
				found.Add(at.Parent().Child("subPath"),
					"ZooKeeper would exit, because the kubelet creates this folder on a new disk, where the start script must not find it").
					Fix("choose another name").StopsJoining()
			case dir == zookeeper.DataDir && name != "conf" && slices.Contains(startScriptsEntries, name):
				found.Add(at, "no member would start, because the start script must write this file").
					Fix("mount it elsewhere")
			case mount.Path == "/data/version-2" && (mount.IsReadOnly() || mount.GoesWithPod() && !c.IsEphemeral()):
				found.Add(at, "this volume would not keep ZooKeeper's data, which is in this folder").
					Fix("mount it elsewhere")
			}
		}
	},
}

// The start script creates these entries in /data.
var startScriptsEntries = []string{"conf", "myid", "zoo.cfg.dynamic"}

func firstElement(subPath string) string {
	first, _, _ := strings.Cut(path.Clean(subPath), "/")
	return first
}

var operatorsConfigFiles = []string{"zoo.cfg", "env.sh", "log4j.properties", "log4j-quiet.properties"}

// Kubernetes compares mount paths as text, and the container runtime as paths.
var dataMountShadowed = &validation.Rule{
	ID: "data-mount-shadowed", Severity: validation.Warn,
	Consequence: "The mount is another spelling of /data or /conf, where the operator mounts its own volumes. " +
		"The operator's wins, so the members work, and never see yours.",
	Remedy:  "Mount the volume elsewhere.",
	Example: `spec: {volumes: [{name: extra, emptyDir: {}}], volumeMounts: [{name: extra, mountPath: /data/}]}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		for i, mount := range c.Spec.VolumeMounts {
			clean := path.Join("/", mount.MountPath)
			if clean != mount.MountPath && (clean == zookeeper.DataDir || clean == zookeeper.ConfigDir) {
				found.Add(mountsField.Index(i).Child("mountPath"),
					"this is ignored, since the operator mounts its own volume over it at %s", clean).
					Fix("choose another path")
			}
		}
	},
}

var dataVolumeIgnored = &validation.Rule{
	ID: "data-volume-ignored", Severity: validation.Warn,
	Consequence: `Each member's PVC is called "data", and replaces a volume of that name.`,
	Remedy:      "Rename the volume, or describe the data disk under persistence.",
	Example:     `spec: {volumes: [{name: data, emptyDir: {}}]}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		for i := range c.Spec.Volumes {
			if c.Spec.Volumes[i].Name == "data" && !c.IsEphemeral() {
				found.Add(volumesField.Index(i).Child("name"), `each member's PVC replaces the volume "data"`).
					Fix("rename it, or describe the disk in %s", persistenceField)
			}
		}
	},
}

var emptyDirMedium = &validation.Rule{
	ID: "empty-dir-medium", Severity: validation.Warn,
	Consequence: "The kubelet cannot mount an emptyDir of an unknown medium, so no pod starts.",
	Remedy:      `Write "Memory", or leave the medium out for the node's disk.`,
	Example:     `spec: {storageType: ephemeral, ephemeral: {emptydirvolumesource: {medium: memory}}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		check := func(at fieldpath.Path, source *corev1.EmptyDirVolumeSource) {
			if source != nil && !isMedium(source.Medium) {
				found.Add(at.Child("medium"), "the kubelet cannot mount the medium %s, so no pod would start",
					quote(string(source.Medium))).
					Fix(`write "Memory", or remove it for the node's disk`)
			}
		}
		if c.IsEphemeral() {
			check(ephemeralField.Child("emptydirvolumesource"), &c.Spec.Ephemeral.EmptyDirVolumeSource)
		}
		for i := range c.Spec.Volumes {
			check(volumesField.Index(i).Child("emptyDir"), c.Spec.Volumes[i].EmptyDir)
		}
	},
}

func isMedium(medium corev1.StorageMedium) bool {
	return medium == corev1.StorageMediumDefault || medium == corev1.StorageMediumMemory ||
		medium == corev1.StorageMediumHugePages ||
		strings.HasPrefix(string(medium), string(corev1.StorageMediumHugePagesPrefix))
}
