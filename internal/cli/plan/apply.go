package plan

import (
	"fmt"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/managedfields"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

// mergeCluster replaces what the write sends by what an apply would make of it, and returns notes on how it merged.
func (p *Planner) mergeCluster(w *check.Write) (notes []string, err error) {
	version, err := p.Schema.Of(w.Version)
	if err != nil {
		return nil, err
	}
	if w.OldManifest != nil {
		// The old manifest may still ask for a restart, but the operator has reset that field since.
		settled, err := jsonpatch.MergePatch(w.Old.JSON, []byte(`{"spec":{"triggerRollingRestart":null}}`))
		if err != nil {
			return nil, err
		}
		if w.Old, err = rawjson.ParseResource(settled); err != nil {
			return nil, err
		}
	}
	stored, err := conversion.DecodeAs(w.Old.JSON, w.Version)
	if err != nil {
		return nil, err
	}
	notes = p.notesOn(stored)
	last := lastApplied(stored)
	switch {
	case p.isServerSideOn(stored):
		// Here the API server prunes before it merges, so a null that the merge leaves reaches the schema.
		types, err := p.mergeTypes()
		if err == nil {
			w.Sent, err = applyServerSide(types, stored, w.Sent, p.Manager)
		}
		return notes, err
	case w.OldManifest != nil:
		notes = nil
		if last, err = conversion.Convert(w.OldManifest, w.Version); err != nil {
			return nil, err
		}
	case len(last) == 0 && !w.IsLive:
		// A dump does not show which fields the user applied, so the manifest replaces all of it.
		return nil, nil
	}
	// A null in the manifest deletes a field, so the merge takes the manifest before it is pruned.
	sent := w.Manifest.DeepCopy()
	sent.SetNamespace(w.Namespace)
	merged, err := applyClientSide(stored, sent, last)
	if err == nil {
		w.Sent, _, err = version.Prune(merged)
	}
	return notes, err
}

// mergeSolrCloud keeps what others have set on the stored object, which may be nil: losing a label would restart the
// members. Lists are replaced whole, as Solr's CRD does with nearly all that concern ZooKeeper.
func (p *Planner) mergeSolrCloud(w *check.Write, stored *unstructured.Unstructured) (notes []string, err error) {
	if stored == nil {
		return nil, nil
	}
	notes = p.notesOn(stored)
	if p.isServerSideOn(stored) {
		w.Sent, err = applyServerSide(managedfields.NewDeducedTypeConverter(), stored, w.Sent, p.Manager)
	} else {
		w.Sent, err = applyClientSide(stored, w.Sent, lastApplied(stored))
	}
	return notes, err
}

func (p *Planner) isServerSideOn(stored *unstructured.Unstructured) bool {
	return p.Manager != "" && len(stored.GetManagedFields()) > 0
}

// notesOn returns a note if the object seems to be applied in another way than the plan assumes.
func (p *Planner) notesOn(stored *unstructured.Unstructured) []string {
	managers := appliers(stored.GetManagedFields())
	switch isServerSide := p.isServerSideOn(stored); {
	case isServerSide && !slices.Contains(managers, p.Manager):
		return []string{"the manager " + plaintext.Quote(p.Manager) +
			" has never applied this object, so it removes no field"}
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
		// kubectl always sends its last-applied annotation, so its patch never removes the whole map of annotations.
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
	err = merged.UnmarshalJSON(encoded)
	delete(merged.Object, "status")
	return merged, err
}
