package validation

import (
	"reflect"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
)

// side is the old object or the new.
type side struct {
	index int
	root  reflect.Value
}

// place is the same field in the old and the new object. List items are matched by name and map entries by key,
// wherever they stand. Items without a match share one place, since they may have been renamed.
type place struct {
	parent *place
	// values holds what each side has here.
	values [2][]reflect.Value
	below  map[string]*place
	others *place

	// fixed is set if the update removed a finding at this place, and fixedWithin if it removed one at or below it.
	fixed, fixedWithin bool
	oldContents        sets.Set[string]
}

func newPlace(old, now side) *place {
	return &place{values: [2][]reflect.Value{{old.root}, {now.root}}}
}

// find follows a path in the old or the new object as far as it exists, and returns the place and its value.
func (p *place) find(path fieldpath.Path, in side) (*place, reflect.Value) {
	value := in.root
	for _, step := range path {
		next, ok := fieldpath.Follow(value, step)
		if !ok {
			break
		}
		parent := fieldpath.Dereference(value)
		switch {
		case parent.Kind() == reflect.Slice:
			p = p.item(itemName(next))
		case parent.Kind() == reflect.Map && next.Kind() == reflect.String:
			p = p.item(step.Name)
		default:
			p = p.field(step)
		}
		value = next
	}
	return p, value
}

func (p *place) field(step fieldpath.Step) *place {
	if known := p.below[step.Name]; known != nil {
		return known
	}
	next := &place{parent: p}
	for i, values := range p.values {
		for _, value := range values {
			inner, _ := fieldpath.Follow(value, step)
			next.values[i] = append(next.values[i], inner)
		}
	}
	if p.below == nil {
		p.below = map[string]*place{}
	}
	p.below[step.Name] = next
	return next
}

func (p *place) item(name string) *place {
	if p.others == nil {
		p.pairItems()
	}
	if kept := p.below[name]; kept != nil {
		return kept
	}
	return p.others
}

func (p *place) pairItems() {
	p.below, p.others = map[string]*place{}, &place{parent: p}
	for i, collections := range p.values {
		for _, collection := range collections {
			for key, item := range collection.Seq2() {
				name := itemName(item)
				if collection.Kind() == reflect.Map {
					name = key.String()
				}
				if p.below[name] == nil {
					p.below[name] = &place{parent: p}
				}
				p.below[name].values[i] = append(p.below[name].values[i], item)
			}
		}
	}
	for name, item := range p.below {
		if name == "" || len(item.values[0]) != len(item.values[1]) {
			delete(p.below, name)
			for i := range item.values {
				p.others.values[i] = append(p.others.values[i], item.values[i]...)
			}
		}
	}
}

func itemName(item reflect.Value) string {
	name, ok := fieldpath.Follow(item, fieldpath.Step{Name: "name"})
	if !ok || name.Kind() != reflect.String {
		return ""
	}
	return name.String()
}

func (p *place) markFixed() {
	p.fixed = true
	for at := p; at != nil; at = at.parent {
		at.fixedWithin = true
	}
}

func (p *place) liesInFixed() bool {
	for at := p.parent; at != nil; at = at.parent {
		if at.fixed {
			return true
		}
	}
	return false
}

// held reports whether the old object had exactly this value here.
func (p *place) held(value reflect.Value) bool {
	if p.oldContents == nil {
		p.oldContents = sets.New[string]()
		for _, old := range p.values[0] {
			p.oldContents.Insert(content(old))
		}
	}
	return p.oldContents.Has(content(value))
}

func content(value reflect.Value) string {
	if text, ok := fieldpath.ScalarText(value); ok {
		return text
	}
	// These values were decoded from JSON, so encoding them cannot fail.
	encoded, _ := json.Marshal(value.Interface(), json.Deterministic(true))
	return string(encoded)
}
