package fieldpath

import (
	"reflect"
	"slices"
	"strings"
	"sync"
)

// Field is a struct's field under its JSON name.
type Field struct {
	Name  string
	Type  reflect.Type
	Index []int
}

// Reading tags costs more than all else that is done with a field.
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
