package manifest

import (
	"bufio"
	"io"
	"strings"
)

// Writer joins documents into one stream.
type Writer struct {
	out       *bufio.Writer
	separator string
	last      string
}

// NewWriter returns a Writer. With isYAML, a line "---" separates the documents.
func NewWriter(to io.Writer, isYAML bool) *Writer {
	w := &Writer{out: bufio.NewWriter(to)}
	if isYAML {
		w.separator = "---\n"
	}
	return w
}

// Add appends a document. Flush returns any write error.
func (w *Writer) Add(text string) {
	if w.last != "" {
		if !strings.HasSuffix(w.last, "\n") {
			_ = w.out.WriteByte('\n')
		}
		_, _ = w.out.WriteString(w.separator)
	}
	_, _ = w.out.WriteString(text)
	w.last = text
}

// Flush writes the buffered documents.
func (w *Writer) Flush() error { return w.out.Flush() }
