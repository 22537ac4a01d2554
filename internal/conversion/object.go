package conversion

import (
	"bytes"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

// Object is a ZookeeperCluster that has been scanned once, and can now be
// written in either version. All but the swapped keys is copied byte for byte.
type Object struct {
	source     []byte
	start, end int
	version    api.Version
	edits      []edit
}

// edit replaces the string at source[start:end]. An empty key means the value of apiVersion.
type edit struct {
	start, end int
	key        string
}

func (e edit) text(to api.Version) string {
	if e.key == "" {
		return to.APIVersion()
	}
	return e.key
}

// ReadObject consumes one object from s, which scans source.
func ReadObject(s *rawjson.Scanner, source []byte) (Object, error) {
	object := Object{source: source, edits: make([]edit, 0, len(Renames)+1)}
	before := s.Offset()
	var apiVersion, kind string
	err := s.Object(func(name rawjson.Name) (err error) {
		switch string(name.Text) {
		case "apiVersion":
			value, err := s.Value()
			apiVersion = rawjson.String(value)
			object.edits = append(object.edits, edit{start: s.Offset() - len(value), end: s.Offset()})
			return err
		case "kind":
			kind, err = s.String()
			return err
		}
		return object.readMember(s, root, name)
	})
	if err != nil {
		return object, err
	}
	if kind != api.Kind {
		return object, fmt.Errorf("cannot convert kind %.80q: want %s", kind, api.Kind)
	}
	object.start, object.end = before+bytes.IndexByte(source[before:], '{'), s.Offset()
	object.version, err = api.ParseAPIVersion(apiVersion)
	return object, err
}

func (o *Object) readMember(s *rawjson.Scanner, at *level, name rawjson.Name) error {
	if swapped, ok := at.swaps[string(name.Text)]; ok {
		o.edits = append(o.edits, edit{name.Start, name.End, swapped})
	} else if below := at.below[string(name.Text)]; below != nil && s.Peek() == '{' {
		return o.readLevel(s, below)
	}
	return s.Skip()
}

func (o *Object) readLevel(s *rawjson.Scanner, at *level) error {
	return s.Object(func(name rawjson.Name) error { return o.readMember(s, at, name) })
}

// Writer is a buffer that keeps its first error, as bufio.Writer does.
type Writer interface {
	io.Writer
	io.StringWriter
}

// Size returns the number of bytes that Write writes.
func (o *Object) Size(to api.Version) int {
	size := o.end - o.start
	if to != o.version {
		for _, e := range o.edits {
			size += len(e.text(to)) + len(`""`) - (e.end - e.start)
		}
	}
	return size
}

// Write writes the object in the given version. Errors stay in w.
func (o *Object) Write(w Writer, to api.Version) {
	next := o.start
	if to != o.version {
		for _, e := range o.edits {
			_, _ = w.Write(o.source[next:e.start])
			_, _ = w.WriteString(`"`)
			_, _ = w.WriteString(e.text(to))
			_, _ = w.WriteString(`"`)
			next = e.end
		}
	}
	_, _ = w.Write(o.source[next:o.end])
}

// Convert returns one ZookeeperCluster in the given version.
func Convert(source []byte, to api.Version) ([]byte, error) {
	var converted bytes.Buffer
	err := rawjson.Scan(source, func(s *rawjson.Scanner) error {
		object, err := ReadObject(s, source)
		if err == nil {
			object.Write(&converted, to)
		}
		return err
	})
	return converted.Bytes(), err
}

// swapKeys translates a well-formed value that stands at one level of an object.
func swapKeys(value jsontext.Value, at *level) jsontext.Value {
	if value.Kind() != '{' {
		return value
	}
	object := Object{source: value, end: len(value), version: api.V1beta1}
	_ = rawjson.Scan(value, func(s *rawjson.Scanner) error { return object.readLevel(s, at) })
	var swapped bytes.Buffer
	object.Write(&swapped, api.V2alpha1)
	return swapped.Bytes()
}

// likeKubernetes gives the same bytes as Kubernetes' encoder, in under half the time. The size limit on a spec counts those
// bytes.
var likeKubernetes = json.JoinOptions(json.Deterministic(true), json.FormatNilMapAsNull(true), json.FormatNilSliceAsNull(true),
	jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true), jsontext.AllowInvalidUTF8(true))

// EncodeAs returns a cluster's JSON in the given version. An object of another kind is not converted.
func EncodeAs(cluster *unstructured.Unstructured, version api.Version) ([]byte, error) {
	encoded, err := json.Marshal(cluster.Object, likeKubernetes)
	if err != nil || cluster.GetKind() != api.Kind || cluster.GetAPIVersion() == version.APIVersion() {
		return encoded, err
	}
	return Convert(encoded, version)
}

// DecodeAs reads a cluster's JSON into the given version.
func DecodeAs(encoded []byte, version api.Version) (*unstructured.Unstructured, error) {
	converted, err := Convert(encoded, version)
	if err != nil {
		return nil, err
	}
	var cluster unstructured.Unstructured
	return &cluster, utiljson.Unmarshal(converted, &cluster.Object)
}
