package output

import (
	"bufio"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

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

func (p textPrinter) print(f Finding) {
	place, style := f.File, yellow
	switch {
	case f.File == "":
		place = f.object()
	case f.Line > 0:
		place = fmt.Sprintf("%s:%d:%d", f.File, f.Line, f.Column)
	}
	if f.Severity == validation.Deny {
		style = red
	}
	_, _ = fmt.Fprintf(p.out, "%s: %s: %s %s\n", p.paint(bold, plaintext.Line(place)), p.paint(style, string(f.Severity)),
		plaintext.Line(f.fieldAndMessage()), p.paint(faint, "["+f.Rule+"]"))
	p.printSource(f, style)
}

func (p textPrinter) printSource(f Finding, style string) {
	before, after := excerpt(f.Source, f.Column)
	if before+after == "" {
		return
	}
	number := strconv.Itoa(f.Line)
	_, _ = fmt.Fprintf(p.out, "  %s %s%s\n", p.paint(faint, number+" |"), before, after)
	_, _ = fmt.Fprintf(p.out, "  %s %s%s\n", p.paint(faint, blank(number)+" |"), blank(before), p.paint(style, "^"))
}

func blank(text string) string { return strings.Repeat(" ", utf8.RuneCountInString(text)) }

// excerpt splits a line at a column, and shortens one as long as minified JSON.
func excerpt(line string, column int) (before, after string) {
	const mostBefore, mostAfter = 60, 120
	start, at := 0, 0
	for i := 0; i < column-1 && at < len(line); i++ {
		if i == column-1-mostBefore {
			start = at
		}
		_, width := utf8.DecodeRuneInString(line[at:])
		at += width
	}
	show := func(text string) string { return plaintext.Line(strings.ReplaceAll(text, "\t", "    ")) }
	before = show(line[start:at])
	if start > 0 {
		before = "..." + before
	}
	return before, show(plaintext.Clip(strings.TrimRight(line[at:], "\r\n"), mostAfter))
}

func (p textPrinter) finish(summary string) { _, _ = fmt.Fprintln(p.out, summary) }
