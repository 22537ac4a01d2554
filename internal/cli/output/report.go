// Package output prints for people and for machines: reports of findings, as they come, and the rule reference.
package output

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Finding is a fault at its place. One from a live cluster has no file, line or column.
type Finding struct {
	File      string              `json:"file"`
	Line      int                 `json:"line"`
	Column    int                 `json:"column"`
	Namespace string              `json:"namespace"`
	Name      string              `json:"name"`
	Rule      string              `json:"rule"`
	Severity  validation.Severity `json:"severity"`
	Field     string              `json:"field"`
	Message   string              `json:"message"`
	// LiftedBy names what turned a denial into a warning.
	LiftedBy validation.Lifter `json:"liftedBy,omitzero"`
	// Owner is what writes a live cluster, such as a SolrCloud or a Helm release.
	Owner string `json:"owner,omitzero"`
	// InTrouble is set if a live cluster suffers from the fault now.
	InTrouble bool    `json:"inTrouble,omitzero"`
	Excerpt   Excerpt `json:"-"`
	// IsRendered is set if its line may be the source of other clusters too.
	IsRendered bool `json:"-"`
}

// Excerpt is what may be shown of a finding's line, before its column and from there on.
type Excerpt struct{ Before, At string }

// NewFinding returns a finding about the named cluster, with no place yet.
func NewFinding(namespace, name string, f validation.Finding) Finding {
	return Finding{
		Namespace: namespace, Name: name,
		Rule: f.Rule.ID, Severity: f.Severity, LiftedBy: f.LiftedBy, Field: redact.Path(f.Field), Message: f.Message(),
	}
}

func (f Finding) fieldAndMessage() string {
	text := strings.TrimPrefix(f.Field+": "+f.Message, ": ")
	if f.Owner != "" {
		text += " (owner: " + f.Owner + ")"
	}
	return text
}

func (f Finding) object() string { return strings.TrimPrefix(f.Namespace+"/"+f.Name, "/") }

// withoutPlace is the finding's text for formats that give the file and line separately. It includes a live cluster's
// name, for which those formats have no field.
func (f Finding) withoutPlace() string {
	if f.File != "" {
		return f.fieldAndMessage()
	}
	return f.object() + ": " + f.fieldAndMessage()
}

// Format is a way to print findings.
type Format string

// The formats of -o.
const (
	Text   Format = "text"
	JSON   Format = "json"
	SARIF  Format = "sarif"
	GitHub Format = "github"
)

// A printer's errors stay in its writer.
type printer interface {
	print(Finding)
	finish(summary string)
}

// Report counts what was checked, and prints each finding.
type Report struct {
	Clusters, Denied, Warnings int
	// Skipped counts objects of other kinds, and WithoutOld the clusters that --old lacks.
	Skipped, WithoutOld, Unreadable int
	// Hidden counts the findings that a filter left out.
	Hidden     int
	Unrendered []Unrendered

	// These count clusters. sparedByWarnOnly counts those that only --warn-only kept from being denied.
	sparedByWarnOnly, inTrouble int

	out     *bufio.Writer
	printer printer
	// shared has the findings in sources that several clusters share, so that each is printed once.
	shared sets.Set[string]
	// sarif is nil for other formats.
	sarif *sarifPrinter
}

// NewReport starts a report. rules are described in SARIF, and colour applies to text.
func NewReport(to io.Writer, format Format, rules []*validation.Rule, colour bool) *Report {
	r := &Report{out: bufio.NewWriter(to), shared: sets.New[string]()}
	switch format {
	case JSON:
		r.printer = &jsonPrinter{list: list{out: r.out, opening: `{"findings":[`}}
	case SARIF:
		r.sarif = newSARIFPrinter(list{out: r.out}, rules)
		r.printer = r.sarif
	case GitHub:
		r.printer = githubPrinter{r.out}
	default:
		r.printer = textPrinter{r.out, colour}
	}
	return r
}

// Result is what became of one object, or of a file or document that could not be read.
type Result struct {
	Outcome  Outcome
	Findings []Finding
	// LacksOld is set on a cluster that --old does not have.
	LacksOld bool
	// Unrendered is set if the object is still a template.
	Unrendered *Unrendered
	// Plan is nil outside the plan command.
	Plan *Plan
}

// Outcome says under which count a Result falls.
type Outcome int

// The outcomes.
const (
	Checked Outcome = iota
	Skipped
	Unreadable
)

// Add counts a result, and prints and returns those of its findings that are new.
func (r *Report) Add(result Result) (printed []Finding) {
	if result.Unrendered != nil {
		r.Unrendered = append(r.Unrendered, *result.Unrendered)
		return nil
	}
	printed = r.withoutRepeats(result.Findings)
	for _, f := range printed {
		r.printer.print(f)
		if f.Severity != validation.Deny && result.Outcome == Checked {
			r.Warnings++
		}
	}
	if result.LacksOld {
		r.WithoutOld++
	}
	switch result.Outcome {
	case Checked:
		r.countCluster(result.Findings)
	case Skipped:
		r.Skipped++
	case Unreadable:
		r.Unreadable++
	}
	return printed
}

// withoutRepeats drops the findings that an earlier cluster had at the same line, such as one of a shared base.
func (r *Report) withoutRepeats(findings []Finding) (fresh []Finding) {
	var keys []string
	for _, f := range findings {
		// Line 1 stands for a whole file, and so for whatever is particular to this cluster.
		if f.IsRendered && f.Line > 1 {
			message := strings.NewReplacer("-n "+f.Namespace+" ", "", f.Name, "").Replace(f.Message)
			key := fmt.Sprint(f.File, ":", f.Line, ":", f.Column, f.Rule, f.Severity, f.Field, message)
			if keys = append(keys, key); r.shared.Has(key) {
				continue
			}
		}
		fresh = append(fresh, f)
	}
	r.shared.Insert(keys...)
	return fresh
}

func (r *Report) countCluster(findings []Finding) {
	denied := slices.ContainsFunc(findings, func(f Finding) bool { return f.Severity == validation.Deny })
	r.Clusters++
	if denied {
		r.Denied++
	} else if slices.ContainsFunc(findings, func(f Finding) bool { return f.LiftedBy == validation.LiftedByWarnOnly }) {
		r.sparedByWarnOnly++
	}
	if slices.ContainsFunc(findings, func(f Finding) bool { return f.InTrouble }) {
		r.inTrouble++
	}
}

// Finish ends the output with its summary.
func (r *Report) Finish() error {
	if printer, isJSON := r.printer.(*jsonPrinter); isJSON {
		printer.unrendered = r.Unrendered
	}
	r.printer.finish(r.Summary())
	return r.out.Flush()
}

// Summary says what was checked so far, and what was not.
func (r *Report) Summary() string {
	summary := fmt.Sprintf("%s checked: %d denied, %s",
		plaintext.Count(r.Clusters, "cluster"), r.Denied, plaintext.Count(r.Warnings, "warning"))
	if r.sparedByWarnOnly > 0 {
		summary += fmt.Sprintf("; %d would be denied without --warn-only", r.sparedByWarnOnly)
	}
	if r.inTrouble > 0 {
		summary += fmt.Sprintf("; %d in trouble now", r.inTrouble)
	}
	if r.Hidden > 0 {
		summary += "; " + plaintext.Count(r.Hidden, "other finding") + " filtered out"
	}
	if r.Unreadable > 0 {
		summary += "; " + plaintext.Count(r.Unreadable, "document") + " unreadable"
	}
	if r.Skipped > 0 {
		summary += "; " + plaintext.Count(r.Skipped, "other object") + " skipped"
	}
	if r.WithoutOld > 0 {
		summary += "; " + plaintext.Count(r.WithoutOld, "cluster") + " not in --old, and so checked as new"
	}
	if len(r.Unrendered) > 0 {
		summary += "; " + plaintext.Count(len(r.Unrendered), "source") + " not rendered"
	}
	return summary
}
