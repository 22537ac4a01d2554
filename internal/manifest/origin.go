package manifest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
)

// Origin says where a rendered file comes from.
type Origin struct {
	// Layers lists the layers in reverse order of application.
	Layers []Layer
	// Deployer is the object that a field comes from if no layer has it. It may be zero.
	Deployer Ref
	// Templates is nil unless Helm has rendered the file. Its keys start with "templates/".
	Templates map[string]Template
}

// Layer is a resource, a patch or some values, from which a rendered object may have a field.
type Layer struct {
	// Host holds the layer at the path At, perhaps as a string of YAML.
	Host Ref
	At   fieldpath.Path
	// Key is set if the layer is one value, which a chart gets at that path.
	Key fieldpath.Path
	// File is set instead of Host, At and Key if a ConfigMap is generated from the file.
	File *File
	// IsBase is set for a resource, and for a chart's own values.
	IsBase bool
	// Kind, Namespace and NameParts select the objects that the layer applies to. An empty field matches any object. A
	// name matches if it contains all NameParts.
	Kind, Namespace string
	NameParts       []string
}

// Location is a position in a named file.
type Location struct {
	File string
	Position
}

func topOf(file string) Location { return Location{file, Position{Line: 1, Column: 1}} }

// content is a parsed layer.
type content struct {
	Layer
	value  any
	locate func(fieldpath.Path) Location
}

func (l Layer) parse() (contents []content) {
	host, err := l.Host.Parse()
	if err != nil {
		return nil
	}
	value, steps := fieldpath.Lookup(host.Value(), l.At)
	text, isText := value.(string)
	switch {
	case steps < len(l.At):
		return nil
	case l.Key != nil:
		for _, step := range slices.Backward(l.Key) {
			value = map[string]any{step.Name: value}
		}
		return []content{{l, value, func(fieldpath.Path) Location { return host.Source(l.At) }}}
	case !isText:
		return []content{{l, value, func(path fieldpath.Path) Location { return host.Source(l.At.Join(path)) }}}
	}
	for _, inner := range New("", text).Objects() {
		contents = append(contents, content{l, inner.Value(), func(path fieldpath.Path) Location { return embedded(host.Source(l.At), inner, path) }})
	}
	return contents
}

// embedded finds a path in YAML that is the value of a string. Only a literal block keeps its lines, and a string
// without a line, which is a whole file.
func embedded(at Location, inner *Object, path fieldpath.Path) Location {
	if at.BlockIndent == 0 && at.Line > 0 {
		return at
	}
	place, _ := inner.Locate(path)
	place.Line, place.Column = place.Line+at.Line, place.Column+at.BlockIndent
	place.Excerpt.Before = strings.Repeat(" ", at.BlockIndent) + place.Excerpt.Before
	return Location{at.File, place}
}

// contents parses the layers that may be the object's, once.
func (o *Object) contents() []content {
	if o.layers == nil {
		o.layers = []content{}
		for _, l := range o.File().Origin.Layers {
			lacks := func(part string) bool { return !strings.Contains(o.GetName(), part) }
			if l.File == nil && (l.Kind == "" || l.Kind == o.GetKind()) && (l.Namespace == "" || l.Namespace == o.GetNamespace()) &&
				!slices.ContainsFunc(l.NameParts, lacks) {
				o.layers = append(o.layers, l.parse()...)
			}
		}
	}
	return o.layers
}

// Source returns where to edit a field: in the object's own file, or in one that it was rendered from.
func (o *Object) Source(path fieldpath.Path) Location {
	own, _ := o.Locate(path)
	origin := o.File().Origin
	if origin == nil {
		return Location{o.File().Path, own}
	}
	trace := o.traceOverlay
	if origin.Templates != nil {
		trace = o.traceValues
	}
	at, isTraced := trace(path)
	if !isTraced {
		if deployer, err := origin.Deployer.Parse(); err == nil {
			at = deployer.Source(fieldpath.Parse("kind"))
		}
	}
	// Only the object's own path tells whether a value may be shown.
	if at.Scalar != own.Scalar {
		own.Excerpt.Value = redact.Hidden
	}
	if at.Excerpt.Value != "" {
		at.Excerpt.Value = own.Excerpt.Value
	}
	at.Scalar = own.Scalar
	return at
}

// traceOverlay looks for the last patch or resource that has the field with its rendered value. A field that none has
// comes from a transformer, and so from the kustomization.
func (o *Object) traceOverlay(path fieldpath.Path) (_ Location, isTraced bool) {
	value, steps := fieldpath.Lookup(o.Object, path)
	for _, l := range o.File().Origin.Layers {
		if l.File != nil && value == l.File.text {
			return Location{File: l.File.Path}, true
		}
	}
	var resources []content
	for _, c := range o.contents() {
		// Every patch has a spec, so a field that is missing from that belongs to the resource.
		if c.IsBase {
			resources = append(resources, c)
		} else if at, sets := patchSets(c.value, path[:steps], value); sets && (steps == len(path) || steps >= 2) {
			return c.locate(at), true
		}
	}
	// Of "zk" and "zk-b", only the longer name is that of the object "prod-zk-b".
	slices.SortStableFunc(resources, func(a, b content) int { return len(strings.Join(b.NameParts, "")) - len(strings.Join(a.NameParts, "")) })
	for _, c := range resources {
		own, ownSteps := fieldpath.Lookup(c.value, path[:steps])
		if ownSteps == steps && (!fieldpath.IsScalar(value) || isPartOf(own, value) || variable.MatchString(fmt.Sprint(own))) {
			return c.locate(path[:steps]), true
		}
	}
	return topOf(o.File().Path), false
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// patchSets returns where in itself a patch gives a field its value.
func patchSets(patch any, path fieldpath.Path, value any) (at fieldpath.Path, ok bool) {
	operations, isJSONPatch := patch.([]any)
	if !isJSONPatch {
		own, steps := fieldpath.Lookup(patch, path)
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
