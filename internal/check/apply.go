package check

import (
	"fmt"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// Apply says how a manifest meets the stored object. The zero value is kubectl's client-side apply.
type Apply struct {
	// Manager is the field manager of a forced server-side apply, or empty.
	Manager string
}

// merge returns the pruned object that reaches admission. A note says if another way to apply is likelier.
func (a Apply) merge(
	sent *unstructured.Unstructured, at target, crd *Schema, by *versionSchema,
) (*unstructured.Unstructured, []string, error) {
	var notes []string
	stored, err := manifest.DecodeAs(at.old, by.version)
	if err != nil {
		return nil, nil, err
	}
	owners := stored.GetManagedFields()
	if a.Manager != "" && len(owners) > 0 {
		if !slices.Contains(appliers(owners), a.Manager) {
			notes = append(notes, "the manager "+plaintext.Quote(a.Manager)+" has never applied this cluster, so it removes no field")
		}
		// Here the API server prunes before it merges, so a null that the merge leaves reaches the schema.
		pruned, _, err := by.coerce(sent)
		if err != nil {
			return nil, nil, err
		}
		merged, err := crd.applyServerSide(stored, pruned, a.Manager)
		return merged, notes, err
	}
	last := []byte(stored.GetAnnotations()[corev1.LastAppliedConfigAnnotation])
	switch managers := appliers(owners); {
	case at.applied != nil:
		last, err = conversion.Convert(at.applied, by.version)
		if err != nil {
			return nil, nil, err
		}
	case len(last) > 0:
	case !at.isLive:
		// Nothing tells which fields of a dump are the user's, so the manifest takes its place.
		pruned, _, err := by.coerce(sent)
		return pruned, nil, err
	case len(managers) > 0:
		notes = append(notes, fmt.Sprintf("kubectl apply keeps the fields that the manifest lacks, but this cluster is applied server-side: "+
			"to see what that would remove, add --server-side --field-manager=%s", plaintext.Quote(managers[0])))
	}
	merged, err := applyClientSide(stored, sent, last)
	if err != nil {
		return nil, nil, err
	}
	merged, _, err = by.coerce(merged)
	return merged, notes, err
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
	modified, err := sent.MarshalJSON()
	if err != nil {
		return nil, err
	}
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(last, modified, current)
	if err != nil {
		return nil, fmt.Errorf("cannot merge it with the stored cluster and its last applied configuration: %w", err)
	}
	encoded, err := jsonpatch.MergePatch(current, patch)
	if err != nil {
		return nil, err
	}
	merged := &unstructured.Unstructured{}
	return merged, merged.UnmarshalJSON(encoded)
}
