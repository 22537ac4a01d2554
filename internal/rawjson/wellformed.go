package rawjson

import (
	"slices"

	"github.com/buger/jsonparser"
	"github.com/go-json-experiment/json/jsontext"
)

// These read what a Scanner has passed already. jsonparser checks no syntax, and so takes half the time.

// Members returns the members of a well-formed value, and none unless it is an object.
func Members(value jsontext.Value) Object {
	if value.Kind() != '{' {
		return nil
	}
	object := make(Object, 0, usualMembers)
	eachMember(value, func(member Member) { object = append(object, member) })
	return append(Object{}, object...)
}

// Elements returns the elements of a well-formed value, and none unless it is an array.
func Elements(value jsontext.Value) (elements []jsontext.Value) {
	if value.Kind() != '[' {
		return nil
	}
	_, _ = jsonparser.ArrayEach(value, func(element []byte, kind jsonparser.ValueType, offset int, _ error) {
		elements = append(elements, asWritten(value[:offset+len(element)], element, kind))
	})
	return elements
}

// Lookup follows names down from a well-formed value, and holds no other member on
// the way. It returns nil for what is absent or null.
func Lookup(value jsontext.Value, names ...string) jsontext.Value {
	for _, wanted := range names {
		if value.Kind() != '{' {
			return nil
		}
		value = lastMember(value, wanted)
	}
	if value.Kind() == 'n' {
		return nil
	}
	return value
}

func lastMember(object jsontext.Value, wanted string) (found jsontext.Value) {
	eachMember(object, func(member Member) {
		if string(member.Name) == wanted {
			found = member.Value
		}
	})
	return found
}

func eachMember(object jsontext.Value, visit func(Member)) {
	_ = jsonparser.ObjectEach(object, func(name, value []byte, kind jsonparser.ValueType, end int) error {
		visit(Member{name, asWritten(object[:end], value, kind)})
		return nil
	})
}

// asWritten finds a value at the end of text. jsonparser hands a string over without its quotes.
func asWritten(text, value []byte, kind jsonparser.ValueType) jsontext.Value {
	length := len(value)
	if kind == jsonparser.String {
		length += len(`""`)
	}
	return slices.Clip(text[len(text)-length:])
}
