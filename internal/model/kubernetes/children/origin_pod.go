package children

import (
	"slices"
	"strings"
	"sync"

	"github.com/pravega/zookeeper-operator/api/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
)

// podOrigin undoes makeZkPodSpec in the operator's pkg/zk/generators.go. The
// user's containers, volumes and mounts come first and the operator's follow, so
// Kubernetes reports a duplicate on the operator's entry.
type podOrigin struct {
	spec *v1beta1.ZookeeperClusterSpec
	// volumes holds each pod volume's index in the template.
	volumes     []int
	volumeNames func() sets.Set[string]
}

func newPodOrigin(cluster *v1beta1.ZookeeperCluster, volumes []int) podOrigin {
	return podOrigin{&cluster.Spec, volumes, sync.OnceValue(func() sets.Set[string] {
		names := sets.New("data", "conf")
		for i := range cluster.Spec.Volumes {
			names.Insert(cluster.Spec.Volumes[i].Name)
		}
		return names
	})}
}

var podMoves = parseMoves([][2]string{
	{"metadata.labels", "spec.pod.labels"},
	{"metadata.annotations", "spec.pod.annotations"},
	{"spec.hostname", "metadata.name"},
	{"spec.subdomain", "metadata.name"},
	{"spec.initContainers", "spec.initContainers"},
	{"spec.containers", "spec.containers"},
	{"spec.affinity", "spec.pod.affinity"},
	{"spec.topologySpreadConstraints", "spec.pod.topologySpreadConstraints"},
	{"spec.nodeSelector", "spec.pod.nodeSelector"},
	{"spec.tolerations", "spec.pod.tolerations"},
	{"spec.securityContext", "spec.pod.securityContext"},
	{"spec.serviceAccountName", "spec.pod.serviceAccountName"},
	{"spec.terminationGracePeriodSeconds", "spec.pod.terminationGracePeriodSeconds"},
})

var zookeeperMoves = parseMoves([][2]string{
	{"imagePullPolicy", "spec.image.pullPolicy"},
	{"ports", "spec.ports"},
	{"resources", "spec.pod.resources"},
	{"readinessProbe", "spec.probes.readinessProbe"},
	{"livenessProbe", "spec.probes.livenessProbe"},
	{"volumeMounts", "spec.volumeMounts"},
})

var (
	containerEnv    = fieldpath.Parse("env")
	containerMounts = fieldpath.Parse("volumeMounts")
	podEnvField     = fieldpath.Parse("spec.pod.env")
)

func (o podOrigin) of(p *Problem) []fieldpath.Path {
	if p.Type == field.ErrorTypeNotFound && (p.Field.HasField("volumeMounts") || p.Field.HasField("volumeDevices")) {
		// Kubernetes ignores a volume that has an error of its own, and then reports its mounts as not found.
		if o.volumeNames().Has(p.Value) {
			return nil
		}
		p.Detail = phrase.Of("no entry of %s has this name", volumesField)
	}
	if index, rest, ok := p.Field.CutItem(containersField); ok && index == len(o.spec.Containers) {
		return o.ofZookeeper(p, rest)
	}
	if index, rest, ok := p.Field.CutItem(volumesField); ok {
		return o.ofVolume(p, o.volumes[index], rest)
	}
	if strings.Contains(p.Detail.String(), "hostProcess containers") {
		return o.ofHostProcess(p)
	}
	if p.Type == field.ErrorTypeDuplicate && p.Value == "zookeeper" && p.Field.HasPrefix(initContainersField) {
		p.Detail = reserved("container")
	}
	return applyMoves(podMoves, p.Field, unknownField)
}

func reserved(what string) phrase.Phrase {
	return phrase.Of("the operator adds its own %s of this name, so choose another", what)
}

func (o podOrigin) ofZookeeper(p *Problem, path fieldpath.Path) []fieldpath.Path {
	if index, rest, ok := path.CutItem(containerEnv); ok {
		// The operator's one variable comes first.
		return only(podEnvField.Index(index - 1).Join(rest))
	}
	if index, _, ok := path.CutItem(containerMounts); ok && index >= len(o.spec.VolumeMounts) {
		p.Detail = phrase.Of("the operator mounts its own volume here, so choose another path")
		clash := slices.IndexFunc(o.spec.VolumeMounts, func(m corev1.VolumeMount) bool { return m.MountPath == p.Value })
		return only(mountsField.Index(clash).Child("mountPath"))
	}
	switch path.String() {
	case "name":
		p.Detail = phrase.Of("%s; %s and %s configure that one",
			reserved("container"), fieldpath.Parse("spec.image"), podEnvField.Parent())
		clash := slices.IndexFunc(o.spec.Containers, func(c corev1.Container) bool { return c.Name == "zookeeper" })
		return only(containersField.Index(clash).Child("name"))
	case "image":
		return o.paddedImage()
	}
	return applyMoves(zookeeperMoves, path, unknownField)
}

func (o podOrigin) paddedImage() (fields []fieldpath.Path) {
	image := o.spec.Image
	if strings.TrimSpace(image.Repository) != image.Repository {
		fields = append(fields, fieldpath.Parse("spec.image.repository"))
	}
	if strings.TrimSpace(image.Tag) != image.Tag {
		fields = append(fields, fieldpath.Parse("spec.image.tag"))
	}
	return fields
}

func (o podOrigin) ofVolume(p *Problem, index int, rest fieldpath.Path) []fieldpath.Path {
	if index >= 0 && index < len(o.spec.Volumes) {
		return only(volumesField.Index(index).Join(rest))
	}
	if p.Type == field.ErrorTypeDuplicate {
		p.Detail = reserved("volume")
		clash := slices.IndexFunc(o.spec.Volumes, func(v corev1.Volume) bool { return v.Name == p.Value })
		return only(volumesField.Index(clash).Join(rest))
	}
	if inEmptyDir, ok := rest.Cut(fieldpath.Parse("emptyDir")); ok {
		return only(fieldpath.Parse("spec.ephemeral.emptydirvolumesource").Join(inEmptyDir))
	}
	return only(unknownField)
}

// Kubernetes reports the error at hostNetwork, which a ZookeeperCluster cannot set.
func (o podOrigin) ofHostProcess(p *Problem) (fields []fieldpath.Path) {
	if p.Field.Last().Name != "hostNetwork" {
		return nil
	}
	p.Value, p.Detail = "true", phrase.Of("a host process needs hostNetwork, which the operator never sets, so remove it")
	add := func(parent fieldpath.Path, options *corev1.WindowsSecurityContextOptions) {
		if options != nil && options.HostProcess != nil && *options.HostProcess {
			fields = append(fields, parent.Child("securityContext", "windowsOptions", "hostProcess"))
		}
	}
	addEach := func(list fieldpath.Path, containers []corev1.Container) {
		for i := range containers {
			if context := containers[i].SecurityContext; context != nil {
				add(list.Index(i), context.WindowsOptions)
			}
		}
	}
	if o.spec.Pod.SecurityContext != nil {
		add(fieldpath.Parse("spec.pod"), o.spec.Pod.SecurityContext.WindowsOptions)
	}
	addEach(containersField, o.spec.Containers)
	addEach(initContainersField, o.spec.InitContainers)
	return fields
}
