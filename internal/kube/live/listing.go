package live

import (
	"maps"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
)

// listing has all objects of one kind, as protobuf, which takes a fraction of the memory and costs the garbage collector
// nothing. An audit needs each object only for a moment.
type listing struct {
	once sync.Once
	// objects holds them by namespace and name. It is nil if the list has failed.
	objects map[string]map[string][]byte
	// recent has a func() state.Set for each of the last namespaces that were asked for as a whole.
	// Clusters are checked in the order of their namespaces, so a few are enough.
	recent *lru.Cache
	mutex  sync.Mutex
}

func newListing() *listing { return &listing{recent: lru.New(4)} }

type protobufObject interface {
	metav1.Object
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

func (l *listing) put(object metav1.Object) (err error) {
	namespace := object.GetNamespace()
	if l.objects[namespace] == nil {
		l.objects[namespace] = map[string][]byte{}
	}
	l.objects[namespace][object.GetName()], err = object.(protobufObject).Marshal()
	return err
}

func (l *listing) answer(kind *state.Kind, q state.Query) state.Set {
	namespace := kind.Scope(q.Namespace)
	switch {
	case l.objects == nil:
		return state.Set{Failed: true}
	case !slices.Contains(q.Whole, kind):
		return l.decode(kind, namespace, q.Named[kind])
	}
	l.mutex.Lock()
	whole, isRecent := l.recent.Get(namespace)
	if !isRecent {
		whole = sync.OnceValue(func() state.Set {
			set := l.decode(kind, namespace, slices.Collect(maps.Keys(l.objects[namespace])))
			set.Whole = !set.Failed
			return set
		})
		l.recent.Add(namespace, whole)
	}
	l.mutex.Unlock()
	return whole.(func() state.Set)()
}

func (l *listing) decode(kind *state.Kind, namespace string, names []string) (set state.Set) {
	for _, name := range names {
		encoded, exists := l.objects[namespace][name]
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
