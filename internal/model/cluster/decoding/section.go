package decoding

import (
	"reflect"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// Section returns a decoder, as bounded as Decode, for a part of another kind of object that ends up in a cluster's spec.
// The paths of its gaps start with name.
func Section[T any](name string) func(data jsontext.Value) (T, []Gap) {
	shape := sync.OnceValue(func() *shape { return shapeOf(reflect.TypeFor[T](), name) })
	return func(data jsontext.Value) (section T, gaps []Gap) {
		gaps = decodeSection(name, data, shape(), &section)
		return section, gaps
	}
}
