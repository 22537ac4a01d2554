package rawjson

import (
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Member is one name and value of an object.
type Member struct {
	Name  []byte
	Value jsontext.Value
}

// Object is one level of a JSON object.
type Object []Member

// Up to this many members are gathered on the stack, so that an object costs one allocation of the right size.
const usualMembers = 24

// ReadObject consumes an object and returns its members. Null has none.
func (s *Scanner) ReadObject() (Object, error) {
	if s.Peek() == 'n' {
		return nil, s.Skip()
	}
	object := make(Object, 0, usualMembers)
	err := s.Object(func(name Name) error {
		value, err := s.Value()
		object = append(object, Member{name.Text, value})
		return err
	})
	return append(Object{}, object...), err
}

// Get follows names down through objects. It returns nil for what is absent or null.
func (o Object) Get(name string, below ...string) jsontext.Value {
	// The last duplicate wins, as in Kubernetes.
	for _, member := range slices.Backward(o) {
		if string(member.Name) == name {
			return Lookup(member.Value, below...)
		}
	}
	return nil
}

// String returns the text of a well-formed value, and "" unless it is a string.
func String(value jsontext.Value) string {
	if value.Kind() != '"' {
		return ""
	}
	return string(unquote(value))
}

// Int returns the value as an integer, if it is one.
func Int(value jsontext.Value) (int64, bool) {
	if value.Kind() != '0' {
		return 0, false
	}
	n, err := strconv.ParseInt(string(value), 10, 64)
	return n, err == nil
}

// AppendString appends text as a JSON string. Invalid UTF-8 becomes U+FFFD.
func AppendString(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text)
	return dst
}

// Members returns the members of a value that is known to be valid JSON. A value that is not an object has none.
func Members(value jsontext.Value) (object Object) {
	if value.Kind() == '{' {
		_ = Scan(value, func(s *Scanner) (err error) {
			object, err = s.ReadObject()
			return err
		})
	}
	return object
}

// Elements returns the elements of a value that is known to be valid JSON. A value that is not an array has none.
func Elements(value jsontext.Value) (elements []jsontext.Value) {
	if value.Kind() == '[' {
		_ = Scan(value, func(s *Scanner) error {
			return s.Array(func() error {
				element, err := s.Value()
				elements = append(elements, element)
				return err
			})
		})
	}
	return elements
}

// Lookup follows names down through nested objects. It returns nil for what is absent or null.
func Lookup(value jsontext.Value, names ...string) jsontext.Value {
	for _, wanted := range names {
		if value.Kind() != '{' {
			return nil
		}
		// Members would allocate for each of a map's entries, and a request may have a million.
		var found jsontext.Value
		_ = Scan(value, func(s *Scanner) error {
			return s.Object(func(name Name) error {
				member, err := s.Value()
				if string(name.Text) == wanted {
					found = member
				}
				return err
			})
		})
		value = found
	}
	if value.Kind() == 'n' {
		return nil
	}
	return value
}

// With returns a copy that has value at the end of the names, and objects on the way there. A nil value removes the
// member.
func (o Object) With(value jsontext.Value, name string, below ...string) Object {
	if len(below) > 0 {
		value = Members(o.Get(name)).With(value, below[0], below[1:]...).JSON()
	}
	edited := slices.DeleteFunc(slices.Clone(o), func(member Member) bool { return string(member.Name) == name })
	if value == nil {
		return edited
	}
	return append(edited, Member{[]byte(name), value})
}

// JSON joins the members, whose values stay as they are.
func (o Object) JSON() jsontext.Value {
	joined := []byte{'{'}
	for i, member := range o {
		if i > 0 {
			joined = append(joined, ',')
		}
		joined = append(append(AppendString(joined, string(member.Name)), ':'), member.Value...)
	}
	return append(joined, '}')
}
