package defaulting

import (
	"strconv"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

// patch collects RFC 6902 operations. Its pointers hold only field names from
// this package, so they need no escaping.
type patch struct{ operations []byte }

func (p *patch) append(op, parent, name, value string) {
	p.write(`{"op":"`, op, `","path":"`, parent, "/", name, `","value":`, value, "}")
}

func (p *patch) remove(pointer string) { p.write(`{"op":"remove","path":"`, pointer, `"}`) }

func (p *patch) write(parts ...string) {
	if p.operations == nil {
		p.operations = append(make([]byte, 0, 2048), '[')
	} else {
		p.operations = append(p.operations, ',')
	}
	for _, part := range parts {
		p.operations = append(p.operations, part...)
	}
}

func (p *patch) finish() []byte {
	if p.operations == nil {
		return nil
	}
	return append(p.operations, ']')
}

// section is one JSON object that gets defaults. If the user wrote the object, each default is a patch operation.
// Otherwise they are added as one value, since each operation costs the API server time.
type section struct {
	rawjson.Object
	patch   *patch
	pointer string
	missing bool
	members []byte
}

// fill sets a key that is absent or null to a JSON value.
func (s *section) fill(name, value string) {
	switch {
	case s.missing:
		for _, part := range [...]string{`,"`, name, `":`, value} {
			s.members = append(s.members, part...)
		}
	case s.Get(name) == nil:
		s.patch.append("add", s.pointer, name, value)
	}
}

func (s *section) fillInt(name string, value int64) {
	if s.Get(name) == nil {
		s.fill(name, strconv.FormatInt(value, 10))
	}
}

// within fills the object under name. A value of another type is left for the schema to report.
func (s *section) within(name string, fill func(*section)) {
	switch value := s.Get(name); {
	case value == nil:
		inner := section{patch: s.patch, missing: true}
		fill(&inner)
		if inner.members != nil {
			s.fill(name, "{"+string(inner.members[1:])+"}")
		}
	case value.Kind() == '{':
		fill(s.below(name, value))
	}
}

// each fills every object in the list under name.
func (s *section) each(name string, fill func(*section)) {
	for i, element := range rawjson.Elements(s.Get(name)) {
		if element.Kind() == '{' {
			fill(s.below(name+"/"+strconv.Itoa(i), element))
		}
	}
}

func (s *section) below(path string, value jsontext.Value) *section {
	return &section{Object: rawjson.Members(value), patch: s.patch, pointer: s.pointer + "/" + path}
}

// Apply returns the object with a patch from Default applied, using the same library as the API server.
func Apply(object, patch []byte) ([]byte, error) {
	if patch == nil {
		return object, nil
	}
	var operations jsonpatch.Patch
	if err := json.Unmarshal(patch, &operations, jsontext.AllowInvalidUTF8(true)); err != nil {
		return nil, err
	}
	return operations.ApplyWithOptions(object, &jsonpatch.ApplyOptions{EscapeHTML: false})
}
