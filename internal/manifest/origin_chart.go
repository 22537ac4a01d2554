package manifest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
)

// Template is a file of a chart that renders objects.
type Template struct {
	// File is where to report a field that comes from no value. It may be empty.
	File string
	// Reads has the paths of the values that the template uses.
	Reads []fieldpath.Path
	// Renames is set for a stock chart. It has a field and the value that sets it, the most specific first.
	Renames [][2]string
	// IsComplete is set if the chart reads no other value than those in Reads.
	IsComplete bool
}

var sourceComment = regexp.MustCompile(`(?m)^# Source: [^/\n]+/((?:charts/[^/\n]+/)*)(templates/.+?)\r?$`)

// template returns the object's template, and the path of its subchart's values. A post-renderer drops the comment that
// names the template. The entry with the empty name is then used instead.
func (o *Object) template() (_ Template, prefix fieldpath.Path) {
	origin, source := o.File().Origin, sourceComment.FindStringSubmatch(o.Text())
	switch {
	case origin == nil:
		return Template{}, nil
	case source == nil:
		return origin.Templates[""], nil
	}
	for _, name := range strings.Split(source[1], "charts/")[1:] {
		prefix = prefix.Child(strings.TrimSuffix(name, "/"))
	}
	return origin.Templates[source[2]], prefix
}

// ValuePath returns the value that sets a field in a stock chart, and otherwise the field itself.
func (o *Object) ValuePath(field fieldpath.Path) fieldpath.Path {
	template, prefix := o.template()
	for _, pair := range template.Renames {
		if rest, ok := field.Cut(fieldpath.Parse(pair[0])); ok && len(rest)+len(pair[1]) > 0 {
			return prefix.Join(fieldpath.Parse(pair[1])).Join(rest)
		}
	}
	return field
}

// traceValues looks for the value that plainly sets a field: the template names it, and the field has its text.
func (o *Object) traceValues(path fieldpath.Path) (_ Location, isTraced bool) {
	template, prefix := o.template()
	fallback := topOf(o.File().Path)
	if template.File != "" {
		fallback = topOf(template.File)
	}
	value, steps := fieldpath.Lookup(o.Object, path)
	if steps < len(path) && steps < 2 {
		return fallback, false
	}
	path = path[:steps]
	valuePath := o.ValuePath(path)
	for _, c := range o.contents() {
		if _, steps := fieldpath.Lookup(c.value, valuePath); steps == len(valuePath) && !valuePath.Equal(path) {
			return c.locate(valuePath), true
		}
		own, steps := fieldpath.Lookup(c.value, prefix)
		if steps == len(prefix) {
			if at := template.bestMatch(own, path, fmt.Sprint(value)); at != nil {
				return c.locate(prefix.Join(at)), true
			}
		}
	}
	return fallback, false
}

// bestMatch returns the one value that is most like a field, or nil. The whole text counts more than a part of it, and
// then each name that their paths share.
func (t Template) bestMatch(values any, field fieldpath.Path, text string) (best fieldpath.Path) {
	most := 0
	var visit func(at fieldpath.Path, value any)
	visit = func(at fieldpath.Path, value any) {
		score := 0
		if own := fmt.Sprint(value); own == text {
			score = 2 + len(slices.DeleteFunc(slices.Clone(at), func(step fieldpath.Step) bool { return !field.HasField(step.Name) }))
		} else if fieldpath.IsScalar(value) && own != "" && strings.Contains(text, own) && !strings.HasPrefix(text, "map[") {
			score = 1
		}
		switch {
		case !slices.ContainsFunc(t.Reads, at.HasPrefix):
		case score > most:
			best, most = at, score
		case score == most:
			best = nil
		}
		for step, child := range fieldpath.Children(value) {
			visit(at.Join(fieldpath.Path{step}), child)
		}
	}
	visit(nil, values)
	return best
}

// UnreadValue is a key that the chart ignores.
type UnreadValue struct {
	Location
	Path fieldpath.Path
	// Siblings are the keys that the chart reads in that place.
	Siblings []string
}

// UnreadValues is empty unless all that the object's chart reads is known.
func (o *Object) UnreadValues() (unread []UnreadValue) {
	template, prefix := o.template()
	if !template.IsComplete {
		return nil
	}
	var visit func(c content, at fieldpath.Path)
	visit = func(c content, at fieldpath.Path) {
		var siblings []string
		for _, read := range template.Reads {
			if rest, _ := read.Cut(at); len(rest) > 0 && read.HasPrefix(at) {
				siblings = append(siblings, rest[0].Name)
			}
		}
		values, steps := fieldpath.Lookup(c.value, prefix.Join(at))
		for step, child := range fieldpath.Children(values) {
			path := prefix.Join(at).Child(step.Name)
			// Helm itself reads the first, and a parent chart's condition usually the second.
			isReadByHelm := len(at) == 0 && (step.Name == "global" || step.Name == "enabled" && prefix != nil)
			switch {
			case siblings == nil || steps < len(path)-1 || child == nil || child == "" || isReadByHelm:
			case slices.Contains(siblings, step.Name):
				visit(c, at.Child(step.Name))
			default:
				unread = append(unread, UnreadValue{c.locate(path), path, siblings})
			}
		}
	}
	for _, c := range o.contents() {
		if !c.IsBase || prefix != nil {
			visit(c, nil)
		}
	}
	return unread
}
