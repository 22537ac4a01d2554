package children

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/utils/ptr"
)

// Validating some pods takes Kubernetes quadratic time, or far longer for a faulty value than for a valid one. These
// functions trim such a pod before it is validated.

// No label that is made from the cluster's name is this long.
const maxMergedLabel = 300

// matchLabelKeys copies a label's value into a selector for each mention, and each copy is validated. Validating the
// StatefulSet still reports a label that is dropped here.
func dropLongLabels(pod *core.Pod) {
	maps.DeleteFunc(pod.Labels, func(_, value string) bool { return len(value) > maxMergedLabel })
}

// A pod may have many variables, but each error about one is costly to trace. Once there are more errors than are
// traced, the remaining variables are dropped.
func dropVariablesPast(spec *core.PodSpec, isReported func(name string, earlier sets.Set[string]) bool) {
	lists, variables := [][]core.Container{spec.InitContainers, spec.Containers}, 0
	for _, containers := range lists {
		for i := range containers {
			variables += len(containers[i].Env)
		}
	}
	if variables <= maxTraced {
		return
	}
	reported, earlier := 0, sets.New[string]()
	for _, containers := range lists {
		for i := range containers {
			container := &containers[i]
			clear(earlier)
			for j := 0; j < len(container.Env); j++ {
				if reported > maxTraced {
					container.Env = container.Env[:j]
				} else if isReported(container.Env[j].Name, earlier) {
					reported++
				}
			}
		}
	}
}

func hasBadName(name string, _ sets.Set[string]) bool {
	return len(validation.IsRelaxedEnvVarName(name)) > 0
}

func isRepeated(name string, earlier sets.Set[string]) bool {
	count := earlier.Len()
	return earlier.Insert(name).Len() == count
}

const maxPortsCompared = 4

// Kubernetes warns about each pair of ports that have one number.
func dropRepeatedPorts(spec *core.PodSpec) {
	seen := map[int32]int{}
	standIn := int32(-1 << 31)
	for _, containers := range [][]core.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			for j := range containers[i].Ports {
				port := &containers[i].Ports[j]
				seen[port.ContainerPort]++
				if seen[port.ContainerPort] > maxPortsCompared {
					port.ContainerPort = standIn
					standIn++
				}
			}
		}
	}
}

// Kubernetes warns about each pair of overlapping paths in a volume. Once those warnings could fill this many bytes,
// the paths of further volumes are dropped.
const maxBytesOfPairs = 512 << 10

func dropCostlyPaths(volumes []core.Volume) {
	left := maxBytesOfPairs
	for i := range volumes {
		volume := &volumes[i]
		const wording = 100
		lengths := pathLengths(&volume.VolumeSource)
		if len(lengths) < 2 {
			continue
		}
		size := len(lengths) * len(lengths) / 2 * (wording + len(volume.Name) + 2*slices.Max(lengths))
		if size > left {
			volume.VolumeSource = core.VolumeSource{}
			continue
		}
		left -= size
	}
}

// pathLengths has the length of each path, with that of its source's name.
func pathLengths(source *core.VolumeSource) (lengths []int) {
	addKeys := func(name string, items []core.KeyToPath) {
		for _, item := range items {
			lengths = append(lengths, len(name)+len(item.Path))
		}
	}
	addFiles := func(items []core.DownwardAPIVolumeFile) {
		for _, item := range items {
			lengths = append(lengths, len(item.Path))
		}
	}
	if source.ConfigMap != nil {
		addKeys(source.ConfigMap.Name, source.ConfigMap.Items)
	}
	if source.Secret != nil {
		addKeys(source.Secret.SecretName, source.Secret.Items)
	}
	if source.DownwardAPI != nil {
		addFiles(source.DownwardAPI.Items)
	}
	if source.Projected == nil {
		return lengths
	}
	for _, projection := range source.Projected.Sources {
		switch {
		case projection.ConfigMap != nil:
			addKeys(projection.ConfigMap.Name, projection.ConfigMap.Items)
		case projection.Secret != nil:
			addKeys(projection.Secret.Name, projection.Secret.Items)
		case projection.DownwardAPI != nil:
			addFiles(projection.DownwardAPI.Items)
		default:
			lengths = append(lengths, textLength(projection))
		}
	}
	return lengths
}

// textLength covers the projections that have a path or three, and no items.
func textLength(projection core.VolumeProjection) (length int) {
	if token := projection.ServiceAccountToken; token != nil {
		length += len(token.Path)
	}
	if bundle := projection.ClusterTrustBundle; bundle != nil {
		length += len(bundle.Path) + len(ptr.Deref(bundle.Name, "")) + len(ptr.Deref(bundle.SignerName, ""))
	}
	if certificate := projection.PodCertificate; certificate != nil {
		const paths = 3
		length += paths * paths * len(certificate.CertificateChainPath+certificate.KeyPath+certificate.CredentialBundlePath)
	}
	return length
}
