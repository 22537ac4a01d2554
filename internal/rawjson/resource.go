package rawjson

import "github.com/go-json-experiment/json/jsontext"

// Resource is a Kubernetes object, split into the parts that its readers need, so that it is scanned only once.
type Resource struct {
	// JSON is the whole object.
	JSON       jsontext.Value
	APIVersion string
	Metadata   Object
	// Spec and Status are nil when absent or null.
	Spec, Status jsontext.Value
}

// ReadResource consumes a Kubernetes object. Null yields nil.
func (s *Scanner) ReadResource() (*Resource, error) {
	if s.Peek() == 'n' {
		return nil, s.Skip()
	}
	var r Resource
	start := s.NextOffset()
	optional := func(into *jsontext.Value) (err error) {
		if *into, err = s.Value(); into.Kind() == 'n' {
			*into = nil
		}
		return err
	}
	err := s.Object(func(name Name) (err error) {
		switch string(name.Text) {
		case "apiVersion":
			r.APIVersion, err = s.String()
		case "metadata":
			r.Metadata, err = s.ReadObject()
		case "spec":
			err = optional(&r.Spec)
		case "status":
			err = optional(&r.Status)
		default:
			err = s.Skip()
		}
		return err
	})
	r.JSON = s.data[start:max(start, s.Offset())]
	return &r, err
}

// ParseResource splits one Kubernetes object. Null, and a nil slice, yield nil.
func ParseResource(data []byte) (r *Resource, err error) {
	if data == nil {
		return nil, nil
	}
	err = Scan(data, func(s *Scanner) error {
		r, err = s.ReadResource()
		return err
	})
	return r, err
}

// Name is empty until the API server has expanded generateName.
func (r *Resource) Name() string { return String(r.Metadata.Get("name")) }

// Namespace is empty in a manifest that leaves it to kubectl.
func (r *Resource) Namespace() string { return String(r.Metadata.Get("namespace")) }

// BeingDeleted reports whether only finalizers keep the object, which may be nil. Ask the
// stored object: a client can put a deletionTimestamp on the one that it sends.
func (r *Resource) BeingDeleted() bool { return r != nil && r.Metadata.Get("deletionTimestamp") != nil }

// SameSpec reports whether an update from old, which may be nil, leaves the spec
// alone. The API server writes equal values as equal bytes.
func (r *Resource) SameSpec(old *Resource) bool {
	return old != nil && string(r.Spec) == string(old.Spec)
}
