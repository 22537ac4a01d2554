package conversion

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
)

// likeKubernetes gives the bytes that its encoder would, by which the size of a spec is measured, in less than half the time.
var likeKubernetes = json.JoinOptions(json.Deterministic(true), json.FormatNilMapAsNull(true), json.FormatNilSliceAsNull(true),
	jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true), jsontext.AllowInvalidUTF8(true))

// EncodeAs returns a cluster's JSON in the given version. An object of another kind keeps its own.
func EncodeAs(cluster *unstructured.Unstructured, version api.Version) ([]byte, error) {
	encoded, err := json.Marshal(cluster.Object, likeKubernetes)
	if err != nil || cluster.GetKind() != api.Kind || cluster.GetAPIVersion() == version.APIVersion() {
		return encoded, err
	}
	return Convert(encoded, version)
}

// DecodeAs reads a cluster's JSON into the given version.
func DecodeAs(encoded []byte, version api.Version) (*unstructured.Unstructured, error) {
	converted, err := Convert(encoded, version)
	if err != nil {
		return nil, err
	}
	var cluster unstructured.Unstructured
	return &cluster, utiljson.Unmarshal(converted, &cluster.Object)
}
