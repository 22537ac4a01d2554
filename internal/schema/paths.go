package schema

import (
	"maps"
	"slices"
	"strconv"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
)

// A map key may hold dots or brackets, so a path that Kubernetes prints is ambiguous. These functions resolve it by
// looking at the object.

// appendPruned lists the keys of sent that kept lacks. The walk reuses at, and copies only what it lists.
func appendPruned(pruned []fieldpath.Path, at fieldpath.Path, sent, kept any) []fieldpath.Path {
	switch sent := sent.(type) {
	case map[string]any:
		keptFields, _ := kept.(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(sent)) {
			below := at
			below = append(below, fieldpath.Step{Name: name})
			if value, isKept := keptFields[name]; isKept {
				pruned = appendPruned(pruned, below, sent[name], value)
			} else {
				pruned = append(pruned, slices.Clone(below))
			}
		}
	case []any:
		keptItems, _ := kept.([]any)
		for i, item := range keptItems {
			pruned = appendPruned(pruned, append(at, fieldpath.Step{Name: strconv.Itoa(i), Bracketed: true}), sent[i], item)
		}
	}
	return pruned
}

// pathIndex has the places in an object, by their text.
type pathIndex map[string]fieldpath.Path

// No field of a pod is deeper than this, and the index grows with the square of the depth.
const maxIndexDepth = 20

func indexPaths(object map[string]any) pathIndex {
	index := pathIndex{}
	index.add(nil, object)
	return index
}

func (index pathIndex) add(at fieldpath.Path, value any) {
	// If two places print the same, take the deeper one, since that is the one that a schema knows.
	if text := at.String(); len(at) > len(index[text]) {
		index[text] = at
	}
	if len(at) == maxIndexDepth {
		return
	}
	for step, child := range fieldpath.Children(value) {
		index.add(at.Join(fieldpath.Path{step}), child)
	}
}

// path returns the place that Kubernetes means by text, which need not be in the object.
func (index pathIndex) path(text string) fieldpath.Path {
	if path, ok := index[text]; ok {
		return path
	}
	return fieldpath.Parse(text)
}
