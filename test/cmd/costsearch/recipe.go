//go:build unix

package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/pravega/zookeeper-operator/api/v1beta1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
)

// strand fills one path of the spec. Strands that share a list meet in its items, so their sizes can multiply.
type strand struct {
	steps []step
	leaf  reflect.Type
	// unit is repeated length times to make a text or a key. %d in it is the item's index.
	unit   string
	length int
	// longKey says whether the key or the value is the long one, in a map.
	longKey bool
}

// step is a field, and how many items it has if it is a list or a map.
type step struct {
	name  string
	kind  reflect.Kind
	count int
}

var (
	units = []string{
		"", "a", "a", "%d", "a%d", "-", "A", "a.", "a/", "/a%d", "é", `\n`, `\na=1`, `\u0001`, "a b", "=", "In", "hugepages-%d", "a.b/%d",
	}
	quantities = []string{"1", "-1", "1e999", "1e-999", "1e1.5", "1m"}
	counts     = []int{1, 1, 2, 5, 20, 100, 500, 2000}
	lengths    = []int{1, 1, 1, 10, 60, 250, 4000, 100_000}
)

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

// newStrand goes on from a prefix of another strand, which may be empty, to a random leaf.
func newStrand(random *rand.Rand, prefix []step) strand {
	s := strand{unit: pick(random, units), length: pick(random, lengths), longKey: random.IntN(2) == 0}
	at := reflect.TypeFor[v1beta1.ZookeeperClusterSpec]()
	for !isLeaf(at) {
		fields := fieldpath.Fields(at)
		field := pick(random, fields)
		next := step{name: field.Name, count: pick(random, counts)}
		if depth := len(s.steps); depth < len(prefix) {
			next = prefix[depth]
			field = fields[slices.IndexFunc(fields, func(f fieldpath.Field) bool { return f.Name == next.name })]
		}
		at, next.kind = field.Type, field.Type.Kind()
		for at.Kind() == reflect.Pointer || at.Kind() == reflect.Slice || at.Kind() == reflect.Map {
			at = at.Elem()
		}
		s.steps = append(s.steps, next)
		// A list of empty objects is a strand too.
		if next.kind == reflect.Slice && len(s.steps) > len(prefix) && random.IntN(8) == 0 {
			break
		}
	}
	s.leaf = at
	return s
}

func isLeaf(t reflect.Type) bool {
	return t.Kind() != reflect.Struct || len(fieldpath.Fields(t)) == 0 || reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]())
}

func (s strand) String() string {
	var path []string
	for _, step := range s.steps {
		if step.kind == reflect.Slice || step.kind == reflect.Map {
			step.name += fmt.Sprintf("[%d]", step.count)
		}
		path = append(path, step.name)
	}
	return fmt.Sprintf("%s=%q*%d", strings.Join(path, "."), s.unit, s.length)
}

// recipe is a spec.
type recipe []strand

// The API server takes no more.
const maxObject = 3<<20 - 1000

// request is false if the spec would be too large.
func (r recipe) request() (fixtures.Request, bool) {
	var spec strings.Builder
	r.writeMembers(&spec, 0, 0)
	return fixtures.Request{Spec: spec.String()}, spec.Len() <= maxObject
}

func (r recipe) writeMembers(to *strings.Builder, depth, index int) {
	byField := map[string]recipe{}
	for _, s := range r {
		if depth < len(s.steps) {
			byField[s.steps[depth].name] = append(byField[s.steps[depth].name], s)
		}
	}
	for i, name := range slices.Sorted(maps.Keys(byField)) {
		separate(to, i)
		to.WriteString(`"` + name + `":`)
		byField[name].writeField(to, depth, index)
	}
}

func separate(to *strings.Builder, position int) {
	if position > 0 {
		to.WriteByte(',')
	}
}

func (r recipe) writeField(to *strings.Builder, depth, index int) {
	first := r[0]
	step := first.steps[depth]
	brackets := map[reflect.Kind]string{reflect.Slice: "[]", reflect.Map: "{}"}[step.kind]
	if brackets == "" {
		r.writeValue(to, depth, index)
		return
	}
	to.WriteByte(brackets[0])
	for i := 0; i < step.count && to.Len() <= maxObject; i++ {
		separate(to, i)
		switch {
		case step.kind == reflect.Slice:
			r.writeValue(to, depth, i)
		case first.longKey:
			fmt.Fprintf(to, `"%s%d":`, first.text(i), i)
			short := first
			short.length = 1
			recipe{short}.writeValue(to, depth, i)
		default:
			fmt.Fprintf(to, `"a%d":`, i)
			r.writeValue(to, depth, i)
		}
	}
	to.WriteByte(brackets[1])
}

func (r recipe) writeValue(to *strings.Builder, depth, index int) {
	first := r[0]
	switch {
	case depth+1 < len(first.steps) || !isLeaf(first.leaf):
		to.WriteByte('{')
		r.writeMembers(to, depth+1, index)
		to.WriteByte('}')
	case first.leaf == reflect.TypeFor[resource.Quantity]():
		to.WriteString(`"` + quantities[(first.length+len(first.unit))%len(quantities)] + `"`)
	case first.leaf.Kind() == reflect.String, first.leaf == reflect.TypeFor[intstr.IntOrString]():
		to.WriteString(`"` + first.text(index) + `"`)
	case first.leaf.Kind() == reflect.Bool:
		to.WriteString("true")
	case first.leaf.Kind() == reflect.Struct:
		to.WriteString("null")
	default:
		to.WriteString(strconv.Itoa(first.length - 2))
	}
}

func (s strand) text(index int) string {
	return strings.Repeat(strings.ReplaceAll(s.unit, "%d", strconv.Itoa(index)), s.length)
}
