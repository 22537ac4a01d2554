package rawjson

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// With returns a copy that has value at the end of the names, and objects on the way there. A nil value removes the member.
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
