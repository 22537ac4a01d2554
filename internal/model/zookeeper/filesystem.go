package zookeeper

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/pravega/zookeeper-operator/api/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// The operator's own mounts.
const (
	DataDir   = "/data"
	ConfigDir = "/conf"
)

// Mount is one of the user's mounts in the ZooKeeper container.
type Mount struct {
	// Index is its place in spec.volumeMounts.
	Index int
	// Path is clean and absolute.
	Path string
	*corev1.VolumeMount
	// Source is empty for a volume that spec.volumes lacks, such as the operator's.
	Source *corev1.VolumeSource
	// Shared is set if another container mounts the volume, and so may fill it.
	Shared bool
}

// FileSystem is what the user mounts over the image.
type FileSystem struct {
	Mounts []Mount
	// DataIsPrepared is set if an init container mounts the data volume.
	DataIsPrepared bool
}

func fileSystemOf(spec *v1beta1.ZookeeperClusterSpec) FileSystem {
	initial := mountedVolumes(spec.InitContainers)
	files := FileSystem{DataIsPrepared: initial.Has("data")}
	if len(spec.VolumeMounts) == 0 {
		return files
	}
	sidecars := mountedVolumes(spec.Containers)
	sources := make(map[string]*corev1.VolumeSource, len(spec.Volumes))
	for i := range spec.Volumes {
		sources[spec.Volumes[i].Name] = &spec.Volumes[i].VolumeSource
	}
	for i := range spec.VolumeMounts {
		written := &spec.VolumeMounts[i]
		mount := Mount{Index: i, Path: path.Join("/", written.MountPath), VolumeMount: written}
		mount.Source = cmp.Or(sources[written.Name], &corev1.VolumeSource{})
		mount.Shared = initial.Has(written.Name) || sidecars.Has(written.Name)
		// The operator's mounts come later, and win.
		if written.MountPath != "" && mount.Path != DataDir && mount.Path != ConfigDir {
			files.Mounts = append(files.Mounts, mount)
		}
	}
	return files
}

func mountedVolumes(containers []corev1.Container) sets.Set[string] {
	names := sets.New[string]()
	for i := range containers {
		for j := range containers[i].VolumeMounts {
			names.Insert(containers[i].VolumeMounts[j].Name)
		}
	}
	return names
}

// Within reports whether a clean path is dir, or lies below it.
func Within(file, dir string) bool {
	rest, ok := strings.CutPrefix(file, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}

// Holder returns the innermost of the user's mounts that a clean path lies on.
func (f FileSystem) Holder(file string) (holder Mount, found bool) {
	for _, mount := range f.Mounts {
		if len(mount.Path) > len(holder.Path) && Within(file, mount.Path) {
			holder, found = mount, true
		}
	}
	return holder, found
}

// IsProjected reports whether the kubelet writes the volume's files, which makes it read-only.
func (m Mount) IsProjected() bool {
	s := m.Source
	return s.ConfigMap != nil || s.Secret != nil || s.Projected != nil || s.DownwardAPI != nil
}

// IsReadOnly reports whether nothing can be written here.
func (m Mount) IsReadOnly() bool { return m.ReadOnly || m.IsProjected() }

// IsEmpty reports whether nothing can have put a file here before ZooKeeper starts.
func (m Mount) IsEmpty() bool { return m.Source.EmptyDir != nil && !m.Shared }

// GoesWithPod reports whether the volume's content is deleted with its pod.
func (m Mount) GoesWithPod() bool { return m.Source.EmptyDir != nil || m.Source.Ephemeral != nil }

// IsFile reports whether the mount is one file of a ConfigMap or the like.
func (m Mount) IsFile() bool {
	items, _ := m.items()
	isInside := func(item corev1.KeyToPath) bool { return strings.HasPrefix(item.Path, m.SubPath+"/") }
	return m.IsProjected() && m.SubPath != "" && !slices.ContainsFunc(items, isInside)
}

func (m Mount) items() (items []corev1.KeyToPath, defaultMode *int32) {
	s := m.Source
	switch {
	case s.ConfigMap != nil:
		return s.ConfigMap.Items, s.ConfigMap.DefaultMode
	case s.Secret != nil:
		return s.Secret.Items, s.Secret.DefaultMode
	}
	return nil, nil
}

// Lacks reports whether it is certain that a path on this mount does not exist at the start.
func (m Mount) Lacks(file string) bool {
	items, _ := m.items()
	inside := path.Join("/", m.SubPath, strings.TrimPrefix(file, m.Path))
	isThere := func(item corev1.KeyToPath) bool { return Within(path.Join("/", item.Path), inside) }
	return m.IsEmpty() || len(items) > 0 && m.SubPathExpr == "" && !slices.ContainsFunc(items, isThere)
}

// CannotExecute reports whether it is certain that no file here can be run.
func (m Mount) CannotExecute() bool {
	items, defaultMode := m.items()
	executes := func(mode *int32) bool { return mode != nil && *mode&0o111 != 0 }
	hasModes := m.Source.ConfigMap != nil || m.Source.Secret != nil
	return hasModes && !executes(defaultMode) &&
		!slices.ContainsFunc(items, func(item corev1.KeyToPath) bool { return executes(item.Mode) })
}
