package render

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/overlays"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
)

// layer is an object or a patch in a file, from which an overlay's object may have a field.
type layer struct {
	*manifest.Object
	locate  locator
	isWhole bool
	target  *overlays.Target
}

// locator finds a path of some YAML in the file that holds it.
type locator func(fieldpath.Path) manifest.Spot

func locatorIn(file string, o *manifest.Object) locator {
	return func(path fieldpath.Path) manifest.Spot {
		place, _ := o.Locate(path)
		return manifest.Spot{File: file, Place: place}
	}
}

// embedded returns the locator for YAML that is the value of a string at host. Only a literal block keeps its lines,
// and a host without a line, which is a whole file.
func embedded(host manifest.Spot, o *manifest.Object) locator {
	return func(path fieldpath.Path) manifest.Spot {
		if host.BlockIndent == 0 && host.Line > 0 {
			return host
		}
		place, _ := o.Locate(path)
		place.Line, place.Column = place.Line+host.Line, place.Column+host.BlockIndent
		place.Excerpt.Before = strings.Repeat(" ", host.BlockIndent) + place.Excerpt.Before
		return manifest.Spot{File: host.File, Place: place}
	}
}

// overlayTracer looks for the last patch or resource that has the field with its rendered value. A field that none has
// comes from a transformer, and so from the kustomization.
func (r *renderer) overlayTracer(o *overlay) func(*manifest.Object, fieldpath.Path) manifest.Spot {
	layersOf := map[*overlays.Kustomization][]layer{}
	return func(object *manifest.Object, path fieldpath.Path) manifest.Spot {
		r.tracing.Lock()
		defer r.tracing.Unlock()
		value, steps := fieldpath.Lookup(object.Object, path)
		var wholes []layer
		for _, k := range r.partsThatMade(object, o.root, false) {
			for _, config := range k.ConfigFiles {
				if file, _ := k.Repository.Open(config); object.GetKind() == "ConfigMap" && value == file.Text() {
					return manifest.Spot{File: o.tree.shown(config)}
				}
			}
			if _, isRead := layersOf[k]; !isRead {
				layersOf[k] = o.layersOf(k)
			}
			for _, l := range layersOf[k] {
				// Every patch has a spec, so a field that is missing from that belongs to the resource.
				isTooShallow := steps < len(path) && steps < 2
				if l.isWhole && l.mayBeOf(object) {
					wholes = append(wholes, l)
				} else if at, has := l.sets(path[:steps], value); has && l.mayBeOf(object) && !isTooShallow {
					return l.locate(at)
				}
			}
		}
		// Of "zk" and "zk-b", only the longer name is that of the object "prod-zk-b".
		slices.SortStableFunc(wholes, func(a, b layer) int { return len(b.GetName()) - len(a.GetName()) })
		for _, l := range wholes {
			own, ownSteps := fieldpath.Lookup(l.Value(), path[:steps])
			if ownSteps == steps && (!fieldpath.IsScalar(value) || isPartOf(own, value)) {
				return l.locate(path[:steps])
			}
		}
		return topOf(o.tree.shown(o.root.File.Path))
	}
}

func topOf(file string) manifest.Spot {
	return manifest.Spot{File: file, Place: manifest.Place{Line: 1, Column: 1}}
}

// partsThatMade returns the kustomizations through which an object may have come, the last to act first.
func (r *renderer) partsThatMade(object *manifest.Object, k *overlays.Kustomization, isPlaced bool) []*overlays.Kustomization {
	name := object.GetName()
	if !strings.Contains(name, k.NamePrefix) || !strings.Contains(name, k.NameSuffix) ||
		!isPlaced && k.Namespace != "" && k.Namespace != object.GetNamespace() {
		return nil
	}
	parts := []*overlays.Kustomization{k}
	for _, part := range slices.Backward(r.index.Parts(k)) {
		parts = append(parts, r.partsThatMade(object, part, isPlaced || k.Namespace != "")...)
	}
	return parts
}

// layersOf returns a kustomization's patches, the last first, and then its resources.
func (o *overlay) layersOf(k *overlays.Kustomization) (layers []layer) {
	for _, patch := range slices.Backward(k.Patches) {
		for _, object := range objectsIn(patch.Content()) {
			locate := locatorIn(o.tree.shown(patch.Path), object)
			if patch.Path == "" {
				locate = embedded(o.entryIn(k, patch.Entry), object)
			}
			layers = append(layers, layer{Object: object, locate: locate, target: patch.Target})
		}
	}
	for _, path := range k.Resources {
		if file, err := k.Repository.Open(path); err == nil && (o.resources[path] != nil || strings.Contains(file.Text(), "ConfigMap")) {
			for _, object := range objectsIn(file) {
				layers = append(layers, layer{Object: object, locate: locatorIn(o.tree.shown(path), object), isWhole: true})
			}
		}
	}
	return layers
}

// entryIn finds the string that is an inline patch.
func (o *overlay) entryIn(k *overlays.Kustomization, entry string) manifest.Spot {
	file := o.tree.shown(k.File.Path)
	for _, object := range objectsIn(k.File) {
		for _, leaf := range fieldpath.Scalars(object.Object) {
			if leaf.Text == entry {
				return locatorIn(file, object)(leaf.Path)
			}
		}
	}
	return topOf(file)
}

func (l layer) mayBeOf(object *manifest.Object) bool {
	if l.target == nil {
		return l.GetKind() == object.GetKind() && strings.Contains(object.GetName(), l.GetName())
	}
	isNamed, _ := regexp.MatchString(l.target.Name, object.GetName())
	return isNamed && l.target.Allows(object.GroupVersionKind().Group, object.GetKind())
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// sets returns where in itself a patch gives a field its value.
func (l layer) sets(path fieldpath.Path, value any) (at fieldpath.Path, ok bool) {
	operations, isJSONPatch := l.Value().([]any)
	if !isJSONPatch {
		own, steps := fieldpath.Lookup(l.Value(), path)
		return path, steps == len(path) && isPartOf(own, value)
	}
	for index, operation := range slices.Backward(operations) {
		fields, _ := operation.(map[string]any)
		pointer, _ := fields["path"].(string)
		names := strings.Split(pointer, "/")[1:]
		shared := min(len(names), len(path))
		leadsThere := slices.EqualFunc(names[:shared], path[:shared], func(name string, step fieldpath.Step) bool {
			return name == "-" || pointerEscapes.Replace(name) == step.Name
		})
		own, steps := fieldpath.Lookup(fields["value"], path[shared:])
		if leadsThere && fields["op"] != "test" && (len(names) > len(path) || steps == len(path)-shared && isPartOf(own, value)) {
			return fieldpath.Path{}.Index(index).Child("value").Join(path[shared:]), true
		}
	}
	return nil, false
}

// isPartOf reports whether the whole has every scalar of the part.
func isPartOf(part, whole any) bool {
	return part != nil && !slices.ContainsFunc(fieldpath.Scalars(part), func(leaf fieldpath.Leaf) bool {
		value, _ := fieldpath.Lookup(whole, leaf.Path)
		return fmt.Sprint(value) != leaf.Text && !strings.HasPrefix(leaf.Path.Last().Name, "$")
	})
}
