package check

import (
	"errors"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

// storedFor returns the object that a write is merged with, in the manifest's version, or nil if there is none.
func storedFor(w *Write) (*unstructured.Unstructured, error) {
	switch {
	case w.Manifest.IsSolrCloud():
		return w.StoredCloud, nil
	case w.Old == nil || w.Sent == nil:
		return nil, nil
	case w.OldManifest != nil:
		// The old manifest may still ask for a restart, but the operator has reset that field since.
		settled, err := jsonpatch.MergePatch(w.Old.JSON, []byte(`{"spec":{"triggerRollingRestart":null}}`))
		if err != nil {
			return nil, err
		}
		if w.Old, err = rawjson.ParseResource(settled); err != nil {
			return nil, err
		}
	}
	return conversion.DecodeAs(w.Old.JSON, w.Version)
}

// merge replaces what a write sends by what a tool would make of it.
func (p *Planner) merge(w *Write, stored *unstructured.Unstructured, by tool) (err error) {
	stored, w.Sent = stored.DeepCopy(), w.Sent.DeepCopy()
	w.KeepToolMarks()
	if by.name != "" || by.manager != "" {
		w.MayUseHelm4 = by.name == helm4
	}
	switch {
	case by.replaces:
		return nil
	case by.manager != "":
		// Here the API server prunes before it merges, so a null that the merge leaves reaches the schema.
		return p.applyServerSide(w, stored, by)
	case w.Manifest.IsSolrCloud():
		w.Sent, err = applyClientSide(stored, w.Sent, by)
		return err
	}

	version, err := p.Schema.Of(w.Version)
	if err != nil {
		return err
	}
	if rawjson.Lookup(by.last, "apiVersion") != nil && (by.sendsOnlyChanges || w.OldManifest != nil) {
		if by.last, err = conversion.Convert(by.last, w.Version); err != nil {
			return err
		}
	}
	// A null in the manifest deletes a field, so the merge takes the manifest before it is pruned.
	sent := w.Manifest.DeepCopy()
	sent.SetNamespace(w.Namespace)
	w.AddToolMarks(sent)
	merged, err := applyClientSide(stored, sent, by)
	if err == nil {
		w.Sent, _, err = version.Prune(merged)
	}
	return err
}

// applyClientSide makes the patch that kubectl or Helm 3 makes for a custom resource.
func applyClientSide(stored, sent *unstructured.Unstructured, by tool) (*unstructured.Unstructured, error) {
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
	var patch []byte
	if by.sendsOnlyChanges {
		patch, err = jsonpatch.CreateMergePatch(by.last, modified)
	} else {
		patch, err = jsonmergepatch.CreateThreeWayJSONMergePatch(by.last, modified, current)
	}
	if err != nil {
		// The library's error prints the documents that it compares.
		return nil, errors.New("cannot merge it with the stored object and its last applied configuration")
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
