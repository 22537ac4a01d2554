package manifest

import (
	"regexp"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
)

// Origin says where a rendered file comes from.
type Origin struct {
	// Name tells it from other renderings with the same path, such as two HelmReleases of one overlay. It may be empty.
	Name string
	// Namespace is where its objects go if they name none.
	Namespace string
	// IsForHelm is set if the user will install it with the helm command.
	IsForHelm bool
	// Trace returns the place that the owner of an object would edit to change a field. Goroutines may share it.
	Trace func(*Object, fieldpath.Path) Spot
	// Spell, if set, returns the name by which that owner knows a field.
	Spell func(*Object, fieldpath.Path) fieldpath.Path
}

// Spot is a place in a named file.
type Spot struct {
	File string
	Place
}

// Rendered returns a file that holds what was rendered from the file at path.
func Rendered(path, relative, text string, origin *Origin) *File {
	return &File{Path: path, Relative: relative, Origin: origin, text: text}
}

// Source returns where to edit a field: in the object's own file, or in one that it was rendered from.
func (o *Object) Source(path fieldpath.Path) Spot {
	own, _ := o.Locate(path)
	origin := o.File().Origin
	if origin == nil {
		return Spot{o.File().Path, own}
	}
	spot := origin.Trace(o, path)
	// Only the object's own path tells whether a value may be shown.
	if spot.Scalar != own.Scalar {
		own.Excerpt.Value = redact.Hidden
	}
	if spot.Excerpt.Value != "" {
		spot.Excerpt.Value = own.Excerpt.Value
	}
	spot.Scalar = own.Scalar
	return spot
}

var variable = regexp.MustCompile(`\$\{([A-Za-z_]\w{0,60})[^{}\n]*\}`)

// VariableIn returns the first ${VARIABLE} in a text, without its default, or "".
func VariableIn(text string) string {
	if match := variable.FindStringSubmatch(text); match != nil {
		return "${" + match[1] + "}"
	}
	return ""
}

// Variable returns a ${VARIABLE} that must be substituted before the object can be judged, and its field. One in free
// text does not count, since it may be meant for a shell. Standard input has none, since it is rendered already.
func (o *Object) Variable() (name string, at fieldpath.Path) {
	if o.File().IsStdin || !strings.Contains(o.document.text, "${") {
		return "", nil
	}
	for _, leaf := range fieldpath.Scalars(o.Object) {
		isOurs := !o.IsSolrCloud() || leaf.Path[0].Name == "metadata" || leaf.Path.HasPrefix(solr.Provided)
		if name = VariableIn(leaf.Text); name != "" && isOurs && !redact.IsFreeText(leaf.Path) {
			return name, leaf.Path
		}
	}
	return "", nil
}

// ParsesWithoutVariables reports whether a document has any, and would be YAML once they are substituted.
func (d *Document) ParsesWithoutVariables() bool {
	if !variable.MatchString(d.text) {
		return false
	}
	_, err := d.with(variable.ReplaceAllString(d.text, "x"))
	return err == nil
}

// Text returns the document that holds the object.
func (o *Object) Text() string { return o.document.text }

// Value returns what the object's place in its document holds, which need not be a mapping.
func (o *Object) Value() any {
	if o.Object == nil && o.node == o.document.root {
		return o.document.value
	}
	return o.Object
}
