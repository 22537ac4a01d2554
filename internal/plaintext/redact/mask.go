package redact

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
)

// Mask hides text in objects that are to be compared. It numbers what it hides, so a diff still shows what has changed.
type Mask map[string]int

// Object returns a masked copy of an object's JSON values.
func (m Mask) Object(fields map[string]any) map[string]any { return m.object(nil, fields) }

func (m Mask) object(path fieldpath.Path, fields map[string]any) map[string]any {
	masked := make(map[string]any, len(fields))
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		below := path.Child(key)
		masked[m.key(below, fields[key] == "")] = m.value(below, fields[key])
	}
	return masked
}

func (m Mask) value(path fieldpath.Path, value any) any {
	switch value := value.(type) {
	case map[string]any:
		return m.object(path, value)
	case []any:
		masked := make([]any, len(value))
		for i, item := range value {
			masked[i] = m.value(path.Index(i), item)
		}
		return masked
	case string:
		return m.number(value, Value(path, value))
	default:
		return value
	}
}

// Entries returns a masked copy of the map at a path.
func (m Mask) Entries(path fieldpath.Path, entries map[string]string) map[string]string {
	masked := make(map[string]string, len(entries))
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		below := path.Key(key)
		masked[m.key(below, entries[key] == "")] = m.number(entries[key], Value(below, entries[key]))
	}
	return masked
}

// key hides a key without a value in free text, since YAML turns the rest of an unquoted value with a comma into such a key.
func (m Mask) key(path fieldpath.Path, isEmpty bool) string {
	if isEmpty && IsFreeText(path.Parent()) {
		return m.number(path.Last().Name, Hidden)
	}
	return m.number(path.Last().Name, Key(path))
}

func (m Mask) number(text, shown string) string {
	if text == shown {
		return text
	}
	if m[text] == 0 {
		m[text] = len(m) + 1
	}
	return strings.Replace(shown, Hidden, fmt.Sprintf("(hidden %d)", m[text]), 1)
}
