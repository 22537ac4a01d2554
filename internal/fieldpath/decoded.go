package fieldpath

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
)

// The functions in this file work on decoded JSON, where a field and a map key look the same.

// Lookup follows a path through decoded JSON as far as the path exists, and returns the number of steps taken.
func Lookup(value any, path Path) (reached any, steps int) {
	for i, step := range path {
		var next any
		switch parent := value.(type) {
		case map[string]any:
			next = parent[step.Name]
		case []any:
			if index, err := strconv.Atoi(step.Name); err == nil && index >= 0 && index < len(parent) {
				next = parent[index]
			}
		}
		if next == nil {
			return value, i
		}
		value = next
	}
	return value, len(path)
}

// Children yields the entries of a decoded object by name, or the items of a list.
func Children(value any) iter.Seq2[Step, any] {
	return func(yield func(Step, any) bool) {
		object, _ := value.(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(object)) {
			if !yield(Step{Name: name}, object[name]) {
				return
			}
		}
		list, _ := value.([]any)
		for index, item := range list {
			if !yield(Step{Name: strconv.Itoa(index), Bracketed: true}, item) {
				return
			}
		}
	}
}

// IsScalar is false for null, an object and a list.
func IsScalar(value any) bool {
	switch value.(type) {
	case nil, map[string]any, []any:
		return false
	}
	return true
}

// Scalars lists the scalars at and below a decoded value, in a stable order.
func Scalars(value any) []Leaf { return appendScalars(nil, nil, value) }

func appendScalars(leaves []Leaf, at Path, value any) []Leaf {
	if IsScalar(value) {
		return append(leaves, Leaf{slices.Clone(at), fmt.Sprint(value)})
	}
	for step, child := range Children(value) {
		leaves = appendScalars(leaves, append(at, step), child)
	}
	return leaves
}

// Replaced returns a copy of a decoded value with a replacement at an existing path. The rest is shared with the original.
func Replaced(value any, path Path, replacement any) any {
	if len(path) == 0 {
		return replacement
	}
	if list, isList := value.([]any); isList {
		index, _ := strconv.Atoi(path[0].Name)
		list = slices.Clone(list)
		list[index] = Replaced(list[index], path[1:], replacement)
		return list
	}
	object := maps.Clone(value.(map[string]any))
	object[path[0].Name] = Replaced(object[path[0].Name], path[1:], replacement)
	return object
}
