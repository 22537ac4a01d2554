package manifest

import (
	"slices"
	"strconv"
	"strings"

	yamlnodes "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
)

// mover cuts one entry out of the text and pastes it below another mapping. It may get an unusual layout wrong, which
// is safe: its result is parsed again, and dropped unless it has the expected value.
type mover struct {
	*Document
	locatedMove
	field entry
	// home is the deepest existing mapping on the way to the target, and missing names the keys below it.
	home    entry
	missing fieldpath.Path
}

// textAfter returns the document's text after the move. Whole lines are easier to
// move, so a last line without a line end gets one meanwhile.
func (o *Object) textAfter(move locatedMove) string {
	d, added := o.document, ""
	if !strings.HasSuffix(d.text, "\n") {
		added = d.lineEnd()
	}
	whole := &Document{text: d.text + added, isJSON: d.isJSON}
	return strings.TrimSuffix(applySplices(whole.text, o.moveSplices(whole, move)), added)
}

func (o *Object) moveSplices(in *Document, move locatedMove) []splice {
	m := mover{Document: in, locatedMove: move, field: move.source(), home: entry{key: o.node, value: o.node}, missing: move.To}
	for len(m.missing) > 1 {
		next, ok := m.step(m.home.value, m.missing[0])
		if !ok {
			break
		}
		m.home, m.missing = next, m.missing[1:]
	}
	switch {
	case resolve(m.home.value) == m.field.parent && len(m.missing) == 1:
		return []splice{m.replaceScalar(m.field.key, m.missing[0].Name)}
	case isFlow(m.field.parent):
		return m.moveFlowEntry()
	}
	return m.moveBlockEntry()
}

func isFlow(n *node) bool { return n.Style&yamlnodes.FlowStyle != 0 }

// entryText returns text[start:end] with the entry's key, and perhaps its value, as the target needs them.
func (m mover) entryText(start, end int) string {
	splices := []splice{m.replaceScalar(m.field.key, m.missing.Last().Name)}
	if m.quotesValue() {
		splices = append(splices, m.replaceScalar(m.field.value, strconv.Quote(m.field.value.Value)))
	}
	withinEntry := func(offset int) int { return min(max(offset, start), end) - start }
	for i := range splices {
		splices[i].start = withinEntry(splices[i].start)
		splices[i].end = withinEntry(splices[i].end)
	}
	return applySplices(m.text[start:end], splices)
}

func (m mover) moveBlockEntry() []splice {
	start, end := m.blockSpan(m.field)
	text := m.entryText(start, end)
	if isFlow(m.home.value) {
		encoded, err := yaml.YAMLToJSON([]byte(text))
		if err != nil || strings.Contains(text, "#") {
			// A comment would be lost.
			return nil
		}
		return []splice{{start, end, ""}, m.pasteInFlow(string(encoded[1 : len(encoded)-1]))}
	}
	paste := m.pasteInBlock(text, m.field.key.Column-1)
	if m.home.value == m.field.parent {
		paste.start, paste.end = start, end
		return []splice{paste}
	}
	return []splice{paste, {start, end, ""}}
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// blockSpan covers an entry's lines, with the comments directly above it.
func (m mover) blockSpan(e entry) (start, end int) {
	indent, first, last := e.key.Column-1, e.key.Line, e.key.Line
	for first > 1 && indentOf(m.line(first-1)) == indent && strings.HasPrefix(m.line(first - 1)[indent:], "#") {
		first--
	}
	for number := last + 1; m.line(number) != ""; number++ {
		line := m.line(number)
		content := strings.TrimSpace(line)
		switch {
		case content == "":
		case indentOf(line) > indent, indentOf(line) == indent && content[0] == '-' && e.value.Kind == yamlnodes.SequenceNode:
			last = number
		case content[0] != '#':
			return m.lineStart(first), m.lineStart(last + 1)
		}
	}
	return m.lineStart(first), m.lineStart(last + 1)
}

func (d *Document) lineEnd() string {
	if strings.Contains(d.text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// pasteInBlock appends lines that are indented by from to the home mapping.
func (m mover) pasteInBlock(lines string, from int) splice {
	step := 2
	if len(m.trail) > 1 && !isFlow(m.field.parent) {
		step = max(m.field.key.Column-m.trail[len(m.trail)-2].key.Column, 1)
	}
	indent := m.home.key.Column - 1 + step
	at := m.lineStart(m.home.key.Line + 1)
	if content := m.home.value.Content; len(content) >= 2 {
		indent = content[0].Column - 1
		_, at = m.blockSpan(entry{key: content[len(content)-2], value: content[len(content)-1]})
	}
	var pasted strings.Builder
	for _, parent := range m.missing.Parent() {
		pasted.WriteString(strings.Repeat(" ", indent) + parent.Name + ":" + m.lineEnd())
		indent += step
	}
	for line := range strings.Lines(lines) {
		if strings.TrimSpace(line) != "" {
			line = strings.Repeat(" ", indent) + line[min(from, indentOf(line)):]
		}
		pasted.WriteString(line)
	}
	if !strings.HasSuffix(lines, "\n") {
		pasted.WriteString(m.lineEnd())
	}
	return splice{at, at, pasted.String()}
}

const flowSpace = " \t\r\n"

func (m mover) moveFlowEntry() []splice {
	start := m.offset(m.field.key)
	delimiter := flowEntryEnd(m.text, start)
	end := len(strings.TrimRight(m.text[:delimiter], flowSpace))
	text := m.entryText(start, end)
	if m.home.value == m.field.parent {
		return []splice{{start, end, m.wrapInFlow(text)}}
	}
	// One comma goes with the entry: the one after it or, for the last, the one before.
	cut := splice{start: len(strings.TrimSuffix(strings.TrimRight(m.text[:start], flowSpace), ",")), end: end}
	if strings.HasPrefix(m.text[delimiter:], ",") {
		cut = splice{start: start, end: len(m.text) - len(strings.TrimLeft(m.text[delimiter+1:], flowSpace))}
	}
	if isFlow(m.home.value) {
		return []splice{cut, m.pasteInFlow(text)}
	}
	return []splice{cut, m.pasteInBlock(text, 0)}
}

// flowEntryEnd finds the comma or brace that ends the entry at start.
func flowEntryEnd(text string, start int) int {
	depth, quote := 0, byte(0)
	for at := start; at < len(text); at++ {
		switch c := text[at]; {
		case quote == '"' && c == '\\':
			at++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case c == '{' || c == '[':
			depth++
		case depth == 0 && (c == ',' || c == '}'):
			return at
		case c == '}' || c == ']':
			depth--
		}
	}
	return len(text)
}

func (m mover) wrapInFlow(text string) string {
	for _, parent := range slices.Backward(m.missing.Parent()) {
		name := parent.Name
		if m.isJSON {
			name = strconv.Quote(name)
		}
		text = name + ": {" + text + "}"
	}
	return text
}

// pasteInFlow makes text the home mapping's first entry, spaced like the one that was first.
func (m mover) pasteInFlow(text string) splice {
	at := m.offset(m.home.value)
	at += strings.IndexByte(m.text[at:], '{') + 1
	text = m.wrapInFlow(text)
	if len(m.home.value.Content) == 0 {
		return splice{at, at, text}
	}
	space := m.text[at : len(m.text)-len(strings.TrimLeft(m.text[at:], flowSpace))]
	if space == "" {
		return splice{at, at, text + ", "}
	}
	return splice{at, at, space + text + ","}
}
