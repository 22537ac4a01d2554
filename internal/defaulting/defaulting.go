// Package defaulting turns the operator's defaults (WithDefaults in its
// api/v1beta1) into a JSON patch. It adds no defaults of its own beyond the TCP
// protocol, since the Solr operator would undo them in an endless loop.
package defaulting

import (
	"github.com/go-json-experiment/json/jsontext"
	"github.com/pravega/zookeeper-operator/api/v1beta1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

// Replicas is the default size of an ensemble.
const Replicas = 3

// Result is the defaults that one object lacks.
type Result struct {
	// Patch is an RFC 6902 patch, or nil.
	Patch []byte
	// HidesIntent is set if the patch erases something that rules must see: a maxUnavailableReplicas below 1, or an update
	// that dropped replicas or a part of the image.
	HidesIntent bool
}

// Default returns the patch for a v1beta1 object. old is nil on a create.
func Default(object, old *rawjson.Resource, image ImageSource) Result {
	if object.SameSpec(old) || old.BeingDeleted() {
		return Result{}
	}
	var (
		result Result
		ops    patch
		name   jsontext.Value
	)
	// The API server will refuse a name this long, so it is not copied into the defaults.
	if length := len(object.Name()); length > 0 && length <= validation.DNS1123SubdomainMaxLength {
		name = object.Metadata.Get("name")
	}
	if old == nil && object.BeingDeleted() {
		// Kubernetes 1.34 would store it from a server-side apply, and later edits would then pass as part of a deletion.
		ops.remove("/metadata/deletionTimestamp")
	}
	top := section{patch: &ops}
	if object.Spec != nil {
		top.Object = rawjson.Object{{Name: []byte("spec"), Value: object.Spec}}
	}
	top.within("spec", func(spec *section) {
		spec.fillInt("replicas", Replicas)
		raised := fillMaxUnavailable(spec)
		result.HidesIntent = raised || old != nil && spec.Get("replicas") == nil
		spec.within("image", func(s *section) {
			if old == nil {
				fillImage(s, image.Current())
			} else if fillImage(s, image.Chosen()) {
				result.HidesIntent = true
			}
		})
		spec.within("config", fillConfig)
		spec.within("probes", fillProbes)
		spec.within("labels", func(s *section) { fillLabels(s, name) })
		spec.within("pod", func(s *section) { fillPod(s, name) })
		fillPorts(spec)
		fillStorage(spec)
	})
	result.Patch = ops.finish()
	return result
}

// maxUnavailableReplicas is the only field whose present value is replaced. Mutation runs before the schema check, so
// replacing replicas: 0 would shrink a cluster that the schema protects.
func fillMaxUnavailable(spec *section) (raised bool) {
	const name = "maxUnavailableReplicas"
	spec.fillInt(name, 1)
	if value, ok := rawjson.Int(spec.Get(name)); ok && value < 1 {
		spec.patch.append("replace", spec.pointer, name, "1")
		return true
	}
	return false
}

// fillImage reports whether it filled in the repository or the tag.
func fillImage(image *section, defaults Image) (filled bool) {
	for _, part := range [...]struct{ name, value string }{{"repository", defaults.Repository}, {"tag", defaults.Tag}} {
		if part.value != "" && image.Get(part.name) == nil {
			image.fill(part.name, string(rawjson.AppendString(nil, part.value)))
			filled = true
		}
	}
	image.fill("pullPolicy", `"`+v1beta1.DefaultZkContainerPolicy+`"`)
	return filled
}
