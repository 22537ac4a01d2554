package manifest

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
)

// TemplateAdvice is what to do with a Helm template.
const TemplateAdvice = `render it first, as in "helm template CHART | webhook check -"`

// commonCauses are what usually lies behind a parser's error, whose own words would not help.
var commonCauses = []struct {
	pattern *regexp.Regexp
	message string
	// fineInJSON is set if JSON allows it.
	fineInJSON bool
}{
	{pattern: regexp.MustCompile(`(?m)^[^#\n]*\{\{`), message: "this is a Helm template, not YAML: " + TemplateAdvice},
	{pattern: regexp.MustCompile("(?m)^```"), message: "this is a Markdown code fence, not YAML: remove it, and the one that closes it"},
	{
		pattern: regexp.MustCompile(`(?m)^[ -]*(?:[\w./-]+:)?\x{A0}`),
		message: "this line has a no-break space, as text copied from a web page can: type a plain space in its place",
	},
	{
		pattern:    regexp.MustCompile(`(?m)^ *\t+ *[^\s#]`),
		message:    "this line is indented with a tab, which YAML forbids: use spaces",
		fineInJSON: true,
	},
}

var parserLine = regexp.MustCompile(`^(?:yaml: )?(?:line (\d+): )?`)

const longestMessage = 300

// explain turns a parser's error into a *Problem, and names its cause where that is a common one.
func (d *Document) explain(err error) error {
	if _, explained := errors.AsType[*Problem](err); err == nil || explained {
		return err
	}
	meantAsJSON := strings.HasPrefix(strings.TrimSpace(d.text), "{")
	for _, cause := range commonCauses {
		match := cause.pattern.FindStringIndex(d.text)
		if match == nil || meantAsJSON && cause.fineInJSON {
			continue
		}
		return d.problem(1+strings.Count(d.text[:match[0]], "\n"), "%s", cause.message)
	}
	place := parserLine.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(place[1])
	words := plaintext.Clip(redact.ParserError(strings.TrimPrefix(err.Error(), place[0])), longestMessage)
	return d.problem(max(line, 1), "this is neither YAML nor JSON: %s", words)
}
