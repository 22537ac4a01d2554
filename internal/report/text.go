package report

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

type textPrinter struct {
	out    *bufio.Writer
	colour bool
}

const bold, faint, red, yellow = "1", "2", "1;31", "1;33"

func (p textPrinter) paint(style, text string) string {
	if !p.colour {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

func (p textPrinter) print(f check.Finding) {
	place, style := f.File, yellow
	switch {
	case f.File == "":
		place = f.Subject()
	case f.Line > 0:
		place = fmt.Sprintf("%s:%d:%d", f.File, f.Line, f.Column)
	}
	if f.Severity == validation.Deny {
		style = red
	}
	_, _ = fmt.Fprintf(p.out, "%s: %s: %s %s\n", p.paint(bold, plaintext.LogLine(place)), p.paint(style, string(f.Severity)),
		plaintext.LogLine(fieldAndMessage(f)), p.paint(faint, "["+f.Rule+"]"))
	p.printSource(f, style)
}

func (p textPrinter) printSource(f check.Finding, style string) {
	const maxExcerpt = 120
	show := func(text string) string { return plaintext.LogLine(strings.ReplaceAll(text, "\t", "    ")) }
	before, after := show(f.Excerpt.Before), show(plaintext.Clip(f.Excerpt.At, maxExcerpt))
	if before+after == "" {
		return
	}
	number := strconv.Itoa(f.Line)
	_, _ = fmt.Fprintf(p.out, "  %s %s%s\n", p.paint(faint, number+" |"), before, after)
	_, _ = fmt.Fprintf(p.out, "  %s %s%s\n", p.paint(faint, blank(number)+" |"), blank(before), p.paint(style, "^"))
}

func blank(text string) string { return strings.Repeat(" ", utf8.RuneCountInString(text)) }

func (p textPrinter) finish(summary string) { _, _ = fmt.Fprintln(p.out, summary) }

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
