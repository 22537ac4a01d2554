package output

import (
	"fmt"
	"io"
	"strings"
)

// Progress is a line on a terminal that is written over, and leaves no trace.
type Progress struct {
	To    io.Writer
	shown int
}

// Show replaces the line. It needs no control sequence, so any terminal will do.
func (p *Progress) Show(text string) {
	_, _ = fmt.Fprintf(p.To, "\r%-*s", p.shown, text)
	p.shown = max(p.shown, len(text))
}

// Clear removes the line.
func (p *Progress) Clear() {
	_, _ = fmt.Fprintf(p.To, "\r%s\r", strings.Repeat(" ", p.shown))
	p.shown = 0
}
