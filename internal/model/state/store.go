package state

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

// Index has all objects of one kind, by namespace.
type Index map[string][]metav1.Object

// Put adds an object, or replaces the one with the same namespace and name.
func (x Index) Put(object metav1.Object) {
	objects := x[object.GetNamespace()]
	if at, exists := search(objects, object.GetName()); exists {
		objects[at] = object
	} else {
		x[object.GetNamespace()] = slices.Insert(objects, at, object)
	}
}

// Answer returns what a query asks of the kind that the index holds.
func (x Index) Answer(kind *Kind, q Query) Set {
	return Set{Objects: x[kind.Scope(q.Namespace)], Whole: true}.answer(kind, q)
}

// Scope returns the namespace in which to look for the kind's objects, or "" for a cluster-scoped kind.
func (k *Kind) Scope(namespace string) string {
	if !k.Namespaced {
		return ""
	}
	return namespace
}

// Store is a Source that is filled from files. A kind of which it holds no object, in any namespace, is unknown.
// All calls of Add come before the first Read.
type Store struct {
	indexes  map[*Kind]Index
	policies *Policies
	// candidates has the JSON of what a policy might take as parameters. The policy may be in a later file.
	candidates    map[admissionregistrationv1.ParamKind][]candidate
	collectParams sync.Once

	mutex  sync.Mutex
	missed sets.Set[string]
}

type candidate struct {
	object    []byte
	namespace string
}

// NewStore returns a store that knows nothing.
func NewStore() *Store {
	return &Store{
		indexes: map[*Kind]Index{}, policies: NewPolicies(),
		candidates: map[admissionregistrationv1.ParamKind][]candidate{}, missed: sets.New[string](),
	}
}

var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Add takes the JSON of one object, and ignores the kinds that no rule uses. An object that names no namespace
// is put in namespace. A later object replaces an earlier one of the same name. Errors never quote a Secret.
func (s *Store) Add(object []byte, namespace string) error {
	text := func(names ...string) string { return rawjson.String(rawjson.Lookup(object, names...)) }
	kind := admissionregistrationv1.ParamKind{APIVersion: text("apiVersion"), Kind: text("kind")}
	if err := s.addObject(object, kind, namespace); err != nil {
		return fmt.Errorf("%s %s: %s", kind.Kind, plaintext.Quote(text("metadata", "name")), plaintext.Line(err.Error()))
	}
	return nil
}

func (s *Store) addObject(object []byte, of admissionregistrationv1.ParamKind, namespace string) error {
	if of.APIVersion == admissionregistrationv1.SchemeGroupVersion.String() {
		return s.addPolicy(object, of.Kind)
	}
	kinds := Kinds()
	at := slices.IndexFunc(kinds,
		func(k *Kind) bool { return k.Name == of.Kind && k.Resource.GroupVersion().String() == of.APIVersion })
	if at < 0 {
		s.candidates[of] = append(s.candidates[of], candidate{slices.Clone(object), namespace})
		return nil
	}
	kind := kinds[at]
	decoded, err := decode(kind, object)
	if err != nil {
		return err
	}
	if decoded.GetNamespace() == "" || !kind.Namespaced {
		decoded.SetNamespace(kind.Scope(namespace))
	}
	if s.indexes[kind] == nil {
		s.indexes[kind] = Index{}
	}
	trimmed := kind.Trim(decoded)
	s.indexes[kind].Put(trimmed)
	switch whole := decoded.(type) {
	case *corev1.Namespace:
		whole.Labels = trimmed.GetLabels()
		s.policies.Namespaces[whole.Name] = whole
	case *corev1.Secret, *corev1.Pod, *corev1.Node:
	default:
		s.candidates[of] = append(s.candidates[of], candidate{slices.Clone(object), kind.Scope(namespace)})
	}
	return nil
}

func decode(kind *Kind, object []byte) (metav1.Object, error) {
	if kind == Secrets.Kind {
		return decodeSecret(object)
	}
	if err := kind.screen(object); err != nil {
		return nil, err
	}
	decoded := kind.New()
	return decoded, kubejson.Unmarshal(object, decoded)
}

// decodeSecret reads only the keys, so a Secret that is encrypted or holds placeholders works too.
func decodeSecret(object []byte) (metav1.Object, error) {
	var keys struct {
		Metadata struct {
			Name      string `json:"name"`
			Namespace string `json:"namespace"`
		} `json:"metadata"`
		Data       map[string]jsontext.Value `json:"data"`
		StringData map[string]jsontext.Value `json:"stringData"`
	}
	if json.Unmarshal(object, &keys, lenient) != nil {
		return nil, errors.New("metadata, data and stringData must be mappings, and the name and namespace text")
	}
	secret := &corev1.Secret{Data: map[string][]byte{}}
	secret.Name, secret.Namespace = keys.Metadata.Name, keys.Metadata.Namespace
	for _, values := range []map[string]jsontext.Value{keys.Data, keys.StringData} {
		for key := range values {
			secret.Data[key] = nil
		}
	}
	return secret, nil
}

func (s *Store) addPolicy(object []byte, kind string) error {
	switch kind {
	case "ValidatingAdmissionPolicy":
		var policy admissionregistrationv1.ValidatingAdmissionPolicy
		if err := kubejson.Unmarshal(object, &policy); err != nil {
			return err
		}
		s.policies.AddDefinition(&policy)
	case "ValidatingAdmissionPolicyBinding":
		var binding admissionregistrationv1.ValidatingAdmissionPolicyBinding
		if err := kubejson.Unmarshal(object, &binding); err != nil {
			return err
		}
		s.policies.AddBinding(&binding)
	}
	return nil
}

func (s *Store) pickParams() {
	for _, policy := range s.policies.Definitions {
		kind := policy.Spec.ParamKind
		if kind == nil || s.policies.Params[*kind] != nil {
			continue
		}
		for _, c := range s.candidates[*kind] {
			param := &unstructured.Unstructured{}
			if kubejson.Unmarshal(c.object, &param.Object) != nil {
				continue
			}
			// A file does not say whether a custom kind has namespaces, so those without one are found from any.
			if param.GetNamespace() == "" && kind.APIVersion == "v1" {
				param.SetNamespace(c.namespace)
			}
			s.policies.Params[*kind] = append(s.policies.Params[*kind], param)
		}
	}
	s.candidates = nil
}

// Read implements Source.
func (s *Store) Read(_ context.Context, q Query) *Snapshot {
	s.collectParams.Do(s.pickParams)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	snapshot := &Snapshot{Sets: map[*Kind]Set{}, Policies: s.policies}
	for _, kind := range q.Kinds() {
		if index, ok := s.indexes[kind]; ok {
			snapshot.Sets[kind] = index.Answer(kind, q)
		} else {
			s.missed.Insert(kind.Resource.Resource)
		}
	}
	return snapshot
}

// Unseen says what the reads so far wanted and did not get. Each note completes "could not see".
func (s *Store) Unseen() (notes []string) {
	s.collectParams.Do(s.pickParams)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.missed) > 0 {
		notes = append(notes, strings.Join(sets.List(s.missed), ", ")+": the state holds none")
	}
	return append(notes, s.policies.Unseen()...)
}
