package manifest

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	yamlnodes "go.yaml.in/yaml/v3"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
)

// entry is a mapping's key and value, or a list's item with itself as the key.
type entry struct {
	parent, key, value *node
}

func resolve(n *node) *node {
	if n.Alias != nil {
		return n.Alias
	}
	return n
}

// pairs yields a mapping's keys and values as they are written, and nothing for any other node.
func pairs(mapping *node) iter.Seq2[*node, *node] {
	return func(yield func(key, value *node) bool) {
		if mapping.Kind != yamlnodes.MappingNode {
			return
		}
		for i := 0; i+1 < len(mapping.Content); i += 2 {
			if !yield(mapping.Content[i], mapping.Content[i+1]) {
				return
			}
		}
	}
}

func isMerge(key *node) bool { return key.Tag == "!!merge" }

// yamlBooleans are the words that YAML 1.1, and so kubectl, takes for booleans.
var yamlBooleans = map[string]string{
	"y": "true", "yes": "true", "on": "true", "true": "true",
	"n": "false", "no": "false", "off": "false", "false": "false",
}

func booleanOf(word string) (boolean string, ok bool) {
	if len(word) <= len("false") {
		boolean, ok = yamlBooleans[strings.ToLower(word)]
	}
	return boolean, ok
}

func keyName(key *node) string {
	key = resolve(key)
	if boolean, ok := booleanOf(key.Value); ok && key.Style == 0 {
		return boolean
	}
	return key.Value
}

// entriesOf indexes a mapping. As in kubectl's parser, what comes later wins, also a merge.
func (d *Document) entriesOf(mapping *node) map[string]entry {
	mapping = resolve(mapping)
	if known, ok := d.entries[mapping]; ok || mapping.Kind != yamlnodes.MappingNode {
		return known
	}
	entries := map[string]entry{}
	for key, value := range pairs(mapping) {
		if !isMerge(key) {
			entries[keyName(key)] = entry{mapping, key, value}
			continue
		}
		maps.Copy(entries, d.entriesOf(value))
		if value.Kind == yamlnodes.SequenceNode {
			for _, merged := range slices.Backward(value.Content) {
				maps.Copy(entries, d.entriesOf(merged))
			}
		}
	}
	if d.entries == nil {
		d.entries = map[*node]map[string]entry{}
	}
	d.entries[mapping] = entries
	return entries
}

// follow returns the entries along a path, as far as the file has them, and whether that is all the way.
func (d *Document) follow(from *node, path fieldpath.Path) (trail []entry, complete bool) {
	for _, step := range path {
		next, ok := d.step(from, step)
		if !ok {
			return trail, false
		}
		trail = append(trail, next)
		from = next.value
	}
	return trail, true
}

func (d *Document) step(from *node, step fieldpath.Step) (next entry, ok bool) {
	from = resolve(from)
	if from.Kind != yamlnodes.SequenceNode {
		next, ok = d.entriesOf(from)[step.Name]
		return next, ok
	}
	index, ok := step.Index()
	if !ok || index >= len(from.Content) {
		return entry{}, false
	}
	item := from.Content[index]
	return entry{from, item, item}, true
}

// lineBreakAt returns the width of the line break, as YAML 1.1 knows them, with which text starts.
func lineBreakAt(text string) int {
	if c := text[0]; c == '\r' || c == '\n' || c >= utf8.RuneSelf {
		for _, lineBreak := range [...]string{"\r\n", "\n", "\r", "\u0085", "\u2028", "\u2029"} {
			if strings.HasPrefix(text, lineBreak) {
				return len(lineBreak)
			}
		}
	}
	return 0
}

// lineStart returns the offset of a line, counted from 1, or the text's length past the last.
func (d *Document) lineStart(line int) int {
	if d.lineStarts == nil {
		d.lineStarts = []int{0}
		for at := 0; at < len(d.text); at++ {
			if width := lineBreakAt(d.text[at:]); width > 0 {
				at += width - 1
				d.lineStarts = append(d.lineStarts, at+1)
			}
		}
	}
	if line > len(d.lineStarts) {
		return len(d.text)
	}
	return d.lineStarts[line-1]
}

// line returns a line with its line break.
func (d *Document) line(line int) string { return d.text[d.lineStart(line):d.lineStart(line+1)] }

func (d *Document) offset(n *node) int {
	at := d.lineStart(n.Line)
	for range n.Column - 1 {
		_, width := utf8.DecodeRuneInString(d.text[at:])
		at += width
	}
	return at
}
