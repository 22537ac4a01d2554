package manifest

import (
	"fmt"
	"maps"
	"strings"

	"github.com/agnivade/levenshtein"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
)

// Object is one Kubernetes object in a document.
type Object struct {
	unstructured.Unstructured
	document *Document
	node     *node
}

// Objects returns the document's object, or the items of a list.
func (d *Document) Objects() []*Object {
	if d.IsEmpty() {
		return nil
	}
	return d.objectsAt(d.root, d.value)
}

func (d *Document) objectsAt(at *node, value any) (objects []*Object) {
	fields, _ := value.(map[string]any)
	object := &Object{unstructured.Unstructured{Object: fields}, d, at}
	items, hasItems := fields["items"].([]any)
	list := d.entriesOf(at)["items"].value
	if !hasItems || !strings.HasSuffix(object.GetKind(), "List") || list == nil || len(resolve(list).Content) != len(items) {
		return []*Object{object}
	}
	for i, item := range items {
		objects = append(objects, d.objectsAt(resolve(list).Content[i], item)...)
	}
	return objects
}

// Version returns a ZookeeperCluster's version. ok is false for anything else.
func (o *Object) Version() (version api.Version, ok bool) {
	version, err := api.ParseAPIVersion(o.GetAPIVersion())
	return version, err == nil && o.GetKind() == api.Kind
}

func (d *Document) eachCluster(visit func(*Object, api.Version) error) (clusters int, err error) {
	for _, o := range d.Objects() {
		if version, isCluster := o.Version(); isCluster {
			if clusters++; err == nil {
				err = visit(o, version)
			}
		}
	}
	return clusters, err
}

// replace puts a cluster, in the given version, in the object's place within its document's value.
func (o *Object) replace(encoded []byte, version api.Version) error {
	replacement, err := decodeAs(encoded, version)
	if err == nil {
		clear(o.Object)
		maps.Copy(o.Object, replacement.Object)
	}
	return err
}

const mostSlips = 3

func isNear(typed, meant string) bool {
	return len(typed) <= len(meant)+mostSlips && levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(meant)) <= mostSlips
}

// nearMiss says what is wrong with an object that was meant as a ZookeeperCluster.
// Other operators have a kind of that name too, in groups of their own.
func (o *Object) nearMiss() (field, message string) {
	apiVersion, kind := o.GetAPIVersion(), o.GetKind()
	group, _, _ := strings.Cut(apiVersion, "/")
	nearGroup := isNear(group, api.Group) || strings.HasSuffix(group, "pravega.io") && isNear(kind, api.Kind)
	_, wrongVersion := api.ParseAPIVersion(apiVersion)
	switch _, isCluster := o.Version(); {
	case isCluster, kind == api.Kind+"List", nearGroup && group != api.Group && !strings.HasPrefix(strings.ToLower(kind), "z") && kind != "":
	case wrongVersion != nil && (nearGroup || isNear(kind, api.Kind) && !strings.Contains(group, ".")):
		return "apiVersion", fmt.Sprintf("no cluster serves %s as %.80q: write apiVersion: %s", api.Kind, apiVersion, api.V1beta1.APIVersion())
	case nearGroup:
		return "kind", fmt.Sprintf("this group has no kind %.80q: write kind: %s", kind, api.Kind)
	}
	return "", ""
}
