package decoding

import (
	"bytes"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/tools"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

// These field managers apply a manifest with an ordinary update, and leave no copy of it on the object.
var manifestManagers = []string{tools.HelmManager, tools.FluxHelmManager, tools.ArgoManager}

// IsApplied reports whether a field comes from a manifest that some tool applies, and not from a
// default or a single patch. known is false if the object has no record of who wrote its fields.
func IsApplied(object *rawjson.Resource, path ...string) (applied, known bool) {
	lastApplied := jsontext.Value(rawjson.String(object.Metadata.Get("annotations", corev1.LastAppliedConfigAnnotation)))
	known = lastApplied.IsValid()
	if known && rawjson.Lookup(lastApplied, path...) != nil {
		return true, true
	}
	managers := Managers(object)
	for _, m := range managers {
		applies := m.Operation == metav1.ManagedFieldsOperationApply || slices.Contains(manifestManagers, m.Name)
		if applies && m.Owns(path...) {
			return true, true
		}
	}
	return false, known || len(managers) > 0
}

// Manager is an entry of an object's managedFields.
type Manager struct {
	Name      string                            `json:"manager"`
	Operation metav1.ManagedFieldsOperationType `json:"operation"`
	// Time is that of the manager's last change, to the second.
	Time   time.Time      `json:"time"`
	Fields jsontext.Value `json:"fieldsV1"`
}

// Owns reports whether the manager has set the field at a path, or one below it.
func (m Manager) Owns(path ...string) bool {
	keys := make([]string, len(path))
	for i, name := range path {
		keys[i] = "f:" + name
	}
	return rawjson.Lookup(m.Fields, keys...) != nil
}

// Managers returns none if the object's managedFields are absent or malformed.
func Managers(object *rawjson.Resource) (managers []Manager) {
	_ = json.Unmarshal(object.Metadata.Get("managedFields"), &managers)
	return managers
}

// IsAppliedByHelm4 reports whether Helm applies an object server-side.
func IsAppliedByHelm4(object *rawjson.Resource) bool {
	managed := object.Metadata.Get("managedFields")
	return bytes.Contains(managed, []byte(`"helm"`)) && bytes.Contains(managed, []byte(`"Apply"`)) &&
		slices.ContainsFunc(Managers(object), func(m Manager) bool {
			return m.Name == "helm" && m.Operation == metav1.ManagedFieldsOperationApply
		})
}
