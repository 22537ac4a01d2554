package check

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/output"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Unreadable is the finding for a file, or a document in it, that could not be checked.
func Unreadable(path string, cause error) output.Finding {
	finding := output.Finding{File: path, Rule: unreadable.ID, Severity: validation.Deny, Message: cause.Error()}
	if problem, ok := errors.AsType[*manifest.Problem](cause); ok {
		finding.Line, finding.Column, finding.Excerpt.At = problem.Line, 1, problem.Excerpt
	}
	return finding
}

// placeAll puts each finding at its key or, if the file lacks that, at the nearest parent.
func placeAll(o *manifest.Object, findings validation.Findings) []output.Finding {
	placed := make([]output.Finding, len(findings))
	for i, f := range findings {
		at, _ := o.Locate(f.Field)
		if f.Severity == validation.Deny && strings.Contains(at.Scalar, "{{") {
			f.Message += "; if this is a Helm template, " + manifest.TemplateAdvice
		}
		placed[i] = findingAt(at, o, f)
	}
	return placed
}

func displayName(o *manifest.Object) string { return cmp.Or(o.GetName(), o.GetGenerateName()) }

func findingAt(at manifest.Place, o *manifest.Object, f validation.Finding) output.Finding {
	excerpt := at.Excerpt
	if f.Rule.AboutFiles {
		// The engine has done this for every other rule.
		f.Message = redact.Message(f.Message, f.Field, at.Scalar)
	}
	if f.Rule == unknownField || f.Rule == duplicateField {
		// Such a field may be anything, so its path does not tell whether it holds a password.
		excerpt.Value = redact.Unknown(excerpt.Value)
	}
	finding := output.NewFinding(o.GetNamespace(), displayName(o), f)
	finding.File, finding.Excerpt = at.File, output.Excerpt{Before: excerpt.Before, At: strings.TrimSpace(excerpt.Key + " " + excerpt.Value)}
	finding.Line, finding.Column = at.Line, at.Column
	return finding
}

func duplicateFindings(o *manifest.Object, under fieldpath.Path, severity validation.Severity) (found []output.Finding) {
	for _, duplicate := range o.Duplicates() {
		if !duplicate.Field.HasPrefix(under) {
			continue
		}
		message := fmt.Sprintf("this key is also on line %d, and only the last one counts: merge the two", duplicate.FirstLine)
		finding := validation.Finding{Rule: duplicateField, Severity: severity, Field: duplicate.Field, Message: message}
		found = append(found, findingAt(duplicate.Place, o, finding))
	}
	return found
}
