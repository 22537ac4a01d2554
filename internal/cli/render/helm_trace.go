package render

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/utils/ptr"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
)

// Each try is a run of Helm. These limit them for one field, and for one installation.
const maxTriesForField, maxTries = 4, 32

// tracer finds the value from which a field comes. A template may do anything with its values, so it changes the
// likely ones, and sees whether the field follows.
type tracer struct {
	*installation
	mutex sync.Mutex
	tries int
	known map[string]*manifest.Spot
}

// origin takes the place for a field that comes from no value.
func (in *installation) origin(ctx context.Context, fallback func(*manifest.Object) manifest.Spot) *manifest.Origin {
	t := &tracer{installation: in, known: map[string]*manifest.Spot{}}
	return &manifest.Origin{
		Namespace: in.namespace, Spell: in.chart.spell,
		Trace: func(o *manifest.Object, path fieldpath.Path) manifest.Spot {
			t.mutex.Lock()
			defer t.mutex.Unlock()
			key := o.GetKind() + " " + o.GetName() + " " + path.String()
			if _, isKnown := t.known[key]; !isKnown {
				t.known[key] = t.trace(ctx, o, path)
			}
			return ptr.Deref(t.known[key], fallback(o))
		},
	}
}

type candidate struct {
	// source is an index of the values.
	source   int
	path     fieldpath.Path
	likeness int
}

func (t *tracer) trace(ctx context.Context, o *manifest.Object, path fieldpath.Path) *manifest.Spot {
	value, steps := fieldpath.Lookup(o.Object, path)
	if steps < len(path) && (steps < 2 || path[:steps].Equal(solr.Provided)) {
		// No value has set this field, nor anything near it.
		return nil
	}
	path = path[:steps]
	type pair struct {
		candidate
		leaf fieldpath.Leaf
	}
	var pairs []pair
	leaves := fieldpath.Scalars(value)
	for _, leaf := range leaves[:min(len(leaves), maxTries)] {
		for _, c := range t.candidates(path.Join(leaf.Path), leaf.Text) {
			pairs = append(pairs, pair{c, leaf})
		}
	}
	// The user's own values come before the chart's, since of a mapping those are the likely cause.
	slices.SortStableFunc(pairs, func(a, b pair) int {
		return cmp.Or(min(b.likeness, 1)-min(a.likeness, 1), b.source-a.source, b.likeness-a.likeness)
	})
	for _, p := range pairs[:min(len(pairs), maxTriesForField)] {
		if !t.follows(ctx, o, path.Join(p.leaf.Path), p.leaf.Text, p.candidate) {
			continue
		}
		// For a mapping or a list, go up as far as the values have the same shape.
		at := p.path
		for below := p.leaf.Path; len(below) > 0 && len(at) > 1 && at.Last().Name == below.Last().Name; below = below.Parent() {
			at = at.Parent()
		}
		return new(t.values[p.source].locate(at))
	}
	return nil
}

// candidates returns the values whose text is the field's, or a part of it.
func (t *tracer) candidates(field fieldpath.Path, text string) (found []candidate) {
	for source, v := range t.values {
		for _, leaf := range fieldpath.Scalars(v.content) {
			if leaf.Text == "" || !strings.Contains(text, leaf.Text) {
				continue
			}
			c := candidate{source: source, path: leaf.Path}
			if leaf.Text == text {
				c.likeness = 1
				for _, step := range fieldpath.Parse(v.key).Join(leaf.Path) {
					if slices.ContainsFunc(field, func(own fieldpath.Step) bool { return strings.HasPrefix(own.Name, step.Name) }) {
						c.likeness++
					}
				}
			}
			found = append(found, c)
		}
	}
	return found
}

func (t *tracer) follows(ctx context.Context, o *manifest.Object, field fieldpath.Path, text string, c candidate) bool {
	if t.tries++; t.tries > maxTries {
		return false
	}
	tried := *t.installation
	tried.values = slices.Clone(t.values)
	changed := &tried.values[c.source]
	value, _ := fieldpath.Lookup(changed.content, c.path)
	changed.content, changed.isOwn = fieldpath.Replaced(changed.content, c.path, another(value)), false
	rendered, err := tried.runHelm(ctx)
	if err != nil {
		return false
	}
	objects := slices.DeleteFunc(objectsIn(manifest.Rendered("", "", rendered, nil)),
		func(other *manifest.Object) bool { return other.GetKind() != o.GetKind() })
	// If the value is a part of the name, the object has another one now.
	at := max(slices.IndexFunc(objects, func(other *manifest.Object) bool { return other.GetName() == o.GetName() }), 0)
	if len(objects) == 0 {
		return false
	}
	now, _ := fieldpath.Lookup(objects[at].Object, field)
	return fmt.Sprint(now) != text
}

func another(scalar any) any {
	switch value := scalar.(type) {
	case bool:
		return !value
	case int64:
		return value + 1
	case float64:
		return value + 1
	}
	return fmt.Sprint(scalar, "1")
}
