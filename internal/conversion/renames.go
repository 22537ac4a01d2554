// Package conversion translates between v1beta1 and v2alpha1. The versions differ
// only by the key swaps in one table, so every translation is its own inverse.
package conversion

import (
	"cmp"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
)

// Rename swaps two keys within one parent. Moving a field to another parent
// would lose the difference between an absent parent and an empty one.
type Rename struct {
	// Parent is the same path in both versions.
	Parent            string
	V1beta1, V2alpha1 string
	// Description replaces the operator's, which names the old field.
	Description string
}

// Renames is the whole difference between the versions.
var Renames = []Rename{
	{"spec", "containers", "extraContainers", "Containers that run in each member's pod beside ZooKeeper."},
	{"spec", "labels", "commonLabels",
		"Labels for the StatefulSet, pods, PVCs, Services, ConfigMap and PodDisruptionBudget."},
	{"spec", "domainName", "externalDNSDomain", "The domain under which external-dns publishes the headless Service."},
	{"spec", "kubernetesClusterDomain", "clusterDomain",
		"The DNS domain of the Kubernetes cluster. The default is cluster.local."},
	{"spec.ephemeral", "emptydirvolumesource", "emptyDir",
		"The emptyDir volume that holds a member's data when storageType is ephemeral."},
	{"spec.persistence", "spec", "volumeClaimSpec",
		"The spec of each member's PersistentVolumeClaim. The default size is 20Gi."},
	{"spec.probes", "readinessProbe", "readiness", "The timing of the ZooKeeper container's readiness probe."},
	{"spec.probes", "livenessProbe", "liveness", "The timing of the ZooKeeper container's liveness probe."},
	{"spec.config", "autoPurgePurgeInterval", "autoPurgeIntervalHours",
		"Hours between purges of old snapshots and logs. The default is 1, and -1 turns purging off."},
}

// level is the table as a tree: what happens to the keys of one object.
type level struct {
	swaps map[string]string
	below map[string]*level
}

func (l *level) swap(name string) string { return cmp.Or(l.swaps[name], name) }

var root = buildTree()

func buildTree() *level {
	newLevel := func() *level { return &level{swaps: map[string]string{}, below: map[string]*level{}} }
	top := newLevel()
	for _, rename := range Renames {
		at := top
		for name := range strings.SplitSeq(rename.Parent, ".") {
			if at.below[name] == nil {
				at.below[name] = newLevel()
			}
			at = at.below[name]
		}
		at.swaps[rename.V1beta1] = rename.V2alpha1
		at.swaps[rename.V2alpha1] = rename.V1beta1
	}
	return top
}

// SwapPath translates a field path, such as spec.containers[0].name, into the other version.
func SwapPath(path fieldpath.Path) fieldpath.Path {
	at := root
	for i, step := range path {
		if at == nil || step.Bracketed {
			break
		}
		if swapped, ok := at.swaps[step.Name]; ok {
			return path[:i].Child(swapped).Join(path[i+1:])
		}
		at = at.below[step.Name]
	}
	return path
}

// PathsIn returns the function that spells a v1beta1 path in the given version.
func PathsIn(version api.Version) func(fieldpath.Path) fieldpath.Path {
	if version == api.V2alpha1 {
		return SwapPath
	}
	return func(path fieldpath.Path) fieldpath.Path { return path }
}
