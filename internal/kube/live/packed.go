package live

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
)

// index has all objects of one kind.
type index interface {
	Put(metav1.Object)
	Answer(*state.Kind, state.Query) state.Set
}

// packedIndex is for the kinds that queries ask for by name. An audit needs each such object about once, and as protobuf it
// takes a fraction of the memory.
type packedIndex map[types.NamespacedName][]byte

type protobufObject interface {
	metav1.Object
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

func (x packedIndex) Put(object metav1.Object) {
	// An object that was decoded from an API server's answer can be encoded again.
	x[types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}], _ = object.(protobufObject).Marshal()
}

func (x packedIndex) Answer(kind *state.Kind, q state.Query) (set state.Set) {
	for _, name := range q.Named[kind] {
		encoded, exists := x[types.NamespacedName{Namespace: kind.Scope(q.Namespace), Name: name}]
		object := kind.New().(protobufObject)
		switch {
		case !exists:
			set.Absent = append(set.Absent, name)
		case object.Unmarshal(encoded) != nil:
			set.Failed = true
		default:
			set.Objects = append(set.Objects, object)
		}
	}
	state.SortByName(set.Objects)
	return set
}
