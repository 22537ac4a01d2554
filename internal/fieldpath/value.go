package fieldpath

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Follow takes one step into a Go value, naming fields as JSON does. A field or
// key that is unset yields its zero value. It fails if the type has no such place.
func Follow(value reflect.Value, step Step) (reflect.Value, bool) {
	value = Dereference(value)
	switch value.Kind() {
	case reflect.Struct:
		for _, field := range Fields(value.Type()) {
			if field.Name == step.Name && !step.Bracketed {
				return value.FieldByIndex(field.Index), true
			}
		}
	case reflect.Slice:
		if index, ok := step.Index(); ok && index < value.Len() {
			return value.Index(index), true
		}
	case reflect.Map:
		if !step.Bracketed {
			break
		}
		if entry := value.MapIndex(reflect.ValueOf(step.Name).Convert(value.Type().Key())); entry.IsValid() {
			return entry, true
		}
		return reflect.Zero(value.Type().Elem()), true
	}
	return value, false
}

// Reach follows a path as far as the value has it, and returns the number of steps taken.
func Reach(value reflect.Value, path Path) (reached reflect.Value, steps int) {
	for i, step := range path {
		next, ok := Follow(value, step)
		if !ok {
			return value, i
		}
		value = next
	}
	return value, len(path)
}

// Leaf is a scalar that is set, with its path from where the walk began.
type Leaf struct {
	Path Path
	Text string
}

// Leaves lists the scalars below value, in a stable order.
func Leaves(value reflect.Value) []Leaf {
	return appendLeaves(nil, nil, value)
}

func appendLeaves(leaves []Leaf, at Path, value reflect.Value) []Leaf {
	inMap := len(at) > 0 && at[len(at)-1].Bracketed
	if value.IsZero() && !inMap {
		return leaves
	}
	value = Dereference(value)
	if text, ok := scalarText(value); ok {
		return append(leaves, Leaf{slices.Clone(at), text})
	}
	switch value.Kind() {
	case reflect.Struct:
		for _, field := range Fields(value.Type()) {
			leaves = appendLeaves(leaves, append(at, Step{Name: field.Name}), value.FieldByIndex(field.Index))
		}
	case reflect.Slice:
		for i := range value.Len() {
			leaves = appendLeaves(leaves, append(at, Step{strconv.Itoa(i), true}), value.Index(i))
		}
	case reflect.Map:
		keys := value.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, key := range keys {
			leaves = appendLeaves(leaves, append(at, Step{key.String(), true}), value.MapIndex(key))
		}
	}
	return leaves
}

// ScalarText prints a string, number, boolean or quantity, or a pointer to one.
func ScalarText(value reflect.Value) (string, bool) {
	if !value.IsValid() || value.Kind() == reflect.Pointer && value.IsNil() {
		return "", false
	}
	return scalarText(Dereference(value))
}

// Kubernetes' struct types that are scalars in JSON announce it with this method.
type scalarStruct interface {
	fmt.Stringer
	OpenAPISchemaType() []string
}

func scalarText(value reflect.Value) (string, bool) {
	switch {
	case value.Kind() == reflect.String:
		return value.String(), true
	case value.Kind() == reflect.Bool:
		return strconv.FormatBool(value.Bool()), true
	case value.CanInt():
		return strconv.FormatInt(value.Int(), 10), true
	case value.Kind() == reflect.Struct && reflect.PointerTo(value.Type()).Implements(reflect.TypeFor[scalarStruct]()):
		pointer := reflect.New(value.Type())
		pointer.Elem().Set(value)
		return pointer.Interface().(scalarStruct).String(), true
	}
	return "", false
}

// Dereference follows pointers, and returns the zero value for nil.
func Dereference(value reflect.Value) reflect.Value {
	for value.Kind() == reflect.Pointer {
		if value.IsNil() {
			return reflect.Zero(value.Type().Elem())
		}
		value = value.Elem()
	}
	return value
}

// Field is a struct's field under its JSON name.
type Field struct {
	Name  string
	Type  reflect.Type
	Index []int
}

// Fields are cached, since reading struct tags costs more than everything else here.
var fieldsByType sync.Map

// Fields lists a struct's fields, with embedded structs flattened.
func Fields(structType reflect.Type) []Field {
	if known, ok := fieldsByType.Load(structType); ok {
		return known.([]Field)
	}
	var fields []Field
	for field := range structType.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case name != "":
			fields = append(fields, Field{name, field.Type, field.Index})
		case field.Anonymous && field.Type.Kind() == reflect.Struct:
			for _, inner := range Fields(field.Type) {
				fields = append(fields, Field{inner.Name, inner.Type, slices.Concat(field.Index, inner.Index)})
			}
		}
	}
	fieldsByType.Store(structType, fields)
	return fields
}
