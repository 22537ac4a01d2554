package check

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/tools"
)

// KeepToolMarks copies the labels and annotations that a deployment tool added from the stored object to w.Sent,
// because omitting them from a manifest is not a change. This matters most for a SolrCloud, whose labels are copied to
// the members' pods.
func (w *Write) KeepToolMarks() {
	if w.Sent != nil {
		w.AddToolMarks(w.Sent)
	}
}

// AddToolMarks copies the labels and annotations that a deployment tool added from the stored object to another object.
func (w *Write) AddToolMarks(to *unstructured.Unstructured) {
	var stored metav1.ObjectMeta
	switch {
	case w.StoredCloud != nil:
		stored.Labels, stored.Annotations = w.StoredCloud.GetLabels(), w.StoredCloud.GetAnnotations()
		stored.ManagedFields = w.StoredCloud.GetManagedFields()
	case w.Old != nil && w.OldManifest == nil && w.OldCloud == nil:
		// A SolrCloud's cluster has at least the SolrCloud's labels. Metadata that cannot be read counts as empty.
		_ = json.Unmarshal(w.Old.Metadata.JSON(), &stored)
	}
	labels, annotations := tools.Added(&stored, w.Manifest.IsSolrCloud() && w.StoredCloud == nil)
	copyEntries(to, "labels", stored.Labels, labels)
	copyEntries(to, "annotations", stored.Annotations, annotations)
}

func copyEntries(to *unstructured.Unstructured, section string, from map[string]string, keys []string) {
	for _, key := range keys {
		if value, has := from[key]; has {
			if current, _, _ := unstructured.NestedFieldNoCopy(to.Object, "metadata", section); current == nil {
				unstructured.RemoveNestedField(to.Object, "metadata", section)
			}
			// This fails only on a section of the wrong type, which the schema reports.
			_ = unstructured.SetNestedField(to.Object, value, "metadata", section, key)
		}
	}
}
