package conversion

import (
	"bytes"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
)

// HasV2alpha1Manager reports whether an object's owners still need that version.
func HasV2alpha1Manager(entries []metav1.ManagedFieldsEntry) bool {
	return slices.ContainsFunc(entries,
		func(e metav1.ManagedFieldsEntry) bool { return e.APIVersion == api.V2alpha1.APIVersion() })
}

// ManagedFieldsInV1beta1 translates every entry, so that each manager keeps its fields.
func ManagedFieldsInV1beta1(entries []metav1.ManagedFieldsEntry) ([]metav1.ManagedFieldsEntry, error) {
	var (
		translated []metav1.ManagedFieldsEntry
		sets       []*fieldpath.Set
	)
	for _, entry := range entries {
		set := &fieldpath.Set{}
		if entry.FieldsV1 != nil {
			if err := set.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())); err != nil {
				return nil, fmt.Errorf("reading the fields of manager %q: %w", entry.Manager, err)
			}
		}
		if entry.APIVersion == api.V2alpha1.APIVersion() {
			entry.APIVersion, set = api.V1beta1.APIVersion(), swapSet(set)
		}
		// A manager that updated in both versions has two entries, of which the API server would keep one.
		twin := slices.IndexFunc(translated, func(e metav1.ManagedFieldsEntry) bool {
			sameWriter := e.Manager == entry.Manager && e.Operation == entry.Operation
			return sameWriter && e.Subresource == entry.Subresource && e.APIVersion == entry.APIVersion
		})
		if twin >= 0 {
			sets[twin] = sets[twin].Union(set)
		} else {
			translated, sets = append(translated, entry), append(sets, set)
		}
	}
	for i, set := range sets {
		encoded, err := set.ToJSON()
		if err != nil {
			return nil, err
		}
		translated[i].FieldsV1 = metav1.NewFieldsV1(string(encoded))
	}
	return translated, nil
}

func swapSet(set *fieldpath.Set) *fieldpath.Set {
	swapped := &fieldpath.Set{}
	set.Iterate(func(path fieldpath.Path) {
		path = path.Copy()
		for at, i := root, 0; at != nil && i < len(path) && path[i].FieldName != nil; i++ {
			name := *path[i].FieldName
			path[i].FieldName, at = new(at.swap(name)), at.below[name]
		}
		swapped.Insert(path)
	})
	return swapped
}
