package check

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster/decoding"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

// keepDefaultedImage gives a manifest the parts of the stored image that no manifest has named. Applying it leaves
// those as they are, so it would be a false alarm to say that the image changes to today's default.
func keepDefaultedImage(sent *unstructured.Unstructured, old []byte) {
	stored, err := rawjson.ParseResource(old)
	if err != nil {
		// The review reports that.
		return
	}
	for _, part := range []string{"repository", "tag"} {
		path := []string{"spec", "image", part}
		if _, isNamed, _ := unstructured.NestedFieldNoCopy(sent.Object, path...); isNamed {
			continue
		}
		value := rawjson.String(rawjson.Lookup(stored.Spec, "image", part))
		if isApplied, known := decoding.IsApplied(stored, path...); known && !isApplied && value != "" {
			// This fails only on a parent of the wrong type, which the schema reports.
			_ = unstructured.SetNestedField(sent.Object, value, path...)
		}
	}
}
