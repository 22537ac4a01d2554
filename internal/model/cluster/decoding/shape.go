package decoding

import (
	"reflect"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/pravega/zookeeper-operator/api/v1beta1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
)

type kind int

const (
	structure kind = iota
	list
	mapping
	text
	boolean
	integer
	quantity
	intOrString
	// custom has a decoder of its own, such as a time.
	custom
)

// shape is one place in the operator's types: what JSON fits there, and what it costs to check.
type shape struct {
	kind   kind
	goType reflect.Type
	price
	maxItems int
	fields   map[string]*shape
	item     *shape
}

var (
	specShape   = sync.OnceValue(func() *shape { return shapeOf(reflect.TypeFor[v1beta1.ZookeeperClusterSpec](), "") })
	statusShape = sync.OnceValue(func() *shape { return shapeOf(reflect.TypeFor[v1beta1.ZookeeperClusterStatus](), "") })
)

// shapeOf describes a type at a place, which is the last two field names that lead to it.
func shapeOf(goType reflect.Type, place string) *shape {
	if goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	s := &shape{kind: kindOf(goType), goType: goType, maxItems: itemLimit(place)}
	s.price = priceOf(s.kind, place)
	switch s.kind {
	case structure:
		s.fields = map[string]*shape{}
		for _, field := range fieldpath.Fields(goType) {
			s.fields[field.Name] = shapeOf(field.Type, lastName(place)+"."+field.Name)
		}
	case list, mapping:
		s.item = shapeOf(goType.Elem(), place)
	}
	return s
}

func kindOf(goType reflect.Type) kind {
	switch {
	case goType == reflect.TypeFor[resource.Quantity]():
		return quantity
	case goType == reflect.TypeFor[intstr.IntOrString]():
		return intOrString
	case reflect.PointerTo(goType).Implements(reflect.TypeFor[json.Unmarshaler]()):
		return custom
	}
	switch goType.Kind() {
	case reflect.Struct:
		return structure
	case reflect.Slice:
		return list
	case reflect.Map:
		return mapping
	case reflect.String:
		return text
	case reflect.Bool:
		return boolean
	default:
		return integer
	}
}

// holds reports whether the operator can decode a value that is neither null, nor the list or object that s expects.
func (s *shape) holds(value jsontext.Value) bool {
	switch s.kind {
	case text:
		return value.Kind() == '"'
	case boolean:
		return value.Kind() == 't' || value.Kind() == 'f'
	case integer:
		return isInteger(value, s.goType.Bits())
	case intOrString:
		return value.Kind() == '"' || isInteger(value, 32)
	case quantity:
		return isQuantity(value)
	case custom:
		return json.Unmarshal(value, reflect.New(s.goType).Interface()) == nil
	default:
		return false
	}
}

func isInteger(value jsontext.Value, bits int) bool {
	_, err := strconv.ParseInt(string(value), 10, bits)
	return err == nil
}

// describe says what to write here.
func (s *shape) describe() string {
	switch s.kind {
	case quantity:
		return "a quantity such as 512Mi or 20Gi"
	case intOrString:
		return "a name, or a whole number that fits 32 bits"
	case integer:
		return "a whole number up to " + strconv.FormatUint(1<<(s.goType.Bits()-1)-1, 10)
	case text:
		return "a string in quotes"
	case boolean:
		return "true or false"
	case list:
		return "a list"
	default:
		return "an object"
	}
}
