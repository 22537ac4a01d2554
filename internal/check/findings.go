package check

import (
	"errors"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
)

// Unreadable is the result for a file, or a document in it, that could not be checked.
func Unreadable(file *manifest.File, cause error) Result {
	finding := Finding{File: file.Path, Rule: rules.Unreadable.ID, Severity: validation.Deny, Message: cause.Error()}
	if problem, ok := errors.AsType[*manifest.Problem](cause); ok && file.Origin == nil {
		finding.Line, finding.Column, finding.Excerpt.At = problem.Line, 1, problem.Excerpt
	}
	return Result{Outcome: Unread, Findings: []Finding{finding}}
}

// otherKind skips an object, unless it was meant as a ZookeeperCluster.
func (c *Checker) otherKind(o *manifest.Object) Result {
	f, isNearMiss := o.NearMiss()
	f.Rule, f.Severity = rules.WrongKind, c.severities[rules.WrongKind]
	if !isNearMiss || f.Severity == validation.Off {
		return Result{Outcome: Skipped}
	}
	return Result{Findings: locateAll(o, validation.Findings{f})}
}

func (c *Checker) duplicateFindings(o *manifest.Object) (found []Finding) {
	f := validation.Finding{Rule: rules.DuplicateField, Severity: c.severities[rules.DuplicateField]}
	for _, duplicate := range o.Duplicates() {
		// The other fields of a SolrCloud do not affect ZooKeeper.
		if f.Severity == validation.Off || o.IsSolrCloud() && !duplicate.Field.HasPrefix(solr.Provided) {
			continue
		}
		f.Field, f.Remedy = duplicate.Field, phrase.Of("merge the two")
		f.Problem = phrase.Of("this key is also on line %d, and only the last one counts", duplicate.FirstLine)
		at := manifest.Location{File: o.File().Path, Position: duplicate.Position}
		if o.File().Origin != nil {
			at, f.Problem = o.Source(f.Field), phrase.Of("this key is rendered twice, and only the last one counts")
		}
		found = append(found, findingAt(at, o, f))
	}
	return found
}

func (c *Checker) unreadValues(o *manifest.Object) (found []Finding) {
	for _, value := range o.UnreadValues() {
		f := validation.Finding{
			Rule: rules.UnreadValue, Severity: c.severities[rules.UnreadValue], Field: value.Path,
			Problem: phrase.Of("the chart does not read this value, so it has no effect"), Remedy: phrase.Of("remove it"),
		}
		if nearest, isNear := plaintext.Nearest(value.Path.Last().Name, value.Siblings); isNear {
			f.Remedy = suggest(value.Path.Parent().Child(nearest)).remedy
		}
		if f.Severity != validation.Off {
			found = append(found, findingAt(value.Location, o, f))
		}
	}
	return found
}

// locateAll puts each finding at its key or, if the file lacks that, at the nearest parent.
func locateAll(o *manifest.Object, findings validation.Findings) []Finding {
	placed := make([]Finding, len(findings))
	for i, f := range findings {
		at := o.Source(f.Field)
		f.Remedy = f.Remedy.WithPaths(o.ValuePath)
		if f.Severity == validation.Deny && strings.Contains(at.Scalar, "{{") {
			f.Notes = append(f.Notes, phrase.Of("if this is a Helm template, "+manifest.TemplateAdvice))
		}
		placed[i] = findingAt(at, o, f)
	}
	return placed
}

func findingAt(at manifest.Location, o *manifest.Object, f validation.Finding) Finding {
	excerpt := at.Excerpt
	if f.Rule.AboutFiles {
		// The engine has done this for every other rule.
		f.Redact(f.Field, fieldpath.Leaf{Text: at.Scalar})
	}
	if f.Rule == rules.UnknownField || f.Rule == rules.UnreadValue || f.Rule == rules.DuplicateField {
		// Such a field may be anything, so its path does not show whether it holds a password.
		excerpt.Value = redact.Unknown(excerpt.Value)
	}
	finding := NewFinding(o.GetNamespace(), o.DisplayName(), f)
	finding.File, finding.Line, finding.Column, finding.IsRendered = at.File, at.Line, at.Column, o.File().Origin != nil
	finding.Excerpt = Excerpt{Before: excerpt.Before, At: strings.TrimSpace(excerpt.Key + " " + excerpt.Value)}
	return finding
}
