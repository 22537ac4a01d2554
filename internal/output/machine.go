package output

import (
	"bufio"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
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

type jsonPrinter struct{ list }

func (p *jsonPrinter) print(f Finding) { p.add(f) }

func (p *jsonPrinter) finish(string) { p.close("]}\n") }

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
	githubProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C", "\n", "%0A", "\r", "%0D")
)

func (p githubPrinter) print(f Finding) {
	place, message := "", f.fieldAndMessage()
	switch {
	case f.File == "":
		message = f.object() + ": " + message
	case f.Line > 0:
		place = fmt.Sprintf("file=%s,line=%d,col=%d,", githubProperty.Replace(f.File), f.Line, f.Column)
	default:
		place = "file=" + githubProperty.Replace(f.File) + ","
	}
	message = githubMessage.Replace(plaintext.Line(message))
	_, _ = fmt.Fprintf(p.out, "::%s %stitle=%s::%s [%[3]s]\n", level(f.Severity), place, f.Rule, message)
}

func (p githubPrinter) finish(summary string) { _, _ = fmt.Fprintln(p.out, summary) }

const sarifOpening = `{"$schema":"https://json.schemastore.org/sarif-2.1.0.json","version":"2.1.0",` +
	`"runs":[{"columnKind":"unicodeCodePoints","results":[`

type sarifPrinter struct {
	list
	rules []*validation.Rule
}

type (
	sarifText struct {
		Text string `json:"text"`
	}
	sarifResult struct {
		RuleID    string          `json:"ruleId"`
		Level     string          `json:"level"`
		Message   sarifText       `json:"message"`
		Locations []sarifLocation `json:"locations"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine   int `json:"startLine"`
				StartColumn int `json:"startColumn"`
			} `json:"region,omitzero"`
		} `json:"physicalLocation,omitzero"`
		Logical []sarifName `json:"logicalLocations,omitzero"`
	}
	sarifName struct {
		Name string `json:"fullyQualifiedName"`
	}
	sarifRule struct {
		ID          string    `json:"id"`
		Description sarifText `json:"fullDescription"`
		Help        sarifText `json:"help"`
	}
)

func (p *sarifPrinter) print(f Finding) {
	var location sarifLocation
	if f.File != "" {
		uri := url.URL{Path: filepath.ToSlash(f.File)}
		if filepath.IsAbs(f.File) {
			uri.Scheme = "file"
		}
		location.Physical.Artifact.URI = uri.String()
		location.Physical.Region.StartLine, location.Physical.Region.StartColumn = f.Line, f.Column
	}
	if f.Name != "" {
		location.Logical = []sarifName{{f.object()}}
	}
	p.add(sarifResult{f.Rule, level(f.Severity), sarifText{f.fieldAndMessage()}, []sarifLocation{location}})
}

func (p *sarifPrinter) finish(string) {
	rules := make([]sarifRule, len(p.rules))
	for i, rule := range p.rules {
		rules[i] = sarifRule{rule.ID, sarifText{rule.Consequence}, sarifText{rule.Remedy}}
	}
	p.close("],\n" + `"tool":{"driver":{"name":"zookeeper-webhook","rules":`)
	p.encode(rules)
	_, _ = p.out.WriteString("}}}]}\n")
}
