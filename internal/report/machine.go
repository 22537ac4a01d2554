package report

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/source"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// list streams a JSON array, one element a line.
type list struct {
	out     *bufio.Writer
	opening string
	started bool
}

func (l *list) add(element any) {
	if l.started {
		_, _ = l.out.WriteString(",\n")
	} else {
		_, _ = l.out.WriteString(l.opening + "\n")
	}
	l.started = true
	l.encode(element)
}

func (l *list) encode(value any) {
	_ = json.MarshalWrite(l.out, value, jsontext.AllowInvalidUTF8(true))
}

func (l *list) close(closing string) {
	if !l.started {
		_, _ = l.out.WriteString(l.opening)
	}
	_, _ = l.out.WriteString(closing)
}

type jsonPrinter struct {
	list
	// rules is the summary of a ranked report.
	rules      []*group
	unrendered []source.Unrendered
}

func (p *jsonPrinter) print(f check.Finding) { p.add(f) }

func (p *jsonPrinter) finish(string) {
	p.close("]")
	if p.rules != nil {
		_, _ = p.out.WriteString(",\n" + `"summary":`)
		p.encode(p.rules)
	}
	p.closeWith(p.unrendered)
}

// closeWith ends the whole object.
func (l *list) closeWith(unrendered []source.Unrendered) {
	if len(unrendered) > 0 {
		_, _ = l.out.WriteString(",\n" + `"unrendered":`)
		l.encode(unrendered)
	}
	_, _ = l.out.WriteString("}\n")
}

func level(severity validation.Severity) string {
	if severity == validation.Deny {
		return "error"
	}
	return "warning"
}

// githubPrinter writes workflow commands, which become annotations on a pull request.
type githubPrinter struct{ out *bufio.Writer }

var (
	githubMessage  = strings.NewReplacer("%", "%25")
	githubProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

func (p githubPrinter) print(f check.Finding) { p.annotate(level(f.Severity), f) }

func (p githubPrinter) annotate(level string, f check.Finding) {
	place, file := "", githubProperty.Replace(plaintext.Line(f.File))
	switch {
	case f.File == "":
	case f.Line > 0:
		place = fmt.Sprintf("file=%s,line=%d,col=%d,", file, f.Line, f.Column)
	default:
		place = "file=" + file + ","
	}
	message := githubMessage.Replace(plaintext.LogLine(withoutLocation(f)))
	_, _ = fmt.Fprintf(p.out, "::%s %stitle=%s::%s [%[3]s]\n", level, place, f.Rule, message)
}

func (p githubPrinter) finish(summary string) { _, _ = fmt.Fprintln(p.out, summary) }
