package children

import (
	"slices"
	"strconv"

	"github.com/pravega/zookeeper-operator/api/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
)

// An origin maps a problem in a child to the fields of the manifest that caused it, and may reword it. It returns no
// field for a problem that only follows from another one.
type origin func(*Problem) []fieldpath.Path

var (
	nameField           = fieldpath.Parse("metadata.name")
	namespaceField      = fieldpath.Parse("metadata.namespace")
	labelsField         = fieldpath.Parse("spec.labels")
	podLabelsField      = fieldpath.Parse("spec.pod.labels")
	affinityField       = fieldpath.Parse("spec.pod.affinity")
	portsField          = fieldpath.Parse("spec.ports")
	volumesField        = fieldpath.Parse("spec.volumes")
	mountsField         = fieldpath.Parse("spec.volumeMounts")
	containersField     = fieldpath.Parse("spec.containers")
	initContainersField = fieldpath.Parse("spec.initContainers")
	// unknownField reports an error that no table maps to a field, so that it is not lost.
	unknownField = fieldpath.Parse("spec")
)

func only(path fieldpath.Path) []fieldpath.Path { return []fieldpath.Path{path} }

// move maps a child's path, and all below it, to the manifest's.
type move struct{ from, to fieldpath.Path }

// parseMoves parses pairs of paths, and adds the moves for the child's name and namespace.
func parseMoves(pairs [][2]string) (moves []move) {
	for _, pair := range pairs {
		moves = append(moves, move{fieldpath.Parse(pair[0]), fieldpath.Parse(pair[1])})
	}
	return append(moves, move{nameField, nameField}, move{namespaceField, namespaceField})
}

func applyMoves(moves []move, path, otherwise fieldpath.Path) []fieldpath.Path {
	for _, m := range moves {
		rest, ok := path.Cut(m.from)
		switch {
		case ok && m.to.Equal(nameField):
			return only(nameField)
		case ok:
			return only(m.to.Join(rest))
		}
	}
	return only(otherwise)
}

func fixedOrigin(otherwise string, pairs [][2]string) origin {
	moves, fallback := parseMoves(pairs), fieldpath.Parse(otherwise)
	return func(p *Problem) []fieldpath.Path { return applyMoves(moves, p.Field, fallback) }
}

var (
	statefulSetOrigin = fixedOrigin("spec", [][2]string{
		{"metadata.labels", "spec.labels"},
		{"spec.template.labels", "spec.pod.labels"},
		{"spec.template.metadata.labels", "spec.pod.labels"},
		{"spec.replicas", "spec.replicas"},
		{"spec.serviceName", "metadata.name"},
		{"spec.selector", "metadata.name"},
		{"spec.volumeClaimTemplates[0].spec", "spec.persistence.spec"},
	})
	plainPVCOrigin = fixedOrigin("spec.persistence", [][2]string{
		{"metadata.annotations", "spec.persistence.annotations"},
		{"spec", "spec.persistence.spec"},
	})
	configMapOrigin      = fixedOrigin("spec.config.additionalConfig", nil)
	serviceAccountOrigin = fixedOrigin("spec", [][2]string{{"metadata.name", "spec.pod.serviceAccountName"}})
	pdbOrigin            = fixedOrigin("spec.maxUnavailableReplicas", [][2]string{{"spec.selector", "metadata.name"}})
)

var (
	dataSource    = fieldpath.Parse("spec.dataSource")
	dataSourceRef = fieldpath.Parse("spec.dataSourceRef")
)

// A PVC mirrors dataSource into dataSourceRef and back, so an error may name the one that nobody wrote.
func pvcOrigin(written *corev1.PersistentVolumeClaimSpec) origin {
	return func(p *Problem) []fieldpath.Path {
		if rest, ok := p.Field.Cut(dataSource); ok && written.DataSource == nil {
			p.Field = dataSourceRef.Join(rest)
		} else if rest, ok := p.Field.Cut(dataSourceRef); ok && written.DataSourceRef == nil {
			p.Field = dataSource.Join(rest)
		}
		return plainPVCOrigin(p)
	}
}

type serviceOrigin struct {
	cluster *v1beta1.ZookeeperCluster
	service *corev1.Service
	// section is the field of the spec that holds this Service's annotations.
	section string
}

func (o serviceOrigin) of(p *Problem) []fieldpath.Path {
	if index, _, ok := p.Field.CutItem(portsField); ok {
		return only(o.port(p, index))
	}
	annotations := "spec." + o.section + ".annotations"
	return fixedOrigin(annotations, [][2]string{
		{"metadata.annotations", annotations},
		{"metadata.labels", "metadata.name"},
		{"spec.selector", "metadata.name"},
	})(p)
}

// port returns the entry that the user wrote, even if Kubernetes reports the conflict on a default port.
func (o serviceOrigin) port(p *Problem, index int) fieldpath.Path {
	ports, entries := o.service.Spec.Ports, o.cluster.Spec.Ports
	reported := o.entry(ports[index])
	if p.Type == field.ErrorTypeDuplicate {
		first := slices.IndexFunc(ports, func(port corev1.ServicePort) bool { return port.Port == ports[index].Port })
		other := o.entry(ports[first])
		if isDefaultPort(entries[reported]) {
			reported, other = other, reported
		}
		p.Value = strconv.Itoa(int(ports[index].Port))
		byDefault := ""
		if isDefaultPort(entries[other]) {
			byDefault = ", by default"
		}
		p.Detail = phrase.Of("the port %s has this number too%s", redact.Quote(entries[other].Name), byDefault)
		p.Remedy = phrase.Of("give each of the five named ports its own")
	}
	return portsField.Index(reported).Child("containerPort")
}

// Of several entries with one name, the operator takes the last.
func (o serviceOrigin) entry(port corev1.ServicePort) int {
	for i, entry := range slices.Backward(o.cluster.Spec.Ports) {
		if "tcp-"+entry.Name == port.Name {
			return i
		}
	}
	return 0
}

func isDefaultPort(port corev1.ContainerPort) bool {
	return slices.Contains(operator.NamedPorts[:], operator.Port{Name: port.Name, Number: port.ContainerPort})
}
