package state

import (
	"maps"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Archive has all objects of one kind, for a reader that visits each namespace in turn. It keeps them as protobuf,
// which takes a fifth of the room. All calls of Put come before the first Answer, which goroutines may share.
type Archive struct {
	kind   *Kind
	packed map[string]map[string][]byte

	mutex sync.Mutex
	// whole is the last answer with all objects of a namespace, which the next cluster will most likely want too.
	whole     Set
	namespace string
}

// message is what every built-in kind implements.
type message interface {
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

// NewArchive returns an empty one.
func NewArchive(kind *Kind) *Archive {
	return &Archive{kind: kind, packed: map[string]map[string][]byte{}}
}

// Put adds an object that is trimmed already, or replaces its namesake.
func (a *Archive) Put(object metav1.Object) error {
	packed, err := object.(message).Marshal()
	if err != nil {
		return err
	}
	if a.packed[object.GetNamespace()] == nil {
		a.packed[object.GetNamespace()] = map[string][]byte{}
	}
	a.packed[object.GetNamespace()][object.GetName()] = packed
	return nil
}

// Answer returns what a query asks of the archive's kind.
func (a *Archive) Answer(q Query) Set {
	namespace := a.kind.Scope(q.Namespace)
	if a.kind == Claims.Kind && q.LabelledClaims {
		return a.unpack(q, slices.Collect(maps.Keys(a.packed[namespace])))
	}
	if !slices.Contains(q.Whole, a.kind) {
		return a.unpack(q, q.Named[a.kind])
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if !a.whole.Whole || a.namespace != namespace {
		a.whole, a.namespace = a.unpack(q, slices.Collect(maps.Keys(a.packed[namespace]))), namespace
	}
	return a.whole
}

func (a *Archive) unpack(q Query, names []string) Set {
	index := Index{}
	for _, name := range names {
		packed, exists := a.packed[a.kind.Scope(q.Namespace)][name]
		if !exists {
			continue
		}
		object := a.kind.empty()
		if err := object.(message).Unmarshal(packed); err != nil {
			return Set{Failed: true}
		}
		index.Put(object)
	}
	return index.Answer(a.kind, q)
}
