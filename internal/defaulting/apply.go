package defaulting

import (
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

// Apply returns object with the patch that Default made for it. Key order and the spelling of values are kept.
// No operation of such a patch builds on another, so one pass does, at a fraction of a JSON patch library's cost.
func Apply(object, patch []byte) ([]byte, error) {
	if patch == nil {
		return object, nil
	}
	var root edit
	for _, operation := range rawjson.Elements(patch) {
		root.add(rawjson.Members(operation))
	}
	out := &editor{source: object, edited: make([]byte, 0, len(object)+len(patch))}
	err := rawjson.Scan(object, func(s *rawjson.Scanner) error {
		out.Scanner = s
		return out.value(&root)
	})
	return out.edited, err
}

// edit is what a patch does at one place, and below it.
type edit struct {
	name    string
	value   jsontext.Value
	removes bool
	below   map[string]*edit
	// added has the members that get a value, and the elements that are appended, in the patch's order.
	added []*edit
	found bool
}

const endOfList = "-"

func (e *edit) add(operation rawjson.Object) {
	parent, at := e, e
	for name := range strings.SplitSeq(strings.TrimPrefix(rawjson.String(operation.Get("path")), "/"), "/") {
		parent, at = at, at.child(name)
	}
	at.value = operation.Get("value")
	if at.removes = at.value == nil; !at.removes {
		parent.added = append(parent.added, at)
	}
}

func (e *edit) child(name string) *edit {
	if e.below == nil {
		e.below = map[string]*edit{}
	}
	if e.below[name] == nil || name == endOfList {
		e.below[name] = &edit{name: name}
	}
	return e.below[name]
}

// editor copies source to edited as it scans it.
type editor struct {
	*rawjson.Scanner
	source, edited []byte
}

// value takes nil for a place that the patch leaves alone.
func (w *editor) value(e *edit) error {
	switch {
	case e == nil:
	case e.value != nil:
		w.edited = append(w.edited, e.value...)
		return w.Skip()
	case w.Peek() == '{':
		return w.object(e)
	case w.Peek() == '[':
		return w.array(e)
	}
	value, err := w.Value()
	w.edited = append(w.edited, value...)
	return err
}

func (w *editor) object(e *edit) error {
	w.edited = append(w.edited, '{')
	// Under a repeated key, an edit is met twice.
	for _, member := range e.added {
		member.found = false
	}
	err := w.Object(func(name rawjson.Name) error {
		member := e.below[string(name.Text)]
		if member != nil {
			if member.found = true; member.removes {
				return w.Skip()
			}
		}
		w.separate()
		w.edited = append(append(w.edited, w.source[name.Start:name.End]...), ':')
		return w.value(member)
	})
	for _, member := range e.added {
		if !member.found {
			w.separate()
			w.edited = append(append(rawjson.AppendString(w.edited, member.name), ':'), member.value...)
		}
	}
	w.edited = append(w.edited, '}')
	return err
}

func (w *editor) array(e *edit) error {
	w.edited = append(w.edited, '[')
	index := -1
	err := w.Array(func() error {
		index++
		w.separate()
		return w.value(e.below[strconv.Itoa(index)])
	})
	for _, element := range e.added {
		w.separate()
		w.edited = append(w.edited, element.value...)
	}
	w.edited = append(w.edited, ']')
	return err
}

func (w *editor) separate() {
	if last := w.edited[len(w.edited)-1]; last != '{' && last != '[' {
		w.edited = append(w.edited, ',')
	}
}
