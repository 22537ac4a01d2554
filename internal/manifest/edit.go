package manifest

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
)

// splice replaces text[start:end].
type splice struct {
	start, end int
	text       string
}

func applySplices(text string, splices []splice) string {
	slices.SortStableFunc(splices, func(a, b splice) int { return a.start - b.start })
	var edited strings.Builder
	next := 0
	// Two aliases of one anchor ask for the same splice.
	for _, s := range slices.Compact(splices) {
		edited.WriteString(text[next:max(next, s.start)])
		edited.WriteString(s.text)
		next = max(next, s.end)
	}
	return edited.String() + text[next:]
}

// replaceScalar changes a scalar's text, and leaves its quotes, tag and anchor.
func (d *Document) replaceScalar(scalar *node, text string) splice {
	scalar = resolve(scalar)
	start := d.offset(scalar)
	if scalar.Anchor != "" {
		start += strings.Index(d.text[start:], "&"+scalar.Anchor) + len(scalar.Anchor) + 1
	}
	start += max(strings.Index(d.text[start:], scalar.Value), 0)
	return splice{start, min(start+len(scalar.Value), len(d.text)), text}
}

// edited parses the edited text, and accepts it only if its value is exactly what change makes of the old value. This
// catches an edit that a YAML anchor carries to other places.
func (d *Document) edited(text string, change func(expected *Document) error) (*Document, error) {
	expected := *d
	expected.value = runtime.DeepCopyJSONValue(d.value)
	if err := change(&expected); err != nil {
		return nil, err
	}
	result, err := d.with(text)
	if err != nil || !reflect.DeepEqual(result.value, expected.value) {
		return nil, errors.New("editing its keys in place would change its meaning, " +
			"as when an anchor is shared with another field: expand that alias first")
	}
	return result, nil
}

// rewrite replaces each document by what edit makes of it, and changes nothing if any fails.
func (f *File) rewrite(edit func(*Document, error) (*Document, error)) (changed bool, err error) {
	var splices []splice
	for document, parseErr := range f.Documents() {
		edited, err := edit(document, parseErr)
		if err != nil {
			return false, err
		}
		if edited.text != document.text {
			splices = append(splices, splice{document.start, document.start + len(document.text), edited.text})
		}
	}
	if len(splices) > 0 {
		f.text = applySplices(f.text, splices)
	}
	return len(splices) > 0, nil
}
