package manifest

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	yamlnodes "go.yaml.in/yaml/v3"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
)

// entry is a mapping's key and value, or a list's item with itself as the key.
type entry struct {
	// name is the key as kubectl reads it, or the index.
	name               string
	parent, key, value *node
}

func resolve(n *node) *node {
	if n.Alias != nil {
		return n.Alias
	}
	return n
}

// yamlBooleans are the words that YAML 1.1, and so kubectl, takes for booleans.
var yamlBooleans = map[string]string{"y": "true", "yes": "true", "on": "true", "true": "true", "n": "false", "no": "false", "off": "false", "false": "false"}

func keyName(key *node) string {
	if key = resolve(key); key.Style == 0 && len(key.Value) <= len("false") {
		if boolean, ok := yamlBooleans[strings.ToLower(key.Value)]; ok {
			return boolean
		}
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
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		key, value := mapping.Content[i], mapping.Content[i+1]
		if key.Tag != "!!merge" {
			entries[keyName(key)] = entry{keyName(key), mapping, key, value}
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
// A map's key may stand in brackets or after a dot, and may hold dots itself.
func (d *Document) follow(from *node, path string) (trail []entry, complete bool) {
	for rest := "." + path; rest != ""; {
		next, after, ok := d.step(resolve(from), rest)
		if !ok {
			return trail, false
		}
		trail, from, rest = append(trail, next), next.value, after
	}
	return trail, true
}

func (d *Document) step(from *node, path string) (next entry, rest string, ok bool) {
	if from.Kind == yamlnodes.SequenceNode {
		inside, rest, _ := strings.Cut(path, "]")
		index, ok := fieldpath.Step{Name: inside[1:], Bracketed: path[0] == '['}.Index()
		if !ok || index >= len(from.Content) {
			return next, "", false
		}
		return entry{strconv.Itoa(index), from, from.Content[index], from.Content[index]}, rest, true
	}
	entries := d.entriesOf(from)
	for end := len(path); end > 0; end = strings.LastIndexAny(path[:end], ".[") {
		name := path[1:end]
		if path[0] == '[' {
			name = strings.TrimSuffix(name, "]")
		}
		if next, ok = entries[name]; ok {
			return next, path[end:], true
		}
	}
	return next, "", false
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
