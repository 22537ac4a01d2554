package check

import (
	"fmt"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/managedfields"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// Apply says how a manifest meets the stored object. The zero value is kubectl's client-side apply.
type Apply struct {
	// Manager is the field manager of a forced server-side apply, or empty.
	Manager string
}

// merge returns the pruned object that reaches admission, and notes on how it was merged.
func (a Apply) merge(
	sent *unstructured.Unstructured, at target, crd *Schema, by *versionSchema,
) (*unstructured.Unstructured, []string, error) {
	stored, err := manifest.DecodeAs(at.old, by.version)
	if err != nil {
		return nil, nil, err
	}
	notes := a.notesOn(stored)
	if a.isServerSideOn(stored) {
		// Here the API server prunes before it merges, so a null that the merge leaves reaches the schema.
		pruned, _, err := by.coerce(sent)
		if err != nil {
			return nil, nil, err
		}
		types, err := crd.mergeTypes()
		if err != nil {
			return nil, nil, err
		}
		merged, err := applyServerSide(types, stored, pruned, a.Manager)
		return merged, notes, err
	}
	last := lastApplied(stored)
	switch {
	case at.applied != nil:
		notes = nil
		last, err = conversion.Convert(at.applied, by.version)
		if err != nil {
			return nil, nil, err
		}
	case len(last) == 0 && !at.isLive:
		// Nothing tells which fields of a dump are the user's, so the manifest takes its place.
		pruned, _, err := by.coerce(sent)
		return pruned, nil, err
	}
	merged, err := applyClientSide(stored, sent, last)
	if err != nil {
		return nil, nil, err
	}
	merged, _, err = by.coerce(merged)
	return merged, notes, err
}

// mergeWithoutSchema takes each list as one value, as Solr's CRD does with nearly all that concern ZooKeeper.
func (a Apply) mergeWithoutSchema(stored, sent *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if a.isServerSideOn(stored) {
		return applyServerSide(managedfields.NewDeducedTypeConverter(), stored, sent, a.Manager)
	}
	return applyClientSide(stored, sent, lastApplied(stored))
}

func (a Apply) isServerSideOn(stored *unstructured.Unstructured) bool {
	return a.Manager != "" && len(stored.GetManagedFields()) > 0
}

// notesOn says if another way to apply is likelier.
func (a Apply) notesOn(stored *unstructured.Unstructured) []string {
	managers := appliers(stored.GetManagedFields())
	switch isServerSide := a.isServerSideOn(stored); {
	case isServerSide && !slices.Contains(managers, a.Manager):
		return []string{"the manager " + plaintext.Quote(a.Manager) + " has never applied this object, so it removes no field"}
	case !isServerSide && len(managers) > 0 && len(lastApplied(stored)) == 0:
		return []string{"kubectl apply keeps the fields that the manifest lacks, but this object is applied server-side: " +
			"to see what that would remove, add --server-side --field-manager=" + plaintext.Quote(managers[0])}
	}
	return nil
}

func lastApplied(stored *unstructured.Unstructured) []byte {
	return []byte(stored.GetAnnotations()[corev1.LastAppliedConfigAnnotation])
}

func appliers(owners []metav1.ManagedFieldsEntry) (managers []string) {
	for _, owner := range owners {
		if owner.Operation == metav1.ManagedFieldsOperationApply && owner.Subresource == "" {
			managers = append(managers, owner.Manager)
		}
	}
	return managers
}

// applyClientSide makes the patch that kubectl makes for a custom resource.
func applyClientSide(stored, sent *unstructured.Unstructured, last []byte) (*unstructured.Unstructured, error) {
	stored.SetManagedFields(nil)
	current, err := stored.MarshalJSON()
	if err != nil {
		return nil, err
	}
	if len(sent.GetAnnotations()) == 0 {
		// kubectl always sends one of its own, so its patch never removes other people's with the whole map.
		sent.SetAnnotations(map[string]string{})
	}
	modified, err := sent.MarshalJSON()
	if err != nil {
		return nil, err
	}
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(last, modified, current)
	if err != nil {
		return nil, fmt.Errorf("cannot merge it with the stored object and its last applied configuration: %w", err)
	}
	encoded, err := jsonpatch.MergePatch(current, patch)
	if err != nil {
		return nil, err
	}
	merged := &unstructured.Unstructured{}
	return merged, merged.UnmarshalJSON(encoded)
}
