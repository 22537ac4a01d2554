package manifest

import (
	"errors"
	"io"
	"iter"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Documents yields the file's documents one at a time, split as kubectl splits
// them. One that cannot be parsed comes with its *Problem, and hides no other.
func (f *File) Documents() iter.Seq2[*Document, error] {
	return func(yield func(*Document, error) bool) {
		for d := range f.Split() {
			if !yield(d, d.Parse()) {
				return
			}
		}
	}
}

// Split is Documents for a caller that parses them itself, which it may do on a goroutine for each.
func (f *File) Split() iter.Seq[*Document] {

	return func(yield func(*Document) bool) {
		counted, line := 0, 1
		emit := func(start, end int, isJSON bool) bool {
			line += strings.Count(f.text[counted:start], "\n")
			counted = start
			whole := &Document{file: f, start: start, text: f.text[start:end], firstLine: line, isJSON: isJSON}
			if f.isDump && len(whole.text) > largestDocument {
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
