package manifest

import (
	"errors"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/tools"
)

// Ref points at an object without holding it, since a parsed one takes about fifty times the memory of its text.
// Goroutines may share it.
type Ref struct {
	document *Document
	index    int
}

// ObjectKey is the same for two Refs to one object.
type ObjectKey struct {
	file         *File
	start, index int
}

// ObjectKey returns a value that identifies the object and can be a map key.
func (r Ref) ObjectKey() ObjectKey { return ObjectKey{r.document.file, r.document.start, r.index} }

// File returns the file that holds the object.
func (r Ref) File() *File { return r.document.file }

// Text returns the document that holds the object.
func (r Ref) Text() string { return r.document.text }

// Parse returns a new copy of the object. It fails for a zero Ref.
func (r Ref) Parse() (*Object, error) {
	if r.document == nil {
		return nil, errors.New("there is no object")
	}
	d := r.document.unparsed()
	if err := d.ParseTemplate(); err != nil {
		return nil, err
	}
	return d.Objects()[r.index], nil
}

// Ref points at the object.
func (o *Object) Ref() Ref { return Ref{o.document.unparsed(), o.index} }

func (d *Document) unparsed() *Document {
	return &Document{file: d.file, start: d.start, firstLine: d.firstLine, text: d.text, isJSON: d.isJSON, list: d.list}
}

// Header holds the fields that identify an object.
type Header struct {
	Ref
	schema.GroupKind
	Namespace, Name string
	Marks           tools.Marks
	// IsCheckedKind is as for an Object. IsStored is set if it comes from an API server.
	IsCheckedKind, IsStored bool
}

var headerKey = regexp.MustCompile(`\n["']?(apiVersion|kind|metadata|items|<<)\b`)

// Headers takes an unparsed document, and leaves it so. Headers skips the spec if the spec is the last field.
func (d *Document) Headers() (headers []Header, _ error) {
	whole, short := d.unparsed(), d.unparsed()
	if start, rest, _ := strings.Cut(d.text, "\nspec:"); !headerKey.MatchString(rest) {
		short.text = start
	}
	if short.ParseTemplate() != nil {
		if short = d.unparsed(); short.ParseTemplate() != nil {
			return nil, d.unparsed().Parse()
		}
	}
	for _, o := range short.Objects() {
		headers = append(headers, Header{
			Ref{whole, o.index}, o.GroupVersionKind().GroupKind(), o.GetNamespace(), o.GetName(),
			tools.MarksIn(o.GetLabels(), o.GetAnnotations()), o.IsCheckedKind(), o.GetResourceVersion() != "",
		})
	}
	return headers, nil
}
