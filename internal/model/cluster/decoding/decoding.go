// Package decoding turns an object into the operator's Go types, at a bounded cost.
// What those types cannot hold, or is too large to check, is left out and listed.
package decoding

import (
	"reflect"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/pravega/zookeeper-operator/api/v1beta1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

// Object is as much of a v1beta1 object as could be decoded. It has no defaults yet.
type Object struct {
	v1beta1.ZookeeperCluster
	Metadata Metadata
	Gaps     []Gap
}

// Cause is why a part of an object was left out.
type Cause int

const (
	// Undecodable is a value that the operator's types cannot hold.
	Undecodable Cause = iota + 1
	// EndlessQuantity is a quantity that takes too long to parse, here and in the operator.
	EndlessQuantity
	// TooLarge is over a limit of ours.
	TooLarge
)

// Gap is a part of an object that was left out.
type Gap struct {
	Field fieldpath.Path
	Cause Cause
	// Content is the JSON of a value, or a digest of what was too large.
	Content string
	// Detail says what an undecodable value should be, or which limit was passed.
	Detail string
	// Unread is set if a part was too large to scan, so that it may hide an undecodable value.
	Unread bool
}

// These options make the decoder accept the same input as Kubernetes' does.
var options = json.JoinOptions(
	jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true),
	json.WithUnmarshalers(json.UnmarshalFunc(func(text []byte, into *resource.Quantity) error {
		if isEndless(text) {
			return errEndlessQuantity
		}
		return into.UnmarshalJSON(text)
	})),
)

// Decode reads metadata, spec and status.
func Decode(raw *rawjson.Resource) *Object {
	object := &Object{}
	object.readMetadata(raw)
	object.Gaps = decodeSection("spec", raw.Spec, specShape(), &object.Spec)
	if len(raw.Status) > maxStatusSize {
		object.Gaps = append(object.Gaps, Gap{Field: fieldpath.Parse("status"), Cause: TooLarge})
		return object
	}
	object.Gaps = append(object.Gaps, decodeSection("status", raw.Status, statusShape(), &object.Status)...)
	return object
}

// IsTooLarge reports whether a spec is over a limit, without decoding it.
func IsTooLarge(spec jsontext.Value) bool {
	if len(spec) <= alwaysCheap {
		return false
	}
	isTooLarge := func(c cut) bool { return c.Cause == TooLarge }
	return isHuge(spec) || slices.ContainsFunc(screen("spec", spec, specShape(), 0), isTooLarge)
}

func decodeSection[T any](name string, data jsontext.Value, of *shape, into *T) (gaps []Gap) {
	if data == nil {
		return nil
	}
	if len(data) <= alwaysCheap && json.Unmarshal(data, into, options) == nil {
		return nil
	}
	huge, size := hugeParts(name, data, of), len(data)
	data = without(data, huge)
	cuts := screen(name, data, of, size-len(data))
	*into = *new(T)
	if err := json.Unmarshal(without(data, cuts), into, options); err != nil {
		*into = *new(T)
		return []Gap{{Field: fieldpath.Parse(name), Cause: Undecodable, Content: string(data), Detail: "valid JSON"}}
	}
	for _, c := range slices.Concat(huge, cuts) {
		gaps = append(gaps, c.Gap)
		if c.Cause != TooLarge {
			deleteEntry(reflect.ValueOf(into), c.Field[1:])
		}
	}
	return gaps
}

// without returns the JSON with the cuts removed. A later cut may lie within an earlier one.
func without(data []byte, cuts []cut) []byte {
	if len(cuts) == 0 {
		return data
	}
	var kept []byte
	next := 0
	for _, c := range cuts {
		if c.start >= next {
			kept = append(append(kept, data[next:c.start]...), c.replacement...)
			next = c.end
		}
	}
	return append(kept, data[next:]...)
}

// deleteEntry removes a map entry whose null would otherwise be read as a quantity of zero.
func deleteEntry(root reflect.Value, path fieldpath.Path) {
	parent, steps := fieldpath.Reach(root, path.Parent())
	if steps == len(path)-1 && parent.Kind() == reflect.Map && !parent.IsNil() {
		parent.SetMapIndex(reflect.ValueOf(path.Last().Name).Convert(parent.Type().Key()), reflect.Value{})
	}
}

// Section returns a decoder, as bounded as Decode, for a part of another kind of object that ends up in a cluster's
// spec. The paths of its gaps start with name.
func Section[T any](name string) func(data jsontext.Value) (T, []Gap) {
	shape := sync.OnceValue(func() *shape { return shapeOf(reflect.TypeFor[T](), name) })
	return func(data jsontext.Value) (section T, gaps []Gap) {
		gaps = decodeSection(name, data, shape(), &section)
		return section, gaps
	}
}
