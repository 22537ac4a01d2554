package manifest

import (
	"cmp"
	"iter"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
)

// Object is one Kubernetes object in a document.
type Object struct {
	unstructured.Unstructured
	document *Document
	node     *node
	// index is its place among the document's objects.
	index int
	// layers is nil until the object is first traced to its origin.
	layers []content
}

// Objects returns the document's object, or the items of a list.
func (d *Document) Objects() []*Object {
	if d.IsEmpty() {
		return nil
	}
	objects := d.objectsAt(d.root, d.value)
	for i, o := range objects {
		o.index = i
	}
	return objects
}

// Objects leaves out the documents that cannot be parsed.
func (f *File) Objects() (objects []*Object) {
	for d := range f.Split() {
		if d.ParseTemplate() == nil {
			objects = append(objects, d.Objects()...)
		}
	}
	return objects
}

func (d *Document) objectsAt(at *node, value any) (objects []*Object) {
	fields, _ := value.(map[string]any)
	object := &Object{Unstructured: unstructured.Unstructured{Object: fields}, document: d, node: at}
	items, hasItems := fields["items"].([]any)
	if !hasItems || !strings.HasSuffix(object.GetKind(), "List") {
		return []*Object{object}
	}
	list := d.entriesOf(at)["items"].value
	if list == nil || len(resolve(list).Content) != len(items) {
		return []*Object{object}
	}
	for i, item := range items {
		objects = append(objects, d.objectsAt(resolve(list).Content[i], item)...)
	}
	return objects
}

// nameItems does as kubectl does with the API server's own lists, such as ZookeeperClusterList, which name the kind
// only once.
func nameItems(value any) {
	list, _ := value.(map[string]any)
	kind, _ := list["kind"].(string)
	items, _ := list["items"].([]any)
	itemKind, isList := strings.CutSuffix(kind, "List")
	if !isList {
		return
	}
	for _, value := range items {
		fields, _ := value.(map[string]any)
		item := unstructured.Unstructured{Object: fields}
		if fields != nil && itemKind != "" && item.GetKind()+item.GetAPIVersion() == "" {
			fields["kind"], fields["apiVersion"] = itemKind, list["apiVersion"]
		}
		nameItems(value)
	}
}

// Version returns a ZookeeperCluster's version. ok is false for anything else.
func (o *Object) Version() (version api.Version, ok bool) {
	version, err := api.ParseAPIVersion(o.GetAPIVersion())
	return version, err == nil && o.GetKind() == api.Kind
}

// Clusters yields the document's ZookeeperClusters, each with its version.
func (d *Document) Clusters() iter.Seq2[*Object, api.Version] {
	return func(yield func(*Object, api.Version) bool) {
		for _, o := range d.Objects() {
			version, isCluster := o.Version()
			if isCluster && !yield(o, version) {
				return
			}
		}
	}
}

// File returns the file that the object is in.
func (o *Object) File() *File { return o.document.file }

// DisplayName returns the object's name, or else the prefix from which that will be generated.
func (o *Object) DisplayName() string { return cmp.Or(o.GetName(), o.GetGenerateName()) }

// IsCheckedKind reports whether the object is a ZookeeperCluster or a SolrCloud.
func (o *Object) IsCheckedKind() bool {
	_, isCluster := o.Version()
	return isCluster || o.IsSolrCloud()
}

// IsSolrCloud reports whether the object is a SolrCloud.
func (o *Object) IsSolrCloud() bool {
	return o.GetAPIVersion() == solr.APIVersion && o.GetKind() == solr.Kind
}

// Problem puts an error at the object's first line.
func (o *Object) Problem(err error) *Problem { return o.document.problem(o.node.Line, "%v", err) }

// Replace puts a cluster, in the given version, in the object's place within its document's value.
func (o *Object) Replace(encoded []byte, version api.Version) error {
	replacement, err := conversion.DecodeAs(encoded, version)
	if err != nil {
		return err
	}
	clear(o.Object)
	maps.Copy(o.Object, replacement.Object)
	return nil
}

// Text returns the document that holds the object.
func (o *Object) Text() string { return o.document.text }

// Value returns what the object's place in its document holds, which need not be a mapping.
func (o *Object) Value() any {
	if o.Object == nil && o.node == o.document.root {
		return o.document.value
	}
	return o.Object
}
