package rules

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

var storageTypeUnknown = &validation.Rule{
	ID: "storage-type-unknown", Severity: validation.Warn,
	Consequence: `Every storageType but "ephemeral" means persistent disks.`,
	Remedy:      `Write "ephemeral" or "persistence".`,
	Example:     `spec: {storageType: emptyDir}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		// A misspelling such as "persistent" still gets PVCs, which is what it means.
		if written := c.Written.StorageType; written != "" && !c.IsEphemeral() &&
			!strings.HasPrefix(strings.ToLower(written), "persist") {
			found.Add(storageTypeField, "the members get persistent disks, because the operator does not know the type %s", quote(written)).
				Fix(`write "ephemeral" or "persistence"`).DependsOn(written)
		}
	},
}

var storageBlockIgnored = &validation.Rule{
	ID: "storage-block-ignored", Severity: validation.Warn,
	Consequence: "Only the block that storageType names is used.",
	Remedy:      "Remove the other block, or set storageType to match it.",
	Example:     `spec: {ephemeral: {emptydirvolumesource: {sizeLimit: 1Gi}}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		switch {
		case c.IsEphemeral() && c.Spec.Persistence != nil:
			found.Add(persistenceField, `storageType is "ephemeral", so no disk is made and a member's data is deleted with its pod`).
				Fix("remove this block, or write storageType: persistence")
		case !c.IsEphemeral() && c.Spec.Ephemeral != nil:
			found.Add(ephemeralField, "this block is ignored and the members get persistent disks").
				Fix("remove it, or write storageType: ephemeral").FixInSolrCloud("remove it, or remove %s", persistenceField)
		}
	},
}

var accessModesReplaced = &validation.Rule{
	ID: "access-modes-replaced", Severity: validation.Warn, SafeToApply: true,
	Consequence: "The operator always asks for ReadWriteOnce.",
	Remedy:      "Remove accessModes.",
	Example:     `spec: {persistence: {spec: {accessModes: [ReadWriteMany]}}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		if c.IsEphemeral() || c.Written.Persistence == nil {
			return
		}
		modes := c.Written.Persistence.PersistentVolumeClaimSpec.AccessModes
		if slices.ContainsFunc(modes, func(m corev1.PersistentVolumeAccessMode) bool { return m != corev1.ReadWriteOnce }) {
			found.Add(pvcField.Child("accessModes"), "the operator replaces these with ReadWriteOnce").
				Fix("remove them, and use a storage class that offers that mode").DependsOn(fmt.Sprint(modes))
		}
	},
}

// pvcs yields the members' PVC and those of ephemeral volumes, each with its path.
func pvcs(c *cluster.Cluster) iter.Seq2[fieldpath.Path, *corev1.PersistentVolumeClaimSpec] {
	return func(yield func(fieldpath.Path, *corev1.PersistentVolumeClaimSpec) bool) {
		if pvc := c.PVC(); pvc != nil && !yield(pvcField, pvc) {
			return
		}
		for i := range c.Spec.Volumes {
			source := c.Spec.Volumes[i].Ephemeral
			if source != nil && source.VolumeClaimTemplate != nil &&
				!yield(volumesField.Index(i).Child("ephemeral", "volumeClaimTemplate", "spec"), &source.VolumeClaimTemplate.Spec) {
				return
			}
		}
	}
}

var dataSourceDropped = &validation.Rule{
	ID: "data-source-dropped", Severity: validation.Warn,
	Consequence: "Kubernetes drops a dataSource that is neither a PVC nor a snapshot, so the disk starts empty.",
	Remedy:      "Name the source in dataSourceRef.",
	Example:     `spec: {persistence: {spec: {dataSource: {apiGroup: backup.example.com, kind: Backup, name: nightly}}}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		for at, pvc := range pvcs(c) {
			source := pvc.DataSource
			if source == nil || pvc.DataSourceRef != nil {
				continue
			}
			kind := ptr.Deref(source.APIGroup, "") + "/" + source.Kind
			if kind != "/PersistentVolumeClaim" && kind != "snapshot.storage.k8s.io/VolumeSnapshot" {
				found.Add(at.Child("dataSource"), "Kubernetes drops a source of kind %s here, so the disk would start empty",
					quote(source.Kind)).
					Fix("name it in dataSourceRef").DependsOn(kind, source.Name)
			}
		}
	},
}

var blockVolume = &validation.Rule{
	ID: "block-volume", Severity: validation.Warn,
	Consequence: "The operator mounts the disk as a file system, which a block volume lacks, so no pod starts.",
	Remedy:      "Remove volumeMode.",
	Example:     `spec: {persistence: {spec: {volumeMode: Block}}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		if pvc := c.PVC(); pvc != nil && ptr.Deref(pvc.VolumeMode, "") == corev1.PersistentVolumeBlock {
			found.Add(pvcField.Child("volumeMode"), "no pod would start, because a block volume cannot be mounted at /data").
				Fix("write Filesystem")
		}
	},
}

var sharedVolumeName = &validation.Rule{
	ID: "shared-volume-name", Severity: validation.Warn,
	Consequence: "Every member's PVC asks for the same volume. One gets it, and the others stay Pending.",
	Remedy:      "Choose volumes with a selector or a storage class.",
	Example:     `spec: {persistence: {spec: {volumeName: disk-1}}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		for at, pvc := range pvcs(c) {
			if pvc.VolumeName != "" && c.Spec.Replicas > 1 {
				found.Add(at.Child("volumeName"), "only one member can bind %s, and the others would stay Pending",
					quote(pvc.VolumeName)).
					Fix("use a selector or a storage class").StopsJoining()
			}
		}
	},
}
