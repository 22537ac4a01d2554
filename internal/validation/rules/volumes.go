package rules

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

var dataVolumeIgnored = &validation.Rule{
	ID: "data-volume-ignored", Severity: validation.Warn,
	Consequence: `Each member's claim is called "data", and replaces a volume of that name.`,
	Remedy:      "Rename the volume, or describe the data disk under persistence.",
	Example:     `spec: {volumes: [{name: data, emptyDir: {}}]}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		for i := range c.Spec.Volumes {
			if c.Spec.Volumes[i].Name == "data" && !c.IsEphemeral() {
				found.Add(volumesField.Index(i).Child("name"), `each member's claim replaces the volume "data"`).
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
				found.Add(at.Child("medium"), "the kubelet cannot mount the medium %s, so no pod would start", quote(string(source.Medium))).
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
		medium == corev1.StorageMediumHugePages || strings.HasPrefix(string(medium), string(corev1.StorageMediumHugePagesPrefix))
}
