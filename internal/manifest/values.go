package manifest

import (
	"strconv"
	"strings"

	yamlnodes "go.yaml.in/yaml/v3"
)

// Most documents use so little of YAML that every parser reads them alike. Their meaning
// is taken from the nodes, which saves parsing them again. The rest go to kubectl's parser.

// readsAlike is false if text may have what leaves no trace in the nodes: the tag "!", or a tab
// or a byte order mark, which the two parsers allow in different places.
func readsAlike(text string) bool {
	return !strings.Contains(text, "!") && !strings.Contains(text, "\t") && !strings.Contains(text, byteOrderMark)
}

// readPlainly takes the document's value from its nodes, if it can.
func (d *Document) readPlainly() bool {
	if d.isJSON || readsAlike(d.text) {
		if value, ok := plainValue(d.root, 0); ok {
			d.value, d.isPlain = value, true
		}
	}
	return d.isPlain
}

// Each parser has a limit of its own, far deeper than this.
const deepestPlain = 100

// plainValue gives up at an alias, a merge, a key that is repeated or no string, and a scalar that plainScalar doesn't know.
func plainValue(n *node, depth int) (value any, ok bool) {
	if depth > deepestPlain {
		return nil, false
	}
	switch n.Kind {
	case yamlnodes.ScalarNode:
		return plainScalar(n)
	case yamlnodes.SequenceNode:
		items := make([]any, len(n.Content))
		for i, item := range n.Content {
			if items[i], ok = plainValue(item, depth+1); !ok {
				return nil, false
			}
		}
		return items, true
	case yamlnodes.MappingNode:
		fields := make(map[string]any, len(n.Content)/2)
		for key, field := range pairs(n) {
			if fields[key.Value], ok = plainValue(field, depth+1); !ok || !isString(key) {
				return nil, false
			}
		}
		return fields, len(fields) == len(n.Content)/2
	}
	return nil, false
}

// plainScalar knows strings, and the usual spellings of booleans, null and whole numbers.
func plainScalar(n *node) (value any, ok bool) {
	if isString(n) {
		return n.Value, true
	}
	switch n.Value {
	case "true", "false":
		return n.Value == "true", true
	case "null", "":
		return nil, true
	}
	number, err := strconv.ParseInt(n.Value, 10, 64)
	return number, err == nil && strconv.FormatInt(number, 10) == n.Value
}

func isString(n *node) bool {
	if !isBare(n) {
		return n.Kind == yamlnodes.ScalarNode
	}
	_, isBoolean := booleanOf(n.Value)
	return n.Tag == "!!str" && !isBoolean
}
