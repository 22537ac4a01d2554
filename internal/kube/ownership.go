package kube

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// FieldManager names our writes in managedFields.
const FieldManager = "zookeeper-webhook"

// Disowned returns managedFields without our entries, and whether that is worth writing. Whoever
// changes a field owns it, and a server-side apply by the object's real owner then conflicts on it.
func Disowned(entries []metav1.ManagedFieldsEntry) (others []metav1.ManagedFieldsEntry, changed bool) {
	others = slices.DeleteFunc(slices.Clone(entries), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == FieldManager
	})
	// With no entry left, the next apply would find every field owned by "before-first-apply".
	return others, len(others) > 0 && len(others) < len(entries)
}
