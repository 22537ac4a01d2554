package decoding

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

// These field managers apply a manifest with an ordinary update, and leave no copy of it on the object.
var manifestManagers = []string{"helm", "helm-controller", "argocd-controller"}

// IsApplied reports whether a field comes from a manifest that some tool applies, and not from a
// default or a single patch. known is false if the object has no record of who wrote its fields.
func IsApplied(object *rawjson.Resource, path ...string) (applied, known bool) {
	lastApplied := jsontext.Value(rawjson.String(object.Metadata.Get("annotations", corev1.LastAppliedConfigAnnotation)))
	known = lastApplied.IsValid()
	if known && rawjson.Lookup(lastApplied, path...) != nil {
		return true, true
	}
	entries := managersOf(object)
	keys := make([]string, len(path))
	for i, name := range path {
		keys[i] = "f:" + name
	}
	for _, entry := range entries {
		applies := entry.Operation == metav1.ManagedFieldsOperationApply || slices.Contains(manifestManagers, entry.Manager)
		if applies && rawjson.Lookup(entry.Fields, keys...) != nil {
			return true, true
		}
	}
	return false, known || len(entries) > 0
}

type managedFields struct {
	Manager   string                            `json:"manager"`
	Operation metav1.ManagedFieldsOperationType `json:"operation"`
	Fields    jsontext.Value                    `json:"fieldsV1"`
}

func managersOf(object *rawjson.Resource) (entries []managedFields) {
	// Entries that are absent or malformed name no manager.
	_ = json.Unmarshal(object.Metadata.Get("managedFields"), &entries)
	return entries
}

// IsAppliedByHelm4 reports whether Helm applies an object server-side.
func IsAppliedByHelm4(object *rawjson.Resource) bool {
	return bytes.Contains(object.Metadata.Get("managedFields"), []byte(`"helm"`)) &&
		slices.ContainsFunc(managersOf(object), func(entry managedFields) bool {
			return entry.Manager == "helm" && entry.Operation == metav1.ManagedFieldsOperationApply
		})
}
