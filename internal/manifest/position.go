package manifest

import (
	"slices"
	"strconv"
	"strings"

	yamlnodes "go.yaml.in/yaml/v3"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
)

// Position is where a field stands in its file, and how its value is written.
type Position struct {
	Line, Column int
	// Excerpt is empty if the document holds a Secret.
	Excerpt Excerpt
	// Scalar is the value's text without quotes. It is empty for a mapping or a list.
	Scalar string
	// IsBare is true of a scalar that has no quotes, so that YAML chooses its type.
	IsBare bool
	// BlockIndent is the indentation of a literal block, whose text starts on the next line. It is 0 for any other value.
	BlockIndent int
}

// Locate finds a field's key or, if the file lacks that, its nearest parent's.
func (o *Object) Locate(path fieldpath.Path) (place Position, exact bool) {
	trail, exact := o.document.follow(o.node, path)
	if len(trail) == 0 {
		return o.document.positionOf(nil, o.node, o.node), exact
	}
	last := trail[len(trail)-1]
	return o.document.positionOf(path[:len(trail)], last.key, last.value), exact
}

func (d *Document) positionOf(path fieldpath.Path, key, value *node) Position {
	excerpt := d.excerptOf(path, key, value)
	value = resolve(value)
	return Position{

		Line:        d.firstLine + key.Line - 1,
		Column:      key.Column,
		Excerpt:     excerpt,
		Scalar:      value.Value,
		IsBare:      isBare(value),
		BlockIndent: d.blockIndent(value),
	}
}

func (d *Document) blockIndent(value *node) int {
	if value.Style&yamlnodes.LiteralStyle == 0 {
		return 0
	}
	return indentOf(d.line(value.Line + 1))
}

func isBare(n *node) bool { return n.Kind == yamlnodes.ScalarNode && n.Style == 0 }

// Duplicate is a key that its mapping already had.
type Duplicate struct {
	Field     fieldpath.Path
	Position  Position
	FirstLine int
}

// Duplicates lists the object's repeated keys, in the order of the file.
func (o *Object) Duplicates() []Duplicate {

	return o.document.appendDuplicates(nil, o.node, nil)
}

// A key that overrides a merged one is not a duplicate, and an alias was checked where its anchor is. The walk reuses
// path, since a copy for each level would take quadratic memory.
func (d *Document) appendDuplicates(found []Duplicate, at *node, path fieldpath.Path) []Duplicate {
	if at.Kind == yamlnodes.SequenceNode {
		for i, item := range at.Content {
			found = d.appendDuplicates(found, item, append(path, fieldpath.Step{Name: strconv.Itoa(i), Bracketed: true}))
		}
		return found
	}
	firstLines := make(map[string]int, len(at.Content)/2)
	for key, value := range pairs(at) {
		name := keyName(key)
		below := path
		below = append(below, fieldpath.Step{Name: name})
		if first, seen := firstLines[name]; seen && !isMerge(key) {
			found = append(found, Duplicate{slices.Clone(below), d.positionOf(below, key, value), first})
		} else {
			firstLines[name] = d.firstLine + key.Line - 1
		}
		if len(value.Content) > 0 {
			found = d.appendDuplicates(found, value, below)
		}
	}
	return found
}

// Excerpt shows a field as it stands in its line. It is put together from the parts that may be
// shown, and is no copy of the line, whose other fields and comment may hold a password.
type Excerpt struct {
	// Before is the line's indentation, or a mark that other text comes first.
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
	if line, width := d.line(key.Line), key.Column-1; width <= min(maxIndentation, len(line)) &&
		strings.Trim(line[:width], " \t-") == "" {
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
