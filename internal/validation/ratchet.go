package validation

import (
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
)

// findingKey identifies a finding across an update: by its rule, its place and the values that cause it.
type findingKey struct {
	rule      *Rule
	errorType field.ErrorType
	place     *place
	// anyItem stands in for the place of a clash between items.
	anyItem string
	basis   string
}

// dropOld is the ratchet. It drops the findings whose faulty values the old object had too, so that an existing fault
// blocks neither the operator's own writes nor a partial repair.
func dropOld(findings Findings, now *cluster.Cluster, known Findings, old *cluster.Cluster) Findings {
	before, after := side{0, reflect.ValueOf(&old.ZookeeperCluster)}, side{1, reflect.ValueOf(&now.ZookeeperCluster)}
	findings = slices.DeleteFunc(findings, func(f Finding) bool { return hasOldCauses(f, before, after) })
	if len(known) == 0 {
		return findings
	}
	root := newPlace(before, after)
	unmatched := make(map[findingKey][]fieldpath.Path, len(known))
	for _, f := range known {
		key := keyOf(f, root, before)
		unmatched[key] = append(unmatched[key], f.Field)
	}
	findings = slices.DeleteFunc(findings, func(f Finding) bool {
		key := keyOf(f, root, after)
		twins := unmatched[key]
		if len(twins) > 0 {
			unmatched[key] = twins[1:]
		}
		return len(twins) > 0
	})
	for _, paths := range unmatched {
		for _, path := range paths {
			fixed, _ := root.find(path, before)
			fixed.markFixed()
		}
	}
	return slices.DeleteFunc(findings, func(f Finding) bool { return wasHidden(f, root, after) })
}

var imageField = specField.Child("image")

// blameImage is for an update of the image. onAnyImage has the findings that the update would add if the old object had
// the new image too. Every other one is about a setting that the update leaves alone and that was sound, so it becomes a
// warning about the image.
func blameImage(added, onAnyImage Findings, c *cluster.Cluster) {
	edited := sets.New[string]()
	for _, f := range onAnyImage {
		edited.Insert(f.identity())
	}
	for i := range added {
		if f := &added[i]; !edited.Has(f.identity()) && !f.Field.HasPrefix(imageField) {
			// What may be a password depends on the field, so it is hidden before the finding moves.
			redactFinding(f, c)
			f.Problem = phrase.Of("on this image, at %s, %s", f.Field, f.Problem)
			f.Field, f.onlyWarns = imageField, true
		}
	}
}

var replicasField = specField.Child("replicas")

// blameSize adds the old faults that a change of size sets off, as warnings about that change.
func blameSize(added, triggered Findings, u cluster.Update) Findings {
	holder := u.Cluster
	if u.Spec.Replicas < u.Old.Spec.Replicas {
		holder = u.Old
	}
	triggered = slices.DeleteFunc(triggered, func(f Finding) bool {
		return slices.ContainsFunc(added, func(other Finding) bool { return other.Rule == f.Rule && other.Field.Equal(f.Field) })
	})
	for _, f := range triggered {
		redactFinding(&f, holder)
		f.Problem = phrase.Of("at %s, %s", f.Field, f.Problem)
		f.Field, f.onlyWarns = replicasField, true
		added = append(added, f)
	}
	return added
}

func hasOldCauses(f Finding, before, after side) bool {
	return f.causes != nil && !slices.ContainsFunc(f.causes, func(path fieldpath.Path) bool {
		was, _ := fieldpath.Reach(before.root, path)
		now, _ := fieldpath.Reach(after.root, path)
		return content(was) != content(now)
	})
}

func keyOf(f Finding, root *place, in side) findingKey {
	at, value := root.find(f.Field, in)
	key := findingKey{rule: f.Rule, errorType: f.Type, place: at}
	if f.betweenItems {
		key.place, key.anyItem = nil, withoutIndexes(f.Field)
	}
	if f.basis != nil {
		key.basis = *f.basis
	} else {
		// Lists and objects are not compared by value, so a finding about one stays old while a part of it is repaired.
		key.basis, _ = fieldpath.ScalarText(value)
	}
	return key
}

func withoutIndexes(path fieldpath.Path) string {
	var names []string
	for _, step := range path {
		if !step.Bracketed {
			names = append(names, step.Name)
		}
	}
	return strings.Join(names, ".")
}

// wasHidden reports whether the update left the finding's value alone, and fixed what hid it.
func wasHidden(f Finding, root *place, in side) bool {
	if f.hiddenBy == nil {
		return false
	}
	at, value := root.find(f.Field, in)
	uncovered := at.liesInFixed() || slices.ContainsFunc(f.hiddenBy, func(path fieldpath.Path) bool {
		cover, _ := root.find(path, in)
		return cover.fixedWithin
	})
	// If the value is unchanged, the old finding was not fixed. This finding has only taken its place.
	return uncovered && !at.fixedWithin && at.held(value)
}
