// Package fieldpath reads field paths as Kubernetes prints them, such as
// spec.containers[0].resources.limits[memory], and follows them through Go values.
package fieldpath

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Step is a field name or, when bracketed, a list index or a map key.
type Step struct {
	Name      string
	Bracketed bool
}

// Path is a sequence of steps from an object's root. No method changes it.
type Path []Step

// Index returns the step as a list index.
func (s Step) Index() (int, bool) {
	if !s.Bracketed {
		return 0, false
	}
	index, err := strconv.Atoi(s.Name)
	return index, err == nil && index >= 0
}

// Parse splits a path. Keys are not escaped in that notation, but in this API a
// map holds only scalars, so a key runs to the last bracket.
func Parse(text string) Path {
	path := make(Path, 0, 8)
	for text != "" {
		if end := bracketEnd(text); end > 0 {
			path = append(path, Step{Name: text[1:end], Bracketed: true})
			text = text[end+1:]
			continue
		}
		text = strings.TrimPrefix(text, ".")
		end := nameEnd(text)
		path = append(path, Step{Name: text[:end]})
		text = text[end:]
	}
	return path
}

// A name has at least one character, and a bracket that is never closed is part of it.
func nameEnd(text string) int {
	if text == "" {
		return 0
	}
	delimiters := "."
	if strings.Contains(text, "]") {
		delimiters = ".["
	}
	if next := strings.IndexAny(text[1:], delimiters); next >= 0 {
		return next + 1
	}
	return len(text)
}

func bracketEnd(text string) int {
	if text[0] != '[' {
		return -1
	}
	after := strings.TrimLeft(text[1:], "0123456789")
	if after == "]" || strings.HasPrefix(after, "].") || strings.HasPrefix(after, "][") {
		return len(text) - len(after)
	}
	return strings.LastIndexByte(text, ']')
}

func (p Path) String() string {
	var text strings.Builder
	for i, step := range p {
		switch {
		case step.Bracketed:
			text.WriteByte('[')
		case i > 0:
			text.WriteByte('.')
		}
		text.WriteString(step.Name)
		if step.Bracketed {
			text.WriteByte(']')
		}
	}
	return text.String()
}

// Child returns the path of a field below p.
func (p Path) Child(names ...string) Path {
	child := append(make(Path, 0, len(p)+len(names)), p...)
	for _, name := range names {
		child = append(child, Step{Name: name})
	}
	return child
}

// Index returns the path of an item in the list at p.
func (p Path) Index(index int) Path { return p.Key(strconv.Itoa(index)) }

// Key returns the path of an entry in the map at p.
func (p Path) Key(key string) Path { return p.Join(Path{{Name: key, Bracketed: true}}) }

// Join returns p followed by rest.
func (p Path) Join(rest Path) Path { return slices.Concat(p, rest) }

// Parent returns p without its last step.
func (p Path) Parent() Path { return slices.Clip(p[:max(len(p)-1, 0)]) }

// Last returns the last step, which is zero for the root.
func (p Path) Last() Step {
	if len(p) == 0 {
		return Step{}
	}
	return p[len(p)-1]
}

// Equal reports whether both paths name one place.
func (p Path) Equal(other Path) bool { return slices.Equal(p, other) }

// HasPrefix reports whether p is prefix, or lies below it.
func (p Path) HasPrefix(prefix Path) bool {
	return len(p) >= len(prefix) && p[:len(prefix)].Equal(prefix)
}

// HasField reports whether p passes through a field of that name.
func (p Path) HasField(name string) bool { return slices.Contains(p, Step{Name: name}) }

// Cut returns what follows prefix in p.
func (p Path) Cut(prefix Path) (rest Path, ok bool) {
	if !p.HasPrefix(prefix) {
		return nil, false
	}
	return p[len(prefix):], true
}

// CutItem splits a path below list, such as list[3].name, into the index 3 and the rest.
func (p Path) CutItem(list Path) (index int, rest Path, ok bool) {
	rest, ok = p.Cut(list)
	if !ok || len(rest) == 0 {
		return 0, nil, false
	}
	index, ok = rest[0].Index()
	return index, rest[1:], ok
}

// Compare orders paths step by step: names by text, and list indexes by number.
func Compare(a, b Path) int { return slices.CompareFunc(a, b, compareSteps) }

func compareSteps(a, b Step) int {
	if a == b {
		return 0
	}
	return cmp.Or(a.digits()-b.digits(), strings.Compare(a.Name, b.Name))
}

// digits is 0 unless the step looks like an index.
func (s Step) digits() int {
	if !s.Bracketed || strings.TrimLeft(s.Name, "0123456789") != "" {
		return 0
	}
	return len(s.Name)
}
