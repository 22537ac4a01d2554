// Package report prints for people and for machines: findings as they come, plans, statuses and the rule reference.
package report

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/source"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

func fieldAndMessage(f check.Finding) string {
	text := strings.TrimPrefix(f.Field+": "+f.Message, ": ")
	if f.Owner != "" {
		text += " (owner: " + f.Owner + ")"
	}
	return text
}

// withoutLocation is the finding's text for formats that give the file and line separately. It includes a live cluster's
// name, for which those formats have no field.
func withoutLocation(f check.Finding) string {
	if f.File != "" {
		return fieldAndMessage(f)
	}
	return f.Subject() + ": " + fieldAndMessage(f)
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

// printer writes findings in one format. Write errors are returned when its writer is flushed.
type printer interface {
	print(check.Finding)
	finish(summary string)
}

// Report counts what was checked, and prints each finding.
type Report struct {
	Clusters, Denied, Warnings int
	// Skipped counts objects of other kinds, and WithoutOld the clusters that --old lacks.
	Skipped, WithoutOld, Unreadable int
	// Hidden counts the findings that a filter left out.
	Hidden     int
	Unrendered []source.Unrendered
	// InstallIsDenied is set if the finding about the webhook itself has the severity deny.
	InstallIsDenied bool

	// These count clusters. allowedByWarnOnly counts those that only --warn-only kept from being denied.
	allowedByWarnOnly, inTrouble int
	webhookIsNotCalled           bool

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

// Add counts a result, and prints and returns those of its findings that are new.
func (r *Report) Add(result check.Result) (printed []check.Finding) {
	if result.Unrendered != nil {
		if r.Unrendered = append(r.Unrendered, *result.Unrendered); len(result.Findings) == 0 {
			return nil
		}
	}
	printed = r.withoutRepeats(result.Findings)
	for _, f := range printed {
		r.printer.print(f)
		if f.Severity != validation.Deny && result.Outcome == check.Checked {
			r.Warnings++
		}
	}
	if result.LacksOld {
		r.WithoutOld++
	}
	switch result.Outcome {
	case check.Checked:
		r.countCluster(result.Findings)
	case check.Skipped:
		r.Skipped++
	case check.Unread:
		r.Unreadable++
	}
	return printed
}

// AddNotCalled prints the finding that the webhook is not called, which is about no cluster.
func (r *Report) AddNotCalled(f check.Finding) {
	r.printer.print(f)
	r.webhookIsNotCalled, r.InstallIsDenied = true, f.Severity == validation.Deny
	if !r.InstallIsDenied {
		r.Warnings++
	}
}

// withoutRepeats drops the findings that an earlier cluster had at the same line, such as one of a shared base.
func (r *Report) withoutRepeats(findings []check.Finding) (fresh []check.Finding) {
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

func (r *Report) countCluster(findings []check.Finding) {
	denied := slices.ContainsFunc(findings, func(f check.Finding) bool { return f.Severity == validation.Deny })
	r.Clusters++
	if denied {
		r.Denied++
	} else if slices.ContainsFunc(findings, func(f check.Finding) bool { return f.DowngradedBy == validation.DowngradedByWarnOnly }) {
		r.allowedByWarnOnly++
	}
	if slices.ContainsFunc(findings, func(f check.Finding) bool { return f.InTrouble }) {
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
	if r.allowedByWarnOnly > 0 {
		summary += fmt.Sprintf("; %d would be denied without --warn-only", r.allowedByWarnOnly)
	}
	if r.inTrouble > 0 {
		summary += fmt.Sprintf("; %d in trouble now", r.inTrouble)
	}
	if r.webhookIsNotCalled {
		summary += "; the webhook is not called"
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
