// Package state holds what is known about the Kubernetes cluster, as plain data: the other objects of a namespace, the
// nodes and the storage. Any fact may be unknown. A Store is filled from files, and package live reads an API server.
package state

import (
	"context"
	"iter"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Source answers queries. It never fails: what it cannot read is unknown in the snapshot. Goroutines may share it.
type Source interface {
	Read(context.Context, Query) *Snapshot
}

// Snapshot is the state as it concerns one ZookeeperCluster. A nil Snapshot knows nothing. Snapshots share their
// objects, so nobody may change one.
type Snapshot struct {
	// Sets has the objects of the cluster's namespace, and those that have none.
	Sets map[*Kind]Set
	// Domain is the DNS domain of Services, such as cluster.local, or empty.
	Domain string
	// Policies is nil at admission, where the API server applies them itself.
	Policies *Policies
	// FluxMayUninstall is set if Flux would answer a refusal of the query's update by uninstalling the release. It is also
	// set if reading the HelmRelease has failed, since Flux's updates go on during an outage of the webhook too.
	FluxMayUninstall bool
	// AtAdmission is set in the webhook, where a failed read becomes a warning. Commands print a note instead.
	AtAdmission bool

	onMiss func(*Kind)
}

// ReportingMisses returns a view that calls onMiss whenever it is asked for something whose read failed.
func (s *Snapshot) ReportingMisses(onMiss func(*Kind)) *Snapshot {
	view := *s
	view.onMiss = onMiss
	return &view
}

// Set is what is known of one kind. The zero value knows nothing.
type Set struct {
	// Objects are sorted by name.
	Objects []metav1.Object
	// Whole is set if no object that the query asked for is missing from Objects.
	Whole bool
	// Absent has the names that were looked up and do not exist. It matters only if the set is not whole.
	Absent []string
	// Failed is set if a read went wrong, as opposed to files that simply hold no such object.
	Failed bool
	// HasLabelled is set if Objects has all that carry the cluster's name as their label app.
	HasLabelled bool
}

// WithLabelled adds all the objects that carry the cluster's label to a set of named ones.
func (s Set) WithLabelled(labelled []metav1.Object) Set {
	labelled = slices.DeleteFunc(labelled, func(object metav1.Object) bool { return s.Find(object.GetName()) != nil })
	s.Objects, s.HasLabelled = slices.Concat(s.Objects, labelled), true
	SortByName(s.Objects)
	return s
}

// WholeSet sorts objects into a Set that is known to be complete.
func WholeSet(objects []metav1.Object) Set {
	SortByName(objects)
	return Set{Objects: objects, Whole: true}
}

// SortByName puts objects in the order of a Set.
func SortByName(objects []metav1.Object) {
	slices.SortFunc(objects, func(a, b metav1.Object) int { return strings.Compare(a.GetName(), b.GetName()) })
}

// Find returns the object of that name, or nil.
func (s Set) Find(name string) metav1.Object {
	if at, found := search(s.Objects, name); found {
		return s.Objects[at]
	}
	return nil
}

func search(sorted []metav1.Object, name string) (at int, found bool) {
	return slices.BinarySearchFunc(sorted, name, func(object metav1.Object, name string) int {
		return strings.Compare(object.GetName(), name)
	})
}

// answer returns the part of the set that a query asks for.
func (s Set) answer(kind *Kind, q Query) Set {
	if slices.Contains(q.Whole, kind) {
		return s
	}
	var part Set
	for _, name := range q.Named[kind] {
		switch object := s.Find(name); {
		case object != nil:
			part.Objects = append(part.Objects, object)
		case s.Whole || slices.Contains(s.Absent, name):
			part.Absent = append(part.Absent, name)
		default:
			part.Failed = s.Failed
		}
	}
	SortByName(part.Objects)
	if kind == PVCs.Kind && q.LabelledPVCs && (s.Whole || s.HasLabelled) {
		isForeign := func(pvc metav1.Object) bool { return pvc.GetLabels()["app"] != q.Name }
		return part.WithLabelled(slices.DeleteFunc(slices.Clone(s.Objects), isForeign))
	}
	return part
}

// in returns the kind's set, and reports a miss if its read failed.
func (k *Kind) in(s *Snapshot) Set {
	if s == nil {
		return Set{}
	}
	set := s.Sets[k]
	if set.Failed && s.onMiss != nil {
		s.onMiss(k)
	}
	return set
}

// HasLabelled reports whether the snapshot has every object of this kind that carries the cluster's label.
func (k *Kind) HasLabelled(s *Snapshot) bool { return k.in(s).HasLabelled }

// Known reports whether the snapshot has all objects of this kind.
func (k *Kind) Known(s *Snapshot) bool { return k.in(s).Whole }

// Failed reports whether a read of this kind was forbidden, failed or ran late.
func (k *Kind) Failed(s *Snapshot) bool { return k.in(s).Failed }

// Count returns how many objects of this kind the snapshot has.
func (k *Kind) Count(s *Snapshot) int { return len(k.in(s).Objects) }

// Has reports whether an object exists. If it does not, known says whether that is certain.
func (k *Kind) Has(s *Snapshot, name string) (exists, known bool) {
	object, known := Typed[metav1.Object]{k}.Get(s, name)
	return object != nil, known
}

// Typed is a Kind that gives its objects their Go type.
type Typed[T metav1.Object] struct{ *Kind }

// Get returns an object, or nil. Nil and known means that there is none.
func (t Typed[T]) Get(s *Snapshot, name string) (object T, known bool) {
	if s == nil {
		return object, false
	}
	set := s.Sets[t.Kind]
	if found := set.Find(name); found != nil {
		return found.(T), true
	}
	// A failed read of another name does not count as a miss for this one.
	return object, slices.Contains(set.Absent, name) || t.Known(s)
}

// All yields the objects that the snapshot has, by name.
func (t Typed[T]) All(s *Snapshot) iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, object := range t.in(s).Objects {
			if !yield(object.(T)) {
				return
			}
		}
	}
}

// Narrow returns the part of the snapshot that a narrower query asks for.
func (s *Snapshot) Narrow(q Query) *Snapshot {
	if s == nil || q.IsEmpty() {
		return nil
	}
	narrow := *s
	narrow.Sets = map[*Kind]Set{}
	for _, kind := range q.Kinds() {
		narrow.Sets[kind] = s.Sets[kind].answer(kind, q)
	}
	return &narrow
}
