package state

import (
	"strings"

	"github.com/pravega/zookeeper-operator/api/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
)

// Reference is an object without which no member starts.
type Reference struct {
	Kind *Kind
	Name string
	// Keys must be in it.
	Keys []string
	// Field is the volume, the variable or the source that names it.
	Field fieldpath.Path
}

// Kubernetes puts this ConfigMap into every namespace.
const rootCertificates = "kube-root-ca.crt"

type referenceList struct {
	cluster *v1beta1.ZookeeperCluster
	found   []Reference
}

// References returns what a cluster's pods need and nobody creates for them. Optional references and unmounted volumes
// need nothing.
func References(z *v1beta1.ZookeeperCluster) []Reference {
	list := referenceList{cluster: z}
	spec := fieldpath.Parse("spec")
	mounted := sets.New[string]()
	addContainer := func(at fieldpath.Path, container *corev1.Container) {
		for _, mount := range container.VolumeMounts {
			mounted.Insert(mount.Name)
		}
		list.addEnvironment(at, container)
	}
	addContainer(spec.Child("pod"), &corev1.Container{Env: z.Spec.Pod.Env, VolumeMounts: z.Spec.VolumeMounts})
	for i := range z.Spec.Containers {
		addContainer(spec.Child("containers").Index(i), &z.Spec.Containers[i])
	}
	for i := range z.Spec.InitContainers {
		addContainer(spec.Child("initContainers").Index(i), &z.Spec.InitContainers[i])
	}
	for i := range z.Spec.Volumes {
		// A volume called data gives way to the member's own.
		if volume := &z.Spec.Volumes[i]; volume.Name != "data" {
			list.addVolume(spec.Child("volumes").Index(i), volume, mounted.Has(volume.Name))
		}
	}
	return list.found
}

func (l *referenceList) add(at fieldpath.Path, kind *Kind, name string, optional *bool, keys ...string) {
	isProvided := kind == ConfigMaps.Kind && (name == l.cluster.ConfigMapName() || name == rootCertificates) ||
		kind == PVCs.Kind && strings.HasPrefix(name, "data-"+l.cluster.Name+"-")
	if name != "" && !isProvided && !ptr.Deref(optional, false) {
		l.found = append(l.found, Reference{kind, name, keys, at})
	}
}

func (l *referenceList) addEnvironment(at fieldpath.Path, container *corev1.Container) {
	for i, variable := range container.Env {
		if variable.ValueFrom == nil {
			continue
		}
		from := at.Child("env").Index(i).Child("valueFrom")
		if ref := variable.ValueFrom.ConfigMapKeyRef; ref != nil {
			l.add(from.Child("configMapKeyRef"), ConfigMaps.Kind, ref.Name, ref.Optional, ref.Key)
		}
		if ref := variable.ValueFrom.SecretKeyRef; ref != nil {
			l.add(from.Child("secretKeyRef"), Secrets.Kind, ref.Name, ref.Optional, ref.Key)
		}
	}
	for i, source := range container.EnvFrom {
		from := at.Child("envFrom").Index(i)
		if ref := source.ConfigMapRef; ref != nil {
			l.add(from.Child("configMapRef"), ConfigMaps.Kind, ref.Name, ref.Optional)
		}
		if ref := source.SecretRef; ref != nil {
			l.add(from.Child("secretRef"), Secrets.Kind, ref.Name, ref.Optional)
		}
	}
}

func (l *referenceList) addVolume(at fieldpath.Path, volume *corev1.Volume, isMounted bool) {
	// The scheduler waits for a PVC even if nothing mounts it.
	if source := volume.PersistentVolumeClaim; source != nil {
		l.add(at.Child("persistentVolumeClaim"), PVCs.Kind, source.ClaimName, nil)
	}
	if !isMounted {
		return
	}
	if source := volume.ConfigMap; source != nil {
		l.add(at.Child("configMap"), ConfigMaps.Kind, source.Name, source.Optional, keysOf(source.Items)...)
	}
	if source := volume.Secret; source != nil {
		l.add(at.Child("secret"), Secrets.Kind, source.SecretName, source.Optional, keysOf(source.Items)...)
	}
	if volume.Projected == nil {
		return
	}
	for i, projection := range volume.Projected.Sources {
		from := at.Child("projected", "sources").Index(i)
		if source := projection.ConfigMap; source != nil {
			l.add(from.Child("configMap"), ConfigMaps.Kind, source.Name, source.Optional, keysOf(source.Items)...)
		}
		if source := projection.Secret; source != nil {
			l.add(from.Child("secret"), Secrets.Kind, source.Name, source.Optional, keysOf(source.Items)...)
		}
	}
}

func keysOf(items []corev1.KeyToPath) []string {
	keys := make([]string, len(items))
	for i, item := range items {
		keys[i] = item.Key
	}
	return keys
}
