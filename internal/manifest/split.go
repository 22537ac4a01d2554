package manifest

import (
	"errors"
	"io"
	"iter"
	"maps"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Documents yields the file's documents, split as kubectl splits them. One that cannot be parsed comes with its
// *Problem, and the later ones still follow.
func (f *File) Documents() iter.Seq2[*Document, error] {
	return func(yield func(*Document, error) bool) {
		for d := range f.Split() {
			if !yield(d, d.Parse()) {
				return
			}
		}
	}
}

// Split yields the documents unparsed, so that the caller can parse them in parallel.
func (f *File) Split() iter.Seq[*Document] {

	return func(yield func(*Document) bool) {
		counted, line := 0, 1
		emit := func(start, end int, isJSON bool) bool {
			line += strings.Count(f.text[counted:start], "\n")
			counted = start
			whole := &Document{file: f, start: start, text: f.text[start:end], firstLine: line, isJSON: isJSON}
			if f.isDump && len(whole.text) > maxDocumentSize {
				return whole.splitList(yield)
			}
			return yield(whole)
		}
		for start, end := range chunks(f.text) {
			ends := jsonValueEnds(f.text[start:end])
			if ends == nil && !emit(start, end, false) {
				return
			}
			from := start
			for _, to := range ends {
				if !emit(from, start+to, true) {
					return
				}
				from = start + to
			}
		}
	}
}

// chunks yields the bounds of the text between separator lines.
func chunks(text string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		start, at := 0, 0
		for line := range strings.Lines(text) {
			bare := strings.TrimPrefix(line, byteOrderMark)
			if at == start && bare != line {
				start += len(byteOrderMark)
			}
			if isSeparator(bare) {
				if !yield(start, max(start, at)) {
					return
				}
				start = at + len(line)
			}
			at += len(line)
		}
		yield(start, len(text))
	}
}

func isSeparator(line string) bool {
	rest, ok := strings.CutPrefix(line, "---")
	rest = strings.TrimSpace(rest)
	return ok && (rest == "" || rest[0] == '#')
}

// jsonValueEnds is nil unless text is nothing but JSON objects.
func jsonValueEnds(text string) (ends []int) {
	if !strings.HasPrefix(strings.TrimLeft(text, " \t\r\n"), "{") {
		return nil
	}
	decoder := jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true))
	for {
		err := decoder.SkipValue()
		if errors.Is(err, io.EOF) {
			return ends
		}
		if err != nil {
			return nil
		}
		ends = append(ends, int(decoder.InputOffset()))
	}
}

// span is the offsets at which a part of a document's text starts and ends.
type span struct{ start, end int }

// splitList yields each item of a "kubectl get" list as a document of its own, since parsing a large list at once takes
// too much memory. Any other document is yielded unchanged.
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
		if !yield(&Document{file: d.file, start: d.start +
			item.start, text: text, firstLine: line, isJSON: d.isJSON, list: list}) {
			return false
		}
	}
	return true
}

// unwrapItem makes a parsed list item look like a document of its own.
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
