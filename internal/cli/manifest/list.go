package manifest

import (
	"maps"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// span is the offsets at which a part of a document's text starts and ends.
type span struct{ start, end int }

// splitList yields a document for each item of a list, as "kubectl get" writes one, since parsing
// takes fifty times the room of the text. Any other document comes as it is.
func (d *Document) splitList(yield func(*Document) bool) (more bool) {
	findItems := yamlItems
	if d.isJSON {
		findItems = jsonItems
	}
	items := findItems(d.text)
	if len(items) == 0 {
		return yield(d)
	}
	emptied, err := d.with(d.text[:items[0].start] + d.text[items[len(items)-1].end:])
	list, _ := emptied.value.(map[string]any)
	if kind, _ := list["kind"].(string); err != nil || !strings.HasSuffix(kind, "List") {
		return yield(d)
	}
	counted, line := 0, d.firstLine
	for _, item := range items {
		line += strings.Count(d.text[counted:item.start], "\n")
		counted = item.start
		text := d.text[item.start:item.end]
		if !yield(&Document{file: d.file, start: d.start + item.start, text: text, firstLine: line, isJSON: d.isJSON, list: list}) {
			return false
		}
	}
	return true
}

// unwrapItem leaves a parsed item as a document of its own would be.
func (d *Document) unwrapItem() {
	if items, isSequence := d.value.([]any); isSequence && !d.isJSON && len(items) == 1 {
		d.root, d.value = d.root.Content[0], items[0]
	}
	list := maps.Clone(d.list)
	list["items"] = []any{d.value}
	nameItems(list)
}

var itemsLine = regexp.MustCompile(`(?m)^items:[ \t]*\r?\n`)

// yamlItems goes by indentation alone: whatever lies inside an item is indented further than the item's dash.
func yamlItems(text string) (items []span) {
	key := itemsLine.FindStringIndex(text)
	if key == nil {
		return nil
	}
	at, dashColumn := key[1], -1
	for line := range strings.Lines(text[at:]) {
		content := strings.TrimLeft(line, " ")
		column, isBlank := len(line)-len(content), strings.TrimSpace(content) == "" || content[0] == '#'
		switch {
		case isBlank, dashColumn >= 0 && column > dashColumn:
		case content[0] == '-' && (dashColumn < 0 || column == dashColumn):
			items, dashColumn = append(items, span{start: at}), column
		default:
			return items
		}
		at += len(line)
		if len(items) > 0 {
			items[len(items)-1].end = at
		}
	}
	return items
}

// jsonItems takes an object that is known to be well-formed.
func jsonItems(text string) (items []span) {
	decoder := jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true))
	_, _ = decoder.ReadToken()
	for decoder.PeekKind() == '"' {
		if name, _ := decoder.ReadToken(); name.String() != "items" || decoder.PeekKind() != '[' {
			_ = decoder.SkipValue()
			continue
		}
		_, _ = decoder.ReadToken()
		for {
			item, err := decoder.ReadValue()
			if err != nil {
				return items
			}
			end := int(decoder.InputOffset())
			items = append(items, span{end - len(item), end})
		}
	}
	return nil
}
