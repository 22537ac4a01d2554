package check

import (
	"errors"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/output"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
)

// Unreadable is the result for a file, or a document in it, that could not be checked.
func Unreadable(file *manifest.File, cause error) output.Result {
	finding := output.Finding{File: file.Path, Rule: rules.Unreadable.ID, Severity: validation.Deny, Message: cause.Error()}
	if problem, ok := errors.AsType[*manifest.Problem](cause); ok && file.Origin == nil {
		finding.Line, finding.Column, finding.Excerpt.At = problem.Line, 1, problem.Excerpt
	}
	return output.Result{Outcome: output.Unreadable, Findings: []output.Finding{finding}}
}

// otherKind skips an object, unless it was meant as a ZookeeperCluster.
func (c *Checker) otherKind(o *manifest.Object) output.Result {
	f, isNearMiss := o.NearMiss()
	f.Rule, f.Severity = rules.WrongKind, c.severities[rules.WrongKind]
	if !isNearMiss || f.Severity == validation.Off {
		return output.Result{Outcome: output.Skipped}
	}
	return output.Result{Findings: placeAll(o, validation.Findings{f})}
}

func (c *Checker) unknownFinding(field fieldpath.Path, remedy phrase.Phrase) validation.Finding {
	return validation.Finding{
		Rule: rules.UnknownField, Severity: c.severities[rules.UnknownField], Field: field,
		Problem: phrase.Of("unknown field, which would be refused or dropped"), Remedy: remedy,
	}
}

func (c *Checker) duplicateFindings(o *manifest.Object) (found []output.Finding) {
	f := validation.Finding{Rule: rules.DuplicateField, Severity: c.severities[rules.DuplicateField]}
	for _, duplicate := range o.Duplicates() {
		// The rest of a SolrCloud is none of our business.
		if f.Severity == validation.Off || o.IsSolrCloud() && !duplicate.Field.HasPrefix(solr.Provided) {
			continue
		}
		f.Field, f.Remedy = duplicate.Field, phrase.Of("merge the two")
		f.Problem = phrase.Of("this key is also on line %d, and only the last one counts", duplicate.FirstLine)
		at := manifest.Spot{File: o.File().Path, Place: duplicate.Place}
		if o.File().Origin != nil {
			at, f.Problem = o.Source(f.Field), phrase.Of("this key is rendered twice, and only the last one counts")
		}
		found = append(found, findingAt(at, o, f))
	}
	return found
}

// placeAll puts each finding at its key or, if the file lacks that, at the nearest parent.
func placeAll(o *manifest.Object, findings validation.Findings) []output.Finding {
	placed := make([]output.Finding, len(findings))
	for i, f := range findings {
		at := o.Source(f.Field)
		if origin := o.File().Origin; origin != nil && origin.Spell != nil {
			spell := func(path fieldpath.Path) fieldpath.Path { return origin.Spell(o, path) }
			f.Remedy = f.Remedy.WithPaths(spell)
		}
		if f.Severity == validation.Deny && strings.Contains(at.Scalar, "{{") {
			f.Notes = append(f.Notes, phrase.Of("if this is a Helm template, "+manifest.TemplateAdvice))
		}
		placed[i] = findingAt(at, o, f)
	}
	return placed
}

func findingAt(at manifest.Spot, o *manifest.Object, f validation.Finding) output.Finding {
	excerpt := at.Excerpt
	if f.Rule.AboutFiles {
		// The engine has done this for every other rule.
		f.Redact(f.Field, fieldpath.Leaf{Text: at.Scalar})
	}
	if f.Rule == rules.UnknownField || f.Rule == rules.DuplicateField {
		// Such a field may be anything, so its path does not show whether it holds a password.
		excerpt.Value = redact.Unknown(excerpt.Value)
	}
	finding := output.NewFinding(o.GetNamespace(), o.DisplayName(), f)
	finding.File, finding.Line, finding.Column, finding.IsRendered = at.File, at.Line, at.Column, o.File().Origin != nil
	finding.Excerpt = output.Excerpt{Before: excerpt.Before, At: strings.TrimSpace(excerpt.Key + " " + excerpt.Value)}
	return finding
}
