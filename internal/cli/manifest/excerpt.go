package manifest

import (
	"strings"

	yamlnodes "go.yaml.in/yaml/v3"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
)

// Excerpt shows a field as it stands in its line. It is put together from the parts that may be
// shown, and is no copy of the line, whose other fields and comment may hold a password.
type Excerpt struct {
	// Before is the indentation, or marks that the line has other text first.
	Before string
	// Key ends in its colon, and is empty for a scalar in a list. Value is empty if it is on other lines.
	Key, Value string
}

const maxIndentation = 60

// excerptOf takes a mapping's entry, or a list's item as both its key and its value.
func (d *Document) excerptOf(path fieldpath.Path, key, value *node) (excerpt Excerpt) {
	if d.holdsSecret {
		return excerpt
	}
	excerpt.Before = redact.Hidden + " "
	if line, width := d.line(key.Line), key.Column-1; width <= min(maxIndentation, len(line)) && strings.Trim(line[:width], " \t-") == "" {
		excerpt.Before = line[:width]
	}
	if key == value && key.Kind == yamlnodes.MappingNode && !isFlow(key) {
		// Such an item starts with its first entry.
		key, value = key.Content[0], key.Content[1]
		path = path.Child(keyName(key))
	}
	if key != value {
		excerpt.Key = inQuotesOf(key, redact.Key(path)) + ":"
	}
	switch {
	case value.Line != key.Line:
	case value.Kind == yamlnodes.ScalarNode && !strings.Contains(value.Value, "\n"):
		excerpt.Value = inQuotesOf(value, redact.Value(path, value.Value))
	default:
		excerpt.Value = redact.Hidden
	}
	return excerpt
}

func inQuotesOf(scalar *node, text string) string {
	switch {
	case scalar.Style&yamlnodes.DoubleQuotedStyle != 0:
		return `"` + text + `"`
	case scalar.Style&yamlnodes.SingleQuotedStyle != 0:
		return "'" + text + "'"
	default:
		return text
	}
}

// unparsedExcerpt returns as much of a line as may be shown without knowing what it means.
func (d *Document) unparsedExcerpt(line int) string {
	if d.holdsSecret {
		return ""
	}
	return redact.UnparsedLine(d.line(line))
}
