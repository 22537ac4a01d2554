package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

// StateFiles is a state that is read from a dump or from manifests.
type StateFiles struct {
	store *state.Store
	// namespace is the user's choice, or empty.
	namespace string
	// populated lists the namespaces in which the files have objects, and declared those with a Namespace object.
	populated, declared sets.Set[string]
	// missed lists the namespaces that rules asked about, and of which the files have nothing.
	missed      sets.Set[string]
	missedMutex sync.Mutex
}

// ReadStateFiles reads files, folders or stdin. Objects that name no namespace are put in namespace, which may be
// empty.
func ReadStateFiles(paths []string, stdin io.Reader, namespace string) (*StateFiles, error) {
	s := &StateFiles{
		store: state.NewStore(), namespace: namespace,
		populated: sets.New[string](), declared: sets.New[string](), missed: sets.New[string](),
	}
	for _, path := range paths {
		if err := s.addPath(path, stdin); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *StateFiles) addPath(path string, stdin io.Reader) error {
	hasObjects := false
	for file, err := range (manifest.Search{Stdin: stdin, TakesDumps: true}).Files([]string{path}) {
		if err != nil {
			return file.Describe(err)
		}
		for document, err := range file.Documents() {
			if err != nil {
				return file.Describe(err)
			}
			if err := s.addDocument(document); err != nil {
				return file.Describe(err)
			}
			hasObjects = hasObjects || typeOf(document).Kind != ""
		}
	}
	if !hasObjects {
		// This is what a kubectl that failed, or that printed a table, leaves behind.
		return errors.New(path + `: it holds no Kubernetes object: write it with "kubectl get -o yaml"`)
	}
	return nil
}

func typeOf(d *manifest.Document) metav1.TypeMeta {
	fields, _ := d.Value().(map[string]any)
	root := unstructured.Unstructured{Object: fields}
	return metav1.TypeMeta{APIVersion: root.GetAPIVersion(), Kind: root.GetKind()}
}

func (s *StateFiles) addDocument(d *manifest.Document) error {
	for _, o := range d.Objects() {
		if o.Object == nil {
			continue
		}
		if err := s.add(o); err != nil {
			return o.Problem(err)
		}
	}
	return nil
}

func (s *StateFiles) add(o *manifest.Object) error {
	encoded, err := o.MarshalJSON()
	if err != nil {
		return err
	}
	fallback := cmp.Or(s.namespace, metav1.NamespaceDefault)
	for _, kind := range state.Kinds() {
		switch {
		case kind.Resource.GroupVersion().WithKind(kind.Name) != o.GroupVersionKind():
		case kind == state.Namespaces.Kind:
			s.declared.Insert(o.GetName())
		case kind.Namespaced:
			s.populated.Insert(cmp.Or(o.GetNamespace(), fallback))
		}
	}
	return s.store.Add(encoded, fallback)
}

// Namespace is the user's choice, or else the only one that the files are about.
func (s *StateFiles) Namespace() string {
	candidates := s.populated
	if len(candidates) == 0 {
		candidates = s.declared
	}
	if s.namespace != "" || len(candidates) != 1 {
		return s.namespace
	}
	return candidates.UnsortedList()[0]
}

// Stored always returns nil. The files may include the manifests being checked, and each of those would then pass as an
// update that changes nothing.
func (*StateFiles) Stored(context.Context, string, string) (*rawjson.Resource, error) {
	return nil, nil
}

// Read implements state.Source. A dump of other namespaces doesn't show that this one is empty.
func (s *StateFiles) Read(ctx context.Context, q state.Query) *state.Snapshot {
	snapshot := s.store.Read(ctx, q)
	if s.populated.Has(q.Namespace) || s.declared.Has(q.Namespace) {
		return snapshot
	}
	s.missedMutex.Lock()
	defer s.missedMutex.Unlock()
	s.missed.Insert(q.Namespace)
	maps.DeleteFunc(snapshot.Sets,
		func(kind *state.Kind, _ state.Set) bool { return kind.Namespaced || kind == state.Namespaces.Kind })
	return snapshot
}

// Unseen implements State.
func (s *StateFiles) Unseen() []string {
	notes := s.store.Unseen()
	s.missedMutex.Lock()
	defer s.missedMutex.Unlock()
	for _, namespace := range sets.List(s.missed) {
		notes = append(notes, fmt.Sprintf("the namespace %s: the state has no object in this namespace (-n sets the namespace of objects that have none)",
			plaintext.Quote(namespace)))
	}
	return notes
}
