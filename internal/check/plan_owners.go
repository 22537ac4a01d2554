package check

import (
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// isNotFromOperator returns a filter for the managedFields entries that the operator did not write. The operator is the
// manager that writes the status.
func isNotFromOperator(stored *unstructured.Unstructured) func(metav1.ManagedFieldsEntry) bool {
	all := stored.GetManagedFields()
	return func(entry metav1.ManagedFieldsEntry) bool {
		return !strings.Contains(entry.Manager, "operator") && !slices.ContainsFunc(all, func(other metav1.ManagedFieldsEntry) bool {
			return other.Manager == entry.Manager && other.Subresource != "" && !strings.HasPrefix(other.Manager, "kubectl")
		})
	}
}

func fieldsOf(entry metav1.ManagedFieldsEntry) (fields map[string]any) {
	// An entry that cannot be read owns nothing.
	if encoded, err := json.Marshal(entry.FieldsV1); err == nil {
		_ = json.Unmarshal(encoded, &fields)
	}
	return fields
}

// ownedBy returns the labels and the spec as far as some managers own them, or whole if no owner is recorded.
func ownedBy(stored *unstructured.Unstructured, picks func(metav1.ManagedFieldsEntry) bool) []byte {
	all := map[string]any{"spec": stored.Object["spec"]}
	if labels, has, _ := unstructured.NestedFieldNoCopy(stored.Object, "metadata", "labels"); has {
		all["metadata"] = map[string]any{"labels": labels}
	}
	owned := map[string]any{}
	for _, entry := range stored.GetManagedFields() {
		if picks(entry) {
			addOwned(owned, all, fieldsOf(entry))
		}
	}
	if len(stored.GetManagedFields()) == 0 {
		owned = all
	}
	// Encoding cannot fail, because the value was decoded from JSON.
	encoded, _ := json.Marshal(owned)
	return encoded
}

func addOwned(to, from, fields map[string]any) {
	for name, value := range from {
		below, isOwned := fields["f:"+name].(map[string]any)
		object, isObject := value.(map[string]any)
		switch {
		case !isOwned:
		case !isObject || len(below) == 0:
			to[name] = runtime.DeepCopyJSONValue(value)
		default:
			if _, has := to[name].(map[string]any); !has {
				to[name] = map[string]any{}
			}
			addOwned(to[name].(map[string]any), object, below)
		}
	}
}
