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

// This many are gathered on the stack, so that an object costs one allocation of the right size.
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

// ParseObject splits data into its members.
func ParseObject(data []byte) (object Object, err error) {
	err = Scan(data, func(s *Scanner) error {
		object, err = s.ReadObject()
		return err
	})
	return object, err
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
