package check

import (
	"slices"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/source"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// withoutUncertain drops all that may depend on a ${VARIABLE} without a known value: the plan, the warnings, and the denials
// at its field. A variable in free text counts only if it may be why the object is denied.
func (w *Write) withoutUncertain(result Result, isSame bool) Result {
	o, unset := w.Manifest, w.unset
	for _, f := range result.Findings {
		field := fieldpath.Parse(f.Field)
		if f.Severity != validation.Deny || o.File().IsStdin {
			continue
		}
		if place, _ := o.Locate(field); manifest.VariableIn(place.Scalar) != "" && redact.IsFreeText(field) {
			unset = append(unset, manifest.Unset{Variable: manifest.VariableIn(place.Scalar), Field: field})
		}
	}
	if len(unset) == 0 {
		return result
	}
	isUncertain := func(f Finding) bool {
		field := fieldpath.Parse(f.Field)
		return f.Severity != validation.Deny ||
			slices.ContainsFunc(unset, func(u manifest.Unset) bool { return field.HasPrefix(u.Field) || field.Equal(u.Field.Parent()) })
	}
	at := o.Source(unset[0].Field)
	return Result{Findings: slices.DeleteFunc(result.Findings, isUncertain), Unrendered: &source.Unrendered{
		File: at.File, Line: at.Line, Name: plaintext.Clip(o.GetKind()+" "+o.DisplayName(), maxValue),
		Reason: source.NeedsVariable(unset[0].Variable), MayHaveChanged: !isSame,
	}}
}
