package manifest

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	yamlnodes "go.yaml.in/yaml/v3"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
)

type node = yamlnodes.Node

const (
	maxDocumentSize = 16 << 20
	// The API server takes no larger object.
	maxAliasGrowth = 3 << 20
)

// Document is one YAML document or JSON value. Its value comes from the parser that kubectl uses. That parser keeps no
// positions, so lines and columns come from a second one.
type Document struct {
	file             *File
	start, firstLine int
	text             string
	isJSON           bool
	// list is set if the text is one item of a list that was too large to parse whole. It has the list's other fields.
	list map[string]any

	// Both are nil in an empty document.
	root  *node
	value any

	// holdsSecret is set if the document may be a Secret, whose text no message may quote.
	holdsSecret bool

	lineStarts []int
	entries    map[*node]map[string]entry
}

var secretKind = regexp.MustCompile(`kind["']?\s*:\s*["']?Secret(?:List)?\b`)

// Parse must be called before any other method except File and Text. Its error is a *Problem.
func (d *Document) Parse() error {
	d.holdsSecret = secretKind.MatchString(d.text)
	if len(d.text) > maxDocumentSize {
		return d.problem(1, "this document is larger than %d MiB: split it", maxDocumentSize>>20)
	}
	parse := d.parseYAML
	if d.isJSON {
		parse = d.parseJSON
	}
	if err := parse(); err != nil {
		return d.explain(err)
	}
	if d.list != nil {
		d.unwrapItem()
	}
	nameItems(d.value)
	return nil
}

func (d *Document) parseJSON() error {
	root, err := d.jsonNodes()
	if err != nil {
		return err
	}
	d.root = root

	return utiljson.Unmarshal([]byte(d.text), &d.value)
}

func (d *Document) parseYAML() error {
	root, err := d.yamlNodes()
	if err != nil || root == nil {
		return err
	}
	limit := 2*len(d.text) + maxAliasGrowth
	if strings.Contains(d.text, "*") && expandedSize(root, limit, map[*node]int{}) > limit {
		return d.problem(root.Line, "this document's aliases expand to more than %d MiB", maxAliasGrowth>>20)
	}
	d.root = root

	encoded, err := yaml.YAMLToJSON([]byte(d.text))
	if err != nil {
		return err
	}
	return utiljson.Unmarshal(encoded, &d.value)
}

// yamlNodes returns nil for an empty document.
func (d *Document) yamlNodes() (*node, error) {
	if before, _, found := strings.Cut("\n"+d.text, "\n---"); found {
		line := 1 + strings.Count(before, "\n")
		return nil, d.problem(line, `kubectl allows only a comment after "---": move the rest to the next line`)
	}
	decoder := yamlnodes.NewDecoder(strings.NewReader(d.text))
	var first, second node
	err := decoder.Decode(&first)
	if errors.Is(err, io.EOF) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	err = decoder.Decode(&second)
	if errors.Is(err, io.EOF) {
		return first.Content[0], nil
	}
	if err != nil {
		return nil, err
	}
	return nil, d.problem(second.Line,
		`kubectl would ignore all from here on: start each document with a line "---", and end lines with LF or CRLF`)
}

// expandedSize visits each anchor once, and stops counting just past limit.
func expandedSize(n *node, limit int, anchors map[*node]int) int {
	if n.Alias != nil {
		if size, finished := anchors[n.Alias]; finished {
			return size
		}
		// The alias is inside its own anchor.
		return limit + 1
	}
	size := 1 + len(n.Value)
	for _, child := range n.Content {
		size = min(size+expandedSize(child, limit, anchors), limit+1)
	}
	if n.Anchor != "" {
		anchors[n] = size
	}
	return size
}

func (d *Document) problem(line int, format string, args ...any) *Problem {
	return &Problem{Line: d.firstLine + line - 1, Excerpt: d.unparsedExcerpt(line), Message: fmt.Sprintf(format, args...)}
}

// File returns the file that the document is in.
func (d *Document) File() *File { return d.file }

// Text returns the document as it stands in the file.
func (d *Document) Text() string { return d.text }

// Value returns what the document means, with every change that was made to its objects.
func (d *Document) Value() any { return d.value }

// IsJSON is false for YAML.
func (d *Document) IsJSON() bool { return d.isJSON }

// IsEmpty is true of a document that holds at most comments.
func (d *Document) IsEmpty() bool { return d.value == nil }

// with returns a document that has this one's place in the file, and other text.
func (d *Document) with(text string) (*Document, error) {
	edited := &Document{file: d.file, start: d.start, firstLine: d.firstLine, text: text, isJSON: d.isJSON}
	return edited, edited.Parse()
}

// TemplateAdvice is what to do with a Helm template.
const TemplateAdvice = `render it first, as in "helm template CHART | webhook check -"`

// commonCauses explains the usual mistakes behind parser errors, whose own wording is of little help.
var commonCauses = []struct {
	pattern *regexp.Regexp
	message string
	// fineInJSON is set if JSON allows it.
	fineInJSON bool
}{
	{pattern: regexp.MustCompile(`(?m)^[^#\n]*\{\{`), message: "this is a Helm template, not YAML: " + TemplateAdvice},
	{pattern: regexp.MustCompile("(?m)^```"),
		message: "this is a Markdown code fence, not YAML: remove it, and the one that closes it"},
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

const maxMessage = 300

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
	words := plaintext.Clip(redact.ParserError(strings.TrimPrefix(err.Error(), place[0])), maxMessage)
	return d.problem(max(line, 1), "this is neither YAML nor JSON: %s", words)
}
